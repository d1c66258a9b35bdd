/* One field of many rows of text, and its conversion to a column. */
#pragma once
#include "base/bytes.h"
#include "base/status.h"
#include "types/type.h"
#include "types/value.h"
#include "vector/column.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* A row's value lies between the two positions at `bounds + (row * stride)`, both excluded. The
 * first wraps around for a value at the very start. READ_PADDING bytes follow the text. */
typedef struct TextColumn {
    const uint8_t *text;
    const uint32_t *bounds;
    size_t stride;
    size_t row_count;
} TextColumn;

static inline Bytes text_column_value(const TextColumn *column, size_t row) {
    const uint32_t *bounds = column->bounds + (row * column->stride);
    uint32_t start = bounds[0] + 1;
    return bytes_at(column->text + start, bounds[1] - start);
}

static inline bool text_is_null_marker(Bytes text) {
    return text.length == 2 && text.data[0] == '\\' && text.data[1] == 'N';
}

/* Fills `out` with the values that are spelled in the usual way and fit `type`, exactly as
 * parse_value() would read them. Strings are borrowed. The other rows, null markers among them, are
 * listed in `leftovers` for the caller to settle. */
MUST_CHECK Status text_column_convert(const TextColumn *column, Type type, Column *out,
                                      uint32_t *leftovers, size_t *leftover_count);
/* Settles one row. Text is borrowed. */
MUST_CHECK Status text_column_settle(Column *out, size_t row, const Value *value);
