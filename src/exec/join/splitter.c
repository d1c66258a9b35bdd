#include "exec/join/splitter.h"

#include "base/arena.h"
#include "base/budget.h"
#include "base/hash.h"
#include "base/query.h"
#include "base/status.h"
#include "exec/flow/operator.h"
#include "exec/flow/per_slot.h"
#include "exec/flow/scratch.h"
#include "exec/join/shape.h"
#include "exec/rows/row_store.h"
#include "exec/rows/spill_file.h"
#include "exec/rows/spool.h"
#include "expr/expr.h"
#include "vector/vector.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum {
    /* Of the memory limit, for the rows that wait to be written. */
    MEMORY_SHARE = 32
};

struct Splitter {
    Operator *op;
    const JoinSide *side;
    size_t key_count;
    unsigned level;
    size_t waiting_bytes_max;
    Spool *parts[SPLIT_COUNT];
    PerSlot *slots;
};

typedef struct SplitState {
    RowStore waiting[SPLIT_COUNT];
} SplitState;

MUST_CHECK static Status open_state(void *owner, size_t slot, Arena *arena, void *out) {
    (void)slot;
    Splitter *splitter = owner;
    for (size_t part = 0; part < SPLIT_COUNT; part++) {
        ((SplitState *)out)->waiting[part] =
            row_store_create(arena, splitter->op->query->budget, splitter->side->layouts,
                             splitter->side->columns.count);
    }
    return OK;
}

Splitter *splitter_create(Operator *op, const JoinSide *side, size_t key_count, unsigned level,
                          SpillFile *file) {
    Budget *budget = op->query->budget;
    Splitter *splitter = ARENA_NEW(op->arena, Splitter);
    *splitter = (Splitter){.op = op,
                           .side = side,
                           .key_count = key_count,
                           .level = level,
                           .waiting_bytes_max = budget_limit(budget) / MEMORY_SHARE / SPLIT_COUNT /
                                                op->execution->slot_count,
                           .slots = per_slot_create(op, sizeof(SplitState), open_state, splitter)};
    for (size_t part = 0; part < SPLIT_COUNT; part++) {
        splitter->parts[part] = spool_create(op->arena, budget, file, side->columns.count);
    }
    return splitter;
}

MUST_CHECK static Status write_waiting(Spool *spool, RowStore *waiting) {
    if (waiting->row_count > 0) {
        Batch batch = row_store_batch(waiting);
        TRY(spool_add(spool, &batch, true));
        row_store_clear(waiting);
    }
    return OK;
}

/* Lists the rows part by part; those of a part end at `ends[part]`. */
static void deal_rows(const Splitter *splitter, const Batch *batch, uint32_t *rows,
                      uint32_t ends[SPLIT_COUNT + 1]) {
    uint64_t parts[BATCH_ROWS];
    join_hash_keys(batch->columns, splitter->key_count, batch->row_count, parts);
    for (size_t row = 0; row < batch->row_count; row++) {
        parts[row] = hash_u64(parts[row] + splitter->level) >> (64 - SPLIT_BITS);
        ends[parts[row] + 1]++;
    }
    for (size_t part = 1; part < SPLIT_COUNT; part++) {
        ends[part] += ends[part - 1];
    }
    for (size_t row = 0; row < batch->row_count; row++) {
        rows[ends[parts[row]]++] = (uint32_t)row;
    }
}

Status splitter_add(void *context, size_t slot, const Batch *batch) {
    Splitter *splitter = context;
    TRY(per_slot_enter(splitter->slots, slot));
    SplitState *state = splitter->slots->states[slot];
    Selection rows;
    uint32_t ends[SPLIT_COUNT + 1] = {0};
    deal_rows(splitter, batch, rows, ends);
    for (size_t part = 0, first = 0; part < SPLIT_COUNT; first = ends[part++]) {
        RowStore *waiting = &state->waiting[part];
        size_t count = ends[part] - first;
        if (waiting->row_count + count > BATCH_ROWS ||
            row_store_used_bytes(waiting) > splitter->waiting_bytes_max) {
            TRY(write_waiting(splitter->parts[part], waiting));
        }
        if (count > 0) {
            TRY(row_store_append(waiting, batch->columns, rows + first, count));
        }
    }
    return OK;
}

Status splitter_finish(Splitter *splitter) {
    for (size_t slot = 0; slot < splitter->slots->count; slot++) {
        SplitState *state = splitter->slots->states[slot];
        for (size_t part = 0; state != NULL && part < SPLIT_COUNT; part++) {
            TRY(write_waiting(splitter->parts[part], &state->waiting[part]));
        }
    }
    per_slot_clear(splitter->slots);
    return OK;
}

const Spool *splitter_part(const Splitter *splitter, size_t part) {
    return splitter->parts[part];
}
