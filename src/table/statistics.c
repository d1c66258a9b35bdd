#include "table/statistics.h"

#include "base/int128.h"
#include "base/memory.h"
#include "base/status.h"
#include "base/thread.h"
#include "catalog/schema.h"
#include "io/page_cache.h"
#include "segment/encoding/spread.h"
#include "segment/footer.h"
#include "segment/reader.h"
#include "segment/segment.h"
#include "segment/sketch.h"
#include "segment/zone_map.h"
#include "table/snapshot.h"
#include "table/store.h"
#include "types/type.h"
#include "vector/column.h"
#include "vector/vector.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>

typedef struct ColumnMemory {
    bool has_summary;
    bool has_sample;
    ColumnSummary summary;
    Column sample;
} ColumnMemory;

static ColumnMemory *memory_of(Snapshot *snapshot, size_t column) {
    if (snapshot->summaries == NULL) {
        size_t column_count = snapshot->table->schema.column_count;
        snapshot->summaries = heap_allocate(column_count * sizeof(ColumnMemory));
    }
    return &snapshot->summaries[column];
}

void snapshot_forget_statistics(Snapshot *snapshot) {
    for (size_t i = 0; snapshot->summaries != NULL && i < snapshot->table->schema.column_count;
         i++) {
        column_free(&snapshot->summaries[i].sample);
    }
    free(snapshot->summaries);
}

MUST_CHECK static Status summarize(const Snapshot *snapshot, const ColumnDef *definition,
                                   ColumnSummary *out) {
    Layout layout = type_layout(definition->type);
    ColumnSummary summary = {.bounds = ZONE_MAP_EMPTY};
    Sketch sketch = {0};
    for (size_t i = 0; i < snapshot->segments.count; i++) {
        Segment *segment = snapshot->segments.items[i];
        SegmentColumn *column = NULL;
        TRY(segment_column(segment, definition->id, layout, &column));
        zone_map_extend(layout, &summary.bounds, &column->bounds);
        summary.null_count += column->null_count;
        CLEANUP(page_cache_unpin) CachedPage *page = NULL;
        TRY(segment_pin(segment, column, &column->sketch, PAGE_OF_SKETCH, &page));
        sketch_merge(&sketch, cached_page_contents(page));
    }
    /* True of an empty table, but too easily read as "there are NULLs". */
    summary.bounds.only_nulls &= snapshot->row_count > 0;
    double most = (double)(snapshot->row_count - summary.null_count);
    if (summary.bounds.has_range && layout_is_integer(layout)) {
        UInt128 span = (UInt128)summary.bounds.high.integer - (UInt128)summary.bounds.low.integer;
        most = LESSER(most, (double)span + 1);
    }
    double estimate = sketch_estimate(&sketch);
    summary.distinct_count = LESSER(estimate, most);
    *out = summary;
    return OK;
}

Status snapshot_summary(Snapshot *snapshot, size_t column, ColumnSummary *out) {
    LOCK_GUARD(&snapshot->lock);
    ColumnMemory *memory = memory_of(snapshot, column);
    if (!memory->has_summary) {
        TRY(summarize(snapshot, &snapshot->table->schema.columns[column], &memory->summary));
        memory->has_summary = true;
    }
    *out = memory->summary;
    return OK;
}

/* As many rows as can be had without favouring any segment. */
MUST_CHECK static Status count_sample_rows(const Snapshot *snapshot, size_t *out) {
    *out = LESSER(snapshot->row_count, BATCH_ROWS);
    for (size_t i = 0; i < snapshot->segments.count; i++) {
        const Footer *footer = NULL;
        TRY(segment_footer(snapshot->segments.items[i], &footer));
        if (footer->sample_rows > 0) {
            *out = LESSER(*out, footer->sample_rows * snapshot->row_count / footer->row_count);
        }
    }
    return OK;
}

MUST_CHECK static Status sample_segment(Segment *segment, uint32_t column_id, size_t wanted_count,
                                        Column *out) {
    const Footer *footer = NULL;
    TRY(segment_footer(segment, &footer));
    bool is_stored = footer->sample_rows > 0;
    size_t available_count = is_stored ? footer->sample_rows : footer->row_count;
    size_t count = LESSER(wanted_count, available_count);
    uint32_t rows[BATCH_ROWS];
    for (size_t i = 0; i < count; i++) {
        rows[i] = (uint32_t)spread_position(i, count, available_count);
    }
    CLEANUP(column_reader_close) ColumnReader reader = {0};
    TRY(column_reader_seek(&reader, segment, column_id, out->layout, is_stored ? SAMPLE_GROUP : 0));
    return column_reader_copy(&reader, rows, count, out);
}

MUST_CHECK static Status take_sample(const Snapshot *snapshot, const ColumnDef *definition,
                                     Column *out) {
    column_free(out);
    *out = column_create(type_layout(definition->type), snapshot->budget);
    size_t total_count = 0;
    TRY(count_sample_rows(snapshot, &total_count));
    uint64_t passed_rows = 0;
    for (size_t i = 0; i < snapshot->segments.count; i++) {
        Segment *segment = snapshot->segments.items[i];
        passed_rows += segment_facts(segment)->row_count;
        size_t due_count = passed_rows * total_count / snapshot->row_count;
        TRY(sample_segment(segment, definition->id, due_count - out->row_count, out));
    }
    return OK;
}

Status snapshot_sample(Snapshot *snapshot, size_t column, Vector *out, size_t *row_count) {
    LOCK_GUARD(&snapshot->lock);
    ColumnMemory *memory = memory_of(snapshot, column);
    if (!memory->has_sample) {
        TRY(take_sample(snapshot, &snapshot->table->schema.columns[column], &memory->sample));
        memory->has_sample = true;
    }
    *out = column_vector(&memory->sample);
    *row_count = memory->sample.row_count;
    return OK;
}
