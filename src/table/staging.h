/* Segments that have been written for one table and are not yet committed. Small ones are kept as
 * images for the catalog, and the rest go to files. */
#pragma once
#include "base/arena.h"
#include "base/query.h"
#include "base/status.h"
#include "base/thread.h"
#include "io/file_system.h"
#include "segment/segment.h"
#include "table/snapshot.h"
#include "table/store.h"
#include "table/store_state.h"
#include "vector/vector.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum {
    SMALL_SEGMENT_ROWS = 4096, /* One with fewer will be merged, so it may lie in the catalog. */
    IMAGE_BYTES_MAX = 64 * 1024,
    TOTAL_IMAGE_BYTES_MAX = 32 * 1024 * 1024,
    UNSYNCED_FILES_MAX = 8,
};

typedef struct Staging {
    Store *store;
    const Query *query;
    const TableDefinition *table;
    Mutex lock; /* Guards the rest while segments are added. Never held across I/O. */
    Arena *arena;
    LIST(Segment *) segments;
    /* The newest files stay open and unsynced, so that the disk works while more are encoded. */
    File *unsynced[UNSYNCED_FILES_MAX];
    size_t file_count;
    bool may_be_committed;
    bool is_committed;
} Staging;

Staging staging_create(Store *store, const Query *query, const TableDefinition *table);
/* Removes the files, unless a commit may name them. */
void staging_free(Staging *staging);
/* As table_writer_add(). */
MUST_CHECK Status staging_add(Staging *staging, const Batch *rows, const uint32_t *order);
/* Makes the files and their names durable. */
MUST_CHECK Status staging_sync(Staging *staging);
/* After staging_sync(), and under the store's `commit_lock`: adds the segments to `table` and takes
 * `removed` out of it, in one transaction with `changes`, which lie in the staging's arena. */
MUST_CHECK Status staging_commit(Staging *staging, Table *table, SegmentList removed,
                                 ChangeList *changes);
