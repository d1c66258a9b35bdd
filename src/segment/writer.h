/* Encodes sorted rows as one segment, a column at a time, passing the bytes on as it goes. */
#pragma once
#include "base/bytes.h"
#include "base/query.h"
#include "base/status.h"
#include "vector/vector.h"

#include <stdbool.h>
#include <stdint.h>

typedef struct SegmentInput {
    uint64_t id;
    const Batch *rows; /* Flat vectors, of any length above zero. */
    const uint32_t *column_ids;
    const uint32_t *order; /* The rows in key order, or NULL if they are in it. */
} SegmentInput;

typedef struct SegmentSink {
    /* Takes the next piece. Every piece but the last is large. */
    MUST_CHECK Status (*write)(void *context, Bytes piece, bool is_last);
    void *context;
} SegmentSink;

/* Uses only the query's budget and its cancellation, so it may run on a worker. */
MUST_CHECK Status segment_write(const Query *query, const SegmentInput *input, SegmentSink sink);
