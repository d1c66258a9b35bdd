#include "table/cluster/names.h"

#include "base/arena.h"
#include "base/bytes.h"
#include "base/memory.h"
#include "base/sorted_list.h"
#include "catalog/catalog.h"
#include "table/names.h"
#include "table/store.h"
#include "table/store_state.h"

#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>

NameChange name_change_read(const CatalogChange *change, Arena *arena) {
    const CatalogRecord *record = &change->record;
    NameChange read = {.id = record->key.id, .database_id = record->key.owner_id};
    if (!change->removes) {
        Reader body = reader_over(record->body.data, record->body.length);
        read.dropped_us = (int64_t)reader_u64le(&body);
        read.name = arena_text(arena, reader_slice(&body, reader_remaining(&body)));
    }
    return read;
}

static void add_if_missing(IdList present, NameChange purge, Arena *arena, NameChangeList *out) {
    if (bsearch(&purge.id, present.items, present.count, sizeof purge.id,
                order_by_leading_number) == NULL) {
        LIST_PUSH(arena, out, purge);
    }
}

void names_list_missing(const Store *store, const ChangeList *records, Arena *arena,
                        NameChangeList *out) {
    IdList present = {0};
    LIST_PUSH(arena, &present, 0);
    LIST_EACH (change, records) {
        LIST_PUSH(arena, &present, change->record.key.id);
    }
    qsort(present.items, present.count, sizeof *present.items, order_by_leading_number);
    for (size_t index = 0; index < store->databases.by_id.count; index++) {
        const Database *database = store->databases.by_id.items[index];
        for (size_t other = 0; other < database->tables.by_id.count; other++) {
            const Named *table = database->tables.by_id.items[other];
            add_if_missing(present, (NameChange){table->id, .database_id = database->named.id},
                           arena, out);
        }
        add_if_missing(present, (NameChange){.id = database->named.id}, arena, out);
    }
}

/* NULL if its database has been purged since. */
static Namespace *space_of(Store *store, const NameChange *change, Database **database) {
    *database = namespace_find_id(&store->databases, change->database_id);
    if (change->database_id == 0) {
        return &store->databases;
    }
    return *database != NULL ? &(*database)->tables : NULL;
}

static void release_table(void *table) {
    table_release(table);
}

static void free_database(void *database) {
    database_free(database);
}

static void purge(Namespace *space, Named *named, Arena *arena) {
    sorted_list_remove(&space->by_id, &named->id, order_by_leading_number);
    arena_defer(arena, named->database != NULL ? release_table : free_database, named);
    named->database = NULL;
}

/* Leaves it hidden, as its name may still be another's. */
static void apply(Store *store, const NameChange *change, Arena *arena) {
    Database *database = NULL;
    Namespace *space = space_of(store, change, &database);
    Named *named = space != NULL ? namespace_find_id(space, change->id) : NULL;
    if (named != NULL && namespace_find(space, named->name) == named) {
        namespace_hide(space, named);
    }
    if (named != NULL && change->name == NULL) {
        purge(space, named, arena);
    } else if (named != NULL) {
        free(named->name);
        named->name = heap_copy_text(change->name);
        named->dropped_us = change->dropped_us;
    } else if (space != NULL && change->name != NULL) {
        named = named_create(change->id, change->name, change->dropped_us, database);
        sorted_list_insert(&space->by_id, &named->id, order_by_leading_number, named);
    }
}

void names_replay(Store *store, const NameChangeList *changes, Arena *arena) {
    LIST_EACH (change, changes) {
        apply(store, change, arena);
    }
    LIST_EACH (change, changes) {
        Database *database = NULL;
        Namespace *space = space_of(store, change, &database);
        Named *named = space != NULL ? namespace_find_id(space, change->id) : NULL;
        if (named != NULL && namespace_find(space, named->name) == NULL) {
            namespace_show(space, named);
        }
    }
    store->definition_epoch += changes->count > 0;
}
