/* Dissolves projections into the expressions that read them, so that derived tables do not stand
 * between joins, and what a result shows is computed only for the rows that reach it. */
#include "base/arena.h"
#include "base/query.h"
#include "base/status.h"
#include "expr/expr.h"
#include "plan/columns.h"
#include "plan/optimize/rules.h"
#include "plan/plan.h"
#include "plan/tree.h"

#include <stdbool.h>
#include <stddef.h>

/* Computes above `*node` the floating assignments whose columns are in `columns`, or all of them
 * if that is NULL. One that only renames a column may float on wherever it is. */
static void settle(const Plan *plan, PlanNode **node, AssignmentList *floating,
                   const ColumnSet *columns) {
    AssignmentList settled = {0};
    AssignmentList rest = {0};
    LIST_EACH (assignment, floating) {
        bool settles = assignment->expr->kind != EXPR_COLUMN &&
                       (columns == NULL || column_set_has(*columns, assignment->id));
        LIST_PUSH(plan->query->arena, settles ? &settled : &rest, *assignment);
    }
    *node = tree_project(plan, *node, settled);
    *floating = rest;
}

static bool holds_everything_down(const PlanNode *node, size_t child) {
    bool is_full_sort = node->kind == PLAN_SORT && node->sort.limit == NO_LIMIT;
    bool is_joined_total = node->kind == PLAN_JOIN && tree_is_one_row(node->children.items[child]);
    return node_pads_child(node, child) || is_full_sort || is_joined_total ||
           node->kind == PLAN_WINDOW || node->kind == PLAN_EXPLODE;
}

static PlanNode *dissolve(const Plan *plan, PlanNode *project, AssignmentList *floating) {
    AssignmentList kept = {0};
    LIST_EACH (assignment, &project->project) {
        const Expr *expr = assignment->expr;
        bool stays = expr->is_volatile || expr->node_count > INLINED_NODES_MAX;
        LIST_PUSH(plan->query->arena, stays ? &kept : floating, *assignment);
    }
    return tree_project(plan, project->children.items[0], kept);
}

/* Leaves in `*floating` the columns that `*node` no longer gives, and how to compute them. */
MUST_CHECK static Status float_up(const Plan *plan, PlanNode **node, AssignmentList *floating) {
    TRY(query_check(plan->query));
    PlanNode *self = *node;
    ColumnSlots inputs = node_input_slots(plan, self);
    ColumnSet named = {0};
    LIST_EACH (slot, &inputs) {
        column_set_add(plan, &named, **slot);
    }
    AssignmentList readable = {0};
    *floating = (AssignmentList){0};
    for (size_t index = 0; index < self->children.count; index++) {
        PlanNode **child = &self->children.items[index];
        AssignmentList below;
        TRY(float_up(plan, child, &below));
        settle(plan, child, &below, holds_everything_down(self, index) ? NULL : &named);
        LIST_EACH (assignment, &below) {
            LIST_PUSH(plan->query->arena, &readable, *assignment);
            if (node_passes_child(self, index) && self->kind != PLAN_WRITE) {
                LIST_PUSH(plan->query->arena, floating, *assignment);
            }
        }
    }
    TRY(node_substitute(plan, readable, self));
    if (self->kind == PLAN_PROJECT) {
        *node = dissolve(plan, self, floating);
    }
    return OK;
}

Status float_projections(Plan *plan, PlanNode **root) {
    AssignmentList floating;
    TRY(float_up(plan, root, &floating));
    *root = tree_project(plan, *root, floating);
    if (root == &plan->root) {
        LIST_EACH (result, &plan->results) {
            const Expr *value = substitution_find(floating, result->id);
            result->id = value != NULL && value->kind == EXPR_COLUMN ? value->column : result->id;
        }
    }
    return OK;
}
