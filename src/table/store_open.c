/* Opening and closing a data directory, and its upkeep. Opening reads the names of databases,
 * tables and segments, and nothing else. */
#include "base/arena.h"
#include "base/budget.h"
#include "base/bytes.h"
#include "base/clock.h"
#include "base/log.h"
#include "base/status.h"
#include "base/thread.h"
#include "catalog/catalog.h"
#include "io/file_system.h"
#include "io/page_cache.h"
#include "segment/segment.h"
#include "table/name_map.h"
#include "table/store.h"
#include "table/store_state.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>

#define LABEL_LIFE_US (INT64_C(3) * 24 * 3600 * 1000000)
#define EXPIRY_PERIOD_NS (600 * NS_PER_SECOND)

typedef struct Opening {
    Store *store;
    Arena *arena;
    Database *database; /* Whose tables are being listed. */
    LIST(uint64_t) file_ids;
    bool is_settled;
} Opening;

MUST_CHECK static Status visit_database(void *context, const CatalogRecord *record) {
    Opening *opening = context;
    store_add_database(opening->store, record->id, record->name);
    return OK;
}

MUST_CHECK static Status visit_table(void *context, const CatalogRecord *record) {
    Opening *opening = context;
    store_add_table(opening->store, opening->database, record->id, record->name);
    return OK;
}

MUST_CHECK static Status visit_segment(void *context, const CatalogRecord *record) {
    Opening *opening = context;
    opening->store->image_bytes += record->size_bytes;
    if (record->size_bytes == 0) {
        LIST_PUSH(opening->arena, &opening->file_ids, record->id);
    }
    return OK;
}

MUST_CHECK static Status read_names(Opening *opening) {
    Store *store = opening->store;
    uint64_t free_id = 0;
    TRY(store_look_up(store, LOOKUP_FREE_ID, (CatalogRecord){0}, catalog_keep_id, &free_id));
    /* The clock keeps clear of ids that an earlier process handed out and never committed. */
    uint64_t now_us = (uint64_t)clock_wall_us();
    store->free_id = GREATER(free_id, now_us);
    TRY(store_look_up(store, LOOKUP_DATABASES, (CatalogRecord){0}, visit_database, opening));
    for (size_t i = 0; i < store->databases.count; i++) {
        opening->database = store->databases.items[i];
        CatalogRecord key = {.owner_id = opening->database->id};
        TRY(store_look_up(store, LOOKUP_TABLES, key, visit_table, opening));
    }
    return store_look_up(store, LOOKUP_ALL_SEGMENTS, (CatalogRecord){0}, visit_segment, opening);
}

static int compare_ids(const void *left, const void *right) {
    return (load_u64(left) > load_u64(right)) - (load_u64(left) < load_u64(right));
}

/* The last process may have died between writing a commit and syncing it. What that commit let go
 * of is needed again if the power then fails, so one more commit goes first and syncs them both. */
static void settle_catalog(Opening *opening) {
    if (!opening->is_settled &&
        store_commit_one(opening->store, CHANGE_RESERVE_IDS, (CatalogRecord){0}) != OK) {
        LOG_WARNING(LOG_TABLE, "Cannot sync the catalog: %s", status_message());
    }
    opening->is_settled = true;
}

static void remove_orphans(Opening *opening, const FileNames *names) {
    const SegmentHome *home = &opening->store->home;
    LIST_PUSH(opening->arena, &opening->file_ids, 0); /* The id of files that are not ours. */
    uint64_t *ids = opening->file_ids.items;
    qsort(ids, opening->file_ids.count, sizeof *ids, compare_ids);
    LIST_EACH (name, names) {
        uint64_t id = segment_id_of_file(*name);
        if (bsearch(&id, ids, opening->file_ids.count, sizeof id, compare_ids) == NULL) {
            settle_catalog(opening);
            LOG_VERBOSE(LOG_TABLE, VERBOSE_EVENTS, "Removing %s, which no commit names", *name);
            discard_file(home->files,
                         arena_printf(opening->arena, "%s/%s", home->directory, *name));
        }
    }
}

MUST_CHECK static Status clear_spill_directory(const Store *store, Arena *arena) {
    const FileSystem *files = store->home.files;
    FileNames names = {0};
    TRY(files->make_directory(store->spill_directory));
    TRY(files->list(store->spill_directory, arena, &names));
    LIST_EACH (name, &names) {
        discard_file(files, arena_printf(arena, "%s/%s", store->spill_directory, *name));
    }
    return OK;
}

MUST_CHECK static Status lock_directory(Store *store, const char *directory) {
    const FileSystem *files = store->home.files;
    TRY(files->make_directory(directory));
    const char *path = arena_printf(store->arena, "%s/lock", directory);
    TRY(files->open(files, path, FILE_UPDATE, &store->lock_file));
    Status status = files->lock(store->lock_file);
    if (status == ER_CANT_LOCK) {
        return fail(status, "The data directory '%s' is in use by another process", directory);
    }
    return status;
}

MUST_CHECK static Status open_directory(Store *store, const char *directory) {
    const FileSystem *files = store->home.files;
    CLEANUP(arena_cleanup) Arena *arena = arena_create(NULL);
    TRY(lock_directory(store, directory));
    FileNames names = {0};
    TRY(files->make_directory(store->home.directory));
    TRY(files->list(store->home.directory, arena, &names));
    /* A new catalog beside old segments would make orphans of them all. */
    TRY(catalog_open_sqlite(files, directory, names.count == 0, &store->catalog));
    Opening opening = {.store = store, .arena = arena};
    TRY(read_names(&opening));
    remove_orphans(&opening, &names);
    return clear_spill_directory(store, arena);
}

Status store_open_on(const FileSystem *files, const char *directory, Budget *budget, Store **out) {
    Arena *arena = arena_create(NULL);
    Store *store = ARENA_NEW(arena, Store);
    store->arena = arena;
    store->spill_directory = arena_printf(arena, "%s/spill", directory);
    store->home = (SegmentHome){
        .files = files,
        .directory = arena_printf(arena, "%s/segments", directory),
        .cache = page_cache_create(budget),
        .budget = budget,
    };
    Status status = open_directory(store, directory);
    if (status != OK) {
        store_close(store);
        return status;
    }
    *out = store;
    return OK;
}

Status store_open(const char *directory, Budget *budget, Store **out) {
    return store_open_on(&local_file_system, directory, budget, out);
}

void store_close(Store *store) {
    if (store == NULL) {
        return;
    }
    for (size_t i = 0; i < store->databases.count; i++) {
        database_free(store->databases.items[i]);
    }
    name_map_free(&store->databases);
    name_map_free(&store->running_labels);
    if (store->catalog != NULL) {
        store->catalog->back_end->close(store->catalog);
    }
    page_cache_destroy(store->home.cache);
    file_close(&store->lock_file);
    arena_destroy(store->arena);
}

const char *store_spill_directory(const Store *store) {
    return store->spill_directory;
}

size_t store_cache_bytes(const Store *store) {
    return page_cache_idle_bytes(store->home.cache);
}

MUST_CHECK static Status expire_labels(Store *store) {
    LOCK_GUARD(&store->commit_lock);
    CatalogRecord limit = {.time_us = clock_wall_us() - LABEL_LIFE_US};
    uint64_t old_id = 0;
    TRY(store_look_up(store, LOOKUP_OLD_LABEL, limit, catalog_keep_id, &old_id));
    return old_id == 0 ? OK : store_commit_one(store, CHANGE_EXPIRE_LABELS, limit);
}

void store_maintain(Store *store) {
    int64_t now_ns = clock_now_ns();
    if (now_ns < store->next_expiry_ns) {
        return;
    }
    store->next_expiry_ns = now_ns + EXPIRY_PERIOD_NS;
    if (expire_labels(store) != OK) {
        LOG_WARNING(LOG_TABLE, "Cannot forget expired labels: %s", status_message());
    }
}
