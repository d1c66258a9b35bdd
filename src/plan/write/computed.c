/* Values that a statement does not give: defaults and generated columns. */
#include "base/arena.h"
#include "base/bytes.h"
#include "base/query.h"
#include "base/status.h"
#include "catalog/schema.h"
#include "connector/connector.h"
#include "expr/expr.h"
#include "plan/bind/binder.h"
#include "plan/plan.h"
#include "plan/planner.h"
#include "plan/write/planner.h"
#include "plan/write/rows.h"
#include "sql/ast.h"
#include "sql/definition.h"
#include "types/type.h"
#include "types/value.h"

#include <stdbool.h>
#include <stddef.h>

Status bind_current_time(const Plan *plan, const ColumnDef *column, const Expr **out) {
    Query *query = plan->query;
    const Expr *digits =
        expr_constant(query, type_of(TYPE_INT), (Value){.integer = column->type.scale});
    TRY(expr_call(query, "now", &digits, 1, out));
    return expr_cast(query, *out, column->type, out);
}

/* A generated or AUTO_INCREMENT column gets NULL here, and its value later. */
Status bind_default(const Plan *plan, const ColumnDef *column, const Expr **out) {
    Query *query = plan->query;
    if (!column_has_default(column)) {
        return fail(ER_NO_DEFAULT_FOR_FIELD, "Column '%s' is NOT NULL and has no default value",
                    column->name);
    }
    switch (column->default_kind) {
    case DEFAULT_NONE:
    case DEFAULT_NULL:
        *out =
            expr_constant(query, column->type,
                          (Value){.is_null = column->is_nullable || !type_is_sketch(column->type)});
        return OK;
    case DEFAULT_TEXT:
        *out = expr_constant(query, type_of(TYPE_STRING),
                             (Value){.text = bytes_of(column->default_text)});
        break;
    case DEFAULT_CURRENT_TIMESTAMP:
        return bind_current_time(plan, column, out);
    case DEFAULT_CURRENT_DATE:
        TRY(expr_call(query, "curdate", NULL, 0, out));
        break;
    }
    return expr_cast(query, *out, column->type, out);
}

static Status refuse_table(void *context, const AstTableName *name, const Relation **out) {
    (void)context;
    (void)out;
    return fail(ER_GENERATED_COLUMN, "it cannot read table '%s'", name->name);
}

static Status refuse_user_variable(void *context, const char *name, const Expr **out) {
    (void)context;
    (void)out;
    return fail(ER_GENERATED_COLUMN, "it cannot read variable '%s'", name);
}

static Status refuse_system_variable(void *context, const char *name, bool is_global,
                                     const Expr **out) {
    (void)is_global;
    return refuse_user_variable(context, name, out);
}

MUST_CHECK static Status bind_generator(Scope *scope, const ColumnDef *column, const Expr **out) {
    Query *query = scope->plan->query;
    const AstExpr *ast;
    TRY(parse_expression_text(query, column->generator, &ast));
    TRY(bind_expr(scope, ast, out));
    if ((*out)->is_volatile) {
        return fail(ER_GENERATED_COLUMN, "it would differ each time that it is computed");
    }
    return expr_cast(query, *out, column->type, out);
}

Status bind_generated(Plan *plan, const TableSchema *schema, const ColumnDef *column,
                      const ColumnId *values, bool *reads, const Expr **out) {
    static const Resolver resolver = {.relation = refuse_table,
                                      .system_variable = refuse_system_variable,
                                      .user_variable = refuse_user_variable};
    Arena *arena = plan->query->arena;
    Scope scope = {.plan = plan, .resolver = &resolver, .clause = "a generated column"};
    for (size_t position = 0; position < schema->column_count; position++) {
        const ColumnDef *other = &schema->columns[position];
        if ((other->generator == NULL || other < column) && !other->is_auto_increment) {
            LIST_PUSH(arena, &scope.fields, {.name = other->name, .id = values[position]});
        }
    }
    Status status = bind_generator(&scope, column, out);
    if (status != OK) {
        return fail(status, "Generated column '%s': %s", column->name, status_message());
    }
    ColumnList read = {0};
    expr_collect_columns(arena, *out, &read);
    LIST_EACH (id, &read) {
        for (size_t position = 0; position < schema->column_count; position++) {
            reads[position] |= values[position] == *id;
        }
    }
    return OK;
}

MUST_CHECK static Status settle_original(const Plan *plan, ColumnDef *column) {
    const Expr *value = NULL;
    if (!column_has_default(column)) {
        column->original = (Value){0};
        return OK;
    }
    TRY(bind_default(plan, column, &value));
    bool has_text = column->default_kind == DEFAULT_TEXT;
    bool is_too_long = has_text && type_is_text(column->type) && column->type.length > 0 &&
                       bytes_of(column->default_text).length > column->type.length;
    if (value->kind != EXPR_CONSTANT || (has_text && value->value.is_null) || is_too_long) {
        return fail(ER_INVALID_DEFAULT, "Invalid default value for '%s'", column->name);
    }
    column->original = value->value;
    return OK;
}

Status plan_settle_columns(Query *query, TableSchema *schema) {
    Plan *plan = plan_create(query);
    ColumnDef *columns =
        arena_copy(query->arena, schema->columns, schema->column_count * sizeof *columns);
    ColumnId *values = ARENA_ARRAY(query->arena, ColumnId, schema->column_count);
    bool *reads = ARENA_ARRAY(query->arena, bool, schema->column_count);
    schema->columns = columns;
    for (size_t position = 0; position < schema->column_count; position++) {
        values[position] = plan_add_column(plan, columns[position].name, columns[position].type);
        TRY(columns[position].id == 0 ? settle_original(plan, &columns[position]) : OK);
    }
    for (const ColumnDef *column = columns; column < columns + schema->column_count; column++) {
        const Expr *value;
        TRY(column->generator != NULL ? bind_generated(plan, schema, column, values, reads, &value)
                                      : OK);
    }
    return OK;
}
