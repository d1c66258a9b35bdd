#include "table/archive/archive.h"

#include "base/arena.h"
#include "base/bytes.h"
#include "base/query.h"
#include "base/sorted_list.h"
#include "base/status.h"
#include "base/thread.h"
#include "catalog/catalog.h"
#include "catalog/partition.h"
#include "catalog/schema.h"
#include "io/file_system.h"
#include "io/shelf.h"
#include "segment/segment.h"
#include "segment/stored.h"
#include "segment/writer.h"
#include "table/snapshot/definition.h"
#include "table/snapshot/slice.h"
#include "table/snapshot/snapshot.h"
#include "table/store.h"
#include "table/store_state.h"
#include "table/write/numbers.h"

#include <inttypes.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef struct Upload {
    NewFile *file;
    CopyProgress *progress;
} Upload;

/* Gives the tables if they are all loaded, and otherwise the ids of those that are not. */
MUST_CHECK static Status try_to_pin(Store *store, Arena *arena, Archive *out, IdList *unloaded) {
    LOCK_GUARD(&store->lock);
    Database *database = NULL;
    TRY(store_database_named(store, out->database, &database));
    const SortedList *tables = &database->tables.by_id;
    for (size_t index = 0; index < tables->count; index++) {
        const Table *table = tables->items[index];
        if (table_is_reachable(table) && table_needs_loading(table)) {
            LIST_PUSH(arena, unloaded, table->named.id);
        }
    }
    for (size_t index = 0; unloaded->count == 0 && index < tables->count; index++) {
        const Table *table = tables->items[index];
        if (table_is_reachable(table)) {
            LIST_PUSH(arena, &out->tables,
                      {arena_text(arena, bytes_of(table->named.name)),
                       .snapshot = snapshot_pin(table->current, arena)});
        }
    }
    return OK;
}

static bool has_counter(const TableSchema *schema) {
    for (size_t position = 0; position < schema->column_count; position++) {
        if (schema->columns[position].is_auto_increment) {
            return true;
        }
    }
    return false;
}

/* After the rows have been pinned, so that each counter is past their numbers. */
MUST_CHECK static Status read_counters(Store *store, const Archive *archive) {
    LIST_EACH (archived, &archive->tables) {
        if (has_counter(snapshot_schema(archived->snapshot))) {
            CLEANUP(table_cleanup) Table *table = NULL;
            TRY(store_open_table_id(store, snapshot_table_id(archived->snapshot), &table));
            TRY(table_take_numbers(store, table, 0, 0, &archived->next_number));
        }
    }
    return OK;
}

Status archive_of_database(Store *store, Query *query, const char *database, Archive *out) {
    *out = (Archive){.database = database};
    for (;;) {
        IdList unloaded = {0};
        TRY(try_to_pin(store, query->arena, out, &unloaded));
        if (unloaded.count == 0) {
            return read_counters(store, out);
        }
        LIST_EACH (id, &unloaded) {
            TRY(query_check(query));
            CLEANUP(table_cleanup) Table *table = NULL;
            Status status = store_open_table_id(store, *id, &table);
            TRY(status == ER_NO_SUCH_TABLE ? OK : status);
        }
    }
}

Status archived_table_narrow(ArchivedTable *table, Query *query, NameList partitions,
                             bool keeps_rows) {
    Snapshot *whole = table->snapshot;
    TableSlice slice = slice_of_table(whole);
    TRY(partitions.count > 0
            ? slice_by_names(whole, partitions.items, partitions.count, false, query->arena, &slice)
            : OK);
    TableDraft draft = {whole->table->schema, .view_record = whole->table->view_record};
    for (size_t index = 0; index < slice.partition_count; index++) {
        LIST_PUSH(query->arena, &draft.partitions,
                  whole->table->partitions[slice_partition(&slice, index)]);
    }
    TableDefinition *definition = NULL;
    TRY(definition_create(whole->table->id, &draft, query->budget, &definition));
    CLEANUP(snapshot_cleanup)
    Snapshot *narrow = snapshot_derive(keeps_rows ? whole : NULL, definition, whole->home);
    definition_release(definition);
    snapshot_seal(narrow);
    table->snapshot = snapshot_pin(narrow, query->arena);
    return OK;
}

static bool has_file(const Segment *segment) {
    return segment_facts(segment)->image.length == 0;
}

uint64_t snapshot_file_bytes(const Snapshot *snapshot) {
    CLEANUP(arena_cleanup) Arena *arena = arena_create(NULL);
    SegmentList segments = {0};
    snapshot_list_segments(snapshot, arena, &segments);
    uint64_t total_bytes = 0;
    LIST_EACH (segment, &segments) {
        total_bytes += has_file(*segment) ? segment_facts(*segment)->size_bytes : 0;
    }
    return total_bytes;
}

/* Servers that share a repository may have used the same id, so the checksum is in the name. */
StoredSegment repository_segment(const Repository *repository, const SegmentFacts *facts) {
    StoredSegment stored = {.facts = facts, .shelf = repository->segments};
    snprintf(stored.name.text, sizeof stored.name.text, "%016" PRIx64 "-%016" PRIx64 ".segment",
             facts->id, facts->fingerprint);
    return stored;
}

MUST_CHECK static Status send_piece(void *context, Bytes piece, bool is_last) {
    const Upload *upload = context;
    const Shelf *shelf = upload->file->shelf;
    TRY(shelf->append(upload->file, piece));
    TRY(is_last ? shelf->finish(upload->file) : OK);
    upload->progress->copied_bytes += piece.length;
    return OK;
}

MUST_CHECK static Status upload_segment(const Query *query, const Segment *segment,
                                        const StoredSegment *target, CopyProgress *progress) {
    CLEANUP(new_file_close) NewFile *file = NULL;
    TRY(target->shelf->create(target->shelf, target->name.text, &file));
    StoredSegment original = segment_stored(segment);
    Upload upload = {file, progress};
    uint64_t fingerprint = 0;
    return stored_copy(query, &original, original.facts->id, (SegmentSink){send_piece, &upload},
                       &fingerprint);
}

static int order_by_text(const void *text, const void *item) {
    return strcmp(text, *(const char *const *)item);
}

Status archive_write_segments(const Archive *archive, const Query *query,
                              const Repository *repository, bool copies_all,
                              CopyProgress *progress) {
    CLEANUP(arena_cleanup) Arena *arena = arena_create(query->budget);
    const Shelf *shelf = repository->segments;
    FileNames present = {0};
    TRY(copies_all ? OK : shelf->list(shelf, arena, &present));
    LIST_PUSH(arena, &present, "");
    present.count = sort_distinct_texts(present.items, present.count);
    SegmentList segments = {0};
    LIST_EACH (table, &archive->tables) {
        snapshot_list_segments(table->snapshot, arena, &segments);
        progress->total_bytes += snapshot_file_bytes(table->snapshot);
    }
    LIST_EACH (segment, &segments) {
        StoredSegment target = repository_segment(repository, segment_facts(*segment));
        if (bsearch(target.name.text, present.items, present.count, sizeof *present.items,
                    order_by_text) != NULL) {
            progress->skipped_bytes += target.facts->size_bytes;
        } else if (has_file(*segment)) {
            TRY(upload_segment(query, *segment, &target, progress));
        }
    }
    /* The files that were skipped may be those of a backup that did not get this far. */
    return progress->total_bytes > 0 ? shelf->sync_names(shelf) : OK;
}
