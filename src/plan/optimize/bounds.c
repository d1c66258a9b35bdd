/* What is certain about each column's values, and the cheaper arithmetic that this allows. */
#include "base/arena.h"
#include "base/query.h"
#include "base/status.h"
#include "catalog/schema.h"
#include "connector/connector.h"
#include "expr/expr.h"
#include "function/aggregate.h"
#include "plan/columns.h"
#include "plan/optimize/rules.h"
#include "plan/plan.h"
#include "plan/tree.h"
#include "types/type.h"
#include "types/value.h"

#include <stdbool.h>
#include <stddef.h>
#include <string.h>

MUST_CHECK static Status bound_scan(Plan *plan, ScanPlan *scan, bool reads_statistics) {
    const Relation *relation = scan->relation;
    LIST_EACH (column, &scan->columns) {
        if (reads_statistics && column->statistics == NULL &&
            relation->connector->statistics != NULL) {
            ColumnStatistics *statistics = ARENA_NEW(plan->query->arena, ColumnStatistics);
            TRY(relation->connector->statistics(plan->query, relation, column->position,
                                                statistics));
            column->statistics = statistics;
        }
        Bounds *bounds = &plan_column(plan, column->id)->bounds;
        *bounds = column->statistics != NULL ? column->statistics->bounds : (Bounds){0};
        bounds->no_nulls |= !relation->columns[column->position].is_nullable;
    }
    return OK;
}

static void bound_assignments(Plan *plan, AssignmentList assignments) {
    ColumnFacts facts = plan_column_facts(plan);
    LIST_EACH (assignment, &assignments) {
        plan_column(plan, assignment->id)->bounds = expr_bounds(assignment->expr, &facts);
    }
}

static void bound_aggregate(Plan *plan, const AggregatePlan *aggregate) {
    ColumnFacts facts = plan_column_facts(plan);
    bound_assignments(plan, aggregate->keys);
    LIST_EACH (call, &aggregate->calls) {
        const AggregateSignature *signature = &call->signature;
        Bounds argument =
            signature->argument_count == 1 ? expr_bounds(call->arguments[0], &facts) : (Bounds){0};
        bool chooses_one = strcmp(signature->name, "min") == 0 ||
                           strcmp(signature->name, "max") == 0 ||
                           strcmp(signature->name, "any_value") == 0;
        Bounds result = chooses_one ? argument : (Bounds){0};
        bool has_values = aggregate->keys.count > 0 && argument.no_nulls;
        result.no_nulls = signature->never_null || (has_values && signature->combiner != NULL);
        plan_column(plan, call->id)->bounds = result;
    }
}

static void bound_window(Plan *plan, const WindowPlan *window) {
    LIST_EACH (frame, &window->frames) {
        LIST_EACH (call, &frame->calls) {
            plan_column(plan, call->id)->bounds = (Bounds){.no_nulls = call->value == NULL};
        }
        LIST_EACH (call, &frame->aggregates) {
            plan_column(plan, call->id)->bounds = (Bounds){.no_nulls = call->signature.never_null};
        }
    }
}

static void bound_join(Plan *plan, PlanNode *node) {
    for (size_t child = 0; child < 2; child++) {
        if (node_pads_child(node, child)) {
            ColumnList padded = tree_columns(plan, node->children.items[child]);
            LIST_EACH (column, &padded) {
                plan_column(plan, *column)->bounds.no_nulls = false;
            }
        }
    }
    if (node->join.kind == JOIN_MARK) {
        plan_column(plan, node->join.mark)->bounds =
            (Bounds){.no_nulls = node->join.mark_test == NULL};
    }
}

static Bounds bounds_of_either(Layout layout, Bounds left, Bounds right) {
    Bounds result = left.only_nulls ? right : left;
    result.no_nulls = left.no_nulls && right.no_nulls;
    if (left.only_nulls || right.only_nulls) {
        return result;
    }
    result.has_range &= right.has_range;
    if (result.has_range) {
        result.low = value_compare(layout, &left.low, &right.low) < 0 ? left.low : right.low;
        result.high = value_compare(layout, &left.high, &right.high) > 0 ? left.high : right.high;
    }
    return result;
}

static void bound_outputs(Plan *plan, ColumnList outputs, const ColumnList *sources, size_t count) {
    for (size_t index = 0; index < outputs.count; index++) {
        PlanColumn *output = plan_column(plan, outputs.items[index]);
        output->bounds = plan_column(plan, sources[0].items[index])->bounds;
        for (size_t other = 1; other < count; other++) {
            output->bounds =
                bounds_of_either(type_layout(output->type), output->bounds,
                                 plan_column(plan, sources[other].items[index])->bounds);
        }
    }
}

MUST_CHECK static Status bound_node(Plan *plan, PlanNode *node, bool reads_statistics) {
    switch (node->kind) {
    case PLAN_SCAN:
        return bound_scan(plan, &node->scan, reads_statistics);
    case PLAN_PROJECT:
        bound_assignments(plan, node->project);
        break;
    case PLAN_AGGREGATE:
        bound_aggregate(plan, &node->aggregate);
        break;
    case PLAN_WINDOW:
        bound_window(plan, &node->window);
        break;
    case PLAN_JOIN:
        bound_join(plan, node);
        break;
    case PLAN_UNION_ALL:
        bound_outputs(plan, node->outputs, node->union_sources.items, node->union_sources.count);
        break;
    case PLAN_SHARED:
        bound_outputs(plan, node->outputs, &node->shared.sources, 1);
        break;
    default:
        break;
    }
    return OK;
}

Status derive_declared_bounds(Plan *plan, PlanNode **node) {
    return bound_node(plan, *node, false);
}

Status derive_bounds(Plan *plan, PlanNode **node) {
    return bound_node(plan, *node, true);
}

/* An aggregate can take a narrower argument as it is, if its result keeps its type. */
MUST_CHECK static Status narrow_call(Plan *plan, const ColumnFacts *facts, AggregateCall *call) {
    const Expr *argument;
    AggregateCall narrow;
    TRY(expr_narrow(plan->query, call->arguments[0], facts, false, &argument));
    TRY(call_make(plan, call->signature.name, argument, &narrow));
    if (type_equal(narrow.signature.result, call->signature.result)) {
        narrow.id = call->id;
        *call = narrow;
    }
    return OK;
}

Status narrow_expressions(Plan *plan, PlanNode **node) {
    ColumnFacts facts = plan_column_facts(plan);
    ExprSlots slots = node_expr_slots(plan, *node);
    LIST_EACH (slot, &slots) {
        TRY(expr_narrow(plan->query, **slot, &facts, true, *slot));
    }
    if ((*node)->kind == PLAN_AGGREGATE) {
        LIST_EACH (call, &(*node)->aggregate.calls) {
            TRY(call->signature.argument_count == 1 ? narrow_call(plan, &facts, call) : OK);
        }
    }
    return OK;
}
