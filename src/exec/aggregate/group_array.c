#include "exec/aggregate/group_array.h"

#include "base/buffer.h"
#include "base/status.h"
#include "exec/aggregate/group_row.h"
#include "exec/aggregate/group_table.h"
#include "exec/aggregate/key_layout.h"
#include "vector/column.h"
#include "vector/vector.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

enum {
    PREFETCH_ROWS = 32
};

size_t group_array_length(const GroupRow *shape, size_t most_bytes) {
    const KeyLayout *layout = &shape->keys;
    if (layout->word_count != 1 || shape->string_words.count > 0) {
        return 0;
    }
    uint64_t highest = 0;
    for (size_t index = 0; index < layout->field_count; index++) {
        const KeyField *field = &layout->fields[index];
        highest |= field->span << field->place.shift;
        highest |= (uint64_t)field->is_nullable << field->null_place.shift;
    }
    return highest < most_bytes / (shape->word_count * sizeof(uint64_t)) ? highest + 1 : 0;
}

Status group_array_adopt(Buffer *array, size_t length, GroupTable *table) {
    size_t stride = table->shape->word_count;
    TRY(buffer_fill_zeros(array, length * stride * sizeof(uint64_t)));
    for (size_t number = 0; number < table->count; number++) {
        const uint64_t *source = (const uint64_t *)table->rows.data + (number * stride);
        uint64_t *row = (uint64_t *)array->data + (source[0] * stride);
        memcpy(row, source, stride * sizeof *row);
        row[0] = true;
    }
    group_table_free(table);
    return OK;
}

Status group_array_find(const GroupRow *shape, Buffer *array, const Batch *keys, Column *scratch,
                        uint8_t **groups) {
    uint64_t words[BATCH_ROWS];
    size_t count = keys->row_count;
    TRY(keys_pack_word(&shape->keys, 0, keys->columns, count, scratch, words));
    uint64_t *rows = (uint64_t *)array->data;
    size_t stride = shape->word_count;
    for (size_t index = 0; index < count; index++) {
        __builtin_prefetch(rows + (words[LESSER(index + PREFETCH_ROWS, count - 1)] * stride), 1);
        uint64_t *row = rows + (words[index] * stride);
        row[0] = true;
        groups[index] = (uint8_t *)row;
    }
    return OK;
}

static KeyRows part_of(const GroupRow *shape, const Buffer *array, size_t first) {
    size_t length = array->size / (shape->word_count * sizeof(uint64_t));
    return (KeyRows){.words = (uint64_t *)array->data + (first * shape->word_count),
                     .stride = shape->word_count,
                     .count = LESSER(length - first, BATCH_ROWS)};
}

Status group_array_merge(const GroupRow *shape, Buffer *const *arrays, size_t array_count,
                         size_t first, KeyRows *out) {
    KeyRows rows = part_of(shape, arrays[0], first);
    size_t stride = rows.stride;
    uint8_t *groups[BATCH_ROWS];
    for (size_t index = 1; index < array_count; index++) {
        KeyRows sources = part_of(shape, arrays[index], first);
        for (size_t row = 0; row < rows.count; row++) {
            rows.words[row * stride] |= sources.words[row * stride];
            groups[row] = (uint8_t *)(rows.words + (row * stride));
        }
        TRY(group_row_combine(shape, sources, groups, NULL));
    }
    uint32_t used[BATCH_ROWS];
    size_t count = 0;
    for (size_t row = 0; row < rows.count; row++) {
        used[count] = (uint32_t)row;
        count += rows.words[row * stride];
        rows.words[row * stride] = first + row;
    }
    key_rows_keep(&rows, used, count);
    *out = rows;
    return OK;
}
