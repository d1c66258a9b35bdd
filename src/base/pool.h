/* The one pool of workers. A job has slots, each of which is stepped by one thread at a time until
 * it is done. The thread that submits a job works on slot 0 itself, so a small job never changes
 * threads and no job waits for another. Workers take one step at a time from each job in turn. */
#pragma once
#include "base/status.h"

#include <stddef.h>

typedef enum StepOutcome {
    STEP_MORE,
    STEP_DONE,
    /* Nothing to do without waiting for the network, which only slot 0 may do. The slot is stepped
     * again after slot 0's next step. */
    STEP_BLOCKED,
} StepOutcome;

typedef struct PoolJob {
    size_t slot_count;
    /* Does a few milliseconds of work. Slots share the work: one that has not begun by the time
     * slot 0 is done is never stepped. */
    MUST_CHECK Status (*step)(void *context, size_t slot, StepOutcome *outcome);
    void *context;
} PoolJob;

typedef struct Pool Pool;

/* `thread_count` includes the submitting thread. */
MUST_CHECK Status pool_open(size_t thread_count, Pool **out);
/* No job may be running. Accepts NULL. */
void pool_close(Pool *pool);
/* A NULL pool has one thread. */
size_t pool_thread_count(const Pool *pool);
/* Returns once every slot is done, or with the first failure once no step is running. */
MUST_CHECK Status pool_run(Pool *pool, const PoolJob *job);
/* Calls `task` once for each index below `task_count`, on at most `slot_count` threads. */
MUST_CHECK Status pool_for_each(Pool *pool, size_t slot_count, size_t task_count,
                                Status (*task)(void *context, size_t index), void *context);
