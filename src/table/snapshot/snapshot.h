/* The inside of a snapshot: a table's definition, and the segments of each partition as of one
 * commit. A commit makes the next snapshot from the last, and shares all that it leaves alone.
 *
 * Invariants: a partition's segments are in the order in which their rows were committed; those of
 * one version are a rowset. In a UNIQUE table at most one row of a key is not deleted. */
#pragma once
#include "base/arena.h"
#include "base/thread.h"
#include "segment/deletions.h"
#include "segment/segment.h"
#include "table/snapshot/definition.h"
#include "table/store.h"

#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef struct PlacedSegment {
    Segment *segment;
    Deletions *deletions;
    uint64_t version;      /* Of the last commit whose rows its rowset holds. */
    uint32_t ordinal;      /* Within the rowset. */
    bool may_repeat_keys;  /* It is of an AGGREGATE table, and its rowset is not folded. */
    uint64_t marker_count; /* Of rows that were written with a delete sign. */
    uint64_t first_row;    /* Within the partition, deleted rows included. */
} PlacedSegment;

typedef struct Partition {
    atomic_size_t reference_count;
    uint64_t version;
    StorageFacts storage;
    uint64_t marker_count;
    _Atomic(bool *) overlaps; /* See overlap.h. */
    size_t segment_count;
    PlacedSegment segments[];
} Partition;

struct Snapshot {
    atomic_size_t reference_count;
    TableDefinition *table;
    SegmentHome *home;
    Partition **partitions; /* By number. */
    /* A row's address is its place among all rows of all partitions. This is each one's first. */
    uint64_t *first_addresses;
    StorageFacts storage;
    Mutex lock;                     /* Guards the rest, and is held while a summary is made. */
    struct ColumnMemory *summaries; /* For each column; NULL until one is wanted. */
    Arena *arena;                   /* Holds them. */
};

static inline uint64_t placed_row_count(const PlacedSegment *placed) {
    return segment_facts(placed->segment)->row_count;
}

static inline uint64_t placed_live_count(const PlacedSegment *placed) {
    return placed_row_count(placed) - deletions_count(placed->deletions);
}

/* Adds those of every partition. */
void snapshot_list_segments(const Snapshot *snapshot, Arena *arena, SegmentList *out);
void storage_add(StorageFacts *total, const StorageFacts *part);

/* Making a snapshot. Each function that gives one leaves the caller with its only reference, and
 * it may be changed until it is sealed. */

/* The partitions of `base`, which may be NULL, that `table` has as well; the rest are empty. */
Snapshot *snapshot_derive(const Snapshot *base, TableDefinition *table, SegmentHome *home);
/* Puts a partition of another snapshot of the table in the place of one. */
void snapshot_share_partition(Snapshot *snapshot, uint32_t number, Partition *partition);
void snapshot_seal(Snapshot *snapshot);
Snapshot *snapshot_retain(Snapshot *snapshot);
/* Retains it until the arena ends. */
Snapshot *snapshot_pin(Snapshot *snapshot, Arena *arena);
/* For `CLEANUP(snapshot_cleanup) Snapshot *snapshot`. */
void snapshot_cleanup(Snapshot **snapshot);

/* A partition while it is changed. It holds references to its segments. */
typedef struct PartitionEdit {
    Snapshot *snapshot;
    uint32_t number;
    uint64_t version;
    int64_t changed_us;
    Arena *arena;
    LIST(PlacedSegment) segments;
} PartitionEdit;

PartitionEdit partition_edit(Snapshot *snapshot, uint32_t number);
void partition_edit_free(PartitionEdit *edit);
/* Gives it the next version. */
void partition_edit_advance(PartitionEdit *edit);
/* Puts `added`, which it retains, in the place of `removed_count` segments. */
void partition_edit_splice(PartitionEdit *edit, size_t position, size_t removed_count,
                           const PlacedSegment *added, size_t added_count);
/* The deletions of one of its segments, to be added to. */
Deletions *partition_edit_deletions(PartitionEdit *edit, size_t position);
/* Puts it in its snapshot, without the segments that have no rows left. */
void partition_edit_apply(const PartitionEdit *edit);
