/* What the parts of the window operator share. Rows are sorted by partition and order, and known by
 * their number in that order. Each page of them is then computed by itself, on any slot. */
#pragma once
#include "base/status.h"
#include "exec/flow/operator.h"
#include "exec/sort/pages.h"
#include "exec/window/marks.h"
#include "expr/expr.h"
#include "plan/plan.h"
#include "vector/column.h"
#include "vector/vector.h"

#include <stdbool.h>
#include <stddef.h>

typedef struct WindowRows {
    Operator *op;
    ExprList columns; /* What is sorted: the keys, and then whatever else is read. */
    SortedRows sorted;
    Marks partitions; /* Their first rows. */
    Marks peers;      /* Likewise for rows that tie, if `has_peers`. */
    bool has_peers;
} WindowRows;

/* For each row of a page, the rows [start, end). */
typedef struct Spans {
    size_t starts[BATCH_ROWS];
    size_t ends[BATCH_ROWS];
} Spans;

/* One slot's page, and what lies around its rows. */
typedef struct PageView {
    const WindowRows *rows;
    PageReader own;     /* Stays on the page. */
    PageReader roaming; /* Goes wherever a function needs it. */
    Column *scratch;
    Spans partitions;
    Spans peers;
    Spans frames; /* For the frame in hand. Empty ones too lie within their partition. */
} PageView;

/* Its place among the columns, to which it is added if it is new. Only before the sort. */
size_t window_add_column(WindowRows *rows, const Expr *expr);
/* The place of one that has been added. */
size_t window_column(const WindowRows *rows, const Expr *expr);

/* Fills in `view->frames`. */
MUST_CHECK Status window_find_frames(PageView *view, const WindowFrame *frame);
/* Gives a value for each row of the page. `present` marks the rows that IGNORE NULLS counts. */
MUST_CHECK Status window_compute_call(PageView *view, const WindowCall *call, const Marks *present,
                                      Column scratch[2], Vector *out);
