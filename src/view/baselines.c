#include "view/baselines.h"

#include "base/arena.h"
#include "base/log.h"
#include "base/memory.h"
#include "base/query.h"
#include "base/sorted_list.h"
#include "base/status.h"
#include "base/thread.h"
#include "catalog/partition.h"
#include "table/snapshot/changes.h"
#include "table/snapshot/definition.h"
#include "table/snapshot/router.h"
#include "table/snapshot/snapshot.h"
#include "table/store.h"
#include "view/record.h"

#include <inttypes.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>

enum {
    /* Past both this and half of its table, reading the changes would cost more than a rebuild. */
    HELD_BYTES_MAX = 64 << 20
};

typedef struct BaselineKey {
    uint64_t view_id;
    uint64_t stamp;
} BaselineKey;

typedef struct Baseline {
    BaselineKey key;
    size_t count;
    Snapshot *snapshots[]; /* NULL for one that is lost. */
} Baseline;

static int order_by_key(const void *key, const void *item) {
    const BaselineKey *left = key;
    const BaselineKey *right = item;
    int order = order_by_leading_number(&left->view_id, &right->view_id);
    return order != 0 ? order : order_by_leading_number(&left->stamp, &right->stamp);
}

static void remove_at(Baselines *baselines, size_t index) {
    Baseline *baseline = baselines->held.items[index];
    sorted_list_remove(&baselines->held, &baseline->key, order_by_key);
    for (size_t input = 0; input < baseline->count; input++) {
        snapshot_release(baseline->snapshots[input]);
    }
    free(baseline);
}

void baselines_forget_all(Baselines *baselines) {
    LOCK_GUARD(&baselines->lock);
    while (baselines->held.count > 0) {
        remove_at(baselines, baselines->held.count - 1);
    }
}

void baselines_free(Baselines *baselines) {
    baselines_forget_all(baselines);
    sorted_list_free(&baselines->held);
}

static const Baseline *hold(Baselines *baselines, uint64_t view_id, const ViewRecord *record,
                            Snapshot *const *now) {
    BaselineKey key = {view_id, record->stamp};
    Baseline *baseline = sorted_list_find(&baselines->held, &key, order_by_key);
    if (baseline != NULL) {
        return baseline;
    }
    baseline = heap_allocate(sizeof *baseline + (record->input_count * sizeof(Snapshot *)));
    baseline->key = key;
    baseline->count = record->input_count;
    for (size_t input = 0; input < baseline->count; input++) {
        if (snapshot_rewind(baselines->store, now[input], record->cursors[input],
                            &baseline->snapshots[input]) != OK) {
            LOG_VERBOSE(LOG_ENGINE, VERBOSE_EVENTS, "View %" PRIu64 " has no baseline: %s", view_id,
                        status_message());
        }
    }
    sorted_list_insert(&baselines->held, &key, order_by_key, baseline);
    return baseline;
}

/* It lacks a partition that was dropped for good after `now`, or that was not live then. */
static bool is_at_marks(const Snapshot *snapshot, MarkList marks) {
    LIST_EACH (mark, &marks) {
        uint32_t number = definition_find_id(snapshot->table, mark->id);
        if (number != NO_PARTITION && snapshot->partitions[number]->version != mark->version) {
            return false;
        }
    }
    return true;
}

static void release_snapshot(void *snapshot) {
    snapshot_release(snapshot);
}

Snapshot **baselines_find(Baselines *baselines, Query *query, uint64_t view_id,
                          const ViewRecord *record, Snapshot *const *now) {
    Snapshot **found = ARENA_ARRAY(query->arena, Snapshot *, record->input_count);
    LOCK_GUARD(&baselines->lock);
    const Baseline *baseline = hold(baselines, view_id, record, now);
    for (size_t input = 0; input < baseline->count; input++) {
        if (baseline->snapshots[input] == NULL) {
            return NULL;
        }
        found[input] = snapshot_follow(baseline->snapshots[input], now[input]);
        arena_defer(query->arena, release_snapshot, found[input]);
        if (!is_at_marks(found[input], record->cursors[input])) {
            return NULL;
        }
    }
    return found;
}

void baselines_offer(Baselines *baselines, uint64_t view_id, const ViewRecord *record,
                     Snapshot *const *now) {
    LOCK_GUARD(&baselines->lock);
    hold(baselines, view_id, record, now);
}

void baselines_forget(Baselines *baselines, uint64_t view_id, uint64_t stamp) {
    LOCK_GUARD(&baselines->lock);
    size_t first = sorted_list_rank(&baselines->held, &(BaselineKey){view_id, 0}, order_by_key);
    size_t end = sorted_list_rank(&baselines->held, &(BaselineKey){view_id, stamp}, order_by_key);
    while (end > first) {
        remove_at(baselines, --end);
    }
}

static uint64_t newest_partition_id(const Snapshot *snapshot) {
    const TableDefinition *table = snapshot->table;
    size_t count = table->partition_count;
    return count > 0 ? table->partitions[table->numbers_by_id[count - 1]].id : 0;
}

/* What to hold in the place of `held`, or NULL if that would keep too much. */
static Snapshot *follow(Snapshot *held, const Snapshot *table) {
    CLEANUP(snapshot_cleanup) Snapshot *followed = snapshot_follow(held, table);
    uint64_t held_bytes = snapshot_bytes_apart(followed, table);
    if (held_bytes > GREATER(HELD_BYTES_MAX, table->storage.stored_bytes / 2)) {
        return NULL;
    }
    /* Commits are heard of out of order, and an older snapshot would take new partitions away. */
    bool may_be_older = newest_partition_id(table) < newest_partition_id(held);
    return snapshot_retain(may_be_older ? held : followed);
}

void baselines_follow(Baselines *baselines, const Snapshot *table) {
    LOCK_GUARD(&baselines->lock);
    for (size_t index = 0; index < baselines->held.count; index++) {
        Baseline *baseline = baselines->held.items[index];
        for (Snapshot **held = baseline->snapshots; held < baseline->snapshots + baseline->count;
             held++) {
            Snapshot *earlier = *held;
            if (earlier != NULL && snapshot_table_id(earlier) == snapshot_table_id(table)) {
                *held = follow(earlier, table);
                snapshot_release(earlier);
            }
        }
    }
}
