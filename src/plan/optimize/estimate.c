/* Rows and distinct values, node by node. */
#include "plan/optimize/estimate.h"

#include "base/arena.h"
#include "base/query.h"
#include "base/status.h"
#include "connector/connector.h"
#include "expr/expr.h"
#include "plan/columns.h"
#include "plan/optimize/predicates.h"
#include "plan/plan.h"
#include "plan/tree.h"
#include "types/type.h"
#include "types/value.h"

#include <math.h>
#include <stdbool.h>
#include <stddef.h>

enum {
    GUESSED_ITEMS = 8, /* In an ARRAY or a MAP. */
    GUESSED_ROUNDS = 10,
    GUESSED_ROUND_ROWS = 100,
};

double estimate_base_rows(const PlanNode *node) {
    if (node->kind == PLAN_SCAN) {
        return fmax(node->scan.relation->row_count, 1);
    }
    if (node->kind == PLAN_FILTER || node->kind == PLAN_PROJECT || node->kind == PLAN_WINDOW) {
        return estimate_base_rows(node->children.items[0]);
    }
    return node->estimated_rows;
}

double estimate_domain(const Plan *plan, const Expr *expr, const PlanNode *node) {
    double domain = estimate_known_domain(plan, expr);
    return domain > 0 ? domain : estimate_base_rows(node);
}

void estimate_confine(const Plan *plan, const Expr *key, double rows, const Expr *other) {
    const Expr *column = predicate_bare_column(key);
    if (column == NULL || !layout_is_integer(type_layout(key->type))) {
        return;
    }
    ColumnFacts facts = plan_column_facts(plan);
    Bounds own = expr_bounds(key, &facts);
    Bounds others = expr_bounds(other, &facts);
    double span = (double)LESSER(own.high.integer, others.high.integer) -
                  (double)GREATER(own.low.integer, others.low.integer) + 1;
    double *domain = &plan_column(plan, column->column)->distinct_count;
    if (own.has_range && others.has_range && rows <= 2 * span) {
        *domain = fmin(*domain, span);
    }
}

/* The groups that keep a row when each row survives by chance. */
static double surviving_groups(double groups, double rows_before, double rows_after) {
    double lost_share = fmax(0, 1 - (rows_after / rows_before));
    return groups * (1 - pow(lost_share, fmax(1, rows_before / groups)));
}

static double groups_of_join(const Plan *plan, PlanNode *join, ExprList keys) {
    for (size_t child = 0; child < 2; child++) {
        if (!node_passes_child(join, child)) {
            return estimate_groups(plan, join->children.items[1 - child], keys);
        }
    }
    ColumnSet right = tree_column_set(plan, join->children.items[1]);
    ExprList sides[2] = {0};
    LIST_EACH (key, &keys) {
        bool reads_right = column_set_touches(right, *key);
        if (reads_right && !column_set_covers(right, *key)) {
            return join->estimated_rows;
        }
        LIST_PUSH(plan->query->arena, &sides[reads_right ? 1 : 0], *key);
    }
    return estimate_groups(plan, join->children.items[0], sides[0]) *
           estimate_groups(plan, join->children.items[1], sides[1]);
}

double estimate_groups(const Plan *plan, PlanNode *node, ExprList keys) {
    double rows = node->estimated_rows;
    double groups = 1;
    LIST_EACH (key, &keys) {
        groups = fmin(groups * estimate_domain(plan, *key, node), ESTIMATED_ROWS_MAX);
    }
    if (keys.count > 0 && node->kind == PLAN_JOIN) {
        groups = fmin(groups, groups_of_join(plan, node, keys));
    } else if (keys.count > 0 && node->kind == PLAN_FILTER) {
        groups = estimate_groups(plan, node->children.items[0], keys);
    } else {
        double base_rows = estimate_base_rows(node);
        groups = surviving_groups(fmin(groups, base_rows), base_rows, rows);
    }
    return fmax(1, fmin(groups, rows));
}

bool estimate_takes_filter(const Expr *key) {
    return predicate_bare_column(key) != NULL && type_layout(key->type) <= LAYOUT_I64;
}

double estimate_fanout(const Plan *plan, PlanNode *join) {
    PlanNode *left = join->children.items[0];
    PlanNode *right = join->children.items[1];
    ColumnSet right_columns = tree_column_set(plan, right);
    ExprList others = {0};
    double domain = 1;
    double widest = 1;
    double matched_share = 1;
    LIST_EACH (condition, &join->join.conditions) {
        JoinKey key;
        if (!conjunct_as_key(*condition, right_columns, &key)) {
            LIST_PUSH(plan->query->arena, &others, *condition);
            continue;
        }
        estimate_confine(plan, key.left, right->estimated_rows, key.right);
        double own =
            fmax(estimate_domain(plan, key.left, right), estimate_domain(plan, key.right, left));
        double present = estimate_groups(plan, right, (ExprList){.items = &key.left, .count = 1});
        matched_share = fmin(matched_share, present / own);
        widest = fmax(widest, own);
        domain *= own;
    }
    /* The parts of a compound key have no more combinations than their table has rows. */
    domain = fmin(domain, fmax(widest, estimate_base_rows(right)));
    double matches = right->estimated_rows / domain * estimate_selectivity(plan, others);
    matched_share = fmin(matched_share, matches);
    switch (join->join.kind) {
    case JOIN_INNER:
        return matches;
    case JOIN_LEFT:
    case JOIN_FULL:
        return matches + (1 - matched_share);
    case JOIN_SEMI:
        return matched_share;
    case JOIN_ANTI:
        return fmax(1 - matched_share, 0.1);
    default:
        return 1;
    }
}

static double join_rows(const Plan *plan, PlanNode *join) {
    JoinKind kind = join->join.kind;
    if (kind == JOIN_RIGHT || kind == JOIN_RIGHT_SEMI || kind == JOIN_RIGHT_ANTI) {
        tree_flip_join(join);
        double rows = join_rows(plan, join);
        tree_flip_join(join);
        return rows;
    }
    double rows = join->children.items[0]->estimated_rows * estimate_fanout(plan, join);
    return kind == JOIN_FULL ? fmax(rows, join->children.items[1]->estimated_rows) : rows;
}

static void estimate_assignments(const Plan *plan, AssignmentList assignments) {
    LIST_EACH (assignment, &assignments) {
        plan_column(plan, assignment->id)->distinct_count =
            estimate_known_domain(plan, assignment->expr);
    }
}

static double aggregate_rows(const Plan *plan, const PlanNode *node) {
    ExprList keys = {0};
    LIST_EACH (key, &node->aggregate.keys) {
        LIST_PUSH(plan->query->arena, &keys, key->expr);
    }
    estimate_assignments(plan, node->aggregate.keys);
    return estimate_groups(plan, node->children.items[0], keys);
}

static void inherit_domains(const Plan *plan, ColumnList outputs, ColumnList sources) {
    for (size_t index = 0; index < outputs.count; index++) {
        double *domain = &plan_column(plan, outputs.items[index])->distinct_count;
        *domain = fmax(*domain, plan_column(plan, sources.items[index])->distinct_count);
    }
}

static double estimate_rows(Plan *plan, PlanNode *node, bool samples) {
    double input_rows = 0;
    LIST_EACH (child, &node->children) {
        input_rows += (*child)->estimated_rows;
    }
    switch (node->kind) {
    case PLAN_SCAN:
        estimate_scan(plan, node, samples);
        return node->estimated_rows;
    case PLAN_FILTER:
        return input_rows * estimate_selectivity(plan, node->filter);
    case PLAN_PROJECT:
        estimate_assignments(plan, node->project);
        return input_rows;
    case PLAN_JOIN:
        return join_rows(plan, node);
    case PLAN_AGGREGATE:
        return aggregate_rows(plan, node);
    case PLAN_SORT:
        return fmin(input_rows, (double)node->sort.limit);
    case PLAN_LIMIT:
        return node->limit.partition.count > 0
                   ? input_rows
                   : fmin(input_rows - (double)node->limit.offset, (double)node->limit.count);
    case PLAN_UNION_ALL:
        LIST_EACH (sources, &node->union_sources) {
            inherit_domains(plan, node->outputs, *sources);
        }
        return input_rows;
    case PLAN_SHARED:
        inherit_domains(plan, node->outputs, node->shared.sources);
        return node->shared.subplan->root->estimated_rows;
    case PLAN_EXPLODE:
        return input_rows * GUESSED_ITEMS;
    case PLAN_RECURSION:
        return input_rows * GUESSED_ROUNDS;
    case PLAN_WORKING_TABLE:
        return node->working.reads_all_rounds ? GUESSED_ROUND_ROWS * GUESSED_ROUNDS
                                              : GUESSED_ROUND_ROWS;
    case PLAN_WINDOW:
    case PLAN_VALIDATE:
    case PLAN_WRITE:
        return input_rows;
    }
    UNREACHABLE();
}

void estimate_node(Plan *plan, PlanNode *node, bool samples) {
    node->estimated_rows = fmin(fmax(estimate_rows(plan, node, samples), 1), ESTIMATED_ROWS_MAX);
}
