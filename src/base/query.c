#include "base/query.h"

#include "base/arena.h"
#include "base/budget.h"
#include "base/clock.h"
#include "base/memory.h"
#include "base/settings.h"
#include "base/status.h"
#include "base/thread.h"

#include <inttypes.h>
#include <stdatomic.h>
#include <stddef.h>
#include <stdlib.h>

/* A query with the things that it points at. */
typedef struct OwnedQuery {
    Query query;
    Budget budget;
    Settings settings;
} OwnedQuery;

Query *query_create(Budget *parent, const Settings *settings) {
    OwnedQuery *owned = HEAP_NEW(OwnedQuery);
    if (settings != NULL) {
        owned->settings = *settings;
    } else {
        settings_reset(&owned->settings);
    }
    owned->budget.name = "exec_mem_limit";
    owned->budget.limit_bytes = (size_t)GREATER(owned->settings.exec_mem_limit_bytes, 0);
    owned->budget.parent = parent;
    Query *query = &owned->query;
    query->budget = &owned->budget;
    query->settings = &owned->settings;
    query->arena = arena_create(query->budget);
    query->started_wall_us = clock_wall_us();
    query->user = "";
    query->account = "";
    query->timeout_ns = owned->settings.query_timeout_seconds * NS_PER_SECOND;
    return query;
}

void query_configure(Query *query, const Settings *settings) {
    OwnedQuery *owned = (OwnedQuery *)query;
    owned->settings = *settings;
    query->timeout_ns = settings->query_timeout_seconds * NS_PER_SECOND;
    owned->budget.limit_bytes = (size_t)GREATER(settings->exec_mem_limit_bytes, 0);
}

Status query_run_scoped(Query *query, Status (*step)(void *context), void *context) {
    Arena *outer = query->arena;
    query->arena = arena_create(query->budget);
    Status status = step(context);
    arena_destroy(query->arena);
    query->arena = outer;
    return status;
}

void query_destroy(Query *query) {
    if (query != NULL) {
        arena_destroy(query->arena);
        ASSERT(atomic_load(&query->budget->used_bytes) == 0);
        free(query);
    }
}

void query_cancel(Query *query, Status reason) {
    int expected = OK;
    atomic_compare_exchange_strong(&query->cancelled, &expected, (int)reason);
}

Status query_check_cancelled(const Query *query) {
    Status reason = (Status)atomic_load_explicit(&query->cancelled, memory_order_relaxed);
    switch (reason) {
    case OK:
        return OK;
    case ER_QUERY_TIMEOUT:
        return fail(reason, "Query timeout: it ran for more than %" PRId64 " s",
                    query->settings->query_timeout_seconds);
    case ER_SERVER_SHUTDOWN:
        return fail(reason, "Server shutdown in progress");
    default:
        return fail(reason, "Query execution was interrupted");
    }
}

Status query_check(const Query *query) {
    TRY(query_check_cancelled(query));
    if (thread_stack_is_low()) {
        return fail(ER_STACK_OVERRUN, "The statement is nested too deeply");
    }
    return arena_check(query->arena);
}
