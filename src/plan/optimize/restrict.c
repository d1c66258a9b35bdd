/* When one side of a join has few keys and the other does much work for each key, as a correlated
 * aggregate does, that work is restricted to the keys at hand by a semi join below it. This is for
 * the places that the executor's own join filters do not reach. */
#include "base/arena.h"
#include "base/query.h"
#include "base/status.h"
#include "expr/expr.h"
#include "plan/columns.h"
#include "plan/optimize/estimate.h"
#include "plan/optimize/rules.h"
#include "plan/plan.h"
#include "plan/tree.h"

#include <math.h>
#include <stdbool.h>
#include <stddef.h>

static const double ROWS_SPARED_MIN = 4096;
static const double KEY_SHARE_MAX = 0.125;

typedef LIST(JoinKey) KeyList;

/* The lowest node of the large side at which some of the keys can be computed. */
typedef struct Place {
    PlanNode **node;
    KeyList keys; /* Their left is over that node. */
    bool is_under_aggregate;
    bool is_under_limit;
} Place;

/* Rewrites a key over the node's child, if dropping rows by it there drops the same rows here. */
MUST_CHECK static Status lower_key(const Plan *plan, const PlanNode *node, const Expr **key) {
    ColumnSet allowed = {0};
    if (node->kind == PLAN_AGGREGATE) {
        LIST_EACH (grouped, &node->aggregate.keys) {
            column_set_add(plan, &allowed, grouped->id);
        }
    } else if (node->kind == PLAN_LIMIT) {
        allowed = column_set_of(plan, node->limit.partition);
    }
    bool passes_all = node->kind == PLAN_PROJECT || node->kind == PLAN_FILTER ||
                      (node->kind == PLAN_SORT && node->sort.limit == NO_LIMIT) ||
                      (node->kind == PLAN_WINDOW && window_holds_fixed(&node->window, *key));
    if (!passes_all && !column_set_covers(allowed, *key)) {
        *key = NULL;
    } else if (node->kind == PLAN_AGGREGATE || node->kind == PLAN_PROJECT) {
        TRY(substitute(plan, node->kind == PLAN_PROJECT ? node->project : node->aggregate.keys,
                       key));
    }
    return OK;
}

MUST_CHECK static Status descend(const Plan *plan, Place *place) {
    PlanNode *node = *place->node;
    KeyList lowered = {0};
    LIST_EACH (key, &place->keys) {
        JoinKey below = *key;
        TRY(lower_key(plan, node, &below.left));
        if (below.left != NULL && !below.left->is_volatile && below.left->reads_columns) {
            LIST_PUSH(plan->query->arena, &lowered, below);
        }
    }
    if (lowered.count == 0) {
        return OK;
    }
    place->node = &node->children.items[0];
    place->keys = lowered;
    place->is_under_aggregate |= node->kind == PLAN_AGGREGATE || node->kind == PLAN_WINDOW;
    place->is_under_limit |= node->kind == PLAN_LIMIT;
    return descend(plan, place);
}

static bool is_worthwhile(const Plan *plan, const Place *place, PlanNode *small, bool is_built) {
    bool is_filtered = false;
    double share = 1;
    LIST_EACH (key, &place->keys) {
        double present = estimate_groups(plan, small, (ExprList){.items = &key->right, .count = 1});
        share = fmin(share, present / estimate_domain(plan, key->left, *place->node));
        is_filtered |= !is_built && !place->is_under_limit && estimate_takes_filter(key->left);
    }
    double rows = (*place->node)->estimated_rows;
    return (is_built || place->is_under_aggregate || place->is_under_limit) && !is_filtered &&
           share <= KEY_SHARE_MAX && rows >= ROWS_SPARED_MIN &&
           small->estimated_rows <= rows * KEY_SHARE_MAX;
}

MUST_CHECK static Status add_semi_join(Plan *plan, Place place, PlanNode **small) {
    TRY(tree_share(plan, small));
    ColumnList columns = (*small)->outputs;
    PlanNode *reader;
    TRY(tree_copy(plan, *small, &columns, &reader));
    AssignmentList renames = substitution_between(plan, (*small)->outputs, columns);
    ExprList conditions = {0};
    LIST_EACH (key, &place.keys) {
        TRY(substitute(plan, renames, &key->right));
        TRY(conjuncts_add_comparison(plan, &conditions,
                                     key->nulls_match ? COMPARE_NULL_SAFE_EQUAL : COMPARE_EQUAL,
                                     key->left, key->right));
    }
    *place.node = tree_join(plan, JOIN_SEMI, *place.node, reader, conditions);
    estimate_node(plan, *place.node, false);
    return OK;
}

Status restrict_to_keys(Plan *plan, PlanNode **node) {
    PlanNode *join = *node;
    for (size_t large = 0; join->kind == PLAN_JOIN && large < 2; large++) {
        if (!node_ignores_unmatched(join, large)) {
            continue;
        }
        Place place = {.node = &join->children.items[large]};
        ColumnSet columns = tree_column_set(plan, *place.node);
        LIST_EACH (condition, &join->join.conditions) {
            JoinKey key;
            if (conjunct_as_key(*condition, columns, &key)) {
                LIST_PUSH(plan->query->arena, &place.keys, key);
            }
        }
        TRY(descend(plan, &place));
        PlanNode **small = &join->children.items[1 - large];
        if (is_worthwhile(plan, &place, *small, large == 1)) {
            return add_semi_join(plan, place, small);
        }
    }
    return OK;
}
