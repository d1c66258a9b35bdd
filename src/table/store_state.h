/* The inside of a store, shared by the files of this room alone. */
#pragma once
#include "base/arena.h"
#include "base/status.h"
#include "base/thread.h"
#include "catalog/catalog.h"
#include "io/file_system.h"
#include "segment/segment.h"
#include "table/name_map.h"
#include "table/snapshot.h"
#include "table/store.h"

#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>

typedef struct Table {
    char *name;
    uint64_t id;
    Snapshot *current; /* NULL until the table is first used. */
    bool is_merging;
} Table;

typedef struct Database {
    char *name;
    uint64_t id;
    NameMap tables;
} Database;

typedef LIST(CatalogChange) ChangeList;

struct Store {
    Arena *arena; /* Holds this. */
    const char *spill_directory;
    File *lock_file;
    SegmentHome home;
    atomic_uint_fast64_t free_id;
    atomic_size_t image_bytes; /* Of the segments that lie in the catalog. */
    atomic_int_fast64_t next_expiry_ns;

    /* Held for every use of the catalog, so across I/O. Guards the next two and `is_merging`. */
    Mutex commit_lock;
    Catalog *catalog;
    NameMap running_labels;

    /* Taken after `commit_lock`, and never held across I/O. It takes both to change `databases` or
     * anything in them, and either to look. */
    Mutex lock;
    NameMap databases;
};

/* Of anything. Never zero, and never the same twice. */
uint64_t store_new_id(Store *store);
Database *store_add_database(Store *store, uint64_t id, const char *name);
Table *store_add_table(Store *store, Database *database, uint64_t id, const char *name);
/* Frees a database that is in no store, and its tables. */
void database_free(Database *database);

/* The callers of the rest hold `commit_lock`. */

MUST_CHECK Status store_look_up(Store *store, LookupKind kind, CatalogRecord key,
                                CatalogVisitor visit, void *context);
/* One transaction. Adds a change of its own to `changes`. */
MUST_CHECK Status store_commit(Store *store, Arena *arena, ChangeList *changes);
MUST_CHECK Status store_commit_one(Store *store, ChangeKind kind, CatalogRecord record);
/* ER_NO_SUCH_TABLE if it has been dropped, even if another has its name now. */
MUST_CHECK Status store_find_again(Store *store, const TableDefinition *definition, Table **out);
/* Shows readers what has been committed. Segments that are removed go once nothing pins them. */
void store_publish(Store *store, Table *table, SegmentList removed, SegmentList added);
