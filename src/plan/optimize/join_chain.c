/* A run of joins too long for one graph is ordered piece by piece, each piece with all those below
 * it as one input. So that no piece needs a cross product, the run is first made a chain in which
 * each input has a condition with those before it. */
#include "base/arena.h"
#include "base/query.h"
#include "base/status.h"
#include "expr/expr.h"
#include "plan/columns.h"
#include "plan/optimize/join_graph.h"
#include "plan/optimize/rules.h"
#include "plan/plan.h"
#include "plan/tree.h"

#include <stdbool.h>
#include <stddef.h>

typedef struct ChainInput {
    PlanNode *node;
    ColumnSet columns;
    bool is_joined;
} ChainInput;

typedef struct ChainCondition {
    const Expr *expr; /* NULL once it is placed. */
    LIST(ChainInput *) reads;
} ChainCondition;

typedef struct Chain {
    Plan *plan;
    LIST(ChainInput) inputs;
    LIST(ChainCondition) conditions;
} Chain;

static size_t count_inputs(const PlanNode *node) {
    if (!join_graph_takes(node)) {
        return 1;
    }
    size_t count = count_inputs(node->children.items[0]);
    if (node->kind == PLAN_JOIN) {
        count += node->join.kind == JOIN_INNER ? count_inputs(node->children.items[1]) : 1;
    }
    return count;
}

static PlanNode *make_chain(Plan *plan, PlanNode *root);

static void take_apart(Chain *chain, PlanNode *node) {
    Arena *arena = chain->plan->query->arena;
    bool is_in_run = join_graph_takes(node);
    if (!is_in_run || (node->kind == PLAN_JOIN && node->join.kind != JOIN_INNER)) {
        if (is_in_run) {
            node->children.items[0] = make_chain(chain->plan, node->children.items[0]);
        }
        LIST_PUSH(arena, &chain->inputs, {node, tree_column_set(chain->plan, node), false});
        return;
    }
    LIST_EACH (child, &node->children) {
        take_apart(chain, *child);
    }
    ExprList conditions = node->kind == PLAN_FILTER ? node->filter : node->join.conditions;
    LIST_EACH (condition, &conditions) {
        LIST_PUSH(arena, &chain->conditions, {.expr = *condition});
    }
}

/* Counts the inputs that the condition still waits for, and gives one of them. */
static size_t count_awaited(const ChainCondition *condition, ChainInput **out) {
    size_t count = 0;
    LIST_EACH (input, &condition->reads) {
        if (!(*input)->is_joined) {
            *out = *input;
            count++;
        }
    }
    return count;
}

/* Prefers one that an equality leads to, then any other condition. NULL when all are joined. */
static ChainInput *choose_next(const Chain *chain) {
    ChainInput *next = NULL;
    LIST_EACH (condition, &chain->conditions) {
        ChainInput *awaited = NULL;
        if (condition->reads.count > 1 && count_awaited(condition, &awaited) == 1) {
            if (conjunct_as_key(condition->expr, awaited->columns, &(JoinKey){0})) {
                return awaited;
            }
            next = awaited;
        }
    }
    LIST_EACH (input, &chain->inputs) {
        next = next == NULL && !input->is_joined ? input : next;
    }
    return next;
}

static ExprList take_ready_conditions(const Chain *chain) {
    ExprList ready = {0};
    LIST_EACH (condition, &chain->conditions) {
        if (condition->expr != NULL && count_awaited(condition, &(ChainInput *){NULL}) == 0) {
            LIST_PUSH(chain->plan->query->arena, &ready, condition->expr);
            condition->expr = NULL;
        }
    }
    return ready;
}

static PlanNode *make_chain(Plan *plan, PlanNode *root) {
    Chain chain = {.plan = plan};
    take_apart(&chain, root);
    LIST_EACH (condition, &chain.conditions) {
        LIST_EACH (input, &chain.inputs) {
            if (column_set_touches(input->columns, condition->expr)) {
                LIST_PUSH(plan->query->arena, &condition->reads, input);
            }
        }
    }
    PlanNode *joined = NULL;
    for (ChainInput *next; (next = choose_next(&chain)) != NULL;) {
        next->is_joined = true;
        ExprList ready = take_ready_conditions(&chain);
        joined = joined == NULL ? tree_filter(plan, next->node, ready)
                                : tree_join(plan, JOIN_INNER, joined, next->node, ready);
    }
    return joined;
}

Status chain_long_run(Plan *plan, PlanNode **root) {
    if (count_inputs(*root) > JOIN_INPUTS_MAX) {
        *root = make_chain(plan, *root);
    }
    return tree_check_height(plan, *root);
}
