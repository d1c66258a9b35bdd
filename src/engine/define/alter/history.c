#include "engine/define/alter/history.h"

/* The body of the entry is the two times, in decimal, with a space between. */
MUST_CHECK static Status record(Statement *statement, TableName name) {
    const Query *query = statement->query;
    const char *times = arena_printf(query->arena, "%" PRId64 " %" PRId64, query->started_wall_us,
                                     clock_wall_us());
    Entry entry = {.kind = ENTRY_SCHEMA_CHANGE, .name = name.name, .body = bytes_of(times)};
    TRY(store_find_database(statement->store, name.database, &entry.owner_id));
    return store_put_entries(statement->store, &entry, 1);
}

void schema_change_record(Statement *statement, TableName name) {
    Status status = record(statement, name);
    if (status != OK) {
        statement_warn(statement, status, "The change is made, but will not be listed: %s",
                       status_message());
    }
}

Status schema_changes_list(Statement *statement, const char *database, SchemaChangeList *out) {
    Arena *arena = statement->query->arena;
    uint64_t database_id = 0;
    EntryList entries = {0};
    TRY(store_find_database(statement->store, database, &database_id));
    TRY(store_list_entries(statement->store, ENTRY_SCHEMA_CHANGE, database_id, arena, &entries));
    LIST_EACH (entry, &entries) {
        char *next = arena_text(arena, entry->body);
        SchemaChange change = {.table = entry->name, .started_us = strtoll(next, &next, 10)};
        change.finished_us = strtoll(next, NULL, 10);
        LIST_PUSH(arena, out, change);
    }
    return OK;
}
