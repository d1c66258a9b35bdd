#include "catalog/schema_codec.h"

#include "base/arena.h"
#include "base/buffer.h"
#include "base/bytes.h"
#include "base/int128.h"
#include "base/status.h"
#include "catalog/partition.h"
#include "catalog/schema.h"
#include "io/output.h"
#include "types/type.h"
#include "types/value.h"

#include <stddef.h>
#include <stdint.h>
#include <string.h>

enum {
    FLAG_NULLABLE = 1,
    FLAG_HIDDEN = 2,
    FLAG_SEQUENCE = 4,
    FLAG_AUTO_INCREMENT = 8,
    FLAG_UPDATE_TIME = 16,
};

/* `text` may be NULL. */
static void write_text(Output *output, const char *text) {
    output_u8(output, text != NULL);
    if (text != NULL) {
        output_counted(output, bytes_of(text));
    }
}

static const char *read_text(Reader *reader, Arena *arena) {
    return reader_u8(reader) == 0 ? NULL : arena_text(arena, reader_counted(reader));
}

/* Of things that each take at least a byte. */
static size_t read_count(Reader *reader) {
    uint64_t count = reader_varint(reader);
    reader->overrun |= count > reader_remaining(reader);
    return reader->overrun ? 0 : count;
}

static void write_type(Output *output, Type type) {
    output_u8(output, type.id);
    output_u8(output, type.precision);
    output_u8(output, type.scale);
    output_varint(output, type.length);
    for (size_t i = 0; type_is_nested(type) && i < type.length; i++) {
        write_text(output, type.fields[i].name);
        write_type(output, type.fields[i].type);
    }
}

static Type read_type(Reader *reader, Arena *arena, unsigned depth) {
    Type type = {.id = reader_u8(reader)};
    type.precision = reader_u8(reader);
    type.scale = reader_u8(reader);
    reader->overrun |=
        type.id >= TYPE_ID_COUNT || depth > TYPE_NESTING_MAX ||
        type.precision > DECIMAL_DIGITS_MAX ||
        type.scale > (type.id == TYPE_DATETIME ? DATETIME_SCALE_MAX : DECIMAL_DIGITS_MAX);
    if (!type_is_nested(type)) {
        type.length = (uint32_t)reader_varint(reader);
        return type;
    }
    type.length = (uint32_t)read_count(reader);
    TypeField *fields = ARENA_ARRAY(arena, TypeField, type.length);
    for (size_t i = 0; i < type.length && !reader->overrun; i++) {
        fields[i].name = read_text(reader, arena);
        fields[i].type = read_type(reader, arena, depth + 1);
    }
    type.fields = fields;
    return type;
}

static void write_value(Output *output, Layout layout, const Value *value) {
    output_u8(output, !value->is_null);
    if (value->is_null) {
        return;
    }
    if (layout == LAYOUT_STRING) {
        output_counted(output, value->text);
    } else if (layout_is_float(layout)) {
        output_u64le(output, load_u64(&value->real));
    } else {
        output_signed(output, (int64_t)value->integer);
        output_signed(output, (int64_t)(value->integer >> 64));
    }
}

static Value read_value(Reader *reader, Layout layout, Arena *arena) {
    Value value = {.is_null = reader_u8(reader) == 0};
    if (value.is_null) {
        return value;
    }
    if (layout == LAYOUT_STRING) {
        Bytes text = reader_counted(reader);
        value.text = bytes_at(arena_text(arena, text), text.length);
    } else if (layout_is_float(layout)) {
        uint64_t bits = reader_u64le(reader);
        memcpy(&value.real, &bits, sizeof bits);
    } else {
        uint64_t low = (uint64_t)reader_signed(reader);
        value.integer = (Int128)(((UInt128)reader_signed(reader) << 64) | low);
    }
    return value;
}

static void write_column(Output *output, const ColumnDef *column) {
    output_varint(output, column->id);
    output_counted(output, bytes_of(column->name));
    write_type(output, column->type);
    output_varint(output, (column->is_nullable ? FLAG_NULLABLE : 0) |
                              (column->is_hidden ? FLAG_HIDDEN : 0) |
                              (column->is_sequence ? FLAG_SEQUENCE : 0) |
                              (column->is_auto_increment ? FLAG_AUTO_INCREMENT : 0) |
                              (column->is_update_time ? FLAG_UPDATE_TIME : 0));
    output_u8(output, column->fold);
    output_u8(output, column->partition_rank);
    output_u8(output, column->default_kind);
    write_text(output, column->default_text);
    write_text(output, column->generator);
    write_text(output, column->comment);
    write_value(output, type_layout(column->type), &column->original);
}

static ColumnDef read_column(Reader *reader, Arena *arena) {
    ColumnDef column = {.id = (uint32_t)reader_varint(reader)};
    column.name = arena_text(arena, reader_counted(reader));
    column.type = read_type(reader, arena, 0);
    uint64_t flags = reader_varint(reader);
    column.is_nullable = (flags & FLAG_NULLABLE) != 0;
    column.is_hidden = (flags & FLAG_HIDDEN) != 0;
    column.is_sequence = (flags & FLAG_SEQUENCE) != 0;
    column.is_auto_increment = (flags & FLAG_AUTO_INCREMENT) != 0;
    column.is_update_time = (flags & FLAG_UPDATE_TIME) != 0;
    column.fold = reader_u8(reader);
    column.partition_rank = reader_u8(reader);
    column.default_kind = reader_u8(reader);
    column.default_text = read_text(reader, arena);
    column.generator = read_text(reader, arena);
    column.comment = read_text(reader, arena);
    reader->overrun |= column.fold >= FOLD_RULE_COUNT;
    if (!reader->overrun) {
        column.original = read_value(reader, type_layout(column.type), arena);
    }
    return column;
}

static void write_names(Output *output, const char *const *names, size_t count) {
    output_varint(output, count);
    for (size_t i = 0; i < count; i++) {
        output_counted(output, bytes_of(names[i]));
    }
}

static const char *const *read_names(Reader *reader, Arena *arena, size_t *count) {
    *count = read_count(reader);
    const char **names = ARENA_ARRAY(arena, const char *, *count);
    for (size_t i = 0; i < *count; i++) {
        names[i] = arena_text(arena, reader_counted(reader));
    }
    return names;
}

static void write_properties(Output *output, const Property *properties, size_t count) {
    output_varint(output, count);
    for (size_t i = 0; i < count; i++) {
        output_counted(output, bytes_of(properties[i].name));
        output_counted(output, bytes_of(properties[i].value));
    }
}

static Property *read_properties(Reader *reader, Arena *arena, size_t *count) {
    *count = read_count(reader);
    Property *properties = ARENA_ARRAY(arena, Property, *count);
    for (size_t i = 0; i < *count; i++) {
        properties[i].name = arena_text(arena, reader_counted(reader));
        properties[i].value = arena_text(arena, reader_counted(reader));
    }
    return properties;
}

static void write_index(Output *output, const IndexDef *index) {
    write_text(output, index->name);
    write_text(output, index->kind);
    write_text(output, index->comment);
    write_names(output, index->columns, index->column_count);
    write_properties(output, index->properties.items, index->properties.count);
}

static IndexDef read_index(Reader *reader, Arena *arena) {
    IndexDef index = {.name = read_text(reader, arena)};
    index.kind = read_text(reader, arena);
    index.comment = read_text(reader, arena);
    index.columns = read_names(reader, arena, &index.column_count);
    index.properties.items = read_properties(reader, arena, &index.properties.count);
    return index;
}

static void write_stored_parts(Output *output, const TableSchema *schema) {
    output_u8(output, schema->model);
    output_varint(output, schema->key_count);
    output_u8(output, schema->partitioning.kind);
    for (size_t i = 0; schema->model != MODEL_VIEW && i < schema->column_count; i++) {
        ColumnDef column = schema->columns[i];
        column.comment = NULL;
        column.default_kind = DEFAULT_NONE;
        column.default_text = NULL;
        write_column(output, &column);
    }
}

bool schema_stores_alike(const TableSchema *left, const TableSchema *right) {
    CLEANUP(output_free) Output left_parts = {0};
    CLEANUP(output_free) Output right_parts = {0};
    write_stored_parts(&left_parts, left);
    write_stored_parts(&right_parts, right);
    return left_parts.status == OK && right_parts.status == OK &&
           bytes_equal(buffer_bytes(&left_parts.buffer), buffer_bytes(&right_parts.buffer));
}

void schema_encode(Output *output, const TableSchema *schema) {
    output_u8(output, schema->model);
    output_varint(output, schema->key_count);
    output_varint(output, schema->last_column_id);
    output_varint(output, schema->generation);
    output_signed(output, schema->created_us);
    output_signed(output, schema->auto_increment_start);
    output_u8(output, schema->partitioning.kind);
    output_u8(output, schema->partitioning.is_automatic);
    output_u8(output, schema->partitioning.unit);
    output_varint(output, schema->bucket_count);
    write_text(output, schema->comment);
    write_text(output, schema->query);
    write_text(output, schema->query_database);
    write_names(output, schema->bucket_columns, schema->bucket_column_count);
    write_properties(output, schema->properties, schema->property_count);
    output_varint(output, schema->column_count);
    for (size_t i = 0; i < schema->column_count; i++) {
        write_column(output, &schema->columns[i]);
    }
    output_varint(output, schema->index_count);
    for (size_t i = 0; i < schema->index_count; i++) {
        write_index(output, &schema->indexes[i]);
    }
}

Status schema_decode(Bytes stored, Arena *arena, TableSchema *out) {
    Reader reader = reader_over(stored.data, stored.length);
    TableSchema schema = {.model = reader_u8(&reader)};
    schema.key_count = reader_varint(&reader);
    schema.last_column_id = (uint32_t)reader_varint(&reader);
    schema.generation = (uint32_t)reader_varint(&reader);
    schema.created_us = reader_signed(&reader);
    schema.auto_increment_start = reader_signed(&reader);
    schema.partitioning.kind = reader_u8(&reader);
    schema.partitioning.is_automatic = reader_u8(&reader) != 0;
    schema.partitioning.unit = reader_u8(&reader);
    schema.bucket_count = (uint32_t)reader_varint(&reader);
    schema.comment = read_text(&reader, arena);
    schema.query = read_text(&reader, arena);
    schema.query_database = read_text(&reader, arena);
    schema.bucket_columns = read_names(&reader, arena, &schema.bucket_column_count);
    schema.properties = read_properties(&reader, arena, &schema.property_count);
    schema.column_count = read_count(&reader);
    ColumnDef *columns = ARENA_ARRAY(arena, ColumnDef, schema.column_count);
    for (size_t i = 0; i < schema.column_count; i++) {
        columns[i] = read_column(&reader, arena);
    }
    schema.index_count = read_count(&reader);
    IndexDef *indexes = ARENA_ARRAY(arena, IndexDef, schema.index_count);
    for (size_t i = 0; i < schema.index_count; i++) {
        indexes[i] = read_index(&reader, arena);
    }
    if (reader.overrun || reader_remaining(&reader) > 0 || schema.key_count > schema.column_count) {
        return fail(ER_TABLE_CORRUPT, "A table's schema in the catalog is damaged");
    }
    schema.columns = columns;
    schema.indexes = indexes;
    *out = schema;
    return OK;
}

void partition_encode(Output *output, const PartitionScheme *scheme,
                      const PartitionDef *partition) {
    output_counted(output, bytes_of(partition->name));
    output_u8(output, partition->state);
    output_signed(output, partition->dropped_us);
    output_varint(output, partition->key_count);
    for (const PartitionKey *key = partition->keys; key < partition->keys + partition->key_count;
         key++) {
        output_varint(output, key->finite_count);
        for (size_t column = 0; column < key->finite_count; column++) {
            write_value(output, scheme->layouts[column], &key->values[column]);
        }
    }
}

PartitionDef partition_decode(Reader *reader, const PartitionScheme *scheme, Arena *arena) {
    PartitionDef partition = {.name = arena_text(arena, reader_counted(reader))};
    partition.state = reader_u8(reader);
    partition.dropped_us = reader_signed(reader);
    partition.key_count = read_count(reader);
    PartitionKey *keys = ARENA_ARRAY(arena, PartitionKey, partition.key_count);
    for (PartitionKey *key = keys; key < keys + partition.key_count; key++) {
        key->finite_count = reader_varint(reader);
        reader->overrun |= key->finite_count > scheme->column_count;
        Value *values = ARENA_ARRAY(arena, Value, scheme->column_count);
        for (size_t column = 0; column < key->finite_count && !reader->overrun; column++) {
            values[column] = read_value(reader, scheme->layouts[column], arena);
        }
        key->values = values;
    }
    partition.keys = keys;
    reader->overrun |=
        partition.state >= PARTITION_STATE_COUNT ||
        (scheme->partitioning.kind == PARTITION_BY_RANGE && partition.key_count != 2);
    return partition;
}
