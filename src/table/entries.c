#include "table/entries.h"

#include "base/arena.h"
#include "base/bytes.h"
#include "base/query.h"
#include "base/status.h"
#include "catalog/catalog.h"
#include "table/cluster/state.h" // IWYU pragma: keep
#include "table/commit.h"
#include "table/lock.h"
#include "table/store.h"
#include "table/store_state.h"

#include <inttypes.h>
#include <stdatomic.h>
#include <stddef.h>
#include <stdint.h>

typedef struct Listing {
    Arena *arena;
    EntryList *entries;
} Listing;

MUST_CHECK static Status put_entries(Store *store, uint64_t tenure, const Entry *entries,
                                     size_t count) {
    CLEANUP(commit_free) Commit commit = commit_create(store);
    commit.tenure = tenure;
    for (const Entry *entry = entries; entry < entries + count; entry++) {
        CatalogRecord record = {
            .key = {entry->owner_id, RECORD_ENTRY, .id = entry->kind, .name = entry->name},
            .body = entry->body,
        };
        if (entry->is_removed) {
            commit_remove(&commit, MATCH_KEY, record);
        } else {
            commit_put(&commit, record);
        }
    }
    return count > 0 ? commit_run(&commit) : OK;
}

Status store_put_entries(Store *store, const Entry *entries, size_t count) {
    return put_entries(store, store->tenure, entries, count);
}

Status entries_lock(Store *store, EntryKind kind, const Query *query, StoreLock *out) {
    return store_lock(store, (LockName){kind, LOCK_ENTRIES}, query, out);
}

Status entries_put_locked(const StoreLock *lock, const Entry *entries, size_t count) {
    return put_entries(lock->node.store, lock->node.tenure, entries, count);
}

uint64_t store_entry_epoch(const Store *store, EntryKind kind) {
    return store->cluster != NULL ? store->cluster->entry_epochs[kind] : 0;
}

Status store_add_to_history(Store *store, Entry entry, uint64_t number, size_t kept_count) {
    CLEANUP(arena_cleanup) Arena *arena = arena_create(NULL);
    EntryList changes = {0};
    TRY(store_list_entries(store, entry.kind, entry.owner_id, arena, &changes));
    changes.count -= LESSER(changes.count, kept_count);
    LIST_EACH (oldest, &changes) {
        oldest->is_removed = true;
    }
    entry.name = arena_printf(arena, "%020" PRIu64, number);
    LIST_PUSH(arena, &changes, entry);
    return store_put_entries(store, changes.items, changes.count);
}

MUST_CHECK static Status visit_entry(void *context, const CatalogRecord *record) {
    const Listing *listing = context;
    Entry entry = {
        .kind = (EntryKind)record->key.id,
        .owner_id = record->key.owner_id,
        .name = arena_text(listing->arena, bytes_of(record->key.name)),
        .body = bytes_at(arena_text(listing->arena, record->body), record->body.length),
    };
    LIST_PUSH(listing->arena, listing->entries, entry);
    return OK;
}

Status store_list_entries(Store *store, EntryKind kind, uint64_t owner_id, Arena *arena,
                          EntryList *out) {
    *out = (EntryList){0};
    RecordKey key = {.owner_id = owner_id, .kind = RECORD_ENTRY, .id = kind};
    return store_look_up(store, MATCH_ID, key, visit_entry, &(Listing){arena, out});
}
