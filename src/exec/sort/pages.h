/* Sorted rows that any slot can read anywhere, whether they fitted in memory or not. They are cut
 * into pages of BATCH_ROWS rows, of which only the last is shorter. */
#pragma once
#include "base/arena.h"
#include "base/budget.h"
#include "base/buffer.h"
#include "base/status.h"
#include "exec/flow/operator.h"
#include "exec/rows/spool.h"
#include "exec/sort/order.h"
#include "expr/expr.h"
#include "vector/vector.h"

#include <stddef.h>
#include <stdint.h>

typedef struct SortedRows {
    size_t row_count;
    size_t column_count;
    const Spool *spool; /* A batch for each page, or NULL if they are in the next two. */
    const Vector *columns;
    const uint32_t *order;
} SortedRows;

typedef struct Sort Sort;

/* `*gatherer` takes batches with the values of `columns`. */
Sort *sort_begin(Operator *op, ExprList columns, Ordering ordering, Consumer *gatherer);
/* The rows last as long as the operator. */
MUST_CHECK Status sort_into_pages(Sort *sort, SortedRows *out);

static inline size_t sorted_page_count(const SortedRows *sorted) {
    return (sorted->row_count + BATCH_ROWS - 1) / BATCH_ROWS;
}

/* Has one page in hand. Row `first + index` of the order is row `rows[index]` of `columns`, which
 * are flat. */
typedef struct PageReader {
    size_t first;
    size_t count;
    const Vector *columns;
    const uint32_t *rows;
    const SortedRows *sorted;
    Buffer *block;
    Vector *block_columns;
} PageReader;

PageReader page_reader_create(Arena *arena, Budget *budget, const SortedRows *sorted);
MUST_CHECK Status page_reader_load(PageReader *reader, size_t page);

/* Takes in hand the page that holds `row`. */
MUST_CHECK static inline Status page_reader_seek(PageReader *reader, size_t row) {
    return LIKELY(row - reader->first < reader->count) ? OK
                                                       : page_reader_load(reader, row / BATCH_ROWS);
}

/* Where a row of the page in hand lies in `columns`. */
static inline uint32_t page_reader_place(const PageReader *reader, size_t row) {
    return reader->rows[row - reader->first];
}
