/* All databases and tables of one data directory. Every function is safe from any thread. Names of
 * databases and tables are case-sensitive. */
#pragma once
#include "base/arena.h"
#include "base/budget.h"
#include "base/query.h"
#include "base/status.h"
#include "catalog/schema.h"
#include "io/file_system.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef struct Store Store;
/* A table as of one commit. Immutable; while it is pinned, its files stay. */
typedef struct Snapshot Snapshot;
typedef LIST(const char *) NameList;

/* Creates the directory if need be, locks it against other processes, and removes files that no
 * commit names. The page cache is charged to `budget`, whose `reclaim` it takes over. */
MUST_CHECK Status store_open(const char *directory, Budget *budget, Store **out);
/* The same on any file system. */
MUST_CHECK Status store_open_on(const FileSystem *files, const char *directory, Budget *budget,
                                Store **out);
/* Nothing may be pinned. Accepts NULL. */
void store_close(Store *store);
/* A directory for files that die with the process. */
const char *store_spill_directory(const Store *store);
/* Periodic work: forgets expired labels. */
void store_maintain(Store *store);
/* Bytes charged to the budget that would be given back on demand. */
size_t store_cache_bytes(const Store *store);

MUST_CHECK Status store_create_database(Store *store, const char *name, bool if_not_exists);
MUST_CHECK Status store_drop_database(Store *store, const char *name, bool if_exists);
/* ER_BAD_DB if there is none. */
MUST_CHECK Status store_check_database(Store *store, const char *name);
/* Copies `schema`, and gives its columns their ids. */
MUST_CHECK Status store_create_table(Store *store, const char *database, const char *name,
                                     const TableSchema *schema, bool if_not_exists);
MUST_CHECK Status store_drop_table(Store *store, const char *database, const char *name,
                                   bool if_exists);
MUST_CHECK Status store_truncate_table(Store *store, const char *database, const char *name);
/* Both lists are sorted. */
MUST_CHECK Status store_list_databases(Store *store, Arena *arena, NameList *out);
MUST_CHECK Status store_list_tables(Store *store, const char *database, Arena *arena,
                                    NameList *out);

/* Pins the table's newest snapshot until the query ends. */
MUST_CHECK Status store_pin(Store *store, Query *query, const char *database, const char *name,
                            Snapshot **out);
const TableSchema *snapshot_schema(const Snapshot *snapshot);
uint64_t snapshot_row_count(const Snapshot *snapshot);
uint64_t snapshot_stored_bytes(const Snapshot *snapshot);
