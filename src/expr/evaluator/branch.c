/* Runs AND, OR, CASE and COALESCE. A cheap operand is computed for all rows, since that costs less
 * than picking some. A costly one sees only the rows that need it, and so raises no error for the
 * rest. */
#include "base/arena.h"
#include "base/buffer.h"
#include "base/status.h"
#include "expr/evaluator/step.h"
#include "expr/expr.h"
#include "expr/node.h"
#include "function/call.h"
#include "kernel/scalar/logic.h"
#include "kernel/select.h"
#include "types/string_view.h"
#include "types/type.h"
#include "vector/column.h"
#include "vector/vector.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

typedef struct Branch {
    Step *step;       /* In a scope of its own. */
    Column selection; /* Rows of the outer scope. */
    Column rows;      /* The same as rows of the batch. */
    Column spread;    /* Its results, each in its row of the outer scope. */
} Branch;

static size_t width_index(Layout layout) {
    return (size_t)__builtin_ctzl(layout_bytes(layout));
}

static Branch *branch_of(Step *step, size_t index) {
    Operand *operand = &step->operands[index];
    if (operand->branch == NULL) {
        Branch *branch = ARENA_NEW(step->scope->arena, Branch);
        branch->step = scope_step(scope_create(step->scope), step->expr->operands[index]);
        scope_own_column(step->scope, &branch->selection, LAYOUT_I32);
        scope_own_column(step->scope, &branch->rows, LAYOUT_I32);
        scope_own_column(step->scope, &branch->spread, operand->flat.layout);
        operand->branch = branch;
    }
    return operand->branch;
}

/* Moves the values of `*vector` out to the selected rows. */
static Status spread(Branch *branch, size_t count, size_t row_count, Vector *vector) {
    const LogicKernels *kernels = logic_kernels();
    const uint32_t *selection = (const uint32_t *)branch->selection.values.data;
    TRY(column_prepare(&branch->spread, row_count));
    kernels->scatter[width_index(vector->layout)](vector->values, selection, count,
                                                  branch->spread.values.data);
    if (vector->nulls != NULL) {
        TRY(column_enable_nulls(&branch->spread));
        kernels->scatter[0](vector->nulls, selection, count, branch->spread.nulls.data);
    }
    *vector = column_vector(&branch->spread);
    return OK;
}

/* An operand's values, flat or constant, which mean something only in the `wanted` rows. */
static Status read_rows(Step *step, size_t index, const uint8_t *wanted, Vector *out) {
    const Scope *scope = step->scope;
    if (!step->expr->operands[index]->is_costly || step_operand(step, index)->turn == scope->turn ||
        memchr(wanted, 0, scope->row_count) == NULL) {
        return step_read(step, index, out);
    }
    Branch *branch = branch_of(step, index);
    TRY(column_prepare(&branch->selection, scope->row_count + SELECTION_SLACK));
    uint32_t *rows = (uint32_t *)branch->selection.values.data;
    size_t count = select_kernels()->from_bytes(wanted, NULL, scope->row_count, rows);
    if (count == 0) {
        *out = vector_null(branch->spread.layout);
        return OK;
    }
    if (scope->rows != NULL) {
        TRY(column_prepare(&branch->rows, count));
        gather_values(scope->rows, sizeof *rows, rows, count, branch->rows.values.data);
        rows = (uint32_t *)branch->rows.values.data;
    }
    scope_enter(branch->step->scope, scope->columns, rows, count);
    TRY(step_run(branch->step));
    *out = branch->step->result;
    if (out->form == VECTOR_CONSTANT) {
        return OK;
    }
    TRY(vector_flatten(out, count, &step->operands[index].flat, out));
    return spread(branch, count, scope->row_count, out);
}

/* The same for a BOOLEAN, and always flat. */
static Status read_truths(Step *step, size_t index, const uint8_t *wanted, Vector *out) {
    TRY(read_rows(step, index, wanted, out));
    return vector_flatten(out, step->scope->row_count, &step->operands[index].flat, out);
}

/* Two sets of rows that last through the step. */
static Status scratch_sets(Step *step, uint8_t **first, uint8_t **second) {
    if (step->prepared == NULL) {
        step->prepared = ARENA_NEW(step->scope->arena, Column);
        scope_own_column(step->scope, step->prepared, LAYOUT_I16);
    }
    Column *scratch = step->prepared;
    TRY(column_prepare(scratch, step->scope->row_count));
    *first = scratch->values.data;
    *second = *first + step->scope->row_count;
    return OK;
}

/* Takes out of `open` the rows that an operand decides, and notes in the result those where it is
 * NULL. */
static void decide(Step *step, const Vector *truths, uint8_t *open, uint8_t *unknown) {
    const LogicKernels *kernels = logic_kernels();
    size_t row_count = step->scope->row_count;
    if (truths->nulls != NULL) {
        kernels->intersect(open, truths->nulls, row_count, unknown);
    }
    (step->expr->kind == EXPR_AND ? kernels->intersect : kernels->subtract)(open, truths->values,
                                                                            row_count, open);
    if (truths->nulls != NULL) {
        uint8_t *nulls = step->output.nulls.data;
        kernels->unite(open, unknown, row_count, open);
        kernels->unite(step->result.nulls != NULL ? nulls : unknown, unknown, row_count, nulls);
        step->result.nulls = nulls;
    }
}

Status run_logic(Step *step) {
    size_t row_count = step->scope->row_count;
    uint8_t *open = NULL;
    uint8_t *unknown = NULL;
    TRY(scratch_sets(step, &open, &unknown));
    TRY(step_prepare(step, row_count));
    memset(open, 1, row_count);
    /* The cheap operands go first, to leave the costly ones fewer rows. */
    for (int is_costly = 0; is_costly <= step->expr->is_costly; is_costly++) {
        for (size_t index = 0; index < step->operand_count; index++) {
            if (step->expr->operands[index]->is_costly == is_costly &&
                memchr(open, 1, row_count) != NULL) {
                Vector truths;
                TRY(read_truths(step, index, open, &truths));
                decide(step, &truths, open, unknown);
            }
        }
    }
    if (step->result.nulls != NULL) {
        logic_kernels()->intersect(open, step->result.nulls, row_count, step->output.nulls.data);
    }
    if (step->expr->kind == EXPR_AND) {
        step->result.values = open;
    } else {
        logic_kernels()->invert(open, row_count, step->output.values.data);
    }
    return OK;
}

/* The dictionary of a CASE that chooses among text constants, with an entry for each branch. NULL
 * for any other. */
static const Dictionary *labels_of(Step *step) {
    const Expr *expr = step->expr;
    if (step->state.data != NULL || expr->kind != EXPR_CASE || !type_is_text(expr->type)) {
        return step->state.data;
    }
    for (size_t index = 0; index < expr->operand_count; index++) {
        if (node_is_branch(expr, index) && expr->operands[index]->kind != EXPR_CONSTANT) {
            return NULL;
        }
    }
    uint32_t count = (uint32_t)(expr->operand_count + 1) / 2;
    StringView *entries = ARENA_ARRAY(step->scope->arena, StringView, count);
    for (size_t index = 0; index < expr->operand_count; index++) {
        if (node_is_branch(expr, index)) {
            entries[index / 2] = *vector_string(&step_operand(step, index)->result, 0);
        }
    }
    Dictionary *labels = ARENA_NEW(step->scope->arena, Dictionary);
    *labels = (Dictionary){.id = dictionary_new_id(), .count = count, .entries = entries};
    step->state.data = labels;
    return labels;
}

/* Gives the `taken` rows of the result the values of the operand `index`. */
static void take(Step *step, size_t index, const Vector *values, const uint8_t *taken) {
    const LogicKernels *kernels = logic_kernels();
    size_t row_count = step->scope->row_count;
    bool is_constant = values->form == VECTOR_CONSTANT;
    void *out = step->output.values.data;
    if (step->result.form == VECTOR_DICTIONARY) {
        uint32_t code = (uint32_t)index / 2;
        kernels->blend[width_index(LAYOUT_I32)](taken, &code, true, row_count, out);
    } else {
        kernels->blend[width_index(values->layout)](taken, values->values, is_constant, row_count,
                                                    out);
    }
    if (values->nulls != NULL) {
        if (step->result.nulls == NULL) {
            step->result.nulls = memset(step->output.nulls.data, 0, row_count);
        }
        kernels->blend[0](taken, values->nulls, is_constant, row_count, step->output.nulls.data);
    }
}

/* Each of these finds the `open` rows that take the operand `index`, and its values. */

static Status choose_by_condition(Step *step, size_t index, const uint8_t *open, uint8_t *taken,
                                  Vector *values) {
    size_t row_count = step->scope->row_count;
    Vector truths;
    TRY(read_truths(step, index - 1, open, &truths));
    logic_kernels()->intersect(open, truths.values, row_count, taken);
    if (truths.nulls != NULL) {
        logic_kernels()->subtract(taken, truths.nulls, row_count, taken);
    }
    return read_rows(step, index, taken, values);
}

static Status choose_by_presence(Step *step, size_t index, const uint8_t *open, uint8_t *taken,
                                 Vector *values) {
    size_t row_count = step->scope->row_count;
    TRY(read_rows(step, index, open, values));
    if (values->nulls != NULL && values->form == VECTOR_FLAT) {
        logic_kernels()->subtract(open, values->nulls, row_count, taken);
    } else if (vector_is_null(values, 0)) {
        memset(taken, 0, row_count);
    } else {
        memcpy(taken, open, row_count);
    }
    values->nulls = NULL;
    return OK;
}

Status run_choice(Step *step) {
    size_t row_count = step->scope->row_count;
    uint8_t *open = NULL;
    uint8_t *taken = NULL;
    TRY(scratch_sets(step, &open, &taken));
    TRY(step_prepare(step, row_count));
    memset(open, 1, row_count);
    step->result.dictionary = labels_of(step);
    step->result.form = step->result.dictionary != NULL ? VECTOR_DICTIONARY : VECTOR_FLAT;
    bool is_case = step->expr->kind == EXPR_CASE;
    size_t last = step->operand_count - 1;
    Vector values;
    for (size_t index = is_case; index < last; index += is_case ? 2 : 1) {
        TRY((is_case ? choose_by_condition : choose_by_presence)(step, index, open, taken,
                                                                 &values));
        take(step, index, &values, taken);
        logic_kernels()->subtract(open, taken, row_count, open);
        if (memchr(open, 1, row_count) == NULL) {
            return OK;
        }
    }
    TRY(read_rows(step, last, open, &values));
    take(step, last, &values, open);
    return OK;
}
