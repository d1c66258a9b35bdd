/* Gives an aggregate fewer keys and calls, and computes what it loses from those that remain. */
#include "base/arena.h"
#include "base/query.h"
#include "base/status.h"
#include "connector/connector.h"
#include "expr/expr.h"
#include "function/aggregate.h"
#include "plan/columns.h"
#include "plan/optimize/predicates.h"
#include "plan/optimize/rules.h"
#include "plan/plan.h"
#include "plan/tree.h"
#include "types/type.h"
#include "types/value.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

/* A key that is computed from other keys splits no group. One key always stays, since without any
 * there would be a row even for no input. */
MUST_CHECK static Status drop_dependent_keys(Plan *plan, AssignmentList *keys,
                                             AssignmentList *derived) {
    Arena *arena = plan->query->arena;
    ColumnSet grouped = {0};
    AssignmentList as_keys = {0};
    LIST_EACH (key, keys) {
        /* 0 and -0 are one group, but not the same to every function. */
        if (key->expr->kind == EXPR_COLUMN && !type_is_float(key->expr->type) &&
            !column_set_has(grouped, key->expr->column)) {
            column_set_add(plan, &grouped, key->expr->column);
            LIST_PUSH(arena, &as_keys, {key->expr->column, plan_read(plan, key->id)});
        }
    }
    AssignmentList kept = {0};
    LIST_EACH (key, keys) {
        Assignment value = *key;
        TRY(substitute(plan, as_keys, &value.expr));
        bool is_itself = value.expr->kind == EXPR_COLUMN && value.expr->column == key->id;
        bool is_last_chance =
            as_keys.count + kept.count == 0 && key == &keys->items[keys->count - 1];
        if (is_itself || is_last_chance || key->expr->is_volatile ||
            !column_set_covers(grouped, key->expr)) {
            LIST_PUSH(arena, &kept, *key);
        } else {
            LIST_PUSH(arena, derived, value);
        }
    }
    *keys = kept;
    return OK;
}

MUST_CHECK static Status add_count(Plan *plan, AggregateCallList *calls, const Expr *argument,
                                   const Expr **out) {
    ColumnFacts facts = plan_column_facts(plan);
    bool counts_all = argument == NULL || expr_bounds(argument, &facts).no_nulls;
    return call_apply(plan, calls, "count", counts_all ? NULL : argument, out);
}

/* Whether `expr` is a sum or difference of an integer and a constant. Below BIGINT those are wide
 * enough never to overflow. */
static bool is_shifted(const Expr *expr, size_t *constant_index) {
    if (expr->kind != EXPR_CALL || expr->is_volatile || !type_is_integer(expr->type) ||
        expr->type.id == TYPE_LARGEINT ||
        (strcmp(expr_function_name(expr), "add") != 0 &&
         strcmp(expr_function_name(expr), "subtract") != 0)) {
        return false;
    }
    *constant_index = expr->operands[0]->kind == EXPR_CONSTANT ? 0 : 1;
    return expr->operands[*constant_index]->kind == EXPR_CONSTANT;
}

/* sum(x + c) is sum(x) + c * count(x), so any number of them cost two calls. BIGINT wraps around
 * alike either way. */
MUST_CHECK static Status add_shifted_sum(Plan *plan, AggregateCallList *calls, const Expr *shifted,
                                         size_t constant_index, const Expr **out) {
    Query *query = plan->query;
    const Expr *value = shifted->operands[1 - constant_index];
    value = predicate_bare_column(value) != NULL ? predicate_bare_column(value) : value;
    const Expr *terms[2];
    const Expr *factors[] = {shifted->operands[constant_index], NULL};
    TRY(call_apply(plan, calls, "sum", value, &terms[1 - constant_index]));
    TRY(add_count(plan, calls, value, &factors[1]));
    TRY(expr_call(query, "multiply", factors, 2, &terms[constant_index]));
    return expr_call(query, expr_function_name(shifted), terms, 2, out);
}

MUST_CHECK static Status add_simplest(Plan *plan, AggregateCallList *calls,
                                      const AggregateCall *call, const Expr **out) {
    size_t constant_index;
    if (strcmp(call->signature.name, "count") == 0) {
        return add_count(plan, calls, call->arguments[0], out);
    }
    if (strcmp(call->signature.name, "sum") == 0 &&
        is_shifted(call->arguments[0], &constant_index)) {
        TRY(add_shifted_sum(plan, calls, call->arguments[0], constant_index, out));
        return expr_cast(plan->query, *out, call->signature.result, out);
    }
    *out = call_add(plan, calls, *call);
    return OK;
}

MUST_CHECK static Status simplify_calls(Plan *plan, AggregateCallList *calls,
                                        AssignmentList *derived) {
    AggregateCallList simple = {0};
    LIST_EACH (call, calls) {
        Assignment result = {.id = call->id};
        size_t count_before = simple.count;
        TRY(add_simplest(plan, &simple, call, &result.expr));
        bool has_alias = strchr(plan_column(plan, call->id)->name, '(') == NULL;
        if (has_alias && result.expr->kind == EXPR_COLUMN && simple.count > count_before) {
            plan_column(plan, result.expr->column)->name = plan_column(plan, call->id)->name;
        }
        LIST_PUSH(plan->query->arena, derived, result);
    }
    *calls = simple;
    return OK;
}

/* Whether the statistics of the scan's relation hold the call's result. */
static bool read_metadata(const ScanPlan *scan, const AggregateCall *call, Value *out) {
    const Expr *argument = call->arguments[0];
    if (argument == NULL) {
        *out = (Value){.integer = (int64_t)scan->relation->row_count};
        return scan->relation->row_count_is_exact;
    }
    bool is_min = strcmp(call->signature.name, "min") == 0;
    bool is_extreme = is_min || strcmp(call->signature.name, "max") == 0;
    LIST_EACH (column, &scan->columns) {
        const ColumnStatistics *statistics = column->statistics;
        if (is_extreme && !type_is_packed(argument->type) && argument->kind == EXPR_COLUMN &&
            argument->column == column->id && statistics != NULL && statistics->ends_occur) {
            *out = is_min ? statistics->bounds.low : statistics->bounds.high;
            return true;
        }
    }
    return false;
}

static PlanNode *answer_from_metadata(const Plan *plan, PlanNode *node) {
    AggregateCallList calls = node->aggregate.calls;
    const PlanNode *input = node->children.items[0];
    if (node->aggregate.keys.count > 0 || input->kind != PLAN_SCAN ||
        input->scan.filters.count > 0) {
        return node;
    }
    Value *results = ARENA_ARRAY(plan->query->arena, Value, calls.count);
    for (size_t index = 0; index < calls.count; index++) {
        if (!read_metadata(&input->scan, &calls.items[index], &results[index])) {
            return node;
        }
    }
    return tree_values(plan, tree_columns(plan, node), results, 1);
}

Status simplify_aggregate(Plan *plan, PlanNode **node) {
    if ((*node)->kind != PLAN_AGGREGATE) {
        return OK;
    }
    AssignmentList derived = {0};
    TRY(drop_dependent_keys(plan, &(*node)->aggregate.keys, &derived));
    TRY(simplify_calls(plan, &(*node)->aggregate.calls, &derived));
    *node = tree_project(plan, answer_from_metadata(plan, *node), derived);
    return OK;
}
