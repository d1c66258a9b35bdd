#include "expr/evaluator/step.h"

#include "base/arena.h"
#include "base/buffer.h"
#include "base/bytes.h"
#include "base/int128.h"
#include "base/status.h"
#include "base/thread.h"
#include "expr/evaluator.h"
#include "expr/expr.h"
#include "function/call.h"
#include "function/function.h"
#include "kernel/select.h"
#include "types/string_view.h"
#include "types/type.h"
#include "types/value.h"
#include "vector/column.h"
#include "vector/vector.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct Evaluator {
    Scope scope;
    size_t step_count;
    Step **steps;
};

Scope *scope_create(const Scope *parent) {
    Scope *scope = ARENA_NEW(parent->arena, Scope);
    scope->query = parent->query;
    scope->arena = parent->arena;
    scope->inputs = parent->inputs;
    scope->indexes.arena = parent->arena;
    return scope;
}

void scope_enter(Scope *scope, const Vector *columns, const uint32_t *rows, size_t row_count) {
    scope->columns = columns;
    scope->rows = rows;
    scope->row_count = row_count;
    scope->turn++;
}

static void release_column(void *column) {
    column_free(column);
}

void scope_own_column(Scope *scope, Column *column, Layout layout) {
    *column = column_create(layout, scope->query->budget);
    arena_defer(scope->arena, release_column, column);
}

static void release_step(void *object) {
    Step *step = object;
    column_free(&step->output);
    for (size_t index = 0; index < step->operand_count; index++) {
        column_free(&step->operands[index].flat);
    }
}

static Vector constant_vector(Arena *arena, const Expr *constant) {
    Layout layout = type_layout(constant->type);
    if (constant->value.is_null) {
        return vector_null(layout);
    }
    void *cell = arena_allocate(arena, sizeof(StringView));
    if (layout == LAYOUT_STRING) {
        *(StringView *)cell = string_view(constant->value.text.data, constant->value.text.length);
    } else if (layout == LAYOUT_F32) {
        *(float *)cell = (float)constant->value.real;
    } else if (layout == LAYOUT_F64) {
        *(double *)cell = constant->value.real;
    } else {
        /* The low bytes come first, so this serves every width. */
        *(Int128 *)cell = constant->value.integer;
    }
    return (Vector){.layout = layout, .form = VECTOR_CONSTANT, .values = cell};
}

Step *scope_step(Scope *scope, const Expr *expr) {
    size_t position = expr_position(&scope->indexes, scope->exprs, expr);
    if (position != NOT_LISTED) {
        return scope->steps.items[position];
    }
    Step *step = ARENA_NEW(scope->arena, Step);
    step->expr = expr;
    step->scope = scope;
    step->state.arena = scope->arena;
    if (expr->kind == EXPR_CONSTANT) {
        step->result = constant_vector(scope->arena, expr);
        return step;
    }
    LIST_PUSH(scope->arena, &scope->exprs, expr);
    LIST_PUSH(scope->arena, &scope->steps, step);
    step->output = column_create(type_layout(expr->type), scope->query->budget);
    if (expr->sole_column != NULL) {
        step->input_index = column_position(scope->inputs, expr->sole_column->column);
        ASSERT(step->input_index != NOT_LISTED);
    }
    step->operand_count = expr->kind == EXPR_IN ? 1 : expr->operand_count;
    step->operands = ARENA_ARRAY(scope->arena, Operand, step->operand_count);
    step->arguments = ARENA_ARRAY(scope->arena, Vector, step->operand_count);
    for (size_t index = 0; index < step->operand_count; index++) {
        Layout layout = type_layout(expr->operands[index]->type);
        step->operands[index].flat = column_create(layout, scope->query->budget);
    }
    arena_defer(scope->arena, release_step, step);
    return step;
}

Step *step_operand(Step *step, size_t index) {
    Operand *operand = &step->operands[index];
    if (operand->step == NULL) {
        operand->step = scope_step(step->scope, step->expr->operands[index]);
    }
    return operand->step;
}

Status step_read(Step *step, size_t index, Vector *out) {
    Step *operand = step_operand(step, index);
    TRY(step_run(operand));
    *out = operand->result;
    if (out->form == VECTOR_DICTIONARY) {
        return vector_flatten(out, step->scope->row_count, &step->operands[index].flat, out);
    }
    return OK;
}

Status step_prepare(Step *step, size_t row_count) {
    TRY(column_prepare(&step->output, row_count));
    TRY(buffer_reserve(&step->output.nulls, row_count));
    step->result = (Vector){.layout = step->output.layout, .values = step->output.values.data};
    return OK;
}

static Status run_column(Step *step) {
    const Scope *scope = step->scope;
    step->result = scope->columns[step->input_index];
    if (scope->rows == NULL) {
        return OK;
    }
    return vector_gather(&step->result, scope->rows, scope->row_count, &step->output,
                         &step->result);
}

static Status run_call(Step *step) {
    const BoundFunction *function = step->expr->function;
    if (function->eval == NULL) {
        TRY(step_run(step_operand(step, 0)));
        step->result = step_operand(step, 0)->result;
        return OK;
    }
    bool is_constant = !function->def->is_volatile;
    for (size_t index = 0; index < step->operand_count; index++) {
        TRY(step_read(step, index, &step->arguments[index]));
        is_constant &= step->arguments[index].form == VECTOR_CONSTANT;
    }
    Call call = {
        .query = step->scope->query,
        .function = function,
        .arguments = step->arguments,
        .row_count = is_constant ? 1 : step->scope->row_count,
        .state = &step->state,
        .output = &step->output,
    };
    if (is_constant) {
        TRY(call_run(&call, &step->result));
        step->result.form = VECTOR_CONSTANT;
        return OK;
    }
    bool is_done = false;
    TRY(run_by_day(step, &call, &is_done));
    return is_done ? OK : call_run(&call, &step->result);
}

static bool reads_one_dictionary(const Step *step) {
    const Expr *expr = step->expr;
    bool is_trivial = expr->kind == EXPR_COLUMN ||
                      (expr->depth == 2 && (expr->kind == EXPR_IS_NULL ||
                                            (expr->kind == EXPR_CAST && type_is_text(expr->type))));
    return expr->sole_column != NULL && !is_trivial && !expr->is_volatile &&
           step->scope->columns[step->input_index].form == VECTOR_DICTIONARY;
}

Status step_run(Step *step) {
    static Status (*const runners[])(Step * step) = {
        [EXPR_COLUMN] = run_column,   [EXPR_CALL] = run_call,       [EXPR_CAST] = run_call,
        [EXPR_COMPARE] = run_compare, [EXPR_AND] = run_logic,       [EXPR_OR] = run_logic,
        [EXPR_NOT] = run_not,         [EXPR_IS_NULL] = run_is_null, [EXPR_IN] = run_in,
        [EXPR_CASE] = run_choice,     [EXPR_COALESCE] = run_choice,
    };
    if (step->expr->kind == EXPR_CONSTANT || step->turn == step->scope->turn) {
        return OK;
    }
    if (step->expr->depth > 8 && thread_stack_is_low()) {
        return fail(ER_STACK_OVERRUN, "An expression is nested too deeply");
    }
    bool is_done = false;
    if (reads_one_dictionary(step)) {
        TRY(run_by_entry(step, &is_done));
    }
    if (!is_done) {
        TRY(runners[step->expr->kind](step));
    }
    step->turn = step->scope->turn;
    return OK;
}

Status evaluator_open(const Query *query, const Expr *const *exprs, size_t expr_count,
                      const ColumnList *inputs, Evaluator **out) {
    Arena *arena = arena_create(query->budget);
    ColumnList *own_inputs = ARENA_NEW(arena, ColumnList);
    own_inputs->count = inputs->count;
    if (inputs->count > 0) {
        own_inputs->items = arena_copy(arena, inputs->items, inputs->count * sizeof(ColumnId));
    }
    Evaluator *evaluator = ARENA_NEW(arena, Evaluator);
    evaluator->scope =
        (Scope){.query = query, .arena = arena, .inputs = own_inputs, .indexes.arena = arena};
    evaluator->step_count = expr_count;
    evaluator->steps = ARENA_ARRAY(arena, Step *, expr_count);
    for (size_t index = 0; index < expr_count; index++) {
        evaluator->steps[index] = scope_step(&evaluator->scope, exprs[index]);
    }
    *out = evaluator;
    return OK;
}

void evaluator_close(Evaluator *evaluator) {
    if (evaluator != NULL) {
        arena_destroy(evaluator->scope.arena);
    }
}

Status evaluator_run(Evaluator *evaluator, const Batch *batch, Vector *results) {
    ASSERT(batch->row_count <= BATCH_ROWS);
    scope_enter(&evaluator->scope, batch->columns, NULL, batch->row_count);
    for (size_t index = 0; index < evaluator->step_count; index++) {
        TRY(step_run(evaluator->steps[index]));
        results[index] = evaluator->steps[index]->result;
    }
    return OK;
}

Status evaluator_select(Evaluator *evaluator, const Batch *batch, uint32_t *selection,
                        size_t *selected_count) {
    ASSERT(batch->row_count <= BATCH_ROWS);
    scope_enter(&evaluator->scope, batch->columns, NULL, batch->row_count);
    TRY(step_run(evaluator->steps[0]));
    const Vector *truths = &evaluator->steps[0]->result;
    if (truths->form == VECTOR_FLAT) {
        *selected_count = select_kernels()->from_bytes(truths->values, truths->nulls,
                                                       batch->row_count, selection);
        return OK;
    }
    bool holds = !vector_is_null(truths, 0) && vector_integer(truths, 0) != 0;
    *selected_count = holds ? batch->row_count : 0;
    for (uint32_t row = 0; row < *selected_count; row++) {
        selection[row] = row;
    }
    return OK;
}
