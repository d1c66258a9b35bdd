/* Runs a costly function of one DATE once for each day, since a great many rows share few days. The
 * answers cover a window of days, which widens when the rows seen have paid for it. A text result
 * is a dictionary vector. */
#include "base/arena.h"
#include "base/buffer.h"
#include "base/status.h"
#include "expr/evaluator/step.h"
#include "expr/expr.h"
#include "function/call.h"
#include "function/function.h"
#include "kernel/scalar/logic.h"
#include "kernel/select.h"
#include "types/calendar.h"
#include "types/string_view.h"
#include "types/type.h"
#include "vector/column.h"
#include "vector/vector.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum {
    WINDOW_DAYS_MAX = 1 << 15,
    WINDOW_MARGIN_DAYS = 32,
    ROWS_TO_PAY_A_DAY = 4,
};

typedef struct DayCache {
    size_t unspent_rows;
    bool has_failed; /* Some day raises an error, perhaps one that no row has. */
    int32_t first_day;
    Column answers; /* A row for each day of the window. */
    Dictionary dictionary;
    Column codes;
} DayCache;

static bool is_function_of_a_day(const Expr *expr) {
    if (expr->operand_count == 0 || expr->operands[0]->type.id != TYPE_DATE ||
        expr->function->is_cheap || expr->function->def->is_volatile ||
        expr->function->def->sees_nulls) {
        return false;
    }
    for (size_t index = 1; index < expr->operand_count; index++) {
        if (expr->operands[index]->kind != EXPR_CONSTANT) {
            return false;
        }
    }
    return true;
}

/* Returns false if a row lies outside the window. */
static bool find_codes(const DayCache *cache, const Vector *days, size_t row_count,
                       uint32_t *restrict codes) {
    const uint32_t *values = days->values;
    const uint8_t *nulls = days->nulls;
    uint32_t first_day = (uint32_t)cache->first_day;
    uint32_t highest = 0;
    for (size_t row = 0; row < row_count; row++) {
        codes[row] = (values[row] - first_day) & (nulls != NULL ? nulls[row] - 1U : UINT32_MAX);
        highest = GREATER(highest, codes[row]);
    }
    return highest < cache->answers.row_count;
}

static Status compute_window(DayCache *cache, Call call, Vector *argument, size_t day_count) {
    column_clear(&cache->answers);
    int32_t *days = (int32_t *)cache->codes.values.data;
    *argument = (Vector){.layout = LAYOUT_I32, .values = days};
    size_t most_rows = call.row_count;
    for (size_t done = 0; done < day_count; done += call.row_count) {
        call.row_count = LESSER(day_count - done, most_rows);
        for (size_t row = 0; row < call.row_count; row++) {
            days[row] = cache->first_day + (int32_t)(done + row);
        }
        Vector answers;
        TRY(call_run(&call, &answers));
        TRY(column_append(&cache->answers, &answers, NULL, call.row_count));
    }
    cache->dictionary = (Dictionary){
        .id = dictionary_new_id(),
        .count = (uint32_t)day_count,
        .entries = (const StringView *)cache->answers.values.data,
    };
    return OK;
}

/* Returns whether the window now holds the days of the call's rows. */
static bool widen_window(Step *step, DayCache *cache, const Call *call) {
    Vector days = step->arguments[0];
    int32_t low = DATE_HIGHEST;
    int32_t high = DATE_LOWEST;
    for (size_t row = 0; row < call->row_count; row++) {
        if (!vector_is_null(&days, row)) {
            low = LESSER(low, call_date(call, 0, row));
            high = GREATER(high, call_date(call, 0, row));
        }
    }
    low = GREATER(low - WINDOW_MARGIN_DAYS, DATE_LOWEST);
    high = LESSER(high + WINDOW_MARGIN_DAYS, DATE_HIGHEST);
    if (cache->answers.row_count > 0) {
        low = LESSER(low, cache->first_day);
        high = GREATER(high, cache->first_day + (int32_t)cache->answers.row_count - 1);
    }
    size_t day_count = (size_t)(high - low) + 1;
    if (low > high ||
        day_count > LESSER(cache->unspent_rows / ROWS_TO_PAY_A_DAY, WINDOW_DAYS_MAX)) {
        return false;
    }
    cache->unspent_rows -= day_count * ROWS_TO_PAY_A_DAY;
    cache->first_day = low;
    cache->has_failed = compute_window(cache, *call, &step->arguments[0], day_count) != OK;
    step->arguments[0] = days;
    return !cache->has_failed;
}

static Status answer(Step *step, DayCache *cache, size_t row_count) {
    const uint32_t *codes = (const uint32_t *)cache->codes.values.data;
    Vector answers = column_vector(&cache->answers);
    TRY(step_prepare(step, row_count));
    if (answers.layout == LAYOUT_STRING) {
        step->result.form = VECTOR_DICTIONARY;
        step->result.values = codes;
        step->result.dictionary = &cache->dictionary;
    } else {
        gather_values(answers.values, layout_bytes(answers.layout), codes, row_count,
                      step->output.values.data);
    }
    step->result.nulls = step->arguments[0].nulls;
    if (answers.nulls != NULL) {
        uint8_t *nulls = step->output.nulls.data;
        gather_values(answers.nulls, 1, codes, row_count, nulls);
        if (step->result.nulls != NULL) {
            logic_kernels()->unite(nulls, step->result.nulls, row_count, nulls);
        }
        step->result.nulls = nulls;
    }
    return OK;
}

Status run_by_day(Step *step, const Call *call, bool *is_done) {
    *is_done = false;
    if (!is_function_of_a_day(step->expr)) {
        return OK;
    }
    DayCache *cache = step->prepared;
    if (cache == NULL) {
        step->prepared = cache = ARENA_NEW(step->scope->arena, DayCache);
        scope_own_column(step->scope, &cache->answers, step->output.layout);
        scope_own_column(step->scope, &cache->codes, LAYOUT_I32);
    }
    if (cache->has_failed) {
        return OK;
    }
    cache->unspent_rows += call->row_count;
    TRY(column_prepare(&cache->codes, call->row_count));
    uint32_t *codes = (uint32_t *)cache->codes.values.data;
    const Vector *days = &step->arguments[0];
    *is_done = find_codes(cache, days, call->row_count, codes) ||
               (widen_window(step, cache, call) && find_codes(cache, days, call->row_count, codes));
    return *is_done ? answer(step, cache, call->row_count) : OK;
}
