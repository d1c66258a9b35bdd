/* The body of the entry is the two times, in decimal, with a space between. */
#include "engine/define/alter/history.h"

#include "base/arena.h"
#include "base/bytes.h"
#include "base/clock.h"
#include "base/query.h"
#include "base/status.h"
#include "engine/statement/statement.h"
#include "table/entries.h"
#include "table/store.h"

#include <inttypes.h>
#include <stddef.h>
#include <stdlib.h>

MUST_CHECK static Status record(Statement *statement, TableName name) {
    Query *query = statement->query;
    Snapshot *table = NULL;
    TRY(store_pin(statement->store, query, name, &table));
    const char *times =
        arena_printf(query->arena, "%" PRId64 " %" PRId64, query->started_wall_us, clock_wall_us());
    Entry entry = {.kind = ENTRY_SCHEMA_CHANGE,
                   .owner_id = snapshot_table_id(table),
                   .name = "latest",
                   .body = bytes_of(times)};
    return store_put_entries(statement->store, &entry, 1);
}

void schema_change_record(Statement *statement, TableName name) {
    Status status = record(statement, name);
    if (status != OK) {
        statement_warn(statement, status, "The change is made, but will not be listed: %s",
                       status_message());
    }
}

Status schema_change_find(Statement *statement, const Snapshot *table, SchemaChange *out) {
    Arena *arena = statement->query->arena;
    EntryList entries = {0};
    TRY(store_list_entries(statement->store, ENTRY_SCHEMA_CHANGE, snapshot_table_id(table), arena,
                           &entries));
    if (entries.count > 0) {
        char *next = arena_text(arena, entries.items[0].body);
        out->started_us = strtoll(next, &next, 10);
        out->finished_us = strtoll(next, NULL, 10);
    }
    return OK;
}
