/* Opening and closing a data directory, and its upkeep. Opening reads the names of databases,
 * tables and segments, and nothing else. */
#include "table/store.h"

#include "base/arena.h"
#include "base/budget.h"
#include "base/bytes.h"
#include "base/clock.h"
#include "base/log.h"
#include "base/sorted_list.h"
#include "base/status.h"
#include "base/thread.h"
#include "catalog/catalog.h"
#include "catalog/shared.h"
#include "io/file_system.h"
#include "io/mapping_cache.h"
#include "io/page_cache.h"
#include "io/shelf.h"
#include "segment/segment.h"
#include "table/cluster/state.h"
#include "table/commit.h"
#include "table/loan.h"
#include "table/names.h"
#include "table/store_state.h"
#include "table/write/prepared.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>

#define EXPIRY_PERIOD_NS (600 * NS_PER_SECOND)

typedef struct Opening {
    Store *store;
    Arena *arena;
    LIST(uint64_t) file_ids;
} Opening;

uint64_t store_new_id(Store *store) {
    return store->cluster != NULL ? cluster_new_id(store) : store->free_id++;
}

uint64_t store_new_segment_id(Store *store) {
    return store->cluster != NULL ? cluster_new_segment_id(store) : store_new_id(store);
}

Status store_check_tenure(const Store *store, uint64_t tenure) {
    if (tenure == 0 || tenure != store->tenure) {
        return fail(ER_FOREIGN_SOURCE,
                    "This node lost its lease or its catalog in PostgreSQL during "
                    "the write, of which nothing was committed");
    }
    return OK;
}

Status store_look_up(Store *store, RecordMatch match, RecordKey key, CatalogVisitor visit,
                     void *context) {
    LOCK_GUARD(&store->catalog_lock);
    return store->catalog->back_end->look_up(store->catalog, match, &(CatalogRecord){.key = key},
                                             visit, context);
}

MUST_CHECK static Status visit_free_id(void *context, const CatalogRecord *record) {
    Reader body = reader_over(record->body.data, record->body.length);
    ((Store *)context)->reserved_id = reader_u64le(&body);
    return OK;
}

MUST_CHECK static Status visit_file(void *context, const CatalogRecord *record) {
    Opening *opening = context;
    LIST_PUSH(opening->arena, &opening->file_ids, record->key.id);
    return OK;
}

MUST_CHECK static Status visit_view(void *table, const CatalogRecord *record) {
    (void)record;
    ((Table *)table)->is_materialized = true;
    return OK;
}

MUST_CHECK static Status survey_table(Opening *opening, Table *table) {
    Store *store = opening->store;
    RecordKey view = {.owner_id = table->named.id, .kind = RECORD_VIEW};
    TRY(store_look_up(store, MATCH_KEY, view, visit_view, table));
    CatalogRecord images = {.key = {.owner_id = table->named.id, .kind = RECORD_IMAGE_SEGMENT}};
    uint64_t image_bytes = 0;
    TRY(store->catalog->back_end->measure(store->catalog, MATCH_KIND, &images, &image_bytes));
    store->home.image_bytes += image_bytes;
    RecordKey files = {.owner_id = table->named.id, .kind = RECORD_FILE_SEGMENT};
    return store_look_up(store, MATCH_KIND, files, visit_file, opening);
}

MUST_CHECK static Status survey_catalog(Opening *opening) {
    Store *store = opening->store;
    TRY(store_look_up(store, MATCH_KEY, (RecordKey){.kind = RECORD_FREE_ID}, visit_free_id, store));
    /* The clock keeps clear of ids that an earlier process handed out and never committed. */
    uint64_t now_us = (uint64_t)clock_wall_us();
    store->free_id = GREATER(store->reserved_id, now_us);
    TRY(store_read_names(store));
    RecordKey prepared_files = {.kind = RECORD_PREPARED_FILE};
    TRY(store_look_up(store, MATCH_KIND, prepared_files, visit_file, opening));
    for (size_t index = 0; index < store->databases.by_id.count; index++) {
        const Database *database = store->databases.by_id.items[index];
        for (size_t other = 0; other < database->tables.by_id.count; other++) {
            TRY(survey_table(opening, database->tables.by_id.items[other]));
        }
    }
    LIST_PUSH(opening->arena, &opening->file_ids, 0); /* The id of files that are not ours. */
    qsort(opening->file_ids.items, opening->file_ids.count, sizeof(uint64_t),
          order_by_leading_number);
    return OK;
}

static bool is_orphan(const Opening *opening, const char *name, SegmentFile kind) {
    uint64_t id = segment_id_of_file(name, kind);
    return bsearch(&id, opening->file_ids.items, opening->file_ids.count, sizeof id,
                   order_by_leading_number) == NULL;
}

static void remove_orphans(const Opening *opening, const FileNames *names) {
    const SegmentHome *home = &opening->store->home;
    LIST_EACH (name, names) {
        if (is_orphan(opening, *name, FILE_OF_SEGMENT)) {
            LOG_VERBOSE(LOG_TABLE, VERBOSE_EVENTS, "Removing %s, which no commit names", *name);
            shelf_discard(home->shelf, *name);
        }
    }
}

MUST_CHECK static Status remove_stray_sidecars(const Opening *opening) {
    const SegmentHome *home = &opening->store->home;
    FileNames names = {0};
    TRY(home->files->make_directory(home->sidecar_directory));
    TRY(home->files->list(home->sidecar_directory, opening->arena, &names));
    LIST_EACH (name, &names) {
        if (is_orphan(opening, *name, FILE_OF_SIDECAR) ||
            segment_id_of_file(*name, FILE_OF_NEW_SIDECAR) != 0) {
            discard_file(home->files,
                         arena_printf(opening->arena, "%s/%s", home->sidecar_directory, *name));
        }
    }
    return OK;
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
    const Shelf *shelf = store->home.shelf;
    TRY(files->make_directory(shelf->place));
    TRY(shelf->list(shelf, arena, &names));
    /* A new catalog beside old segments would make orphans of them all. */
    TRY(catalog_open_sqlite(files, directory, names.count == 0, &store->catalog));
    Opening opening = {.store = store, .arena = arena};
    TRY(survey_catalog(&opening));
    remove_orphans(&opening, &names);
    TRY(remove_stray_sidecars(&opening));
    return clear_spill_directory(store, arena);
}

Status store_take_directory(Store *store, const char *directory) {
    CLEANUP(arena_cleanup) Arena *arena = arena_create(NULL);
    Opening opening = {.store = store, .arena = arena};
    LIST_PUSH(arena, &opening.file_ids, 0);
    TRY(lock_directory(store, directory));
    TRY(remove_stray_sidecars(&opening));
    return clear_spill_directory(store, arena);
}

Store *store_create(const FileSystem *files, const char *directory, Budget *budget) {
    Arena *arena = arena_create(NULL);
    Store *store = ARENA_NEW(arena, Store);
    store->arena = arena;
    store->tenure = 1;
    store->spill_directory = arena_printf(arena, "%s/spill", directory);
    store->home = (SegmentHome){
        .files = files,
        .sidecar_directory = arena_printf(arena, "%s/sidecars", directory),
        .cache = page_cache_create(budget),
        .mappings = mapping_cache_create(files, mapping_default_limit()),
        .budget = budget,
    };
    return store;
}

Status store_open_on(const FileSystem *files, const char *directory, Budget *budget, Store **out) {
    Store *store = store_create(files, directory, budget);
    store->home.shelf = shelf_in_directory(
        files, arena_printf(store->arena, "%s/segments", directory), NAMED_AT_ONCE, store->arena);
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

void store_stop(Store *store) {
    store->is_stopping = true;
    if (store->cluster != NULL) {
        shared_hurry(store->catalog);
    }
}

void store_close(Store *store) {
    if (store == NULL) {
        return;
    }
    store_end_loans(store, INT64_MAX);
    sorted_list_free(&store->loans);
    if (store->cluster != NULL) {
        cluster_close(store);
    }
    store_forget_names(store);
    commit_forget_doubtful(store);
    sorted_list_free(&store->running_labels);
    sorted_list_free(&store->held_locks);
    if (store->catalog != NULL) {
        store->catalog->back_end->close(store->catalog);
    }
    mapping_cache_destroy(store->home.mappings);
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

void store_set_listener(Store *store, CommitListener *listener, void *context) {
    store->listener = listener;
    store->listener_context = context;
}

void store_set_follower(Store *store, CommitFollower follower) {
    store->follower = follower;
}

uint64_t store_new_stamp(Store *store) {
    return store_new_id(store);
}

uint64_t store_definition_epoch(const Store *store) {
    return store->definition_epoch;
}

/* Nothing is written if nothing matches. */
MUST_CHECK static Status expire_labels(Store *store) {
    CLEANUP(commit_free) Commit commit = commit_create(store);
    commit_remove(&commit, MATCH_EXPIRED, (CatalogRecord){.expires_us = clock_wall_us()});
    return commit_run(&commit);
}

void store_maintain(Store *store) {
    int64_t now_ns = clock_now_ns();
    if (now_ns < store->next_expiry_ns) {
        return;
    }
    store->next_expiry_ns = now_ns + EXPIRY_PERIOD_NS;
    if (prepared_expire(store, clock_wall_us()) != OK) {
        LOG_WARNING(LOG_TABLE, "Cannot abort an expired load: %s", status_message());
    }
    if (expire_labels(store) != OK) {
        LOG_WARNING(LOG_TABLE, "Cannot forget expired labels: %s", status_message());
    }
}
