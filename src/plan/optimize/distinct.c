/* Rewrites DISTINCT aggregates as plain ones over the distinct values. */
#include "base/arena.h"
#include "base/query.h"
#include "base/status.h"
#include "expr/expr.h"
#include "function/aggregate.h"
#include "plan/optimize/rules.h"
#include "plan/plan.h"
#include "plan/tree.h"
#include "types/type.h"

#include <stdbool.h>
#include <stddef.h>

Status add_combiner(Plan *plan, AggregateCallList *calls, const AggregateCall *whole,
                    const Expr *part) {
    AggregateCall combiner;
    TRY(call_make(plan, whole->signature.combiner, part, &combiner));
    ASSERT(type_equal(combiner.signature.result, whole->signature.result));
    combiner.id = whole->id;
    LIST_PUSH(plan->query->arena, calls, combiner);
    return OK;
}

/* The arguments but for an order key. */
static size_t value_count(const AggregateCall *call) {
    return call->signature.argument_count - call->signature.is_ordered;
}

/* Whether both are plain, or both see the same distinct values. */
static bool see_same_rows(const AggregateCall *left, const AggregateCall *right) {
    if (!left->is_distinct || !right->is_distinct) {
        return left->is_distinct == right->is_distinct;
    }
    bool is_same = value_count(left) == value_count(right) &&
                   left->distinct_with.count == right->distinct_with.count;
    for (size_t index = 0; is_same && index < value_count(left); index++) {
        is_same = expr_equal(left->arguments[index], right->arguments[index]);
    }
    LIST_EACH (value, &left->distinct_with) {
        is_same = is_same && conjuncts_have(right->distinct_with, *value);
    }
    return is_same;
}

/* Groups by the keys and the distinct values first. Plain calls are computed in parts on the way.
 */
MUST_CHECK static Status aggregate_twice(Plan *plan, PlanNode *upper) {
    PlanNode *lower = tree_node(plan, PLAN_AGGREGATE, upper->children.items[0]);
    AssignmentList *keys = &lower->aggregate.keys;
    upper->children.items[0] = lower;
    LIST_EACH (key, &upper->aggregate.keys) {
        key->expr = plan_read(plan, plan_assign(plan, keys, key->expr));
    }
    AggregateCallList calls = {0};
    LIST_EACH (call, &upper->aggregate.calls) {
        if (!call->is_distinct) {
            TRY(add_combiner(plan, &calls, call, call_add(plan, &lower->aggregate.calls, *call)));
            continue;
        }
        AggregateCall plain = {.id = call->id, .signature = call->signature};
        for (size_t index = 0; index < value_count(call); index++) {
            const Expr *argument = call->arguments[index];
            bool is_setting = index > 0 && argument->kind == EXPR_CONSTANT;
            plain.arguments[index] =
                is_setting ? argument : plan_read(plan, plan_assign(plan, keys, argument));
        }
        if (call->signature.is_ordered) {
            /* A value stands where its first row does. */
            size_t last = value_count(call);
            TRY(call_apply(plan, &lower->aggregate.calls, "min", call->arguments[last],
                           &plain.arguments[last]));
        }
        LIST_EACH (other, &call->distinct_with) {
            plan_assign(plan, keys, *other);
        }
        LIST_PUSH(plan->query->arena, &calls, plain);
    }
    upper->aggregate.calls = calls;
    return OK;
}

/* Joins to `*joined` an aggregate like `model`, whose keys it has, that computes `calls`. */
MUST_CHECK static Status join_aggregate(Plan *plan, PlanNode model, AggregateCallList calls,
                                        PlanNode **joined) {
    ColumnList results = {0};
    LIST_EACH (key, &model.aggregate.keys) {
        LIST_PUSH(plan->query->arena, &results, key->id);
    }
    LIST_EACH (call, &calls) {
        LIST_PUSH(plan->query->arena, &results, call->id);
    }
    model.aggregate.calls = calls;
    ColumnList copies = results;
    PlanNode *copy;
    TRY(tree_copy(plan, &model, &copies, &copy));
    TRY(expand_distinct_calls(plan, &copy));

    ExprList conditions = {0};
    AssignmentList renames = {0};
    for (size_t index = 0; index < results.count; index++) {
        const Expr *copied = plan_read(plan, copies.items[index]);
        if (index < model.aggregate.keys.count) {
            TRY(conjuncts_add_comparison(plan, &conditions, COMPARE_NULL_SAFE_EQUAL,
                                         plan_read(plan, results.items[index]), copied));
        } else {
            LIST_PUSH(plan->query->arena, &renames, {results.items[index], copied});
        }
    }
    *joined = tree_project(plan, tree_join(plan, JOIN_INNER, *joined, copy, conditions), renames);
    return tree_check_height(plan, *joined);
}

/* Moves out of `*calls` those that see the same rows as the first. */
static AggregateCallList take_alike(const Plan *plan, AggregateCallList *calls) {
    AggregateCallList alike = {0};
    AggregateCallList rest = {0};
    LIST_EACH (call, calls) {
        LIST_PUSH(plan->query->arena, see_same_rows(calls->items, call) ? &alike : &rest, *call);
    }
    *calls = rest;
    return alike;
}

/* One aggregate for each set of distinct values, all over the same rows, joined on their keys. */
MUST_CHECK static Status aggregate_apart(Plan *plan, PlanNode **node) {
    PlanNode *first = *node;
    PlanNode **input = &first->children.items[0];
    AssignmentList drawn = {0};
    LIST_EACH (key, &first->aggregate.keys) {
        if (key->expr->is_volatile) {
            key->expr = plan_read(plan, plan_assign(plan, &drawn, key->expr));
        }
    }
    *input = tree_project(plan, *input, drawn);
    TRY(tree_share(plan, input));
    AggregateCallList rest = first->aggregate.calls;
    first->aggregate.calls = take_alike(plan, &rest);
    while (rest.count > 0) {
        TRY(join_aggregate(plan, *first, take_alike(plan, &rest), node));
    }
    return first->aggregate.calls.items[0].is_distinct ? aggregate_twice(plan, first) : OK;
}

Status expand_distinct_calls(Plan *plan, PlanNode **node) {
    if ((*node)->kind != PLAN_AGGREGATE) {
        return OK;
    }
    const AggregateCall *distinct = NULL;
    bool fit_together = true;
    LIST_EACH (call, &(*node)->aggregate.calls) {
        distinct = distinct == NULL && call->is_distinct ? call : distinct;
        fit_together &=
            call->is_distinct ? see_same_rows(distinct, call) : call->signature.combiner != NULL;
    }
    if (distinct == NULL) {
        return OK;
    }
    return fit_together ? aggregate_twice(plan, *node) : aggregate_apart(plan, node);
}
