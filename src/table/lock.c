#include "table/lock.h"

#include "base/query.h"
#include "base/sorted_list.h"
#include "base/status.h"
#include "base/thread.h"
#include "table/store.h"
#include "table/store_state.h"

#include <stddef.h>

enum {
    CANCEL_CHECK_MS = 10
};

static int order_by_name(const void *key, const void *item) {
    int order = order_by_leading_number(key, item);
    return order != 0 ? order
                      : (int)((const LockName *)key)->kind - (int)((const LockName *)item)->kind;
}

Status store_lock(Store *store, LockName name, const Query *query, StoreLock *out) {
    LOCK_GUARD(&store->lock);
    while (sorted_list_find(&store->held_locks, &name, order_by_name) != NULL) {
        TRY(query != NULL ? query_check_cancelled(query) : OK);
        condition_wait_for(&store->unlocked, &store->lock, CANCEL_CHECK_MS);
    }
    *out = (StoreLock){name, store};
    sorted_list_insert(&store->held_locks, &name, order_by_name, out);
    return OK;
}

void store_unlock(StoreLock *lock) {
    Store *store = lock->store;
    if (store != NULL) {
        LOCK_GUARD(&store->lock);
        sorted_list_remove(&store->held_locks, &lock->name, order_by_name);
        condition_broadcast(&store->unlocked);
        *lock = (StoreLock){0};
    }
}
