/* The clauses of ALTER TABLE that change columns. */
#include "engine/define/schema/columns.h"

#include "base/arena.h"
#include "base/bytes.h"
#include "base/status.h"
#include "catalog/schema.h"
#include "engine/define/alter/alteration.h"
#include "engine/define/alter/type_change.h"
#include "engine/define/names.h"
#include "engine/define/schema/builder.h"
#include "engine/define/schema/properties.h"
#include "engine/statement/statement.h"
#include "sql/ast.h"
#include "sql/ast_definition.h"
#include "types/text_input.h"
#include "types/type.h"

#include <stdbool.h>
#include <stddef.h>
#include <string.h>
#include <strings.h>

static bool is_bucket_column(const TableSchema *schema, const ColumnDef *column) {
    for (size_t index = 0; index < schema->bucket_column_count; index++) {
        if (strcasecmp(schema->bucket_columns[index], column->name) == 0) {
            return true;
        }
    }
    return false;
}

MUST_CHECK static Status check_unread(const SchemaBuilder *builder, const ColumnDef *column) {
    LIST_EACH (other, &builder->columns) {
        AstNameList names = {0};
        TRY(column_reads(builder->statement->query, other, &names));
        LIST_EACH (name, &names) {
            if (strcasecmp(*name, column->name) == 0) {
                return fail(ER_DEPENDENT_BY_GENERATED_COLUMN,
                            "Column '%s' cannot change, as the generated column '%s' reads it",
                            column->name, other->name);
            }
        }
    }
    return OK;
}

MUST_CHECK static Status check_unused(const SchemaBuilder *builder, const ColumnDef *column,
                                      const char *verb) {
    if (column->partition_rank != 0 || is_bucket_column(builder->schema, column)) {
        return fail(ER_ALTER_NOT_SUPPORTED, "Cannot %s the %s column '%s'", verb,
                    column->partition_rank != 0 ? "partition" : "distribution", column->name);
    }
    return check_unread(builder, column);
}

/* Puts it where the clause says, or else at `position`. */
MUST_CHECK static Status place(SchemaBuilder *builder, const AstAlterClause *clause,
                               ColumnDef column, bool is_key, size_t position) {
    TableSchema *schema = builder->schema;
    if (clause->after != NULL) {
        TRY(builder_find_column(builder, clause->after, &position));
        position++;
    } else if (clause->is_first) {
        position = 0;
    }
    if (is_key ? position > schema->key_count : position < schema->key_count) {
        return fail(ER_WRONG_KEY_COLUMN,
                    "Invalid column order: keys come before values, and '%s' is a %s", column.name,
                    is_key ? "key" : "value");
    }
    builder_insert_column(builder, position, column);
    schema->key_count += is_key;
    return OK;
}

static void take_out(SchemaBuilder *builder, size_t position) {
    builder->schema->key_count -= position < builder->schema->key_count;
    builder_remove_column(builder, position);
}

/* Rows of one key that have yet to be folded would each add the default to the sum. */
static bool adds_to_sums(const ColumnDef *column) {
    double amount = 0;
    return column->fold == FOLD_SUM && column->default_kind == DEFAULT_TEXT &&
           parse_real(bytes_of(column->default_text), &amount) && amount != 0;
}

Status alter_add_column(Alteration *alteration, const AstAlterClause *clause) {
    SchemaBuilder *builder = &alteration->builder;
    const TableSchema *schema = builder->schema;
    ColumnDef column;
    TRY(column_from_syntax(alteration->statement->query, &clause->column, &column));
    if (schema_find_column(schema, column.name) != NULL) {
        return clause->is_conditional
                   ? OK
                   : fail(ER_DUP_FIELDNAME, "Duplicate column name '%s': it already exists",
                          column.name);
    }
    if (column.is_auto_increment) {
        return fail(ER_ALTER_NOT_SUPPORTED, "Cannot add the AUTO_INCREMENT column '%s'",
                    column.name);
    }
    if (!column.is_nullable && column.default_kind == DEFAULT_NONE && column.generator == NULL &&
        !type_is_sketch(column.type)) {
        return fail(ER_NO_DEFAULT_FOR_FIELD,
                    "Field '%s' doesn't have a default value, which a new NOT NULL column needs",
                    column.name);
    }
    if (adds_to_sums(&column)) {
        return fail(ER_INVALID_DEFAULT, "The default of the new SUM column '%s' must be zero",
                    column.name);
    }
    bool is_key =
        clause->column.is_key || (schema->model == MODEL_AGGREGATE && column.fold == FOLD_NONE);
    return place(builder, clause, column, is_key,
                 is_key ? schema->key_count : schema_visible_count(schema));
}

static bool same_text(const char *left, const char *right) {
    return left == NULL || right == NULL ? left == right : strcmp(left, right) == 0;
}

static bool same_default(const ColumnDef *older, const ColumnDef *newer) {
    if (older->default_kind <= DEFAULT_NULL && newer->default_kind <= DEFAULT_NULL) {
        return true;
    }
    return older->default_kind == newer->default_kind &&
           (older->default_kind != DEFAULT_TEXT ||
            same_text(older->default_text, newer->default_text));
}

/* What the new definition changes that it may not, or NULL. */
static const char *forbidden_change(const ColumnDef *older, const ColumnDef *newer) {
    if (older->fold != newer->fold) {
        return "the aggregation type";
    }
    if (!same_default(older, newer)) {
        return "the default value";
    }
    if (older->is_nullable && !newer->is_nullable) {
        return "NULL to NOT NULL";
    }
    if (older->is_auto_increment != newer->is_auto_increment) {
        return "AUTO_INCREMENT";
    }
    return same_text(older->generator, newer->generator) ? NULL : "the generating expression";
}

Status alter_modify_column(Alteration *alteration, const AstAlterClause *clause) {
    SchemaBuilder *builder = &alteration->builder;
    size_t position = 0;
    ColumnDef column;
    TRY(builder_find_column(builder, clause->column.name, &position));
    TRY(column_from_syntax(alteration->statement->query, &clause->column, &column));
    ColumnDef older = builder->columns.items[position];
    bool is_key = position < builder->schema->key_count;
    const char *change =
        clause->column.is_key && !is_key ? "a value to a key" : forbidden_change(&older, &column);
    if (change != NULL) {
        return fail(ER_ALTER_NOT_SUPPORTED, "Cannot change %s, for column '%s'", change,
                    older.name);
    }
    if (!type_equal(older.type, column.type) || older.is_nullable != column.is_nullable) {
        TRY(check_unused(builder, &older, "modify"));
    }
    if (!type_may_become(older.type, column.type)) {
        bool is_shorter = type_is_text(older.type) && type_is_text(column.type);
        return fail(ER_ALTER_NOT_SUPPORTED, "Cannot %s column '%s' from %s to %s",
                    is_shorter ? "shorten" : "change", older.name,
                    type_name(older.type, builder->arena), type_name(column.type, builder->arena));
    }
    older.type = column.type;
    older.is_nullable = column.is_nullable;
    older.is_update_time = column.is_update_time;
    older.comment = column.comment != NULL ? column.comment : older.comment;
    take_out(builder, position);
    return place(builder, clause, older, is_key, position);
}

static void drop_indexes_of(SchemaBuilder *builder, const char *name) {
    for (size_t position = builder->schema->index_count; position-- > 0;) {
        const IndexDef *index = &builder->schema->indexes[position];
        bool is_on_it = false;
        for (size_t part = 0; part < index->column_count; part++) {
            is_on_it |= strcasecmp(index->columns[part], name) == 0;
        }
        if (is_on_it) {
            builder_remove_index(builder, index);
        }
    }
}

Status alter_drop_column(Alteration *alteration, const AstAlterClause *clause) {
    SchemaBuilder *builder = &alteration->builder;
    const TableSchema *schema = builder->schema;
    size_t position = 0;
    if (builder_find_column(builder, clause->name, &position) != OK) {
        return clause->is_conditional
                   ? OK
                   : fail(ER_CANT_DROP_FIELD_OR_KEY, "Column '%s' does not exist", clause->name);
    }
    const ColumnDef *column = &schema->columns[position];
    if (position < schema->key_count &&
        (schema->model == MODEL_UNIQUE || schema_has_replace_rule(schema))) {
        return fail(
            ER_ALTER_NOT_SUPPORTED,
            "Cannot drop the key column '%s' of a %s: no row would be known to be the latest",
            column->name,
            schema->model == MODEL_UNIQUE ? "UNIQUE table" : "table with a REPLACE column");
    }
    if (column->is_sequence) {
        return fail(ER_ALTER_NOT_SUPPORTED, "Cannot drop the sequence column '%s'", column->name);
    }
    TRY(check_unused(builder, column, "drop"));
    drop_indexes_of(builder, column->name);
    take_out(builder, position);
    return OK;
}

static const char *const *renamed(Arena *arena, const char *const *names, size_t count,
                                  const AstAlterClause *clause) {
    const char **copy = ARENA_ARRAY(arena, const char *, count);
    for (size_t index = 0; index < count; index++) {
        copy[index] = strcasecmp(names[index], clause->name) == 0 ? clause->new_name : names[index];
    }
    return copy;
}

Status alter_rename_column(Alteration *alteration, const AstAlterClause *clause) {
    SchemaBuilder *builder = &alteration->builder;
    TableSchema *schema = builder->schema;
    size_t position = 0;
    TRY(builder_find_column(builder, clause->name, &position));
    TRY(name_check(NAME_OF_COLUMN, clause->new_name));
    ColumnDef *column = &builder->columns.items[position];
    const ColumnDef *holder = schema_find_column(schema, clause->new_name);
    if (holder != NULL && holder != column) {
        return fail(ER_DUP_FIELDNAME, "Duplicate column name '%s': it already exists",
                    clause->new_name);
    }
    TRY(check_unread(builder, column));
    column->name = clause->new_name;
    if (column->is_sequence) {
        property_put(builder->arena, schema, PROPERTY_SEQUENCE_COLUMN, column->name);
    }
    schema->bucket_columns =
        renamed(builder->arena, schema->bucket_columns, schema->bucket_column_count, clause);
    IndexDef *indexes = ARENA_ARRAY(builder->arena, IndexDef, schema->index_count);
    for (size_t index = 0; index < schema->index_count; index++) {
        indexes[index] = schema->indexes[index];
        indexes[index].columns =
            renamed(builder->arena, indexes[index].columns, indexes[index].column_count, clause);
    }
    schema->indexes = indexes;
    return OK;
}

Status alter_comment_column(Alteration *alteration, const AstAlterClause *clause) {
    size_t position = 0;
    TRY(builder_find_column(&alteration->builder, clause->name, &position));
    alteration->builder.columns.items[position].comment = clause->comment;
    return OK;
}

Status alter_order_columns(Alteration *alteration, const AstAlterClause *clause) {
    SchemaBuilder *builder = &alteration->builder;
    size_t key_count = builder->schema->key_count;
    if (clause->names.count != schema_visible_count(builder->schema)) {
        return fail(ER_WRONG_VALUE_COUNT, "ORDER BY must name all %zu columns of the table",
                    schema_visible_count(builder->schema));
    }
    for (size_t wanted = 0; wanted < clause->names.count; wanted++) {
        const char *name = clause->names.items[wanted];
        size_t position = 0;
        TRY(builder_find_column(builder, name, &position));
        if (position < wanted) {
            return fail(ER_DUP_FIELDNAME, "ORDER BY names column '%s' twice", name);
        }
        if ((position < key_count) != (wanted < key_count)) {
            return fail(ER_WRONG_KEY_COLUMN,
                        "Invalid column order: keys come before values, and '%s' is a value", name);
        }
        ColumnDef displaced = builder->columns.items[wanted];
        builder->columns.items[wanted] = builder->columns.items[position];
        builder->columns.items[position] = displaced;
    }
    return OK;
}
