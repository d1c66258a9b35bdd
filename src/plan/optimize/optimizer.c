#include "plan/optimize/optimizer.h"

#include "base/arena.h"
#include "base/query.h"
#include "base/status.h"
#include "plan/optimize/rules.h"
#include "plan/plan.h"
#include "plan/tree.h"
#include <stdbool.h>
#include <stddef.h>

typedef enum Reach {
    EACH_NODE, /* From the leaves up. */
    EACH_TREE,
    PRUNE,
} Reach;

typedef struct Step {
    Reach reach;
    MUST_CHECK Status (*rule)(Plan *plan, PlanNode **node);
    bool is_optional; /* It only saves time, and enable_optimizer = false leaves it out. */
} Step;

static const Step preparation[] = {
    {EACH_TREE, unnest_subqueries, .is_optional = false},
    {.reach = PRUNE},
    {EACH_NODE, derive_declared_bounds, .is_optional = false},
};

static const Step improvement[] = {
    {EACH_NODE, expand_distinct_calls, .is_optional = false},
    {EACH_NODE, inline_subplan, .is_optional = true},
    {.reach = PRUNE},
    {EACH_TREE, drop_unseen_sorts, .is_optional = true},
    {EACH_NODE, push_limit, .is_optional = true},
    {EACH_TREE, float_projections, .is_optional = true},
    {EACH_NODE, derive_bounds, .is_optional = true},
    {EACH_NODE, push_filters, .is_optional = false},
    /* Outer joins that have become inner ones pad nothing any more. */
    {EACH_NODE, derive_bounds, .is_optional = true},
    {EACH_NODE, simplify_aggregate, .is_optional = true},
    {EACH_TREE, float_projections, .is_optional = true},
    {.reach = PRUNE},
    {EACH_TREE, order_joins, .is_optional = false},
    {EACH_NODE, aggregate_before_join, .is_optional = true},
    {EACH_NODE, derive_bounds, .is_optional = true},
    {EACH_NODE, narrow_expressions, .is_optional = true},
    {EACH_NODE, extract_join_keys, .is_optional = false},
    {.reach = PRUNE},
};

MUST_CHECK static Status apply(Plan *plan, const Step *step, PlanNode **node) {
    TRY(query_check(plan->query));
    for (size_t child = 0; step->reach == EACH_NODE && child < (*node)->children.count; child++) {
        TRY(apply(plan, step, &(*node)->children.items[child]));
    }
    return step->rule(plan, node);
}

MUST_CHECK static Status run_steps(Plan *plan, const Step *steps, size_t step_count) {
    for (const Step *step = steps; step < steps + step_count; step++) {
        if (step->reach == PRUNE) {
            prune_columns(plan);
        } else if (!step->is_optional || plan->query->settings->enable_optimizer) {
            SubplanList subplans = list_subplans(plan);
            LIST_EACH (subplan, &subplans) {
                TRY(apply(plan, step, &(*subplan)->root));
            }
            TRY(apply(plan, step, &plan->root));
        }
    }
    return OK;
}

Status optimize(Plan *plan) {
    TRY(run_steps(plan, preparation, COUNT_OF(preparation)));
    /* What a client is told about a result must not change with the data. */
    LIST_EACH (result, &plan->results) {
        result->is_nullable = !plan_column(plan, result->id)->bounds.no_nulls;
    }
    TRY(run_steps(plan, improvement, COUNT_OF(improvement)));
    plan->shared_count = list_subplans(plan).count;
    return query_check(plan->query);
}
