/* LIMIT and OFFSET, over all rows or over each run of equal values. */
#include "base/arena.h"
#include "base/query.h"
#include "base/status.h"
#include "exec/flow/hints.h"
#include "exec/flow/operator.h"
#include "exec/flow/per_slot.h"
#include "exec/flow/scratch.h"
#include "exec/operators.h"
#include "exec/rows/row_store.h"
#include "exec/sort/order.h"
#include "expr/expr.h"
#include "plan/plan.h"
#include "vector/vector.h"

#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef struct Limit {
    Operator *op;
    uint64_t first; /* Rows numbered from `first` to before `end` are kept. */
    uint64_t end;
    _Atomic uint64_t seen_count;
    atomic_bool is_satisfied;
    PerSlot *slots;
    /* With a partition the input is sorted, and so it all comes through slot 0. */
    Ordering partition;
    RowStore previous; /* The last row of the batch before. */
} Limit;

typedef struct LimitState {
    Picker picker;
    Selection kept;
} LimitState;

MUST_CHECK static Status open_state(void *owner, size_t slot, Arena *arena, void *out) {
    (void)slot;
    Operator *op = ((Limit *)owner)->op;
    ((LimitState *)out)->picker = picker_create(arena, op->query->budget, &op->node->outputs,
                                                &operator_child(op, 0)->outputs);
    return OK;
}

static size_t keep_overall(Limit *limit, size_t row_count, uint32_t *kept) {
    uint64_t start = atomic_fetch_add(&limit->seen_count, row_count);
    uint64_t stop = LESSER(start + row_count, limit->end);
    size_t count = 0;
    for (uint64_t number = GREATER(start, limit->first); number < stop; number++) {
        kept[count++] = (uint32_t)(number - start);
    }
    if (stop == limit->end) {
        atomic_store(&limit->is_satisfied, true);
    }
    return count;
}

MUST_CHECK static Status keep_by_run(Limit *limit, const Batch *batch, uint32_t *kept,
                                     size_t *count) {
    const Vector *previous = row_store_batch(&limit->previous).columns;
    uint64_t number = limit->seen_count;
    for (size_t row = 0; row < batch->row_count; row++) {
        if (number > 0 &&
            ordering_compare(limit->partition, batch->columns, row,
                             row == 0 ? previous : batch->columns, row == 0 ? 0 : row - 1) != 0) {
            number = 0;
        }
        kept[*count] = (uint32_t)row;
        *count += number >= limit->first && number < limit->end;
        number++;
    }
    limit->seen_count = number;
    uint32_t last_row = (uint32_t)batch->row_count - 1;
    row_store_clear(&limit->previous);
    return row_store_append(&limit->previous, batch->columns, &last_row, 1);
}

MUST_CHECK static Status limit_batch(void *context, size_t slot, const Batch *batch) {
    Limit *limit = context;
    TRY(per_slot_enter(limit->slots, slot));
    LimitState *state = limit->slots->states[slot];
    size_t count = 0;
    if (limit->partition.count > 0) {
        TRY(keep_by_run(limit, batch, state->kept, &count));
    } else {
        count = keep_overall(limit, batch->row_count, state->kept);
    }
    TRY(picker_run(&state->picker, batch->columns, count < batch->row_count ? state->kept : NULL,
                   count));
    TRY(operator_emit(limit->op, slot, state->picker.columns, count));
    if (consumer_is_satisfied(&limit->op->output)) {
        atomic_store(&limit->is_satisfied, true);
    }
    return OK;
}

static void prepare_partition(Limit *limit, const ColumnList *columns) {
    Operator *op = limit->op;
    const ColumnList *inputs = &operator_child(op, 0)->outputs;
    OrderKey *keys = ARENA_ARRAY(op->arena, OrderKey, columns->count);
    for (size_t index = 0; index < columns->count; index++) {
        keys[index].position = column_position(inputs, columns->items[index]);
    }
    limit->partition = (Ordering){.keys = keys, .count = columns->count};
    limit->previous =
        row_store_create(op->arena, op->query->budget, operator_layouts(op, inputs), inputs->count);
}

Status run_limit(Operator *op) {
    const LimitPlan *plan = &op->node->limit;
    if (plan->count == 0) {
        return OK;
    }
    Limit limit = {.op = op, .first = plan->offset};
    if (__builtin_add_overflow(plan->offset, plan->count, &limit.end)) {
        limit.end = NO_LIMIT;
    }
    if (plan->partition.count > 0) {
        prepare_partition(&limit, &plan->partition);
    }
    limit.slots = per_slot_create(op, sizeof(LimitState), open_state, &limit);
    Consumer consumer = operator_relay(op, limit_batch, &limit);
    consumer.is_satisfied = &limit.is_satisfied;
    Hints hints = {.first_rows = plan->partition.count == 0 ? limit.end : 0};
    return operator_run_child(op, operator_child(op, 0), consumer, hints);
}
