/* The operators that pass rows on as they come: filter, projection and union. */
#include "base/arena.h"
#include "base/query.h"
#include "base/status.h"
#include "exec/flow/hints.h"
#include "exec/flow/operator.h"
#include "exec/flow/per_slot.h"
#include "exec/flow/projector.h"
#include "exec/flow/scratch.h"
#include "exec/operators.h"
#include "expr/evaluator.h"
#include "expr/expr.h"
#include "plan/plan.h"
#include "vector/vector.h"

#include <stddef.h>

typedef struct Filter {
    Operator *op;
    const Expr *condition;
    PerSlot *slots;
} Filter;

typedef struct FilterState {
    Evaluator *evaluator;
    Picker picker;
    Selection kept;
} FilterState;

MUST_CHECK static Status open_filter_state(void *owner, size_t slot, Arena *arena, void *out) {
    (void)slot;
    Filter *filter = owner;
    FilterState *state = out;
    Operator *op = filter->op;
    const ColumnList *inputs = &operator_child(op, 0)->outputs;
    state->picker = picker_create(arena, op->query->budget, &op->node->outputs, inputs);
    return scratch_evaluator(arena, op->query, &filter->condition, 1, inputs, &state->evaluator);
}

MUST_CHECK static Status filter_batch(void *context, size_t slot, const Batch *batch) {
    Filter *filter = context;
    TRY(per_slot_enter(filter->slots, slot));
    FilterState *state = filter->slots->states[slot];
    size_t count = 0;
    TRY(evaluator_select(state->evaluator, batch, state->kept, &count));
    if (count == 0) {
        return OK;
    }
    TRY(picker_run(&state->picker, batch->columns, count < batch->row_count ? state->kept : NULL,
                   count));
    return operator_emit(filter->op, slot, state->picker.columns, count);
}

Status run_filter(Operator *op) {
    Filter filter = {.op = op};
    const ExprList *conjuncts = &op->node->filter;
    TRY(expr_logic(op->query, EXPR_AND, conjuncts->items, conjuncts->count, &filter.condition));
    filter.slots = per_slot_create(op, sizeof(FilterState), open_filter_state, &filter);
    Consumer consumer = operator_relay(op, filter_batch, &filter);
    Hints hints = {.filters = op->hints.filters, .bound = op->hints.bound};
    return operator_run_child(op, operator_child(op, 0), consumer, hints);
}

static const Expr *output_expr(const Operator *op, ColumnId column) {
    LIST_EACH (assignment, &op->node->project) {
        if (assignment->id == column) {
            return assignment->expr;
        }
    }
    return operator_column_expr(op, column);
}

Status run_project(Operator *op) {
    const ColumnList *outputs = &op->node->outputs;
    Assignment *assignments = ARENA_ARRAY(op->arena, Assignment, outputs->count);
    ExprList exprs = {0};
    for (size_t index = 0; index < outputs->count; index++) {
        const Expr *expr = output_expr(op, outputs->items[index]);
        assignments[index] = (Assignment){.id = outputs->items[index], .expr = expr};
        LIST_PUSH(op->arena, &exprs, expr);
    }
    PlanNode *child = operator_child(op, 0);
    Projector *projector = projector_create(op, exprs, &child->outputs);
    Hints hints = hints_through(op->arena, op->hints, assignments, outputs->count);
    return operator_run_child(op, child, projector_consumer(projector, op->output), hints);
}

Status run_union_all(Operator *op) {
    for (size_t index = 0; index < op->node->children.count; index++) {
        PlanNode *child = operator_child(op, index);
        const ColumnList *sources = &op->node->union_sources.items[index];
        /* Each branch gives its memory back before the next begins. */
        CLEANUP(arena_cleanup) Arena *arena = arena_create(op->query->budget);
        Operator branch = *op;
        branch.arena = arena;
        Projector *projector = projector_of_columns(&branch, sources, &child->outputs);
        Hints hints = hints_rename(arena, op->hints, &op->node->outputs, sources);
        TRY(operator_run_child(op, child, projector_consumer(projector, op->output), hints));
    }
    return OK;
}
