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
    CALLS_OF_EACH_FUNCTION = 40,
};

static const TypeField integers[] = {{"item", {.id = TYPE_INT}}};
static const TypeField texts[] = {{"item", {.id = TYPE_STRING}}};
static const TypeField reals[] = {{"item", {.id = TYPE_DOUBLE}}};
static const TypeField decimals[] = {{"item", {.id = TYPE_DECIMAL, .precision = 38}}};
static const TypeField arrays[] = {{"item", {.id = TYPE_ARRAY, .length = 1, .fields = integers}}};
static const TypeField pair[] = {{"a", {.id = TYPE_STRING}}, {"b", {.id = TYPE_BIGINT}}};

static const Type packed_types[] = {
    {.id = TYPE_ARRAY, .length = 1, .fields = integers},
    {.id = TYPE_ARRAY, .length = 1, .fields = texts},
    {.id = TYPE_ARRAY, .length = 1, .fields = reals},
    {.id = TYPE_ARRAY, .length = 1, .fields = decimals},
    {.id = TYPE_ARRAY, .length = 1, .fields = arrays},
    {.id = TYPE_MAP, .length = 2, .fields = pair},
    {.id = TYPE_STRUCT, .length = 2, .fields = pair},
    {.id = TYPE_JSON},
    {.id = TYPE_BITMAP},
    {.id = TYPE_HLL},
    {.id = TYPE_QUANTILE_STATE},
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
    "[]",
    "[1, 0, 1]",
    "[null, -1, 2]",
    "[[1, 2], [], null]",
    "[99999999999999999999999999999999999999, 9e37, NaN]",
    "[\"a\", \"an element that is not inline\", \"a\"]",
    "{}",
    "{\"a\": 1, \"b\": [2, {\"a\": null}], \"a\": \"\\u00e9\"}",
    "{x, 7}",
    "$",
    "$.a",
    "$.b[last]",
    "$[5]",
    "$**.a",
    "$.\"\\u0061\"[*]",
    "1,5,5000000000",
    "10.1.2.3",
    "::1/64",
    "mon",
    "12:30:00",
    "202402",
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

static Bytes pick_sample(Trial *trial) {
    return bytes_of(samples[below(trial, COUNT_OF(samples))]);
}

/* Made by a function or a cast of a sample, or NULL if that does not give a value. */
static const Expr *try_packed_constant(Trial *trial, Type type) {
    static const char *const makers[] = {[TYPE_BITMAP] = "bitmap_from_string",
                                         [TYPE_HLL] = "hll_hash",
                                         [TYPE_QUANTILE_STATE] = "to_quantile_state"};
    const Expr *expr =
        expr_constant(trial->query, type_of(TYPE_STRING), (Value){.text = pick_sample(trial)});
    assert_int_equal(type_is_sketch(type)
                         ? expr_call(trial->query, makers[type.id], &expr, 1, &expr)
                         : expr_cast(trial->query, expr, type, &expr),
                     OK);
    return expr->kind == EXPR_CONSTANT && !expr->value.is_null ? expr : NULL;
}

static Value pick_value(Trial *trial, Type type) {
    while (type_is_packed(type)) {
        const Expr *constant = try_packed_constant(trial, type);
        if (constant != NULL) {
            return constant->value;
        }
    }
    Value value = {0};
    while (!parse_value(pick_sample(trial), type, false, "UTC", &value)) {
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
    bounds.has_range &= !type_is_packed(type);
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
                !def->is_volatile && def->takes[0] < TAKES_ARRAY &&
                (!wants_arithmetic || function_families[table].functions == arithmetic_functions);
            chosen = fits && below(trial, ++seen_count) == 0 ? def : chosen;
        }
    }
    return chosen;
}

static Type pick_type(Trial *trial, bool is_packed) {
    return is_packed ? packed_types[below(trial, COUNT_OF(packed_types))]
                     : types[below(trial, COUNT_OF(types))];
}

static const Expr *pick_leaf(Trial *trial, Type type) {
    return below(trial, 3) == 0 ? expr_constant(trial->query, type, pick_value(trial, type))
                                : add_column(trial, type);
}

static Status build(Trial *trial, int depth, const Expr **out) {
    Query *query = trial->query;
    Type type = pick_type(trial, below(trial, 20) == 0);
    if (depth == 0) {
        *out = pick_leaf(trial, type);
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

static bool is_faulty(Trial *trial, const Expr *expr) {
    ColumnFacts facts = {.name = name_of, .bounds = bounds_of, .context = trial};
    const char *fault = find_fault(trial, expr, &facts);
    if (fault != NULL) {
        Text text = {.arena = trial->query->arena};
        expr_format(expr, &facts, &text);
        print_error("%s: %s\n", fault, text_string(&text));
    }
    return fault != NULL;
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
            fault_count += is_faulty(&trial, expr);
        }
        query_destroy(trial.query);
    }
    assert_int_equal(fault_count, 0);
    assert_true(built_count > TRIAL_COUNT / 2);
}

/* Mostly what the parameter is meant for, and now and then a NULL or anything at all. */
static const Expr *pick_argument(Trial *trial, Parameter parameter) {
    static const TypeId meant[] = {
        [TAKES_TEXT] = TYPE_STRING, [TAKES_BIGINT] = TYPE_SMALLINT,
        [TAKES_ARRAY] = TYPE_ARRAY, [TAKES_LIKE_ARRAY] = TYPE_ARRAY,
        [TAKES_MAP] = TYPE_MAP,     [TAKES_STRUCT] = TYPE_STRUCT,
        [TAKES_JSON] = TYPE_JSON,   [TAKES_BITMAP] = TYPE_BITMAP,
        [TAKES_HLL] = TYPE_HLL,     [TAKES_QUANTILE_STATE] = TYPE_QUANTILE_STATE,
    };
    Type type = pick_type(trial, below(trial, 4) == 0);
    size_t chance = below(trial, 12);
    if (chance == 0) {
        return expr_null(trial->query, type_of(TYPE_NULL));
    }
    while (chance > 3 && meant[parameter] != TYPE_NULL && type.id != meant[parameter]) {
        type = pick_type(trial, below(trial, 2) == 0);
    }
    return pick_leaf(trial, type);
}

static size_t count_faulty_calls(const FunctionDef *def, uint64_t *seed) {
    size_t fault_count = 0;
    size_t most = function_parameter_count(def);
    for (int call = 0; call < CALLS_OF_EACH_FUNCTION; call++) {
        Trial trial = {.random = ++*seed, .query = query_create(NULL, NULL)};
        size_t count = most + (def->is_variadic ? below(&trial, 3) : 0) -
                       below(&trial, def->optional_count + 1U);
        const Expr *arguments[PARAMETERS_MAX + 2];
        for (size_t index = 0; index < count; index++) {
            arguments[index] = pick_argument(&trial, def->takes[LESSER(index, most - 1)]);
        }
        const Expr *expr = NULL;
        if (expr_call(trial.query, def->name, arguments, count, &expr) == OK) {
            fault_count += is_faulty(&trial, expr);
        }
        query_destroy(trial.query);
    }
    return fault_count;
}

static void every_function_takes_awkward_arguments(void **state) {
    (void)state;
    size_t fault_count = 0;
    uint64_t seed = 0;
    for (const FunctionFamily *family = function_families; family->title != NULL; family++) {
        for (const FunctionDef *def = family->functions; def->name != NULL; def++) {
            fault_count += def->is_volatile ? 0 : count_faulty_calls(def, &seed);
        }
    }
    assert_int_equal(fault_count, 0);
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(every_way_to_run_agrees),
                                       cmocka_unit_test(every_function_takes_awkward_arguments)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
