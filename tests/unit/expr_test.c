/* Random expressions over every function and over awkward values. However one is run, by the batch,
 * by the row or narrowed, it must give the same values, and they must lie within its bounds. */
#include "base/arena.h"
#include "base/bytes.h"
#include "base/int128.h"
#include "base/query.h"
#include "base/status.h"
#include "base/text.h"
#include "expr/evaluator.h"
#include "expr/expr.h"
#include "function/families.h"
#include "function/function.h"
#include "support/check.h"
#include "support/random.h"
#include "types/text_input.h"
#include "types/type.h"
#include "types/value.h"
#include "vector/column.h"
#include "vector/vector.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum {
    TRIAL_COUNT = 10000,
    ROW_COUNT = 6,
    COLUMNS_MAX = 256,
    OPERANDS_MAX = 5,
};

static const Type types[] = {
    {.id = TYPE_BOOLEAN},
    {.id = TYPE_TINYINT},
    {.id = TYPE_SMALLINT},
    {.id = TYPE_INT},
    {.id = TYPE_BIGINT},
    {.id = TYPE_LARGEINT},
    {.id = TYPE_FLOAT},
    {.id = TYPE_DOUBLE},
    {.id = TYPE_DECIMAL, .precision = 5, .scale = 2},
    {.id = TYPE_DECIMAL, .precision = 18, .scale = 4},
    {.id = TYPE_DECIMAL, .precision = 38},
    {.id = TYPE_DECIMAL, .precision = 38, .scale = 30},
    {.id = TYPE_DATE},
    {.id = TYPE_DATETIME},
    {.id = TYPE_DATETIME, .scale = 6},
    {.id = TYPE_STRING},
    {.id = TYPE_STRING},
    {.id = TYPE_STRING},
};

/* A value of a type is any of these that it can read. */
static const char *const samples[] = {
    "0",
    "1",
    "-1",
    "2",
    "3",
    "-7",
    "16",
    "127",
    "-128",
    "256",
    "2024",
    "-32768",
    "2147483647",
    "-2147483648",
    "9223372036854775807",
    "-9223372036854775808",
    "-170141183460469231731687303715884105728",
    "99999999999999999999999999999999999999",
    "0.5",
    "-2.505",
    "999.99",
    "-99999999999999.9999",
    "1e300",
    "1e-300",
    "NaN",
    "-Infinity",
    "0000-01-01",
    "9999-12-31 23:59:59",
    "2024-02-29",
    "1969-12-31 23:59:59.999999",
    "",
    " ",
    "a",
    "é🐟",
    "%",
    "_a%",
    "\\",
    "\\1",
    "(a|é)*",
    "\x80\xff\xc3",
    "week",
    "year",
    "HOST",
    "+08:00",
    "%Y-%m-%d",
    "%r %X %v %D %M",
    "http://a.example:80/a/é?b,c#d",
    "a text that is longer than the widest vector register, and so takes two turns",
};

typedef struct Trial {
    uint64_t random;
    Query *query;
    ColumnList inputs;
    Vector columns[COLUMNS_MAX];
    Bounds bounds[COLUMNS_MAX];
} Trial;

static size_t below(Trial *trial, size_t bound) {
    return (size_t)random_below(&trial->random, bound);
}

static Value pick_value(Trial *trial, Type type) {
    Value value = {0};
    while (!parse_value(bytes_of(samples[below(trial, COUNT_OF(samples))]), type, false, "UTC",
                        &value)) {
    }
    return value;
}

static void release_column(void *column) {
    column_free(column);
}

static void extend_bounds(Bounds *bounds, Layout layout, Value value) {
    if (!bounds->has_range || value_compare(layout, &value, &bounds->low) < 0) {
        bounds->low = value;
    }
    if (!bounds->has_range || value_compare(layout, &value, &bounds->high) > 0) {
        bounds->high = value;
    }
    bounds->has_range = true;
}

static void make_dictionary(Arena *arena, Vector *vector) {
    Dictionary *dictionary = ARENA_NEW(arena, Dictionary);
    *dictionary =
        (Dictionary){.id = dictionary_new_id(), .count = ROW_COUNT, .entries = vector->values};
    uint32_t *codes = ARENA_ARRAY(arena, uint32_t, ROW_COUNT);
    for (uint32_t row = 0; row < ROW_COUNT; row++) {
        codes[row] = row;
    }
    vector->form = VECTOR_DICTIONARY;
    vector->values = codes;
    vector->dictionary = dictionary;
}

/* Under its NULLs lie arbitrary bits. */
static const Expr *add_column(Trial *trial, Type type) {
    Arena *arena = trial->query->arena;
    Layout layout = type_layout(type);
    ColumnId id = (ColumnId)trial->inputs.count;
    Column *column = ARENA_NEW(arena, Column);
    *column = column_create(layout, NULL);
    arena_defer(arena, release_column, column);
    uint8_t *nulls = arena_allocate(arena, ROW_COUNT);
    Bounds bounds = {.no_nulls = below(trial, 2) == 0};
    for (size_t row = 0; row < ROW_COUNT; row++) {
        Value value = pick_value(trial, type);
        nulls[row] = !bounds.no_nulls && below(trial, 3) == 0;
        if (!nulls[row]) {
            extend_bounds(&bounds, layout, value);
        } else if (layout_is_integer(layout)) {
            value.integer =
                (Int128)((UInt128)random_next(&trial->random) * random_next(&trial->random));
        }
        assert_int_equal(column_append_value(column, &value), OK);
    }
    trial->columns[id] = column_vector(column);
    trial->columns[id].nulls = bounds.no_nulls ? NULL : nulls;
    if (layout == LAYOUT_STRING && below(trial, 2) == 0) {
        make_dictionary(arena, &trial->columns[id]);
    }
    trial->bounds[id] = bounds;
    LIST_PUSH(arena, &trial->inputs, id);
    return expr_column(trial->query, id, type);
}

static const FunctionDef *pick_function(Trial *trial) {
    const FunctionDef *chosen = NULL;
    size_t seen_count = 0;
    bool wants_arithmetic = below(trial, 4) == 0;
    for (size_t table = 0; function_families[table].title != NULL; table++) {
        for (const FunctionDef *def = function_families[table].functions; def->name != NULL;
             def++) {
            bool fits =
                !def->is_volatile &&
                (!wants_arithmetic || function_families[table].functions == arithmetic_functions);
            chosen = fits && below(trial, ++seen_count) == 0 ? def : chosen;
        }
    }
    return chosen;
}

static Status build(Trial *trial, int depth, const Expr **out) {
    Query *query = trial->query;
    Type type = types[below(trial, COUNT_OF(types))];
    if (depth == 0) {
        *out = below(trial, 3) == 0 ? expr_constant(query, type, pick_value(trial, type))
                                    : add_column(trial, type);
        return OK;
    }
    const Expr *operands[OPERANDS_MAX];
    for (size_t index = 0; index < OPERANDS_MAX; index++) {
        TRY(build(trial, (int)below(trial, (size_t)depth), &operands[index]));
    }
    switch (below(trial, 14)) {
    case 0:
    case 1:
        return expr_compare(query, (Comparison)below(trial, COMPARE_NULL_SAFE_EQUAL + 1),
                            operands[0], operands[1], out);
    case 2:
        return expr_logic(query, below(trial, 2) == 0 ? EXPR_AND : EXPR_OR, operands, 3, out);
    case 3:
        return expr_in(query, operands, OPERANDS_MAX, out);
    case 4:
        return expr_case(query, operands, OPERANDS_MAX, out);
    case 5:
        return expr_call(query, "coalesce", operands, 2, out);
    case 6:
        return expr_cast(query, operands[0], type, out);
    default: {
        const FunctionDef *def = pick_function(trial);
        size_t count = function_parameter_count(def) + def->is_variadic;
        return expr_call(query, def->name, operands, count - below(trial, def->optional_count + 1U),
                         out);
    }
    }
}

static Bounds bounds_of(const void *trial, ColumnId column) {
    return ((const Trial *)trial)->bounds[column];
}

static const char *name_of(const void *trial, ColumnId column) {
    return arena_printf(((const Trial *)trial)->query->arena, "c%u", column);
}

static void release_evaluator(void *evaluator) {
    evaluator_close(evaluator);
}

static Status run(Trial *trial, const Expr *expr, const Vector *columns, size_t row_count,
                  Vector *out) {
    Evaluator *evaluator = NULL;
    TRY(evaluator_open(trial->query, &expr, 1, &trial->inputs, &evaluator));
    arena_defer(trial->query->arena, release_evaluator, evaluator);
    return evaluator_run(evaluator, &(Batch){columns, trial->inputs.count, row_count}, out);
}

static Status run_row(Trial *trial, const Expr *expr, size_t row, Vector *out) {
    Vector *columns = ARENA_ARRAY(trial->query->arena, Vector, trial->inputs.count);
    for (size_t index = 0; index < trial->inputs.count; index++) {
        const Vector *column = &trial->columns[index];
        columns[index] = vector_null(column->layout);
        if (!vector_is_null(column, row)) {
            columns[index].values = column->layout == LAYOUT_STRING
                                        ? vector_string(column, row)
                                        : vector_from(column, row).values;
            columns[index].nulls = NULL;
        }
    }
    return run(trial, expr, columns, 1, out);
}

static bool same(Layout layout, Value left, Value right) {
    return left.is_null || right.is_null ? left.is_null == right.is_null
                                         : value_compare(layout, &left, &right) == 0;
}

static bool is_within(Bounds bounds, Layout layout, Value value) {
    if (value.is_null) {
        return !bounds.no_nulls;
    }
    return !bounds.only_nulls &&
           (!bounds.has_range || (value_compare(layout, &bounds.low, &value) <= 0 &&
                                  value_compare(layout, &value, &bounds.high) <= 0));
}

/* Returns what is wrong, or NULL. */
static const char *find_fault(Trial *trial, const Expr *expr, const ColumnFacts *facts) {
    Vector rows[ROW_COUNT];
    Vector batch;
    bool rows_succeed = true;
    for (size_t row = 0; row < ROW_COUNT; row++) {
        rows_succeed &= run_row(trial, expr, row, &rows[row]) == OK;
    }
    if (rows_succeed != (run(trial, expr, trial->columns, ROW_COUNT, &batch) == OK)) {
        return "either the batch or a row fails";
    }
    if (!rows_succeed) {
        return NULL;
    }
    const Expr *narrow = NULL;
    Vector narrowed;
    if (expr_narrow(trial->query, expr, facts, true, &narrow) != OK ||
        run(trial, narrow, trial->columns, ROW_COUNT, &narrowed) != OK) {
        return "it fails once narrowed";
    }
    for (size_t row = 0; row < ROW_COUNT; row++) {
        Value value = vector_value(&batch, row);
        if (!same(batch.layout, value, vector_value(&rows[row], 0))) {
            return "a row differs from the batch";
        }
        if (!same(batch.layout, value, vector_value(&narrowed, row))) {
            return "it differs once narrowed";
        }
        if (!is_within(expr_bounds(expr, facts), batch.layout, value)) {
            return "a value is out of bounds";
        }
    }
    return NULL;
}

static void every_way_to_run_agrees(void **state) {
    (void)state;
    size_t built_count = 0;
    size_t fault_count = 0;
    for (uint64_t seed = 1; seed <= TRIAL_COUNT; seed++) {
        Trial trial = {.random = seed, .query = query_create(NULL, NULL)};
        const Expr *expr = NULL;
        if (build(&trial, 1 + (int)(seed % 3), &expr) == OK) {
            built_count++;
            ColumnFacts facts = {.name = name_of, .bounds = bounds_of, .context = &trial};
            const char *fault = find_fault(&trial, expr, &facts);
            if (fault != NULL) {
                Text text = {.arena = trial.query->arena};
                expr_format(expr, &facts, &text);
                print_error("seed %zu: %s: %s\n", (size_t)seed, fault, text_string(&text));
                fault_count++;
            }
        }
        query_destroy(trial.query);
    }
    assert_int_equal(fault_count, 0);
    assert_true(built_count > TRIAL_COUNT / 2);
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(every_way_to_run_agrees)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
