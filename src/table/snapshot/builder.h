/* Makes a table's snapshot from catalog records: from all that it has, or from an earlier snapshot
 * and the changes since. It undoes what records.h does. */
#pragma once
#include "base/arena.h"
#include "base/bytes.h"
#include "base/status.h"
#include "catalog/catalog.h"
#include "segment/segment.h"
#include "table/store.h"

#include <stdint.h>

typedef struct SnapshotBuilder SnapshotBuilder;

/* All of it lasts as long as the builder. */
typedef struct BuiltSnapshot {
    Snapshot *snapshot;
    int64_t next_number; /* For AUTO_INCREMENT, or zero if no record gave it. */
    SegmentList added;   /* What the snapshot has and the base lacks. */
    SegmentList retired; /* The reverse. */
} BuiltSnapshot;

/* `base` may be NULL. `name` is for the table's partition, if it is not partitioned, and for
 * messages. The builder borrows both, and lasts as long as `arena`. */
SnapshotBuilder *snapshot_builder_open(SegmentHome *home, uint64_t table_id, const char *name,
                                       const Snapshot *base, Arena *arena);
/* Changes come in the order in which they were made. Removing all that the table owns starts it
 * anew, but a segment that comes back is still the base's own, with its cached pages. */
MUST_CHECK Status snapshot_builder_apply(SnapshotBuilder *builder, const CatalogChange *change);
/* The same for a record, as a CatalogVisitor. */
MUST_CHECK Status snapshot_builder_visit(void *builder, const CatalogRecord *record);
/* The same for all that snapshot_encode() wrote, in the place of what it had. */
MUST_CHECK Status snapshot_builder_decode(SnapshotBuilder *builder, Bytes stored);
MUST_CHECK Status snapshot_builder_finish(SnapshotBuilder *builder, BuiltSnapshot *out);
