/* Gives keys to the mark joins of IN over rows, and of a correlated IN, which could otherwise only
 * try every pair: a NULL on either side matches anything, with an unknown result.
 *
 * An equality fails to be false in three ways: it is true, its right is NULL, or its left is. Each
 * choice of a way for every equality is a plain hash join. The mark is true if all can be true, and
 * otherwise unknown if any other choice has a match. */
#include "base/arena.h"
#include "base/query.h"
#include "base/status.h"
#include "expr/expr.h"
#include "plan/columns.h"
#include "plan/optimize/pushdown.h"
#include "plan/optimize/rules.h"
#include "plan/plan.h"
#include "plan/tree.h"
#include "types/type.h"
#include "types/value.h"

#include <stdbool.h>
#include <stddef.h>

enum {
    CHOICES_MAX = 9,
    /* In a taller plan, so many more joins might not fit the executor's stack. */
    SPLIT_HEIGHT_MAX = 40,
};

/* One join: what it matches on, and what a left row must pass for its mark to count. */
typedef struct Choice {
    ExprList conditions;
    ExprList guards;
} Choice;

typedef LIST(Choice) ChoiceList;

static ExprList extended(const Plan *plan, ExprList list, const Expr *last) {
    ExprList copy = {0};
    LIST_EACH (expr, &list) {
        LIST_PUSH(plan->query->arena, &copy, *expr);
    }
    conjuncts_add(plan, &copy, last);
    return copy;
}

/* Extends each choice in every way that `test` may fail to be false, the true way first. Returns
 * false, and changes nothing, if it is no equality or the choices would be too many. */
static bool multiply_choices(const Plan *plan, ColumnSet left, const Expr *test,
                             ChoiceList *choices) {
    Query *query = plan->query;
    ColumnFacts facts = plan_column_facts(plan);
    JoinKey key = {0};
    bool is_certain = expr_bounds(test, &facts).no_nulls;
    if (!is_certain && !conjunct_as_key(test, left, &key)) {
        return false;
    }
    bool left_has_nulls = !is_certain && !expr_bounds(key.left, &facts).no_nulls;
    bool right_has_nulls = !is_certain && !expr_bounds(key.right, &facts).no_nulls;
    size_t count = choices->count;
    if (count * (1 + left_has_nulls + right_has_nulls) > CHOICES_MAX) {
        return false;
    }
    for (size_t index = 0; index < count; index++) {
        Choice choice = choices->items[index];
        choices->items[index].conditions = extended(plan, choice.conditions, test);
        if (right_has_nulls) {
            ExprList conditions = extended(plan, choice.conditions, expr_is_null(query, key.right));
            LIST_PUSH(query->arena, choices, {conditions, choice.guards});
        }
        if (left_has_nulls) {
            ExprList guards = extended(plan, choice.guards, expr_is_null(query, key.left));
            LIST_PUSH(query->arena, choices, {choice.conditions, guards});
        }
    }
    return true;
}

/* Joins to `*rows` a copy of the right child of `model`, and gives the choice's outcome. */
MUST_CHECK static Status join_choice(Plan *plan, const PlanNode *model, Choice choice,
                                     PlanNode **rows, const Expr **out) {
    PlanNode *right = model->children.items[1];
    ColumnList originals = tree_columns(plan, right);
    ColumnList copies = originals;
    TRY(tree_copy(plan, right, &copies, &right));
    ExprList conditions = extended(plan, choice.conditions, expr_boolean(plan->query, true));
    *rows = tree_join(plan, JOIN_MARK, *rows, right, conditions);
    JoinPlan *join = &(*rows)->join;
    const char *name = arena_printf(plan->query->arena, "#%zu", plan->columns.count);
    join->mark = plan_add_column(plan, name, type_of(TYPE_BOOLEAN));
    join->mark_test = model->join.mark_test;
    TRY(node_substitute(plan, substitution_between(plan, originals, copies), *rows));
    TRY(sink_join_conditions(plan, *rows));

    ExprList parts = extended(plan, choice.guards, plan_read(plan, join->mark));
    return expr_logic(plan->query, EXPR_AND, parts.items, parts.count, out);
}

MUST_CHECK static Status join_choices(Plan *plan, ChoiceList choices, PlanNode **node) {
    Query *query = plan->query;
    PlanNode *model = *node;
    PlanNode *rows = model->children.items[0];
    TRY(choices.count > 1 ? tree_share(plan, &model->children.items[1]) : OK);
    const Expr **outcomes = ARENA_ARRAY(query->arena, const Expr *, choices.count);
    for (size_t index = 0; index < choices.count; index++) {
        TRY(join_choice(plan, model, choices.items[index], &rows, &outcomes[index]));
    }
    const Expr *unknown[] = {NULL, expr_null(query, type_of(TYPE_BOOLEAN))};
    const Expr *either[] = {outcomes[0], NULL};
    const Expr *mark;
    TRY(expr_logic(query, EXPR_OR, outcomes + 1, choices.count - 1, &unknown[0]));
    TRY(expr_logic(query, EXPR_AND, unknown, 2, &either[1]));
    TRY(expr_logic(query, EXPR_OR, either, 2, &mark));
    AssignmentList marks = {0};
    LIST_PUSH(query->arena, &marks, {model->join.mark, mark});
    *node = tree_project(plan, rows, marks);
    return OK;
}

static bool has_volatile_part(const Plan *plan, PlanNode *node) {
    ExprSlots slots = node_expr_slots(plan, node);
    LIST_EACH (slot, &slots) {
        if ((**slot)->is_volatile) {
            return true;
        }
    }
    return false;
}

Status split_mark_join(Plan *plan, PlanNode **node) {
    PlanNode *self = *node;
    const Expr *test = self->kind == PLAN_JOIN ? self->join.mark_test : NULL;
    /* A lone equality becomes a key that is aware of NULLs. */
    if (test == NULL || (test->kind != EXPR_AND && self->join.conditions.count == 0) ||
        self->height > SPLIT_HEIGHT_MAX || has_volatile_part(plan, self)) {
        return OK;
    }
    Query *query = plan->query;
    ColumnSet left = tree_column_set(plan, self->children.items[0]);
    ExprList tests = extended(plan, (ExprList){0}, test);
    ExprList rest = {0};
    ChoiceList choices = {0};
    LIST_PUSH(query->arena, &choices, {.conditions = self->join.conditions});
    LIST_EACH (part, &tests) {
        if (!multiply_choices(plan, left, *part, &choices)) {
            LIST_PUSH(query->arena, &rest, *part);
        }
    }
    if (rest.count == tests.count) {
        return OK;
    }
    self->join.mark_test = NULL;
    if (rest.count > 0) {
        TRY(expr_logic(query, EXPR_AND, rest.items, rest.count, &self->join.mark_test));
    }
    return join_choices(plan, choices, node);
}
