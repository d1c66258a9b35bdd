#include "engine/statement/definition_text.h"

#include "base/arena.h"
#include "base/bytes.h"
#include "base/text.h"
#include "catalog/schema.h"
#include "types/type.h"

#include <stddef.h>

static void append_quoted(Text *text, const char *value, char quote) {
    text_append_bytes(text, bytes_at(&quote, 1));
    for (; *value != '\0'; value++) {
        if (*value == quote || (*value == '\\' && quote != '`')) {
            text_append_bytes(text, bytes_at(value, 1));
        }
        text_append_bytes(text, bytes_at(value, 1));
    }
    text_append_bytes(text, bytes_at(&quote, 1));
}

static void append_name(Text *text, const char *before, const char *name) {
    text_append(text, before);
    append_quoted(text, name, '`');
}

static void append_string(Text *text, const char *before, const char *value) {
    text_append(text, before);
    append_quoted(text, value, '"');
}

const char *database_definition(Arena *arena, const char *name) {
    Text text = {.arena = arena};
    append_name(&text, "CREATE DATABASE ", name);
    return text_string(&text);
}

const char *column_default_text(const ColumnDef *column) {
    switch (column->default_kind) {
    case DEFAULT_TEXT:
        return column->default_text;
    case DEFAULT_CURRENT_TIMESTAMP:
        return "CURRENT_TIMESTAMP";
    case DEFAULT_CURRENT_DATE:
        return "CURRENT_DATE";
    default:
        return NULL;
    }
}

static void append_column(Text *text, const char *before, const ColumnDef *column) {
    append_name(text, before, column->name);
    text_printf(text, " %s %s", type_name(column->type, text->arena),
                column->is_nullable ? "NULL" : "NOT NULL");
    if (column->default_kind == DEFAULT_TEXT) {
        append_string(text, " DEFAULT ", column->default_text);
    } else if (column_default_text(column) != NULL) {
        text_printf(text, " DEFAULT %s", column_default_text(column));
    }
    if (column->comment != NULL) {
        append_string(text, " COMMENT ", column->comment);
    }
}

static void append_distribution(Text *text, const TableSchema *schema) {
    text_append(text, "\nDISTRIBUTED BY ");
    for (size_t index = 0; index < schema->bucket_column_count; index++) {
        append_name(text, index == 0 ? "HASH(" : ", ", schema->bucket_columns[index]);
    }
    text_append(text, schema->bucket_column_count > 0 ? ")" : "RANDOM");
    if (schema->bucket_count > 0) {
        text_printf(text, " BUCKETS %u", schema->bucket_count);
    } else {
        text_append(text, " BUCKETS AUTO");
    }
}

const char *table_definition(Arena *arena, const char *name, const TableSchema *schema) {
    Text text = {.arena = arena};
    append_name(&text, "CREATE TABLE ", name);
    for (size_t index = 0; index < schema->column_count; index++) {
        append_column(&text, index == 0 ? " (\n  " : ",\n  ", &schema->columns[index]);
    }
    text_append(&text, "\n) ENGINE=OLAP");
    for (size_t index = 0; index < schema->key_count; index++) {
        append_name(&text, index == 0 ? "\nDUPLICATE KEY(" : ", ", schema->columns[index].name);
    }
    text_append(&text, schema->key_count > 0 ? ")" : "");
    if (schema->comment != NULL) {
        append_string(&text, "\nCOMMENT ", schema->comment);
    }
    append_distribution(&text, schema);
    for (size_t index = 0; index < schema->property_count; index++) {
        append_string(&text, index == 0 ? "\nPROPERTIES (\n" : ",\n",
                      schema->properties[index].name);
        append_string(&text, " = ", schema->properties[index].value);
    }
    text_append(&text, schema->property_count > 0 ? "\n);" : ";");
    return text_string(&text);
}
