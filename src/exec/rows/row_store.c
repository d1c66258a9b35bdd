#include "exec/rows/row_store.h"

#include "base/arena.h"
#include "base/budget.h"
#include "base/buffer.h"
#include "base/status.h"
#include "exec/flow/operator.h"
#include "exec/flow/scratch.h"
#include "types/type.h"
#include "vector/column.h"
#include "vector/string_heap.h"
#include "vector/vector.h"

#include <stddef.h>
#include <stdint.h>

enum {
    PARALLEL_ROWS_MIN = 16384
};

RowStore row_store_create(Arena *arena, Budget *budget, const Layout *layouts,
                          size_t column_count) {
    return (RowStore){.column_count = column_count,
                      .columns = scratch_columns(arena, budget, layouts, column_count),
                      .vectors = ARENA_ARRAY(arena, Vector, column_count)};
}

/* Rows are numbered in 32 bits, and the highest number stands for none. */
MUST_CHECK static Status check_room(const RowStore *store, size_t row_count) {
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

typedef struct Adoption {
    RowStore *store;
    RowStore *const *sources;
    size_t source_count;
} Adoption;

MUST_CHECK static Status adopt_column(void *context, size_t slot, size_t column) {
    (void)slot;
    const Adoption *adoption = context;
    for (size_t index = 0; index < adoption->source_count; index++) {
        RowStore *source = adoption->sources[index];
        if (source != NULL && source->row_count > 0) {
            TRY(column_adopt(&adoption->store->columns[column], &source->columns[column]));
        }
    }
    return OK;
}

Status row_store_adopt(Operator *op, RowStore *store, RowStore *const *sources,
                       size_t source_count) {
    size_t row_count = 0;
    for (size_t index = 0; index < source_count; index++) {
        row_count += sources[index] != NULL ? sources[index]->row_count : 0;
    }
    TRY(check_room(store, row_count));
    Adoption adoption = {.store = store, .sources = sources, .source_count = source_count};
    if (row_count > PARALLEL_ROWS_MIN) {
        TRY(operator_run_tasks(op, NULL, store->column_count, adopt_column, &adoption));
    }
    for (size_t column = 0; row_count <= PARALLEL_ROWS_MIN && column < store->column_count;
         column++) {
        TRY(adopt_column(&adoption, 0, column));
    }
    store->row_count += row_count;
    for (size_t index = 0; index < source_count; index++) {
        if (sources[index] != NULL) {
            sources[index]->row_count = 0;
        }
    }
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
