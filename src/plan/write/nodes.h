/* The two kinds of plan node that only writes have. */
#pragma once
#include "catalog/schema.h"
#include "expr/expr.h"
#include "table/writer.h"

#include <stdbool.h>
#include <stdint.h>

/* Rows that break the schema (NULL in NOT NULL, a string too long) fail the plan, unless: */
typedef struct WritePolicy {
    bool cuts_long_strings;
    bool drops_bad_rows;
} WritePolicy;

typedef struct ValidatePlan {
    ColumnList sources; /* Outputs of the child. */
    ColumnList results; /* The columns that it defines. */
} ValidatePlan;

/* The executor does not commit. */
typedef struct WritePlan {
    TableWriter *writer;
    const TableSchema *schema;
    ColumnList sources; /* For each column of the schema, an output of the child, of its type. */
    WritePolicy policy;
    uint64_t written_rows; /* Filled in by the executor, as is the next. */
    uint64_t dropped_rows;
} WritePlan;
