/* INSERT and loads: a source, a value of the right type for each column of the table, the writer.
 */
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
#include "plan/tree.h"
#include "plan/write/planner.h"
#include "sql/ast.h"
#include "sql/ast_statement.h"
#include "types/type.h"
#include "types/value.h"

#include <stddef.h>
#include <strings.h>

Status bind_default(const Plan *plan, const ColumnDef *column, const Expr **out) {
    Query *query = plan->query;
    const Expr *digits = NULL;
    switch (column->default_kind) {
    case DEFAULT_NONE:
    case DEFAULT_NULL:
        if (!column->is_nullable) {
            return fail(ER_NO_DEFAULT_FOR_FIELD, "Column '%s' is NOT NULL and has no default value",
                        column->name);
        }
        *out = expr_null(query, column->type);
        break;
    case DEFAULT_TEXT:
        *out = expr_constant(query, type_of(TYPE_STRING),
                             (Value){.text = bytes_of(column->default_text)});
        break;
    case DEFAULT_CURRENT_TIMESTAMP:
        digits = expr_constant(query, type_of(TYPE_INT), (Value){.integer = column->type.scale});
        TRY(expr_call(query, "now", &digits, 1, out));
        break;
    case DEFAULT_CURRENT_DATE:
        TRY(expr_call(query, "curdate", NULL, 0, out));
        break;
    }
    return expr_cast(query, *out, column->type, out);
}

/* `given` has an entry for each column of the table, which is NULL if the source lacks it. */
MUST_CHECK static Status add_writer(Plan *plan, PlanNode *source, const Field *const *given,
                                    const WriteTarget *target, PlanNode **out) {
    const TableSchema *schema = target->schema;
    WritePlan write = {.writer = target->writer, .schema = schema, .policy = target->policy};
    AssignmentList computed = {0};
    for (size_t position = 0; position < schema->column_count; position++) {
        const ColumnDef *column = &schema->columns[position];
        const Expr *value;
        if (given[position] == NULL) {
            TRY(bind_default(plan, column, &value));
        } else {
            value = plan_read(plan, given[position]->id);
            TRY(expr_cast(plan->query, value, column->type, &value));
        }
        LIST_PUSH(plan->query->arena, &write.sources, plan_compute(plan, &computed, value));
    }
    *out = tree_node(plan, PLAN_WRITE, tree_project(plan, source, computed));
    (*out)->write = write;
    return OK;
}

/* NULL if there is none. */
static const ColumnDef *find_column(const TableSchema *schema, const char *name) {
    for (size_t position = 0; position < schema->column_count; position++) {
        if (strcasecmp(schema->columns[position].name, name) == 0) {
            return &schema->columns[position];
        }
    }
    return NULL;
}

MUST_CHECK static Status find_targets(const AstInsert *ast, const TableSchema *schema,
                                      const ColumnDef **targets, size_t count) {
    for (size_t index = 0; index < count; index++) {
        if (ast->columns.count == 0) {
            targets[index] = &schema->columns[index];
            continue;
        }
        const char *name = ast->columns.items[index];
        targets[index] = find_column(schema, name);
        if (targets[index] == NULL) {
            return fail(ER_BAD_FIELD, "Unknown column '%s' in table '%s'", name, ast->table.name);
        }
        for (size_t earlier = 0; earlier < index; earlier++) {
            if (targets[earlier] == targets[index]) {
                return fail(ER_FIELD_SPECIFIED_TWICE, "Column '%s' specified twice", name);
            }
        }
    }
    return OK;
}

MUST_CHECK static Status check_count(size_t column_count, size_t value_count, const AstQuery *ast) {
    if (column_count == value_count) {
        return OK;
    }
    return bind_locate(fail(ER_WRONG_VALUE_COUNT,
                            "Column count doesn't match value count: %zu columns, %zu values",
                            column_count, value_count),
                       ast->position);
}

MUST_CHECK static Status bind_insert(const Scope *scope, const AstInsert *ast,
                                     const WriteTarget *target, PlanNode **out) {
    Arena *arena = scope->plan->query->arena;
    const TableSchema *schema = target->schema;
    size_t count = ast->columns.count > 0 ? ast->columns.count : schema->column_count;
    const ColumnDef **targets = ARENA_ARRAY(arena, const ColumnDef *, count);
    TRY(find_targets(ast, schema, targets, count));

    const AstQuery *query = ast->source;
    Source source;
    if (query->kind == AST_QUERY_VALUES && query->common_tables.count == 0 &&
        query->order_by.count == 0 && !query->has_limit) {
        TRY(check_count(count, query->rows.items[0]->operands.count, query));
        TRY(bind_values(scope, query, targets, &source));
    } else {
        TRY(bind_query(scope, query, &source));
        TRY(check_count(count, source.fields.count, query));
    }
    const Field **given = ARENA_ARRAY(arena, const Field *, schema->column_count);
    for (size_t index = 0; index < count; index++) {
        given[targets[index] - schema->columns] = &source.fields.items[index];
    }
    return add_writer(scope->plan, source.node, given, target, out);
}

MUST_CHECK static Status bind_load(Plan *plan, const Relation *relation, const WriteTarget *target,
                                   PlanNode **out) {
    const TableSchema *schema = target->schema;
    Source source = bind_relation(plan, relation, (AstTableName){0});
    const Field **given = ARENA_ARRAY(plan->query->arena, const Field *, schema->column_count);
    LIST_EACH (field, &source.fields) {
        const ColumnDef *column = find_column(schema, field->name);
        if (column != NULL) {
            given[column - schema->columns] = field;
        }
    }
    return add_writer(plan, source.node, given, target, out);
}

Status plan_insert(Query *query, const Resolver *resolver, const AstInsert *ast,
                   const WriteTarget *target, Plan **out) {
    NestedQueryList nested = {0};
    Scope scope = {.plan = plan_create(query), .resolver = resolver, .nested_queries = &nested};
    PlanNode *root;
    TRY(bind_insert(&scope, ast, target, &root));
    return plan_finish(scope.plan, root, (FieldList){0}, out);
}

Status plan_load(Query *query, const Relation *source, const WriteTarget *target, Plan **out) {
    Plan *plan = plan_create(query);
    PlanNode *root;
    TRY(bind_load(plan, source, target, &root));
    return plan_finish(plan, root, (FieldList){0}, out);
}
