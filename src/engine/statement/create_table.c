/* CREATE TABLE: turns the syntax into a schema, by Doris's rules. */
#include "base/arena.h"
#include "base/bytes.h"
#include "base/query.h"
#include "base/settings.h"
#include "base/status.h"
#include "catalog/schema.h"
#include "engine/statement/names.h"
#include "engine/statement/statement.h"
#include "sql/ast.h"
#include "sql/ast_statement.h"
#include "table/store.h"
#include "types/text_input.h"
#include "types/type.h"
#include "types/value.h"

#include <stdbool.h>
#include <stddef.h>
#include <string.h>
#include <strings.h>

enum {
    COLUMNS_MAX = 4096,
    IMPLIED_KEY_COLUMNS_MAX = 3,
    IMPLIED_KEY_BYTES_MAX = 36,
    DEFAULT_BUCKET_COUNT = 10,
};

/* The position of a column, or `count` if there is none. */
static size_t find_column(const ColumnDef *columns, size_t count, const char *name) {
    size_t index = 0;
    while (index < count && strcasecmp(columns[index].name, name) != 0) {
        index++;
    }
    return index;
}

static bool default_is_valid(const Query *query, const ColumnDef *column) {
    Value value;
    switch (column->default_kind) {
    case DEFAULT_NULL:
        return column->is_nullable;
    case DEFAULT_CURRENT_TIMESTAMP:
    case DEFAULT_CURRENT_DATE:
        return type_is_temporal(column->type);
    case DEFAULT_TEXT:
        if (column->type.id == TYPE_CHAR || column->type.id == TYPE_VARCHAR) {
            return strlen(column->default_text) <= column->type.length;
        }
        return parse_value(bytes_of(column->default_text), column->type, true,
                           query->settings->time_zone, &value);
    default:
        return true;
    }
}

MUST_CHECK static Status define_column(const Query *query, const AstColumnDef *ast,
                                       ColumnDef *out) {
    static const DefaultKind default_kinds[] = {
        [AST_DEFAULT_NONE] = DEFAULT_NONE,
        [AST_DEFAULT_NULL] = DEFAULT_NULL,
        [AST_DEFAULT_TEXT] = DEFAULT_TEXT,
        [AST_DEFAULT_CURRENT_TIMESTAMP] = DEFAULT_CURRENT_TIMESTAMP,
        [AST_DEFAULT_CURRENT_DATE] = DEFAULT_CURRENT_DATE,
    };
    TRY(name_check(NAME_OF_COLUMN, ast->name));
    *out = (ColumnDef){.name = ast->name,
                       .type = ast->type,
                       .is_nullable = ast->is_nullable,
                       .default_kind = default_kinds[ast->default_kind],
                       .default_text = ast->default_text,
                       .comment = ast->comment};
    if (ast->type.id > TYPE_STRING) {
        return fail(ER_NOT_SUPPORTED, "Column '%s': the type %s is not supported", ast->name,
                    type_name(ast->type, query->arena));
    }
    if (!default_is_valid(query, out)) {
        return fail(ER_INVALID_DEFAULT, "Invalid default value for '%s', which is %s%s", ast->name,
                    type_name(ast->type, query->arena), ast->is_nullable ? "" : " NOT NULL");
    }
    return OK;
}

MUST_CHECK static Status define_columns(const Query *query, const AstCreateTable *ast,
                                        TableSchema *schema) {
    if (ast->columns.count > COLUMNS_MAX) {
        return fail(ER_TOO_MANY_FIELDS, "Too many columns: a table may have %d", COLUMNS_MAX);
    }
    ColumnDef *columns = ARENA_ARRAY(query->arena, ColumnDef, ast->columns.count);
    for (size_t index = 0; index < ast->columns.count; index++) {
        TRY(define_column(query, &ast->columns.items[index], &columns[index]));
        if (find_column(columns, index, columns[index].name) < index) {
            return fail(ER_DUP_FIELDNAME, "Duplicate column name '%s'", columns[index].name);
        }
    }
    schema->columns = columns;
    schema->column_count = ast->columns.count;
    return OK;
}

static bool can_be_key(Type type) {
    return !type_is_float(type) && type.id != TYPE_STRING;
}

/* A few leading columns, ending after a VARCHAR or before a type that cannot be a key. */
static size_t implied_key_count(const TableSchema *schema) {
    size_t count = 0;
    size_t total_bytes = 0;
    while (count < LESSER(schema->column_count, IMPLIED_KEY_COLUMNS_MAX)) {
        Type type = schema->columns[count].type;
        total_bytes += type.id == TYPE_CHAR ? type.length : layout_bytes(type_layout(type));
        if (!can_be_key(type) || (total_bytes > IMPLIED_KEY_BYTES_MAX && !type_is_text(type))) {
            break;
        }
        count++;
        if (type.id == TYPE_VARCHAR || total_bytes > IMPLIED_KEY_BYTES_MAX) {
            break;
        }
    }
    return count;
}

MUST_CHECK static Status define_key(const Query *query, const AstNameList *names,
                                    TableSchema *schema) {
    for (size_t index = 0; index < names->count; index++) {
        const char *name = names->items[index];
        size_t position = find_column(schema->columns, schema->column_count, name);
        if (position == schema->column_count) {
            return fail(ER_KEY_COLUMN_DOES_NOT_EXIST, "Key column '%s' doesn't exist in table",
                        name);
        }
        if (position != index) {
            return fail(ER_WRONG_KEY_COLUMN,
                        "Key columns must be the table's first columns, in order: '%s' is key "
                        "%zu but column %zu",
                        name, index + 1, position + 1);
        }
        if (!can_be_key(schema->columns[index].type)) {
            return fail(ER_WRONG_KEY_COLUMN, "Column '%s' is %s, which cannot be a key", name,
                        type_name(schema->columns[index].type, query->arena));
        }
    }
    schema->key_count = names->count > 0 ? names->count : implied_key_count(schema);
    return OK;
}

MUST_CHECK static Status define_distribution(const AstCreateTable *ast, TableSchema *schema) {
    LIST_EACH (name, &ast->bucket_columns) {
        if (find_column(schema->columns, schema->column_count, *name) == schema->column_count) {
            return fail(ER_KEY_COLUMN_DOES_NOT_EXIST,
                        "Distribution column '%s' doesn't exist in table", *name);
        }
    }
    schema->bucket_columns = ast->bucket_columns.items;
    schema->bucket_column_count = ast->bucket_columns.count;
    schema->bucket_count = ast->has_distribution ? ast->bucket_count : DEFAULT_BUCKET_COUNT;
    return OK;
}

MUST_CHECK static Status define_table(const Query *query, const AstCreateTable *ast,
                                      TableSchema *schema) {
    Property *properties = ARENA_ARRAY(query->arena, Property, ast->properties.count);
    for (size_t index = 0; index < ast->properties.count; index++) {
        const AstProperty *property = &ast->properties.items[index];
        properties[index] = (Property){.name = property->name, .value = property->value};
    }
    *schema = (TableSchema){.model = MODEL_DUPLICATE,
                            .comment = ast->comment,
                            .properties = properties,
                            .property_count = ast->properties.count};
    TRY(define_columns(query, ast, schema));
    TRY(define_key(query, &ast->key_columns, schema));
    return define_distribution(ast, schema);
}

Status run_create_table(Statement *statement) {
    const AstCreateTable *ast = &statement->ast->create_table;
    const char *database = NULL;
    TRY(statement_database(statement, ast->table.database, &database));
    TRY(name_check(NAME_OF_TABLE, ast->table.name));
    TableSchema schema;
    if (ast->like.name != NULL) {
        PinnedTable model;
        TRY(statement_pin(statement, ast->like, &model));
        schema = *snapshot_schema(model.snapshot);
    } else {
        TRY(define_table(statement->query, ast, &schema));
    }
    return store_create_table(statement->store, database, ast->table.name, &schema,
                              ast->if_not_exists);
}
