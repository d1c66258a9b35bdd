/* The inside of a snapshot: a table's definition and its segments as of one commit. */
#pragma once
#include "base/arena.h"
#include "base/budget.h"
#include "base/bytes.h"
#include "base/status.h"
#include "base/thread.h"
#include "catalog/schema.h"
#include "segment/segment.h"
#include "table/store.h"

#include <stdatomic.h>
#include <stddef.h>
#include <stdint.h>

/* Shared by the snapshots of a table, and immutable. */
typedef struct TableDefinition {
    atomic_size_t reference_count;
    Arena *arena; /* Holds this. */
    uint64_t id;
    uint64_t database_id;
    const char *database;
    const char *name;
    TableSchema schema;
    uint32_t *column_ids;
} TableDefinition;

typedef struct SegmentList {
    Segment *const *items;
    size_t count;
} SegmentList;

struct Snapshot {
    atomic_size_t reference_count;
    TableDefinition *table;
    Budget *budget;
    SegmentList segments;
    uint64_t row_count;
    uint64_t stored_bytes;
    Mutex lock;                     /* Guards `summaries`, and is held while one is made. */
    struct ColumnMemory *summaries; /* For each column; NULL until one is wanted. */
};

/* A snapshot with no segments. Copies the ids and names of `table`. Each function that gives a
 * snapshot leaves the caller with one reference. */
MUST_CHECK Status snapshot_create(const TableDefinition *table, Bytes stored_schema, Budget *budget,
                                  Snapshot **out);
/* `removed` lists some of the segments of `base`, in its order. `added` are retained. */
Snapshot *snapshot_derive(const Snapshot *base, SegmentList removed, SegmentList added);
Snapshot *snapshot_retain(Snapshot *snapshot);
/* Accepts NULL. */
void snapshot_release(Snapshot *snapshot);
