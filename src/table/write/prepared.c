#include "table/write/prepared.h"

#include "base/arena.h"
#include "base/buffer.h"
#include "base/bytes.h"
#include "base/clock.h"
#include "base/log.h"
#include "base/query.h"
#include "base/sorted_list.h"
#include "base/status.h"
#include "catalog/catalog.h"
#include "catalog/partition.h"
#include "catalog/schema.h"
#include "catalog/schema_codec.h"
#include "io/output.h"
#include "segment/segment.h"
#include "table/commit.h"
#include "table/lock.h"
#include "table/snapshot/definition.h"
#include "table/snapshot/router.h"
#include "table/snapshot/slice.h"
#include "table/snapshot/snapshot.h"
#include "table/store.h"
#include "table/store_state.h"
#include "table/write/label.h"
#include "table/write/staging.h"
#include "table/write/state.h"
#include "table/write/transaction.h"
#include "table/write/writer.h"
#include "types/calendar.h"

#include <inttypes.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define PREPARED_LIFE_US (3 * US_PER_DAY)

/* These bits are stored. */
enum {
    REFUSES_NEW_KEYS = 1,
    IS_FLEXIBLE = 2,
};

typedef struct KeptSegment {
    uint64_t partition_id; /* Zero for an automatic one that has yet to be made. */
    Bytes partition;       /* Its definition; empty if it is that of the segment before. */
    uint64_t marker_count;
    Segment *segment;
} KeptSegment;

/* A record, taken apart. One of an outcome has only what comes before `label`. */
typedef struct Prepared {
    Store *store;
    Arena *arena;
    LoadFacts facts;
    uint64_t database_id;
    int64_t expires_us;
    const char *label;
    Reader rest;
    uint64_t generation;
    uint64_t route_count;
    uint8_t flags;
    LIST(uint64_t) given_ids; /* Of columns, for a partial update. */
    LIST(KeptSegment) segments;
} Prepared;

static RecordKey label_key(const Prepared *load) {
    return (RecordKey){.owner_id = load->database_id, .kind = RECORD_LABEL, .name = load->label};
}

static void put_label(Commit *commit, const Prepared *load, int64_t expires_us) {
    Bytes id = bytes_at(&load->facts.id, sizeof load->facts.id);
    commit_put(commit, (CatalogRecord){label_key(load), expires_us, id});
}

static CatalogRecord record_of(RecordKind kind, uint64_t id) {
    return (CatalogRecord){.key = {.kind = kind, .id = id}};
}

/* Rows for the default partition of a list are in the right place only while this stays. */
static uint64_t count_routes(const TableDefinition *table) {
    const Router *router = &table->routers[PARTITION_LIVE];
    return router->fallback != NO_PARTITION ? router->routes.count + 1 : 0;
}

MUST_CHECK static Status write_rowset(Output *body, const TableWriter *writer,
                                      const StagedRowset *rowset, Commit *commit) {
    const PartitionDef *partition = table_writer_partition(writer, (uint32_t)rowset->partition);
    CLEANUP(output_free) Output definition = {.buffer.budget = body->buffer.budget};
    partition_encode(&definition, &writer->snapshot->table->scheme, partition);
    TRY(definition.status);
    LIST_EACH (staged, &rowset->segments) {
        const SegmentFacts *facts = segment_facts(staged->segment);
        output_varint(body, partition->id);
        output_counted(body, buffer_bytes(&definition.buffer));
        definition.buffer.size = 0;
        output_varint(body, staged->marker_count);
        output_varint(body, facts->id);
        output_varint(body, facts->row_count);
        output_varint(body, facts->size_bytes);
        output_u64le(body, facts->fingerprint);
        output_counted(body, facts->image);
        if (facts->image.length == 0) {
            commit_put(commit, record_of(RECORD_PREPARED_FILE, facts->id));
            LIST_PUSH(commit->arena, &commit->added, staged->segment);
        }
    }
    return OK;
}

MUST_CHECK static Status put_prepared(Commit *commit, const Prepared *load,
                                      const TableWriter *writer) {
    const TableSchema *schema = table_writer_schema(writer);
    CLEANUP(output_free) Output body = {.buffer.budget = commit->store->home.budget};
    output_u64le(&body, load->database_id);
    output_u64le(&body, load->facts.table_id);
    output_u64le(&body, LOAD_PREPARED);
    output_signed(&body, load->expires_us);
    output_counted(&body, bytes_of(load->label));
    output_varint(&body, schema->generation);
    output_varint(&body, count_routes(writer->snapshot->table));
    output_u8(&body, (writer->options.refuses_new_keys ? REFUSES_NEW_KEYS : 0) |
                         (writer->options.is_flexible ? IS_FLEXIBLE : 0));
    const bool *given = writer->options.given_columns;
    for (size_t position = 0; given != NULL && position < schema->column_count; position++) {
        if (given[position]) {
            output_varint(&body, schema->columns[position].id);
        }
    }
    output_varint(&body, 0);
    for (size_t index = 0; index < writer->rowsets.count; index++) {
        TRY(write_rowset(&body, writer, writer->rowsets.items[index], commit));
    }
    TRY(body.status);
    CatalogRecord record = record_of(RECORD_PREPARED, load->facts.id);
    record.body = buffer_bytes(&body.buffer);
    commit_put(commit, record);
    put_label(commit, load, 0);
    return OK;
}

/* The numbers that the rows took must not come again after a restart. Under the table's turn, no
 * lower counter can be queued behind this one. */
MUST_CHECK static Status submit_with_counter(Commit *commit, const Query *query, Table *table) {
    if (table->next_number == 0) {
        return commit_submit(commit);
    }
    TRY(table_take_turn(commit->store, table, query));
    CLEANUP(output_free) Output body = {.buffer.budget = query->budget};
    output_signed(&body, table->next_number);
    RecordKey key = {.owner_id = table->named.id, .kind = RECORD_AUTO_INCREMENT};
    commit_put(commit, (CatalogRecord){.key = key, .body = buffer_bytes(&body.buffer)});
    Status status = body.status == OK ? commit_submit(commit) : body.status;
    table_end_turn(commit->store, table);
    return status;
}

Status transaction_prepare(Transaction *transaction, const Query *query, int64_t life_seconds) {
    ASSERT(transaction->works.count == 1 && transaction->label.name != NULL);
    const TableWork *work = transaction->works.items[0];
    const TableWriter *writer = work->writers.items[0];
    ASSERT(work->writers.count == 1 && writer->options.mode == WRITE_APPEND);
    Prepared load = {
        .facts = {.id = transaction->id, .table_id = work->id},
        .database_id = transaction->label.database_id,
        .expires_us =
            clock_wall_us() + (life_seconds > 0 ? life_seconds * US_PER_SECOND : PREPARED_LIFE_US),
        .label = transaction->label.name,
    };
    TRY(staging_sync(&transaction->staging));
    CLEANUP(commit_free) Commit commit = commit_create(transaction->store);
    commit.tenure = transaction->tenure;
    TRY(put_prepared(&commit, &load, writer));
    TRY(query_check_cancelled(query));
    TRY(submit_with_counter(&commit, query, work->table));
    return commit_wait(&commit);
}

MUST_CHECK static Status check_whole(const Prepared *load) {
    if (load->rest.overrun) {
        return fail(ER_TABLE_CORRUPT, "The record of transaction [%" PRIu64 "] is damaged",
                    load->facts.id);
    }
    return OK;
}

MUST_CHECK static Status read_heading(void *context, const CatalogRecord *record) {
    Prepared *load = context;
    Reader *body = &load->rest;
    *body = reader_over(arena_copy(load->arena, record->body.data, record->body.length),
                        record->body.length);
    load->facts.id = record->key.id;
    load->database_id = reader_u64le(body);
    load->facts.table_id = reader_u64le(body);
    uint64_t state = reader_u64le(body);
    body->overrun |= state > LOAD_ABORTED;
    load->facts.state = (LoadState)state;
    if (state == LOAD_PREPARED) {
        load->expires_us = reader_signed(body);
        load->label = arena_text(load->arena, reader_counted(body));
    }
    return check_whole(load);
}

/* A load only ever goes from the first kind to the second, so it cannot slip between them. */
MUST_CHECK static Status look_up(Prepared *load) {
    RecordKey key = {.kind = RECORD_PREPARED, .id = load->facts.id};
    TRY(store_look_up(load->store, MATCH_KEY, key, read_heading, load));
    key.kind = RECORD_OUTCOME;
    return store_look_up(load->store, MATCH_KEY, key, read_heading, load);
}

static void release_segment(void *segment) {
    segment_release(segment);
}

/* The segments are open until the arena ends. */
MUST_CHECK static Status read_contents(Prepared *load) {
    Reader *body = &load->rest;
    load->generation = reader_varint(body);
    load->route_count = reader_varint(body);
    load->flags = reader_u8(body);
    for (uint64_t id = reader_varint(body); id != 0; id = reader_varint(body)) {
        LIST_PUSH(load->arena, &load->given_ids, id);
    }
    while (!body->overrun && reader_remaining(body) > 0) {
        KeptSegment kept = {.partition_id = reader_varint(body)};
        kept.partition = reader_counted(body);
        kept.marker_count = reader_varint(body);
        SegmentFacts facts = {.id = reader_varint(body)};
        facts.row_count = reader_varint(body);
        facts.size_bytes = reader_varint(body);
        facts.fingerprint = reader_u64le(body);
        facts.image = reader_counted(body);
        body->overrun |= load->segments.count == 0 && kept.partition.length == 0;
        TRY(check_whole(load));
        kept.segment = segment_open(&load->store->home, &facts);
        arena_defer(load->arena, release_segment, kept.segment);
        LIST_PUSH(load->arena, &load->segments, kept);
    }
    return check_whole(load);
}

MUST_CHECK static Status read_labelled_id(void *id, const CatalogRecord *record) {
    Reader body = reader_over(record->body.data, record->body.length);
    *(uint64_t *)id = reader_u64le(&body);
    return OK;
}

Status prepared_find(Store *store, const char *database, const char *label, uint64_t id,
                     LoadFacts *out) {
    CLEANUP(arena_cleanup) Arena *arena = arena_create(NULL);
    Prepared load = {.store = store, .arena = arena, .label = label};
    TRY(store_find_database(store, database, &load.database_id));
    uint64_t database_id = load.database_id;
    /* It is stored before it stops running, so in this order it cannot be missed. */
    LoadFacts running = label_find_abortable(store, database_id, label, id);
    if (label != NULL) {
        TRY(store_look_up(store, MATCH_KEY, label_key(&load), read_labelled_id, &load.facts.id));
        load.facts.state = load.facts.id != 0 ? LOAD_VISIBLE : LOAD_UNKNOWN;
    } else {
        load.facts.id = id;
    }
    TRY(look_up(&load));
    bool is_stored = load.database_id == database_id && load.facts.state != LOAD_UNKNOWN;
    *out = is_stored ? load.facts : running;
    return OK;
}

static bool is_added(const Commit *commit, const Segment *segment) {
    LIST_EACH (added, &commit->added) {
        if (*added == segment) {
            return true;
        }
    }
    return false;
}

/* Puts the outcome in the load's place. The segments that no table has taken are removed. */
static void put_outcome(const void *context, Commit *commit) {
    const Prepared *load = context;
    int64_t expires_us = clock_wall_us() + PREPARED_LIFE_US;
    uint64_t body[] = {load->database_id, load->facts.table_id, load->facts.state};
    commit_take_away(commit, record_of(RECORD_PREPARED, load->facts.id).key);
    RecordKey key = {.kind = RECORD_OUTCOME, .id = load->facts.id};
    commit_put(commit, (CatalogRecord){key, expires_us, bytes_at(body, sizeof body)});
    if (load->facts.state == LOAD_VISIBLE) {
        put_label(commit, load, expires_us);
    } else {
        commit_remove(commit, MATCH_KEY, (CatalogRecord){.key = label_key(load)});
    }
    commit->keeps_added = true;
    LIST_EACH (kept, &load->segments) {
        uint64_t id = segment_facts(kept->segment)->id;
        commit_remove(commit, MATCH_KEY, record_of(RECORD_PREPARED_FILE, id));
        if (!is_added(commit, kept->segment)) {
            LIST_PUSH(commit->arena, &commit->retired, kept->segment);
        }
    }
}

/* The partition itself, one that has taken its place, or an automatic one that is yet to be made.
 */
MUST_CHECK static Status place_partition(TableWriter *writer, const KeptSegment *kept,
                                         uint32_t *out) {
    const TableDefinition *table = writer->snapshot->table;
    Reader stored = reader_over(kept->partition.data, kept->partition.length);
    PartitionDef written = partition_decode(&stored, &table->scheme, writer->arena);
    written.id = kept->partition_id;
    if (stored.overrun) {
        return fail(ER_TABLE_CORRUPT, "A partition of the prepared load is damaged");
    }
    *out = definition_find_again(table, &written);
    if (*out == NO_PARTITION && written.id != 0) {
        return fail(ER_WRITE_CONFLICT, "Partition [%s] was dropped after the load was prepared",
                    written.name);
    }
    if (*out == NO_PARTITION) {
        *out = (uint32_t)(table->partition_count + writer->new_by_number.count);
        NewPartition partition = {written, *out};
        LIST_PUSH(writer->arena, &writer->new_by_number,
                  arena_copy(writer->arena, &partition, sizeof partition));
    }
    return OK;
}

static const bool *given_columns_of(const Prepared *load, const TableSchema *schema) {
    bool *given = ARENA_ARRAY(load->arena, bool, schema->column_count);
    LIST_EACH (id, &load->given_ids) {
        const ColumnDef *column = schema_column_by_id(schema, (uint32_t)*id);
        if (column != NULL) {
            given[column - schema->columns] = true;
        }
    }
    return load->given_ids.count > 0 ? given : NULL;
}

MUST_CHECK static Status commit_rows(const Prepared *load, Query *query, Snapshot *snapshot) {
    const TableSchema *schema = snapshot_schema(snapshot);
    if (schema->generation != load->generation ||
        (load->route_count != 0 && load->route_count != count_routes(snapshot->table))) {
        return fail(ER_WRITE_CONFLICT, "The table was changed after the load was prepared");
    }
    Transaction *transaction = transaction_open_for(load->store, query);
    transaction->amend = put_outcome;
    transaction->amend_context = load;
    WriteOptions options = {.target = slice_of_table(snapshot),
                            .given_columns = given_columns_of(load, schema),
                            .is_flexible = (load->flags & IS_FLEXIBLE) != 0,
                            .refuses_new_keys = (load->flags & REFUSES_NEW_KEYS) != 0};
    TableWriter *writer = NULL;
    TRY(table_writer_open(transaction, query, &options, &writer));
    uint32_t number = 0;
    LIST_EACH (kept, &load->segments) {
        TRY(kept->partition.length > 0 ? place_partition(writer, kept, &number) : OK);
        StagedRowset *rowset = table_writer_rowset(writer, number);
        LIST_PUSH(writer->arena, &rowset->segments,
                  {.segment = segment_retain(kept->segment), .marker_count = kept->marker_count});
    }
    table_writer_finish(writer);
    return transaction_commit(transaction, query);
}

MUST_CHECK static Status write_outcome(const Prepared *load, Query *query) {
    if (load->facts.state == LOAD_ABORTED) {
        CLEANUP(commit_free) Commit commit = commit_create(load->store);
        put_outcome(load, &commit);
        return commit_run(&commit);
    }
    Snapshot *snapshot = NULL;
    TRY(store_retain_by_id(load->store, load->facts.table_id, &snapshot));
    Status status = commit_rows(load, query, snapshot);
    snapshot_release(snapshot);
    return status;
}

MUST_CHECK static Status settle(Store *store, Query *query, uint64_t id, LoadState outcome,
                                LoadState *before) {
    CLEANUP(arena_cleanup) Arena *arena = arena_create(store->home.budget);
    Prepared load = {.store = store, .arena = arena, .facts.id = id};
    TRY(look_up(&load));
    *before = load.facts.state;
    if (*before != LOAD_PREPARED) {
        return OK;
    }
    TRY(read_contents(&load));
    if (outcome == LOAD_VISIBLE && load.expires_us <= clock_wall_us()) {
        outcome = *before = LOAD_ABORTED;
    }
    load.facts.state = outcome;
    TRY(write_outcome(&load, query));
    /* Images count only while they are in memory. Those that were retired are taken off again. */
    LIST_EACH (kept, &load.segments) {
        store->home.image_bytes += segment_facts(kept->segment)->image.length;
    }
    return OK;
}

Status prepared_settle(Store *store, Query *query, uint64_t id, LoadState outcome,
                       LoadState *before) {
    CLEANUP(store_unlock) StoreLock lock = {0};
    TRY(store_lock(store, (LockName){id, LOCK_PREPARED}, query, &lock));
    return settle(store, query, id, outcome, before);
}

typedef struct Survey {
    Store *store;
    Arena *arena;
    LIST(Prepared) loads;
} Survey;

MUST_CHECK static Status list_load(void *context, const CatalogRecord *record) {
    Survey *survey = context;
    Prepared load = {.store = survey->store, .arena = survey->arena};
    TRY(read_heading(&load, record));
    LIST_PUSH(survey->arena, &survey->loads, load);
    return OK;
}

Status prepared_expire(Store *store, int64_t now_us) {
    CLEANUP(arena_cleanup) Arena *arena = arena_create(store->home.budget);
    Survey survey = {.store = store, .arena = arena};
    TRY(store_look_up(store, MATCH_KIND, (RecordKey){.kind = RECORD_PREPARED}, list_load, &survey));
    LIST_EACH (load, &survey.loads) {
        if (load->expires_us <= now_us) {
            LOG_WARNING(LOG_TABLE, "Aborting the prepared load %s, whose time is up", load->label);
            TRY(prepared_settle(store, NULL, load->facts.id, LOAD_ABORTED, &load->facts.state));
        }
    }
    return OK;
}

Status prepared_verify(Store *store) {
    CLEANUP(arena_cleanup) Arena *arena = arena_create(store->home.budget);
    Survey survey = {.store = store, .arena = arena};
    TRY(store_look_up(store, MATCH_KIND, (RecordKey){.kind = RECORD_PREPARED}, list_load, &survey));
    LIST_EACH (load, &survey.loads) {
        TRY(read_contents(load));
        LIST_EACH (kept, &load->segments) {
            Status status = segment_verify(kept->segment);
            if (status != OK) {
                return fail(status, "Prepared load %s: %s", load->label, status_message());
            }
        }
    }
    return OK;
}
