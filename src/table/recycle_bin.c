/* Dropping, recovering and purging. Every drop is first a move to the bin, which one transaction
 * can do whatever the size. What is not to be kept is then purged; after a crash in between, the
 * next expiry does that. */
#include "base/arena.h"
#include "base/bytes.h"
#include "base/clock.h"
#include "base/log.h"
#include "base/query.h"
#include "base/sorted_list.h"
#include "base/status.h"
#include "base/thread.h"
#include "catalog/catalog.h"
#include "catalog/partition.h"
#include "catalog/schema.h"
#include "table/commit.h"
#include "table/lock.h"
#include "table/names.h"
#include "table/snapshot/definition.h"
#include "table/snapshot/snapshot.h"
#include "table/store.h"
#include "table/store_state.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

typedef LIST(Table *) TableList;

/* Which dropped things are to go. */
typedef struct Expiry {
    int64_t before_us;
    uint64_t id; /* Zero for any. */
} Expiry;

static bool has_expired(const Expiry *expiry, int64_t dropped_us, uint64_t id) {
    return dropped_us == DROPPED_FOR_GOOD || (dropped_us != 0 && dropped_us < expiry->before_us &&
                                              (expiry->id == 0 || expiry->id == id));
}

static void release_table(void *table) {
    table_release(table);
}

static void hold_table(Table *table, Arena *arena, TableList *tables) {
    table->reference_count++;
    arena_defer(arena, release_table, table);
    LIST_PUSH(arena, tables, table);
}

static void remove_records(Commit *commit, const Named *named) {
    commit_remove(commit, MATCH_KEY, (CatalogRecord){.key = named_key(named)});
    commit_remove(commit, MATCH_OWNER, (CatalogRecord){.key.owner_id = named->id});
}

/* `last` is NULL if the table cannot be read; its files are then orphans to the next start. */
MUST_CHECK static Status remove_table(Store *store, Table *table, const Snapshot *last,
                                      const NodeLock *lock) {
    NAMES_GUARD(store);
    if (table->named.database == NULL) {
        return OK;
    }
    CLEANUP(commit_free) Commit commit = commit_create(store);
    commit.tenure = lock->tenure;
    remove_records(&commit, &table->named);
    if (last != NULL) {
        snapshot_list_segments(last, commit.arena, &commit.retired);
    }
    TRY(commit_run(&commit));
    namespace_remove(store, &table->named.database->tables, &table->named);
    table_release(table);
    return OK;
}

MUST_CHECK static Status purge_table(Store *store, const Query *query, Table *table) {
    bool is_readable = table_load(store, table) == OK;
    CLEANUP(node_unlock) NodeLock lock = {0};
    TRY(table_lock(store, table, query, &lock));
    CLEANUP(snapshot_cleanup)
    Snapshot *last = is_readable ? table_newest(store, table, true) : NULL;
    Status status = remove_table(store, table, last, &lock);
    table_end_turn(store, table);
    return status;
}

/* Once this is on disk, it cannot be recovered in part. */
MUST_CHECK static Status doom_if_expired(Store *store, const Expiry *expiry, Named *named) {
    if (named->dropped_us == DROPPED_FOR_GOOD ||
        !has_expired(expiry, named->dropped_us, named->id)) {
        return OK;
    }
    return store_rename(store, &(Renaming){named, named->name, DROPPED_FOR_GOOD}, 1);
}

MUST_CHECK static Status list_doomed(Store *store, const Expiry *expiry, Arena *arena,
                                     TableList *out) {
    NAMES_GUARD(store);
    for (size_t index = 0; index < store->databases.by_id.count; index++) {
        Database *database = store->databases.by_id.items[index];
        TRY(doom_if_expired(store, expiry, &database->named));
        for (size_t other = 0; other < database->tables.by_id.count; other++) {
            Table *table = database->tables.by_id.items[other];
            TRY(doom_if_expired(store, expiry, &table->named));
            if (table->named.dropped_us == DROPPED_FOR_GOOD ||
                database->named.dropped_us == DROPPED_FOR_GOOD) {
                hold_table(table, arena, out);
            }
        }
    }
    return OK;
}

MUST_CHECK static Status remove_doomed_databases(Store *store) {
    NAMES_GUARD(store);
    for (size_t index = store->databases.by_id.count; index-- > 0;) {
        Database *database = store->databases.by_id.items[index];
        if (database->named.dropped_us == DROPPED_FOR_GOOD && database->tables.by_id.count == 0) {
            CLEANUP(commit_free) Commit commit = commit_create(store);
            remove_records(&commit, &database->named);
            TRY(commit_run(&commit));
            namespace_remove(store, &store->databases, &database->named);
            database_free(database);
        }
    }
    return OK;
}

MUST_CHECK static Status purge_named(Store *store, const Query *query, const Expiry *expiry) {
    CLEANUP(arena_cleanup) Arena *arena = arena_create(NULL);
    TableList doomed = {0};
    TRY(list_doomed(store, expiry, arena, &doomed));
    LIST_EACH (table, &doomed) {
        TRY(purge_table(store, query, *table));
    }
    return remove_doomed_databases(store);
}

/* The drop itself has been committed, so this cannot fail it. */
static void finish_forced_drop(Store *store) {
    if (purge_named(store, NULL, &(Expiry){0}) != OK) {
        LOG_WARNING(LOG_TABLE, "What was dropped takes space for now: %s", status_message());
    }
}

MUST_CHECK static Status leave_out_expired(void *context, Query *query, TableDraft *draft) {
    (void)query;
    size_t kept_count = 0;
    LIST_EACH (partition, &draft->partitions) {
        if (!has_expired(context, partition->dropped_us, partition->id)) {
            draft->partitions.items[kept_count++] = *partition;
        }
    }
    draft->partitions.count = kept_count;
    return OK;
}

static bool has_expired_partition(const Expiry *expiry, const Snapshot *snapshot) {
    const TableDefinition *table = snapshot->table;
    for (size_t number = table->named_count; number < table->partition_count; number++) {
        if (has_expired(expiry, table->partitions[number].dropped_us,
                        table->partitions[number].id)) {
            return true;
        }
    }
    return false;
}

MUST_CHECK static Status purge_partitions(Store *store, Query *query, Expiry *expiry,
                                          TableName name) {
    CLEANUP(snapshot_cleanup) Snapshot *snapshot = NULL;
    TRY(store_retain(store, name, &snapshot));
    if (!has_expired_partition(expiry, snapshot)) {
        return OK;
    }
    return store_alter_table(store, query, name, (TableEdit){leave_out_expired, expiry});
}

Status store_purge_dropped(Store *store, Query *query, int64_t before_us, uint64_t id) {
    Expiry expiry = {before_us, id};
    TRY(purge_named(store, query, &expiry));
    TableNameList names;
    TRY(store_list_upkept(store, query->arena, &names));
    LIST_EACH (name, &names) {
        Status status = purge_partitions(store, query, &expiry, *name);
        TRY(status == ER_NO_SUCH_TABLE || status == ER_BAD_DB ? OK : status);
    }
    return OK;
}

static int64_t drop_time(DropOptions options) {
    return options.is_forced ? DROPPED_FOR_GOOD : clock_wall_us();
}

MUST_CHECK static Status bin_database(Store *store, const char *name, DropOptions options) {
    NAMES_GUARD(store);
    Database *database = NULL;
    if (store_database_named(store, name, &database) != OK) {
        return options.if_exists ? OK : ER_DB_DROP_EXISTS;
    }
    return store_rename(store, &(Renaming){&database->named, name, drop_time(options)}, 1);
}

Status store_drop_database(Store *store, const char *name, DropOptions options) {
    TRY(bin_database(store, name, options));
    if (options.is_forced) {
        finish_forced_drop(store);
    }
    return OK;
}

MUST_CHECK static Status bin_table(Store *store, TableName name, DropOptions options) {
    NAMES_GUARD(store);
    Table *table = NULL;
    Status status = store_table_named(store, name, &table);
    if (status == ER_NO_SUCH_TABLE) {
        return options.if_exists ? OK : ER_BAD_TABLE;
    }
    TRY(status);
    return store_rename(store, &(Renaming){&table->named, name.name, drop_time(options)}, 1);
}

static bool is_view(Store *store, TableName name) {
    CLEANUP(snapshot_cleanup) Snapshot *snapshot = NULL;
    return store_retain(store, name, &snapshot) == OK && snapshot_schema(snapshot)->query != NULL;
}

Status store_drop_table(Store *store, TableName name, DropOptions options) {
    options.is_forced = options.is_forced || is_view(store, name);
    TRY(bin_table(store, name, options));
    if (options.is_forced) {
        finish_forced_drop(store);
    }
    return OK;
}

MUST_CHECK static Status exchange_names(Store *store, TableName name, const char *replacement,
                                        int64_t dropped_us, Arena *arena, TableList *out) {
    NAMES_GUARD(store);
    Table *replaced = NULL;
    Table *successor = NULL;
    TRY(store_table_named(store, name, &replaced));
    TRY(store_table_named(store, (TableName){name.database, replacement}, &successor));
    if (replaced == successor) {
        return fail(ER_WRONG_ARGUMENTS, "Table [%s] cannot replace itself", name.name);
    }
    hold_table(replaced, arena, out);
    hold_table(successor, arena, out);
    Renaming renamings[] = {
        {&replaced->named, dropped_us == 0 ? replacement : name.name, dropped_us},
        {&successor->named, name.name, 0},
    };
    return store_rename(store, renamings, COUNT_OF(renamings));
}

Status store_replace_table(Store *store, TableName name, const char *replacement, bool swaps,
                           DropOptions options) {
    CLEANUP(arena_cleanup) Arena *arena = arena_create(NULL);
    TableList tables = {0};
    TRY(exchange_names(store, name, replacement, swaps ? 0 : drop_time(options), arena, &tables));
    LIST_EACH (table, &tables) {
        table_name_partition(store, *table);
    }
    if (!swaps && options.is_forced) {
        finish_forced_drop(store);
    }
    return OK;
}

/* Or NULL. */
static Named *find_recoverable(const Namespace *space, const char *name, uint64_t id) {
    Named *newest = NULL;
    for (size_t index = 0; index < space->by_id.count; index++) {
        Named *named = space->by_id.items[index];
        if (named->dropped_us > DROPPED_FOR_GOOD && strcmp(named->name, name) == 0 &&
            (id == 0 || id == named->id) &&
            (newest == NULL || named->dropped_us >= newest->dropped_us)) {
            newest = named;
        }
    }
    return newest;
}

MUST_CHECK static Status recover(Store *store, Named *named, const char *new_name) {
    const char *name = new_name != NULL ? new_name : named->name;
    TRY(store_check_free_name(store, named->database, name));
    return store_rename(store, &(Renaming){.named = named, .name = name}, 1);
}

Status store_recover_database(Store *store, const char *name, uint64_t id, const char *new_name) {
    NAMES_GUARD(store);
    Named *named = find_recoverable(&store->databases, name, id);
    if (named == NULL) {
        return fail(ER_BAD_DB, "The recycle bin has no database [%s]", name);
    }
    return recover(store, named, new_name);
}

MUST_CHECK static Status recover_table(Store *store, TableName name, uint64_t id,
                                       const char *new_name, Table **out) {
    NAMES_GUARD(store);
    Database *database = NULL;
    TRY(store_database_named(store, name.database, &database));
    *out = (Table *)find_recoverable(&database->tables, name.name, id);
    if (*out == NULL) {
        return fail(ER_NO_SUCH_TABLE, "The recycle bin has no table [%s] of database [%s]",
                    name.name, name.database);
    }
    (*out)->reference_count++;
    return recover(store, &(*out)->named, new_name);
}

Status store_recover_table(Store *store, TableName name, uint64_t id, const char *new_name) {
    CLEANUP(table_cleanup) Table *table = NULL;
    TRY(recover_table(store, name, id, new_name, &table));
    table_name_partition(store, table);
    return OK;
}

static void list_if_recoverable(const Named *named, Arena *arena, DroppedObjectList *out) {
    if (named->dropped_us > DROPPED_FOR_GOOD) {
        DroppedObject object = {
            .database_id = named->database != NULL ? named->database->named.id : named->id,
            .table_id = named->database != NULL ? named->id : 0,
            .name = arena_text(arena, bytes_of(named->name)),
            .dropped_us = named->dropped_us,
        };
        LIST_PUSH(arena, out, object);
    }
}

DroppedObjectList store_list_dropped(Store *store, Arena *arena) {
    DroppedObjectList objects = {0};
    LOCK_GUARD(&store->lock);
    for (size_t index = 0; index < store->databases.by_id.count; index++) {
        const Database *database = store->databases.by_id.items[index];
        list_if_recoverable(&database->named, arena, &objects);
        for (size_t other = 0; other < database->tables.by_id.count; other++) {
            list_if_recoverable(database->tables.by_id.items[other], arena, &objects);
        }
    }
    return objects;
}
