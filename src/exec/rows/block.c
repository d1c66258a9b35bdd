#include "exec/rows/block.h"

#include "base/buffer.h"
#include "base/status.h"
#include "types/string_view.h"
#include "types/type.h"
#include "vector/column.h"
#include "vector/vector.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

/* Offsets count from the start of the block. */
typedef struct BlockColumn {
    Layout layout;
    size_t values;
    size_t nulls; /* Zero if there are none. */
    size_t strings;
} BlockColumn;

typedef struct BlockHeader {
    size_t row_count;
    size_t column_count;
    BlockColumn columns[];
} BlockHeader;

static size_t aligned(size_t size_bytes) {
    return (size_bytes + 15) & ~(size_t)15;
}

static size_t long_string_bytes(const Vector *vector, size_t row_count) {
    size_t total_bytes = 0;
    for (size_t row = 0; vector->layout == LAYOUT_STRING && row < row_count; row++) {
        const StringView *string = vector_string(vector, row);
        total_bytes += string_is_inline(string) ? 0 : string->length;
    }
    return total_bytes;
}

/* Places a column at `*end`, and moves that past it. */
static BlockColumn place_column(const Vector *vector, size_t row_count, size_t *end) {
    BlockColumn column = {.layout = vector->layout, .values = *end};
    *end += row_count * layout_bytes(vector->layout);
    if (vector->nulls != NULL) {
        column.nulls = *end;
        *end += row_count;
    }
    column.strings = *end;
    *end = aligned(*end + long_string_bytes(vector, row_count));
    return column;
}

/* Long strings lie one after another, in the order of their rows. */
static void link_strings(uint8_t *data, const BlockColumn *column, size_t row_count, bool copies) {
    StringView *strings = (StringView *)(data + column->values);
    uint8_t *next = data + column->strings;
    for (size_t row = 0; column->layout == LAYOUT_STRING && row < row_count; row++) {
        if (!string_is_inline(&strings[row])) {
            if (copies) {
                memcpy(next, strings[row].pointer, strings[row].length);
            }
            strings[row].pointer = next;
            next += strings[row].length;
        }
    }
}

MUST_CHECK static Status write_column(const Vector *vector, size_t row_count, Column *scratch,
                                      BlockColumn *column, uint8_t *data) {
    Vector flat;
    TRY(vector_flatten(vector, row_count, scratch, &flat));
    memcpy(data + column->values, flat.values, row_count * layout_bytes(flat.layout));
    if (flat.nulls != NULL) {
        memcpy(data + column->nulls, flat.nulls, row_count);
    } else {
        column->nulls = 0;
    }
    link_strings(data, column, row_count, true);
    return OK;
}

Status block_pack(const Batch *batch, Buffer *block) {
    size_t end = aligned(sizeof(BlockHeader) + (batch->column_count * sizeof(BlockColumn)));
    TRY(buffer_fill_zeros(block, end));
    BlockHeader *header = (BlockHeader *)block->data;
    *header = (BlockHeader){.row_count = batch->row_count, .column_count = batch->column_count};
    for (size_t index = 0; index < batch->column_count; index++) {
        header->columns[index] = place_column(&batch->columns[index], batch->row_count, &end);
    }
    TRY(buffer_resize(block, end));
    header = (BlockHeader *)block->data;
    CLEANUP(column_free) Column scratch = column_create(LAYOUT_I8, block->budget);
    for (size_t index = 0; index < batch->column_count; index++) {
        TRY(write_column(&batch->columns[index], batch->row_count, &scratch,
                         &header->columns[index], block->data));
    }
    return OK;
}

void block_relink(Buffer *block) {
    const BlockHeader *header = (const BlockHeader *)block->data;
    for (size_t index = 0; index < header->column_count; index++) {
        link_strings(block->data, &header->columns[index], header->row_count, false);
    }
}

Batch block_batch(const Buffer *block, Vector *columns) {
    const BlockHeader *header = (const BlockHeader *)block->data;
    for (size_t index = 0; index < header->column_count; index++) {
        const BlockColumn *column = &header->columns[index];
        columns[index] = (Vector){.layout = column->layout,
                                  .values = block->data + column->values,
                                  .nulls = column->nulls != 0 ? block->data + column->nulls : NULL};
    }
    return (Batch){
        .columns = columns, .column_count = header->column_count, .row_count = header->row_count};
}
