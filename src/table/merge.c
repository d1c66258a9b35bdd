#include "table/merge.h"

#include "base/arena.h"
#include "base/log.h"
#include "base/query.h"
#include "base/status.h"
#include "base/thread.h"
#include "catalog/schema.h"
#include "segment/reader.h"
#include "segment/segment.h"
#include "table/snapshot.h"
#include "table/staging.h"
#include "table/store.h"
#include "table/store_state.h"
#include "types/type.h"
#include "types/value.h"
#include "vector/column.h"
#include "vector/vector.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>

enum {
    TIER_SEGMENTS = 16, /* Also how many times more rows each tier has than the last. */
    SMALL_SEGMENT_BYTES = 512 * 1024,
};

typedef struct Merge {
    Staging staging;
    Snapshot *snapshot; /* Pins the inputs. */
    Segment *inputs[TIER_SEGMENTS];
} Merge;

/* Finds a full tier. */
static bool choose_inputs(const Snapshot *snapshot, Segment **inputs) {
    for (uint64_t fewest = 1; fewest < SMALL_SEGMENT_ROWS; fewest *= TIER_SEGMENTS) {
        size_t count = 0;
        for (size_t i = 0; i < snapshot->segments.count; i++) {
            const SegmentFacts *facts = segment_facts(snapshot->segments.items[i]);
            if (facts->row_count >= fewest && facts->row_count < fewest * TIER_SEGMENTS &&
                facts->size_bytes <= SMALL_SEGMENT_BYTES) {
                inputs[count++] = snapshot->segments.items[i];
            }
            if (count == TIER_SEGMENTS) {
                return true;
            }
        }
    }
    return false;
}

/* One merge of a table runs at a time. */
static bool begin_merge(Merge *merge) {
    Store *store = merge->staging.store;
    LOCK_GUARD(&store->commit_lock);
    Table *table = NULL;
    if (store_find_again(store, merge->staging.table, &table) != OK || table->is_merging ||
        !choose_inputs(table->current, merge->inputs)) {
        return false;
    }
    table->is_merging = true;
    merge->snapshot = snapshot_retain(table->current);
    return true;
}

/* NULL comes first, and rows with equal keys keep their order. */
static int compare_rows(const void *left_row, const void *right_row, void *context) {
    const Batch *keys = context;
    uint32_t rows[] = {*(const uint32_t *)left_row, *(const uint32_t *)right_row};
    for (size_t i = 0; i < keys->column_count; i++) {
        Value left = vector_value(&keys->columns[i], rows[0]);
        Value right = vector_value(&keys->columns[i], rows[1]);
        int order = left.is_null || right.is_null
                        ? right.is_null - left.is_null
                        : value_compare(keys->columns[i].layout, &left, &right);
        if (order != 0) {
            return order;
        }
    }
    return (rows[0] > rows[1]) - (rows[0] < rows[1]);
}

static void free_column(void *column) {
    column_free(column);
}

MUST_CHECK static Status read_column(const Merge *merge, const ColumnDef *definition, Arena *arena,
                                     Batch *rows, Vector *out) {
    Column *column = ARENA_NEW(arena, Column);
    *column = column_create(type_layout(definition->type), merge->staging.query->budget);
    arena_defer(arena, free_column, column);
    CLEANUP(column_reader_close) ColumnReader reader = {0};
    for (size_t i = 0; i < TIER_SEGMENTS; i++) {
        TRY(column_reader_seek(&reader, merge->inputs[i], definition->id, column->layout, 0));
        TRY(column_reader_copy(&reader, NULL, segment_facts(merge->inputs[i])->row_count, column));
    }
    rows->row_count = column->row_count;
    *out = column_vector(column);
    return OK;
}

MUST_CHECK static Status write_merged(Merge *merge) {
    const TableSchema *schema = &merge->staging.table->schema;
    CLEANUP(arena_cleanup) Arena *arena = arena_create(merge->staging.query->budget);
    Vector *columns = ARENA_ARRAY(arena, Vector, schema->column_count);
    Batch rows = {.columns = columns, .column_count = schema->column_count};
    for (size_t i = 0; i < schema->column_count; i++) {
        TRY(read_column(merge, &schema->columns[i], arena, &rows, &columns[i]));
    }
    uint32_t *order = ARENA_ARRAY(arena, uint32_t, rows.row_count);
    for (size_t row = 0; row < rows.row_count; row++) {
        order[row] = (uint32_t)row;
    }
    Batch keys = {.columns = columns, .column_count = schema->key_count};
    qsort_r(order, rows.row_count, sizeof *order, compare_rows, &keys);
    TRY(staging_add(&merge->staging, &rows, order));
    return staging_sync(&merge->staging);
}

static bool has_segment(const Snapshot *snapshot, const Segment *segment) {
    for (size_t i = 0; i < snapshot->segments.count; i++) {
        if (snapshot->segments.items[i] == segment) {
            return true;
        }
    }
    return false;
}

/* Commits if `status` is OK, and the table has been neither dropped nor truncated. */
MUST_CHECK static Status end_merge(Merge *merge, Status status) {
    Store *store = merge->staging.store;
    LOCK_GUARD(&store->commit_lock);
    Table *table = NULL;
    if (store_find_again(store, merge->staging.table, &table) != OK) {
        return OK;
    }
    table->is_merging = false;
    if (status != OK || !has_segment(table->current, merge->inputs[0])) {
        return status;
    }
    ChangeList changes = {0};
    SegmentList inputs = {merge->inputs, TIER_SEGMENTS};
    return staging_commit(&merge->staging, table, inputs, &changes);
}

static void merge_free(Merge *merge) {
    staging_free(&merge->staging);
    snapshot_release(merge->snapshot);
}

void merge_small_segments(Store *store, const Query *query, const TableDefinition *table) {
    while (query_check_cancelled(query) == OK) {
        CLEANUP(merge_free) Merge merge = {.staging = staging_create(store, query, table)};
        if (!begin_merge(&merge)) {
            return;
        }
        if (end_merge(&merge, write_merged(&merge)) != OK) {
            LOG_WARNING(LOG_TABLE, "Cannot merge the small segments of %s.%s: %s", table->database,
                        table->name, status_message());
            return;
        }
    }
}
