#include "exec/flow/projector.h"

#include "base/arena.h"
#include "base/query.h"
#include "base/status.h"
#include "exec/flow/operator.h"
#include "exec/flow/per_slot.h"
#include "exec/flow/scratch.h"
#include "expr/evaluator.h"
#include "expr/expr.h"
#include "vector/vector.h"

#include <stddef.h>

struct Projector {
    Query *query;
    const ColumnList *inputs;
    size_t count;
    size_t *positions; /* In the input, or NOT_LISTED for the next of `computed`. */
    ExprList computed;
    PerSlot *slots;
    Consumer target;
};

typedef struct ProjectorState {
    Evaluator *evaluator;
    Vector *computed;
    Vector *columns;
} ProjectorState;

MUST_CHECK static Status open_state(void *owner, size_t slot, Arena *arena, void *out) {
    (void)slot;
    Projector *projector = owner;
    ProjectorState *state = out;
    state->columns = ARENA_ARRAY(arena, Vector, projector->count);
    state->computed = ARENA_ARRAY(arena, Vector, projector->computed.count);
    if (projector->computed.count == 0) {
        return OK;
    }
    return scratch_evaluator(arena, projector->query, projector->computed.items,
                             projector->computed.count, projector->inputs, &state->evaluator);
}

Projector *projector_create(Operator *op, ExprList exprs, const ColumnList *inputs) {
    Projector *projector = ARENA_NEW(op->arena, Projector);
    projector->query = op->query;
    projector->inputs = inputs;
    projector->count = exprs.count;
    projector->positions = ARENA_ARRAY(op->arena, size_t, exprs.count);
    for (size_t index = 0; index < exprs.count; index++) {
        const Expr *expr = exprs.items[index];
        if (expr->kind == EXPR_COLUMN) {
            projector->positions[index] = column_position(inputs, expr->column);
            ASSERT(projector->positions[index] != NOT_LISTED);
        } else {
            projector->positions[index] = NOT_LISTED;
            LIST_PUSH(op->arena, &projector->computed, expr);
        }
    }
    projector->slots = per_slot_create(op, sizeof(ProjectorState), open_state, projector);
    return projector;
}

Projector *projector_of_columns(Operator *op, const ColumnList *wanted, const ColumnList *inputs) {
    ExprList exprs = {0};
    LIST_EACH (column, wanted) {
        LIST_PUSH(op->arena, &exprs, operator_column_expr(op, *column));
    }
    return projector_create(op, exprs, inputs);
}

Status projector_run(Projector *projector, size_t slot, const Batch *batch, Batch *out) {
    TRY(per_slot_enter(projector->slots, slot));
    ProjectorState *state = projector->slots->states[slot];
    if (state->evaluator != NULL) {
        TRY(evaluator_run(state->evaluator, batch, state->computed));
    }
    const Vector *computed = state->computed;
    for (size_t index = 0; index < projector->count; index++) {
        size_t position = projector->positions[index];
        state->columns[index] = position != NOT_LISTED ? batch->columns[position] : *computed++;
    }
    *out = (Batch){
        .columns = state->columns, .column_count = projector->count, .row_count = batch->row_count};
    return OK;
}

MUST_CHECK static Status consume(void *context, size_t slot, const Batch *batch) {
    Projector *projector = context;
    Batch projected;
    TRY(projector_run(projector, slot, batch, &projected));
    return projector->target.consume(projector->target.context, slot, &projected);
}

Consumer projector_consumer(Projector *projector, Consumer target) {
    projector->target = target;
    target.consume = consume;
    target.context = projector;
    return target;
}
