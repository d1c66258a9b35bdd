/* One Stream Load, apart from HTTP: the server hands over headers and the body, and gets Doris's
 * reply. A failure at any point is kept for that reply, so none of these calls fails. They are all
 * made by one thread, which leaves `query` to the load from begin until finish or abort. */
#pragma once
#include "base/bytes.h"
#include "base/query.h"
#include "load/reply.h"
#include "sql/ast_write.h"
#include "table/store.h"

typedef struct StreamLoadRequest {
    const char *database;
    const char *table;
    const AstWrite *statement; /* From load_statement_parse(), or NULL. */
    /* All of it but the id of the transaction. Texts last as long as the load. */
    const char *error_url;
    /* The value of a header, whose name ignores case, or NULL. Called only within
     * stream_load_begin(). */
    const char *(*header)(void *context, const char *name);
    void *context;
} StreamLoadRequest;

typedef struct StreamLoad StreamLoad;

/* Lives in the query's arena. Must be ended by stream_load_finish() or stream_load_abort(). */
StreamLoad *stream_load_begin(Store *store, Query *query, const StreamLoadRequest *request);
/* Copies the next piece of the body, waiting while the load is behind. After a failure it only
 * counts the bytes. */
void stream_load_write(StreamLoad *load, Bytes piece);
/* The body is complete: commits if all is well. Returns the JSON reply, in the query's arena. */
const char *stream_load_finish(StreamLoad *load);
/* The body will never be complete. Nothing is kept. */
void stream_load_abort(StreamLoad *load);
/* How it ended, after stream_load_finish(). Lives in the query's arena. */
const LoadReply *stream_load_reply(const StreamLoad *load);
