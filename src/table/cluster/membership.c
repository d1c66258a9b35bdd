/* Joining a cluster, staying in it, and what follows from a node's id. */
#include "base/arena.h"
#include "base/budget.h"
#include "base/bytes.h"
#include "base/clock.h"
#include "base/daemon.h"
#include "base/log.h"
#include "base/sorted_list.h"
#include "base/status.h"
#include "base/thread.h"
#include "catalog/catalog.h"
#include "catalog/shared.h"
#include "io/shelf.h"
#include "segment/segment.h"
#include "table/cluster/cluster.h"
#include "table/cluster/state.h"
#include "table/lock.h"
#include "table/store.h"
#include "table/store_state.h"

#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>

#define MARKER_NAME "cluster"

enum {
    BEATS_PER_LEASE = 5
};

bool store_is_shared(const Store *store) {
    return store->cluster != NULL;
}

static void end_tenure(Store *store, uint64_t tenure, const char *cause) {
    uint_fast64_t expected = tenure;
    if (tenure != 0 && atomic_compare_exchange_strong(&store->tenure, &expected, 0)) {
        LOG_WARNING(LOG_CATALOG, "This node must join its cluster again. %s", cause);
    }
}

Status cluster_check(Store *store, uint64_t tenure, Status status) {
    if (status == ER_FOREIGN_SOURCE) {
        end_tenure(store, tenure, status_message());
    }
    return status;
}

/* Those that are queued fail at once, as they have no tenure. */
static void wait_for_commits(Store *store) {
    LOCK_GUARD(&store->lock);
    while (store->is_flushing || store->first_queued != NULL) {
        condition_wait(&store->flushed, &store->lock);
    }
}

Status cluster_rejoin(Store *store, Arena *arena, Membership *out) {
    Cluster *cluster = store->cluster;
    ASSERT(store->tenure == 0);
    wait_for_commits(store);
    TRY(shared_join(store->catalog, cluster->node_id, arena, out));
    LOCK_GUARD(&store->lock);
    cluster->node_id = out->node_id;
    cluster->slot = out->slot;
    cluster->eviction_count += out->was_evicted;
    cluster->next_segment_id = out->node_id << SEGMENT_COUNT_BITS;
    return OK;
}

/* The slot keeps it apart from those of other nodes, and the clock from those of earlier ones. */
uint64_t cluster_new_id(Store *store) {
    uint_fast64_t free_id = store->free_id;
    uint64_t id = 0;
    do {
        uint64_t least = GREATER(free_id, (uint64_t)clock_wall_us());
        id = least + ((store->cluster->slot - least) % NODES_MAX);
    } while (!atomic_compare_exchange_weak(&store->free_id, &free_id, id + 1));
    return id;
}

/* A node that has used half of its count takes a new id, long before the rest can run out. */
uint64_t cluster_new_segment_id(Store *store) {
    LOCK_GUARD(&store->lock);
    uint64_t id = store->cluster->next_segment_id++;
    if ((id >> (SEGMENT_COUNT_BITS - 1) & 1) != 0) {
        end_tenure(store, store->cluster->node_id, "It has written a great many segments");
    }
    return id;
}

Status cluster_commit(Store *store, CatalogCommit *batch, SegmentList retired) {
    CLEANUP(arena_cleanup) Arena *arena = arena_create(NULL);
    TRY(store_check_tenure(store, batch->node_id));
    if (batch->changes.count == 0) {
        return OK;
    }
    LIST_EACH (segment, &retired) {
        if (segment_facts(*segment)->image.length == 0) {
            LIST_PUSH(arena, &batch->dead_files, segment_facts(*segment)->id);
        }
    }
    batch->last_id = store->free_id;
    return cluster_check(store, batch->node_id,
                         store->catalog->back_end->commit(store->catalog, batch));
}

static void beat(void *context) {
    Store *store = context;
    CLEANUP(arena_cleanup) Arena *arena = arena_create(NULL);
    Heartbeat heartbeat = {0};
    uint64_t departure_count = 0;
    LOCK_GUARD(&store->cluster->beat_lock);
    cluster_list_pins(store, arena, &heartbeat);
    Status status = shared_beat(store->catalog, &heartbeat, &departure_count);
    if (cluster_check(store, heartbeat.node_id, status) == OK) {
        store->cluster->departure_count = departure_count;
    }
}

/* A node that was given the wrong storage would commit rows that no other can read. */
MUST_CHECK static Status check_storage(const Shelf *shelf, bool is_cluster_new) {
    uint64_t size_bytes = 0;
    Status status = shelf->measure(shelf, MARKER_NAME, &size_bytes);
    if (status != ER_FILE_NOT_FOUND) {
        return status;
    }
    if (!is_cluster_new) {
        return fail(status, "The storage is not this catalog's: '%s/" MARKER_NAME "' is missing",
                    shelf->place);
    }
    CLEANUP(new_file_close) NewFile *file = NULL;
    TRY(shelf->create(shelf, MARKER_NAME, &file));
    TRY(shelf->append(file, bytes_of("These are the segments of a Dory cluster.\n")));
    TRY(shelf->finish(file));
    return shelf->sync_names(shelf);
}

MUST_CHECK static Status join(Store *store, const ClusterOptions *options) {
    CLEANUP(arena_cleanup) Arena *arena = arena_create(NULL);
    Cluster *cluster = store->cluster;
    Membership membership;
    TRY(store_take_directory(store, options->directory));
    TRY(catalog_open_postgres(options->catalog_url, options->lease_ms, store->home.budget,
                              &store->catalog));
    TRY(cluster_rejoin(store, arena, &membership));
    TRY(daemon_start(&cluster->heartbeat, 1, store, &cluster->daemon));
    /* In a folder of its own, no other catalog can take these files for orphans. */
    store->home.shelf = options->open_shelf(options->context, store, membership.cluster_name);
    TRY(check_storage(store->home.shelf, membership.is_cluster_new));
    TRY(shared_claim_storage(store->catalog, store->home.shelf->place));
    LOCK_GUARD(&cluster->round_lock);
    return cluster_read_anew(store);
}

Status store_join(const ClusterOptions *options, Budget *budget, Store **out) {
    Store *store = store_create(options->files, options->directory, budget);
    store->tenure = 0;
    store->cluster = ARENA_NEW(store->arena, Cluster);
    store->cluster->lease_ms = options->lease_ms;
    store->cluster->address.host = "";
    store->cluster->heartbeat =
        (Chore){.name = "lease", .period_ms = options->lease_ms / BEATS_PER_LEASE, .run = beat};
    Failure failure = {0};
    failure_keep(&failure, join(store, options));
    if (failure.status != OK) {
        store_close(store);
        return failure_raise(&failure);
    }
    *out = store;
    return OK;
}

void cluster_close(Store *store) {
    Cluster *cluster = store->cluster;
    daemon_stop(cluster->daemon);
    if (cluster->node_id != 0 && shared_leave(store->catalog, cluster->node_id) != OK) {
        LOG_WARNING(LOG_CATALOG, "This node stays a member until its lease ends. %s",
                    status_message());
    }
    for (size_t index = 0; index < cluster->notices.count; index++) {
        Notice *notice = cluster->notices.items[index];
        snapshot_release(notice->base);
        snapshot_release(notice->next);
        free(notice);
    }
    for (size_t index = 0; index < cluster->lingering.count; index++) {
        segment_release(cluster->lingering.items[index]);
    }
    for (size_t index = 0; index < cluster->misnamed.count; index++) {
        table_release(cluster->misnamed.items[index]);
    }
    sorted_list_free(&cluster->notices);
    sorted_list_free(&cluster->lingering);
    sorted_list_free(&cluster->misnamed);
    sorted_list_free(&cluster->holdings);
}

uint64_t store_departure_count(const Store *store) {
    return store->cluster != NULL ? store->cluster->departure_count : 0;
}

uint64_t store_eviction_count(const Store *store) {
    return store->cluster != NULL ? store->cluster->eviction_count : 0;
}

void store_set_address(Store *store, NodeAddress address) {
    if (store->cluster != NULL) {
        mutex_lock(&store->lock);
        address.host = arena_text(store->arena, bytes_of(address.host));
        store->cluster->address = address;
        mutex_unlock(&store->lock);
        beat(store);
    }
}

Status store_list_nodes(Store *store, Arena *arena, NodeList *out) {
    return shared_list_nodes(store->catalog, LOCK_LEADER, arena, out);
}

uint32_t store_node_slot(const Store *store) {
    return store->cluster != NULL ? (uint32_t)store->cluster->slot : 0;
}
