#include "engine/define/schema/builder.h"

#include "base/arena.h"
#include "base/query.h"
#include "base/status.h"
#include "catalog/schema.h"
#include "engine/define/names.h"
#include "engine/define/schema/properties.h"
#include "engine/statement/statement.h"
#include "sql/ast.h"
#include "sql/ast_definition.h"
#include "sql/parser.h"

#include <stdbool.h>
#include <stddef.h>
#include <string.h>

static void publish_columns(SchemaBuilder *builder) {
    builder->schema->columns = builder->columns.items;
    builder->schema->column_count = builder->columns.count;
}

SchemaBuilder builder_over(Statement *statement, TableSchema *schema) {
    SchemaBuilder builder = {
        .statement = statement, .arena = statement->query->arena, .schema = schema};
    for (size_t position = 0; position < schema->column_count; position++) {
        LIST_PUSH(builder.arena, &builder.columns, schema->columns[position]);
    }
    publish_columns(&builder);
    return builder;
}

Status builder_find_column(const SchemaBuilder *builder, const char *name, size_t *position) {
    const ColumnDef *column = schema_find_column(builder->schema, name);
    if (column == NULL || column->is_hidden) {
        return fail(ER_BAD_FIELD, "Unknown column '%s' in the table", name);
    }
    *position = (size_t)(column - builder->columns.items);
    return OK;
}

void builder_insert_column(SchemaBuilder *builder, size_t position, ColumnDef column) {
    LIST_PUSH(builder->arena, &builder->columns, column);
    ColumnDef *place = &builder->columns.items[position];
    memmove(place + 1, place, (builder->columns.count - 1 - position) * sizeof *place);
    *place = column;
    publish_columns(builder);
}

void builder_remove_column(SchemaBuilder *builder, size_t position) {
    ColumnDef *place = &builder->columns.items[position];
    builder->columns.count--;
    memmove(place, place + 1, (builder->columns.count - position) * sizeof *place);
    publish_columns(builder);
}

/* Spells each name as its column does. */
MUST_CHECK static Status resolve_names(const SchemaBuilder *builder, const AstNameList *names,
                                       const char *role, const char *const **out) {
    const char **resolved = ARENA_ARRAY(builder->arena, const char *, names->count);
    for (size_t index = 0; index < names->count; index++) {
        size_t position = 0;
        if (builder_find_column(builder, names->items[index], &position) != OK) {
            return fail(ER_KEY_COLUMN_DOES_NOT_EXIST, "%s column '%s' doesn't exist in table", role,
                        names->items[index]);
        }
        resolved[index] = builder->columns.items[position].name;
        for (size_t earlier = 0; earlier < index; earlier++) {
            if (resolved[earlier] == resolved[index]) {
                return fail(ER_DUP_FIELDNAME, "%s column '%s' is named twice", role,
                            resolved[index]);
            }
        }
    }
    *out = resolved;
    return OK;
}

Status builder_add_index(SchemaBuilder *builder, const AstIndexDef *ast) {
    TableSchema *schema = builder->schema;
    TRY(name_check(NAME_OF_INDEX, ast->name));
    if (schema_find_index(schema, ast->name) != NULL) {
        return ast->if_not_exists ? OK
                                  : fail(ER_DUP_KEYNAME, "Index '%s' already exists", ast->name);
    }
    IndexDef index = {.name = ast->name,
                      .kind = ast->kind,
                      .column_count = ast->columns.count,
                      .comment = ast->comment};
    TRY(resolve_names(builder, &ast->columns, "Index", &index.columns));
    LIST_EACH (property, &ast->properties) {
        LIST_PUSH(builder->arena, &index.properties, {property->name, property->value});
    }
    IndexDef *indexes = arena_extend(builder->arena, schema->indexes, schema->index_count,
                                     schema->index_count + 1, sizeof index);
    indexes[schema->index_count++] = index;
    schema->indexes = indexes;
    statement_warn_ignored(builder->statement, "Index", ast->name);
    return query_check(builder->statement->query);
}

void builder_remove_index(SchemaBuilder *builder, const IndexDef *index) {
    TableSchema *schema = builder->schema;
    size_t position = (size_t)(index - schema->indexes);
    IndexDef *indexes =
        arena_copy(builder->arena, schema->indexes, schema->index_count * sizeof *indexes);
    schema->index_count--;
    memmove(indexes + position, indexes + position + 1,
            (schema->index_count - position) * sizeof *indexes);
    schema->indexes = indexes;
}

Status builder_distribute(SchemaBuilder *builder, const AstDistribution *ast) {
    TableSchema *schema = builder->schema;
    if (ast->is_stated && ast->columns.count == 0 && !schema_allows_random_buckets(schema)) {
        return fail(ER_ILLEGAL_HA_CREATE_OPTION,
                    "A UNIQUE table, or one with a REPLACE column, cannot be DISTRIBUTED BY "
                    "RANDOM: use HASH of its keys, or leave the clause out");
    }
    schema->bucket_column_count = ast->columns.count;
    schema->bucket_count = ast->bucket_count;
    return resolve_names(builder, &ast->columns, "Distribution", &schema->bucket_columns);
}

Status builder_add_sequence(SchemaBuilder *builder) {
    const char *name = schema_property(builder->schema, PROPERTY_SEQUENCE_COLUMN);
    const char *type = schema_property(builder->schema, PROPERTY_SEQUENCE_TYPE);
    if (name == NULL && type == NULL) {
        return OK;
    }
    if (builder->schema->model != MODEL_UNIQUE) {
        return fail(ER_ILLEGAL_HA_CREATE_OPTION, "Only a UNIQUE table can have a sequence column");
    }
    if (name != NULL && type != NULL) {
        return fail(ER_ILLEGAL_HA_CREATE_OPTION,
                    "sequence_col and sequence_type cannot both be set");
    }
    if (name != NULL) {
        size_t position = 0;
        if (builder_find_column(builder, name, &position) != OK) {
            return fail(ER_BAD_FIELD, "The sequence column '%s' doesn't exist in table", name);
        }
        builder->columns.items[position].is_sequence = true;
        return OK;
    }
    ColumnDef column = {
        .name = SEQUENCE_COLUMN, .is_nullable = true, .is_hidden = true, .is_sequence = true};
    if (parse_type_text(builder->statement->query, type, &column.type) != OK) {
        return fail(ER_ILLEGAL_HA_CREATE_OPTION, "The sequence_type '%s' is not a type", type);
    }
    builder_insert_column(builder, builder->columns.count, column);
    return OK;
}
