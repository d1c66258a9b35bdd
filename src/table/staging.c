#include "table/staging.h"

#include "base/arena.h"
#include "base/bytes.h"
#include "base/log.h"
#include "base/query.h"
#include "base/status.h"
#include "base/thread.h"
#include "catalog/catalog.h"
#include "catalog/schema.h"
#include "io/file_system.h"
#include "segment/segment.h"
#include "segment/writer.h"
#include "table/snapshot.h"
#include "table/store.h"
#include "table/store_state.h"
#include "vector/vector.h"

#include <inttypes.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>

/* One segment on its way out. */
typedef struct Destination {
    Store *store;
    SegmentFacts facts;
    File *file;
    Segment *segment; /* Set by the last piece. */
} Destination;

Staging staging_create(Store *store, const Query *query, const TableDefinition *table) {
    return (Staging){.store = store, .query = query, .table = table, .arena = arena_create(NULL)};
}

void staging_free(Staging *staging) {
    for (size_t i = 0; i < UNSYNCED_FILES_MAX; i++) {
        file_close(&staging->unsynced[i]);
    }
    LIST_EACH (segment, &staging->segments) {
        if (!staging->may_be_committed) {
            segment_condemn(*segment);
        }
        if (!staging->is_committed) {
            staging->store->image_bytes -= segment_facts(*segment)->image.length;
        }
        segment_release(*segment);
    }
    arena_destroy(staging->arena);
}

static bool reserve_image(Destination *destination, size_t size_bytes) {
    if (destination->facts.row_count >= SMALL_SEGMENT_ROWS || size_bytes > IMAGE_BYTES_MAX) {
        return false;
    }
    atomic_size_t *total_bytes = &destination->store->image_bytes;
    if (atomic_fetch_add(total_bytes, size_bytes) + size_bytes > TOTAL_IMAGE_BYTES_MAX) {
        *total_bytes -= size_bytes;
        return false;
    }
    return true;
}

MUST_CHECK static Status write_to_file(Destination *destination, Bytes piece) {
    const SegmentHome *home = &destination->store->home;
    if (destination->file == NULL) {
        char *path = segment_path(home, destination->facts.id);
        Status status = home->files->open(home->files, path, FILE_CREATE, &destination->file);
        free(path);
        TRY(status);
    }
    return home->files->write(destination->file, destination->facts.size_bytes, piece);
}

MUST_CHECK static Status take_piece(void *context, Bytes piece, bool is_last) {
    Destination *destination = context;
    SegmentFacts *facts = &destination->facts;
    if (is_last && destination->file == NULL && reserve_image(destination, piece.length)) {
        facts->image = piece;
    } else {
        TRY(write_to_file(destination, piece));
    }
    facts->size_bytes += piece.length;
    return is_last ? segment_open(&destination->store->home, facts, &destination->segment) : OK;
}

static void abandon(Destination *destination) {
    destination->store->image_bytes -= destination->facts.image.length;
    if (destination->file != NULL) {
        discard_file(destination->store->home.files, destination->file->path);
        file_close(&destination->file);
    }
}

/* Returns the file whose place among the unsynced ones it took, or NULL. */
static File *keep(Staging *staging, const Destination *destination) {
    LOCK_GUARD(&staging->lock);
    LIST_PUSH(staging->arena, &staging->segments, destination->segment);
    if (destination->file == NULL) {
        return NULL;
    }
    File **place = &staging->unsynced[staging->file_count++ % UNSYNCED_FILES_MAX];
    File *oldest = *place;
    *place = destination->file;
    return oldest;
}

Status staging_add(Staging *staging, const Batch *rows, const uint32_t *order) {
    ASSERT(rows->column_count == staging->table->schema.column_count);
    const FileSystem *files = staging->store->home.files;
    uint64_t id = store_new_id(staging->store);
    Destination destination = {staging->store, .facts = {.id = id, .row_count = rows->row_count}};
    SegmentInput input = {id, rows, staging->table->column_ids, order};
    Status status = segment_write(staging->query, &input, (SegmentSink){take_piece, &destination});
    if (status != OK) {
        abandon(&destination);
        return status;
    }
    LOG_VERBOSE(LOG_TABLE, VERBOSE_STEPS,
                "Wrote segment %016" PRIx64 ": %zu rows, %" PRIu64 " bytes", id, rows->row_count,
                destination.facts.size_bytes);
    if (destination.file != NULL) {
        files->start_write_back(destination.file, 0, destination.facts.size_bytes);
    }
    CLEANUP(file_close) File *oldest = keep(staging, &destination);
    return oldest == NULL ? OK : files->sync(oldest);
}

Status staging_sync(Staging *staging) {
    const SegmentHome *home = &staging->store->home;
    for (size_t i = 0; i < UNSYNCED_FILES_MAX && staging->unsynced[i] != NULL; i++) {
        TRY(home->files->sync(staging->unsynced[i]));
    }
    return staging->file_count == 0 ? OK : home->files->sync_directory(home->directory);
}

Status staging_commit(Staging *staging, Table *table, SegmentList removed, ChangeList *changes) {
    for (size_t i = 0; i < removed.count; i++) {
        CatalogRecord record = {.id = segment_facts(removed.items[i])->id};
        LIST_PUSH(staging->arena, changes, {CHANGE_DROP_SEGMENT, record});
    }
    LIST_EACH (segment, &staging->segments) {
        const SegmentFacts *facts = segment_facts(*segment);
        CatalogRecord record = {
            .id = facts->id,
            .owner_id = table->id,
            .body = facts->image,
            .row_count = facts->row_count,
            .size_bytes = facts->size_bytes,
        };
        LIST_PUSH(staging->arena, changes, {CHANGE_ADD_SEGMENT, record});
    }
    /* A commit that fails may yet be on disk, so its files are left for the next start to judge. */
    staging->may_be_committed = true;
    TRY(store_commit(staging->store, staging->arena, changes));
    staging->is_committed = true;
    SegmentList added = {staging->segments.items, staging->segments.count};
    store_publish(staging->store, table, removed, added);
    return OK;
}
