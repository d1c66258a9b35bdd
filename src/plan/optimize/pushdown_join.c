/* What conditions do at a join: they pass to a child, carry what is known about one child's keys to
 * the other's, and turn outer joins and mark joins into simpler kinds. */
#include "base/arena.h"
#include "base/query.h"
#include "base/settings.h"
#include "base/status.h"
#include "expr/expr.h"
#include "plan/columns.h"
#include "plan/optimize/predicates.h"
#include "plan/optimize/pushdown.h"
#include "plan/plan.h"
#include "plan/tree.h"
#include "types/value.h"

#include <stdbool.h>
#include <stddef.h>

enum {
    CARRIED_CONSTANTS_MAX = 1000
};

static bool is_optimizing(const Plan *plan) {
    return plan->query->settings->enable_optimizer;
}

static bool any_rejects_nulls(const Plan *plan, ExprList conjuncts, ColumnSet columns) {
    LIST_EACH (conjunct, &conjuncts) {
        if (column_set_touches(columns, *conjunct) &&
            predicate_rejects_nulls(plan, *conjunct, columns)) {
            return true;
        }
    }
    return false;
}

/* A join need not pad rows that `conjuncts`, somewhere above it, will reject. */
MUST_CHECK static Status stop_padding(Plan *plan, PlanNode *join, ExprList conjuncts) {
    JoinKind *kind = &join->join.kind;
    if (!is_optimizing(plan) || (*kind != JOIN_LEFT && *kind != JOIN_FULL)) {
        return OK;
    }
    bool pads[2];
    for (size_t child = 0; child < 2; child++) {
        pads[child] =
            node_pads_child(join, child) &&
            !any_rejects_nulls(plan, conjuncts, tree_column_set(plan, join->children.items[child]));
    }
    if (pads[0] == node_pads_child(join, 0) && pads[1]) {
        return OK;
    }
    if (pads[0]) {
        tree_flip_join(join);
    }
    *kind = pads[0] || pads[1] ? JOIN_LEFT : JOIN_INNER;
    return sink_join_conditions(plan, join);
}

MUST_CHECK static Status stop_padding_below(Plan *plan, PlanNode *node, ExprList conjuncts) {
    if (node->kind == PLAN_JOIN) {
        TRY(stop_padding(plan, node, conjuncts));
    } else if (node->kind != PLAN_FILTER && node->kind != PLAN_PROJECT) {
        return OK;
    }
    for (size_t child = 0; child < node->children.count; child++) {
        if (node_passes_child(node, child) && !node_pads_child(node, child)) {
            TRY(stop_padding_below(plan, node->children.items[child], conjuncts));
        }
    }
    return OK;
}

/* Finds the tests against constants that a column's values have passed, unless they are NULL. */
static void find_tests(const Plan *plan, const PlanNode *node, ColumnId column, ExprList *tests) {
    ExprList conjuncts = node->kind == PLAN_SCAN ? node->scan.filters : (ExprList){0};
    conjuncts = node->kind == PLAN_FILTER ? node->filter : conjuncts;
    LIST_EACH (conjunct, &conjuncts) {
        const Expr *test = *conjunct;
        if (predicate_tests_constants(test) && test->operands[0]->kind == EXPR_COLUMN &&
            test->operands[0]->column == column && test->operand_count <= CARRIED_CONSTANTS_MAX) {
            LIST_PUSH(plan->query->arena, tests, test);
        }
    }
    if (node->kind == PLAN_AGGREGATE) {
        const Expr *key = substitution_find(node->aggregate.keys, column);
        if (key == NULL || key->kind != EXPR_COLUMN) {
            return;
        }
        column = key->column;
    }
    LIST_EACH (child, &node->children) {
        find_tests(plan, *child, column, tests);
    }
}

MUST_CHECK static Status retarget(const Plan *plan, const Expr *test, const Expr *subject,
                                  const Expr **out) {
    if (test->kind == EXPR_COMPARE) {
        return expr_compare(plan->query, test->comparison, subject, test->operands[1], out);
    }
    const Expr **operands = ARENA_ARRAY(plan->query->arena, const Expr *, test->operand_count);
    for (size_t index = 0; index < test->operand_count; index++) {
        operands[index] = index == 0 ? subject : test->operands[index];
    }
    return expr_in(plan->query, operands, test->operand_count, out);
}

/* From `a = b` and `a < 5` follows `b < 5`. Carries such tests to the child `to`. */
MUST_CHECK static Status carry_tests(Plan *plan, PlanNode *join, size_t to, ColumnSet columns) {
    PlanNode **children = join->children.items;
    ExprList carried = {0};
    LIST_EACH (condition, &join->join.conditions) {
        JoinKey key;
        if (!conjunct_as_key(*condition, columns, &key) || key.nulls_match) {
            continue;
        }
        const Expr *source = predicate_bare_column(key.right);
        const Expr *target = predicate_bare_column(key.left);
        if (source == NULL || target == NULL) {
            continue;
        }
        ExprList tests = {0};
        ExprList known = {0};
        find_tests(plan, children[1 - to], source->column, &tests);
        find_tests(plan, children[to], target->column, &known);
        LIST_EACH (test, &known) {
            TRY(retarget(plan, *test, target, test));
        }
        LIST_EACH (test, &tests) {
            TRY(retarget(plan, *test, target, test));
            if (!conjuncts_have(known, *test)) {
                conjuncts_add(plan, &carried, *test);
            }
        }
    }
    return sink_conjuncts(plan, &children[to], carried);
}

/* Sinks into one child the conjuncts that read only its columns, and leaves the others. */
MUST_CHECK static Status sink_into_child(Plan *plan, PlanNode **child, ColumnSet columns,
                                         ExprList *conjuncts) {
    ExprList below = {0};
    ExprList rest = {0};
    LIST_EACH (conjunct, conjuncts) {
        if (!(*conjunct)->is_volatile && column_set_covers(columns, *conjunct)) {
            LIST_PUSH(plan->query->arena, &below, *conjunct);
            continue;
        }
        LIST_PUSH(plan->query->arena, &rest, *conjunct);
        if (is_optimizing(plan)) {
            TRY(predicate_add_implied(plan, *conjunct, columns, &below));
        }
    }
    *conjuncts = rest;
    TRY(sink_conjuncts(plan, child, below));
    return rest.count == 0 ? OK : stop_padding_below(plan, *child, rest);
}

/* Adds `conditions` to the join's own, but for those that a child can take; and sinks into the left
 * child what it can take of `filters`, which are about the join's result. */
MUST_CHECK static Status distribute(Plan *plan, PlanNode *join, ExprList conditions,
                                    ExprList *filters) {
    JoinKind kind = join->join.kind;
    PlanNode **children = join->children.items;
    ColumnSet columns[] = {tree_column_set(plan, children[0]), tree_column_set(plan, children[1])};
    if (kind != JOIN_FULL) {
        TRY(sink_into_child(plan, &children[0], columns[0], filters));
    }
    for (size_t child = 0; child < 2; child++) {
        if (node_ignores_unmatched(join, child)) {
            TRY(sink_into_child(plan, &children[child], columns[child], &conditions));
        }
    }
    LIST_EACH (condition, &conditions) {
        conjuncts_add(plan, &join->join.conditions, *condition);
    }
    for (size_t child = 0; child < 2 && is_optimizing(plan); child++) {
        if (node_ignores_unmatched(join, child)) {
            TRY(carry_tests(plan, join, child, columns[child]));
        }
    }
    return OK;
}

Status sink_join_conditions(Plan *plan, PlanNode *join) {
    JoinPlan *self = &join->join;
    ExprList conditions = {0};
    LIST_EACH (condition, &self->conditions) {
        TRY(predicate_split(plan, *condition, &conditions));
    }
    self->conditions = (ExprList){0};
    ColumnFacts facts = plan_column_facts(plan);
    if (self->mark_test != NULL &&
        (self->kind != JOIN_MARK || expr_bounds(self->mark_test, &facts).no_nulls)) {
        TRY(predicate_split(plan, self->mark_test, &conditions));
        self->mark_test = NULL;
    }
    return distribute(plan, join, conditions, &(ExprList){0});
}

/* If `conjunct` makes the join a semi or an anti join, lists what its lost columns then hold. */
static bool find_filtering_kind(const Plan *plan, PlanNode *join, const Expr *conjunct,
                                JoinKind *kind, AssignmentList *lost) {
    Query *query = plan->query;
    const Expr *column = conjunct->sole_column;
    bool is_applied = conjunct->operand_count == 1 && conjunct->operands[0]->kind == EXPR_COLUMN;
    if (join->join.kind == JOIN_MARK && column != NULL && column->column == join->join.mark) {
        bool is_negated = is_applied && conjunct->kind == EXPR_NOT;
        *kind = is_negated ? JOIN_ANTI : JOIN_SEMI;
        LIST_PUSH(query->arena, lost, {column->column, expr_boolean(query, !is_negated)});
        return is_negated ? join->join.mark_test == NULL : conjunct->kind == EXPR_COLUMN;
    }
    if (join->join.kind != JOIN_LEFT || conjunct->kind != EXPR_IS_NULL || !is_applied) {
        return false;
    }
    /* Where no match has a NULL in this column, only padded rows do. */
    ColumnList padded = tree_columns(plan, join->children.items[1]);
    ColumnSet tested = {0};
    column_set_add_read(plan, &tested, conjunct);
    LIST_EACH (id, &padded) {
        LIST_PUSH(query->arena, lost, {*id, expr_null(query, plan_column(plan, *id)->type)});
    }
    *kind = JOIN_ANTI;
    return column_set_select(plan, tested, padded).count > 0 &&
           any_rejects_nulls(plan, join->join.conditions, tested);
}

Status sink_into_join(Plan *plan, PlanNode **node, ExprList conjuncts, ExprList *stuck) {
    PlanNode *join = *node;
    for (size_t index = 0; is_optimizing(plan) && index < conjuncts.count; index++) {
        JoinKind kind;
        AssignmentList lost = {0};
        if (find_filtering_kind(plan, join, conjuncts.items[index], &kind, &lost)) {
            join->join.kind = kind;
            TRY(sink_join_conditions(plan, join));
            *node = tree_project(plan, join, lost);
            return sink_conjuncts(plan, node, conjuncts);
        }
    }
    TRY(stop_padding(plan, join, conjuncts));
    if (join->join.kind == JOIN_INNER) {
        return distribute(plan, join, conjuncts, stuck);
    }
    *stuck = conjuncts;
    return distribute(plan, join, (ExprList){0}, stuck);
}
