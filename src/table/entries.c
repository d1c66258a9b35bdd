#include "table/entries.h"

#include "base/arena.h"
#include "base/bytes.h"
#include "base/status.h"
#include "catalog/catalog.h"
#include "table/commit.h"
#include "table/store.h"
#include "table/store_state.h"

#include <stddef.h>
#include <stdint.h>

typedef struct Listing {
    Arena *arena;
    EntryList *entries;
} Listing;

Status store_put_entries(Store *store, const Entry *entries, size_t count) {
    CLEANUP(commit_free) Commit commit = commit_create(store);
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
