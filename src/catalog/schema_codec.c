#include "catalog/schema_codec.h"

#include "base/arena.h"
#include "base/bytes.h"
#include "base/status.h"
#include "catalog/schema.h"
#include "io/output.h"
#include "types/type.h"

#include <stddef.h>
#include <stdint.h>

enum {
    TYPE_DEPTH_MAX = 32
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
    for (size_t i = 0; type.id >= TYPE_ARRAY && i < type.length; i++) {
        write_text(output, type.fields[i].name);
        write_type(output, type.fields[i].type);
    }
}

static Type read_type(Reader *reader, Arena *arena, unsigned depth) {
    Type type = {.id = reader_u8(reader)};
    type.precision = reader_u8(reader);
    type.scale = reader_u8(reader);
    reader->overrun |= type.id > TYPE_STRUCT || depth > TYPE_DEPTH_MAX;
    if (type.id < TYPE_ARRAY) {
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

static void write_column(Output *output, const ColumnDef *column) {
    output_varint(output, column->id);
    output_counted(output, bytes_of(column->name));
    write_type(output, column->type);
    output_u8(output, column->is_nullable);
    output_u8(output, column->default_kind);
    write_text(output, column->default_text);
    write_text(output, column->comment);
}

static ColumnDef read_column(Reader *reader, Arena *arena) {
    ColumnDef column = {.id = (uint32_t)reader_varint(reader)};
    column.name = arena_text(arena, reader_counted(reader));
    column.type = read_type(reader, arena, 0);
    column.is_nullable = reader_u8(reader) != 0;
    column.default_kind = reader_u8(reader);
    column.default_text = read_text(reader, arena);
    column.comment = read_text(reader, arena);
    return column;
}

void schema_encode(Output *output, const TableSchema *schema) {
    output_u8(output, schema->model);
    output_varint(output, schema->key_count);
    output_varint(output, schema->bucket_count);
    write_text(output, schema->comment);
    output_varint(output, schema->column_count);
    for (size_t i = 0; i < schema->column_count; i++) {
        write_column(output, &schema->columns[i]);
    }
    output_varint(output, schema->bucket_column_count);
    for (size_t i = 0; i < schema->bucket_column_count; i++) {
        output_counted(output, bytes_of(schema->bucket_columns[i]));
    }
    output_varint(output, schema->property_count);
    for (size_t i = 0; i < schema->property_count; i++) {
        output_counted(output, bytes_of(schema->properties[i].name));
        output_counted(output, bytes_of(schema->properties[i].value));
    }
}

Status schema_decode(Bytes stored, Arena *arena, TableSchema *out) {
    Reader reader = reader_over(stored.data, stored.length);
    TableSchema schema = {.model = reader_u8(&reader)};
    schema.key_count = reader_varint(&reader);
    schema.bucket_count = (uint32_t)reader_varint(&reader);
    schema.comment = read_text(&reader, arena);
    schema.column_count = read_count(&reader);
    ColumnDef *columns = ARENA_ARRAY(arena, ColumnDef, schema.column_count);
    for (size_t i = 0; i < schema.column_count; i++) {
        columns[i] = read_column(&reader, arena);
    }
    schema.bucket_column_count = read_count(&reader);
    const char **bucket_columns = ARENA_ARRAY(arena, const char *, schema.bucket_column_count);
    for (size_t i = 0; i < schema.bucket_column_count; i++) {
        bucket_columns[i] = arena_text(arena, reader_counted(&reader));
    }
    schema.property_count = read_count(&reader);
    Property *properties = ARENA_ARRAY(arena, Property, schema.property_count);
    for (size_t i = 0; i < schema.property_count; i++) {
        properties[i].name = arena_text(arena, reader_counted(&reader));
        properties[i].value = arena_text(arena, reader_counted(&reader));
    }
    if (reader.overrun || reader_remaining(&reader) > 0 || schema.key_count > schema.column_count) {
        return fail(ER_TABLE_CORRUPT, "A table's schema in the catalog is damaged");
    }
    schema.columns = columns;
    schema.bucket_columns = bucket_columns;
    schema.properties = properties;
    *out = schema;
    return OK;
}
