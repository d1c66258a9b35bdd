/* One table in memory: its snapshots, and the turn to make the next. */
#include "base/arena.h"
#include "base/bytes.h"
#include "base/log.h"
#include "base/memory.h"
#include "base/query.h"
#include "base/sorted_list.h"
#include "base/status.h"
#include "base/thread.h"
#include "catalog/catalog.h"
#include "catalog/partition.h"
#include "catalog/schema.h"
#include "segment/segment.h"
#include "table/cluster/state.h"
#include "table/lock.h"
#include "table/snapshot/builder.h"
#include "table/snapshot/definition.h"
#include "table/snapshot/snapshot.h"
#include "table/store.h"
#include "table/store_state.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>

enum {
    CANCEL_CHECK_MS = 10
};

Table *table_create(uint64_t id, const char *name) {
    Table *table = HEAP_NEW(Table);
    table->named = (Named){.id = id, .name = heap_copy_text(name)};
    table->reference_count = 1;
    return table;
}

void table_release(Table *table) {
    if (table != NULL && --table->reference_count == 0) {
        snapshot_release(table->current);
        sorted_list_free(&table->claimants);
        free(table->named.name);
        free(table);
    }
}

void table_cleanup(Table **table) {
    table_release(*table);
}

Status table_take_turn(Store *store, Table *table, const Query *query) {
    LOCK_GUARD(&store->lock);
    while (table->is_turn_taken) {
        TRY(query != NULL ? query_check_cancelled(query) : OK);
        condition_wait_for(&table->turn_ended, &store->lock, CANCEL_CHECK_MS);
    }
    table->is_turn_taken = true;
    return OK;
}

Status table_lock(Store *store, Table *table, const Query *query, NodeLock *out) {
    TRY(table_take_turn(store, table, query));
    Status status = node_lock(store, (LockName){table->named.id, LOCK_TABLE}, query, out);
    if (status != OK) {
        table_end_turn(store, table);
    }
    return status;
}

void table_end_turn(Store *store, Table *table) {
    LOCK_GUARD(&store->lock);
    table->is_turn_taken = false;
    condition_signal(&table->turn_ended);
}

Snapshot *table_newest(Store *store, Table *table, bool is_durable) {
    LOCK_GUARD(&store->lock);
    while (is_durable && table->newest != table->current) {
        condition_wait(&store->flushed, &store->lock);
    }
    return snapshot_retain(table->newest);
}

static const char *copy_name(Store *store, const Table *table, Arena *arena) {
    LOCK_GUARD(&store->lock);
    return arena_text(arena, bytes_of(table->named.name));
}

static bool is_loaded(Store *store, const Table *table) {
    LOCK_GUARD(&store->lock);
    return !table_needs_loading(table);
}

/* For the holder of the turn, when no commit is on its way. Takes over the caller's reference. A
 * node that has lost its lease may have been given a newer snapshot than `base`. */
static void set_current(Store *store, Table *table, const Snapshot *base, Snapshot *snapshot) {
    mutex_lock(&store->lock);
    Snapshot *unused = snapshot;
    if (table->current == base) {
        unused = table->current;
        table->current = snapshot;
        table->newest = snapshot;
    }
    mutex_unlock(&store->lock);
    snapshot_release(unused);
}

/* Rounds take turns by themselves. */
MUST_CHECK static Status read_shared_table(Store *store, const Table *table) {
    TRY(is_loaded(store, table) ? OK : cluster_load_table(store, table));
    LOCK_GUARD(&store->lock);
    return table->current != NULL ? OK : fail(ER_NO_SUCH_TABLE, "The table has been dropped");
}

MUST_CHECK static Status read_table(Store *store, Table *table) {
    CLEANUP(arena_cleanup) Arena *arena = arena_create(NULL);
    uint64_t id = table->named.id;
    SnapshotBuilder *builder =
        snapshot_builder_open(&store->home, id, copy_name(store, table, arena), NULL, arena);
    BuiltSnapshot built;
    TRY(store_look_up(store, MATCH_OWNER, (RecordKey){.owner_id = id}, snapshot_builder_visit,
                      builder));
    TRY(snapshot_builder_finish(builder, &built));
    table->next_number = built.next_number;
    set_current(store, table, NULL, snapshot_retain(built.snapshot));
    return OK;
}

/* Whoever has the turn of a table that is not loaded is loading it, or purging it. */
Status table_load(Store *store, Table *table) {
    if (store->cluster != NULL) {
        return read_shared_table(store, table);
    }
    mutex_lock(&store->lock);
    while (table->current == NULL && table->is_turn_taken) {
        condition_wait_for(&table->turn_ended, &store->lock, 1);
    }
    bool must_read = table->current == NULL;
    table->is_turn_taken |= must_read;
    mutex_unlock(&store->lock);
    if (!must_read) {
        return OK;
    }
    Status status = read_table(store, table);
    table_end_turn(store, table);
    return status;
}

MUST_CHECK static Status rename_partition(Store *store, Table *table) {
    CLEANUP(arena_cleanup) Arena *arena = arena_create(NULL);
    CLEANUP(snapshot_cleanup) Snapshot *base = table_newest(store, table, true);
    TableDraft draft = snapshot_draft(base, arena);
    if (draft.schema.partitioning.kind != PARTITION_BY_NOTHING || draft.partitions.count == 0) {
        return OK;
    }
    draft.partitions.items[0].name = copy_name(store, table, arena);
    TableDefinition *definition = NULL;
    TRY(definition_create(table->named.id, &draft, store->home.budget, &definition));
    Snapshot *next = snapshot_derive(base, definition, &store->home);
    definition_release(definition);
    snapshot_seal(next);
    set_current(store, table, base, next);
    return OK;
}

void table_name_partition(Store *store, Table *table) {
    CLEANUP(node_unlock) NodeLock lock = {0};
    Status status = table_lock(store, table, NULL, &lock);
    if (status == OK) {
        status = is_loaded(store, table) ? rename_partition(store, table) : OK;
        table_end_turn(store, table);
    }
    if (status != OK) {
        LOG_WARNING(LOG_TABLE, "A partition keeps its table's old name: %s", status_message());
    }
}

MUST_CHECK static Status retain_named(Store *store, TableName name, Table **out) {
    LOCK_GUARD(&store->lock);
    TRY(store_table_named(store, name, out));
    (*out)->reference_count++;
    return OK;
}

MUST_CHECK static Status find_by_id(const Store *store, uint64_t id, Table **out) {
    for (size_t index = 0; index < store->databases.by_name.count; index++) {
        const Database *database = store->databases.by_name.items[index];
        *out = namespace_find_id(&database->tables, id);
        if (*out != NULL && table_is_reachable(*out)) {
            return OK;
        }
    }
    *out = NULL;
    return fail(ER_NO_SUCH_TABLE, "The table has been dropped");
}

MUST_CHECK static Status retain_by_id(Store *store, uint64_t id, Table **out) {
    LOCK_GUARD(&store->lock);
    TRY(find_by_id(store, id, out));
    (*out)->reference_count++;
    return OK;
}

MUST_CHECK static Status hand_over_loaded(Store *store, Table *table, Table **out) {
    Status status = table_load(store, table);
    if (status != OK) {
        table_release(table);
        return status;
    }
    *out = table;
    return OK;
}

Status store_open_table(Store *store, TableName name, Table **out) {
    Table *table = NULL;
    TRY(retain_named(store, name, &table));
    return hand_over_loaded(store, table, out);
}

Status store_open_table_id(Store *store, uint64_t id, Table **out) {
    Table *table = NULL;
    TRY(retain_by_id(store, id, &table));
    return hand_over_loaded(store, table, out);
}

Status store_table_name(Store *store, uint64_t id, Arena *arena, TableName *out) {
    LOCK_GUARD(&store->lock);
    Table *table = NULL;
    TRY(find_by_id(store, id, &table));
    out->database = arena_text(arena, bytes_of(table->named.database->named.name));
    out->name = arena_text(arena, bytes_of(table->named.name));
    return OK;
}

static Snapshot *retain_current(Store *store, const Table *table) {
    LOCK_GUARD(&store->lock);
    return snapshot_retain(table->current);
}

Status store_retain(Store *store, TableName name, Snapshot **out) {
    CLEANUP(table_cleanup) Table *table = NULL;
    TRY(store_open_table(store, name, &table));
    *out = retain_current(store, table);
    return OK;
}

Status store_retain_by_id(Store *store, uint64_t id, Snapshot **out) {
    CLEANUP(table_cleanup) Table *table = NULL;
    TRY(store_open_table_id(store, id, &table));
    *out = retain_current(store, table);
    return OK;
}

Status store_pin(Store *store, Query *query, TableName name, Snapshot **out) {
    CLEANUP(snapshot_cleanup) Snapshot *snapshot = NULL;
    TRY(store_retain(store, name, &snapshot));
    *out = snapshot_pin(snapshot, query->arena);
    return OK;
}
