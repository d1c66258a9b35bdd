/* Takes other nodes' commits into memory. The new snapshots are all built first, and then they and
 * the new names become visible in one step. No thread here has a commit on its way for a table that
 * another node has changed, as that takes the table's lock. */
#include "base/arena.h"
#include "base/bytes.h"
#include "base/memory.h"
#include "base/sorted_list.h"
#include "base/status.h"
#include "base/thread.h"
#include "catalog/catalog.h"
#include "catalog/shared.h"
#include "segment/segment.h"
#include "table/cluster/names.h"
#include "table/cluster/state.h"
#include "table/entries.h"
#include "table/snapshot/builder.h"
#include "table/snapshot/definition.h"
#include "table/snapshot/snapshot.h"
#include "table/store.h"
#include "table/store_state.h"

#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* What is to become of one table. */
typedef struct TableNews {
    uint64_t id;
    Table *table;     /* NULL if it is new. */
    const char *name; /* Its new one, or NULL. */
    bool is_removed;
    bool is_whole;   /* `changes` has all its records. */
    bool is_changed; /* One that is only loaded or renamed is not. */
    bool is_view;
    bool is_left_behind;
    ChangeList changes;
    Snapshot *base;
    BuiltSnapshot built;
} TableNews;

typedef struct Replay {
    Store *store;
    Arena *arena;
    SortedList tables;
    NameChangeList names;
    Failure damage; /* Of a table that was asked for. */
} Replay;

static void replay_free(Replay *replay) {
    sorted_list_free(&replay->tables);
    arena_destroy(replay->arena);
}

static TableNews *news_of(Replay *replay, uint64_t id) {
    TableNews *news = sorted_list_find(&replay->tables, &id, order_by_leading_number);
    if (news == NULL) {
        news = ARENA_NEW(replay->arena, TableNews);
        *news = (TableNews){.id = id, .table = store_find_any_table(replay->store, id)};
        sorted_list_insert(&replay->tables, &id, order_by_leading_number, news);
    }
    return news;
}

static bool is_of_table(const CatalogChange *change) {
    RecordKind kind = change->record.key.kind;
    return kind == RECORD_VIEW || (kind >= RECORD_SCHEMA && kind <= RECORD_DELETIONS);
}

static void sort_change(Replay *replay, const CatalogChange *change) {
    const RecordKey *key = &change->record.key;
    if (is_of_table(change)) {
        TableNews *news = news_of(replay, key->owner_id);
        news->is_changed = true;
        news->is_view |= key->kind == RECORD_VIEW;
        LIST_PUSH(replay->arena, &news->changes, *change);
    } else if (key->kind == RECORD_DATABASE || key->kind == RECORD_TABLE) {
        LIST_PUSH(replay->arena, &replay->names, name_change_read(change, replay->arena));
    }
}

static void sort_names(Replay *replay, const ChangeList *names) {
    names_list_missing(replay->store, names, replay->arena, &replay->names);
    LIST_EACH (change, names) {
        if (change->record.key.kind == RECORD_VIEW) {
            news_of(replay, change->record.key.owner_id)->is_view = true;
        } else {
            sort_change(replay, change);
        }
    }
}

static void sort_news(Replay *replay, const NewsRequest *request, const News *news) {
    if (request->wants_names) {
        sort_names(replay, &news->names);
    }
    LIST_EACH (change, &news->changes) {
        sort_change(replay, change);
    }
    LIST_EACH (change, &replay->names) {
        if (change->database_id != 0) {
            TableNews *table = news_of(replay, change->id);
            table->name = change->name;
            table->is_removed = change->name == NULL;
        }
    }
    LIST_EACH (id, &request->owners) {
        TableNews *table = news_of(replay, *id);
        table->is_whole = true;
        table->is_changed |= request->wants_names;
        table->changes.count = 0;
        LIST_PUSH(replay->arena, &table->changes, {.removes = true, .match = MATCH_OWNER});
    }
    LIST_EACH (change, &news->owned) {
        LIST_PUSH(replay->arena, &news_of(replay, change->record.key.owner_id)->changes, *change);
    }
    const SortedList *misnamed = &replay->store->cluster->misnamed;
    for (size_t index = 0; index < misnamed->count; index++) {
        const Table *table = misnamed->items[index];
        news_of(replay, table->named.id);
    }
}

static Snapshot *pin_current(const Replay *replay, const Table *table) {
    LOCK_GUARD(&replay->store->lock);
    return table->current != NULL ? snapshot_pin(table->current, replay->arena) : NULL;
}

MUST_CHECK static Status build_snapshot(const Replay *replay, TableNews *news) {
    const char *name = news->name != NULL ? news->name : news->table->named.name;
    SnapshotBuilder *builder =
        snapshot_builder_open(&replay->store->home, news->id, name, news->base, replay->arena);
    LIST_EACH (change, &news->changes) {
        TRY(snapshot_builder_apply(builder, change));
    }
    return snapshot_builder_finish(builder, &news->built);
}

/* A table that cannot be built fails only those who use it. Only a round changes `is_behind`. */
static void build(Replay *replay, TableNews *news) {
    news->base = news->table != NULL ? pin_current(replay, news->table) : NULL;
    if (news->table == NULL || news->is_removed ||
        (!news->is_whole && (news->base == NULL || news->table->is_behind))) {
        return;
    }
    Status status = build_snapshot(replay, news);
    /* A new name alone leaves it as right as it was, and it may have a writer here. */
    news->is_left_behind = status != OK && news->base != NULL && news->changes.count > 0;
    failure_keep(&replay->damage, news->is_whole ? status : OK);
}

static void release_snapshot(void *snapshot) {
    snapshot_release(snapshot);
}

static void release_table(void *table) {
    table_release(table);
}

/* Notices of one table merge, so they are bounded however long nobody takes them. */
static void post_notice(const Replay *replay, const TableNews *news) {
    SortedList *notices = &replay->store->cluster->notices;
    Notice *notice = sorted_list_find(notices, &news->id, order_by_leading_number);
    if (notice == NULL) {
        notice = HEAP_NEW(Notice);
        notice->table_id = news->id;
        notice->base = news->base != NULL ? snapshot_retain(news->base) : NULL;
        sorted_list_insert(notices, &news->id, order_by_leading_number, notice);
    }
    arena_defer(replay->arena, release_snapshot, notice->next);
    notice->next = NULL;
    if (notice->base != NULL && news->built.snapshot != NULL) {
        notice->next = snapshot_retain(news->built.snapshot);
    } else {
        arena_defer(replay->arena, release_snapshot, notice->base);
        notice->base = NULL;
    }
}

/* A new name alone needs no lock, so a writer here may be building on the present snapshot. Then
 * the next round tries again. */
static bool may_rename_partition(const Replay *replay, const TableNews *news) {
    Table *table = news->table;
    bool is_needed = news->built.snapshot->table != news->base->table;
    bool is_busy = table->is_turn_taken || table->newest != news->base;
    if (is_needed && is_busy) {
        table->reference_count++;
        sorted_list_insert(&replay->store->cluster->misnamed, &news->id, order_by_leading_number,
                           table);
    }
    return is_needed && !is_busy;
}

static void publish_snapshot(const Replay *replay, const TableNews *news) {
    Store *store = replay->store;
    Table *table = news->table;
    Snapshot *next = news->built.snapshot;
    if (news->changes.count == 0 && !may_rename_partition(replay, news)) {
        return;
    }
    arena_defer(replay->arena, release_snapshot, table->current);
    table->current = snapshot_retain(next);
    table->newest = next;
    table->is_behind = false;
    cluster_let_linger(store, news->built.retired);
    cluster_count_images(store, news->built.added);
    /* A view's rule is in its record. */
    store->definition_epoch +=
        news->base != NULL &&
        (!bytes_equal(news->base->table->stored_schema, next->table->stored_schema) ||
         !bytes_equal(news->base->table->view_record, next->table->view_record));
}

static void publish_table(const Replay *replay, const TableNews *news) {
    if ((news->is_removed || news->is_left_behind) && news->base != NULL) {
        news->table->is_behind = news->is_left_behind;
        replay->store->definition_epoch++;
        SegmentList segments = {0};
        snapshot_list_segments(news->base, replay->arena, &segments);
        cluster_let_linger(replay->store, segments);
    } else if (news->built.snapshot != NULL) {
        publish_snapshot(replay, news);
    }
    if (news->is_changed && !news->is_removed) {
        post_notice(replay, news);
    }
}

static void publish(Replay *replay) {
    Store *store = replay->store;
    SortedList *misnamed = &store->cluster->misnamed;
    while (misnamed->count > 0) {
        arena_defer(replay->arena, release_table, misnamed->items[--misnamed->count]);
    }
    for (size_t index = 0; index < replay->tables.count; index++) {
        publish_table(replay, replay->tables.items[index]);
    }
    names_replay(store, &replay->names, replay->arena);
    for (size_t index = 0; index < replay->tables.count; index++) {
        const TableNews *news = replay->tables.items[index];
        Table *table = news->is_view ? store_find_any_table(store, news->id) : NULL;
        if (table != NULL) {
            table->is_materialized = true;
        }
    }
}

/* Whoever keeps such records in memory looks at these to know when to read them again. */
static void raise_epochs(Cluster *cluster, const News *news, bool raises_all) {
    for (size_t kind = 0; raises_all && kind < ENTRY_KIND_END; kind++) {
        cluster->entry_epochs[kind]++;
    }
    cluster->swap_epoch += raises_all;
    LIST_EACH (change, &news->changes) {
        const RecordKey *key = &change->record.key;
        if (key->kind == RECORD_ENTRY && key->id < ENTRY_KIND_END) {
            cluster->entry_epochs[key->id]++;
        }
        cluster->swap_epoch += key->kind == RECORD_ROUTINE_LOAD;
    }
}

static void advance(Store *store, const News *news) {
    uint_fast64_t free_id = store->free_id;
    while (free_id < news->last_id &&
           !atomic_compare_exchange_weak(&store->free_id, &free_id, news->last_id)) {
    }
    store->cluster->position = news->position;
}

Status cluster_replay(Store *store, const NewsRequest *request, const News *news) {
    if (news->changes.count == 0 && request->owners.count == 0 && !request->wants_names &&
        store->cluster->misnamed.count == 0) {
        LOCK_GUARD(&store->lock);
        advance(store, news);
        return OK;
    }
    CLEANUP(replay_free) Replay replay = {store, .arena = arena_create(NULL)};
    LOCK_GUARD(&store->names_lock);
    sort_news(&replay, request, news);
    for (size_t index = 0; index < replay.tables.count; index++) {
        build(&replay, replay.tables.items[index]);
    }
    mutex_lock(&store->lock);
    advance(store, news);
    publish(&replay);
    raise_epochs(store->cluster, news, request->wants_names);
    if (request->wants_names) {
        store->tenure = request->node_id;
    }
    mutex_unlock(&store->lock);
    return request->wants_names ? OK : failure_raise(&replay.damage);
}
