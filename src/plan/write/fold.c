#include "plan/write/fold.h"

#include "base/arena.h"
#include "base/int128.h"
#include "base/query.h"
#include "base/status.h"
#include "catalog/schema.h"
#include "connector/connector.h"
#include "connector/table/relation.h"
#include "expr/expr.h"
#include "plan/columns.h"
#include "plan/plan.h"
#include "plan/tree.h"
#include "types/type.h"
#include "types/value.h"

#include <stdbool.h>
#include <stddef.h>

static const char *const AGGREGATES[FOLD_RULE_COUNT] = {
    [FOLD_SUM] = "sum",
    [FOLD_MIN] = "min",
    [FOLD_MAX] = "max",
    [FOLD_REPLACE] = "latest",
    [FOLD_REPLACE_IF_NOT_NULL] = "latest_not_null",
    [FOLD_BITMAP_UNION] = "bitmap_union",
    [FOLD_HLL_UNION] = "hll_union",
    [FOLD_QUANTILE_UNION] = "quantile_union",
};

/* A sum wraps around in its column's type. That gives one answer however the rows were grouped on
 * their way, and unlike an error it leaves the table readable. */
MUST_CHECK static Status fit_to_column(Query *query, Type type, const Expr **value) {
    if (type_is_integer(type) && type.id < (*value)->type.id) {
        Int128 half = (Int128)1 << ((layout_bytes(type_layout(type)) * 8) - 1);
        const Expr *offset = expr_constant(query, (*value)->type, (Value){.integer = half});
        const Expr *mask = expr_constant(query, (*value)->type, (Value){.integer = (half * 2) - 1});
        TRY(expr_call(query, "add", (const Expr *[]){*value, offset}, 2, value));
        TRY(expr_call(query, "bitand", (const Expr *[]){*value, mask}, 2, value));
        TRY(expr_call(query, "subtract", (const Expr *[]){*value, offset}, 2, value));
    }
    return expr_cast_strictly(query, *value, type, value);
}

MUST_CHECK static Status fold_column(Plan *plan, const ColumnDef *column, ColumnId source,
                                     ColumnId order, AggregateCallList *calls, const Expr **out) {
    ExprList arguments = {0};
    LIST_PUSH(plan->query->arena, &arguments, plan_read(plan, source));
    if (column->fold == FOLD_REPLACE || column->fold == FOLD_REPLACE_IF_NOT_NULL) {
        LIST_PUSH(plan->query->arena, &arguments, plan_read(plan, order));
    }
    AggregateCall call;
    TRY(call_bind(plan, AGGREGATES[column->fold], arguments, &call));
    *out = call_add(plan, calls, call);
    return fit_to_column(plan->query, column->type, out);
}

Status fold_rows(Plan *plan, const TableSchema *schema, ColumnId order, PlanNode **node,
                 ColumnList *columns) {
    PlanNode *grouping = tree_node(plan, PLAN_AGGREGATE, *node);
    AggregatePlan *aggregate = &grouping->aggregate;
    AssignmentList fitted = {0};
    ColumnList folded = {0};
    for (size_t position = 0; position < columns->count; position++) {
        ColumnId source = columns->items[position];
        ColumnId result = 0;
        if (position < schema->key_count || position >= schema->column_count) {
            result = plan_assign(plan, &aggregate->keys, plan_read(plan, source));
        } else {
            const Expr *value;
            TRY(fold_column(plan, &schema->columns[position], source, order, &aggregate->calls,
                            &value));
            result = plan_compute(plan, &fitted, value);
        }
        LIST_PUSH(plan->query->arena, &folded, result);
    }
    *node = tree_project(plan, grouping, fitted);
    *columns = folded;
    return OK;
}

Status scan_stored_rows(Plan *plan, const Relation *relation, bool keeps_markers, PlanNode **node,
                        ColumnList *columns) {
    const TableSchema *schema = relation->schema;
    *node = tree_scan(plan, relation);
    *columns = tree_columns(plan, *node);
    if (keeps_markers || schema->model != MODEL_UNIQUE || !relation_has_markers(relation)) {
        return OK;
    }
    const ColumnDef *sign = schema_delete_sign(schema);
    ExprList conjuncts = {0};
    TRY(conjuncts_add_comparison(plan, &conjuncts, COMPARE_EQUAL,
                                 plan_read(plan, columns->items[sign - schema->columns]),
                                 expr_constant(plan->query, sign->type, (Value){0})));
    *node = tree_filter(plan, *node, conjuncts);
    return OK;
}

Status scan_folded_rows(Plan *plan, const Relation *relation, PlanNode **node,
                        ColumnList *columns) {
    TRY(scan_stored_rows(plan, relation, true, node, columns));
    ColumnId address = columns->items[--columns->count];
    return fold_rows(plan, relation->schema, address, node, columns);
}
