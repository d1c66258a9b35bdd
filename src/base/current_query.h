/* Lets a cancelled query stop waiting within what all queries share: caches, and the storage of a
 * cluster. Those are handed no query, so each thread knows the one that it works for, and the pool
 * passes that on to its workers. It is for cancellation alone, never for memory or settings. */
#pragma once
#include "base/query.h"
#include "base/status.h"
#include "base/thread.h"

/* NULL if this thread works for none. */
const Query *current_query(void);
const Query *current_query_enter(const Query *query);
void current_query_leave(const Query **former);

/* This thread works for `query`, which may be NULL, to the end of the scope. */
#define CURRENT_QUERY(query)     \
    CLEANUP(current_query_leave) \
    __attribute__((unused)) const Query *former_query = current_query_enter(query)

MUST_CHECK Status current_query_check(void);
/* As condition_wait(). It holds `mutex` again even if it fails. */
MUST_CHECK Status current_query_wait(Condition *condition, Mutex *mutex);
/* As mutex_lock(), but it holds nothing if it fails. */
MUST_CHECK Status current_query_lock(Mutex *mutex);

/* As LOCK_GUARD(), for a lock whose holder may be waiting for a network. */
#define TRY_LOCK_GUARD(mutex)       \
    TRY(current_query_lock(mutex)); \
    CLEANUP(mutex_guard_leave) __attribute__((unused)) Mutex *lock_guard = (mutex)
