/* The inside of a store, shared by the files of this room alone.
 *
 * Locks are taken in this order: tables' turns by id, each before its lock of lock.h; the lock on
 * names; a cluster's `round_lock`; `names_lock`, `catalog_lock`, `lock`. */
#pragma once
#include "base/arena.h"
#include "base/budget.h"
#include "base/query.h"
#include "base/sorted_list.h"
#include "base/status.h"
#include "base/thread.h"
#include "catalog/catalog.h"
#include "io/file_system.h"
#include "segment/segment.h"
#include "table/lock.h"
#include "table/store.h"

#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum {
    DROPPED_FOR_GOOD = 1 /* As a `dropped_us`: it cannot be recovered, and is due to be purged. */
};

typedef struct Cluster Cluster;

/* How a database or a table is known. It takes `names_lock` and `lock` to change one, and either to
 * look. */
typedef struct Named {
    uint64_t id;
    char *name;
    int64_t dropped_us;        /* Zero unless it is in the recycle bin. */
    struct Database *database; /* NULL for a database, and for a table that is in none. */
} Named;

/* Some of them, which it owns. */
typedef struct Namespace {
    SortedList by_id;
    SortedList by_name; /* Those that have not been dropped. */
} Namespace;

typedef struct Database {
    Named named;
    Namespace tables;
} Database;

typedef struct Table {
    Named named;
    atomic_size_t reference_count;
    bool is_materialized;
    atomic_int_fast64_t next_number; /* For AUTO_INCREMENT. */

    /* The store's `lock` guards the rest. */
    Snapshot *current; /* What readers see. NULL until the table is first used. */
    Snapshot *newest;  /* The same, with the commits that are on their way to disk. */
    bool is_behind;    /* A node could not apply another's changes, and must read it whole. */
    /* One thread at a time makes the next snapshot. It may take long, so waiting can be cancelled.
     */
    bool is_turn_taken;
    Condition turn_ended;
    SortedList claimants; /* The open writers that claim rows. */
} Table;

struct Store {
    Arena *arena; /* Holds this. */
    const char *spill_directory;
    File *lock_file;
    SegmentHome home;
    Cluster *cluster; /* NULL if it stands alone. */
    /* Names the time for which locks and uploads have been valid. For a node it is its id, and zero
     * while it may have lost that. Otherwise it never changes. */
    atomic_uint_fast64_t tenure;
    atomic_bool is_stopping;
    atomic_uint_fast64_t free_id;
    atomic_int_fast64_t next_expiry_ns;
    CommitListener *listener;
    void *listener_context;
    CommitFollower follower;
    atomic_uint_fast64_t definition_epoch;

    Mutex names_lock; /* Held through each commit that changes a name. */

    Mutex
        catalog_lock; /* Held for every use of the catalog, so across I/O. Guards the next four. */
    Catalog *catalog;
    uint64_t reserved_id; /* No id from here on is in the catalog. */
    SortedList doubtful;  /* Segments of failed commits, which may yet be on disk. */
    SortedList running_labels;

    Mutex lock; /* Guards the rest. Never held across I/O. */
    Namespace databases;
    struct Commit *first_queued;
    struct Commit *last_queued;
    bool is_flushing;
    Condition flushed;
    SortedList held_locks; /* See lock.h. */
    Condition unlocked;
    SortedList loans;
};

/* It has no catalog and no shelf yet. */
Store *store_create(const FileSystem *files, const char *directory, Budget *budget);
/* For a node: locks the directory, and clears it. */
MUST_CHECK Status store_take_directory(Store *store, const char *directory);
/* Fails unless it is the present one. */
MUST_CHECK Status store_check_tenure(const Store *store, uint64_t tenure);
/* These are never zero, and never the same twice. The first is for all but segments. */
uint64_t store_new_id(Store *store);
uint64_t store_new_segment_id(Store *store);
/* Takes `catalog_lock`. */
MUST_CHECK Status store_look_up(Store *store, RecordMatch match, RecordKey key,
                                CatalogVisitor visit, void *context);

/* Names: names.c. The callers of these hold `names_lock` or `lock`. */

/* Each gives NULL if there is none. */
void *namespace_find(const Namespace *space, const char *name);
void *namespace_find_id(const Namespace *space, uint64_t id);
MUST_CHECK Status store_database_named(const Store *store, const char *name, Database **out);
MUST_CHECK Status store_table_named(const Store *store, TableName name, Table **out);
/* Even one in the recycle bin, or NULL. */
Table *store_find_any_table(const Store *store, uint64_t id);
/* Whether neither it nor its database has been dropped. */
bool table_is_reachable(const Table *table);
/* These two take `lock` themselves. */
void namespace_add(Store *store, Namespace *space, Named *named);
void namespace_remove(Store *store, Namespace *space, Named *named);

/* Tables: table.c. */

Table *table_create(uint64_t id, const char *name);
/* Accepts NULL. */
void table_release(Table *table);
/* For `CLEANUP(table_cleanup) Table *table`. */
void table_cleanup(Table **table);
/* These give a table that has a current snapshot, for the caller to release. */
MUST_CHECK Status store_open_table(Store *store, TableName name, Table **out);
MUST_CHECK Status store_open_table_id(Store *store, uint64_t id, Table **out);
/* The caller holds `lock`. */
static inline bool table_needs_loading(const Table *table) {
    return table->current == NULL || table->is_behind;
}

MUST_CHECK Status table_load(Store *store, Table *table);
/* `query` may be NULL, and then nothing cancels the wait. */
MUST_CHECK Status table_take_turn(Store *store, Table *table, const Query *query);
/* The same, and then its lock, which is to be kept until the commit has ended. */
MUST_CHECK Status table_lock(Store *store, Table *table, const Query *query, NodeLock *out);
void table_end_turn(Store *store, Table *table);
/* For the holder of the turn to release. If `is_durable`, it first waits for commits on their way.
 */
Snapshot *table_newest(Store *store, Table *table, bool is_durable);
/* A table that is not partitioned lends its name to its one partition. */
void table_name_partition(Store *store, Table *table);
