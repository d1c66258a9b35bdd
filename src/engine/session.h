/* One client's state, and the way it runs statements. One thread uses a session at a time. */
#pragma once
#include "base/bytes.h"
#include "base/query.h"
#include "base/settings.h"
#include "base/status.h"
#include "engine/engine.h"
#include "plan/plan.h"
#include "vector/vector.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef struct Session Session;

/* Both calls come from other threads while the session is open, and must not block. */
typedef struct Client {
    const char *address;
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

/* Where a statement's answer goes: `columns` and any number of `rows` if it has a result set, and
 * then, unless it fails, `complete`. `columns` lasts until then. */
typedef struct Responder {
    MUST_CHECK Status (*columns)(void *context, const ResultColumn *columns, size_t column_count);
    MUST_CHECK Status (*rows)(void *context, const Batch *batch);
    MUST_CHECK Status (*complete)(void *context, const Completion *completion);
    void *context;
} Responder;

/* Copies `client`, and its address. */
MUST_CHECK Status session_open(Engine *engine, const Client *client, Session **out);
/* Accepts NULL. */
void session_close(Session *session);
uint32_t session_id(const Session *session);
/* Comes before any statement. The only user is root, who has no password. */
MUST_CHECK Status session_log_in(Session *session, const char *user, bool has_password);
const Settings *session_settings(const Session *session);
/* Or NULL. */
const char *session_database(const Session *session);
MUST_CHECK Status session_use(Session *session, const char *database);
bool session_is_in_transaction(const Session *session);
/* Restores the variables of a new session. */
void session_reset(Session *session);
/* Runs the statements of `sql` in turn, stopping at the first that fails. */
MUST_CHECK Status session_execute(Session *session, Bytes sql, const Responder *responder);
/* Stops the running statement, if there is one. Safe from any thread. */
void session_cancel(Session *session);

/* For work that is not SQL, such as a load: a query that can be listed, killed and timed out. */
MUST_CHECK Status session_begin_query(Session *session, Bytes description, Query **out);
/* The one under way, or NULL. For the thread that uses the session. */
const Query *session_query(const Session *session);
/* Destroys that query. */
void session_end_query(Session *session);
