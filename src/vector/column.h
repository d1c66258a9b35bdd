/* A column owns values. It serves both as an operator's scratch space, refilled for each batch, and
 * as a store that grows to any number of rows. */
#pragma once
#include "base/budget.h"
#include "base/buffer.h"
#include "base/status.h"
#include "types/type.h"
#include "types/value.h"
#include "vector/string_heap.h"
#include "vector/vector.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef struct Column {
    Layout layout;
    bool has_nulls; /* Whether `nulls` is in use. */
    size_t row_count;
    Buffer values;
    Buffer nulls;
    StringHeap heap;
} Column;

/* Allocates nothing yet. */
Column column_create(Layout layout, Budget *budget);
void column_free(Column *column);
/* Drops the rows and keeps the memory. */
void column_clear(Column *column);
size_t column_memory_bytes(const Column *column);
/* A flat view, valid until the column changes. */
Vector column_vector(const Column *column);

/* Clears the column and gives it `row_count` rows, none NULL, for the caller to write. */
MUST_CHECK Status column_prepare(Column *column, size_t row_count);
/* Puts `nulls` in use, if it is not, with no row NULL. */
MUST_CHECK Status column_enable_nulls(Column *column);

/* These copy the bytes of strings. `rows` picks the rows of `source`; NULL takes the first
 * `row_count`. */
MUST_CHECK Status column_append(Column *column, const Vector *source, const uint32_t *rows,
                                size_t row_count);
MUST_CHECK Status column_append_value(Column *column, const Value *value);
/* Overwrites a row that is not NULL. Copies text. */
MUST_CHECK Status column_set_value(Column *column, size_t row, const Value *value);
/* Moves the rows of `source`, which has the same budget, to the end of `column`, and frees it. */
MUST_CHECK Status column_adopt(Column *column, Column *source);

/* These borrow strings and dictionaries from `source`, and use `scratch` only if they must. `out`
 * may be `source`, but `source` may not be a view of `scratch`. */

/* Picks `rows`, in any order, from a vector of any length. The form is kept. */
MUST_CHECK Status vector_gather(const Vector *source, const uint32_t *rows, size_t row_count,
                                Column *scratch, Vector *out);
MUST_CHECK Status vector_flatten(const Vector *source, size_t row_count, Column *scratch,
                                 Vector *out);
