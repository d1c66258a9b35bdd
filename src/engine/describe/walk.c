#include "engine/describe/walk.h"

#include "base/arena.h"
#include "base/query.h"
#include "base/status.h"
#include "catalog/schema.h"
#include "engine/access/access.h"
#include "engine/describe/system_table.h"
#include "engine/statement/listing.h"
#include "engine/statement/statement.h"
#include "table/store.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdlib.h>
#include <string.h>

static int compare_names(const void *left, const void *right) {
    return strcmp(*(const char *const *)left, *(const char *const *)right);
}

static NameList sorted(NameList names) {
    if (names.count > 1) {
        qsort((void *)names.items, names.count, sizeof *names.items, compare_names);
    }
    return names;
}

static bool is_listed(const Walk *walk, const char *database, const char *table) {
    return access_sees(walk->statement->session, database, table) &&
           (walk->wants == NULL || walk->wants(walk->context, database, table));
}

MUST_CHECK static Status load(const Walk *walk, Subject *subject) {
    Statement *statement = walk->statement;
    TableName name = {.database = subject->database, .name = subject->table};
    if (!is_system_database(name.database)) {
        TRY(store_pin(statement->store, statement->query, name, &subject->snapshot));
        subject->schema = snapshot_schema(subject->snapshot);
        return OK;
    }
    const SystemTable *table = NULL;
    TRY(system_table_find(name, &table));
    Listing empty = listing_create(statement, table->heading);
    TableSchema *schema = ARENA_NEW(statement->query->arena, TableSchema);
    *schema = (TableSchema){.columns = empty.columns.items, .column_count = empty.columns.count};
    subject->schema = schema;
    return OK;
}

MUST_CHECK static Status list_tables(const Walk *walk, const char *database, NameList *out) {
    Arena *arena = walk->statement->query->arena;
    if (walk->show->table != NULL) {
        LIST_PUSH(arena, out, walk->show->table);
        return OK;
    }
    if (is_system_database(database)) {
        *out = sorted(system_table_names(arena, database));
        return OK;
    }
    Status status = store_list_tables(walk->statement->store, database, arena, out);
    return status == ER_BAD_DB && walk->show->database == NULL ? OK : status;
}

MUST_CHECK static Status walk_tables(const Walk *walk, const char *database) {
    NameList names = {0};
    TRY(list_tables(walk, database, &names));
    LIST_EACH (name, &names) {
        TRY(query_check(walk->statement->query));
        Subject subject = {.show = walk->show, .database = database, .table = *name};
        if (!is_listed(walk, database, *name)) {
            continue;
        }
        Status status = walk->level == FOR_EACH_TABLE ? load(walk, &subject) : OK;
        if ((status == ER_NO_SUCH_TABLE || status == ER_BAD_DB) && walk->show->table == NULL) {
            continue;
        }
        TRY(status);
        TRY(walk->visit(walk->context, &subject));
    }
    return OK;
}

MUST_CHECK static Status list_databases(const Walk *walk, NameList *out) {
    Store *store = walk->statement->store;
    Arena *arena = walk->statement->query->arena;
    const char *named = walk->show->database;
    if (named != NULL) {
        LIST_PUSH(arena, out, named);
        return is_system_database(named) ? OK : store_find_database(store, named, NULL);
    }
    NameList names = system_database_names(arena);
    NameList stored = store_list_databases(store, arena);
    LIST_EACH (name, &stored) {
        LIST_PUSH(arena, &names, *name);
    }
    *out = sorted(names);
    return OK;
}

Status walk_catalog(const Walk *walk) {
    if (walk->level == FOR_THE_SERVER) {
        return walk->visit(walk->context, &(Subject){.show = walk->show});
    }
    NameList names = {0};
    TRY(list_databases(walk, &names));
    LIST_EACH (name, &names) {
        TRY(query_check(walk->statement->query));
        if (!is_listed(walk, *name, NULL)) {
            continue;
        }
        TRY(walk->level == FOR_EACH_DATABASE
                ? walk->visit(walk->context, &(Subject){.show = walk->show, .database = *name})
                : walk_tables(walk, *name));
    }
    return OK;
}

Status walk_check_named(Statement *statement, const AstShow *show) {
    Walk walk = {.statement = statement, .show = show};
    NameList names = {0};
    if (show->database == NULL) {
        return OK;
    }
    TRY(list_databases(&walk, &names));
    Subject subject = {.database = show->database, .table = show->table};
    return show->table != NULL ? load(&walk, &subject) : OK;
}
