/* What the planner knows of a column. It is put together from the segments when first wanted, and
 * then lasts as long as the snapshot. Safe from any thread. */
#pragma once
#include "base/status.h"
#include "table/store.h"
#include "types/value.h"
#include "vector/vector.h"

#include <stddef.h>
#include <stdint.h>

typedef struct ColumnSummary {
    Bounds bounds;
    uint64_t null_count;
    double distinct_count; /* An estimate. */
} ColumnSummary;

MUST_CHECK Status snapshot_summary(Snapshot *snapshot, size_t column, ColumnSummary *out);
/* At most BATCH_ROWS rows spread evenly over the table, the same ones for every column. */
MUST_CHECK Status snapshot_sample(Snapshot *snapshot, size_t column, Vector *out,
                                  size_t *row_count);
/* For the end of the snapshot's life. */
void snapshot_forget_statistics(Snapshot *snapshot);
