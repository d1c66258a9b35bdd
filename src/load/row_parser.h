/* One thread's way from chunks of text to typed columns. Rows that the table would not take are
 * dropped here, while their line and their text are still known. */
#pragma once
#include "base/budget.h"
#include "base/buffer.h"
#include "base/status.h"
#include "catalog/schema.h"
#include "format/csv_splitter.h"
#include "load/options.h"
#include "load/quality.h"
#include "types/packed/items.h"
#include "vector/column.h"

#include <stddef.h>

/* What all parsers of a load share. */
typedef struct RowRules {
    const LoadOptions *options;
    const char *time_zone;
    size_t column_count;
    const ColumnDef *columns;      /* The fields that are needed. */
    const size_t *fields;          /* For each, its place in a record. */
    const char *const *type_names; /* Likewise, for messages. */
} RowRules;

typedef struct RowParser {
    const RowRules *rules;
    LoadQuality *quality;
    CsvSplitter splitter;
    Column *columns; /* The good rows of the last window. They borrow from its text. */
    size_t row_count;
    Buffer verdicts; /* A byte for each row of the window, which is 1 while it is good. */
    size_t bad_count;
    Buffer rows; /* A list of rows, for each step to use as it likes. */
    Packer packer;
} RowParser;

RowParser row_parser_create(const RowRules *rules, LoadQuality *quality, Budget *budget);
void row_parser_free(RowParser *parser);
/* Parses the splitter's next window, which may give no rows. */
MUST_CHECK Status row_parser_next(RowParser *parser);
