/* The insides of engines and sessions, for this room alone. */
#pragma once
#include "base/arena.h"
#include "base/budget.h"
#include "base/bytes.h"
#include "base/daemon.h"
#include "base/pool.h"
#include "base/query.h"
#include "base/settings.h"
#include "base/sorted_list.h"
#include "base/status.h"
#include "base/thread.h"
#include "connector/file/root.h"
#include "engine/access/access.h"
#include "engine/access/accounts.h"
#include "engine/admission.h"
#include "engine/engine.h"
#include "engine/monitor/activity.h"
#include "engine/session.h"
#include "engine/warnings.h"
#include "sql/ast_statement.h"
#include "sql/lexer.h"
#include "table/store.h"

#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct Engine {
    Arena *arena;          /* For what is made as it opens. */
    EngineOptions options; /* With the defaults worked out. */
    Budget process;        /* The page cache takes whatever `work` leaves. */
    Budget work;           /* Queries and loads. */
    Admission admission;
    Activity activity;
    AccountBook accounts;
    FileRoot file_root;
    struct HttpClient *http_client;
    struct DiskCache *disk_cache;
    struct ExternalRegistry *catalogs;
    struct Node *node; /* NULL unless it is in a cluster. */
    Store *store;
    Pool *pool;
    Daemon *daemon;
    Daemon *upkeep; /* For periodic work that may be slow. */
    struct Compactor *compactor;
    struct ViewService *views;
    struct Jobs *jobs;
    int64_t started_ns;
    Endpoints endpoints; /* Set before any session opens. */

    /* So that changes to kept variables reach memory in the order in which they reach the disk. */
    Mutex variables_lock;
    Settings kept;                        /* As the catalog has them. That lock guards these. */
    atomic_uint_fast64_t variables_epoch; /* Of the entries that they were read from. */

    /* Guards the rest, and the shared fields of each session. Never held across I/O. */
    Mutex lock;
    Settings defaults;
    Session *sessions;
    struct BackupJob *backup_jobs; /* The backups and restores under way. */
    uint32_t last_session_id;
    uint64_t statement_count;
    bool is_stopping;
};

struct Session {
    Engine *engine;
    uint32_t id;
    Client client;
    Settings settings;
    struct UserVariable *variables;
    struct Prepared *prepared;        /* By SQL's PREPARE. */
    const struct Argument *arguments; /* While a prepared statement runs. */
    size_t argument_count;
    Warnings warnings;
    Outcome outcome;
    struct Transaction *transaction; /* NULL unless BEGIN has opened one. */
    char *catalog;                   /* NULL for the internal one. */
    SortedList left_databases;       /* The one that it last used in each other catalog. */
    char *unclaimed_label;           /* That of BEGIN, until the first write names a database. */

    /* Shared: its own thread writes these under the engine's lock, and others read them so. */
    Session *next;
    Identity identity;
    char *database;
    Query *query; /* NULL between statements. */
    Bytes description;
    int64_t since_ns; /* When it last began or ended a statement. */
};

/* Cancels the statements that have run too long, or whose clients have left. */
void sessions_watch(Engine *engine);
/* Takes over the identity's reference to its accounts. */
void session_set_identity(Session *session, Identity identity);
/* Makes a database the current one, and its catalog too. Within the session's current query. */
MUST_CHECK Status session_enter(Session *session, const char *database);
/* Goes back to the database that it last used there, if any. Likewise. */
MUST_CHECK Status session_switch(Session *session, const char *catalog);
/* These two work within the session's current query. Every statement passes through both. */
MUST_CHECK Status session_parse(Session *session, Lexer *lexer, const AstStatement **out);
MUST_CHECK Status session_run(Session *session, const AstStatement *ast,
                              const Responder *responder);
/* Makes that query count as a statement, which has ended with `status`. Gives that back. */
MUST_CHECK Status session_note_statement(Session *session, Status status);
/* Frees the statements that SQL's PREPARE has made. */
void prepared_clear(Session *session);
