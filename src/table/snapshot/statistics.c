#include "table/snapshot/statistics.h"

#include "base/arena.h"
#include "base/budget.h"
#include "base/bytes.h"
#include "base/current_query.h"
#include "base/int128.h"
#include "base/status.h"
#include "catalog/schema.h"
#include "segment/encoding/spread.h"
#include "segment/reader.h"
#include "segment/segment.h"
#include "segment/sidecar.h"
#include "segment/sketch.h"
#include "segment/zone_map.h"
#include "table/snapshot/definition.h"
#include "table/snapshot/slice.h"
#include "table/snapshot/snapshot.h"
#include "table/store.h"
#include "types/type.h"
#include "types/value.h"
#include "vector/column.h"
#include "vector/vector.h"

#include <stddef.h>
#include <stdint.h>

typedef struct ColumnMemory {
    const ColumnSummary *summary;
    const Column *sample;
} ColumnMemory;

static uint64_t count_rows(SlicedSegmentList segments) {
    uint64_t count = 0;
    LIST_EACH (sliced, &segments) {
        count += placed_row_count(sliced->placed);
    }
    return count;
}

/* The text of `more` lasts only as long as its reader. */
static void extend_bounds(Layout layout, Bounds *bounds, const Bounds *more, Arena *arena) {
    zone_map_extend(layout, bounds, more);
    if (layout != LAYOUT_STRING || !bounds->has_range || !more->has_range) {
        return;
    }
    if (bounds->low.text.data == more->low.text.data) {
        bounds->low.text.data = (const uint8_t *)arena_text(arena, more->low.text);
    }
    if (bounds->high.text.data == more->high.text.data) {
        bounds->high.text.data = (const uint8_t *)arena_text(arena, more->high.text);
    }
}

MUST_CHECK static Status summarize(SlicedSegmentList segments, const ColumnDef *column,
                                   Arena *arena, ColumnSummary *out) {
    CLEANUP(column_reader_close) ColumnReader reader = {.wanted = wanted_column(column)};
    Layout layout = reader.wanted.layout;
    Bounds bounds = ZONE_MAP_EMPTY;
    uint64_t null_count = 0;
    Sketch sketch = {0};
    LIST_EACH (sliced, &segments) {
        TRY(column_reader_seek(&reader, sliced->placed->segment, 0, NULL));
        Bounds more = column_reader_bounds(&reader);
        extend_bounds(layout, &bounds, &more, arena);
        null_count += column_reader_null_count(&reader);
        TRY(column_reader_add_sketch(&reader, &sketch));
    }
    uint64_t row_count = count_rows(segments);
    /* True of an empty table, but too easily read as "there are NULLs". */
    bounds.only_nulls &= row_count > 0;
    bounds.has_range &= !type_is_packed(column->type);
    double most = (double)(row_count - null_count);
    if (bounds.has_range && layout_is_integer(layout)) {
        UInt128 span = (UInt128)bounds.high.integer - (UInt128)bounds.low.integer;
        most = LESSER(most, (double)span + 1);
    }
    double estimate = sketch_estimate(&sketch);
    *out = (ColumnSummary){.bounds = bounds,
                           .null_share = (double)null_count / (double)GREATER(row_count, 1),
                           .distinct_count = LESSER(estimate, most)};
    return OK;
}

static ColumnMemory *memory_of(Snapshot *snapshot, size_t column) {
    if (snapshot->summaries == NULL) {
        snapshot->arena = arena_create(snapshot->home->budget);
        snapshot->summaries =
            ARENA_ARRAY(snapshot->arena, ColumnMemory, snapshot_schema(snapshot)->column_count);
    }
    return &snapshot->summaries[column];
}

Status slice_summary(const TableSlice *slice, SlicedSegmentList segments, size_t column,
                     Arena *arena, ColumnSummary *out) {
    Snapshot *snapshot = slice->snapshot;
    const ColumnDef *definition = &snapshot_schema(snapshot)->columns[column];
    if (slice->partitions != NULL) {
        return summarize(segments, definition, arena, out);
    }
    TRY_LOCK_GUARD(&snapshot->lock);
    ColumnMemory *memory = memory_of(snapshot, column);
    if (memory->summary == NULL) {
        TRY(summarize(segments, definition, snapshot->arena, out));
        memory->summary = arena_copy(snapshot->arena, out, sizeof *out);
    }
    *out = *memory->summary;
    return OK;
}

/* As many rows as can be had without favouring any segment. */
MUST_CHECK static Status count_sample_rows(SlicedSegmentList segments, size_t *out) {
    uint64_t row_count = count_rows(segments);
    *out = LESSER(row_count, BATCH_ROWS);
    LIST_EACH (sliced, &segments) {
        CLEANUP(outline_unpin) Outline outline = {0};
        TRY(outline_pin(sliced->placed->segment, &outline));
        size_t stored_count = sidecar_sample_rows(outline.sidecar);
        if (stored_count > 0) {
            *out = LESSER(*out, stored_count * row_count / placed_row_count(sliced->placed));
        }
    }
    return OK;
}

MUST_CHECK static Status sample_segment(Segment *segment, const ColumnDef *column,
                                        size_t wanted_count, Column *out) {
    CLEANUP(column_reader_close) ColumnReader reader = {.wanted = wanted_column(column)};
    TRY(column_reader_seek(&reader, segment, 0, NULL));
    size_t available_count = sidecar_sample_rows(reader.outline.sidecar);
    if (available_count > 0) {
        TRY(column_reader_seek(&reader, segment, SAMPLE_GROUP, NULL));
    } else {
        available_count = segment_facts(segment)->row_count;
    }
    size_t count = LESSER(wanted_count, available_count);
    uint32_t rows[BATCH_ROWS];
    for (size_t i = 0; i < count; i++) {
        rows[i] = (uint32_t)spread_position(i, count, available_count);
    }
    return column_reader_copy(&reader, rows, count, out);
}

static void free_sample(void *sample) {
    column_free(sample);
}

MUST_CHECK static Status take_sample(SlicedSegmentList segments, const ColumnDef *column,
                                     Budget *budget, Arena *arena, const Column **out) {
    Column *sample = ARENA_NEW(arena, Column);
    *sample = column_create(type_layout(column->type), budget);
    arena_defer(arena, free_sample, sample);
    size_t total_count = 0;
    TRY(count_sample_rows(segments, &total_count));
    uint64_t row_count = count_rows(segments);
    uint64_t passed_rows = 0;
    LIST_EACH (sliced, &segments) {
        passed_rows += placed_row_count(sliced->placed);
        size_t due_count = (passed_rows * total_count / GREATER(row_count, 1)) - sample->row_count;
        TRY(due_count > 0 ? sample_segment(sliced->placed->segment, column, due_count, sample)
                          : OK);
    }
    *out = sample;
    return OK;
}

Status slice_sample(const TableSlice *slice, SlicedSegmentList segments, size_t column,
                    Arena *arena, Vector *out, size_t *row_count) {
    Snapshot *snapshot = slice->snapshot;
    const ColumnDef *definition = &snapshot_schema(snapshot)->columns[column];
    const Column *sample = NULL;
    if (slice->partitions != NULL) {
        TRY(take_sample(segments, definition, snapshot->home->budget, arena, &sample));
    } else {
        TRY_LOCK_GUARD(&snapshot->lock);
        ColumnMemory *memory = memory_of(snapshot, column);
        if (memory->sample == NULL) {
            TRY(take_sample(segments, definition, snapshot->home->budget, snapshot->arena,
                            &memory->sample));
        }
        sample = memory->sample;
    }
    *out = column_vector(sample);
    *row_count = sample->row_count;
    return OK;
}
