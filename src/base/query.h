/* The context of one statement or load: its memory, its settings, and the way to stop it. Only the
 * thread that runs the statement uses `arena`; workers may read everything else. */
#pragma once
#include "base/arena.h"
#include "base/budget.h"
#include "base/pool.h"
#include "base/settings.h"
#include "base/status.h"

#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>

typedef struct Query {
    Arena *arena; /* Destroyed when the query ends; arena_defer() ties pins to it. */
    Budget *budget;
    const Settings *settings;
    Pool *pool; /* May be NULL. */
    const char *spill_directory;
    int64_t started_wall_us;        /* What now() returns throughout. */
    const char *catalog;            /* The session's current one, or NULL for the internal one. */
    const char *database;           /* Its current one, as database_name.h names it, or NULL. */
    const char *user;               /* 'name'@'address' */
    const char *account;            /* 'name'@'pattern', which let that user in. */
    struct ExternalReach *external; /* Its way to external catalogs, or NULL if it has none. */
    uint32_t connection_id;
    bool has_read_session; /* A constant has come from a function such as now() or user(). */
    atomic_int cancelled;  /* OK, or the Status that the query must end with. */
    atomic_int_fast64_t timeout_ns;    /* For other threads, as `settings` may change under them. */
    atomic_uint_fast64_t scanned_rows; /* So far, for those who watch it. */
} Query;

/* Copies `settings`, or takes the defaults if it is NULL. The query's budget hangs under
 * `parent`, which may be NULL. */
Query *query_create(Budget *parent, const Settings *settings);
/* Replaces its settings, and with them its memory limit. */
void query_configure(Query *query, const Settings *settings);
/* Runs `step` with an arena of its own in the place of the query's, and then frees that. */
MUST_CHECK Status query_run_scoped(Query *query, Status (*step)(void *context), void *context);
/* Accepts NULL. */
void query_destroy(Query *query);
/* Safe from any thread. The first reason stands. */
void query_cancel(Query *query, Status reason);
/* Cancellation alone. Cheap, and safe from any thread. */
MUST_CHECK Status query_check_cancelled(const Query *query);
/* Cancellation, the arena's budget and this thread's stack: for each recursive step. */
MUST_CHECK Status query_check(const Query *query);
