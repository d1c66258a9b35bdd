/* Databases and tables by name. Every change goes to the catalog first, and then to memory. */
#include "table/store.h"

#include "base/arena.h"
#include "base/buffer.h"
#include "base/bytes.h"
#include "base/memory.h"
#include "base/query.h"
#include "base/status.h"
#include "base/thread.h"
#include "catalog/catalog.h"
#include "catalog/schema.h"
#include "catalog/schema_codec.h"
#include "io/output.h"
#include "segment/segment.h"
#include "table/name_map.h"
#include "table/snapshot.h"
#include "table/store_state.h"
#include "types/type.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>

typedef struct TableLoad {
    Store *store;
    TableDefinition definition;
    Arena *arena;
    Snapshot *empty;
    LIST(Segment *) segments;
} TableLoad;

uint64_t store_new_id(Store *store) {
    return store->free_id++;
}

Database *store_add_database(Store *store, uint64_t id, const char *name) {
    Database *database = HEAP_NEW(Database);
    *database = (Database){.name = heap_copy_text(name), .id = id};
    LOCK_GUARD(&store->lock);
    name_map_insert(&store->databases, database);
    return database;
}

Table *store_add_table(Store *store, Database *database, uint64_t id, const char *name) {
    Table *table = HEAP_NEW(Table);
    *table = (Table){.name = heap_copy_text(name), .id = id};
    LOCK_GUARD(&store->lock);
    name_map_insert(&database->tables, table);
    return table;
}

static void table_free(Table *table) {
    snapshot_release(table->current);
    free(table->name);
    free(table);
}

void database_free(Database *database) {
    for (size_t i = 0; i < database->tables.count; i++) {
        table_free(database->tables.items[i]);
    }
    name_map_free(&database->tables);
    free(database->name);
    free(database);
}

Status store_look_up(Store *store, LookupKind kind, CatalogRecord key, CatalogVisitor visit,
                     void *context) {
    return store->catalog->back_end->look_up(store->catalog, kind, key, visit, context);
}

Status store_commit(Store *store, Arena *arena, ChangeList *changes) {
    LIST_PUSH(arena, changes, {CHANGE_RESERVE_IDS, {.id = store->free_id}});
    return store->catalog->back_end->commit(store->catalog, changes->items, changes->count);
}

Status store_commit_one(Store *store, ChangeKind kind, CatalogRecord record) {
    CLEANUP(arena_cleanup) Arena *arena = arena_create(NULL);
    ChangeList changes = {0};
    LIST_PUSH(arena, &changes, {kind, record});
    return store_commit(store, arena, &changes);
}

static void set_current(Store *store, Table *table, Snapshot *snapshot) {
    mutex_lock(&store->lock);
    Snapshot *old = table->current;
    table->current = snapshot;
    mutex_unlock(&store->lock);
    snapshot_release(old);
}

static void condemn(Store *store, SegmentList segments) {
    for (size_t i = 0; i < segments.count; i++) {
        segment_condemn(segments.items[i]);
        store->image_bytes -= segment_facts(segments.items[i])->image.length;
    }
}

void store_publish(Store *store, Table *table, SegmentList removed, SegmentList added) {
    condemn(store, removed);
    set_current(store, table, snapshot_derive(table->current, removed, added));
}

MUST_CHECK static Status visit_schema(void *context, const CatalogRecord *record) {
    TableLoad *load = context;
    return snapshot_create(&load->definition, record->body, load->store->home.budget, &load->empty);
}

MUST_CHECK static Status visit_segment(void *context, const CatalogRecord *record) {
    TableLoad *load = context;
    SegmentFacts facts = {
        .id = record->id,
        .row_count = record->row_count,
        .size_bytes = record->size_bytes,
        .image = record->body,
    };
    Segment *segment = NULL;
    TRY(segment_open(&load->store->home, &facts, &segment));
    LIST_PUSH(load->arena, &load->segments, segment);
    return OK;
}

static void table_load_free(TableLoad *load) {
    LIST_EACH (segment, &load->segments) {
        segment_release(*segment);
    }
    snapshot_release(load->empty);
    arena_destroy(load->arena);
}

/* Gives the table a current snapshot, if it has none yet. */
MUST_CHECK static Status load_table(Store *store, const Database *database, Table *table) {
    if (table->current != NULL) {
        return OK;
    }
    CLEANUP(table_load_free) TableLoad load = {.store = store, .arena = arena_create(NULL)};
    load.definition.id = table->id;
    load.definition.database_id = database->id;
    load.definition.database = database->name;
    load.definition.name = table->name;
    CatalogRecord key = {.id = table->id, .owner_id = table->id};
    TRY(store_look_up(store, LOOKUP_SCHEMA, key, visit_schema, &load));
    if (load.empty == NULL) {
        return fail(ER_TABLE_CORRUPT, "The catalog has no schema for table [%s]", table->name);
    }
    TRY(store_look_up(store, LOOKUP_SEGMENTS, key, visit_segment, &load));
    SegmentList segments = {load.segments.items, load.segments.count};
    set_current(store, table, snapshot_derive(load.empty, (SegmentList){0}, segments));
    return OK;
}

MUST_CHECK static Status find_database(const Store *store, const char *name, Database **out) {
    *out = name_map_find(&store->databases, name);
    return *out != NULL ? OK : fail(ER_BAD_DB, "Database [%s] does not exist", name);
}

MUST_CHECK static Status find_table(const Store *store, const char *database_name, const char *name,
                                    Database **database, Table **out) {
    TRY(find_database(store, database_name, database));
    *out = name_map_find(&(*database)->tables, name);
    if (*out == NULL) {
        return fail(ER_NO_SUCH_TABLE, "Table [%s] does not exist in database [%s]", name,
                    database_name);
    }
    return OK;
}

Status store_find_again(Store *store, const TableDefinition *definition, Table **out) {
    Database *database = NULL;
    if (find_table(store, definition->database, definition->name, &database, out) != OK ||
        (*out)->id != definition->id) {
        return fail(ER_NO_SUCH_TABLE, "Table [%s] of database [%s] was dropped during the write",
                    definition->name, definition->database);
    }
    return OK;
}

static void remove_name(Store *store, NameMap *map, const char *name) {
    LOCK_GUARD(&store->lock);
    name_map_remove(map, name);
}

Status store_create_database(Store *store, const char *name, bool if_not_exists) {
    LOCK_GUARD(&store->commit_lock);
    if (name_map_find(&store->databases, name) != NULL) {
        return if_not_exists ? OK : fail(ER_DB_CREATE_EXISTS, "Database [%s] already exists", name);
    }
    CatalogRecord record = {.id = store_new_id(store), .name = name};
    TRY(store_commit_one(store, CHANGE_ADD_DATABASE, record));
    store_add_database(store, record.id, name);
    return OK;
}

Status store_drop_database(Store *store, const char *name, bool if_exists) {
    LOCK_GUARD(&store->commit_lock);
    Database *database = NULL;
    if (find_database(store, name, &database) != OK) {
        return if_exists ? OK : ER_DB_DROP_EXISTS;
    }
    for (size_t i = 0; i < database->tables.count; i++) {
        TRY(load_table(store, database, database->tables.items[i]));
    }
    TRY(store_commit_one(store, CHANGE_DROP_DATABASE, (CatalogRecord){.id = database->id}));
    remove_name(store, &store->databases, name);
    for (size_t i = 0; i < database->tables.count; i++) {
        const Table *table = database->tables.items[i];
        condemn(store, table->current->segments);
    }
    database_free(database);
    return OK;
}

Status store_check_database(Store *store, const char *name) {
    LOCK_GUARD(&store->lock);
    Database *database = NULL;
    return find_database(store, name, &database);
}

MUST_CHECK static Status encode_numbered(const TableSchema *schema, Output *out) {
    CLEANUP(arena_cleanup) Arena *arena = arena_create(NULL);
    ColumnDef *columns = arena_copy(arena, schema->columns, schema->column_count * sizeof *columns);
    for (size_t i = 0; i < schema->column_count; i++) {
        if (type_layout(columns[i].type) > LAYOUT_STRING) {
            return fail(ER_NOT_SUPPORTED, "Column '%s' is of type %s, which cannot be stored",
                        columns[i].name, type_name(columns[i].type, arena));
        }
        columns[i].id = (uint32_t)i + 1;
    }
    TableSchema numbered = *schema;
    numbered.columns = columns;
    schema_encode(out, &numbered);
    return out->status;
}

Status store_create_table(Store *store, const char *database_name, const char *name,
                          const TableSchema *schema, bool if_not_exists) {
    LOCK_GUARD(&store->commit_lock);
    Database *database = NULL;
    TRY(find_database(store, database_name, &database));
    if (name_map_find(&database->tables, name) != NULL) {
        return if_not_exists ? OK
                             : fail(ER_TABLE_EXISTS, "Table [%s] already exists in database [%s]",
                                    name, database_name);
    }
    CLEANUP(output_free) Output stored = {.buffer.budget = store->home.budget};
    TRY(encode_numbered(schema, &stored));
    CatalogRecord record = {
        .id = store_new_id(store),
        .owner_id = database->id,
        .name = name,
        .body = buffer_bytes(&stored.buffer),
    };
    TRY(store_commit_one(store, CHANGE_ADD_TABLE, record));
    store_add_table(store, database, record.id, name);
    return OK;
}

Status store_drop_table(Store *store, const char *database_name, const char *name, bool if_exists) {
    LOCK_GUARD(&store->commit_lock);
    Database *database = NULL;
    Table *table = NULL;
    Status status = find_table(store, database_name, name, &database, &table);
    if (status == ER_NO_SUCH_TABLE) {
        return if_exists ? OK : ER_BAD_TABLE;
    }
    TRY(status);
    TRY(load_table(store, database, table));
    TRY(store_commit_one(store, CHANGE_DROP_TABLE, (CatalogRecord){.id = table->id}));
    remove_name(store, &database->tables, name);
    condemn(store, table->current->segments);
    table_free(table);
    return OK;
}

Status store_truncate_table(Store *store, const char *database_name, const char *name) {
    LOCK_GUARD(&store->commit_lock);
    Database *database = NULL;
    Table *table = NULL;
    TRY(find_table(store, database_name, name, &database, &table));
    TRY(load_table(store, database, table));
    TRY(store_commit_one(store, CHANGE_EMPTY_TABLE, (CatalogRecord){.id = table->id}));
    store_publish(store, table, table->current->segments, (SegmentList){0});
    return OK;
}

static NameList list_names(const NameMap *map, Arena *arena) {
    NameList names = {0};
    for (size_t i = 0; i < map->count; i++) {
        LIST_PUSH(arena, &names, arena_text(arena, bytes_of(name_map_name(map, i))));
    }
    return names;
}

Status store_list_databases(Store *store, Arena *arena, NameList *out) {
    LOCK_GUARD(&store->lock);
    *out = list_names(&store->databases, arena);
    return OK;
}

Status store_list_tables(Store *store, const char *database_name, Arena *arena, NameList *out) {
    LOCK_GUARD(&store->lock);
    Database *database = NULL;
    TRY(find_database(store, database_name, &database));
    *out = list_names(&database->tables, arena);
    return OK;
}

/* Gives NULL for a table that has not been loaded, unless `may_load`. */
MUST_CHECK static Status retain_current(Store *store, const char *database_name, const char *name,
                                        bool may_load, Snapshot **out) {
    LOCK_GUARD(may_load ? &store->commit_lock : &store->lock);
    Database *database = NULL;
    Table *table = NULL;
    TRY(find_table(store, database_name, name, &database, &table));
    if (may_load) {
        TRY(load_table(store, database, table));
    }
    *out = table->current == NULL ? NULL : snapshot_retain(table->current);
    return OK;
}

static void unpin(void *snapshot) {
    snapshot_release(snapshot);
}

Status store_pin(Store *store, Query *query, const char *database, const char *name,
                 Snapshot **out) {
    TRY(retain_current(store, database, name, false, out));
    if (*out == NULL) {
        TRY(retain_current(store, database, name, true, out));
    }
    arena_defer(query->arena, unpin, *out);
    return OK;
}
