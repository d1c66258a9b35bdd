/* round() and its kin. Integers and decimals are rounded exactly, and stay what they are. */
#include <math.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "base/int128.h"
#include "base/query.h"
#include "base/status.h"
#include "function/call.h"
#include "function/function.h"
#include "types/decimal.h"
#include "types/type.h"

enum {
    PLACES_MAX = 400 /* Past the exponent of any DOUBLE. */
};

static int places_at(const Call *call, size_t row) {
    int64_t places = call_bigint_or(call, 1, row, 0);
    return (int)GREATER(LESSER(places, PLACES_MAX), -PLACES_MAX);
}

static double whole_real(double value, Rounding rounding) {
    switch (rounding) {
    case ROUND_HALF_AWAY:
        return round(value);
    case ROUND_HALF_EVEN:
        return rint(value);
    case ROUND_TOWARD_ZERO:
        return trunc(value);
    case ROUND_FLOOR:
        return floor(value);
    default:
        return ceil(value);
    }
}

static double round_real(double value, int places, Rounding rounding) {
    if (places == 0) {
        return whole_real(value, rounding);
    }
    int digits = places < 0 ? -places : places;
    double factor =
        digits <= DECIMAL_DIGITS_NARROW ? (double)(int64_t)decimal_powers[digits] : pow(10, digits);
    if (places < 0) {
        double count = whole_real(value / factor, rounding);
        return count == 0 ? 0 : count * factor;
    }
    double scaled = value * factor;
    /* 0.29 * 100 falls just short of 29, though 0.29 has no third place to lose. */
    if (!(fabs(scaled) < 0x1p53) || rint(scaled) / factor == value) {
        return value;
    }
    return whole_real(scaled, rounding) / factor;
}

static Status eval_real(Call *call) {
    Rounding rounding = (Rounding)call->function->option;
    EACH_ROW (row, call) {
        call_put_real(call, row,
                      round_real(call_real(call, 0, row), places_at(call, row), rounding));
    }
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
    } else if (is_known && places >= type.scale) {
        function->eval = NULL;
    } else if (type.id == TYPE_DECIMAL) {
        int scale = is_known ? (int)GREATER(places, 0) : type.scale;
        int digits = type.precision - type.scale + scale + 1;
        function->result = type_decimal(LESSER(digits, DECIMAL_DIGITS_MAX), scale);
    } else {
        function->result = type_of(GREATER(type.id, TYPE_BIGINT));
    }
    return OK;
}

#define ROUNDS(rounding)                                                              \
    .takes = {TAKES_NUMBER, TAKES_BIGINT}, .optional_count = 1, .option = (rounding), \
    .eval = eval_exact, .bind = bind_rounding

const FunctionDef rounding_functions[] = {
    {.name = "round", .aliases = {"dround"}, ROUNDS(ROUND_HALF_AWAY)},
    {.name = "round_bankers", ROUNDS(ROUND_HALF_EVEN)},
    {.name = "truncate", ROUNDS(ROUND_TOWARD_ZERO)},
    {.name = "floor", .aliases = {"dfloor"}, ROUNDS(ROUND_FLOOR)},
    {.name = "ceil", .aliases = {"ceiling", "dceil"}, ROUNDS(ROUND_CEILING)},
    {0},
};
