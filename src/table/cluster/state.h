/* The inside of a node, shared by the files of this room alone. */
#pragma once
#include "base/arena.h"
#include "base/daemon.h"
#include "base/sorted_list.h"
#include "base/status.h"
#include "base/thread.h"
#include "catalog/catalog.h"
#include "catalog/shared.h"
#include "segment/segment.h"
#include "table/entries.h"
#include "table/store.h"
#include "table/store_state.h"

#include <stdatomic.h>
#include <stdint.h>

/* What other nodes have done to a table, for store_announce_news(). */
typedef struct Notice {
    uint64_t table_id;
    Snapshot *base; /* Both are NULL if the table was not loaded. */
    Snapshot *next;
} Notice;

struct Cluster {
    int64_t lease_ms;
    Chore heartbeat;
    Daemon *daemon;
    atomic_uint_fast64_t node_id; /* The last that it has had, even if that has ended. */
    atomic_uint_fast32_t slot;
    atomic_uint_fast64_t departure_count;
    atomic_uint_fast64_t eviction_count;
    atomic_uint_fast64_t entry_epochs[ENTRY_KIND_END];
    atomic_uint_fast64_t swap_epoch;
    Mutex beat_lock; /* Held through a heartbeat, so that none is overtaken by an older one. */

    /* Only the collector of garbage uses these. */
    uint64_t swept_departure_count;
    int64_t next_sweep_ns;

    /* A round reads the catalog and takes in what it finds. */
    atomic_uint_fast64_t begun_round_count;
    Mutex round_lock; /* Held through a round. Guards the next three. */
    uint64_t ended_round_count;
    Failure outcome;     /* Of the last. */
    SortedList misnamed; /* Tables that were busy when their one partition was to be renamed. */

    /* The store's `lock` guards the rest. */
    uint64_t position;
    uint64_t written_position;   /* Of its own last commit. */
    uint64_t published_position; /* The same, once that is visible. */
    uint64_t next_segment_id;
    NodeAddress address;
    SortedList holdings; /* See lock.c. */
    SortedList notices;
    SortedList lingering; /* Retired segments that this node may still read, by address. */
};

/* membership.c */

/* Gives `status` back. A failure to reach the catalog ends the tenure, as nobody knows what has
 * become of the statement. */
MUST_CHECK Status cluster_check(Store *store, uint64_t tenure, Status status);
/* For a round. It leaves the node with an id and no tenure, and no commit on its way. */
MUST_CHECK Status cluster_rejoin(Store *store, Arena *arena, Membership *out);
/* In the place of the catalog's own. */
MUST_CHECK Status cluster_commit(Store *store, CatalogCommit *batch, SegmentList retired);
uint64_t cluster_new_id(Store *store);
uint64_t cluster_new_segment_id(Store *store);
void cluster_close(Store *store);

/* garbage.c */

/* Keeps other nodes from removing their files while anything here holds them. The caller holds the
 * store's `lock`. */
void cluster_let_linger(Store *store, SegmentList segments);
/* For segments that have just been read. A node counts only the images that it has in memory. */
void cluster_count_images(Store *store, SegmentList segments);
/* Lets go of those that nothing else holds, and fills in what the node still may read. */
void cluster_list_pins(Store *store, Arena *arena, Heartbeat *out);

/* follow.c */

/* A round in which the table is read whole, if it still needs that. */
MUST_CHECK Status cluster_load_table(Store *store, const Table *table);
/* The first round of a tenure, for the holder of `round_lock`. */
MUST_CHECK Status cluster_read_anew(Store *store);

/* replay.c */

/* Makes memory say what `news` does, all at once. A request for names begins the
 * tenure of its node. */
MUST_CHECK Status cluster_replay(Store *store, const NewsRequest *request, const News *news);
