/* A result set as JSON: `"meta": [{"name", "type"}...], "data": [[value...]...]`. */
#pragma once
#include "base/status.h"
#include "base/text.h"
#include "plan/plan.h"
#include "vector/vector.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum {
    ANSWER_BYTES_MAX = 64 << 20
};

typedef struct JsonResult {
    Text *json; /* It takes no more rows once it has ANSWER_BYTES_MAX. */
    uint64_t rows_max;
    /* Types are spelled in full, and values are strings: JavaScript would round a long number. */
    bool is_verbatim;

    const ResultColumn *columns; /* NULL unless a result set is under way. */
    uint64_t row_count;
    bool is_cut; /* Rows have been left out, for either limit. */
} JsonResult;

/* `columns` lasts until the end. */
void json_result_begin(JsonResult *result, const ResultColumn *columns, size_t column_count);
MUST_CHECK Status json_result_add(JsonResult *result, const Batch *batch);
void json_result_end(JsonResult *result);
