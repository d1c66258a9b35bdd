/* Scanning a table. A morsel is a row group. */
#include "base/arena.h"
#include "base/buffer.h"
#include "base/memory.h"
#include "base/query.h"
#include "base/status.h"
#include "catalog/schema.h"
#include "connector/connector.h"
#include "connector/table/source.h"
#include "segment/deletions.h"
#include "segment/footer.h"
#include "segment/reader.h"
#include "table/snapshot/definition.h"
#include "table/snapshot/slice.h"
#include "table/snapshot/snapshot.h"
#include "types/type.h"
#include "types/value.h"
#include "vector/column.h"
#include "vector/vector.h"

#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>

_Static_assert((int)GROUP_ROWS <= (int)MORSEL_ROWS_MAX, "a row group is one morsel");

enum {
    /* Picking a group's live rows so many times over costs about as much as decoding it anew. */
    PICKS_BEFORE_COPY = 2
};

typedef struct TableScan {
    const ScanRequest *request;
    const TableSource *source;
    size_t address_column;      /* Its index in the request, or SIZE_MAX. */
    atomic_size_t next_segment; /* The first that no cursor has begun. */
    atomic_size_t *next_groups; /* For each segment, the first that is not claimed. */
} TableScan;

typedef struct TableCursor {
    TableScan *scan;
    size_t position;     /* Of the segment in hand, or SIZE_MAX. */
    size_t helped_count; /* Segments of other cursors that it has been through. */
    const SlicedSegment *segment;
    size_t group;
    /* If the group has deleted rows, one of these is set: see LiveRows. */
    LiveRows *masked;
    LiveRows *copied;
    ColumnReader readers[]; /* Each catches up with the morsel when it is next used. */
} TableCursor;

static Status open_scan(Query *query, const ScanRequest *request, Scan **out, size_t *slot_count) {
    const Relation *relation = request->relation;
    TRY(source_list_segments(query, relation->source));
    TableScan *scan = ARENA_NEW(query->arena, TableScan);
    scan->request = request;
    scan->source = relation->source;
    scan->next_groups = ARENA_ARRAY(query->arena, atomic_size_t, scan->source->segments.count);
    scan->address_column = SIZE_MAX;
    for (size_t index = 0; index < request->column_count; index++) {
        if (request->columns[index] == relation->schema->column_count) {
            scan->address_column = index;
        }
    }
    size_t share_count = LESSER(group_count_of((uint64_t)relation->row_count), request->slot_count);
    *slot_count = GREATER(share_count, 1);
    *out = (Scan *)scan;
    return OK;
}

static Status open_cursor(Scan *base, size_t slot, Cursor **out) {
    (void)slot;
    TableScan *scan = (TableScan *)base;
    const ScanRequest *request = scan->request;
    TableCursor *cursor =
        heap_allocate(sizeof *cursor + (request->column_count * sizeof(ColumnReader)));
    cursor->scan = scan;
    cursor->position = SIZE_MAX;
    for (size_t index = 0; index < request->column_count; index++) {
        cursor->readers[index].wanted =
            wanted_column(&request->relation->columns[request->columns[index]]);
    }
    *out = (Cursor *)cursor;
    return OK;
}

static void close_cursor(Cursor *base) {
    TableCursor *cursor = (TableCursor *)base;
    for (size_t i = 0; i < cursor->scan->request->column_count; i++) {
        column_reader_close(&cursor->readers[i]);
    }
    free(cursor);
}

/* Whatever is worked out for a dictionary serves one cursor, so each takes a segment of its own
 * while there are any, and only then helps with those of others. */
static bool move_to_next_segment(TableCursor *cursor) {
    TableScan *scan = cursor->scan;
    size_t segment_count = scan->source->segments.count;
    if (cursor->helped_count == 0) {
        cursor->position = scan->next_segment++;
        if (cursor->position < segment_count) {
            return true;
        }
    }
    if (cursor->helped_count == segment_count) {
        return false;
    }
    cursor->position = cursor->helped_count++;
    return true;
}

/* The `index`th of `count` things, in the order of the scan. */
static size_t in_order(const TableScan *scan, size_t index, size_t count) {
    return scan->request->prefers_last_first ? count - 1 - index : index;
}

/* Returns the rows of the morsel, or zero if the group is to be skipped. */
static size_t enter_group(TableCursor *cursor) {
    const TableScan *scan = cursor->scan;
    const PlacedSegment *placed = cursor->segment->placed;
    size_t row_count = group_rows_of(placed_row_count(placed), cursor->group);
    LiveRows *live = deletions_group(placed->deletions, cursor->group);
    if (!source_has_group(scan->source, cursor->segment, cursor->group) ||
        (live != NULL && live->count == 0)) {
        return 0;
    }
    bool is_copied = live != NULL && scan->address_column == SIZE_MAX &&
                     live->picked_values >= live->count * PICKS_BEFORE_COPY;
    cursor->copied = is_copied ? live : NULL;
    cursor->masked = is_copied ? NULL : live;
    return is_copied ? live->count : row_count;
}

static size_t claim_group(TableCursor *cursor) {
    TableScan *scan = cursor->scan;
    const SlicedSegmentList *segments = &scan->source->segments;
    cursor->segment = &segments->items[in_order(scan, cursor->position, segments->count)];
    size_t group_count = group_count_of(placed_row_count(cursor->segment->placed));
    size_t row_count = 0;
    while (row_count == 0) {
        size_t claimed = scan->next_groups[cursor->position]++;
        if (claimed >= group_count) {
            break;
        }
        cursor->group = in_order(scan, claimed, group_count);
        row_count = enter_group(cursor);
    }
    return row_count;
}

static Status next_morsel(Cursor *base, MorselState *state, size_t *row_count) {
    TableCursor *cursor = (TableCursor *)base;
    do {
        bool has_segment = cursor->position < cursor->scan->source->segments.count;
        *row_count = has_segment ? claim_group(cursor) : 0;
    } while (*row_count == 0 && move_to_next_segment(cursor));
    *state = *row_count > 0 ? MORSEL_READY : MORSEL_END;
    return OK;
}

static const uint64_t *live_rows(Cursor *base) {
    const TableCursor *cursor = (TableCursor *)base;
    return cursor->masked != NULL ? cursor->masked->mask : NULL;
}

MUST_CHECK static Status seek(TableCursor *cursor, size_t column) {
    return column_reader_seek(&cursor->readers[column], cursor->segment->placed->segment,
                              cursor->group, cursor->copied);
}

static uint64_t first_address(const TableCursor *cursor) {
    return cursor->segment->first_address + (cursor->group * GROUP_ROWS);
}

MUST_CHECK static Status read_addresses(const TableCursor *cursor, RowSet rows, Column *scratch,
                                        Vector *out) {
    uint64_t first = first_address(cursor);
    TRY(column_prepare(scratch, rows.count));
    uint64_t *addresses = (uint64_t *)scratch->values.data;
    for (size_t index = 0; index < rows.count; index++) {
        addresses[index] = first + (rows.list != NULL ? rows.list[index] : rows.first + index);
    }
    *out = column_vector(scratch);
    return OK;
}

static Status read_rows(Cursor *base, size_t column, RowSet rows, Column *scratch, Vector *out) {
    TableCursor *cursor = (TableCursor *)base;
    if (column == cursor->scan->address_column) {
        return read_addresses(cursor, rows, scratch, out);
    }
    if (cursor->masked != NULL) {
        atomic_fetch_add_explicit(&cursor->masked->picked_values, rows.count, memory_order_relaxed);
    }
    TRY(seek(cursor, column));
    return column_reader_read(&cursor->readers[column], rows.list, rows.first, rows.count, scratch,
                              out);
}

/* A damaged footer says nothing here, and so fails the read that follows. */
static Bounds morsel_bounds(Cursor *base, size_t column) {
    TableCursor *cursor = (TableCursor *)base;
    if (column == cursor->scan->address_column) {
        size_t row_count = group_rows_of(placed_row_count(cursor->segment->placed), cursor->group);
        return (Bounds){.has_range = true,
                        .no_nulls = true,
                        .low.integer = first_address(cursor),
                        .high.integer = first_address(cursor) + row_count - 1};
    }
    if (seek(cursor, column) != OK) {
        return (Bounds){0};
    }
    const ScanRequest *request = cursor->scan->request;
    Bounds zone = column_reader_zone(&cursor->readers[column]);
    zone.has_range &= !type_is_packed(request->relation->columns[request->columns[column]].type);
    return zone;
}

static Status mask_range(Cursor *base, size_t column, const RangeTest *test, uint64_t *mask,
                         bool *applied) {
    TableCursor *cursor = (TableCursor *)base;
    *applied = false;
    if (column == cursor->scan->address_column) {
        return OK;
    }
    TRY(seek(cursor, column));
    return column_reader_mask(&cursor->readers[column], &test->low, &test->high, test->is_negated,
                              mask, applied);
}

static Status mask_keys(Cursor *base, size_t column, const int64_t *keys, size_t count,
                        uint64_t *mask, bool *applied) {
    TableCursor *cursor = (TableCursor *)base;
    TRY(seek(cursor, column));
    return column_reader_mask_keys(&cursor->readers[column], keys, count, mask, applied);
}

const Connector table_connector = {
    .open = open_scan,
    .open_cursor = open_cursor,
    .close_cursor = close_cursor,
    .next = next_morsel,
    .read = read_rows,
    .live_rows = live_rows,
    .bounds = morsel_bounds,
    .mask_range = mask_range,
    .mask_keys = mask_keys,
    .statistics = source_statistics,
    .sample = source_sample,
};
