/* A bit for each sorted row, which can be counted and searched from any place. */
#pragma once
#include "base/status.h"
#include "exec/flow/operator.h"

#include <stddef.h>
#include <stdint.h>

typedef struct Marks {
    size_t row_count;
    size_t page_count;
    uint64_t *words;
    size_t *counts_before; /* For each page, and for the end. */
} Marks;

/* They last as long as the operator. */
MUST_CHECK Status marks_open(Operator *op, size_t row_count, Marks *out);
/* `flags` has a 0 or a 1 for each row of the page. Slots may set different pages at once. */
void marks_set_page(const Marks *marks, size_t page, const uint8_t *flags);
/* Once every page is set, and before any of the rest. */
void marks_seal(const Marks *marks);

/* How many rows before `row` are marked. */
size_t marks_before(const Marks *marks, size_t row);
/* The marked row with so many others before it; past the last, the count of rows. */
size_t marks_find(const Marks *marks, size_t number);
/* Where marks begin runs, and row 0 has one: the run [start, end) of each row of a page. */
void marks_runs(const Marks *marks, size_t page, size_t *starts, size_t *ends);
