/* Removes every dependence of a join's right child on its left, outermost first.
 *
 * Mostly the conditions that read the outer columns can be lifted into the join. Where they cannot,
 * the subquery is computed once for the whole domain of those columns, the set of their distinct
 * values, and joined back on them (Neumann and Kemper, "Unnesting Arbitrary Queries"). */
#include "base/arena.h"
#include "base/query.h"
#include "base/status.h"
#include "expr/expr.h"
#include "function/aggregate.h"
#include "function/aggregate/accumulator.h"
#include "plan/columns.h"
#include "plan/optimize/rules.h"
#include "plan/plan.h"
#include "plan/tree.h"
#include "types/type.h"
#include "vector/column.h"
#include "vector/vector.h"

#include <stdbool.h>
#include <stddef.h>

typedef struct Dependence {
    Plan *plan;
    ColumnList columns; /* Of the left child, which the right one reads. */
    ColumnSet outer;    /* The same. */
    PlanNode *left;
    PlanNode *total; /* The right child, if it is an aggregate without keys in an inner join. */
} Dependence;

/* Lifted conditions. Those that passed a grouping compare one of `inner` with one of `outer`. */
typedef struct Lifted {
    ExprList conditions;
    ColumnList inner;
    LIST(JoinKey) outer;
} Lifted;

static bool node_depends(const Dependence *dependence, PlanNode *node) {
    ExprSlots slots = node_expr_slots(dependence->plan, node);
    LIST_EACH (slot, &slots) {
        if (column_set_touches(dependence->outer, **slot)) {
            return true;
        }
    }
    return false;
}

static bool tree_depends(const Dependence *dependence, PlanNode *root) {
    LIST_EACH (child, &root->children) {
        if (tree_depends(dependence, *child)) {
            return true;
        }
    }
    return node_depends(dependence, root);
}

/* Makes an aggregate, a window or a limit work on each value of `columns` apart, and changes those
 * to the columns that hold them above it. */
static void partition_by(Plan *plan, PlanNode *node, ColumnList columns) {
    Arena *arena = plan->query->arena;
    if (node->kind == PLAN_AGGREGATE) {
        LIST_EACH (column, &columns) {
            *column = plan_assign(plan, &node->aggregate.keys, plan_read(plan, *column));
        }
        return;
    }
    if (node->kind == PLAN_WINDOW) {
        LIST_EACH (column, &columns) {
            LIST_PUSH(arena, &node->window.partition, plan_read(plan, *column));
        }
        return;
    }
    if (columns.count == 0) {
        return;
    }
    PlanNode *sort = tree_node(plan, PLAN_SORT, node->children.items[0]);
    sort->sort.limit = NO_LIMIT;
    LIST_EACH (column, &columns) {
        LIST_PUSH(arena, &node->limit.partition, *column);
        LIST_PUSH(arena, &sort->sort.keys, {.column = *column, .nulls_first = true});
    }
    const PlanNode *earlier = find_ordering_sort(node);
    for (size_t key = 0; earlier != NULL && key < earlier->sort.keys.count; key++) {
        LIST_PUSH(arena, &sort->sort.keys, earlier->sort.keys.items[key]);
    }
    node->children.items[0] = sort;
}

static bool is_grouping(const PlanNode *node) {
    return node->kind == PLAN_AGGREGATE || node->kind == PLAN_WINDOW || node->kind == PLAN_LIMIT;
}

static bool is_total(const PlanNode *node) {
    return node->kind == PLAN_AGGREGATE && node->aggregate.keys.count == 0;
}

static bool can_lift_conjunct(ColumnSet outer, const Expr *conjunct, bool is_grouped) {
    if (!column_set_touches(outer, conjunct)) {
        return true;
    }
    return !conjunct->is_volatile && (!is_grouped || column_set_covers(outer, conjunct) ||
                                      conjunct_as_key(conjunct, outer, &(JoinKey){0}));
}

static bool can_lift(const Dependence *dependence, PlanNode *node, bool is_grouped) {
    if (node->kind == PLAN_FILTER) {
        LIST_EACH (conjunct, &node->filter) {
            if (!can_lift_conjunct(dependence->outer, *conjunct, is_grouped)) {
                return false;
            }
        }
    } else if (node_depends(dependence, node)) {
        return false;
    }
    for (size_t index = 0; index < node->children.count; index++) {
        PlanNode *child = node->children.items[index];
        bool is_open = !node_pads_child(node, index) &&
                       (node_passes_child(node, index) || node->kind == PLAN_AGGREGATE) &&
                       !(is_total(node) && node != dependence->total);
        if (is_open ? !can_lift(dependence, child, is_grouped || is_grouping(node))
                    : tree_depends(dependence, child)) {
            return false;
        }
    }
    return true;
}

static PlanNode *lift_from_filter(const Dependence *dependence, PlanNode *node, bool is_grouped,
                                  Lifted *lifted) {
    Plan *plan = dependence->plan;
    Arena *arena = plan->query->arena;
    ExprList kept = {0};
    AssignmentList computed = {0};
    LIST_EACH (conjunct, &node->filter) {
        JoinKey key;
        if (!column_set_touches(dependence->outer, *conjunct)) {
            LIST_PUSH(arena, &kept, *conjunct);
        } else if (is_grouped && conjunct_as_key(*conjunct, dependence->outer, &key)) {
            LIST_PUSH(arena, &lifted->inner, plan_compute(plan, &computed, key.right));
            LIST_PUSH(arena, &lifted->outer, key);
        } else {
            LIST_PUSH(arena, &lifted->conditions, *conjunct);
        }
    }
    return tree_project(plan, tree_filter(plan, node->children.items[0], kept), computed);
}

static PlanNode *lift(const Dependence *dependence, PlanNode *node, bool is_grouped,
                      Lifted *lifted) {
    size_t first = lifted->inner.count;
    LIST_EACH (child, &node->children) {
        *child = lift(dependence, *child, is_grouped || is_grouping(node), lifted);
    }
    if (is_grouping(node) && lifted->inner.count > first) {
        ColumnList from_below = {.items = lifted->inner.items + first,
                                 .count = lifted->inner.count - first};
        partition_by(dependence->plan, node, from_below);
    }
    return node->kind == PLAN_FILTER ? lift_from_filter(dependence, node, is_grouped, lifted)
                                     : node;
}

MUST_CHECK static Status lift_into_join(const Dependence *dependence, PlanNode *join) {
    Plan *plan = dependence->plan;
    Lifted lifted = {.conditions = join->join.conditions};
    join->children.items[1] = lift(dependence, join->children.items[1], false, &lifted);
    join->join.conditions = lifted.conditions;
    for (size_t index = 0; index < lifted.inner.count; index++) {
        JoinKey key = lifted.outer.items[index];
        TRY(conjuncts_add_comparison(plan, &join->join.conditions,
                                     key.nulls_match ? COMPARE_NULL_SAFE_EQUAL : COMPARE_EQUAL,
                                     key.left, plan_read(plan, lifted.inner.items[index])));
    }
    return OK;
}

static PlanNode *read_domain(const Dependence *dependence, ColumnList *columns) {
    Plan *plan = dependence->plan;
    const PlanNode *left = dependence->left;
    ColumnList sources = {0};
    *columns = (ColumnList){0};
    LIST_EACH (column, &dependence->columns) {
        size_t index = 0;
        while (left->outputs.items[index] != *column) {
            index++;
        }
        LIST_PUSH(plan->query->arena, &sources, left->shared.sources.items[index]);
        LIST_PUSH(plan->query->arena, columns, plan_twin_column(plan, *column));
    }
    return tree_distinct(plan, tree_reader(plan, left->shared.subplan, sources, *columns), columns);
}

/* Makes `*node` give its rows for every value of the domain, with that value in `*values`. */
MUST_CHECK static Status push_domain(const Dependence *dependence, PlanNode **node,
                                     ColumnList *values);

static AssignmentList reading(const Dependence *dependence, ColumnList values) {
    return substitution_between(dependence->plan, dependence->columns, values);
}

/* For a node whose `columns` take their values from each child's `sources`. */
MUST_CHECK static Status push_into_branches(const Dependence *dependence, PlanNode *node,
                                            ColumnList *sources, ColumnList *columns,
                                            ColumnList *values) {
    Plan *plan = dependence->plan;
    for (size_t child = 0; child < node->children.count; child++) {
        TRY(push_domain(dependence, &node->children.items[child], values));
        LIST_EACH (value, values) {
            LIST_PUSH(plan->query->arena, &sources[child], *value);
        }
    }
    LIST_EACH (value, values) {
        *value = plan_twin_column(plan, *value);
        LIST_PUSH(plan->query->arena, columns, *value);
    }
    return OK;
}

/* Gives each reader of the working table a column for each outer one, and only the rows for its
 * value. That is a dependence like any other. */
MUST_CHECK static Status correlate_readers(const Dependence *dependence, const WorkingTable *table,
                                           bool is_shared, PlanNode **node) {
    Plan *plan = dependence->plan;
    PlanNode *self = *node;
    TRY(query_check(plan->query));
    LIST_EACH (child, &self->children) {
        TRY(correlate_readers(dependence, table, is_shared, child));
    }
    if (self->kind == PLAN_SHARED) {
        return correlate_readers(dependence, table, true, &self->shared.subplan->root);
    }
    if (self->kind != PLAN_WORKING_TABLE || self->working.table != table) {
        return OK;
    }
    if (is_shared) {
        return fail(ER_NOT_SUPPORTED,
                    "The recursive query '%s' reads an outer query, so its step cannot read it "
                    "through a WITH or a ROLLUP",
                    table->name);
    }
    ColumnList values = {0};
    LIST_EACH (column, &dependence->columns) {
        ColumnId value = plan_twin_column(plan, *column);
        LIST_PUSH(plan->query->arena, &values, value);
        LIST_PUSH(plan->query->arena, &self->working.columns, value);
    }
    ExprList conditions = {0};
    TRY(conjuncts_match_columns(plan, &conditions, dependence->columns, values));
    *node = tree_filter(plan, self, conditions);
    return OK;
}

MUST_CHECK static Status push_into_recursion(const Dependence *dependence, PlanNode *node,
                                             ColumnList *values) {
    RecursionPlan *recursion = &node->recursion;
    TRY(correlate_readers(dependence, recursion->table, false, &node->children.items[1]));
    return push_into_branches(dependence, node, recursion->sources, &recursion->columns, values);
}

MUST_CHECK static Status push_into_join(const Dependence *dependence, PlanNode **node,
                                        ColumnList *values) {
    Plan *plan = dependence->plan;
    PlanNode *join = *node;
    PlanNode **sides = join->children.items;
    TRY(push_domain(dependence, &sides[0], values));
    TRY(node_substitute(plan, reading(dependence, *values), join));
    if (join->join.kind != JOIN_FULL) {
        /* If the right child depended on the outer columns, it now depends on its sibling. */
        return tree_substitute(plan, reading(dependence, *values), sides[1]);
    }
    ColumnList right_values;
    TRY(push_domain(dependence, &sides[1], &right_values));
    TRY(conjuncts_match_columns(plan, &join->join.conditions, *values, right_values));
    AssignmentList merged = {0};
    for (size_t index = 0; index < values->count; index++) {
        const Expr *pair[] = {plan_read(plan, values->items[index]),
                              plan_read(plan, right_values.items[index])};
        const Expr *either;
        TRY(expr_call(plan->query, "coalesce", pair, 2, &either));
        values->items[index] = plan_assign(plan, &merged, either);
    }
    *node = tree_project(plan, join, merged);
    return OK;
}

static Status push_domain(const Dependence *dependence, PlanNode **node, ColumnList *values) {
    Plan *plan = dependence->plan;
    TRY(query_check(plan->query));
    if (!tree_depends(dependence, *node) || (is_total(*node) && *node != dependence->total)) {
        /* A total must give a row for every value, so it is left to a join of its own. */
        PlanNode *domain = read_domain(dependence, values);
        TRY(tree_substitute(plan, reading(dependence, *values), *node));
        *node = tree_join(plan, JOIN_INNER, domain, *node, (ExprList){0});
        return OK;
    }
    if ((*node)->kind == PLAN_UNION_ALL) {
        return push_into_branches(dependence, *node, (*node)->union_sources.items,
                                  &(*node)->outputs, values);
    }
    if ((*node)->kind == PLAN_RECURSION) {
        return push_into_recursion(dependence, *node, values);
    }
    if ((*node)->kind == PLAN_JOIN) {
        return push_into_join(dependence, node, values);
    }
    TRY(push_domain(dependence, &(*node)->children.items[0], values));
    TRY(node_substitute(plan, reading(dependence, *values), *node));
    if (is_grouping(*node)) {
        partition_by(plan, *node, *values);
    }
    return OK;
}

MUST_CHECK static Status join_through_domain(Dependence *dependence, PlanNode *join) {
    TRY(tree_share(dependence->plan, &join->children.items[0]));
    dependence->left = join->children.items[0];
    ColumnList values;
    TRY(push_domain(dependence, &join->children.items[1], &values));
    return conjuncts_match_columns(dependence->plan, &join->join.conditions, dependence->columns,
                                   values);
}

/* What an aggregate that is never NULL gives for no rows. */
MUST_CHECK static Status empty_result(Query *query, const AggregateSignature *signature,
                                      const Expr **out) {
    const Accumulator *accumulator = aggregate_accumulator(signature, false);
    StateRun state = {.first = arena_allocate(query->arena, accumulator->state_bytes), .count = 1};
    CLEANUP(column_free)
    Column result = column_create(type_layout(signature->result), query->budget);
    TRY(column_prepare(&result, 1));
    TRY(accumulator->finish(state, signature, &result));
    Vector vector = column_vector(&result);
    *out = expr_constant(query, signature->result, vector_value(&vector, 0));
    return OK;
}

/* A total that has been given keys has no row where it had no input. So its join keeps unmatched
 * rows, and for those a count is zero. */
MUST_CHECK static Status restore_empty_totals(Plan *plan, PlanNode *total, PlanNode **join) {
    (*join)->join.kind = JOIN_LEFT;
    AssignmentList counts = {0};
    LIST_EACH (call, &total->aggregate.calls) {
        if (call->signature.never_null) {
            Assignment count = {.id = call->id};
            call->id = plan_twin_column(plan, call->id);
            const Expr *parts[] = {plan_read(plan, call->id), NULL};
            TRY(empty_result(plan->query, &call->signature, &parts[1]));
            TRY(expr_call(plan->query, "coalesce", parts, 2, &count.expr));
            LIST_PUSH(plan->query->arena, &counts, count);
        }
    }
    *join = tree_project(plan, *join, counts);
    return OK;
}

MUST_CHECK static Status remove_dependence(Plan *plan, PlanNode **node) {
    PlanNode *join = *node;
    PlanNode **right = &join->children.items[1];
    Dependence dependence = {.plan = plan, .columns = tree_free_columns(plan, *right)};
    if (dependence.columns.count == 0) {
        return OK;
    }
    if (join->join.kind == JOIN_INNER && tree_is_one_row(*right)) {
        if ((*right)->kind == PLAN_PROJECT) {
            *node = *right;
            *right = (*node)->children.items[0];
            (*node)->children.items[0] = join;
            return remove_dependence(plan, &(*node)->children.items[0]);
        }
        dependence.total = *right;
    }
    dependence.outer = column_set_of(plan, dependence.columns);
    TRY(can_lift(&dependence, *right, false) ? lift_into_join(&dependence, join)
                                             : join_through_domain(&dependence, join));
    return dependence.total == NULL ? OK : restore_empty_totals(plan, dependence.total, node);
}

Status unnest_subqueries(Plan *plan, PlanNode **root) {
    TRY(query_check(plan->query));
    PlanNode *node = *root;
    for (size_t child = 0; child < node->children.count; child++) {
        if (node->kind == PLAN_JOIN && child == 1) {
            TRY(remove_dependence(plan, root));
        }
        TRY(unnest_subqueries(plan, &node->children.items[child]));
    }
    return OK;
}
