/* Named locks, each held by one thread at a time. They may be held across I/O. */
#pragma once
#include "base/query.h"
#include "base/status.h"
#include "table/store.h"

#include <stdint.h>

typedef enum LockKind {
    LOCK_ENTRIES = 1,  /* To change those of one kind, which is the id. */
    LOCK_PREPARED = 2, /* To commit or abort a prepared load. */
} LockKind;

typedef struct LockName {
    uint64_t id;
    LockKind kind;
} LockName;

/* All zeros is none. It must not move while it is held. */
typedef struct StoreLock {
    LockName name;
    Store *store;
} StoreLock;

/* `query` may be NULL, and then nothing cancels the wait. */
MUST_CHECK Status store_lock(Store *store, LockName name, const Query *query, StoreLock *out);
/* Leaves all zeros. */
void store_unlock(StoreLock *lock);
