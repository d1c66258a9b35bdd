/* Sorts that nobody would notice, and limits that spare work below them. */
#include "base/arena.h"
#include "base/int128.h"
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
#include <stdint.h>

enum {
    RANK_LIMIT_MAX = 4096
};

static bool keeps_order(const PlanNode *node) {
    return node->kind == PLAN_FILTER || node->kind == PLAN_PROJECT || node->kind == PLAN_LIMIT ||
           node->kind == PLAN_VALIDATE || node->kind == PLAN_WRITE;
}

const PlanNode *find_ordering_sort(const PlanNode *node) {
    while (keeps_order(node)) {
        node = node->children.items[0];
    }
    return node->kind == PLAN_SORT ? node : NULL;
}

static PlanNode *drop_sorts(PlanNode *node, bool is_order_seen) {
    if (node->kind == PLAN_SORT && !is_order_seen) {
        return drop_sorts(node->children.items[0], false);
    }
    LIST_EACH (child, &node->children) {
        *child =
            drop_sorts(*child, node->kind == PLAN_LIMIT || (is_order_seen && keeps_order(node)));
    }
    return node;
}

Status drop_unseen_sorts(Plan *plan, PlanNode **root) {
    *root = drop_sorts(*root, root == &plan->root);
    return OK;
}

/* Each branch of a union can contribute no more than its own first rows. */
MUST_CHECK static Status sort_branches(Plan *plan, PlanNode *sort) {
    PlanNode *branches = sort->children.items[0];
    for (size_t index = 0; index < branches->children.count; index++) {
        PlanNode **branch = &branches->children.items[index];
        *branch = tree_node(plan, PLAN_SORT, *branch);
        (*branch)->sort.limit = sort->sort.limit;
        LIST_EACH (key, &sort->sort.keys) {
            LIST_PUSH(plan->query->arena, &(*branch)->sort.keys, *key);
        }
        ColumnList sources = branches->union_sources.items[index];
        TRY(node_substitute(plan, substitution_between(plan, branches->outputs, sources), *branch));
    }
    return OK;
}

Status push_limit(Plan *plan, PlanNode **node) {
    if ((*node)->kind != PLAN_LIMIT || (*node)->limit.partition.count > 0) {
        return OK;
    }
    LimitPlan limit = (*node)->limit;
    if (limit.count == 0) {
        *node = tree_values(plan, tree_columns(plan, *node), NULL, 0);
        return OK;
    }
    PlanNode *sort = (*node)->children.items[0];
    while (sort->kind == PLAN_PROJECT) {
        sort = sort->children.items[0];
    }
    if (sort->kind != PLAN_SORT || limit.count >= NO_LIMIT - limit.offset) {
        return OK;
    }
    sort->sort.limit = LESSER(sort->sort.limit, limit.offset + limit.count);
    if (limit.offset == 0) {
        *node = (*node)->children.items[0];
    }
    return sort->children.items[0]->kind == PLAN_UNION_ALL ? sort_branches(plan, sort) : OK;
}

/* The highest number that `conjunct` lets the column have, or zero if it sets no useful limit. */
static uint64_t highest_rank(const Expr *conjunct, ColumnId column) {
    if (conjunct->kind != EXPR_COMPARE || conjunct->operands[0]->kind != EXPR_COLUMN ||
        conjunct->operands[0]->column != column || conjunct->operands[1]->kind != EXPR_CONSTANT ||
        (conjunct->comparison != COMPARE_EQUAL && conjunct->comparison != COMPARE_LESS &&
         conjunct->comparison != COMPARE_LESS_EQUAL)) {
        return 0;
    }
    Int128 highest = conjunct->operands[1]->value.integer - (conjunct->comparison == COMPARE_LESS);
    return highest > 0 && highest <= RANK_LIMIT_MAX ? (uint64_t)highest : 0;
}

Status limit_ranks(Plan *plan, PlanNode **node) {
    (void)plan;
    PlanNode *child = (*node)->kind == PLAN_FILTER ? (*node)->children.items[0] : NULL;
    if (child == NULL || child->kind != PLAN_WINDOW || child->window.order.count == 0) {
        return OK;
    }
    uint64_t limit = 0;
    LIST_EACH (frame, &child->window.frames) {
        if (frame->aggregates.count > 0) {
            return OK;
        }
        LIST_EACH (call, &frame->calls) {
            /* These three do not depend on later rows. */
            if (call->function > WINDOW_DENSE_RANK) {
                return OK;
            }
            LIST_EACH (conjunct, &(*node)->filter) {
                limit = limit == 0 && call->function != WINDOW_DENSE_RANK
                            ? highest_rank(*conjunct, call->id)
                            : limit;
            }
        }
    }
    child->window.rank_limit = limit;
    return OK;
}
