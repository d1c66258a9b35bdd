/* Turns the equalities among a join's conditions into its keys. */
#include "base/arena.h"
#include "base/query.h"
#include "base/status.h"
#include "expr/expr.h"
#include "plan/columns.h"
#include "plan/optimize/rules.h"
#include "plan/plan.h"
#include "plan/tree.h"
#include "types/value.h"

#include <stdbool.h>
#include <stddef.h>

/* IN with nothing else to match on is one lookup, which also tells when the answer is unknown. */
static void extract_null_aware_key(const Plan *plan, JoinPlan *join, ColumnSet left) {
    const Expr *test = join->mark_test;
    if (test == NULL || join->conditions.count > 0 || test->kind != EXPR_COMPARE ||
        test->comparison != COMPARE_EQUAL || test->is_volatile) {
        return;
    }
    JoinKey key = {.left = test->operands[1], .right = test->operands[0]};
    bool tests_constant = key.left->kind == EXPR_CONSTANT && !column_set_touches(left, key.right);
    if (tests_constant || conjunct_as_key(test, left, &key)) {
        LIST_PUSH(plan->query->arena, &join->keys, key);
        join->is_null_aware = true;
        join->mark_test = NULL;
    }
}

Status extract_join_keys(Plan *plan, PlanNode **node) {
    if ((*node)->kind != PLAN_JOIN) {
        return OK;
    }
    JoinPlan *join = &(*node)->join;
    ColumnFacts facts = plan_column_facts(plan);
    ColumnSet left = tree_column_set(plan, (*node)->children.items[0]);
    extract_null_aware_key(plan, join, left);
    ExprList rest = {0};
    LIST_EACH (condition, &join->conditions) {
        JoinKey key;
        if (!conjunct_as_key(*condition, left, &key)) {
            LIST_PUSH(plan->query->arena, &rest, *condition);
            continue;
        }
        key.nulls_match = key.nulls_match && !expr_bounds(key.left, &facts).no_nulls &&
                          !expr_bounds(key.right, &facts).no_nulls;
        LIST_PUSH(plan->query->arena, &join->keys, key);
    }
    join->conditions = rest;
    return OK;
}
