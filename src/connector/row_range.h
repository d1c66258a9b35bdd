/* Scanning for relations whose rows are numbered and can be had in any order. It hands out ranges
 * of numbers, and leaves only `read` to the connector. The relation's `source` begins with its
 * number of rows, as a uint64_t. */
#pragma once
#include "base/query.h"
#include "base/status.h"
#include "connector/connector.h"

#include <stddef.h>
#include <stdint.h>

typedef struct RangeCursor {
    struct RangeScan *scan;
    const ScanRequest *request;
    uint64_t first_row; /* Of the morsel in hand. */
    size_t row_count;
} RangeCursor;

MUST_CHECK Status row_range_open(Query *query, const ScanRequest *request, Scan **out,
                                 size_t *slot_count);
MUST_CHECK Status row_range_open_cursor(Scan *scan, size_t slot, Cursor **out);
void row_range_close_cursor(Cursor *cursor);
uint64_t row_range_place(Cursor *cursor);
MUST_CHECK Status row_range_next(Cursor *cursor, MorselState *state, size_t *row_count);
