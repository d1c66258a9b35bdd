/* Named locks, which may be held across I/O. In a cluster they exclude the other nodes too, and
 * whoever takes one then sees every commit that was made before. Such a lock is lost with the
 * node's lease, and a commit that relies on it then fails. */
#pragma once
#include "base/query.h"
#include "base/status.h"
#include "table/store.h"

#include <stdbool.h>
#include <stdint.h>

/* The nodes of a cluster must agree on these numbers. */
typedef enum LockKind {
    LOCK_ENTRIES = 1,    /* To change those of one kind, which is the id. */
    LOCK_PREPARED = 2,   /* To commit or abort a prepared load. */
    LOCK_TABLE = 3,      /* From its turn until the commit is on disk. */
    LOCK_NAMES = 4,      /* To change any name. */
    LOCK_LABEL = 5,      /* By a hash, while its load runs. */
    LOCK_RECORD = 6,     /* To swap one, or with no id to add one. */
    LOCK_JOB = 7,        /* To run a Routine Load job. */
    LOCK_COMPACTION = 8, /* Of a table. */
    LOCK_LEADER = 9,     /* For the periodic work that one node does for all. */
} LockKind;

typedef struct LockName {
    uint64_t id;
    LockKind kind;
} LockName;

/* A lock that is the node's, so that its threads share it. Outside a cluster it is always free.
 * All zeros is none. */
typedef struct NodeLock {
    LockName name;
    Store *store;
    uint64_t tenure;
} NodeLock;

/* A lock that is one thread's. All zeros is none, and it must not move while it is held. */
typedef struct StoreLock {
    LockName name;
    NodeLock node;
} StoreLock;

/* `query` may be NULL, and then only a shutdown cancels the wait. */
MUST_CHECK Status node_lock(Store *store, LockName name, const Query *query, NodeLock *out);
/* ER_CANT_LOCK if another node has it. */
MUST_CHECK Status node_try_lock(Store *store, LockName name, NodeLock *out);
/* False for none, and for one that has been lost. That must still be unlocked. */
bool node_lock_is_held(const NodeLock *lock);
/* Keeps it, or tries to take it. For whoever holds a lock for as long as it can. */
bool node_lock_keep(Store *store, LockName name, NodeLock *lock);
/* Leaves all zeros, and this thread's message alone. */
void node_unlock(NodeLock *lock);

MUST_CHECK Status store_lock(Store *store, LockName name, const Query *query, StoreLock *out);
void store_unlock(StoreLock *lock);
