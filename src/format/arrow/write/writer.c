#include "format/arrow/write/writer.h"

#include "base/arena.h"
#include "base/buffer.h"
#include "base/bytes.h"
#include "base/status.h"
#include "format/arrow/message.h"
#include "format/arrow/write/arrays.h"
#include "format/arrow/write/builder.h"
#include "io/output.h"
#include "types/string_view.h"
#include "types/type.h"
#include "vector/vector.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define MESSAGE_MARK UINT32_MAX

enum {
    FULL_BYTES = 4 << 20,
    METADATA_V5 = 4,
    DECIMAL_BITS = 128,
    UNIT_DAY = 0,
    PRECISION_SINGLE = 1,
    PRECISION_DOUBLE = 2,
};

/* The slots of the fields that are links. */
enum {
    MESSAGE_HEADER = 2,
    SCHEMA_FIELDS = 1,
    FIELD_NAME = 0,
    FIELD_TYPE = 3,
    FIELD_CHILDREN = 5,
    BATCH_NODES = 1,
    BATCH_BUFFERS = 2,
};

struct ArrowWriter {
    Arena *arena;
    GrowingArray *arrays;
    size_t array_count;
    size_t rows_max;
    size_t row_count;
    size_t taken_bytes; /* As the rows lay in their vectors. */
};

/* A node and a buffer are each two 64-bit numbers. */
typedef struct RecordBatch {
    Output nodes;
    Output buffers;
    Output body;
} RecordBatch;

ArrowWriter *arrow_writer_open(const TypeField *fields, size_t field_count, size_t rows_max,
                               Arena *arena) {
    ArrowWriter *writer = ARENA_NEW(arena, ArrowWriter);
    *writer = (ArrowWriter){.arena = arena,
                            .arrays = ARENA_ARRAY(arena, GrowingArray, field_count),
                            .array_count = field_count,
                            .rows_max = rows_max};
    for (size_t index = 0; index < field_count; index++) {
        TypeField field = {arena_text(arena, bytes_of(fields[index].name)),
                           type_copy(arena, fields[index].type)};
        growing_array_open(&writer->arrays[index], field, arena);
    }
    return writer;
}

bool arrow_writer_is_full(const ArrowWriter *writer) {
    return writer->row_count >= writer->rows_max || writer->taken_bytes >= FULL_BYTES;
}

size_t arrow_writer_row_count(const ArrowWriter *writer) {
    return writer->row_count;
}

static size_t row_bytes(const Batch *batch, size_t row) {
    size_t total = 0;
    for (size_t index = 0; index < batch->column_count; index++) {
        const Vector *vector = &batch->columns[index];
        total += layout_bytes(vector->layout);
        if (vector->layout == LAYOUT_STRING && !vector_is_null(vector, row)) {
            total += vector_string(vector, row)->length;
        }
    }
    return total;
}

Status arrow_writer_add(ArrowWriter *writer, const Batch *batch, size_t *next_row) {
    size_t first_row = *next_row;
    while (*next_row < batch->row_count && !arrow_writer_is_full(writer)) {
        writer->taken_bytes += row_bytes(batch, (*next_row)++);
        writer->row_count++;
    }
    for (size_t index = 0; index < writer->array_count; index++) {
        Vector rest = vector_from(&batch->columns[index], first_row);
        TRY(growing_array_add(&writer->arrays[index], &rest, *next_row - first_row));
    }
    return OK;
}

static void write_type(Output *out, size_t link, const GrowingArray *array) {
    Type type = array->type;
    switch (array->tag) {
    case TAG_INTEGER:
        flat_write_table(out, link, (int64_t[]){(int64_t)layout_bytes(type_layout(type)) * 8, true},
                         2);
        break;
    case TAG_FLOAT:
        flat_write_table(
            out, link, &(int64_t){type.id == TYPE_FLOAT ? PRECISION_SINGLE : PRECISION_DOUBLE}, 1);
        break;
    case TAG_DECIMAL:
        flat_write_table(out, link, (int64_t[]){type.precision, type.scale, DECIMAL_BITS}, 3);
        break;
    case TAG_DATE:
        flat_write_table(out, link, &(int64_t){UNIT_DAY}, 1);
        break;
    default:
        flat_write_table(out, link, NULL, 0);
    }
}

static void write_fields(Output *out, size_t link, const GrowingArray *arrays, size_t count) {
    size_t first_link = flat_write_links(out, link, count);
    for (size_t index = 0; index < count; index++) {
        const GrowingArray *array = &arrays[index];
        int64_t fields[] = {FLAT_LINK, !array->is_required, array->tag,
                            FLAT_LINK, FLAT_ABSENT,         FLAT_LINK};
        size_t table =
            flat_write_table(out, first_link + (index * FLAT_LINK_BYTES), fields, COUNT_OF(fields));
        flat_write_text(out, flat_field_at(table, FIELD_NAME), array->name);
        write_type(out, flat_field_at(table, FIELD_TYPE), array);
        write_fields(out, flat_field_at(table, FIELD_CHILDREN), array->children,
                     array->child_count);
    }
}

/* Gives the link for its header. */
static size_t begin_message(Output *metadata, ArrowMessageKind kind, size_t body_bytes) {
    int64_t fields[] = {METADATA_V5, kind, FLAT_LINK, (int64_t)body_bytes};
    size_t table = flat_write_table(metadata, flat_begin(metadata), fields, COUNT_OF(fields));
    return flat_field_at(table, MESSAGE_HEADER);
}

MUST_CHECK static Status end_message(Output *metadata, Output *out) {
    flat_pad(metadata);
    TRY(metadata->status);
    output_u32le(out, MESSAGE_MARK);
    output_u32le(out, (uint32_t)metadata->buffer.size);
    output_bytes(out, buffer_bytes(&metadata->buffer));
    return OK;
}

MUST_CHECK static Status write_schema(const ArrowWriter *writer, Output *out) {
    CLEANUP(output_free) Output metadata = {.buffer.budget = arena_budget(writer->arena)};
    size_t table = flat_write_table(&metadata, begin_message(&metadata, ARROW_SCHEMA, 0),
                                    (int64_t[]){FLAT_ABSENT, FLAT_LINK}, 2);
    write_fields(&metadata, flat_field_at(table, SCHEMA_FIELDS), writer->arrays,
                 writer->array_count);
    return end_message(&metadata, out);
}

/* Lists what the body has gained since `start` as a buffer. */
static void end_buffer(RecordBatch *batch, size_t start) {
    output_u64le(&batch->buffers, start);
    output_u64le(&batch->buffers, batch->body.buffer.size - start);
    flat_pad(&batch->body);
}

static void add_bits(RecordBatch *batch, const uint8_t *flags, size_t count) {
    size_t start = batch->body.buffer.size;
    for (size_t first = 0; first < count; first += 8) {
        unsigned bits = 0;
        for (size_t index = first; index < LESSER(first + 8, count); index++) {
            bits |= (unsigned)(flags[index] != 0) << (index - first);
        }
        output_u8(&batch->body, (uint8_t)bits);
    }
    end_buffer(batch, start);
}

static void add_buffer(RecordBatch *batch, const Output *bytes, bool begins_with_zero) {
    size_t start = batch->body.buffer.size;
    if (begins_with_zero) {
        output_u32le(&batch->body, 0);
    }
    output_bytes(&batch->body, buffer_bytes(&bytes->buffer));
    end_buffer(batch, start);
}

/* Moves the values of the array and its children to the batch. */
static void add_array(RecordBatch *batch, GrowingArray *array) {
    ArrowTag tag = array->tag;
    output_u64le(&batch->nodes, array->count);
    output_u64le(&batch->nodes, array->null_count);
    if (tag != TAG_NULL) {
        add_bits(batch, array->validity.buffer.data, array->null_count > 0 ? array->count : 0);
    }
    if (tag == TAG_TEXT || tag == TAG_LIST || tag == TAG_MAP) {
        add_buffer(batch, &array->ends, true);
    }
    if (tag == TAG_BOOLEAN) {
        add_bits(batch, array->values.buffer.data, array->count);
    } else if (tag != TAG_NULL && !type_is_nested(array->type)) {
        add_buffer(batch, &array->values, false);
    }
    growing_array_clear(array);
    for (size_t index = 0; index < array->child_count; index++) {
        add_array(batch, &array->children[index]);
    }
}

static void write_pairs(Output *metadata, size_t link, const Output *pairs) {
    flat_begin_vector(metadata, link, pairs->buffer.size / (2 * sizeof(uint64_t)));
    output_bytes(metadata, buffer_bytes(&pairs->buffer));
}

static void record_batch_free(RecordBatch *batch) {
    output_free(&batch->nodes);
    output_free(&batch->buffers);
    output_free(&batch->body);
}

MUST_CHECK static Status write_batch(ArrowWriter *writer, Output *out) {
    Output empty = {.buffer.budget = arena_budget(writer->arena)};
    CLEANUP(record_batch_free) RecordBatch batch = {empty, empty, empty};
    for (size_t index = 0; index < writer->array_count; index++) {
        add_array(&batch, &writer->arrays[index]);
    }
    TRY(batch.nodes.status);
    TRY(batch.buffers.status);
    TRY(batch.body.status);
    CLEANUP(output_free) Output metadata = empty;
    size_t header = begin_message(&metadata, ARROW_RECORD_BATCH, batch.body.buffer.size);
    int64_t fields[] = {(int64_t)writer->row_count, FLAT_LINK, FLAT_LINK};
    size_t table = flat_write_table(&metadata, header, fields, COUNT_OF(fields));
    write_pairs(&metadata, flat_field_at(table, BATCH_NODES), &batch.nodes);
    write_pairs(&metadata, flat_field_at(table, BATCH_BUFFERS), &batch.buffers);
    TRY(end_message(&metadata, out));
    output_bytes(out, buffer_bytes(&batch.body.buffer));
    return OK;
}

Status arrow_writer_flush(ArrowWriter *writer, Output *out) {
    TRY(write_schema(writer, out));
    TRY(write_batch(writer, out));
    writer->row_count = 0;
    writer->taken_bytes = 0;
    output_u32le(out, MESSAGE_MARK);
    output_u32le(out, 0);
    return out->status;
}
