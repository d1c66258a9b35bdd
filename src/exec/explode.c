/* LATERAL VIEW: a row for each item of a collection. */
#include "base/arena.h"
#include "base/query.h"
#include "base/status.h"
#include "exec/flow/hints.h"
#include "exec/flow/operator.h"
#include "exec/flow/per_slot.h"
#include "exec/flow/projector.h"
#include "exec/flow/scratch.h"
#include "exec/operators.h"
#include "expr/expr.h"
#include "plan/plan.h"
#include "types/type.h"
#include "types/value.h"
#include "vector/column.h"
#include "vector/nested.h"
#include "vector/vector.h"

#include <stddef.h>
#include <stdint.h>

typedef struct Explode {
    Operator *op;
    const ExplodePlan *plan;
    ColumnList defined;
    const Layout *layouts;
    Projector *projector; /* Of the collections. */
    PerSlot *slots;
} Explode;

typedef struct ExplodeState {
    Picker picker;
    Column *columns;   /* For each that the node defines. */
    Selection parents; /* For each row of those, the input row that it came from. */
    size_t row_count;
} ExplodeState;

MUST_CHECK static Status open_state(void *owner, size_t slot, Arena *arena, void *out) {
    (void)slot;
    const Explode *explode = owner;
    Operator *op = explode->op;
    ExplodeState *state = out;
    state->picker = picker_create(arena, op->query->budget, &op->node->outputs,
                                  &operator_child(op, 0)->outputs);
    state->columns =
        scratch_columns(arena, op->query->budget, explode->layouts, explode->defined.count);
    return OK;
}

MUST_CHECK static Status flush(const Explode *explode, size_t slot, const Batch *batch) {
    Operator *op = explode->op;
    ExplodeState *state = explode->slots->states[slot];
    TRY(picker_run(&state->picker, batch->columns, state->parents, state->row_count));
    for (size_t index = 0; index < explode->defined.count; index++) {
        size_t position = column_position(&op->node->outputs, explode->defined.items[index]);
        state->picker.columns[position] = column_vector(&state->columns[index]);
    }
    TRY(operator_emit(op, slot, state->picker.columns, state->row_count));
    for (size_t index = 0; index < explode->defined.count; index++) {
        column_clear(&state->columns[index]);
    }
    state->row_count = 0;
    return query_check_cancelled(op->query);
}

/* One input row. */
typedef struct Parent {
    const Explode *explode;
    const Vector *collections;
    size_t row;
    size_t item_count; /* Of its longest collection. */
} Parent;

static Items items_of(const Parent *parent, size_t collection, size_t field) {
    Value value = vector_value(&parent->collections[collection], parent->row);
    Type type = parent->explode->plan->collections.items[collection]->type;
    return value.is_null ? (Items){0} : nested_items(type, value.text, field);
}

/* Appends the items [first, first + count), with NULL for those that there are not. */
MUST_CHECK static Status append_items(const Parent *parent, ExplodedColumn source, size_t first,
                                      size_t count, Column *out) {
    size_t done_count = 0;
    if (source.field == EXPLODED_POSITION) {
        int32_t positions[BATCH_ROWS];
        for (; done_count < count && first + done_count < parent->item_count; done_count++) {
            positions[done_count] = (int32_t)(first + done_count);
        }
        TRY(column_append(out, &(Vector){.layout = LAYOUT_I32, .values = positions}, NULL,
                          done_count));
    } else {
        Items items = items_of(parent, source.collection, source.field);
        done_count = first < items.count ? LESSER(items.count - first, count) : 0;
        TRY(done_count > 0 ? items_append_to(items, first, done_count, out) : OK);
    }
    Vector nulls = vector_null(out->layout);
    return done_count < count ? column_append(out, &nulls, NULL, count - done_count) : OK;
}

MUST_CHECK static Status explode_row(Parent parent, size_t slot, const Batch *batch) {
    const Explode *explode = parent.explode;
    const ExplodePlan *plan = explode->plan;
    ExplodeState *state = explode->slots->states[slot];
    for (size_t collection = 0; collection < plan->collections.count; collection++) {
        size_t count = items_of(&parent, collection, 0).count;
        parent.item_count = GREATER(parent.item_count, count);
    }
    size_t end = GREATER(parent.item_count, (size_t)plan->keeps_empty);
    for (size_t first = 0; first < end && !consumer_is_satisfied(&explode->op->output);) {
        size_t count = LESSER(end - first, BATCH_ROWS - state->row_count);
        for (size_t index = 0; index < plan->columns.count; index++) {
            TRY(append_items(&parent, plan->columns.items[index], first, count,
                             &state->columns[index]));
        }
        for (size_t index = 0; index < count; index++) {
            state->parents[state->row_count++] = (uint32_t)parent.row;
        }
        TRY(state->row_count == BATCH_ROWS ? flush(explode, slot, batch) : OK);
        first += count;
    }
    return OK;
}

MUST_CHECK static Status explode_batch(void *context, size_t slot, const Batch *batch) {
    const Explode *explode = context;
    TRY(per_slot_enter(explode->slots, slot));
    Batch collections;
    TRY(projector_run(explode->projector, slot, batch, &collections));
    for (size_t row = 0; row < batch->row_count; row++) {
        TRY(explode_row(
            (Parent){.explode = explode, .collections = collections.columns, .row = row}, slot,
            batch));
    }
    return flush(explode, slot, batch);
}

Status run_explode(Operator *op) {
    PlanNode *child = operator_child(op, 0);
    Explode explode = {.op = op, .plan = &op->node->explode};
    LIST_EACH (column, &explode.plan->columns) {
        LIST_PUSH(op->arena, &explode.defined, column->id);
    }
    explode.layouts = operator_layouts(op, &explode.defined);
    explode.projector = projector_create(op, explode.plan->collections, &child->outputs);
    explode.slots = per_slot_create(op, sizeof(ExplodeState), open_state, &explode);
    Hints hints = {.filters = op->hints.filters, .bound = op->hints.bound};
    return operator_run_child(op, child, operator_relay(op, explode_batch, &explode), hints);
}
