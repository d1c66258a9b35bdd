/* Which subplans are worth sharing, and which of their rows. */
#include "base/arena.h"
#include "base/query.h"
#include "base/status.h"
#include "expr/expr.h"
#include "plan/optimize/pushdown.h"
#include "plan/optimize/rules.h"
#include "plan/plan.h"
#include "plan/tree.h"

#include <stdbool.h>
#include <stddef.h>

enum {
    COPIED_NODES_MAX = 16
};

static void find_subplans(Arena *arena, const PlanNode *node, SubplanList *list) {
    LIST_EACH (child, &node->children) {
        find_subplans(arena, *child, list);
    }
    if (node->kind != PLAN_SHARED) {
        return;
    }
    SharedSubplan *subplan = node->shared.subplan;
    if (subplan->number >= list->count || list->items[subplan->number] != subplan) {
        find_subplans(arena, subplan->root, list);
        subplan->number = list->count;
        subplan->reader_count = 0;
        LIST_PUSH(arena, list, subplan);
    }
    subplan->reader_count++;
}

SubplanList list_subplans(Plan *plan) {
    SubplanList list = {0};
    find_subplans(plan->query->arena, plan->root, &list);
    return list;
}

/* Scanning again costs less than keeping the rows, and lets each reader's filters reach the scan.
 */
static bool only_scans(const PlanNode *node, size_t *node_count) {
    LIST_EACH (child, &node->children) {
        if (!only_scans(*child, node_count)) {
            return false;
        }
    }
    return ++*node_count <= COPIED_NODES_MAX &&
           (node->kind == PLAN_SCAN || node->kind == PLAN_FILTER || node->kind == PLAN_PROJECT ||
            node->kind == PLAN_UNION_ALL);
}

/* So does making one join of such inputs twice, as it can give far more rows than it reads. */
static bool is_cheap(const SharedSubplan *subplan) {
    const PlanNode *node = subplan->root;
    size_t node_count = 0;
    for (; node->kind == PLAN_FILTER || node->kind == PLAN_PROJECT; node_count++) {
        node = node->children.items[0];
    }
    if (node->kind != PLAN_JOIN || subplan->reader_count > 2) {
        return only_scans(node, &node_count);
    }
    return only_scans(node->children.items[0], &node_count) &&
           only_scans(node->children.items[1], &node_count);
}

Status inline_subplan(Plan *plan, PlanNode **node) {
    if ((*node)->kind != PLAN_SHARED) {
        return OK;
    }
    const SharedSubplan *subplan = (*node)->shared.subplan;
    ColumnList sources = (*node)->shared.sources;
    PlanNode *root = subplan->root;
    if (subplan->reader_count > 1) {
        if (!is_cheap(subplan) || tree_is_volatile(plan, root)) {
            return OK;
        }
        TRY(tree_copy(plan, subplan->root, &sources, &root));
    }
    *node = tree_project(plan, root, substitution_between(plan, (*node)->outputs, sources));
    return OK;
}

/* Adds the filter of each reader below `node` to its subplan's entry in `demands`. */
MUST_CHECK static Status collect_demands(const Plan *plan, const PlanNode *node,
                                         ExprList *demands) {
    const PlanNode *reader = node->kind == PLAN_FILTER ? node->children.items[0] : NULL;
    if (reader == NULL || reader->kind != PLAN_SHARED) {
        LIST_EACH (child, &node->children) {
            TRY(collect_demands(plan, *child, demands));
        }
        return OK;
    }
    const Expr *demand;
    TRY(expr_logic(plan->query, EXPR_AND, node->filter.items, node->filter.count, &demand));
    TRY(substitute(plan, substitution_between(plan, reader->outputs, reader->shared.sources),
                   &demand));
    if (!demand->is_volatile) {
        LIST_PUSH(plan->query->arena, &demands[reader->shared.subplan->number], demand);
    }
    return OK;
}

Status filter_subplans(Plan *plan) {
    SubplanList subplans = list_subplans(plan);
    ExprList *demands = ARENA_ARRAY(plan->query->arena, ExprList, subplans.count);
    TRY(collect_demands(plan, plan->root, demands));
    for (size_t number = subplans.count; number-- > 0;) {
        SharedSubplan *subplan = subplans.items[number];
        if (demands[number].count == subplan->reader_count) {
            const Expr *any;
            TRY(expr_logic(plan->query, EXPR_OR, demands[number].items, demands[number].count,
                           &any));
            TRY(sink_conjuncts(plan, &subplan->root, (ExprList){.items = &any, .count = 1}));
        }
        TRY(collect_demands(plan, subplan->root, demands));
    }
    return OK;
}
