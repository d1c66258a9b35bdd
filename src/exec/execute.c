#include "exec/execute.h"

#include "base/arena.h"
#include "base/current_query.h"
#include "base/pool.h"
#include "base/query.h"
#include "base/settings.h"
#include "base/status.h"
#include "connector/connector.h"
#include "exec/flow/hints.h"
#include "exec/flow/operator.h"
#include "exec/flow/outbox.h"
#include "exec/flow/projector.h"
#include "exec/operators.h"
#include "expr/expr.h"
#include "plan/plan.h"
#include "types/type.h"
#include "vector/vector.h"

#include <stddef.h>
#include <stdint.h>

enum {
    /* What a table's slots, slack and strings add to the values of a row that is kept. */
    ROW_OVERHEAD_BYTES = 24,
    STRING_GUESS_BYTES = 32,
    ENCODED_VALUE_BYTES = 4,
};

MUST_CHECK static Status run_operator(Operator *op) {
    static Status (*const operators[])(Operator *) = {
        [PLAN_SCAN] = run_scan,
        [PLAN_FILTER] = run_filter,
        [PLAN_PROJECT] = run_project,
        [PLAN_JOIN] = run_join,
        [PLAN_AGGREGATE] = run_aggregate,
        [PLAN_SORT] = run_sort,
        [PLAN_LIMIT] = run_limit,
        [PLAN_UNION_ALL] = run_union_all,
        [PLAN_SHARED] = run_shared,
        [PLAN_WRITE] = run_write,
        [PLAN_VALIDATE] = run_validate,
        [PLAN_WINDOW] = run_window,
        [PLAN_EXPLODE] = run_explode,
        [PLAN_RECURSION] = run_recursion,
        [PLAN_WORKING_TABLE] = run_working_table,
    };
    return operators[op->node->kind](op);
}

MUST_CHECK static Status discard(void *context, size_t slot, const Batch *batch) {
    (void)context;
    (void)slot;
    (void)batch;
    return OK;
}

MUST_CHECK static Status post(void *context, size_t slot, const Batch *batch) {
    return outbox_push(context, slot, batch);
}

static Consumer result_consumer(Execution *execution, const ExecuteOptions *options) {
    if (options->deliver == NULL) {
        return (Consumer){.consume = discard};
    }
    Plan *plan = execution->plan;
    Operator top = {.execution = execution, .query = plan->query, .arena = execution->arena};
    ColumnList results = {0};
    LIST_EACH (result, &plan->results) {
        LIST_PUSH(top.arena, &results, result->id);
    }
    Outbox *outbox = outbox_create(top.arena, plan->query->budget, options, results.count);
    return projector_consumer(projector_of_columns(&top, &results, &plan->root->outputs),
                              (Consumer){.consume = post, .context = outbox, .outbox = outbox});
}

static size_t count_slots(const Query *query) {
    size_t allowed = (size_t)query->settings->thread_count;
    size_t available = pool_thread_count(query->pool);
    return allowed == 0 ? available : LESSER(allowed, available);
}

Status execute_plan(Plan *plan, const ExecuteOptions *options) {
    /* A synchronous view's plan has a query of its own, and runs for the statement that commits. */
    CURRENT_QUERY(current_query() != NULL ? current_query() : plan->query);
    CLEANUP(arena_cleanup) Arena *arena = arena_create(plan->query->budget);
    Execution execution = {.plan = plan,
                           .slot_count = count_slots(plan->query),
                           .is_profiled = options->profile,
                           .run = run_operator,
                           .arena = arena,
                           .shared = ARENA_ARRAY(arena, SharedRows, plan->shared_count)};
    execution.arrivals = ARENA_ARRAY(arena, uint64_t, execution.slot_count);
    Consumer consumer = result_consumer(&execution, options);
    return execution_run(&execution, NULL, plan->root, consumer, (Hints){0});
}

static double rows_bytes(const Plan *plan, const PlanNode *node, double row_count) {
    size_t row_bytes = ROW_OVERHEAD_BYTES;
    LIST_EACH (column, &node->outputs) {
        Layout layout = type_layout(plan->columns.items[*column].type);
        row_bytes += layout_bytes(layout) + (layout == LAYOUT_STRING ? STRING_GUESS_BYTES : 0);
    }
    return row_count * (double)row_bytes;
}

static double own_bytes(const Plan *plan, const PlanNode *node) {
    switch (node->kind) {
    case PLAN_SCAN:
        return LESSER(node->scan.relation->row_count, MORSEL_ROWS_MAX) *
               (double)(node->scan.columns.count * ENCODED_VALUE_BYTES);
    case PLAN_JOIN:
        return rows_bytes(plan, node->children.items[1], node->children.items[1]->estimated_rows);
    case PLAN_WINDOW:
    case PLAN_WRITE:
        return rows_bytes(plan, node->children.items[0], node->children.items[0]->estimated_rows);
    case PLAN_AGGREGATE:
    case PLAN_SORT:
    case PLAN_SHARED:
        return rows_bytes(plan, node, node->estimated_rows);
    default:
        return 0;
    }
}

/* `seen` marks the shared subplans that have been counted. */
static double tree_bytes(const Plan *plan, const PlanNode *node, bool *seen) {
    double total_bytes = own_bytes(plan, node);
    if (node->kind == PLAN_SHARED && !seen[node->shared.subplan->number]) {
        seen[node->shared.subplan->number] = true;
        total_bytes += tree_bytes(plan, node->shared.subplan->root, seen);
    }
    LIST_EACH (child, &node->children) {
        total_bytes += tree_bytes(plan, *child, seen);
    }
    return total_bytes;
}

size_t execute_estimate_bytes(const Plan *plan) {
    bool *seen = ARENA_ARRAY(plan->query->arena, bool, plan->shared_count);
    double total_bytes = tree_bytes(plan, plan->root, seen);
    return total_bytes < (double)INT64_MAX ? (size_t)total_bytes : (size_t)INT64_MAX;
}
