/* One client's state, and the way it runs statements. One thread uses a session at a time. */
#pragma once
#include "base/arena.h"
#include "base/bytes.h"
#include "base/query.h"
#include "base/settings.h"
#include "base/status.h"
#include "catalog/schema.h"
#include "engine/engine.h"
#include "load/reply.h"
#include "plan/plan.h"
#include "table/store.h"
#include "vector/vector.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef struct Session Session;

/* Both calls come from other threads while the session is open, and must not block. */
typedef struct Client {
    const char *host;                  /* Its address in numbers, which picks its account. */
    const char *address;               /* The same with its port. */
    bool (*has_left)(void *context);   /* Optional. Polled while a statement runs, to cancel it. */
    void (*disconnect)(void *context); /* Optional. For KILL CONNECTION. */
    void *context;
} Client;

typedef struct Completion {
    uint64_t affected_rows;
    const char *info; /* Or NULL. */
    uint16_t warning_count;
    bool has_more; /* Another statement follows in the same text. */
} Completion;

typedef struct Progress {
    uint64_t scanned_rows;
    uint64_t memory_bytes;
} Progress;

/* Where a statement's answer goes: `columns` and any number of `rows` if it has a result set, and
 * then, unless it fails, `complete`. `columns` lasts until then. If `rows` is NULL, a query is only
 * planned. */
typedef struct Responder {
    MUST_CHECK Status (*columns)(void *context, const ResultColumn *columns, size_t column_count);
    MUST_CHECK Status (*rows)(void *context, const Batch *batch);
    MUST_CHECK Status (*complete)(void *context, const Completion *completion);
    void *context;
} Responder;

/* Copies `client`, and its texts. It can do nothing until it has logged in: see access/login.h. */
MUST_CHECK Status session_open(Engine *engine, const Client *client, Session **out);
/* Accepts NULL. */
void session_close(Session *session);
uint32_t session_id(const Session *session);
const Settings *session_settings(const Session *session);
/* Those of its last statement. */
const struct Warnings *session_warnings(const Session *session);
bool session_is_in_transaction(const Session *session);
/* As base/database_name.h names it, or NULL. */
const char *session_database(const Session *session);
/* Between statements. `database` is one of the current catalog, or `catalog.database`. */
MUST_CHECK Status session_use(Session *session, const char *database);
void session_forget_database(Session *session);
/* The same, and it is back in the internal catalog. */
void session_forget_place(Session *session);
/* Makes it as good as new, but for its user and its database. */
void session_reset(Session *session);
/* Runs the statements of `sql` in turn, stopping at the first that fails. */
MUST_CHECK Status session_execute(Session *session, Bytes sql, const Responder *responder);
/* Stops the running statement, if there is one. Safe from any thread. */
void session_cancel(Session *session);
/* Of the running statement, or zeros. Safe from any thread. */
Progress session_progress(Session *session);
/* Stops the statement of the session `id`, and unless `is_query_only` its connection too. */
MUST_CHECK Status session_kill(Session *killer, uint64_t id, bool is_query_only);
/* The line that a client's `status` command prints. */
const char *session_server_summary(const Session *session, Arena *arena);

/* For work that is not SQL, such as a load: a query that can be listed, killed and timed out. */
MUST_CHECK Status session_begin_query(Session *session, Bytes description, Query **out);
/* Within that query: the columns of a table of any kind in the current database. */
MUST_CHECK Status session_find_schema(Session *session, const char *table,
                                      const struct TableSchema **out);
/* The one under way, or NULL. For the thread that uses the session. */
const Query *session_query(const Session *session);
/* Destroys that query. */
void session_end_query(Session *session);
/* The same for a Stream Load, which is counted and logged. `reply` is NULL if it was abandoned. */
void session_end_load(Session *session, TableName table, const LoadReply *reply);
