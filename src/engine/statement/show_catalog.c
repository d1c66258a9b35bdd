/* The SHOW statements about databases and tables. */
#include "base/arena.h"
#include "base/query.h"
#include "base/status.h"
#include "catalog/schema.h"
#include "engine/statement/definition_text.h"
#include "engine/statement/listing.h"
#include "engine/statement/show.h"
#include "engine/statement/statement.h"
#include "sql/ast.h"
#include "sql/ast_statement.h"
#include "table/store.h"
#include "types/type.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define COLLATION "utf8mb4_0900_bin"

enum {
    /* How many columns of SHOW TABLE STATUS lie between Data_length and Collation. */
    UNKNOWN_STATUS_COLUMNS = 7
};

static Arena *arena_of(const Listing *listing) {
    return listing->statement->query->arena;
}

Status show_databases(const AstShow *show, Listing *listing) {
    (void)show;
    NameList names = {0};
    TRY(store_list_databases(listing->statement->store, arena_of(listing), &names));
    LIST_EACH (name, &names) {
        listing_add(listing, *name);
    }
    return OK;
}

Status show_create_database(const AstShow *show, Listing *listing) {
    TRY(store_check_database(listing->statement->store, show->database));
    listing_add(listing, show->database);
    listing_add(listing, database_definition(arena_of(listing), show->database));
    return OK;
}

Status show_tables(const AstShow *show, Listing *listing) {
    const char *database = NULL;
    TRY(statement_database(listing->statement, show->database, &database));
    NameList names = {0};
    TRY(store_list_tables(listing->statement->store, database, arena_of(listing), &names));
    listing_add_column(listing, arena_printf(arena_of(listing), "Tables_in_%s", database));
    if (show->is_full) {
        listing_add_column(listing, "Table_type");
    }
    LIST_EACH (name, &names) {
        listing_add(listing, *name);
        if (show->is_full) {
            listing_add(listing, "BASE TABLE");
        }
    }
    return OK;
}

/* Adds a row for the named table, or else for each one of the database that still exists. */
MUST_CHECK static Status list_each_table(const AstShow *show, Listing *listing,
                                         void (*add_row)(Listing *, const PinnedTable *)) {
    Statement *statement = listing->statement;
    const char *database = NULL;
    TRY(statement_database(statement, show->database, &database));
    NameList names = {0};
    if (show->table != NULL) {
        LIST_PUSH(arena_of(listing), &names, show->table);
    } else {
        TRY(store_list_tables(statement->store, database, arena_of(listing), &names));
    }
    LIST_EACH (name, &names) {
        PinnedTable table;
        Status status = statement_pin(statement, (AstTableName){database, *name}, &table);
        if (status != ER_NO_SUCH_TABLE) {
            TRY(status);
            add_row(listing, &table);
        }
    }
    return OK;
}

static void add_status_row(Listing *listing, const PinnedTable *table) {
    uint64_t row_count = snapshot_row_count(table->snapshot);
    uint64_t stored_bytes = snapshot_stored_bytes(table->snapshot);
    const char *comment = snapshot_schema(table->snapshot)->comment;
    listing_add(listing, table->name);
    listing_add(listing, "OLAP");
    listing_add(listing, NULL);
    listing_add(listing, NULL);
    listing_add_number(listing, row_count);
    listing_add_number(listing, stored_bytes / GREATER(row_count, 1));
    listing_add_number(listing, stored_bytes);
    for (size_t index = 0; index < UNKNOWN_STATUS_COLUMNS; index++) {
        listing_add(listing, NULL);
    }
    listing_add(listing, COLLATION);
    listing_add(listing, NULL);
    listing_add(listing, NULL);
    listing_add(listing, comment != NULL ? comment : "");
}

Status show_table_status(const AstShow *show, Listing *listing) {
    return list_each_table(show, listing, add_status_row);
}

static void add_data_row(Listing *listing, const PinnedTable *table) {
    static const char *const units[] = {"B", "KB", "MB", "GB", "TB"};
    uint64_t stored_bytes = snapshot_stored_bytes(table->snapshot);
    double size = (double)stored_bytes;
    size_t unit = 0;
    for (; size >= 1024 && unit + 1 < COUNT_OF(units); unit++) {
        size /= 1024;
    }
    listing_add(listing, table->name);
    listing_add(listing, arena_printf(arena_of(listing), "%.3f %s", size, units[unit]));
    listing_add_number(listing, snapshot_row_count(table->snapshot));
    listing_add_number(listing, stored_bytes);
}

Status show_data(const AstShow *show, Listing *listing) {
    return list_each_table(show, listing, add_data_row);
}

static void add_definition_row(Listing *listing, const PinnedTable *table) {
    listing_add(listing, table->name);
    listing_add(listing,
                table_definition(arena_of(listing), table->name, snapshot_schema(table->snapshot)));
}

Status show_create_table(const AstShow *show, Listing *listing) {
    return list_each_table(show, listing, add_definition_row);
}

/* Doris words DESC in its own way, and SHOW COLUMNS as MySQL's drivers expect. */
static void add_column_row(const AstShow *show, Listing *listing, const ColumnDef *column,
                           bool is_key) {
    static const char *const nullable_words[2][2] = {{"NO", "YES"}, {"No", "Yes"}};
    static const char *const key_words[2][2] = {{"NO", "YES"}, {"false", "true"}};
    listing_add(listing, column->name);
    listing_add(listing, type_name(column->type, arena_of(listing)));
    if (show->is_full) {
        listing_add(listing, type_is_text(column->type) ? COLLATION : NULL);
    }
    listing_add(listing, nullable_words[show->is_describe][column->is_nullable]);
    listing_add(listing, key_words[show->is_describe][is_key]);
    listing_add(listing, column_default_text(column));
    listing_add(listing, is_key ? "" : "NONE");
    if (show->is_full) {
        listing_add(listing, "");
        listing_add(listing, column->comment != NULL ? column->comment : "");
    }
}

Status show_columns(const AstShow *show, Listing *listing) {
    PinnedTable table;
    TRY(statement_pin(listing->statement, (AstTableName){show->database, show->table}, &table));
    const TableSchema *schema = snapshot_schema(table.snapshot);
    for (size_t index = 0; index < schema->column_count; index++) {
        add_column_row(show, listing, &schema->columns[index], index < schema->key_count);
    }
    return OK;
}
