/* Which files of the shared storage may go. A commit marks the ones that it retires as dead. Such a
 * file is removed once every node has taken that commit in and holds the segment no longer, and a
 * grace period has passed. */
#include "base/arena.h"
#include "base/bytes.h"
#include "base/clock.h"
#include "base/log.h"
#include "base/sorted_list.h"
#include "base/status.h"
#include "base/thread.h"
#include "catalog/catalog.h"
#include "catalog/shared.h"
#include "io/file_system.h"
#include "io/shelf.h"
#include "segment/segment.h"
#include "table/cluster/cluster.h"
#include "table/cluster/state.h"
#include "table/store.h"
#include "table/store_state.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define SWEEP_PERIOD_NS (NS_PER_SECOND * 6 * 3600)

enum {
    GRACE_LEASES = 6,
    SWEPT_FILES_MAX = 1 << 17, /* In one statement. */
};

void cluster_let_linger(Store *store, SegmentList segments) {
    SortedList *lingering = &store->cluster->lingering;
    LIST_EACH (segment, &segments) {
        segment_set_fate(*segment, FATE_FORGOTTEN);
        if (segment_facts(*segment)->image.length == 0 &&
            sorted_list_find(lingering, *segment, order_by_address) == NULL) {
            sorted_list_insert(lingering, *segment, order_by_address, segment_retain(*segment));
        }
    }
}

void cluster_count_images(Store *store, SegmentList segments) {
    LIST_EACH (segment, &segments) {
        store->home.image_bytes += segment_facts(*segment)->image.length;
    }
}

static void release_segment(void *segment) {
    segment_release(segment);
}

void cluster_list_pins(Store *store, Arena *arena, Heartbeat *out) {
    LOCK_GUARD(&store->lock);
    Cluster *cluster = store->cluster;
    *out = (Heartbeat){cluster->node_id, cluster->address, .position = cluster->position};
    size_t kept_count = 0;
    for (size_t index = 0; index < cluster->lingering.count; index++) {
        Segment *segment = cluster->lingering.items[index];
        if (segment_is_shared(segment)) {
            cluster->lingering.items[kept_count++] = segment;
            LIST_PUSH(arena, &out->pinned, segment_facts(segment)->id);
        } else {
            arena_defer(arena, release_segment, segment);
        }
    }
    cluster->lingering.count = kept_count;
}

/* Finds what nodes uploaded and did not live to commit or remove. */
MUST_CHECK static Status sweep(Store *store) {
    CLEANUP(arena_cleanup) Arena *arena = arena_create(store->home.budget);
    const Shelf *shelf = store->home.shelf;
    FileNames names = {0};
    IdList ids = {0};
    TRY(shelf->list(shelf, arena, &names));
    LIST_EACH (name, &names) {
        uint64_t id = segment_id_of_file(*name, FILE_OF_SEGMENT);
        if (id != 0) {
            LIST_PUSH(arena, &ids, id);
        }
        if (ids.count == SWEPT_FILES_MAX || name + 1 == names.items + names.count) {
            TRY(shared_mark_orphans(store->catalog, ids));
            ids.count = 0;
        }
    }
    return OK;
}

MUST_CHECK static Status remove_some(Store *store, bool *has_more) {
    CLEANUP(arena_cleanup) Arena *arena = arena_create(NULL);
    const Shelf *shelf = store->home.shelf;
    IdList dead = {0};
    TRY(shared_list_garbage(store->catalog, store->cluster->lease_ms * GRACE_LEASES, arena, &dead));
    IdList removed = {.items = dead.items};
    Failure failure = {0};
    while (removed.count < dead.count && failure.status == OK && !store->is_stopping) {
        SegmentName name = segment_name(dead.items[removed.count], FILE_OF_SEGMENT);
        LOG_VERBOSE(LOG_TABLE, VERBOSE_STEPS, "Removing %s", name.text);
        failure_keep(&failure, shelf->remove(shelf, name.text));
        removed.count += failure.status == OK;
    }
    *has_more = removed.count > 0;
    TRY(*has_more ? shared_forget_garbage(store->catalog, removed) : OK);
    return failure_raise(&failure);
}

Status store_collect_garbage(Store *store) {
    Cluster *cluster = store->cluster;
    for (bool has_more = true; has_more;) {
        TRY(remove_some(store, &has_more));
    }
    uint64_t departure_count = cluster->departure_count;
    if (departure_count != cluster->swept_departure_count ||
        clock_now_ns() >= cluster->next_sweep_ns) {
        TRY(sweep(store));
        cluster->swept_departure_count = departure_count;
        cluster->next_sweep_ns = clock_now_ns() + SWEEP_PERIOD_NS;
    }
    return OK;
}
