#include "table/snapshot.h"

#include "base/arena.h"
#include "base/budget.h"
#include "base/bytes.h"
#include "base/memory.h"
#include "base/status.h"
#include "catalog/schema.h"
#include "catalog/schema_codec.h"
#include "segment/segment.h"
#include "table/statistics.h"
#include "table/store.h"

#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>

/* Its list of segments follows it in one block. */
static Snapshot *allocate(TableDefinition *table, Budget *budget, size_t segment_count) {
    Snapshot *snapshot = heap_allocate(sizeof(Snapshot) + (segment_count * sizeof(Segment *)));
    snapshot->reference_count = 1;
    snapshot->table = table;
    snapshot->budget = budget;
    snapshot->segments.items = (Segment **)(snapshot + 1);
    table->reference_count++;
    return snapshot;
}

static void append(Snapshot *snapshot, Segment *segment) {
    ((Segment **)(snapshot + 1))[snapshot->segments.count++] = segment_retain(segment);
    snapshot->row_count += segment_facts(segment)->row_count;
    snapshot->stored_bytes += segment_facts(segment)->size_bytes;
}

Status snapshot_create(const TableDefinition *table, Bytes stored_schema, Budget *budget,
                       Snapshot **out) {
    CLEANUP(arena_cleanup) Arena *arena = arena_create(budget);
    TableDefinition *copy = ARENA_NEW(arena, TableDefinition);
    TRY(schema_decode(stored_schema, arena, &copy->schema));
    copy->id = table->id;
    copy->database_id = table->database_id;
    copy->database = arena_text(arena, bytes_of(table->database));
    copy->name = arena_text(arena, bytes_of(table->name));
    copy->column_ids = ARENA_ARRAY(arena, uint32_t, copy->schema.column_count);
    for (size_t i = 0; i < copy->schema.column_count; i++) {
        copy->column_ids[i] = copy->schema.columns[i].id;
    }
    copy->arena = arena;
    arena = NULL;
    *out = allocate(copy, budget, 0);
    return OK;
}

Snapshot *snapshot_derive(const Snapshot *base, SegmentList removed, SegmentList added) {
    Snapshot *snapshot = allocate(base->table, base->budget, base->segments.count + added.count);
    size_t removed_count = 0;
    for (size_t i = 0; i < base->segments.count; i++) {
        if (removed_count < removed.count &&
            removed.items[removed_count] == base->segments.items[i]) {
            removed_count++;
        } else {
            append(snapshot, base->segments.items[i]);
        }
    }
    ASSERT(removed_count == removed.count);
    for (size_t i = 0; i < added.count; i++) {
        append(snapshot, added.items[i]);
    }
    return snapshot;
}

Snapshot *snapshot_retain(Snapshot *snapshot) {
    snapshot->reference_count++;
    return snapshot;
}

void snapshot_release(Snapshot *snapshot) {
    if (snapshot == NULL || --snapshot->reference_count > 0) {
        return;
    }
    snapshot_forget_statistics(snapshot);
    for (size_t i = 0; i < snapshot->segments.count; i++) {
        segment_release(snapshot->segments.items[i]);
    }
    if (--snapshot->table->reference_count == 0) {
        arena_destroy(snapshot->table->arena);
    }
    free(snapshot);
}

const TableSchema *snapshot_schema(const Snapshot *snapshot) {
    return &snapshot->table->schema;
}

uint64_t snapshot_row_count(const Snapshot *snapshot) {
    return snapshot->row_count;
}

uint64_t snapshot_stored_bytes(const Snapshot *snapshot) {
    return snapshot->stored_bytes;
}
