/* All databases and tables of one data directory. Every function is safe from any thread, and each
 * that changes something is one catalog transaction. Names of databases and tables are
 * case-sensitive. A view is a table here. */
#pragma once
#include "base/arena.h"
#include "base/budget.h"
#include "base/bytes.h"
#include "base/query.h"
#include "base/status.h"
#include "catalog/catalog.h"
#include "catalog/partition.h"
#include "catalog/schema.h"
#include "io/file_system.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct Transaction;

typedef struct Store Store;
/* A table as of one commit. Immutable; while it is pinned, its files stay. */
typedef struct Snapshot Snapshot;
typedef LIST(const char *) NameList;

typedef struct TableName {
    const char *database;
    const char *name;
} TableName;
typedef LIST(TableName) TableNameList;

/* Creates the directory if need be, locks it against other processes, and removes files that no
 * commit names. The page cache is charged to `budget`, whose `reclaim` it takes over. */
MUST_CHECK Status store_open(const char *directory, Budget *budget, Store **out);
/* The same on any file system. */
MUST_CHECK Status store_open_on(const FileSystem *files, const char *directory, Budget *budget,
                                Store **out);
/* Ends the waits for other nodes, now and from now on. */
void store_stop(Store *store);
/* Nothing may be pinned. Accepts NULL. */
void store_close(Store *store);
/* A directory for files that die with the process. */
const char *store_spill_directory(const Store *store);
/* Periodic work: forgets expired labels. */
void store_maintain(Store *store);
/* To be told, on the committing thread, of each commit that has added or deleted rows in a table.
 * `rowset_count` is the most that any partition it touched now has. It is told of other nodes'
 * commits too, later and with no query. Set before any write. */
typedef void CommitListener(void *context, const Query *query, uint64_t table_id,
                            size_t rowset_count);
void store_set_listener(Store *store, CommitListener *listener, void *context);
/* Bytes charged to the budget that would be given back on demand. */
size_t store_cache_bytes(const Store *store);

/* Databases. What is dropped goes to the recycle bin, unless `is_forced`. RECOVER takes the newest
 * of that name, or that with `id` if it is not zero; `new_name` may be NULL. */

typedef struct DropOptions {
    bool if_exists;
    bool is_forced;
} DropOptions;

MUST_CHECK Status store_create_database(Store *store, const char *name, bool if_not_exists);
MUST_CHECK Status store_drop_database(Store *store, const char *name, DropOptions options);
MUST_CHECK Status store_rename_database(Store *store, const char *name, const char *new_name);
MUST_CHECK Status store_recover_database(Store *store, const char *name, uint64_t id,
                                         const char *new_name);
/* ER_BAD_DB if there is none. `id` may be NULL. */
MUST_CHECK Status store_find_database(Store *store, const char *name, uint64_t *id);
/* ER_BAD_DB if it has been dropped. */
MUST_CHECK Status store_database_name(Store *store, uint64_t id, Arena *arena, const char **out);
/* Sorted. */
NameList store_list_databases(Store *store, Arena *arena);

/* Tables. */

/* A table's definition while it is made or changed. A column or a partition whose id is zero is
 * new, so clearing a partition's id empties it. A partition that is left out is gone for good. The
 * store checks that partitions have distinct names and do not overlap, and sorts them. */
typedef struct TableDraft {
    TableSchema schema;
    PartitionDefList partitions;
    Bytes view_record; /* What a materialized view keeps of itself; otherwise empty. */
} TableDraft;

/* A table that is not partitioned is given its one partition, which follows the table's name. */
MUST_CHECK Status store_create_table(Store *store, TableName name, const TableDraft *draft,
                                     bool if_not_exists);
/* A view skips the recycle bin. */
MUST_CHECK Status store_drop_table(Store *store, TableName name, DropOptions options);
MUST_CHECK Status store_rename_table(Store *store, TableName name, const char *new_name);
/* Gives `name` to the table `replacement` of the same database. The table that had it takes the
 * other name if `swaps`, and is dropped otherwise. */
MUST_CHECK Status store_replace_table(Store *store, TableName name, const char *replacement,
                                      bool swaps, DropOptions options);
MUST_CHECK Status store_recover_table(Store *store, TableName name, uint64_t id,
                                      const char *new_name);
/* Those that have dynamic partitions, a retention count, or partitions in the recycle bin. */
MUST_CHECK Status store_list_upkept(Store *store, Arena *arena, TableNameList *out);
/* ER_NO_SUCH_TABLE if it has been dropped. */
MUST_CHECK Status store_table_name(Store *store, uint64_t id, Arena *arena, TableName *out);
/* Sorted. A table whose name has a `/` is part of another, and is left out. */
MUST_CHECK Status store_list_tables(Store *store, const char *database, Arena *arena,
                                    NameList *out);

typedef struct TableEdit {
    /* Changes `draft`, which has the present definition, with partitions of every state. It may
     * change the list of partitions in place, but must copy the schema's arrays. No write to the
     * table commits while it runs. If it changes nothing, nothing is committed. */
    MUST_CHECK Status (*edit)(void *context, Query *query, TableDraft *draft);
    void *context;
} TableEdit;

/* ER_NOT_SUPPORTED if the rows would have to be rewritten: statement_alter_table() does that. */
MUST_CHECK Status store_alter_table(Store *store, Query *query, TableName name, TableEdit edit);

/* For materialized views. */

/* Whether it exists, even if only in the recycle bin. */
bool store_has_table(Store *store, uint64_t id);
IdList store_list_materialized(Store *store, Arena *arena);
/* Above every id so far, and below all to come. */
uint64_t store_new_stamp(Store *store);
/* Rises whenever a name may have come to mean another table, or a schema has changed. */
uint64_t store_definition_epoch(const Store *store);

typedef struct CommitFollower {
    /* For each table that a transaction changes, while it has the turn. It may add to the
     * transaction writes to tables that nobody else writes to. */
    MUST_CHECK Status (*join)(void *context, struct Transaction *transaction, Snapshot *next);
    /* Likewise, once the commit is on disk. `base` is NULL for a new table. */
    void (*hear)(void *context, const Snapshot *base, Snapshot *next);
    /* Some time after other nodes' commits. Both snapshots are NULL if it was not in memory. */
    void (*overhear)(void *context, uint64_t table_id, const Snapshot *base, Snapshot *next);
    void *context;
} CommitFollower;

/* Set before any write. */
void store_set_follower(Store *store, CommitFollower follower);

/* The recycle bin. Dropped partitions are not listed here: they stay in their tables. */

typedef struct DroppedObject {
    uint64_t database_id;
    uint64_t table_id; /* Zero for a database. */
    const char *name;
    int64_t dropped_us;
} DroppedObject;
typedef LIST(DroppedObject) DroppedObjectList;

DroppedObjectList store_list_dropped(Store *store, Arena *arena);
/* Removes for good the databases, tables and partitions that were dropped before `before_us` and,
 * unless `id` is zero, have that id. */
MUST_CHECK Status store_purge_dropped(Store *store, Query *query, int64_t before_us, uint64_t id);

/* Snapshots. */

/* Pins the table's newest snapshot until the query ends. */
MUST_CHECK Status store_pin(Store *store, Query *query, TableName name, Snapshot **out);
/* The same, for the caller to release. */
MUST_CHECK Status store_retain(Store *store, TableName name, Snapshot **out);
MUST_CHECK Status store_retain_by_id(Store *store, uint64_t id, Snapshot **out);
/* Accepts NULL. */
void snapshot_release(Snapshot *snapshot);
uint64_t snapshot_table_id(const Snapshot *snapshot);
const TableSchema *snapshot_schema(const Snapshot *snapshot);

typedef struct StorageFacts {
    /* It may count a key of an AGGREGATE table several times, and rows with a delete sign. */
    uint64_t row_count;
    uint64_t deleted_rows; /* That still take space. */
    uint64_t stored_bytes;
    size_t rowset_count;
    size_t segment_count;
    int64_t changed_us;
} StorageFacts;

typedef struct PartitionFacts {
    const PartitionDef *definition;
    uint64_t version; /* 1 when it is new, and one more for each commit that changes its rows. */
    StorageFacts storage;
} PartitionFacts;

/* Of the live partitions. */
StorageFacts snapshot_storage(const Snapshot *snapshot);
/* Of every state: the live ones first, and ranges in ascending order. */
size_t snapshot_partition_count(const Snapshot *snapshot);
PartitionFacts snapshot_partition(const Snapshot *snapshot, size_t index);
/* Borrows from the snapshot. */
TableDraft snapshot_draft(const Snapshot *snapshot, Arena *arena);
