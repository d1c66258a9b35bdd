/* Moves each condition to the lowest node that has its columns. */
#include "plan/optimize/pushdown.h"

#include "base/arena.h"
#include "base/query.h"
#include "base/settings.h"
#include "base/status.h"
#include "expr/expr.h"
#include "plan/columns.h"
#include "plan/optimize/predicates.h"
#include "plan/optimize/rules.h"
#include "plan/plan.h"
#include "plan/tree.h"

#include <stdbool.h>
#include <stddef.h>

static ColumnSet columns_but(const Plan *plan, PlanNode *node, ColumnSet excluded) {
    ColumnList columns = tree_columns(plan, node);
    ColumnSet rest = {0};
    LIST_EACH (column, &columns) {
        if (!column_set_has(excluded, *column)) {
            column_set_add(plan, &rest, *column);
        }
    }
    return rest;
}

/* Sinks the conjuncts that can be written over the node's child, given what the node computes. */
MUST_CHECK static Status sink_through(Plan *plan, PlanNode *node, AssignmentList computed,
                                      ExprList conjuncts, ExprList *stuck) {
    ColumnSet opaque = {0};
    ColumnSet compound = {0};
    LIST_EACH (assignment, &computed) {
        if (assignment->expr->operand_count > 0) {
            column_set_add(plan, &compound, assignment->id);
        }
        if (assignment->expr->is_volatile || assignment->expr->node_count > INLINED_NODES_MAX) {
            column_set_add(plan, &opaque, assignment->id);
        }
    }
    if (node->kind == PLAN_AGGREGATE) {
        LIST_EACH (call, &node->aggregate.calls) {
            column_set_add(plan, &opaque, call->id);
        }
    }
    ExprList below = {0};
    LIST_EACH (conjunct, &conjuncts) {
        bool grows_large = (*conjunct)->node_count > INLINED_NODES_MAX &&
                           (*conjunct)->kind != EXPR_IN && column_set_touches(compound, *conjunct);
        bool passes =
            (*conjunct)->reads_columns && !grows_large && !column_set_touches(opaque, *conjunct);
        LIST_PUSH(plan->query->arena, passes ? &below : stuck, *conjunct);
        if (!passes && !grows_large && (*conjunct)->kind == EXPR_OR &&
            plan->query->settings->enable_optimizer) {
            TRY(predicate_add_implied(plan, *conjunct, columns_but(plan, node, opaque), &below));
        }
    }
    LIST_EACH (conjunct, &below) {
        TRY(substitute(plan, computed, conjunct));
    }
    return sink_conjuncts(plan, &node->children.items[0], below);
}

MUST_CHECK static Status sink_into_union(Plan *plan, PlanNode *node, ExprList conjuncts) {
    for (size_t child = 0; child < node->children.count; child++) {
        AssignmentList sources =
            substitution_between(plan, node->outputs, node->union_sources.items[child]);
        ExprList below = {0};
        LIST_EACH (conjunct, &conjuncts) {
            LIST_PUSH(plan->query->arena, &below, *conjunct);
            TRY(substitute(plan, sources, &below.items[below.count - 1]));
        }
        TRY(sink_conjuncts(plan, &node->children.items[child], below));
    }
    return OK;
}

/* A window passes the conjuncts that keep or drop whole partitions, and an explode those that are
 * not about its items. */
MUST_CHECK static Status sink_past(Plan *plan, PlanNode *node, ExprList conjuncts,
                                   ExprList *stuck) {
    ColumnSet defined = node_defined_set(plan, node);
    ExprList below = {0};
    LIST_EACH (conjunct, &conjuncts) {
        bool passes = node->kind == PLAN_WINDOW ? window_holds_fixed(&node->window, *conjunct)
                                                : !column_set_touches(defined, *conjunct);
        LIST_PUSH(plan->query->arena, passes ? &below : stuck, *conjunct);
    }
    return sink_conjuncts(plan, &node->children.items[0], below);
}

static void add_all(const Plan *plan, ExprList *list, ExprList conjuncts) {
    LIST_EACH (conjunct, &conjuncts) {
        conjuncts_add(plan, list, *conjunct);
    }
}

MUST_CHECK static Status sink_into(Plan *plan, PlanNode **node, ExprList conjuncts,
                                   ExprList *stuck) {
    PlanNode *self = *node;
    switch (self->kind) {
    case PLAN_SCAN:
        add_all(plan, &self->scan.filters, conjuncts);
        return OK;
    case PLAN_FILTER:
        /* It is put back above whatever of the new conjuncts stops at the same place. */
        *stuck = self->filter;
        *node = self->children.items[0];
        return sink_conjuncts(plan, node, conjuncts);
    case PLAN_PROJECT:
        return sink_through(plan, self, self->project, conjuncts, stuck);
    case PLAN_AGGREGATE:
        return sink_through(plan, self, self->aggregate.keys, conjuncts, stuck);
    case PLAN_WINDOW:
    case PLAN_EXPLODE:
        return sink_past(plan, self, conjuncts, stuck);
    case PLAN_JOIN:
        return sink_into_join(plan, node, conjuncts, stuck);
    case PLAN_UNION_ALL:
        return sink_into_union(plan, self, conjuncts);
    default:
        if (self->kind == PLAN_SORT && self->sort.limit == NO_LIMIT) {
            return sink_conjuncts(plan, &self->children.items[0], conjuncts);
        }
        add_all(plan, stuck, conjuncts);
        return OK;
    }
}

/* Those that cannot fail come first, as they may guard the others. */
static PlanNode *filter_here(const Plan *plan, PlanNode *node, ExprList conjuncts) {
    if (conjuncts.count > 0 && node->kind == PLAN_FILTER) {
        add_all(plan, &conjuncts, node->filter);
        node = node->children.items[0];
    }
    ExprList ordered = {0};
    for (int round = 0; round < 2; round++) {
        LIST_EACH (conjunct, &conjuncts) {
            if ((*conjunct)->is_costly == (round == 1)) {
                LIST_PUSH(plan->query->arena, &ordered, *conjunct);
            }
        }
    }
    return tree_filter(plan, node, ordered);
}

Status sink_conjuncts(Plan *plan, PlanNode **node, ExprList conjuncts) {
    ExprList split = {0};
    LIST_EACH (conjunct, &conjuncts) {
        TRY(predicate_split(plan, *conjunct, &split));
    }
    ExprList movable = {0};
    ExprList drawn = {0};
    LIST_EACH (conjunct, &split) {
        if ((*conjunct)->kind == EXPR_CONSTANT) {
            *node = tree_values(plan, tree_columns(plan, *node), NULL, 0);
            return OK;
        }
        LIST_PUSH(plan->query->arena, (*conjunct)->is_volatile ? &drawn : &movable, *conjunct);
    }
    ExprList stuck = {0};
    if (movable.count > 0) {
        TRY(sink_into(plan, node, movable, &stuck));
    }
    add_all(plan, &stuck, drawn);
    *node = filter_here(plan, *node, stuck);
    return OK;
}

Status push_filters(Plan *plan, PlanNode **node) {
    PlanNode *self = *node;
    if (self->kind == PLAN_FILTER) {
        *node = self->children.items[0];
        return sink_conjuncts(plan, node, self->filter);
    }
    return self->kind == PLAN_JOIN ? sink_join_conditions(plan, self) : OK;
}
