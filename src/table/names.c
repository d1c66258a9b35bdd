#include "table/names.h"

#include "base/arena.h"
#include "base/bytes.h"
#include "base/memory.h"
#include "base/sorted_list.h"
#include "base/status.h"
#include "base/thread.h"
#include "catalog/catalog.h"
#include "table/commit.h"
#include "table/lock.h"
#include "table/store.h"
#include "table/store_state.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

/* What a lookup of names adds to. */
typedef struct Listing {
    Store *store;
    Database *database; /* NULL while databases are listed. */
} Listing;

static int order_by_name(const void *name, const void *named) {
    return strcmp(name, ((const Named *)named)->name);
}

void *namespace_find(const Namespace *space, const char *name) {
    return sorted_list_find(&space->by_name, name, order_by_name);
}

void *namespace_find_id(const Namespace *space, uint64_t id) {
    return sorted_list_find(&space->by_id, &id, order_by_leading_number);
}

void namespace_show(Namespace *space, Named *named) {
    if (named->dropped_us == 0) {
        sorted_list_insert(&space->by_name, named->name, order_by_name, named);
    }
}

void namespace_hide(Namespace *space, const Named *named) {
    if (named->dropped_us == 0) {
        sorted_list_remove(&space->by_name, named->name, order_by_name);
    }
}

void namespace_add(Store *store, Namespace *space, Named *named) {
    LOCK_GUARD(&store->lock);
    sorted_list_insert(&space->by_id, &named->id, order_by_leading_number, named);
    namespace_show(space, named);
    store->definition_epoch++;
}

void namespace_remove(Store *store, Namespace *space, Named *named) {
    LOCK_GUARD(&store->lock);
    sorted_list_remove(&space->by_id, &named->id, order_by_leading_number);
    namespace_hide(space, named);
    named->database = NULL;
}

static Namespace *namespace_of(Store *store, const Named *named) {
    return named->database != NULL ? &named->database->tables : &store->databases;
}

Status store_database_named(const Store *store, const char *name, Database **out) {
    *out = namespace_find(&store->databases, name);
    return *out != NULL ? OK : fail(ER_BAD_DB, "Database [%s] does not exist", name);
}

Status store_table_named(const Store *store, TableName name, Table **out) {
    Database *database = NULL;
    TRY(store_database_named(store, name.database, &database));
    *out = namespace_find(&database->tables, name.name);
    if (*out == NULL) {
        return fail(ER_NO_SUCH_TABLE, "Table [%s] does not exist in database [%s]", name.name,
                    name.database);
    }
    return OK;
}

bool table_is_reachable(const Table *table) {
    const Database *database = table->named.database;
    return table->named.dropped_us == 0 && database != NULL && database->named.dropped_us == 0;
}

Status store_check_free_name(const Store *store, const Database *database, const char *name) {
    if (database == NULL && namespace_find(&store->databases, name) != NULL) {
        return fail(ER_DB_CREATE_EXISTS, "Database [%s] already exists", name);
    }
    if (database != NULL && namespace_find(&database->tables, name) != NULL) {
        return fail(ER_TABLE_EXISTS, "Table [%s] already exists in database [%s]", name,
                    database->named.name);
    }
    return OK;
}

RecordKey named_key(const Named *named) {
    if (named->database == NULL) {
        return (RecordKey){.kind = RECORD_DATABASE, .id = named->id};
    }
    return (RecordKey){
        .owner_id = named->database->named.id, .kind = RECORD_TABLE, .id = named->id};
}

Status names_lock(Store *store, NodeLock *out) {
    TRY(node_lock(store, (LockName){.kind = LOCK_NAMES}, NULL, out));
    mutex_lock(&store->names_lock);
    /* No tenure begins under that, so what is committed meanwhile is of this one. */
    return store_check_tenure(store, out->tenure);
}

void names_unlock(NodeLock *lock) {
    if (lock->store != NULL) {
        mutex_unlock(&lock->store->names_lock);
        node_unlock(lock);
    }
}

void commit_put_name(Commit *commit, const Renaming *renaming) {
    size_t length = strlen(renaming->name);
    uint8_t *body = arena_allocate(commit->arena, sizeof(int64_t) + length + 1);
    memcpy(body, &renaming->dropped_us, sizeof(int64_t));
    memcpy(body + sizeof(int64_t), renaming->name, length + 1);
    commit_put(commit, (CatalogRecord){.key = named_key(renaming->named),
                                       .body = bytes_at(body, sizeof(int64_t) + length)});
}

Status store_rename(Store *store, const Renaming *renamings, size_t count) {
    CLEANUP(commit_free) Commit commit = commit_create(store);
    const char **names = ARENA_ARRAY(commit.arena, const char *, count);
    for (size_t index = 0; index < count; index++) {
        names[index] = arena_text(commit.arena, bytes_of(renamings[index].name));
        commit_put_name(&commit, &renamings[index]);
    }
    TRY(commit_run(&commit));
    LOCK_GUARD(&store->lock);
    for (size_t index = 0; index < count; index++) {
        namespace_hide(namespace_of(store, renamings[index].named), renamings[index].named);
    }
    for (size_t index = 0; index < count; index++) {
        Named *named = renamings[index].named;
        free(named->name);
        named->name = heap_copy_text(names[index]);
        named->dropped_us = renamings[index].dropped_us;
        namespace_show(namespace_of(store, named), named);
    }
    store->definition_epoch++;
    return OK;
}

Named *named_create(uint64_t id, const char *name, int64_t dropped_us, Database *database) {
    Named *named = NULL;
    if (database != NULL) {
        named = &table_create(id, name)->named;
    } else {
        named = &HEAP_NEW(Database)->named;
        *named = (Named){.id = id, .name = heap_copy_text(name)};
    }
    named->dropped_us = dropped_us;
    named->database = database;
    return named;
}

MUST_CHECK static Status visit_name(void *context, const CatalogRecord *record) {
    const Listing *listing = context;
    CLEANUP(arena_cleanup) Arena *arena = arena_create(NULL);
    Reader body = reader_over(record->body.data, record->body.length);
    int64_t dropped_us = (int64_t)reader_u64le(&body);
    const char *name = arena_text(arena, reader_slice(&body, reader_remaining(&body)));
    if (body.overrun ||
        (dropped_us == 0 && store_check_free_name(listing->store, listing->database, name) != OK)) {
        return fail(ER_TABLE_CORRUPT, "The record of [%s] in the catalog is damaged", name);
    }
    Named *named = named_create(record->key.id, name, dropped_us, listing->database);
    namespace_add(listing->store, namespace_of(listing->store, named), named);
    return OK;
}

Status store_read_names(Store *store) {
    Listing listing = {.store = store};
    RecordKey key = {.kind = RECORD_DATABASE};
    TRY(store_look_up(store, MATCH_KIND, key, visit_name, &listing));
    for (size_t index = 0; index < store->databases.by_id.count; index++) {
        listing.database = store->databases.by_id.items[index];
        key = (RecordKey){.owner_id = listing.database->named.id, .kind = RECORD_TABLE};
        TRY(store_look_up(store, MATCH_KIND, key, visit_name, &listing));
    }
    return OK;
}

static void namespace_free(Namespace *space) {
    sorted_list_free(&space->by_id);
    sorted_list_free(&space->by_name);
}

void database_free(Database *database) {
    for (size_t index = 0; index < database->tables.by_id.count; index++) {
        table_release(database->tables.by_id.items[index]);
    }
    namespace_free(&database->tables);
    free(database->named.name);
    free(database);
}

void store_forget_names(Store *store) {
    for (size_t index = 0; index < store->databases.by_id.count; index++) {
        database_free(store->databases.by_id.items[index]);
    }
    namespace_free(&store->databases);
}

static NameList list_names(const Namespace *space, Arena *arena) {
    NameList names = {0};
    for (size_t index = 0; index < space->by_name.count; index++) {
        const Named *named = space->by_name.items[index];
        if (strchr(named->name, '/') == NULL) {
            LIST_PUSH(arena, &names, arena_text(arena, bytes_of(named->name)));
        }
    }
    return names;
}

NameList store_list_databases(Store *store, Arena *arena) {
    LOCK_GUARD(&store->lock);
    return list_names(&store->databases, arena);
}

Status store_list_tables(Store *store, const char *database_name, Arena *arena, NameList *out) {
    LOCK_GUARD(&store->lock);
    Database *database = NULL;
    TRY(store_database_named(store, database_name, &database));
    *out = list_names(&database->tables, arena);
    return OK;
}

Table *store_find_any_table(const Store *store, uint64_t id) {
    Table *table = NULL;
    for (size_t index = 0; table == NULL && index < store->databases.by_id.count; index++) {
        const Database *database = store->databases.by_id.items[index];
        table = namespace_find_id(&database->tables, id);
    }
    return table;
}

bool store_has_table(Store *store, uint64_t id) {
    LOCK_GUARD(&store->lock);
    return store_find_any_table(store, id) != NULL;
}

IdList store_list_materialized(Store *store, Arena *arena) {
    IdList ids = {0};
    LOCK_GUARD(&store->lock);
    for (size_t index = 0; index < store->databases.by_name.count; index++) {
        const Database *database = store->databases.by_name.items[index];
        for (size_t other = 0; other < database->tables.by_name.count; other++) {
            const Table *table = database->tables.by_name.items[other];
            if (table->is_materialized) {
                LIST_PUSH(arena, &ids, table->named.id);
            }
        }
    }
    return ids;
}

MUST_CHECK static Status note_found(void *is_found, const CatalogRecord *record) {
    (void)record;
    *(bool *)is_found = true;
    return OK;
}

static IdList list_table_ids(Store *store, Arena *arena) {
    IdList ids = {0};
    LOCK_GUARD(&store->lock);
    for (size_t index = 0; index < store->databases.by_name.count; index++) {
        const Database *database = store->databases.by_name.items[index];
        for (size_t other = 0; other < database->tables.by_name.count; other++) {
            LIST_PUSH(arena, &ids, ((const Named *)database->tables.by_name.items[other])->id);
        }
    }
    return ids;
}

Status store_list_upkept(Store *store, Arena *arena, TableNameList *out) {
    *out = (TableNameList){0};
    IdList ids = list_table_ids(store, arena);
    LIST_EACH (id, &ids) {
        RecordKey key = {.owner_id = *id, .kind = RECORD_UPKEEP};
        bool is_upkept = false;
        TableName name;
        TRY(store_look_up(store, MATCH_KEY, key, note_found, &is_upkept));
        if (is_upkept && store_table_name(store, *id, arena, &name) == OK) {
            LIST_PUSH(arena, out, name);
        }
    }
    return OK;
}

Status store_find_database(Store *store, const char *name, uint64_t *id) {
    LOCK_GUARD(&store->lock);
    Database *database = NULL;
    TRY(store_database_named(store, name, &database));
    if (id != NULL) {
        *id = database->named.id;
    }
    return OK;
}

Status store_database_name(Store *store, uint64_t id, Arena *arena, const char **out) {
    LOCK_GUARD(&store->lock);
    const Database *database = namespace_find_id(&store->databases, id);
    if (database == NULL || database->named.dropped_us != 0) {
        return fail(ER_BAD_DB, "The database has been dropped");
    }
    *out = arena_text(arena, bytes_of(database->named.name));
    return OK;
}

Status store_create_database(Store *store, const char *name, bool if_not_exists) {
    NAMES_GUARD(store);
    Status status = store_check_free_name(store, NULL, name);
    if (status != OK) {
        return if_not_exists ? OK : status;
    }
    Named named = {.id = store_new_id(store)};
    CLEANUP(commit_free) Commit commit = commit_create(store);
    commit_put_name(&commit, &(Renaming){.named = &named, .name = name});
    TRY(commit_run(&commit));
    Database *database = HEAP_NEW(Database);
    database->named = (Named){.id = named.id, .name = heap_copy_text(name)};
    namespace_add(store, &store->databases, &database->named);
    return OK;
}

Status store_rename_database(Store *store, const char *name, const char *new_name) {
    NAMES_GUARD(store);
    Database *database = NULL;
    TRY(store_database_named(store, name, &database));
    TRY(store_check_free_name(store, NULL, new_name));
    return store_rename(store, &(Renaming){.named = &database->named, .name = new_name}, 1);
}

MUST_CHECK static Status rename_table(Store *store, TableName name, const char *new_name,
                                      Table **out) {
    NAMES_GUARD(store);
    TRY(store_table_named(store, name, out));
    (*out)->reference_count++;
    TRY(store_check_free_name(store, (*out)->named.database, new_name));
    return store_rename(store, &(Renaming){.named = &(*out)->named, .name = new_name}, 1);
}

Status store_rename_table(Store *store, TableName name, const char *new_name) {
    CLEANUP(table_cleanup) Table *table = NULL;
    TRY(rename_table(store, name, new_name, &table));
    table_name_partition(store, table);
    return OK;
}
