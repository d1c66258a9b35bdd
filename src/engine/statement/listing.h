/* A small table that is built in memory, as for SHOW. */
#pragma once
#include "base/arena.h"
#include "base/status.h"
#include "catalog/schema.h"
#include "connector/connector.h"
#include "engine/statement/statement.h"
#include "sql/ast.h"
#include "types/value.h"

#include <stddef.h>
#include <stdint.h>

typedef struct Listing {
    Statement *statement;
    LIST(ColumnDef) columns;
    LIST(Value) cells;
    size_t next_column; /* Where the search for a name starts. */
} Listing;

/* `heading` lists the names of the columns, with commas between. A `#` before one makes it BIGINT
 * and a `@` makes it DATETIME; the others are text. */
Listing listing_create(Statement *statement, const char *heading);
size_t listing_row_count(const Listing *listing);

/* Text is borrowed, and may be NULL. */

/* Fills the next cell, row by row. */
void listing_add(Listing *listing, const char *text);
/* Adds a row of NULLs, for the calls below to fill. They are quickest in the order of the columns.
 */
void listing_begin_row(Listing *listing);
void listing_set(Listing *listing, const char *column, const char *text);
void listing_set_number(Listing *listing, const char *column, uint64_t number);
/* Shown in the session's time zone. Zero leaves it NULL. */
void listing_set_time(Listing *listing, const char *column, int64_t utc_us);
/* Sets it in every row from `first_row` on. */
void listing_set_from(Listing *listing, size_t first_row, const char *column, const char *text);

const Relation *listing_relation(const Listing *listing);
/* Sends it as the statement's result. `condition` may be NULL. */
MUST_CHECK Status listing_answer(const Listing *listing, const AstExpr *condition);
