#include "catalog/schema.h"

#include "types/type.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>
#include <strings.h>

const ColumnDef *schema_find_column(const TableSchema *schema, const char *name) {
    for (size_t position = 0; position < schema->column_count; position++) {
        if (strcasecmp(schema->columns[position].name, name) == 0) {
            return &schema->columns[position];
        }
    }
    return NULL;
}

const ColumnDef *schema_column_by_id(const TableSchema *schema, uint32_t id) {
    for (size_t position = 0; position < schema->column_count; position++) {
        if (schema->columns[position].id == id) {
            return &schema->columns[position];
        }
    }
    return NULL;
}

const ColumnDef *schema_sequence_column(const TableSchema *schema) {
    for (size_t position = 0; position < schema->column_count; position++) {
        if (schema->columns[position].is_sequence) {
            return &schema->columns[position];
        }
    }
    return NULL;
}

const ColumnDef *schema_delete_sign(const TableSchema *schema) {
    for (size_t position = schema_visible_count(schema); position < schema->column_count;
         position++) {
        if (strcmp(schema->columns[position].name, DELETE_SIGN_COLUMN) == 0) {
            return &schema->columns[position];
        }
    }
    return NULL;
}

const ColumnDef *schema_partition_column(const TableSchema *schema, size_t rank) {
    for (size_t position = 0; position < schema->column_count; position++) {
        if (schema->columns[position].partition_rank == rank + 1) {
            return &schema->columns[position];
        }
    }
    return NULL;
}

const char *schema_property(const TableSchema *schema, const char *name) {
    for (size_t index = 0; index < schema->property_count; index++) {
        if (strcasecmp(schema->properties[index].name, name) == 0) {
            return schema->properties[index].value;
        }
    }
    return NULL;
}

bool column_has_default(const ColumnDef *column) {
    return column->is_nullable || column->default_kind > DEFAULT_NULL ||
           column->is_auto_increment || column->generator != NULL || type_is_sketch(column->type);
}

size_t schema_visible_count(const TableSchema *schema) {
    size_t count = schema->column_count;
    while (count > 0 && schema->columns[count - 1].is_hidden) {
        count--;
    }
    return count;
}

/* Whether every stored value of `older` is, as it stands, the same value of `newer`. */
static bool only_widens(Type older, Type newer) {
    if (type_is_integer(older) && type_is_integer(newer)) {
        return newer.id >= older.id;
    }
    if (type_is_text(older) && type_is_text(newer)) {
        return newer.id == TYPE_STRING || (older.id != TYPE_STRING && newer.length >= older.length);
    }
    if (older.id == TYPE_DECIMAL && newer.id == TYPE_DECIMAL) {
        return newer.scale == older.scale && newer.precision >= older.precision;
    }
    if (older.id == TYPE_DATETIME && newer.id == TYPE_DATETIME) {
        return newer.scale >= older.scale;
    }
    return type_equal(older, newer) || (older.id == TYPE_FLOAT && newer.id == TYPE_DOUBLE);
}

static bool keeps_column(const ColumnDef *older, const ColumnDef *newer) {
    /* A sum that has wrapped around in some segments would not in others. */
    bool sums_alike =
        older->fold != FOLD_SUM || type_layout(older->type) == type_layout(newer->type);
    return only_widens(older->type, newer->type) && sums_alike && older->fold == newer->fold &&
           (newer->is_nullable || !older->is_nullable);
}

bool schema_keeps_segments(const TableSchema *older, const TableSchema *newer) {
    if (older->model != newer->model || older->key_count != newer->key_count) {
        return false;
    }
    for (size_t position = 0; position < newer->column_count; position++) {
        const ColumnDef *column = &newer->columns[position];
        bool is_in_place =
            position < older->column_count && older->columns[position].id == column->id;
        const ColumnDef *before =
            is_in_place ? &older->columns[position] : schema_column_by_id(older, column->id);
        if (position < newer->key_count && !is_in_place) {
            return false;
        }
        if (before != NULL ? !keeps_column(before, column) : column->generator != NULL) {
            return false;
        }
    }
    return true;
}
