/* The ways in which a result set is written to standard output. */
#pragma once
#include "base/arena.h"
#include "base/bytes.h"
#include "base/status.h"
#include "plan/plan.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>

typedef struct ShownCell {
    Bytes text; /* "NULL" for a NULL. */
    bool is_null;
} ShownCell;

/* One result set, as it is being written. */
typedef struct Sheet {
    Arena *arena;
    const ResultColumn *columns;
    size_t column_count;
    const ShownCell *heading;
    uint64_t row_count; /* Before the one in hand. */
    bool is_holding;    /* The format has kept back every row so far. */
    void *state;        /* The format's own. */
} Sheet;

typedef struct Format {
    const char *name;
    bool is_for_people;          /* Counts and times are printed with it. */
    bool needs_utf8;             /* It has no way to write other bytes. */
    void (*begin)(Sheet *sheet); /* Optional, as is `end`. Writes only whole lines. */
    void (*row)(Sheet *sheet, const ShownCell *cells);
    void (*end)(Sheet *sheet);
} Format;

extern const Format table_format;
extern const Format vertical_format;
extern const Format tsv_format;

MUST_CHECK Status format_find(const char *name, const Format **out);

/* Prints text that may quote stored values as a table shows its cells, line breaks included. */
void print_escaped(const char *text, FILE *out);
/* Prints this thread's message, on a line of standard error. */
void print_error(Status status);
