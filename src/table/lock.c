#include "table/lock.h"

#include "base/clock.h"
#include "base/memory.h"
#include "base/query.h"
#include "base/sorted_list.h"
#include "base/status.h"
#include "base/thread.h"
#include "catalog/shared.h"
#include "table/cluster/cluster.h"
#include "table/cluster/state.h"
#include "table/store.h"
#include "table/store_state.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>

enum {
    CANCEL_CHECK_MS = 10,
    LONGEST_POLL_MS = 8,
    /* Writers that follow one another share a table's lock, and so a sync, but only for so long:
     * another node may be waiting. */
    SHARED_FOR_MS = 20,
};

/* A lock that the node has, or is taking or giving up. */
typedef struct Holding {
    LockName name;
    size_t holder_count;
    uint64_t tenure; /* Zero while it changes hands. */
    int64_t since_ns;
} Holding;

static int order_by_name(const void *key, const void *item) {
    int order = order_by_leading_number(key, item);
    return order != 0 ? order
                      : (int)((const LockName *)key)->kind - (int)((const LockName *)item)->kind;
}

MUST_CHECK static Status check_patience(const Store *store, const Query *query) {
    if (store->is_stopping) {
        return fail(ER_SERVER_SHUTDOWN, "Server shutdown in progress");
    }
    return query != NULL ? query_check_cancelled(query) : OK;
}

MUST_CHECK static Status fail_as_taken(void) {
    return fail(ER_CANT_LOCK, "Another node has the lock");
}

static SharedLock shared_name(const NodeLock *lock) {
    return (SharedLock){lock->tenure, lock->name.kind, lock->name.id};
}

static void give_up(const NodeLock *lock) {
    Store *store = lock->store;
    if (lock->tenure == store->tenure) {
        Failure earlier = {0};
        failure_keep(&earlier, ER_UNKNOWN);
        Status status = shared_unlock(store->catalog, shared_name(lock));
        status = cluster_check(store, lock->tenure, status);
        (void)status; /* Then the lock has ended with the tenure. */
        status_set_message("%s", earlier.message);
    }
}

MUST_CHECK static Status take(NodeLock *lock, const Query *query, bool waits) {
    Store *store = lock->store;
    TRY(store->tenure == 0 ? store_catch_up(store) : OK);
    lock->tenure = store->tenure;
    bool is_taken = false;
    for (int64_t round = 0;; round++) {
        TRY(cluster_check(store, lock->tenure,
                          shared_lock(store->catalog, shared_name(lock), waits, &is_taken)));
        if (is_taken) {
            break;
        }
        TRY(waits ? check_patience(store, query) : fail_as_taken());
        latch_wait_for(&(Latch){0}, LESSER(1 + (round / 4), LONGEST_POLL_MS));
    }
    Status status = store_catch_up(store);
    status = status == OK ? store_check_tenure(store, lock->tenure) : status;
    if (status != OK) {
        give_up(lock);
    }
    return status;
}

static bool may_share(const Store *store, const Holding *holding, bool waits) {
    return holding->tenure != 0 && holding->tenure == store->tenure &&
           (!waits || clock_now_ns() - holding->since_ns < SHARED_FOR_MS * NS_PER_MS);
}

/* Gives the node's holding, which is a new one if its tenure is zero. */
MUST_CHECK static Status enter(NodeLock *lock, const Query *query, bool waits, Holding **out) {
    Store *store = lock->store;
    SortedList *holdings = &store->cluster->holdings;
    LOCK_GUARD(&store->lock);
    while ((*out = sorted_list_find(holdings, &lock->name, order_by_name)) != NULL &&
           !may_share(store, *out, waits)) {
        TRY(waits || (*out)->tenure == 0 ? check_patience(store, query) : fail_as_taken());
        condition_wait_for(&store->unlocked, &store->lock, CANCEL_CHECK_MS);
    }
    if (*out == NULL) {
        *out = HEAP_NEW(Holding);
        (*out)->name = lock->name;
        sorted_list_insert(holdings, &lock->name, order_by_name, *out);
    }
    (*out)->holder_count++;
    lock->tenure = (*out)->tenure;
    return OK;
}

/* With a tenure of zero, the node no longer has it. */
static void settle(Store *store, Holding *holding, uint64_t tenure) {
    LOCK_GUARD(&store->lock);
    holding->tenure = tenure;
    holding->since_ns = clock_now_ns();
    if (tenure == 0) {
        sorted_list_remove(&store->cluster->holdings, &holding->name, order_by_name);
        free(holding);
    }
    condition_broadcast(&store->unlocked);
}

MUST_CHECK static Status acquire(Store *store, LockName name, const Query *query, bool waits,
                                 NodeLock *out) {
    NodeLock lock = {name, store, .tenure = store->tenure};
    Holding *holding = NULL;
    TRY(store->cluster != NULL ? enter(&lock, query, waits, &holding) : OK);
    if (holding != NULL && lock.tenure == 0) {
        Status status = take(&lock, query, waits);
        settle(store, holding, status == OK ? lock.tenure : 0);
        TRY(status);
    }
    *out = lock;
    return OK;
}

Status node_lock(Store *store, LockName name, const Query *query, NodeLock *out) {
    return acquire(store, name, query, true, out);
}

Status node_try_lock(Store *store, LockName name, NodeLock *out) {
    return acquire(store, name, NULL, false, out);
}

bool node_lock_is_held(const NodeLock *lock) {
    return lock->store != NULL && lock->tenure == lock->store->tenure;
}

bool node_lock_keep(Store *store, LockName name, NodeLock *lock) {
    if (node_lock_is_held(lock)) {
        return true;
    }
    node_unlock(lock);
    return node_try_lock(store, name, lock) == OK;
}

/* Gives the holding if the caller was the last to have it. */
static Holding *leave(const NodeLock *lock) {
    LOCK_GUARD(&lock->store->lock);
    Holding *holding =
        sorted_list_find(&lock->store->cluster->holdings, &lock->name, order_by_name);
    if (--holding->holder_count > 0) {
        return NULL;
    }
    holding->tenure = 0;
    return holding;
}

void node_unlock(NodeLock *lock) {
    Holding *holding = lock->store != NULL && lock->store->cluster != NULL ? leave(lock) : NULL;
    if (holding != NULL) {
        give_up(lock);
        settle(lock->store, holding, 0);
    }
    *lock = (NodeLock){0};
}

MUST_CHECK static Status exclude_threads(Store *store, const Query *query, StoreLock *lock) {
    LOCK_GUARD(&store->lock);
    while (sorted_list_find(&store->held_locks, &lock->name, order_by_name) != NULL) {
        TRY(query != NULL ? query_check_cancelled(query) : OK);
        condition_wait_for(&store->unlocked, &store->lock, CANCEL_CHECK_MS);
    }
    sorted_list_insert(&store->held_locks, &lock->name, order_by_name, lock);
    return OK;
}

static void admit_threads(Store *store, LockName name) {
    LOCK_GUARD(&store->lock);
    sorted_list_remove(&store->held_locks, &name, order_by_name);
    condition_broadcast(&store->unlocked);
}

Status store_lock(Store *store, LockName name, const Query *query, StoreLock *out) {
    NodeLock node = {0};
    *out = (StoreLock){.name = name};
    TRY(exclude_threads(store, query, out));
    Status status = node_lock(store, name, query, &node);
    out->node = node;
    if (status != OK) {
        admit_threads(store, name);
    }
    return status;
}

void store_unlock(StoreLock *lock) {
    Store *store = lock->node.store;
    if (store != NULL) {
        node_unlock(&lock->node);
        admit_threads(store, lock->name);
    }
}
