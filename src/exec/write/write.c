/* The end of every plan that writes: claims the rows that are replaced, and gathers new ones on
 * each slot until there is a segment's worth. */
#include "base/arena.h"
#include "base/budget.h"
#include "base/query.h"
#include "base/settings.h"
#include "base/status.h"
#include "exec/flow/hints.h"
#include "exec/flow/operator.h"
#include "exec/flow/per_slot.h"
#include "exec/flow/projector.h"
#include "exec/flow/scratch.h"
#include "exec/operators.h"
#include "exec/rows/row_store.h"
#include "exec/write/segments.h"
#include "expr/expr.h"
#include "plan/plan.h"
#include "plan/write/nodes.h"
#include "table/write/writer.h"
#include "types/type.h"
#include "vector/column.h"
#include "vector/vector.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum {
    SEGMENT_BYTES_MAX = 256 << 20,
    /* Leftovers are joined into one segment if they have no more rows than this. */
    JOINED_ROWS_MAX = 1 << 17,
    /* Of the memory limit, for the rows of all slots. Growing and encoding take twice as much. */
    BUFFERED_SHARE = 6,
    /* A slot that has this share of a segment will probably get the rest. */
    PROMISING_SHARE = 16,
};

typedef struct Write {
    Operator *op;
    const WritePlan *plan;
    const Layout *layouts;
    size_t segment_rows;
    size_t segment_bytes;
    PerSlot *slots;
} Write;

typedef struct WriteState {
    RowStore rows;
    Column *addresses;
    bool has_full_room; /* For a whole segment. */
} WriteState;

MUST_CHECK static Status open_state(void *owner, size_t slot, Arena *arena, void *out) {
    (void)slot;
    const Write *write = owner;
    WriteState *state = out;
    Budget *budget = write->op->query->budget;
    size_t column_count = write->plan->sources.count - write->plan->claims_rows;
    state->rows = row_store_create(arena, budget, write->layouts, column_count);
    state->addresses = scratch_columns(arena, budget, &(Layout){LAYOUT_I64}, 1);
    return OK;
}

MUST_CHECK static Status flush(const Write *write, WriteState *state) {
    Batch rows = row_store_batch(&state->rows);
    TRY(rows.row_count > 0 ? write_segments(write->op, &rows) : OK);
    row_store_clear(&state->rows);
    return OK;
}

/* To double the buffers all the way would copy the rows, and touch half as much memory again. */
MUST_CHECK static Status make_full_room(const Write *write, WriteState *state, size_t used_bytes) {
    size_t row_count = state->rows.row_count;
    if (state->has_full_room || row_count < BATCH_ROWS) {
        return OK;
    }
    size_t row_bytes = GREATER(used_bytes / row_count, 1);
    /* Later rows may be shorter, and then more of them fit. */
    size_t fitting_rows = (write->segment_bytes + (write->segment_bytes / 8)) / row_bytes;
    size_t full_rows = LESSER(write->segment_rows, fitting_rows + BATCH_ROWS);
    size_t full_bytes = full_rows * row_bytes;
    if (row_count * PROMISING_SHARE < full_rows ||
        operator_should_spill(write->op, SIZE_MAX, 2 * full_bytes)) {
        return OK;
    }
    state->has_full_room = true;
    return row_store_reserve(&state->rows, full_rows);
}

/* `rows` lists those of the batch to keep, or is NULL for the first `count`. */
MUST_CHECK static Status gather(const Write *write, WriteState *state, const Batch *batch,
                                const uint32_t *rows, size_t count) {
    Selection all;
    if (rows == NULL && state->rows.row_count + count > write->segment_rows) {
        for (size_t row = 0; row < count; row++) {
            all[row] = (uint32_t)row;
        }
        rows = all;
    }
    for (size_t done = 0; done < count;) {
        size_t length = LESSER(count - done, write->segment_rows - state->rows.row_count);
        TRY(row_store_append(&state->rows, batch->columns, rows != NULL ? rows + done : NULL,
                             length));
        TRY(state->rows.row_count == write->segment_rows ? flush(write, state) : OK);
        done += length;
    }
    size_t used_bytes = row_store_used_bytes(&state->rows);
    if (used_bytes >= write->segment_bytes) {
        return flush(write, state);
    }
    if (operator_should_spill(write->op, used_bytes, 0)) {
        TRY(flush(write, state));
        row_store_free(&state->rows);
        return OK;
    }
    return make_full_room(write, state, used_bytes);
}

MUST_CHECK static Status patch(const Write *write, WriteState *state, const Batch *batch,
                               const Vector *addresses) {
    Selection rows;
    size_t added_count = 0;
    for (uint32_t row = 0; row < batch->row_count; row++) {
        if (vector_is_null(addresses, row)) {
            rows[added_count++] = row;
        }
    }
    TRY(gather(write, state, batch, rows, added_count));
    int64_t deleted[BATCH_ROWS];
    size_t deleted_count = 0;
    for (size_t row = 0; row < batch->row_count; row++) {
        if (!vector_is_null(addresses, row)) {
            deleted[deleted_count++] = ((const int64_t *)addresses->values)[row];
        }
    }
    write->plan->totals->claimed_rows +=
        table_writer_claim_rows(write->plan->writer, deleted, deleted_count, rows);
    return OK;
}

MUST_CHECK static Status write_batch(void *context, size_t slot, const Batch *batch) {
    const Write *write = context;
    TRY(per_slot_enter(write->slots, slot));
    WriteState *state = write->slots->states[slot];
    if (!write->plan->claims_rows) {
        return gather(write, state, batch, NULL, batch->row_count);
    }
    Vector addresses;
    Selection fresh;
    TRY(vector_flatten(&batch->columns[batch->column_count - 1], batch->row_count, state->addresses,
                       &addresses));
    if (write->plan->is_patch) {
        return patch(write, state, batch, &addresses);
    }
    size_t count =
        table_writer_claim_rows(write->plan->writer, addresses.values, batch->row_count, fresh);
    write->plan->totals->claimed_rows += count;
    return write->plan->adds_rows ? gather(write, state, batch, fresh, count) : OK;
}

MUST_CHECK static Status join_small_leftovers(Write *write) {
    WriteState *target = NULL;
    for (size_t slot = 0; slot < write->slots->count; slot++) {
        WriteState *state = write->slots->states[slot];
        if (state == NULL || state->rows.row_count == 0) {
            continue;
        }
        if (target != NULL && target->rows.row_count + state->rows.row_count <=
                                  LESSER(write->segment_rows, JOINED_ROWS_MAX)) {
            TRY(row_store_adopt(write->op, &target->rows, &(RowStore *){&state->rows}, 1));
        } else {
            target = state;
        }
    }
    return OK;
}

MUST_CHECK static Status write_leftover(void *context, size_t slot, size_t index) {
    (void)slot;
    Write *write = context;
    WriteState *state = write->slots->states[index];
    return state != NULL ? flush(write, state) : OK;
}

Status run_write(Operator *op) {
    WritePlan *plan = &op->node->write;
    size_t slot_count = op->execution->slot_count;
    size_t share_bytes = budget_limit(op->query->budget) / BUFFERED_SHARE / slot_count;
    Write write = {.op = op,
                   .plan = plan,
                   .layouts = operator_layouts(op, &plan->sources),
                   .segment_rows = (size_t)op->query->settings->segment_rows,
                   .segment_bytes = LESSER(share_bytes, SEGMENT_BYTES_MAX)};
    write.slots = per_slot_create(op, sizeof(WriteState), open_state, &write);
    PlanNode *child = operator_child(op, 0);
    Projector *projector = projector_of_columns(op, &plan->sources, &child->outputs);
    Consumer consumer = {.consume = write_batch, .context = &write};
    TRY(operator_run_child(op, child, projector_consumer(projector, consumer), (Hints){0}));
    TRY(join_small_leftovers(&write));
    TRY(operator_run_tasks(op, NULL, slot_count, write_leftover, &write));
    op->node->profile.row_count =
        plan->claims_rows ? plan->totals->claimed_rows : plan->totals->valid_rows;
    return OK;
}
