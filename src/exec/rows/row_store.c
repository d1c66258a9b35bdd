#include "exec/rows/row_store.h"

#include "base/arena.h"
#include "base/budget.h"
#include "base/status.h"
#include "exec/flow/scratch.h"
#include "types/type.h"
#include "vector/column.h"
#include "vector/vector.h"
#include <stddef.h>
#include <stdint.h>

RowStore row_store_create(Arena *arena, Budget *budget, const Layout *layouts,
                          size_t column_count) {
    return (RowStore){.column_count = column_count,
                      .columns = scratch_columns(arena, budget, layouts, column_count),
                      .vectors = ARENA_ARRAY(arena, Vector, column_count)};
}

/* Rows are numbered in 32 bits, and the highest number stands for none. */
static MUST_CHECK Status check_room(const RowStore *store, size_t row_count) {
    if (store->row_count + row_count >= UINT32_MAX) {
        return fail(ER_OUT_OF_RESOURCES, "An operator cannot hold %u rows in memory", UINT32_MAX);
    }
    return OK;
}

Status row_store_append(RowStore *store, const Vector *columns, const uint32_t *rows,
                        size_t row_count) {
    TRY(check_room(store, row_count));
    for (size_t index = 0; index < store->column_count; index++) {
        TRY(column_append(&store->columns[index], &columns[index], rows, row_count));
    }
    store->row_count += row_count;
    return OK;
}

Status row_store_adopt(RowStore *store, RowStore *source) {
    TRY(check_room(store, source->row_count));
    for (size_t index = 0; index < store->column_count; index++) {
        TRY(column_adopt(&store->columns[index], &source->columns[index]));
    }
    store->row_count += source->row_count;
    source->row_count = 0;
    return OK;
}

Batch row_store_batch(RowStore *store) {
    for (size_t index = 0; index < store->column_count; index++) {
        store->vectors[index] = column_vector(&store->columns[index]);
    }
    return (Batch){.columns = store->vectors,
                   .column_count = store->column_count,
                   .row_count = store->row_count};
}

size_t row_store_memory_bytes(const RowStore *store) {
    size_t total_bytes = 0;
    for (size_t index = 0; index < store->column_count; index++) {
        total_bytes += column_memory_bytes(&store->columns[index]);
    }
    return total_bytes;
}

size_t row_store_used_bytes(const RowStore *store) {
    size_t total_bytes = 0;
    for (size_t index = 0; index < store->column_count; index++) {
        const Column *column = &store->columns[index];
        total_bytes += column->values.size + column->nulls.size + column->heap.total_bytes -
                       column->heap.free_bytes;
    }
    return total_bytes;
}

void row_store_clear(RowStore *store) {
    for (size_t index = 0; index < store->column_count; index++) {
        column_clear(&store->columns[index]);
    }
    store->row_count = 0;
}

void row_store_free(RowStore *store) {
    for (size_t index = 0; index < store->column_count; index++) {
        column_free(&store->columns[index]);
    }
    store->row_count = 0;
}
