/* A small result that is built in memory, as for SHOW. It is answered by a plan like any other. */
#pragma once
#include "base/arena.h"
#include "base/status.h"
#include "catalog/schema.h"
#include "engine/statement/statement.h"
#include "sql/ast.h"
#include "types/value.h"

#include <stdint.h>

typedef struct Listing {
    Statement *statement;
    LIST(ColumnDef) columns;
    LIST(Value) cells;
} Listing;

/* `heading` lists the names of the columns, with commas between. A `#` before one makes it BIGINT;
 * the others are text. */
Listing listing_create(Statement *statement, const char *heading);
/* Adds a text column, before any cell. */
void listing_add_column(Listing *listing, const char *name);
/* These fill the next cell, row by row. Text is borrowed, and may be NULL. */
void listing_add(Listing *listing, const char *text);
void listing_add_number(Listing *listing, uint64_t number);
/* Fills the rest of a row that has been begun with NULLs. */
void listing_end_row(Listing *listing);
/* `condition` may be NULL. */
MUST_CHECK Status listing_answer(const Listing *listing, const AstExpr *condition);
