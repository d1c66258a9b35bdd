#include "exec/join/build_columns.h"

#include "base/arena.h"
#include "base/buffer.h"
#include "base/query.h"
#include "base/status.h"
#include "exec/flow/operator.h"
#include "exec/flow/scratch.h"
#include "exec/join/join_index.h"
#include "exec/join/join_table.h"
#include "exec/join/shape.h"
#include "expr/expr.h"
#include "plan/plan.h"
#include "types/string_view.h"
#include "types/type.h"
#include "vector/vector.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum {
    ENTRIES_MAX = 1 << 15
};

/* Leaves `*column` as it is if it has too many different strings. */
MUST_CHECK static Status encode_strings(Operator *op, size_t row_count, Vector *column) {
    size_t capacity = LESSER(row_count, ENTRIES_MAX);
    size_t mask = (UINT64_MAX >> __builtin_clzl(capacity) << 1) | 1;
    CLEANUP(buffer_free) Buffer slot_memory = {.budget = op->query->budget};
    TRY(buffer_fill_zeros(&slot_memory, (mask + 1) * sizeof(uint32_t)));
    Buffer *entry_memory = scratch_buffer(op->arena, op->query->budget);
    TRY(buffer_resize(entry_memory, capacity * (sizeof(StringView) + sizeof(uint64_t))));
    uint32_t *codes = NULL;
    TRY(join_allocate_rows(op, row_count, &codes));
    uint32_t *slots = (uint32_t *)slot_memory.data; /* A code plus one. */
    StringView *entries = (StringView *)entry_memory->data;
    uint64_t *hashes = (uint64_t *)(entries + capacity);
    uint32_t count = 0;
    for (size_t row = 0; row < row_count; row++) {
        TRY(row % BATCH_ROWS == 0 ? query_check_cancelled(op->query) : OK);
        const StringView *string = vector_string(column, row);
        uint64_t hash = string_hash(string);
        size_t slot = hash & mask;
        while (slots[slot] != 0 && !string_equal(&entries[slots[slot] - 1], string)) {
            slot = (slot + 1) & mask;
        }
        if (slots[slot] == 0) {
            if (count == capacity) {
                return OK;
            }
            entries[count] = *string;
            hashes[count] = hash;
            slots[slot] = ++count;
        }
        codes[row] = slots[slot] - 1;
    }
    Dictionary dictionary = {
        .id = dictionary_new_id(), .count = count, .entries = entries, .hashes = hashes};
    column->form = VECTOR_DICTIONARY;
    column->values = codes;
    column->dictionary = arena_copy(op->arena, &dictionary, sizeof dictionary);
    return OK;
}

static bool is_worth_encoding(const Operator *op, ColumnId column, size_t row_count) {
    if (column_position(&op->node->outputs, column) == NOT_LISTED) {
        return false;
    }
    double entry_count = LESSER(operator_column(op, column)->distinct_count, (double)row_count);
    return entry_count <= ENTRIES_MAX && op->node->estimated_rows >= (double)row_count / 2 &&
           op->node->estimated_rows >= entry_count * 2;
}

Status build_columns_prepare(Operator *op, const JoinTable *table, const Vector **out) {
    const Batch *rows = &table->rows;
    Vector *columns = arena_copy(op->arena, rows->columns, rows->column_count * sizeof(Vector));
    for (size_t index = 0; index < rows->column_count && rows->row_count > 0; index++) {
        if (rows->row_count == 1) {
            columns[index].form = VECTOR_CONSTANT;
        } else if (columns[index].layout == LAYOUT_STRING &&
                   is_worth_encoding(op, table->shape->build.columns.items[index],
                                     rows->row_count)) {
            TRY(encode_strings(op, rows->row_count, &columns[index]));
        }
    }
    *out = columns;
    return OK;
}
