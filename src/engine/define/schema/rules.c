/* What must hold of every table's schema, however it came about. */
#include "base/arena.h"
#include "base/query.h"
#include "base/status.h"
#include "catalog/schema.h"
#include "engine/define/schema/builder.h"
#include "engine/define/schema/columns.h"
#include "engine/define/schema/properties.h"
#include "engine/statement/statement.h"
#include "engine/statement/write.h"
#include "sql/ast.h"
#include "types/type.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdlib.h>
#include <strings.h>

enum {
    COLUMNS_MAX = 4096
};

const IndexDef *schema_find_index(const TableSchema *schema, const char *name) {
    for (size_t index = 0; index < schema->index_count; index++) {
        if (strcasecmp(schema->indexes[index].name, name) == 0) {
            return &schema->indexes[index];
        }
    }
    return NULL;
}

bool schema_has_replace_rule(const TableSchema *schema) {
    for (size_t position = 0; position < schema->column_count; position++) {
        FoldRule fold = schema->columns[position].fold;
        if (fold == FOLD_REPLACE || fold == FOLD_REPLACE_IF_NOT_NULL) {
            return true;
        }
    }
    return false;
}

bool schema_allows_random_buckets(const TableSchema *schema) {
    return schema->model != MODEL_UNIQUE && !schema_has_replace_rule(schema);
}

MUST_CHECK static Status check_key(const SchemaBuilder *builder, const ColumnDef *column) {
    if (!type_can_be_key(column->type)) {
        return fail(ER_WRONG_KEY_COLUMN, "Column '%s' is %s, which cannot be a key", column->name,
                    type_name(column->type, builder->arena));
    }
    if (column->fold != FOLD_NONE || column->is_update_time) {
        return fail(ER_WRONG_KEY_COLUMN, "Key column '%s' cannot have %s", column->name,
                    column->is_update_time ? "ON UPDATE" : "an aggregation type");
    }
    return OK;
}

MUST_CHECK static Status check_value(const TableSchema *schema, const ColumnDef *column) {
    bool is_folded = schema->model == MODEL_AGGREGATE;
    if (is_folded && column->fold == FOLD_NONE) {
        return fail(ER_WRONG_FIELD_SPEC,
                    "Value column '%s' of an AGGREGATE table needs an aggregation type, such as "
                    "SUM or REPLACE",
                    column->name);
    }
    if (!is_folded && column->fold != FOLD_NONE) {
        return fail(ER_WRONG_FIELD_SPEC,
                    "Column '%s' has the aggregation type %s, but the table is not AGGREGATE KEY",
                    column->name, fold_rule_name(column->fold));
    }
    if (column->is_update_time && schema->model != MODEL_UNIQUE) {
        return fail(ER_WRONG_FIELD_SPEC, "ON UPDATE on '%s' needs a UNIQUE table", column->name);
    }
    if (is_folded && column->generator != NULL && column->fold != FOLD_REPLACE &&
        column->fold != FOLD_REPLACE_IF_NOT_NULL) {
        return fail(ER_GENERATED_COLUMN,
                    "Generated column '%s' must be a key, REPLACE or REPLACE_IF_NOT_NULL",
                    column->name);
    }
    return OK;
}

/* Generators run in the order of their columns, and before numbers are handed out. */
MUST_CHECK static Status check_generator(const SchemaBuilder *builder, const ColumnDef *column) {
    AstNameList names = {0};
    TRY(column_reads(builder->statement->query, column, &names));
    LIST_EACH (name, &names) {
        const ColumnDef *other = schema_find_column(builder->schema, *name);
        if (other != NULL &&
            (other->is_auto_increment || (other->generator != NULL && other >= column))) {
            return fail(ER_GENERATED_COLUMN, "Generated column '%s' cannot read '%s', which is %s",
                        column->name, other->name,
                        other->is_auto_increment ? "AUTO_INCREMENT" : "not generated before it");
        }
    }
    return OK;
}

MUST_CHECK static Status check_partition_column(const SchemaBuilder *builder,
                                                const ColumnDef *column, bool is_key) {
    const Partitioning *partitioning = &builder->schema->partitioning;
    bool is_list = partitioning->kind == PARTITION_BY_LIST;
    Type type = column->type;
    bool is_listable = type.id == TYPE_BOOLEAN || type.id == TYPE_CHAR || type.id == TYPE_VARCHAR;
    if (!type_is_integer(type) && !type_is_temporal(type) && !(is_list && is_listable)) {
        return fail(ER_WRONG_FIELD_SPEC, "Column '%s' is %s, which cannot be a %s partition column",
                    column->name, type_name(type, builder->arena), is_list ? "LIST" : "RANGE");
    }
    if (!is_key && builder->schema->model != MODEL_DUPLICATE) {
        return fail(ER_WRONG_KEY_COLUMN, "The partition column '%s' must be a key column",
                    column->name);
    }
    if (partitioning->is_automatic && !is_list &&
        (!type_is_temporal(type) || column->is_nullable)) {
        return fail(ER_WRONG_FIELD_SPEC,
                    "AUTO PARTITION BY RANGE needs '%s' to be a DATE or DATETIME, and NOT NULL",
                    column->name);
    }
    return OK;
}

static int compare_names(const void *left, const void *right) {
    return strcasecmp(*(const char *const *)left, *(const char *const *)right);
}

MUST_CHECK static Status check_names(const TableSchema *schema, Arena *arena) {
    const char **names = ARENA_ARRAY(arena, const char *, schema->column_count);
    for (size_t position = 0; position < schema->column_count; position++) {
        names[position] = schema->columns[position].name;
    }
    qsort((void *)names, schema->column_count, sizeof *names, compare_names);
    for (size_t rank = 1; rank < schema->column_count; rank++) {
        if (strcasecmp(names[rank - 1], names[rank]) == 0) {
            return fail(ER_DUP_FIELDNAME, "Duplicate column name '%s'", names[rank]);
        }
    }
    return OK;
}

MUST_CHECK static Status check_column(const SchemaBuilder *builder, size_t position) {
    const TableSchema *schema = builder->schema;
    const ColumnDef *column = &schema->columns[position];
    bool is_key = position < schema->key_count;
    TRY(is_key ? check_key(builder, column) : check_value(schema, column));
    if (column->is_sequence && !type_is_integer(column->type) && !type_is_temporal(column->type)) {
        return fail(ER_WRONG_FIELD_SPEC,
                    "A sequence column must be an integer, DATE or DATETIME, not %s",
                    type_name(column->type, builder->arena));
    }
    if (column->generator != NULL) {
        TRY(check_generator(builder, column));
    }
    return column->partition_rank != 0 ? check_partition_column(builder, column, is_key) : OK;
}

MUST_CHECK static Status check_auto_increment(const SchemaBuilder *builder) {
    size_t count = 0;
    LIST_EACH (column, &builder->columns) {
        count += column->is_auto_increment;
    }
    if (count > 0 && builder->schema->model == MODEL_AGGREGATE) {
        return fail(ER_WRONG_AUTO_KEY, "An AGGREGATE table cannot have an AUTO_INCREMENT column");
    }
    return count > 1 ? fail(ER_WRONG_AUTO_KEY, "There can be only one AUTO_INCREMENT column") : OK;
}

MUST_CHECK static Status check_buckets(const SchemaBuilder *builder) {
    const TableSchema *schema = builder->schema;
    for (size_t index = 0; index < schema->bucket_column_count; index++) {
        size_t position = 0;
        TRY(builder_find_column(builder, schema->bucket_columns[index], &position));
        if (schema->model != MODEL_DUPLICATE && position >= schema->key_count) {
            return fail(ER_WRONG_KEY_COLUMN, "Distribution column '%s' is not a key column",
                        schema->bucket_columns[index]);
        }
    }
    return OK;
}

Status builder_finish(SchemaBuilder *builder) {
    TableSchema *schema = builder->schema;
    size_t visible_count = schema_visible_count(schema);
    if (visible_count > COLUMNS_MAX) {
        return fail(ER_TOO_MANY_FIELDS, "Too many columns: a table may have %d", COLUMNS_MAX);
    }
    if (visible_count == 0 || (schema->key_count == 0 && schema->model != MODEL_DUPLICATE)) {
        return fail(ER_WRONG_KEY_COLUMN, "The table must have at least one %s",
                    visible_count == 0 ? "column" : "key column");
    }
    TRY(check_names(schema, builder->arena));
    for (size_t position = 0; position < schema->column_count; position++) {
        TRY(query_check(builder->statement->query));
        TRY(check_column(builder, position));
    }
    TRY(check_auto_increment(builder));
    TRY(check_buckets(builder));
    /* Without this, its definition would be read back with the key that its columns imply. */
    if (schema->key_count == 0 && type_can_be_key(schema->columns[0].type)) {
        property_put(builder->arena, schema, PROPERTY_KEYLESS, "true");
    }
    return statement_settle_columns(builder->statement, schema);
}
