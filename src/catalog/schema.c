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

size_t schema_visible_count(const TableSchema *schema) {
    size_t count = schema->column_count;
    while (count > 0 && schema->columns[count - 1].is_hidden) {
        count--;
    }
    return count;
}

/* Whether every stored value of `old` is, as it stands, the same value of `new`. */
static bool only_widens(Type old, Type new) {
    if (type_is_integer(old) && type_is_integer(new)) {
        return new.id >= old.id;
    }
    if (type_is_text(old) && type_is_text(new)) {
        return new.id == TYPE_STRING || (old.id != TYPE_STRING && new.length >= old.length);
    }
    if (old.id == TYPE_DECIMAL && new.id == TYPE_DECIMAL) {
        return new.scale == old.scale &&new.precision >= old.precision;
    }
    if (old.id == TYPE_DATETIME && new.id == TYPE_DATETIME) {
        return new.scale >= old.scale;
    }
    return type_equal(old, new) || (old.id == TYPE_FLOAT && new.id == TYPE_DOUBLE);
}

static bool keeps_column(const ColumnDef *old, const ColumnDef *new) {
    /* A sum that has wrapped around in some segments would not in others. */
    bool sums_alike = old->fold != FOLD_SUM || type_layout(old->type) == type_layout(new->type);
    return only_widens(old->type, new->type) && sums_alike && old->fold == new->fold &&
           (new->is_nullable || !old->is_nullable);
}

bool schema_keeps_segments(const TableSchema *old, const TableSchema *new) {
    if (old->model != new->model || old->key_count != new->key_count) {
        return false;
    }
    for (size_t position = 0; position < new->column_count; position++) {
        const ColumnDef *column = &new->columns[position];
        bool is_in_place = position < old->column_count && old->columns[position].id == column->id;
        const ColumnDef *before =
            is_in_place ? &old->columns[position] : schema_column_by_id(old, column->id);
        if (position < new->key_count && !is_in_place) {
            return false;
        }
        if (before != NULL ? !keeps_column(before, column) : column->generator != NULL) {
            return false;
        }
    }
    return true;
}
