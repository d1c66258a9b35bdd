/* The file that says what a backup holds. */
#include "base/arena.h"
#include "base/buffer.h"
#include "base/bytes.h"
#include "base/query.h"
#include "base/status.h"
#include "io/codec.h"
#include "io/output.h"
#include "io/shelf.h"
#include "table/archive/archive.h"
#include "table/snapshot/builder.h"
#include "table/snapshot/records.h"
#include "table/snapshot/snapshot.h"
#include "table/store.h"
#include "table/store_state.h"

#include <stddef.h>
#include <stdint.h>

enum {
    MANIFEST_MAGIC = 0x4b414244, /* "DBAK" */
    MANIFEST_VERSION = 1,
};

MUST_CHECK static Status write_table(Output *output, const ArchivedTable *table) {
    CLEANUP(output_free) Output records = {.buffer.budget = output->buffer.budget};
    TRY(snapshot_encode(table->snapshot, &records));
    output_counted(output, bytes_of(table->name));
    output_varint(output, snapshot_table_id(table->snapshot));
    output_signed(output, table->next_number);
    output_counted(output, buffer_bytes(&records.buffer));
    return output->status;
}

Status archive_write_manifest(const Archive *archive, const Query *query, const Shelf *shelf,
                              const char *name) {
    CLEANUP(output_free) Output output = {.buffer.budget = query->budget};
    output_u32le(&output, MANIFEST_MAGIC);
    output_u32le(&output, MANIFEST_VERSION);
    output_counted(&output, bytes_of(archive->database));
    output_u8(&output, archive->lacks_rows);
    LIST_EACH (table, &archive->tables) {
        TRY(query_check_cancelled(query));
        TRY(write_table(&output, table));
    }
    output_u64le(&output, checksum_bytes(buffer_bytes(&output.buffer), 0));
    TRY(output.status);
    CLEANUP(new_file_close) NewFile *file = NULL;
    TRY(shelf->create(shelf, name, &file));
    TRY(shelf->append(file, buffer_bytes(&output.buffer)));
    TRY(shelf->finish(file));
    return shelf->sync_names(shelf);
}

MUST_CHECK static Status read_table(Store *store, Arena *arena, Reader *reader, Archive *out) {
    ArchivedTable table = {.name = arena_text(arena, reader_counted(reader))};
    uint64_t id = reader_varint(reader);
    table.next_number = reader_signed(reader);
    Bytes records = reader_counted(reader);
    if (reader->overrun) {
        return fail(ER_TABLE_CORRUPT, "it ends within a table");
    }
    CLEANUP(arena_cleanup) Arena *scratch = arena_create(arena_budget(arena));
    SnapshotBuilder *builder = snapshot_builder_open(&store->home, id, table.name, NULL, scratch);
    BuiltSnapshot built;
    TRY(snapshot_builder_decode(builder, records));
    TRY(snapshot_builder_finish(builder, &built));
    table.snapshot = snapshot_pin(built.snapshot, arena);
    LIST_PUSH(arena, &out->tables, table);
    return OK;
}

MUST_CHECK static Status read_contents(Store *store, Query *query, Bytes bytes, Archive *out) {
    Reader reader = reader_over(bytes.data, bytes.length - LESSER(bytes.length, sizeof(uint64_t)));
    if (reader_u32le(&reader) != MANIFEST_MAGIC) {
        return fail(ER_TABLE_CORRUPT, "it is not a backup that Dory has made");
    }
    uint32_t version = reader_u32le(&reader);
    if (version != MANIFEST_VERSION) {
        return fail(ER_TABLE_CORRUPT, "it claims format version %u, and this build reads only %d",
                    version, MANIFEST_VERSION);
    }
    if (checksum_bytes(reader.bytes, 0) != load_u64(bytes.data + reader.bytes.length)) {
        return fail(ER_TABLE_CORRUPT, "its checksum is wrong");
    }
    *out = (Archive){.database = arena_text(query->arena, reader_counted(&reader))};
    out->lacks_rows = reader_u8(&reader) != 0;
    while (reader_remaining(&reader) > 0) {
        TRY(query_check(query));
        TRY(read_table(store, query->arena, &reader, out));
    }
    return OK;
}

Status archive_read_manifest(Store *store, Query *query, const Shelf *shelf, const char *name,
                             Archive *out) {
    ShelvedFile file = {.shelf = shelf, .name = name};
    CLEANUP(buffer_free) Buffer bytes = {.budget = query->budget};
    TRY(shelf->measure(shelf, name, &file.size_bytes));
    TRY(buffer_resize(&bytes, file.size_bytes));
    TRY(shelf->read(&file, 0, bytes.size, bytes.data, &bytes.size));
    Status status = read_contents(store, query, buffer_bytes(&bytes), out);
    return status == ER_TABLE_CORRUPT
               ? fail(status, "'%s/%s' cannot be used: %s", shelf->place, name, status_message())
               : status;
}
