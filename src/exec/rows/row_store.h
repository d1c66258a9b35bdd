/* Any number of rows, kept as columns that own their values. */
#pragma once
#include "base/arena.h"
#include "base/budget.h"
#include "base/status.h"
#include "exec/flow/operator.h"
#include "types/type.h"
#include "vector/column.h"
#include "vector/vector.h"

#include <stddef.h>
#include <stdint.h>

typedef struct RowStore {
    size_t column_count;
    size_t row_count;
    Column *columns;
    Vector *vectors;
} RowStore;

/* Its memory goes with the arena. */
RowStore row_store_create(Arena *arena, Budget *budget, const Layout *layouts, size_t column_count);
/* `rows` picks the rows of `columns`; NULL takes the first `row_count`. */
MUST_CHECK Status row_store_append(RowStore *store, const Vector *columns, const uint32_t *rows,
                                   size_t row_count);
/* Makes room for `row_count` rows in all, but not for their long strings. */
MUST_CHECK Status row_store_reserve(RowStore *store, size_t row_count);
/* Moves the rows of `sources`, any of which may be NULL, to the end of `store`. */
MUST_CHECK Status row_store_adopt(Operator *op, RowStore *store, RowStore *const *sources,
                                  size_t source_count);
/* Flat vectors, valid until the store changes. */
Batch row_store_batch(RowStore *store);
size_t row_store_memory_bytes(const RowStore *store);
/* What its rows take, without the room that it keeps for more. */
size_t row_store_used_bytes(const RowStore *store);
/* Drops the rows and keeps the memory. */
void row_store_clear(RowStore *store);
/* Drops both. */
void row_store_free(RowStore *store);
