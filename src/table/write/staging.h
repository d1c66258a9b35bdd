/* Writes the segments of a transaction. Small ones are kept as images for the catalog, and the rest
 * go to files. Each is removed unless a commit names it. Safe from several threads at once. */
#pragma once
#include "base/query.h"
#include "base/status.h"
#include "base/thread.h"
#include "io/shelf.h"
#include "segment/segment.h"
#include "segment/stored.h"
#include "segment/writer.h"
#include "table/store.h"

#include <stddef.h>

enum {
    IMAGE_ROWS_MAX = 4096,
    IMAGE_BYTES_MAX = 64 * 1024,
    TOTAL_IMAGE_BYTES_MAX = 32 * 1024 * 1024,
    UNSYNCED_FILES_MAX = 8,
    EARLY_SYNC_BYTES_MIN = 4 * 1024 * 1024,
};

/* Start with `store` and zeros. */
typedef struct Staging {
    Store *store;
    Mutex lock; /* Guards the rest. Never held across I/O. */
    /* The newest files stay open and unsynced, so that the disk works while more are encoded. */
    NewFile *unsynced[UNSYNCED_FILES_MAX];
    size_t file_count; /* Since the last staging_sync(). */
    Failure lost_sync; /* The first. */
    /* A disk keeps what is written back in a cache of its own. One large file at a time is synced
     * on a thread, which empties that cache too, so that the commit has little left to wait for. */
    Thread *syncer;
    NewFile *syncing; /* NULL once that thread is ending. */
} Staging;

void staging_free(Staging *staging);
/* The caller releases `*out`. */
MUST_CHECK Status staging_write(Staging *staging, const Query *query, const SegmentInput *input,
                                Segment **out);
/* The same, for a copy of one that lies elsewhere. */
MUST_CHECK Status staging_copy(Staging *staging, const Query *query, const StoredSegment *original,
                               Segment **out);
/* Makes the files and their names durable. */
MUST_CHECK Status staging_sync(Staging *staging);
