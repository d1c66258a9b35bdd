#include "exec/aggregate/emitter.h"

#include "base/arena.h"
#include "base/budget.h"
#include "base/query.h"
#include "base/status.h"
#include "exec/aggregate/front.h"
#include "exec/aggregate/group_row.h"
#include "exec/aggregate/key_layout.h"
#include "exec/flow/hints.h"
#include "exec/flow/operator.h"
#include "exec/flow/per_slot.h"
#include "exec/flow/scratch.h"
#include "exec/sort/order.h"
#include "expr/expr.h"
#include "function/aggregate.h"
#include "plan/plan.h"
#include "types/type.h"
#include "vector/column.h"
#include "vector/vector.h"

#include <stdatomic.h>
#include <stddef.h>
#include <stdint.h>

/* Where an output comes from: a key, or else a state. */
typedef struct Output {
    const KeyField *key;
    const StateField *state;
    const AggregateSignature *signature;
} Output;

struct Emitter {
    Operator *op;
    const Front *front;
    Output *outputs;
    const Layout *layouts;
    PerSlot *slots;
};

typedef struct EmitterState {
    Column *columns;
    Vector *vectors;
    Column *scratch;
} EmitterState;

MUST_CHECK static Status open_state(void *owner, size_t slot, Arena *arena, void *out) {
    (void)slot;
    Emitter *emitter = owner;
    Budget *budget = emitter->op->query->budget;
    size_t count = emitter->op->node->outputs.count;
    *(EmitterState *)out =
        (EmitterState){.columns = scratch_columns(arena, budget, emitter->layouts, count),
                       .vectors = ARENA_ARRAY(arena, Vector, count),
                       .scratch = scratch_columns(arena, budget, NULL, 1)};
    return OK;
}

static Output find_output(const AggregatePlan *plan, const GroupRow *shape, ColumnId column) {
    for (size_t index = 0; index < plan->keys.count; index++) {
        if (plan->keys.items[index].id == column) {
            return (Output){.key = &shape->keys.fields[index]};
        }
    }
    for (size_t index = 0; index < plan->calls.count; index++) {
        if (plan->calls.items[index].id == column) {
            return (Output){.state = &shape->states.items[shape->state_of_call[index]],
                            .signature = &plan->calls.items[index].signature};
        }
    }
    UNREACHABLE();
}

Emitter *emitter_create(Operator *op, const GroupRow *shape, const Front *front) {
    const ColumnList *outputs = &op->node->outputs;
    Emitter *emitter = ARENA_NEW(op->arena, Emitter);
    *emitter = (Emitter){.op = op,
                         .front = front,
                         .outputs = ARENA_ARRAY(op->arena, Output, outputs->count),
                         .layouts = operator_layouts(op, outputs),
                         .slots = per_slot_create(op, sizeof(EmitterState), open_state, emitter)};
    for (size_t index = 0; index < outputs->count; index++) {
        emitter->outputs[index] = find_output(&op->node->aggregate, shape, outputs->items[index]);
    }
    return emitter;
}

MUST_CHECK static Status compute_output(const Emitter *emitter, EmitterState *state, size_t index,
                                        KeyRows groups) {
    const Output *output = &emitter->outputs[index];
    Column *column = &state->columns[index];
    TRY(output->key != NULL ? keys_decode(output->key, groups, column)
                            : group_row_finish(output->state, output->signature, groups, column));
    state->vectors[index] = column_vector(column);
    return OK;
}

/* Under a Top-N, one output says which groups are worth computing the others for. */
MUST_CHECK static Status keep_within_bound(const Emitter *emitter, EmitterState *state,
                                           KeyRows *groups) {
    const OrderBound *bound = &emitter->op->hints.bound;
    size_t index = column_position(&emitter->op->node->outputs, bound->key.column);
    TRY(compute_output(emitter, state, index, *groups));
    OrderKey key = {.is_descending = bound->key.is_descending,
                    .nulls_first = bound->key.nulls_first};
    uint64_t prefixes[BATCH_ROWS];
    order_prefixes(key, &state->vectors[index], groups->count, prefixes);
    Selection rows;
    key_rows_keep(groups, rows,
                  order_select_within(prefixes, groups->count, atomic_load(bound->prefix), rows));
    return OK;
}

Status emitter_push(Emitter *emitter, size_t slot, KeyRows groups) {
    Operator *op = emitter->op;
    TRY(per_slot_enter(emitter->slots, slot));
    EmitterState *state = emitter->slots->states[slot];
    if (emitter->front != NULL) {
        Selection rows;
        size_t count = 0;
        TRY(front_select_groups(emitter->front, groups, state->scratch, rows, &count));
        key_rows_keep(&groups, rows, count);
    } else if (op->hints.bound.prefix != NULL) {
        TRY(keep_within_bound(emitter, state, &groups));
    }
    for (size_t index = 0; index < op->node->outputs.count && groups.count > 0; index++) {
        TRY(compute_output(emitter, state, index, groups));
    }
    return operator_emit(op, slot, state->vectors, groups.count);
}
