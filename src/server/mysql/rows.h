/* Rows as a client is sent them. */
#pragma once
#include "base/status.h"
#include "plan/plan.h"
#include "server/mysql/wire.h"
#include "vector/vector.h"

typedef enum RowFormat {
    ROWS_AS_TEXT,
    ROWS_IN_BINARY, /* For prepared statements. */
} RowFormat;

MUST_CHECK Status reply_rows(Wire *wire, RowFormat format, const ResultColumn *columns,
                             const Batch *batch);
