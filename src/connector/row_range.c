#include "connector/row_range.h"

#include "base/arena.h"
#include "base/memory.h"
#include "base/query.h"
#include "base/status.h"
#include "connector/connector.h"

#include <stdatomic.h>
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>

typedef struct RangeScan {
    const ScanRequest *request;
    uint64_t row_count;
    atomic_uint_fast64_t next_row;
} RangeScan;

Status row_range_open(Query *query, const ScanRequest *request, Scan **out, size_t *slot_count) {
    RangeScan *scan = ARENA_NEW(query->arena, RangeScan);
    scan->request = request;
    scan->row_count = *(const uint64_t *)request->relation->source;
    uint64_t morsel_count = (scan->row_count + MORSEL_ROWS_MAX - 1) / MORSEL_ROWS_MAX;
    size_t share_count = LESSER(morsel_count, request->slot_count);
    *slot_count = GREATER(share_count, 1);
    *out = (Scan *)scan;
    return OK;
}

Status row_range_open_cursor(Scan *scan, size_t slot, Cursor **out) {
    (void)slot;
    RangeCursor *cursor = HEAP_NEW(RangeCursor);
    cursor->scan = (RangeScan *)scan;
    cursor->request = cursor->scan->request;
    *out = (Cursor *)cursor;
    return OK;
}

void row_range_close_cursor(Cursor *cursor) {
    free(cursor);
}

uint64_t row_range_place(Cursor *cursor) {
    return ((const RangeCursor *)cursor)->first_row;
}

Status row_range_next(Cursor *base, MorselState *state, size_t *row_count) {
    RangeCursor *cursor = (RangeCursor *)base;
    uint64_t first_row = atomic_fetch_add(&cursor->scan->next_row, MORSEL_ROWS_MAX);
    cursor->first_row = LESSER(first_row, cursor->scan->row_count);
    cursor->row_count = LESSER(cursor->scan->row_count - cursor->first_row, MORSEL_ROWS_MAX);
    *state = cursor->row_count > 0 ? MORSEL_READY : MORSEL_END;
    *row_count = cursor->row_count;
    return OK;
}
