/* Encodes sorted rows as one segment, a column at a time, passing the bytes on as it goes. */
#pragma once
#include "base/bytes.h"
#include "base/query.h"
#include "base/status.h"
#include "vector/column.h"
#include "vector/vector.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef struct SegmentInput {
    size_t row_count; /* Above zero. */
    size_t column_count;
    const uint32_t *column_ids;
    /* Gives a flat vector of `row_count` values, which may lie in `scratch`. That has the query's
     * budget and no memory, and is freed once the column is written. */
    MUST_CHECK Status (*read)(const void *context, size_t position, Column *scratch, Vector *out);
    const void *context;
    const uint32_t *order; /* The rows in key order, or NULL if they are in it. */
} SegmentInput;

typedef struct SegmentSink {
    /* Takes the next piece. Every piece but the last is large. */
    MUST_CHECK Status (*write)(void *context, Bytes piece, bool is_last);
    void *context;
} SegmentSink;

/* Uses only the query's budget and its cancellation, so it may run on a worker. Sets
 * `*fingerprint`, the checksum of the footer, before it passes on the last piece. */
MUST_CHECK Status segment_write(const Query *query, uint64_t id, const SegmentInput *input,
                                SegmentSink sink, uint64_t *fingerprint);
