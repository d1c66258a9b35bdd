#include "exec/flow/outbox.h"

#include "base/arena.h"
#include "base/budget.h"
#include "base/buffer.h"
#include "base/memory.h"
#include "base/pool.h"
#include "base/status.h"
#include "base/thread.h"
#include "exec/execute.h"
#include "exec/rows/block.h"
#include "vector/vector.h"

#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdlib.h>

enum {
    CONGESTED_BYTES = 1 << 20,
    FULL_BYTES_MAX = 64 << 20,
    LEADER_WAIT_MS = 10,
};

typedef struct Parcel {
    struct Parcel *next;
    Buffer block;
} Parcel;

struct Outbox {
    const ExecuteOptions *options;
    Budget *budget;
    size_t full_bytes;
    Vector *columns; /* Of the parcel being delivered. */
    atomic_size_t queued_bytes;

    Mutex lock; /* Guards the rest. */
    Condition changed;
    Parcel *parcels; /* In no order: rows that have one come from slot 0 alone. */
    const PoolJob *job;
    bool *is_active; /* For each slot, whether it has begun and is not done. */
    size_t active_count;
    bool leader_is_done;
    bool is_broken; /* A step has failed, so nobody will empty the queue. */
};

static void parcel_free(Parcel *parcel) {
    buffer_free(&parcel->block);
    free(parcel);
}

static Parcel *take_parcel(Outbox *outbox) {
    LOCK_GUARD(&outbox->lock);
    Parcel *parcel = outbox->parcels;
    if (parcel != NULL) {
        outbox->parcels = parcel->next;
        outbox->queued_bytes -= parcel->block.size;
        condition_broadcast(&outbox->changed);
    }
    return parcel;
}

static void discard_parcels(void *object) {
    for (Parcel *parcel = take_parcel(object); parcel != NULL; parcel = take_parcel(object)) {
        parcel_free(parcel);
    }
}

Outbox *outbox_create(Arena *arena, Budget *budget, const ExecuteOptions *options,
                      size_t column_count) {
    Outbox *outbox = ARENA_NEW(arena, Outbox);
    outbox->options = options;
    outbox->budget = budget;
    outbox->full_bytes = LESSER(budget_limit(budget) / 32, FULL_BYTES_MAX);
    outbox->columns = ARENA_ARRAY(arena, Vector, column_count);
    arena_defer(arena, discard_parcels, outbox);
    return outbox;
}

MUST_CHECK static Status deliver_parcels(Outbox *outbox) {
    while (atomic_load(&outbox->queued_bytes) > 0) {
        Parcel *parcel = take_parcel(outbox);
        Batch batch = block_batch(&parcel->block, outbox->columns);
        Status status = outbox->options->deliver(outbox->options->context, &batch);
        parcel_free(parcel);
        TRY(status);
    }
    return OK;
}

Status outbox_push(Outbox *outbox, size_t slot, const Batch *batch) {
    if (slot == 0) {
        TRY(deliver_parcels(outbox));
        return outbox->options->deliver(outbox->options->context, batch);
    }
    CLEANUP(buffer_free) Buffer block = {.budget = outbox->budget};
    TRY(block_pack(batch, &block));
    LOCK_GUARD(&outbox->lock);
    while (outbox->queued_bytes > outbox->full_bytes && !outbox->is_broken) {
        condition_wait(&outbox->changed, &outbox->lock);
    }
    if (!outbox->is_broken) {
        Parcel *parcel = HEAP_NEW(Parcel);
        *parcel = (Parcel){.next = outbox->parcels, .block = buffer_take(&block)};
        outbox->parcels = parcel;
        outbox->queued_bytes += parcel->block.size;
        condition_broadcast(&outbox->changed);
    }
    return OK;
}

bool outbox_is_congested(const Outbox *outbox) {
    return atomic_load_explicit(&outbox->queued_bytes, memory_order_relaxed) > CONGESTED_BYTES;
}

/* After its own share of the source, slot 0 stays on until the workers have finished theirs. */
MUST_CHECK static Status step_leader(Outbox *outbox, StepOutcome *outcome) {
    if (!outbox->leader_is_done) {
        TRY(outbox->job->step(outbox->job->context, 0, outcome));
    }
    TRY(deliver_parcels(outbox));
    LOCK_GUARD(&outbox->lock);
    outbox->leader_is_done |= *outcome == STEP_DONE;
    bool is_idle = outbox->leader_is_done && outbox->parcels == NULL;
    *outcome = is_idle && outbox->active_count == 0 ? STEP_DONE : STEP_MORE;
    if (is_idle && outbox->active_count > 0) {
        (void)condition_wait_for(&outbox->changed, &outbox->lock, LEADER_WAIT_MS);
    }
    return OK;
}

static bool admit_worker(Outbox *outbox, size_t slot) {
    LOCK_GUARD(&outbox->lock);
    if (!outbox->is_active[slot] && !outbox->leader_is_done) {
        outbox->is_active[slot] = true;
        outbox->active_count++;
    }
    return outbox->is_active[slot];
}

MUST_CHECK static Status step_worker(Outbox *outbox, size_t slot, StepOutcome *outcome) {
    if (!admit_worker(outbox, slot)) {
        *outcome = STEP_DONE;
        return OK;
    }
    if (outbox_is_congested(outbox)) {
        *outcome = STEP_BLOCKED;
        return OK;
    }
    TRY(outbox->job->step(outbox->job->context, slot, outcome));
    if (*outcome == STEP_DONE) {
        LOCK_GUARD(&outbox->lock);
        outbox->active_count--;
        condition_broadcast(&outbox->changed);
    }
    return OK;
}

MUST_CHECK static Status step(void *context, size_t slot, StepOutcome *outcome) {
    Outbox *outbox = context;
    Status status = slot == 0 ? step_leader(outbox, outcome) : step_worker(outbox, slot, outcome);
    if (status != OK) {
        LOCK_GUARD(&outbox->lock);
        outbox->is_broken = true;
        condition_broadcast(&outbox->changed);
    }
    return status;
}

Status outbox_run(Outbox *outbox, Pool *pool, const PoolJob *job) {
    outbox->job = job;
    outbox->is_active = heap_allocate(job->slot_count * sizeof(bool));
    outbox->leader_is_done = false;
    PoolJob guarded = {.slot_count = job->slot_count, .step = step, .context = outbox};
    Status status = pool_run(pool, &guarded);
    free(outbox->is_active);
    return status;
}
