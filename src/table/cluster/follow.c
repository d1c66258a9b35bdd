/* Rounds, in which a node reads what the others have committed. Callers that wait together share
 * one, so a busy node asks the catalog far less often than it runs statements. */
#include "base/arena.h"
#include "base/log.h"
#include "base/sorted_list.h"
#include "base/status.h"
#include "base/thread.h"
#include "catalog/catalog.h"
#include "catalog/shared.h"
#include "table/cluster/cluster.h"
#include "table/cluster/state.h"
#include "table/store.h"
#include "table/store_state.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>

/* Whoever has committed a new table holds `names_lock` until it can be found. */
static IdList list_loaded(Store *store, Arena *arena) {
    IdList ids = {0};
    LOCK_GUARD(&store->names_lock);
    mutex_lock(&store->lock);
    for (size_t index = 0; index < store->databases.by_id.count; index++) {
        const Database *database = store->databases.by_id.items[index];
        for (size_t other = 0; other < database->tables.by_id.count; other++) {
            const Table *table = database->tables.by_id.items[other];
            if (table->current != NULL) {
                LIST_PUSH(arena, &ids, table->named.id);
            }
        }
    }
    mutex_unlock(&store->lock);
    return ids;
}

/* Another node may have shown that commit already, so no later statement here may miss it. Names
 * change last, under `names_lock`. */
static void await_own_commit(Store *store, uint64_t position) {
    mutex_lock(&store->lock);
    while (store->is_flushing && store->cluster->published_position < position) {
        condition_wait(&store->flushed, &store->lock);
    }
    mutex_unlock(&store->lock);
    LOCK_GUARD(&store->names_lock);
}

MUST_CHECK static Status take_in(Store *store, const NewsRequest *request) {
    CLEANUP(arena_cleanup) Arena *arena = arena_create(NULL);
    News news;
    TRY(cluster_check(store, request->node_id, shared_read(store->catalog, request, arena, &news)));
    if (news.own_position != 0) {
        await_own_commit(store, news.own_position);
        TRY(store_check_tenure(store, request->node_id));
    }
    return cluster_replay(store, request, &news);
}

Status cluster_read_anew(Store *store) {
    CLEANUP(arena_cleanup) Arena *arena = arena_create(NULL);
    return take_in(store, &(NewsRequest){store->cluster->node_id, .wants_names = true,
                                         .owners = list_loaded(store, arena)});
}

/* Only a round changes the position. */
MUST_CHECK static Status read_changes(Store *store, IdList owners) {
    const Cluster *cluster = store->cluster;
    return take_in(store, &(NewsRequest){cluster->node_id, cluster->position, .owners = owners});
}

/* Its own last commit may have happened unknown to it, and the log may have been trimmed, so a node
 * that joins again reads again all that it has in memory. */
MUST_CHECK static Status recover(Store *store) {
    CLEANUP(arena_cleanup) Arena *arena = arena_create(NULL);
    Membership membership;
    TRY(cluster_rejoin(store, arena, &membership));
    TRY(cluster_read_anew(store));
    LOG_NOTICE(LOG_CATALOG, "This node has joined its cluster again");
    return OK;
}

MUST_CHECK static Status run_round(Store *store, IdList owners) {
    Status status = store->tenure != 0 ? read_changes(store, owners) : ER_FOREIGN_SOURCE;
    if (status != ER_FOREIGN_SOURCE) {
        return status;
    }
    TRY(recover(store));
    return owners.count > 0 ? read_changes(store, owners) : OK;
}

Status store_catch_up(Store *store) {
    Cluster *cluster = store->cluster;
    if (cluster == NULL) {
        return OK;
    }
    uint64_t too_early_count = cluster->begun_round_count;
    LOCK_GUARD(&cluster->round_lock);
    if (cluster->ended_round_count == too_early_count) {
        cluster->begun_round_count++;
        cluster->outcome.status = OK;
        failure_keep(&cluster->outcome, run_round(store, (IdList){0}));
        cluster->ended_round_count++;
    }
    return failure_raise(&cluster->outcome);
}

Status cluster_load_table(Store *store, const Table *table) {
    uint64_t id = table->named.id;
    LOCK_GUARD(&store->cluster->round_lock);
    mutex_lock(&store->lock);
    bool is_needed = table_needs_loading(table);
    mutex_unlock(&store->lock);
    return is_needed ? run_round(store, (IdList){.items = &id, .count = 1}) : OK;
}

static SortedList take_notices(Store *store) {
    LOCK_GUARD(&store->lock);
    SortedList notices = store->cluster->notices;
    store->cluster->notices = (SortedList){0};
    return notices;
}

void store_announce_news(Store *store) {
    SortedList notices = store->cluster != NULL ? take_notices(store) : (SortedList){0};
    for (size_t index = 0; index < notices.count; index++) {
        Notice *notice = notices.items[index];
        if (store->follower.overhear != NULL) {
            store->follower.overhear(store->follower.context, notice->table_id, notice->base,
                                     notice->next);
        }
        if (store->listener != NULL) {
            store->listener(store->listener_context, NULL, notice->table_id, 1);
        }
        snapshot_release(notice->base);
        snapshot_release(notice->next);
        free(notice);
    }
    sorted_list_free(&notices);
}
