#include "base/current_query.h"

#include "base/query.h"
#include "base/status.h"
#include "base/thread.h"

#include <stddef.h>

enum {
    CANCEL_CHECK_MS = 10
};

static _Thread_local const Query *thread_query;

const Query *current_query(void) {
    return thread_query;
}

const Query *current_query_enter(const Query *query) {
    const Query *former = thread_query;
    thread_query = query;
    return former;
}

void current_query_leave(const Query **former) {
    thread_query = *former;
}

Status current_query_check(void) {
    return thread_query != NULL ? query_check_cancelled(thread_query) : OK;
}

Status current_query_wait(Condition *condition, Mutex *mutex) {
    (void)condition_wait_for(condition, mutex, CANCEL_CHECK_MS);
    return current_query_check();
}

Status current_query_lock(Mutex *mutex) {
    while (!mutex_lock_within(mutex, CANCEL_CHECK_MS)) {
        TRY(current_query_check());
    }
    return OK;
}
