#include "plan/optimize/predicates.h"

#include "base/arena.h"
#include "base/query.h"
#include "base/status.h"
#include "expr/expr.h"
#include "plan/columns.h"
#include "plan/plan.h"
#include "plan/tree.h"
#include "types/type.h"
#include "types/value.h"

#include <stdbool.h>
#include <stddef.h>

bool predicate_tests_constants(const Expr *conjunct) {
    return conjunct->kind == EXPR_IN ||
           (conjunct->kind == EXPR_COMPARE && conjunct->operands[1]->kind == EXPR_CONSTANT);
}

const Expr *predicate_bare_column(const Expr *expr) {
    if (expr->kind == EXPR_CAST && type_is_integer(expr->type) &&
        type_is_integer(expr->operands[0]->type) && expr->operands[0]->type.id < expr->type.id) {
        expr = expr->operands[0];
    }
    return expr->kind == EXPR_COLUMN ? expr : NULL;
}

/* A view of the conjuncts of one branch of an OR. */
static ExprList branch_conjuncts(const Expr *alternatives, size_t index) {
    const Expr *const *branch = &alternatives->operands[index];
    if ((*branch)->kind == EXPR_AND) {
        return (ExprList){.items = (const Expr **)(*branch)->operands,
                          .count = (*branch)->operand_count};
    }
    return (ExprList){.items = (const Expr **)branch, .count = 1};
}

/* Joins branches with OR, or into one IN if they all list values of the same thing. */
MUST_CHECK static Status any_of(const Plan *plan, ExprList branches, const Expr **out) {
    ExprList listed = {0};
    LIST_EACH (branch, &branches) {
        const Expr *test = *branch;
        bool is_listing = predicate_tests_constants(test) &&
                          (test->kind == EXPR_IN || test->comparison == COMPARE_EQUAL);
        if (!is_listing || (listed.count > 0 && !expr_equal(listed.items[0], test->operands[0]))) {
            return expr_logic(plan->query, EXPR_OR, branches.items, branches.count, out);
        }
        for (size_t index = listed.count == 0 ? 0 : 1; index < test->operand_count; index++) {
            LIST_PUSH(plan->query->arena, &listed, test->operands[index]);
        }
    }
    return expr_in(plan->query, listed.items, listed.count, out);
}

static ExprList common_conjuncts(const Plan *plan, const Expr *alternatives) {
    ExprList common = {0};
    ExprList candidates = branch_conjuncts(alternatives, 0);
    LIST_EACH (candidate, &candidates) {
        bool is_common = !(*candidate)->is_volatile;
        for (size_t index = 1; is_common && index < alternatives->operand_count; index++) {
            is_common = conjuncts_have(branch_conjuncts(alternatives, index), *candidate);
        }
        if (is_common) {
            LIST_PUSH(plan->query->arena, &common, *candidate);
        }
    }
    return common;
}

MUST_CHECK static Status factor(const Plan *plan, const Expr *alternatives, ExprList *conjuncts) {
    ExprList common = common_conjuncts(plan, alternatives);
    LIST_EACH (conjunct, &common) {
        TRY(predicate_split(plan, *conjunct, conjuncts));
    }
    ExprList branches = {0};
    for (size_t index = 0; index < alternatives->operand_count; index++) {
        ExprList all = branch_conjuncts(alternatives, index);
        ExprList own = {0};
        LIST_EACH (conjunct, &all) {
            if (!conjuncts_have(common, *conjunct)) {
                LIST_PUSH(plan->query->arena, &own, *conjunct);
            }
        }
        const Expr *branch;
        TRY(expr_logic(plan->query, EXPR_AND, own.items, own.count, &branch));
        LIST_PUSH(plan->query->arena, &branches, branch);
    }
    const Expr *rest;
    TRY(any_of(plan, branches, &rest));
    conjuncts_add(plan, conjuncts, rest);
    return OK;
}

Status predicate_split(const Plan *plan, const Expr *condition, ExprList *conjuncts) {
    TRY(query_check(plan->query));
    if (condition->kind == EXPR_OR) {
        return factor(plan, condition, conjuncts);
    }
    if (condition->kind != EXPR_AND) {
        conjuncts_add(plan, conjuncts, condition);
        return OK;
    }
    for (size_t index = 0; index < condition->operand_count; index++) {
        TRY(predicate_split(plan, condition->operands[index], conjuncts));
    }
    return OK;
}

Status predicate_add_implied(const Plan *plan, const Expr *conjunct, ColumnSet columns,
                             ExprList *conjuncts) {
    if (conjunct->kind != EXPR_OR || conjunct->is_volatile) {
        return OK;
    }
    ExprList branches = {0};
    for (size_t index = 0; index < conjunct->operand_count; index++) {
        ExprList all = branch_conjuncts(conjunct, index);
        ExprList demands = {0};
        LIST_EACH (part, &all) {
            if (column_set_covers(columns, *part)) {
                LIST_PUSH(plan->query->arena, &demands, *part);
            }
        }
        if (demands.count == 0) {
            return OK;
        }
        const Expr *branch;
        TRY(expr_logic(plan->query, EXPR_AND, demands.items, demands.count, &branch));
        LIST_PUSH(plan->query->arena, &branches, branch);
    }
    const Expr *implied;
    TRY(expr_logic(plan->query, EXPR_OR, branches.items, branches.count, &implied));
    return predicate_split(plan, implied, conjuncts);
}

bool predicate_goes_null(const Expr *expr, ColumnSet columns) {
    if (expr->kind == EXPR_COLUMN) {
        return column_set_has(columns, expr->column);
    }
    for (size_t index = 0; expr_propagates_null(expr) && index < expr->operand_count; index++) {
        if (predicate_goes_null(expr->operands[index], columns)) {
            return true;
        }
    }
    return false;
}

bool predicate_rejects_nulls(const Plan *plan, const Expr *condition, ColumnSet columns) {
    if (condition->kind == EXPR_AND || condition->kind == EXPR_OR) {
        bool is_and = condition->kind == EXPR_AND;
        for (size_t index = 0; index < condition->operand_count; index++) {
            if (predicate_rejects_nulls(plan, condition->operands[index], columns) == is_and) {
                return is_and;
            }
        }
        return !is_and;
    }
    /* Folding sees through IS NULL, COALESCE and CASE. */
    ColumnList read = {0};
    AssignmentList nulls = {0};
    expr_collect_columns(plan->query->arena, condition, &read);
    read = column_set_select(plan, columns, read);
    LIST_EACH (column, &read) {
        LIST_PUSH(plan->query->arena, &nulls,
                  {*column, expr_null(plan->query, plan_column(plan, *column)->type)});
    }
    return substitute(plan, nulls, &condition) == OK && condition->kind == EXPR_CONSTANT &&
           (condition->value.is_null || condition->value.integer == 0);
}
