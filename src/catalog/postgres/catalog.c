/* The catalog in PostgreSQL. schema.sql has its tables and functions. */
#include "catalog/catalog.h"

#include "base/arena.h"
#include "base/budget.h"
#include "base/buffer.h"
#include "base/bytes.h"
#include "base/status.h"
#include "catalog/change_codec.h"
#include "catalog/postgres/line.h"
#include "catalog/shared.h"
#include "io/output.h"

#include <inttypes.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

enum {
    CATALOG_VERSION = 1,
    CHANGE_FIELD_COUNT = 11,
    COMMIT_BYTES_MAX = 512 << 20, /* PostgreSQL takes a gigabyte in all. */
    LEAST_TIMEOUT_MS = 5000,
    LONG_TIMEOUT_MS = 60000,
    HURRIED_TIMEOUT_MS = 500,
};

/* The parts of dory.read(), and the column that has them. */
enum {
    PART_HEAD,
    PART_LOG,
    PART_NAMES,
    PART_OWNED,
    PART_COLUMN = 7,
};

__asm__(".pushsection .rodata\n"
        "postgres_schema: .incbin \"catalog/postgres/schema.sql\"\n"
        ".byte 0\n"
        ".popsection");
extern const char postgres_schema[];

/* Nodes that start together wait for the first. The schema may have been made for it already. */
#define INSTALL_SQL                                                                             \
    "DO $install$ BEGIN PERFORM pg_advisory_xact_lock(x'646f7279'::int);"                       \
    " IF NOT EXISTS (SELECT FROM pg_namespace WHERE nspname = 'dory') THEN CREATE SCHEMA dory;" \
    " END IF; IF NOT EXISTS (SELECT FROM pg_tables WHERE schemaname = 'dory' AND"               \
    " tablename = 'cluster') THEN\n%s\nEND IF; END $install$"

#define LOOK_UP_SQL(condition) \
    "SELECT * FROM dory.records WHERE " condition " ORDER BY owner_id, kind, id, version, name"

static const char *const LOOK_UPS[MATCH_COUNT] = {
    [MATCH_KEY] = LOOK_UP_SQL("(owner_id, kind, id, version, name) = ($1, $2, $3, $4, $5)"),
    [MATCH_ID] = LOOK_UP_SQL("(owner_id, kind, id) = ($1, $2, $3)"),
    [MATCH_KIND] = LOOK_UP_SQL("(owner_id, kind) = ($1, $2)"),
    [MATCH_OWNER] = LOOK_UP_SQL("owner_id = $1"),
    [MATCH_EXPIRED] = LOOK_UP_SQL("expires_us > 0 AND expires_us < $6"),
    [MATCH_NAME_PREFIX] = LOOK_UP_SQL("(owner_id, kind, id, version) = ($1, $2, $3, $4) AND "
                                      "name >= $5 AND name < $5 || decode('80', 'hex')"),
};

/* So that a slow statement of one kind holds up none of another. */
typedef enum LineKind {
    LINE_OF_READS,
    LINE_OF_COMMITS,
    LINE_OF_LEASE,
    LINE_OF_GARBAGE,
    LINE_COUNT,
} LineKind;

typedef struct PostgresCatalog {
    Catalog catalog;
    Arena *arena; /* Holds this. */
    Budget *budget;
    int64_t lease_ms;
    Line lines[LINE_COUNT];
} PostgresCatalog;

MUST_CHECK static Status run(Catalog *catalog, LineKind line, Call *call) {
    return line_run(&((PostgresCatalog *)catalog)->lines[line], call);
}

static void add_ids(Call *call, IdList ids) {
    call_add_numbers(call, ids.items, ids.count, 0);
}

static CatalogRecord record_at(const Call *call, size_t row) {
    RecordKey key = {call_number(call, row, 0), (RecordKind)call_number(call, row, 1),
                     call_number(call, row, 2), call_number(call, row, 3), call_text(call, row, 4)};
    return (CatalogRecord){key, (int64_t)call_number(call, row, 5), call_bytes(call, row, 6)};
}

static Status look_up(Catalog *catalog, RecordMatch match, const CatalogRecord *pattern,
                      CatalogVisitor visit, void *context) {
    CLEANUP(arena_cleanup) Arena *arena = arena_create(NULL);
    const RecordKey *key = &pattern->key;
    Call call = {LOOK_UPS[match], .arena = arena};
    call_add_number(&call, key->owner_id);
    call_add_number(&call, key->kind);
    call_add_number(&call, key->id);
    call_add_number(&call, key->version);
    call_add_bytes(&call, bytes_of(key->name != NULL ? key->name : ""));
    call_add_number(&call, (uint64_t)pattern->expires_us);
    TRY(run(catalog, LINE_OF_READS, &call));
    for (size_t row = 0; row < call_row_count(&call); row++) {
        CatalogRecord record = record_at(&call, row);
        TRY(visit(context, &record));
    }
    return OK;
}

/* Bodies are sent once, in the form that the log keeps, and `fields` says where they lie. */
static void encode_change(const CatalogChange *change, Output *names, Output *log,
                          uint64_t *fields) {
    const CatalogRecord *record = &change->record;
    Bytes name = bytes_of(record->key.name != NULL ? record->key.name : "");
    output_bytes(names, name);
    change_encode(log, change);
    uint64_t row[CHANGE_FIELD_COUNT] = {change->removes ? 1 + change->match : 0,
                                        change->must_match,
                                        record->key.owner_id,
                                        record->key.kind,
                                        record->key.id,
                                        record->key.version,
                                        (uint64_t)record->expires_us,
                                        names->buffer.size - name.length,
                                        name.length,
                                        log->buffer.size - record->body.length,
                                        record->body.length};
    memcpy(fields, row, sizeof row);
}

static Status commit(Catalog *catalog, CatalogCommit *batch) {
    Budget *budget = ((PostgresCatalog *)catalog)->budget;
    CLEANUP(arena_cleanup) Arena *arena = arena_create(budget);
    CLEANUP(output_free) Output names = {.buffer.budget = budget};
    CLEANUP(output_free) Output log = {.buffer.budget = budget};
    size_t field_count = batch->changes.count * CHANGE_FIELD_COUNT;
    uint64_t *fields = ARENA_ARRAY(arena, uint64_t, field_count);
    for (size_t index = 0; index < batch->changes.count; index++) {
        encode_change(&batch->changes.items[index], &names, &log,
                      fields + (index * CHANGE_FIELD_COUNT));
    }
    TRY(names.status);
    TRY(log.status);
    if (log.buffer.size + (field_count * sizeof *fields) > COMMIT_BYTES_MAX) {
        return fail(ER_OUT_OF_RESOURCES, "A commit may change at most %d MB of the catalog",
                    COMMIT_BYTES_MAX >> 20);
    }
    Call call = {"SELECT dory.commit($1, $2, $3, $4, $5, $6)", .arena = arena};
    call_add_number(&call, batch->node_id);
    call_add_numbers(&call, fields, field_count, CHANGE_FIELD_COUNT);
    call_add_bytes(&call, buffer_bytes(&names.buffer));
    call_add_bytes(&call, buffer_bytes(&log.buffer));
    add_ids(&call, batch->dead_files);
    call_add_number(&call, batch->last_id);
    Status status = run(catalog, LINE_OF_COMMITS, &call);
    batch->position = status == OK ? call_number(&call, 0, 0) : 0;
    return status == ER_FOREIGN_SOURCE && call.was_sent
               ? fail(status, "%s. The commit may or may not have happened", status_message())
               : status;
}

static void hang_up_all(PostgresCatalog *catalog) {
    for (LineKind kind = 0; kind < LINE_COUNT; kind++) {
        line_hang_up(&catalog->lines[kind]);
    }
}

static void close_catalog(Catalog *base) {
    PostgresCatalog *catalog = (PostgresCatalog *)base;
    hang_up_all(catalog);
    arena_destroy(catalog->arena);
}

MUST_CHECK static Status install(Catalog *catalog) {
    CLEANUP(arena_cleanup) Arena *arena = arena_create(NULL);
    Call call = {arena_printf(arena, INSTALL_SQL, postgres_schema), .arena = arena};
    TRY(run(catalog, LINE_OF_READS, &call));
    call = (Call){"SELECT format FROM dory.cluster", .arena = arena};
    TRY(run(catalog, LINE_OF_READS, &call));
    uint64_t version = call_number(&call, 0, 0);
    return version == CATALOG_VERSION ? OK
                                      : fail(ER_TABLE_CORRUPT,
                                             "The catalog in PostgreSQL has format version %" PRIu64
                                             ", and this build reads only %d",
                                             version, CATALOG_VERSION);
}

Status catalog_open_postgres(const char *url, int64_t lease_ms, Budget *budget, Catalog **out) {
    static const CatalogBackEnd back_end = {
        .commit = commit, .look_up = look_up, .close = close_catalog};
    Arena *arena = arena_create(NULL);
    PostgresCatalog *catalog = ARENA_NEW(arena, PostgresCatalog);
    *catalog = (PostgresCatalog){{&back_end}, arena, budget, .lease_ms = lease_ms};
    for (LineKind kind = 0; kind < LINE_COUNT; kind++) {
        bool may_be_long = kind == LINE_OF_COMMITS || kind == LINE_OF_GARBAGE;
        catalog->lines[kind].url = arena_text(arena, bytes_of(url));
        catalog->lines[kind].timeout_ms =
            GREATER(lease_ms, may_be_long ? LONG_TIMEOUT_MS : LEAST_TIMEOUT_MS);
    }
    Status status = install(&catalog->catalog);
    if (status != OK) {
        close_catalog(&catalog->catalog);
        return status;
    }
    *out = &catalog->catalog;
    return OK;
}

Status shared_join(Catalog *base, uint64_t former_id, Arena *arena, Membership *out) {
    PostgresCatalog *catalog = (PostgresCatalog *)base;
    /* Whatever ended the former id has likely broken the lines that have not yet noticed. */
    for (LineKind kind = 0; former_id != 0 && kind < LINE_OF_GARBAGE; kind++) {
        line_hang_up(&catalog->lines[kind]);
    }
    Call call = {"SELECT * FROM dory.join($1, $2, $3)", .arena = arena};
    call_add_number(&call, former_id);
    call_add_number(&call, (uint64_t)catalog->lease_ms);
    call_add_number(&call, NODES_MAX);
    TRY(run(base, LINE_OF_READS, &call));
    *out = (Membership){.node_id = call_number(&call, 0, 0),
                        .slot = (uint32_t)call_number(&call, 0, 1),
                        .was_evicted = call_number(&call, 0, 2) != 0,
                        .cluster_name = call_text(&call, 0, 3),
                        .is_cluster_new = call_number(&call, 0, 4) == 0};
    return OK;
}

Status shared_claim_storage(Catalog *catalog, const char *place) {
    CLEANUP(arena_cleanup) Arena *arena = arena_create(NULL);
    Call call = {"UPDATE dory.cluster SET storage = coalesce(storage, convert_from($1, 'UTF8'))"
                 " RETURNING convert_to(storage, 'UTF8')",
                 .arena = arena};
    call_add_bytes(&call, bytes_of(place));
    TRY(run(catalog, LINE_OF_READS, &call));
    const char *claimed = call_text(&call, 0, 0);
    return strcmp(claimed, place) == 0
               ? OK
               : fail(ER_WRONG_ARGUMENTS, "The storage is not this catalog's, which is '%s'",
                      claimed);
}

void shared_hurry(Catalog *catalog) {
    for (LineKind kind = 0; kind < LINE_COUNT; kind++) {
        ((PostgresCatalog *)catalog)->lines[kind].timeout_ms = HURRIED_TIMEOUT_MS;
    }
}

Status shared_leave(Catalog *catalog, uint64_t node_id) {
    CLEANUP(arena_cleanup) Arena *arena = arena_create(NULL);
    Call call = {"DELETE FROM dory.nodes WHERE id = $1 RETURNING nextval('dory.departures')",
                 .arena = arena};
    call_add_number(&call, node_id);
    return run(catalog, LINE_OF_READS, &call);
}

Status shared_beat(Catalog *catalog, const Heartbeat *heartbeat, uint64_t *departures) {
    CLEANUP(arena_cleanup) Arena *arena = arena_create(NULL);
    const NodeAddress *address = &heartbeat->address;
    uint64_t ports[] = {address->mysql_port, address->http_port};
    Call call = {"SELECT dory.beat($1, $2, $3, encode($4, 'escape'), $5, '" DORY_VERSION "')",
                 .arena = arena};
    call_add_number(&call, heartbeat->node_id);
    call_add_number(&call, heartbeat->position);
    add_ids(&call, heartbeat->pinned);
    call_add_bytes(&call, bytes_of(address->host));
    call_add_numbers(&call, ports, COUNT_OF(ports), 0);
    TRY(run(catalog, LINE_OF_LEASE, &call));
    *departures = call_number(&call, 0, 0);
    return OK;
}

Status shared_list_nodes(Catalog *catalog, uint32_t lock_kind, Arena *arena, NodeList *out) {
    Call call = {"SELECT id, slot, host, ports[1], ports[2], version,"
                 " (extract(epoch FROM started) * 1e6)::bigint,"
                 " (extract(epoch FROM heard) * 1e6)::bigint, position,"
                 " (heard + lease > now())::int::bigint,"
                 " (SELECT count(*) FROM dory.locks WHERE kind = $1 AND holder = n.id)"
                 " FROM dory.nodes n WHERE ports[1] > 0 ORDER BY slot",
                 .arena = arena};
    call_add_number(&call, lock_kind);
    TRY(run(catalog, LINE_OF_READS, &call));
    for (size_t row = 0; row < call_row_count(&call); row++) {
        NodeFacts node = {.id = call_number(&call, row, 0),
                          .slot = (uint32_t)call_number(&call, row, 1),
                          .address = {.host = call_text(&call, row, 2),
                                      .mysql_port = (uint16_t)call_number(&call, row, 3),
                                      .http_port = (uint16_t)call_number(&call, row, 4)},
                          .version = call_text(&call, row, 5),
                          .started_us = (int64_t)call_number(&call, row, 6),
                          .heard_us = (int64_t)call_number(&call, row, 7),
                          .position = call_number(&call, row, 8),
                          .is_alive = call_number(&call, row, 9) != 0,
                          .holds_lock = call_number(&call, row, 10) != 0};
        LIST_PUSH(arena, out, node);
    }
    return OK;
}

MUST_CHECK static Status decode_changes(Bytes stored, Arena *arena, ChangeList *out) {
    Reader reader = reader_over(stored.data, stored.length);
    while (!reader.overrun && reader_remaining(&reader) > 0) {
        LIST_PUSH(arena, out, change_decode(&reader, arena));
    }
    return reader.overrun ? fail(ER_TABLE_CORRUPT, "The log in the catalog is damaged") : OK;
}

Status shared_read(Catalog *catalog, const NewsRequest *request, Arena *arena, News *out) {
    Call call = {"SELECT * FROM dory.read($1, $2, $3 <> 0, $4)", .arena = arena};
    call_add_number(&call, request->node_id);
    call_add_number(&call, request->position);
    call_add_number(&call, request->wants_names);
    add_ids(&call, request->owners);
    /* Reading everything may take long, and no commit can be made meanwhile. */
    TRY(run(catalog, request->wants_names ? LINE_OF_COMMITS : LINE_OF_READS, &call));
    *out = (News){0};
    for (size_t row = 0; row < call_row_count(&call); row++) {
        CatalogRecord record = record_at(&call, row);
        uint64_t part = call_number(&call, row, PART_COLUMN);
        if (part == PART_HEAD) {
            out->position = record.key.version;
            out->own_position = record.key.owner_id;
            out->last_id = record.key.id;
        } else if (part == PART_LOG) {
            TRY(decode_changes(record.body, arena, &out->changes));
        } else {
            LIST_PUSH(arena, part == PART_NAMES ? &out->names : &out->owned, {.record = record});
        }
    }
    return OK;
}

static void add_lock(Call *call, SharedLock lock) {
    call_add_number(call, lock.node_id);
    call_add_number(call, lock.kind);
    call_add_number(call, lock.id);
}

Status shared_lock(Catalog *catalog, SharedLock lock, bool will_retry, bool *is_taken) {
    CLEANUP(arena_cleanup) Arena *arena = arena_create(NULL);
    Call call = {"SELECT dory.lock($1, $2, $3, $4 <> 0)", .arena = arena};
    add_lock(&call, lock);
    call_add_number(&call, will_retry);
    TRY(run(catalog, LINE_OF_READS, &call));
    *is_taken = call_number(&call, 0, 0) != 0;
    return OK;
}

Status shared_unlock(Catalog *catalog, SharedLock lock) {
    CLEANUP(arena_cleanup) Arena *arena = arena_create(NULL);
    Call call = {"SELECT dory.unlock($1, $2, $3)", .arena = arena};
    add_lock(&call, lock);
    return run(catalog, LINE_OF_READS, &call);
}

Status shared_take_numbers(Catalog *catalog, uint64_t table_id, int64_t least, size_t count,
                           int64_t *first) {
    CLEANUP(arena_cleanup) Arena *arena = arena_create(NULL);
    Call call = {"SELECT * FROM dory.take_numbers($1, $2, $3)", .arena = arena};
    call_add_number(&call, table_id);
    call_add_number(&call, (uint64_t)least);
    call_add_number(&call, count);
    TRY(run(catalog, LINE_OF_READS, &call));
    if (call_row_count(&call) == 0) {
        return fail(ER_OUT_OF_RANGE, "The AUTO_INCREMENT column has no numbers left");
    }
    *first = (int64_t)call_number(&call, 0, 0);
    return OK;
}

Status shared_list_garbage(Catalog *catalog, int64_t grace_ms, Arena *arena, IdList *out) {
    Call call = {"SELECT * FROM dory.list_garbage($1)", .arena = arena};
    call_add_number(&call, (uint64_t)grace_ms);
    TRY(run(catalog, LINE_OF_GARBAGE, &call));
    for (size_t row = 0; row < call_row_count(&call); row++) {
        LIST_PUSH(arena, out, call_number(&call, row, 0));
    }
    return OK;
}

Status shared_forget_garbage(Catalog *catalog, IdList removed) {
    CLEANUP(arena_cleanup) Arena *arena = arena_create(NULL);
    Call call = {"DELETE FROM dory.dead_files WHERE id = ANY ($1)", .arena = arena};
    add_ids(&call, removed);
    return run(catalog, LINE_OF_GARBAGE, &call);
}

Status shared_mark_orphans(Catalog *catalog, IdList files) {
    CLEANUP(arena_cleanup) Arena *arena = arena_create(NULL);
    Call call = {"SELECT dory.mark_orphans($1, $2)", .arena = arena};
    add_ids(&call, files);
    call_add_number(&call, SEGMENT_COUNT_BITS);
    return run(catalog, LINE_OF_GARBAGE, &call);
}
