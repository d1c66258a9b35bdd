/* Small named things that the engine keeps beside the tables, as bytes of its own making. */
#pragma once
#include "base/arena.h"
#include "base/bytes.h"
#include "base/query.h"
#include "base/status.h"
#include "table/lock.h"
#include "table/store.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* These numbers are stored. */
typedef enum EntryKind {
    ENTRY_GLOBAL_SETTING = 1,
    ENTRY_DATABASE_PROPERTY = 2,
    ENTRY_USER = 3,
    ENTRY_ROLE = 4,
    ENTRY_SCHEMA_CHANGE = 5,
    ENTRY_CATALOG = 6,
    ENTRY_REPOSITORY = 7,
    ENTRY_BACKUP_JOB = 8,
    ENTRY_RESTORE_JOB = 9,
    ENTRY_VIEW_TASK = 10,
    ENTRY_REFRESH = 11, /* It only tells other nodes that external metadata is out of date. */
    ENTRY_KIND_END,
} EntryKind;

typedef struct Entry {
    EntryKind kind;
    uint64_t owner_id; /* The database or table that it goes with, or zero. */
    const char *name;
    Bytes body;
    bool is_removed;
} Entry;
typedef LIST(Entry) EntryList;

/* Adds, replaces and removes them in one transaction. */
MUST_CHECK Status store_put_entries(Store *store, const Entry *entries, size_t count);
/* For a change that depends on the entries of that kind as they are. */
MUST_CHECK Status entries_lock(Store *store, EntryKind kind, const Query *query, StoreLock *out);
/* As store_put_entries(), but it fails if the lock has been lost. */
MUST_CHECK Status entries_put_locked(const StoreLock *lock, const Entry *entries, size_t count);
/* Rises when another node has changed any of that kind. */
uint64_t store_entry_epoch(const Store *store, EntryKind kind);
/* Names the entry by `number`, which orders it among those of its kind and owner, and removes all
 * but the last `kept_count` of the others. */
MUST_CHECK Status store_add_to_history(Store *store, Entry entry, uint64_t number,
                                       size_t kept_count);
/* Sorted by name. */
MUST_CHECK Status store_list_entries(Store *store, EntryKind kind, uint64_t owner_id, Arena *arena,
                                     EntryList *out);
