/* One atomic change to a store, on its way to the catalog. Commits queue up while the disk is busy,
 * and the first of their threads to find it free writes them all with one sync. They become
 * visible in the order of the queue, and only once they are on disk. */
#pragma once
#include "base/arena.h"
#include "base/status.h"
#include "catalog/catalog.h"
#include "segment/segment.h"
#include "table/store.h"
#include "table/store_state.h"

#include <stdbool.h>
#include <stdint.h>

/* Both snapshots are borrowed until the commit ends. */
typedef struct Publication {
    Table *table;
    const Snapshot *base; /* What `next` was made from; NULL for a new table. */
    Snapshot *next;
    Snapshot *replaced; /* The commit's own. */
} Publication;

typedef struct Commit {
    Store *store;
    Arena *arena;
    uint64_t tenure; /* In which its locks were taken and its files written. */
    ChangeList changes;
    LIST(Publication) publications;
    SegmentList added;
    SegmentList retired;
    bool keeps_added; /* Even if it fails, because other records name them. */
    /* The store's `lock` guards these. */
    struct Commit *next_queued;
    bool is_done;
    Failure *failure; /* Or NULL. */
} Commit;

Commit commit_create(Store *store);
void commit_free(Commit *commit);
/* These copy what they are given. */
void commit_put(Commit *commit, CatalogRecord record);
void commit_remove(Commit *commit, RecordMatch match, CatalogRecord pattern);
/* As that for one record, but the commit fails with ER_WRITE_CONFLICT if it is not there. */
void commit_take_away(Commit *commit, RecordKey key);

/* Queues it. The caller holds the turn of each table that it publishes, and may then let go. After
 * OK, commit_wait() must follow. */
MUST_CHECK Status commit_submit(Commit *commit);
MUST_CHECK Status commit_wait(Commit *commit);
/* Both of those. */
MUST_CHECK Status commit_run(Commit *commit);
/* For the end of the store. */
void commit_forget_doubtful(Store *store);
