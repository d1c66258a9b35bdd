/* Aggregates one input of a join before the join, where that leaves far fewer rows to be joined.
 * The input is grouped by every column of it that is read on the way up, so each row of a group
 * would have met the same fate, and the aggregate above combines the parts. */
#include "base/arena.h"
#include "base/query.h"
#include "base/status.h"
#include "expr/expr.h"
#include "function/aggregate.h"
#include "plan/columns.h"
#include "plan/optimize/estimate.h"
#include "plan/optimize/predicates.h"
#include "plan/optimize/rules.h"
#include "plan/plan.h"
#include "plan/tree.h"
#include "types/type.h"
#include "types/value.h"

#include <math.h>
#include <stdbool.h>
#include <stddef.h>

/* The way from the aggregate down to a node. */
typedef struct Path {
    PlanNode *node;
    size_t child;
    const struct Path *above; /* NULL at the aggregate. */
} Path;

typedef struct Choice {
    const Path *path; /* NULL until a place is found. */
    ColumnList keys;
    bool is_padded;
    double gain;
} Choice;

/* Whether the calls can be computed from these columns, and see nothing in a padded row. */
static bool can_compute(const AggregatePlan *aggregate, ColumnSet columns, bool is_padded) {
    LIST_EACH (call, &aggregate->calls) {
        const Expr *argument = call->arguments[0];
        if (call->signature.combiner == NULL || call->signature.argument_count > 1) {
            return false;
        }
        if (argument != NULL && (!column_set_covers(columns, argument) ||
                                 (is_padded && !predicate_goes_null(argument, columns)))) {
            return false;
        }
    }
    return true;
}

/* In probes, for each row. Groups that leave the cache cost more, as do strings. */
static double grouping_cost(ExprList keys, double groups) {
    enum {
        CACHED_GROUPS = 100000
    };
    double cost = groups <= CACHED_GROUPS ? 1 : 2.5;
    LIST_EACH (key, &keys) {
        cost += type_is_text((*key)->type) ? 1.5 : 0.5;
    }
    return cost;
}

/* The joins and the aggregate above are spared the rows that grouping merges. */
static double gain_of(const Plan *plan, const PlanNode *aggregate, const Path *path,
                      ExprList keys) {
    PlanNode *input = path->node->children.items[path->child];
    double rows = input->estimated_rows;
    double groups = estimate_groups(plan, input, keys);
    ExprList upper_keys = {0};
    LIST_EACH (key, &aggregate->aggregate.keys) {
        LIST_PUSH(plan->query->arena, &upper_keys, key->expr);
    }
    double later_cost = aggregate->children.items[0]->estimated_rows *
                        grouping_cost(upper_keys, aggregate->estimated_rows);
    for (const Path *step = path; step->above != NULL; step = step->above) {
        double step_rows = step->node->children.items[step->child]->estimated_rows;
        later_cost +=
            fmin(step_rows, step->node->estimated_rows) * (step->child == 1 ? BUILD_COST : 1);
    }
    return (later_cost * (1 - (groups / rows))) - (rows * grouping_cost(keys, groups)) -
           (groups * BUILD_COST);
}

/* `read` has the columns that the nodes above `path` read. */
static void search(Plan *plan, const PlanNode *aggregate, const Path *path, ColumnSet read,
                   bool is_padded, Choice *best) {
    PlanNode *node = path->node->children.items[path->child];
    ColumnList columns = tree_columns(plan, node);
    if (!can_compute(&aggregate->aggregate, column_set_of(plan, columns), is_padded)) {
        return;
    }
    ColumnList keys = column_set_select(plan, read, columns);
    if (path->node->kind == PLAN_JOIN && keys.count > 0) {
        ExprList values = {0};
        LIST_EACH (key, &keys) {
            LIST_PUSH(plan->query->arena, &values, plan_read(plan, *key));
        }
        double gain = gain_of(plan, aggregate, path, values);
        *best = gain > best->gain ? (Choice){path, keys, is_padded, gain} : *best;
    }
    if (node->kind != PLAN_JOIN && node->kind != PLAN_FILTER) {
        return;
    }
    read = column_set_copy(plan, read);
    node_add_reads(plan, node, &read);
    for (size_t child = 0; child < node->children.count; child++) {
        bool counts_matches =
            node->kind == PLAN_JOIN && node->join.kind == JOIN_SINGLE && child == 1;
        if (node_passes_child(node, child) && !counts_matches) {
            Path *below = ARENA_NEW(plan->query->arena, Path);
            *below = (Path){node, child, path};
            search(plan, aggregate, below, read, is_padded || node_pads_child(node, child), best);
        }
    }
}

MUST_CHECK static Status split_calls(Plan *plan, AggregatePlan *upper, AggregatePlan *lower,
                                     bool is_padded) {
    AggregateCallList combiners = {0};
    LIST_EACH (call, &upper->calls) {
        const Expr *parts[] = {call_add(plan, &lower->calls, *call), NULL};
        if (is_padded && call->signature.argument_count == 0) {
            /* count(*) counts a padded row too. */
            parts[1] = expr_constant(plan->query, parts[0]->type, (Value){.integer = 1});
            TRY(expr_call(plan->query, "coalesce", parts, 2, &parts[0]));
        }
        TRY(add_combiner(plan, &combiners, call, parts[0]));
    }
    upper->calls = combiners;
    return OK;
}

Status aggregate_before_join(Plan *plan, PlanNode **node) {
    PlanNode *upper = *node;
    if (upper->kind != PLAN_AGGREGATE) {
        return OK;
    }
    ColumnSet read = {0};
    LIST_EACH (key, &upper->aggregate.keys) {
        column_set_add_read(plan, &read, key->expr);
    }
    Path top = {.node = upper};
    Choice choice = {0};
    search(plan, upper, &top, read, false, &choice);
    if (choice.path == NULL || tree_is_volatile(plan, upper)) {
        return OK;
    }
    PlanNode **input = &choice.path->node->children.items[choice.path->child];
    ColumnList keys = choice.keys;
    *input = tree_distinct(plan, *input, &keys);
    TRY(split_calls(plan, &upper->aggregate, &(*input)->aggregate, choice.is_padded));
    estimate_node(plan, *input, false);
    AssignmentList renames = substitution_between(plan, choice.keys, keys);
    for (const Path *path = choice.path; path != NULL; path = path->above) {
        TRY(node_substitute(plan, renames, path->node));
        estimate_node(plan, path->node, false);
        if (path->node->kind == PLAN_JOIN) {
            build_smaller_side(path->node);
        }
    }
    return OK;
}
