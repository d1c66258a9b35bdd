/* round() and its kin. Integers and decimals are rounded exactly, and stay what they are. */
#include "kernel/scalar/rounding.h"

#include "base/int128.h"
#include "base/query.h"
#include "base/status.h"
#include "function/call.h"
#include "function/function.h"
#include "types/decimal.h"
#include "types/type.h"
#include "vector/vector.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum {
    PLACES_MAX = 400 /* Past the exponent of any DOUBLE. */
};

static int places_at(const Call *call, size_t row) {
    int64_t places = call_bigint_or(call, 1, row, 0);
    return (int)GREATER(LESSER(places, PLACES_MAX), -PLACES_MAX);
}

static bool has_fixed_places(const Call *call) {
    return !call_has(call, 1) || call_is_constant(call, 1);
}

static Status eval_real(Call *call) {
    size_t run = has_fixed_places(call) ? call->row_count : 1;
    for (size_t row = 0; row < call->row_count; row += run) {
        rounding_kernels()->round_reals(&CALL_ARGUMENT(double, call, 0, row), run,
                                        places_at(call, row), (Rounding)call->function->option,
                                        (double *)call->out + row);
    }
    return OK;
}

/* For a DECIMAL of 64 bits that only loses places, and so cannot overflow. */
static Status eval_narrow(Call *call) {
    const BoundFunction *function = call->function;
    int digits = function->arguments[0].scale - function->result.scale;
    rounding_kernels()->drop_digits(call->arguments[0].values, call->row_count, digits,
                                    (Rounding)function->option, call->out);
    return OK;
}

static Status eval_exact(Call *call) {
    const BoundFunction *function = call->function;
    int scale = function->arguments[0].scale;
    IntegerRange range = type_integer_range(function->result);
    EACH_ROW (row, call) {
        int places = LESSER(places_at(call, row), scale);
        Int128 value = call_integer(call, 0, row);
        if (!decimal_shift(value, places - scale, (Rounding)function->option, &value) ||
            !decimal_shift(value, function->result.scale - places, ROUND_FLOOR, &value) ||
            value < range.low || value > range.high) {
            return call_overflow(call);
        }
        call_put_integer(call, row, value);
    }
    return OK;
}

static Status bind_rounding(Query *query, const GivenArgument *given, BoundFunction *function) {
    (void)query;
    Type type = function->arguments[0];
    Int128 places = 0;
    bool is_known = function->argument_count == 1 || given_integer(&given[1], &places);
    if (type.id == TYPE_DOUBLE) {
        function->eval = eval_real;
        function->is_cheap = is_known;
    } else if (is_known && places >= type.scale) {
        function->eval = NULL;
    } else if (type.id == TYPE_DECIMAL) {
        int scale = is_known ? (int)GREATER(places, 0) : type.scale;
        int digits = type.precision - type.scale + scale + 1;
        function->result = type_decimal(LESSER(digits, DECIMAL_DIGITS_MAX), scale);
        if (is_known && places >= 0 && type.precision <= DECIMAL_DIGITS_NARROW) {
            function->eval = eval_narrow;
            function->is_cheap = true;
        }
    } else {
        function->result = type_of(GREATER(type.id, TYPE_BIGINT));
    }
    return OK;
}

#define ROUNDS(rounding)                                                              \
    .takes = {TAKES_NUMBER, TAKES_BIGINT}, .optional_count = 1, .option = (rounding), \
    .eval = eval_exact, .bind = bind_rounding

const FunctionDef rounding_functions[] = {
    {.name = "round",
     .aliases = {"dround"},
     .help = "To so many places, with halves away from zero.",
     ROUNDS(ROUND_HALF_AWAY)},
    {.name = "round_bankers",
     .help = "To so many places, with halves to even.",
     ROUNDS(ROUND_HALF_EVEN)},
    {.name = "truncate", .help = "To so many places, toward zero.", ROUNDS(ROUND_TOWARD_ZERO)},
    {.name = "floor",
     .aliases = {"dfloor"},
     .help = "To so many places, downward.",
     ROUNDS(ROUND_FLOOR)},
    {.name = "ceil",
     .aliases = {"ceiling", "dceil"},
     .help = "To so many places, upward.",
     ROUNDS(ROUND_CEILING)},
    {0},
};
