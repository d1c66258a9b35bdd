/* Finds the rows of a morsel that a scan wants. Its filters and hints become passes. Zone maps
 * settle those they can; ranges are tested on encoded data; the rest decode only the rows that are
 * left, in the order that has proved cheapest on this slot. */
#pragma once
#include "base/arena.h"
#include "base/status.h"
#include "connector/connector.h"
#include "exec/flow/operator.h"
#include "expr/expr.h"
#include "vector/column.h"

#include <stddef.h>

typedef struct Passes Passes;
typedef struct Sieve Sieve;

/* One slot's way to read the scan's columns. */
typedef struct ScanReader {
    const Connector *connector;
    Cursor *cursor;
    Column *scratch; /* One for each column. */
} ScanReader;

/* `columns` are those of the scan, in the order of its request. */
MUST_CHECK Status passes_create(Operator *op, const ColumnList *columns, Passes **out);
Sieve *sieve_create(Arena *arena, const Passes *passes, ScanReader reader);
/* Begins on the morsel that the cursor has just claimed. */
MUST_CHECK Status sieve_start(Sieve *sieve, size_t row_count);
/* The next batch of wanted rows. A count of zero ends the morsel. */
MUST_CHECK Status sieve_next(Sieve *sieve, RowSet *out);
