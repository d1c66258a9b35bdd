/* Whether a row has a match that passes one inequality depends only on the greatest or the least
 * value among the rows with its keys. Where a key has many rows, finding that value once spares a
 * walk over all of them for every row that asks. */
#include "base/arena.h"
#include "base/query.h"
#include "base/status.h"
#include "expr/expr.h"
#include "plan/columns.h"
#include "plan/optimize/estimate.h"
#include "plan/optimize/rules.h"
#include "plan/plan.h"
#include "plan/tree.h"
#include "types/type.h"

#include <stdbool.h>
#include <stddef.h>

static const double ROWS_PER_KEY_MIN = 16;

/* A join's conditions, seen from the child that is only searched for a match. */
typedef struct Search {
    LIST(JoinKey) keys; /* Their left is over that child. */
    const Expr *inequality;
    size_t operand; /* The one of the inequality's that is over that child. */
} Search;

static bool read_search(const Plan *plan, ExprList conditions, ColumnSet searched, Search *out) {
    LIST_EACH (condition, &conditions) {
        const Expr *test = *condition;
        JoinKey key;
        if (conjunct_as_key(test, searched, &key)) {
            LIST_PUSH(plan->query->arena, &out->keys, key);
            continue;
        }
        if (out->inequality != NULL || test->kind != EXPR_COMPARE || test->is_volatile ||
            type_is_packed(test->operands[0]->type) || test->comparison == COMPARE_EQUAL ||
            test->comparison == COMPARE_NULL_SAFE_EQUAL) {
            return false;
        }
        out->inequality = test;
        out->operand = column_set_touches(searched, test->operands[0]) ? 0 : 1;
        if (!column_set_covers(searched, test->operands[out->operand]) ||
            column_set_touches(searched, test->operands[1 - out->operand])) {
            return false;
        }
    }
    return out->inequality != NULL;
}

/* The inequality, with the aggregate `name` of the searched values in their place. */
MUST_CHECK static Status test_extreme(Plan *plan, const Search *search, const char *name,
                                      AggregateCallList *calls, const Expr **out) {
    const Expr *sides[] = {search->inequality->operands[0], search->inequality->operands[1]};
    TRY(call_apply(plan, calls, name, sides[search->operand], &sides[search->operand]));
    return expr_with_operands(plan->query, search->inequality, sides, out);
}

MUST_CHECK static Status test_extremes(Plan *plan, const Search *search, AggregateCallList *calls,
                                       const Expr **out) {
    Comparison comparison = search->inequality->comparison;
    if (comparison != COMPARE_NOT_EQUAL) {
        bool is_less = comparison == COMPARE_LESS || comparison == COMPARE_LESS_EQUAL;
        return test_extreme(plan, search, is_less == (search->operand == 0) ? "min" : "max", calls,
                            out);
    }
    const Expr *ends[2];
    TRY(test_extreme(plan, search, "min", calls, &ends[0]));
    TRY(test_extreme(plan, search, "max", calls, &ends[1]));
    return expr_logic(plan->query, EXPR_OR, ends, 2, out);
}

MUST_CHECK static Status summarize(Plan *plan, const Search *search, PlanNode **searched,
                                   ExprList *conditions) {
    *searched = tree_node(plan, PLAN_AGGREGATE, *searched);
    AggregatePlan *summary = &(*searched)->aggregate;
    *conditions = (ExprList){0};
    LIST_EACH (key, &search->keys) {
        const Expr *group = plan_read(plan, plan_assign(plan, &summary->keys, key->left));
        Comparison comparison = key->nulls_match ? COMPARE_NULL_SAFE_EQUAL : COMPARE_EQUAL;
        TRY(conjuncts_add_comparison(plan, conditions, comparison, key->right, group));
    }
    const Expr *test;
    TRY(test_extremes(plan, search, &summary->calls, &test));
    conjuncts_add(plan, conditions, test);
    estimate_node(plan, *searched, false);
    return OK;
}

Status search_extremes(Plan *plan, PlanNode **node) {
    PlanNode *join = *node;
    if (join->kind != PLAN_JOIN || join->join.mark_test != NULL ||
        (node_passes_child(join, 0) && node_passes_child(join, 1))) {
        return OK;
    }
    PlanNode **searched = &join->children.items[node_passes_child(join, 0) ? 1 : 0];
    Search search = {0};
    if (!read_search(plan, join->join.conditions, tree_column_set(plan, *searched), &search)) {
        return OK;
    }
    ExprList keys = {0};
    LIST_EACH (key, &search.keys) {
        LIST_PUSH(plan->query->arena, &keys, key->left);
    }
    if ((*searched)->estimated_rows < ROWS_PER_KEY_MIN * estimate_groups(plan, *searched, keys)) {
        return OK;
    }
    TRY(summarize(plan, &search, searched, &join->join.conditions));
    build_smaller_side(join);
    return OK;
}
