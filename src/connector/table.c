/* A table's snapshot as a relation. A morsel is a row group. */
#include "base/arena.h"
#include "base/memory.h"
#include "base/query.h"
#include "base/status.h"
#include "catalog/schema.h"
#include "connector/builtin.h"
#include "connector/connector.h"
#include "segment/footer.h"
#include "segment/reader.h"
#include "segment/segment.h"
#include "table/snapshot.h"
#include "table/statistics.h"
#include "table/store.h"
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

typedef struct TableScan {
    const ScanRequest *request;
    SegmentList segments;
    Layout *layouts;            /* For each column of the request. */
    atomic_size_t next_segment; /* The first that no cursor has begun. */
    atomic_size_t *next_groups; /* For each segment, the first that is not claimed. */
} TableScan;

typedef struct TableCursor {
    TableScan *scan;
    size_t position;     /* Of the segment in hand, or SIZE_MAX. */
    size_t helped_count; /* Segments of other cursors that it has been through. */
    size_t group;
    ColumnReader readers[]; /* Each catches up with the morsel when it is next used. */
} TableCursor;

static Status open_scan(Query *query, const ScanRequest *request, Scan **out, size_t *slot_count) {
    const Snapshot *snapshot = request->relation->source;
    TableScan *scan = ARENA_NEW(query->arena, TableScan);
    scan->request = request;
    scan->segments = snapshot->segments;
    scan->next_groups = ARENA_ARRAY(query->arena, atomic_size_t, snapshot->segments.count);
    scan->layouts = ARENA_ARRAY(query->arena, Layout, request->column_count);
    for (size_t i = 0; i < request->column_count; i++) {
        scan->layouts[i] = type_layout(request->relation->columns[request->columns[i]].type);
    }
    size_t share_count = LESSER(group_count_of(snapshot->row_count), request->slot_count);
    *slot_count = GREATER(share_count, 1);
    *out = (Scan *)scan;
    return OK;
}

static Status open_cursor(Scan *base, size_t slot, Cursor **out) {
    (void)slot;
    TableScan *scan = (TableScan *)base;
    TableCursor *cursor =
        heap_allocate(sizeof *cursor + (scan->request->column_count * sizeof(ColumnReader)));
    cursor->scan = scan;
    cursor->position = SIZE_MAX;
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
    if (cursor->helped_count == 0) {
        cursor->position = scan->next_segment++;
        if (cursor->position < scan->segments.count) {
            return true;
        }
    }
    if (cursor->helped_count == scan->segments.count) {
        return false;
    }
    cursor->position = cursor->helped_count++;
    return true;
}

/* The `index`th of `count` things, in the order of the scan. */
static size_t in_order(const TableScan *scan, size_t index, size_t count) {
    return scan->request->prefers_last_first ? count - 1 - index : index;
}

static Segment *segment_in_hand(const TableCursor *cursor) {
    const SegmentList *segments = &cursor->scan->segments;
    return segments->items[in_order(cursor->scan, cursor->position, segments->count)];
}

static Status next_morsel(Cursor *base, MorselState *state, size_t *row_count) {
    TableCursor *cursor = (TableCursor *)base;
    TableScan *scan = cursor->scan;
    do {
        if (cursor->position >= scan->segments.count) {
            continue;
        }
        uint64_t segment_rows = segment_facts(segment_in_hand(cursor))->row_count;
        size_t claimed = scan->next_groups[cursor->position]++;
        if (claimed < group_count_of(segment_rows)) {
            cursor->group = in_order(scan, claimed, group_count_of(segment_rows));
            *state = MORSEL_READY;
            *row_count = group_rows_of(segment_rows, cursor->group);
            return OK;
        }
    } while (move_to_next_segment(cursor));
    *state = MORSEL_END;
    *row_count = 0;
    return OK;
}

MUST_CHECK static Status seek(Cursor *base, size_t column, ColumnReader **out) {
    TableCursor *cursor = (TableCursor *)base;
    const TableScan *scan = cursor->scan;
    uint32_t id = scan->request->relation->columns[scan->request->columns[column]].id;
    *out = &cursor->readers[column];
    return column_reader_seek(*out, segment_in_hand(cursor), id, scan->layouts[column],
                              cursor->group);
}

static Status read_rows(Cursor *cursor, size_t column, RowSet rows, Column *scratch, Vector *out) {
    ColumnReader *reader = NULL;
    TRY(seek(cursor, column, &reader));
    return column_reader_read(reader, rows.list, rows.first, rows.count, scratch, out);
}

/* A damaged footer says nothing here, and so fails the read that follows. */
static Bounds morsel_bounds(Cursor *cursor, size_t column) {
    ColumnReader *reader = NULL;
    return seek(cursor, column, &reader) == OK ? reader->column->zones[reader->group] : (Bounds){0};
}

static Status mask_range(Cursor *cursor, size_t column, const RangeTest *test, uint64_t *mask,
                         bool *applied) {
    ColumnReader *reader = NULL;
    TRY(seek(cursor, column, &reader));
    return column_reader_mask(reader, &test->low, &test->high, test->is_negated, mask, applied);
}

static Status statistics(Query *query, const Relation *relation, size_t column,
                         ColumnStatistics *out) {
    (void)query;
    ColumnSummary summary;
    TRY(snapshot_summary(relation->source, column, &summary));
    *out = (ColumnStatistics){
        .bounds = summary.bounds,
        .ends_occur = summary.bounds.has_range &&
                      layout_is_integer(type_layout(relation->columns[column].type)),
        .distinct_count = summary.distinct_count,
        .null_share = (double)summary.null_count / GREATER(relation->row_count, 1),
    };
    return OK;
}

static Status sample(Query *query, const Relation *relation, size_t column, Vector *out,
                     size_t *row_count) {
    (void)query;
    return snapshot_sample(relation->source, column, out, row_count);
}

static const Connector TABLE_CONNECTOR = {
    .open = open_scan,
    .open_cursor = open_cursor,
    .close_cursor = close_cursor,
    .next = next_morsel,
    .read = read_rows,
    .bounds = morsel_bounds,
    .mask_range = mask_range,
    .statistics = statistics,
    .sample = sample,
};

const Relation *relation_of_table(Query *query, const char *name, Snapshot *snapshot) {
    const TableSchema *schema = snapshot_schema(snapshot);
    Relation *relation = ARENA_NEW(query->arena, Relation);
    *relation = (Relation){
        .name = name,
        .columns = schema->columns,
        .column_count = schema->column_count,
        .key_count = schema->key_count,
        .row_count = (double)snapshot_row_count(snapshot),
        .row_count_is_exact = true,
        .schema = schema,
        .connector = &TABLE_CONNECTOR,
        .source = snapshot,
    };
    return relation;
}
