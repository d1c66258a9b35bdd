/* What the planner knows of a column, put together from the segments. Deleted rows still count. For
 * a whole table it is kept as long as the snapshot, and otherwise it lies in the caller's arena.
 * Safe from any thread. */
#pragma once
#include "base/arena.h"
#include "base/status.h"
#include "table/snapshot/slice.h"
#include "types/value.h"
#include "vector/vector.h"

#include <stddef.h>

typedef struct ColumnSummary {
    Bounds bounds;
    double null_share;
    double distinct_count; /* An estimate. */
} ColumnSummary;

/* `segments` are those of `slice`. */
MUST_CHECK Status slice_summary(const TableSlice *slice, SlicedSegmentList segments, size_t column,
                                Arena *arena, ColumnSummary *out);
/* At most BATCH_ROWS rows spread evenly over the slice, the same ones for every column. */
MUST_CHECK Status slice_sample(const TableSlice *slice, SlicedSegmentList segments, size_t column,
                               Arena *arena, Vector *out, size_t *row_count);
