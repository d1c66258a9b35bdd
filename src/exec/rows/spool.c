#include "exec/rows/spool.h"

#include "base/arena.h"
#include "base/budget.h"
#include "base/buffer.h"
#include "base/status.h"
#include "base/thread.h"
#include "exec/flow/operator.h"
#include "exec/flow/per_slot.h"
#include "exec/flow/scratch.h"
#include "exec/rows/block.h"
#include "exec/rows/spill_file.h"
#include "vector/vector.h"

#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>

typedef struct Entry {
    Buffer block; /* Empty if it is on disk. */
    Extent extent;
} Entry;

struct Spool {
    SpillFile *file;
    size_t column_count;
    atomic_size_t memory_bytes;
    Mutex lock; /* Guards the rest while batches are added. */
    Buffer entries;
    size_t row_count;
};

static Entry *entry_at(const Spool *spool, size_t index) {
    return (Entry *)spool->entries.data + index;
}

static void release(void *object) {
    Spool *spool = object;
    for (size_t index = 0; index < spool_batch_count(spool); index++) {
        buffer_free(&entry_at(spool, index)->block);
    }
    buffer_free(&spool->entries);
}

Spool *spool_create(Arena *arena, Budget *budget, SpillFile *file, size_t column_count) {
    Spool *spool = ARENA_NEW(arena, Spool);
    spool->file = file;
    spool->column_count = column_count;
    spool->entries.budget = budget;
    arena_defer(arena, release, spool);
    return spool;
}

Status spool_add(Spool *spool, const Batch *batch, bool to_disk) {
    CLEANUP(buffer_free) Buffer block = {.budget = spool->entries.budget};
    TRY(block_pack(batch, &block));
    Entry entry = {0};
    if (to_disk) {
        TRY(spill_file_write(spool->file, buffer_bytes(&block), &entry.extent));
    }
    LOCK_GUARD(&spool->lock);
    TRY(buffer_append(&spool->entries, &entry, sizeof entry));
    spool->row_count += batch->row_count;
    if (!to_disk) {
        spool->memory_bytes += block.capacity;
        entry_at(spool, spool_batch_count(spool) - 1)->block = buffer_take(&block);
    }
    return OK;
}

size_t spool_batch_count(const Spool *spool) {
    return spool->entries.size / sizeof(Entry);
}

size_t spool_row_count(const Spool *spool) {
    return spool->row_count;
}

size_t spool_memory_bytes(const Spool *spool) {
    return atomic_load(&spool->memory_bytes);
}

Status spool_read(const Spool *spool, size_t index, Buffer *scratch, Vector *columns, Batch *out) {
    const Entry *entry = entry_at(spool, index);
    const Buffer *block = &entry->block;
    if (block->size == 0) {
        TRY(spill_file_read(spool->file, entry->extent, scratch));
        block_relink(scratch);
        block = scratch;
    }
    *out = block_batch(block, columns);
    return OK;
}

typedef struct Replay {
    const Spool *spool;
    Consumer consumer;
    PerSlot *slots;
} Replay;

typedef struct ReplayState {
    Buffer *block;
    Vector *columns;
} ReplayState;

MUST_CHECK static Status open_replay_state(void *owner, size_t slot, Arena *arena, void *out) {
    (void)slot;
    const Spool *spool = ((Replay *)owner)->spool;
    *(ReplayState *)out = (ReplayState){.block = scratch_buffer(arena, spool->entries.budget),
                                        .columns = ARENA_ARRAY(arena, Vector, spool->column_count)};
    return OK;
}

MUST_CHECK static Status replay_batch(void *context, size_t slot, size_t index) {
    Replay *replay = context;
    TRY(per_slot_enter(replay->slots, slot));
    ReplayState *state = replay->slots->states[slot];
    Batch batch;
    TRY(spool_read(replay->spool, index, state->block, state->columns, &batch));
    return replay->consumer.consume(replay->consumer.context, slot, &batch);
}

Status spool_replay(const Spool *spool, Operator *op, Consumer consumer) {
    Replay replay = {.spool = spool, .consumer = consumer};
    replay.slots = per_slot_create(op, sizeof(ReplayState), open_replay_state, &replay);
    Status status =
        operator_run_tasks(op, &consumer, spool_batch_count(spool), replay_batch, &replay);
    per_slot_clear(replay.slots);
    return status;
}
