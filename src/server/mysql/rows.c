#include "server/mysql/rows.h"

#include "base/arena.h"
#include "base/budget.h"
#include "base/buffer.h"
#include "base/status.h"
#include "plan/plan.h"
#include "server/mysql/reply.h"
#include "server/mysql/wire.h"
#include "types/calendar.h"
#include "types/string_view.h"
#include "types/text_output.h"
#include "types/type.h"
#include "vector/nested.h"
#include "vector/vector.h"

#include <stddef.h>
#include <stdint.h>
#include <string.h>

enum {
    BINARY_NULL_BIT_OFFSET = 2,
    BINARY_DATE_BYTES = 4,
    BINARY_SECONDS_BYTES = 7,
    BINARY_MICROSECONDS_BYTES = 11,
};

/* At least its length in either format. */
static size_t measure(const Batch *batch, size_t row) {
    size_t length = (batch->column_count + 1) * (2 + VALUE_TEXT_BYTES);
    for (size_t index = 0; index < batch->column_count; index++) {
        const Vector *vector = &batch->columns[index];
        if (vector->layout == LAYOUT_STRING && !vector_is_null(vector, row)) {
            length += vector_string(vector, row)->length;
        }
    }
    return length;
}

static char *format_cell(const Type *type, const Vector *vector, size_t row, char *out) {
    size_t position = vector_position(vector, row);
    switch (type->id) {
    case TYPE_DATE:
        return format_date(((const int32_t *)vector->values)[position], out);
    case TYPE_DATETIME:
        return format_datetime(((const int64_t *)vector->values)[position], type->scale, out);
    case TYPE_FLOAT:
    case TYPE_DOUBLE:
        return format_real(vector_real(vector, row), type->id == TYPE_FLOAT, out);
    default:
        return format_decimal(vector_integer(vector, row), type->scale, out);
    }
}

static uint8_t *put_text_cell(uint8_t *out, const Type *type, const Vector *vector, size_t row) {
    if (vector->layout != LAYOUT_STRING) {
        uint8_t *end = (uint8_t *)format_cell(type, vector, row, (char *)out + 1);
        *out = (uint8_t)(end - out - 1);
        return end;
    }
    const StringView *string = vector_string(vector, row);
    if (!string_is_inline(string)) {
        return put_counted(out, string_bytes(string));
    }
    *out = (uint8_t)string->length;
    memcpy(out + 1, string->inlined, STRING_INLINE_BYTES);
    return out + 1 + string->length;
}

static uint8_t *put_text_row(uint8_t *out, const ResultColumn *columns, const Batch *batch,
                             size_t row) {
    for (size_t index = 0; index < batch->column_count; index++) {
        const Vector *vector = &batch->columns[index];
        out = vector_is_null(vector, row) ? put_fixed(out, MARK_NULL, 1)
                                          : put_text_cell(out, &columns[index].type, vector, row);
    }
    return out;
}

static uint8_t *put_date(uint8_t *out, size_t length, int32_t days) {
    CivilDate date = calendar_date(days);
    out = put_fixed(put_fixed(out, length, 1), (uint64_t)date.year, 2);
    return put_fixed(put_fixed(out, (uint64_t)date.month, 1), (uint64_t)date.day, 1);
}

static uint8_t *put_datetime(uint8_t *out, int64_t microseconds) {
    uint64_t time_us = (uint64_t)calendar_time_of_day_us(microseconds);
    uint64_t seconds = time_us / US_PER_SECOND;
    uint64_t fraction_us = time_us % US_PER_SECOND;
    out = put_date(out, fraction_us > 0 ? BINARY_MICROSECONDS_BYTES : BINARY_SECONDS_BYTES,
                   calendar_day_of(microseconds));
    out = put_fixed(out, seconds / 3600, 1);
    out = put_fixed(out, seconds / 60 % 60, 1);
    out = put_fixed(out, seconds % 60, 1);
    return fraction_us > 0 ? put_fixed(out, fraction_us, 4) : out;
}

static uint8_t *put_binary_cell(uint8_t *out, const Type *type, const Vector *vector, size_t row) {
    switch (type->id) {
    case TYPE_BOOLEAN:
    case TYPE_TINYINT:
    case TYPE_SMALLINT:
    case TYPE_INT:
    case TYPE_BIGINT:
        return put_fixed(out, (uint64_t)vector_integer(vector, row),
                         layout_bytes(type_layout(*type)));
    case TYPE_FLOAT:
        return mempcpy(out, &(float){(float)vector_real(vector, row)}, sizeof(float));
    case TYPE_DOUBLE:
        return mempcpy(out, &(double){vector_real(vector, row)}, sizeof(double));
    case TYPE_DATE:
        return put_date(out, BINARY_DATE_BYTES, (int32_t)vector_integer(vector, row));
    case TYPE_DATETIME:
        return put_datetime(out, (int64_t)vector_integer(vector, row));
    default:
        return put_text_cell(out, type, vector, row);
    }
}

static uint8_t *put_binary_row(uint8_t *out, const ResultColumn *columns, const Batch *batch,
                               size_t row) {
    uint8_t *null_bits = put_fixed(out, MARK_OK, 1);
    size_t null_bytes = (batch->column_count + BINARY_NULL_BIT_OFFSET + 7) / 8;
    memset(null_bits, 0, null_bytes);
    out = null_bits + null_bytes;
    for (size_t index = 0; index < batch->column_count; index++) {
        const Vector *vector = &batch->columns[index];
        size_t bit = index + BINARY_NULL_BIT_OFFSET;
        if (vector_is_null(vector, row)) {
            null_bits[bit / 8] |= 1 << (bit % 8);
        } else {
            out = put_binary_cell(out, &columns[index].type, vector, row);
        }
    }
    return out;
}

/* Packed values must be text already. */
static Status reply_plain_rows(Wire *wire, RowFormat format, const ResultColumn *columns,
                               const Batch *batch) {
    for (size_t row = 0; row < batch->row_count; row++) {
        uint8_t *out = NULL;
        TRY(wire_begin(wire, measure(batch, row), &out));
        TRY(wire_end(wire, format == ROWS_AS_TEXT ? put_text_row(out, columns, batch, row)
                                                  : put_binary_row(out, columns, batch, row)));
    }
    return OK;
}

Status reply_rows(Wire *wire, RowFormat format, const ResultColumn *columns, const Batch *batch) {
    size_t first_packed = 0;
    while (first_packed < batch->column_count && !type_is_packed(columns[first_packed].type)) {
        first_packed++;
    }
    if (first_packed == batch->column_count) {
        return reply_plain_rows(wire, format, columns, batch);
    }
    Budget *budget = wire->output.budget;
    CLEANUP(arena_cleanup) Arena *arena = arena_create(budget);
    Vector *shown = arena_copy(arena, batch->columns, batch->column_count * sizeof *shown);
    for (size_t index = first_packed; index < batch->column_count; index++) {
        TRY(vector_show(arena, budget, columns[index].type, batch->row_count, &shown[index]));
    }
    return reply_plain_rows(wire, format, columns,
                            &(Batch){shown, batch->column_count, batch->row_count});
}
