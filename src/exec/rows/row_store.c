#include "exec/rows/row_store.h"

#include "base/arena.h"
#include "base/budget.h"
#include "base/buffer.h"
#include "base/query.h"
#include "base/status.h"
#include "exec/flow/operator.h"
#include "exec/flow/scratch.h"
#include "types/type.h"
#include "vector/column.h"
#include "vector/string_heap.h"
#include "vector/vector.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

enum {
    TASK_ROWS = 65536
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

Status row_store_reserve(RowStore *store, size_t row_count) {
    for (size_t index = 0; index < store->column_count; index++) {
        Column *column = &store->columns[index];
        TRY(buffer_reserve(&column->values, row_count * layout_bytes(column->layout)));
        TRY(column->has_nulls ? buffer_reserve(&column->nulls, row_count) : OK);
    }
    return OK;
}

/* Some rows of one of the stores, and where they go. */
typedef struct Stretch {
    RowStore *store;
    size_t first;
    size_t place;
} Stretch;

typedef struct Adoption {
    LIST(RowStore *) stores;
    LIST(Stretch) stretches;
    size_t row_count;
    size_t column;
    Column *joined;
} Adoption;

static void add_store(Arena *arena, Adoption *adoption, RowStore *store) {
    if (store == NULL || store->row_count == 0) {
        return;
    }
    LIST_PUSH(arena, &adoption->stores, store);
    for (size_t first = 0; first < store->row_count; first += TASK_ROWS) {
        LIST_PUSH(arena, &adoption->stretches,
                  (Stretch){store, first, adoption->row_count + first});
    }
    adoption->row_count += store->row_count;
}

MUST_CHECK static Status copy_stretch(void *context, size_t slot, size_t index) {
    (void)slot;
    const Adoption *adoption = context;
    Stretch stretch = adoption->stretches.items[index];
    const Column *source = &stretch.store->columns[adoption->column];
    size_t count = LESSER(source->row_count - stretch.first, TASK_ROWS);
    size_t value_bytes = layout_bytes(source->layout);
    memcpy(adoption->joined->values.data + (stretch.place * value_bytes),
           source->values.data + (stretch.first * value_bytes), count * value_bytes);
    if (source->has_nulls) {
        memcpy(adoption->joined->nulls.data + stretch.place, source->nulls.data + stretch.first,
               count);
    }
    return OK;
}

/* Copies in tasks, which share the work and notice cancellation. */
MUST_CHECK static Status join_column(Operator *op, Adoption *adoption, Column *target) {
    CLEANUP(column_free) Column joined = column_create(target->layout, op->query->budget);
    TRY(column_prepare(&joined, adoption->row_count));
    LIST_EACH (store, &adoption->stores) {
        TRY((*store)->columns[adoption->column].has_nulls ? column_enable_nulls(&joined) : OK);
    }
    adoption->joined = &joined;
    TRY(operator_run_tasks(op, NULL, adoption->stretches.count, copy_stretch, adoption));
    LIST_EACH (store, &adoption->stores) {
        string_heap_adopt(&joined.heap, &(*store)->columns[adoption->column].heap);
        column_free(&(*store)->columns[adoption->column]);
    }
    return column_adopt(target, &joined);
}

Status row_store_adopt(Operator *op, RowStore *store, RowStore *const *sources,
                       size_t source_count) {
    Adoption adoption = {0};
    add_store(op->arena, &adoption, store);
    for (size_t index = 0; index < source_count; index++) {
        add_store(op->arena, &adoption, sources[index]);
    }
    TRY(check_room(store, adoption.row_count - store->row_count));
    bool is_large = adoption.stores.count > 1 && adoption.row_count > TASK_ROWS;
    for (; adoption.column < store->column_count; adoption.column++) {
        Column *target = &store->columns[adoption.column];
        if (is_large) {
            TRY(join_column(op, &adoption, target));
            continue;
        }
        LIST_EACH (source, &adoption.stores) {
            TRY(*source != store ? column_adopt(target, &(*source)->columns[adoption.column]) : OK);
        }
    }
    LIST_EACH (source, &adoption.stores) {
        (*source)->row_count = 0;
    }
    store->row_count = adoption.row_count;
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
