/* Functions of numbers. Outside its domain a function gives NULL. */
#include "base/int128.h"
#include "base/query.h"
#include "base/status.h"
#include "function/call.h"
#include "function/function.h"
#include "kernel/scalar/comparison.h"
#include "kernel/scalar/logic.h"
#include "kernel/scalar/operands.h"
#include "types/type.h"
#include "vector/column.h"
#include "vector/vector.h"

#include <math.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

/* Defines eval_NAME, of the DOUBLE `x` and, if there is one, `y`. */
#define REAL_FUNCTION(name, formula, is_outside_domain)                    \
    static Status eval_##name(Call *call) {                                \
        size_t last = call->function->argument_count - 1;                  \
        EACH_ROW (row, call) {                                             \
            double x = call_real(call, 0, row);                            \
            __attribute__((unused)) double y = call_real(call, last, row); \
            if (is_outside_domain) {                                       \
                call_put_null(call, row);                                  \
            } else {                                                       \
                call_put_real(call, row, formula);                         \
            }                                                              \
        }                                                                  \
        return OK;                                                         \
    }

REAL_FUNCTION(sqrt, sqrt(x), x < 0)
REAL_FUNCTION(cbrt, cbrt(x), false)
REAL_FUNCTION(exp, exp(x), false)
REAL_FUNCTION(ln, log(x), x <= 0)
REAL_FUNCTION(log2, log2(x), x <= 0)
REAL_FUNCTION(log10, log10(x), x <= 0)
REAL_FUNCTION(log, log(y) / log(x), x <= 0 || x == 1 || y <= 0)
REAL_FUNCTION(pow, pow(x, y), false)
REAL_FUNCTION(sin, sin(x), false)
REAL_FUNCTION(cos, cos(x), false)
REAL_FUNCTION(tan, tan(x), false)
REAL_FUNCTION(cot, 1 / tan(x), x == 0)
REAL_FUNCTION(asin, asin(x), fabs(x) > 1)
REAL_FUNCTION(acos, acos(x), fabs(x) > 1)
REAL_FUNCTION(atan, last > 0 ? atan2(x, y) : atan(x), false)
REAL_FUNCTION(sec, 1 / cos(x), false)
REAL_FUNCTION(csc, 1 / sin(x), x == 0)
REAL_FUNCTION(asinh, asinh(x), false)
REAL_FUNCTION(acosh, acosh(x), x < 1)
REAL_FUNCTION(atanh, atanh(x), fabs(x) >= 1)
REAL_FUNCTION(even, copysign(ceil(fabs(x) / 2) * 2, x), false)
REAL_FUNCTION(sinh, sinh(x), false)
REAL_FUNCTION(cosh, cosh(x), false)
REAL_FUNCTION(tanh, tanh(x), false)
REAL_FUNCTION(degrees, x / M_PI * 180, false)
REAL_FUNCTION(radians, x / 180 * M_PI, false)
REAL_FUNCTION(real_pmod, fmod(fmod(x, y) + y, y), y == 0)

static Status bind_log(Query *query, const GivenArgument *given, BoundFunction *function) {
    (void)query;
    (void)given;
    function->eval = function->argument_count == 1 ? eval_ln : eval_log;
    return OK;
}

static Status eval_constant(Call *call) {
    call_put_real(call, 0, call->function->option == 'e' ? M_E : M_PI);
    return OK;
}

static Status eval_sign(Call *call) {
    EACH_ROW (row, call) {
        double value = call_real(call, 0, row);
        call_put_integer(call, row, (value > 0) - (value < 0));
    }
    return OK;
}

/* The remainder has the sign of the divisor. */
static Status eval_pmod(Call *call) {
    EACH_ROW (row, call) {
        Int128 divisor = call_integer(call, 1, row);
        if (divisor == 0) {
            call_put_null(call, row);
            continue;
        }
        Int128 remainder = divisor == -1 ? 0 : call_integer(call, 0, row) % divisor;
        bool has_other_sign = remainder != 0 && (remainder < 0) != (divisor < 0);
        call_put_integer(call, row, has_other_sign ? remainder + divisor : remainder);
    }
    return OK;
}

static Status bind_pmod(Query *query, const GivenArgument *given, BoundFunction *function) {
    (void)query;
    (void)given;
    Type *types = function->arguments;
    if (type_is_integer(types[0]) && type_is_integer(types[1])) {
        function->result = types[1];
    } else {
        types[0] = types[1] = function->result = type_of(TYPE_DOUBLE);
        function->eval = eval_real_pmod;
    }
    return OK;
}

static Status eval_bit_count(Call *call) {
    UInt128 mask = ~(UInt128)0 >> (128 - (8 * layout_bytes(call->arguments[0].layout)));
    EACH_ROW (row, call) {
        UInt128 bits = (UInt128)call_integer(call, 0, row) & mask;
        call_put_integer(call, row,
                         __builtin_popcountll((uint64_t)bits) +
                             __builtin_popcountll((uint64_t)(bits >> 64)));
    }
    return OK;
}

/* Zeros come in from either side. */
static Status eval_shift(Call *call) {
    bool is_left = call->function->option == '<';
    EACH_ROW (row, call) {
        uint64_t bits = (uint64_t)call_bigint(call, 0, row);
        uint64_t distance = (uint64_t)call_bigint(call, 1, row);
        uint64_t shifted = is_left ? bits << (distance % 64) : bits >> (distance % 64);
        call_put_integer(call, row, distance < 64 ? shifted : 0);
    }
    return OK;
}

static Status eval_extreme(Call *call) {
    Layout layout = call->output->layout;
    size_t width_index = (size_t)__builtin_ctzl(layout_bytes(layout));
    Vector best = {.layout = layout, .values = call->out};
    bool is_greatest = call->function->option == '>';
    uint8_t is_better[BATCH_ROWS];
    memset(is_better, 1, call->row_count);
    for (size_t index = 0; call_has(call, index); index++) {
        const Vector *next = &call->arguments[index];
        if (index > 0) {
            Operands operands = is_greatest ? operands_of(&best, next, call->row_count)
                                            : operands_of(next, &best, call->row_count);
            comparison_kernels()->less[layout](&operands, 0, is_better);
        }
        logic_kernels()->blend[width_index](is_better, next->values, call_is_constant(call, index),
                                            call->row_count, call->out);
    }
    return OK;
}

static Status bind_extreme(Query *query, const GivenArgument *given, BoundFunction *function) {
    return function_unify_arguments(query, given, function, &function->result);
}

#define REAL(formula) .result = TYPE_DOUBLE, .eval = eval_##formula
#define ONE_REAL .takes = {TAKES_DOUBLE}
#define TWO_REALS .takes = {TAKES_DOUBLE, TAKES_DOUBLE}
#define SHIFT .takes = {TAKES_BIGINT, TAKES_BIGINT}, .is_cheap = true, .eval = eval_shift
#define EXTREME                                                                        \
    .takes = {TAKES_ANY}, .is_variadic = true, .is_cheap = true, .eval = eval_extreme, \
    .bind = bind_extreme

const FunctionDef math_functions[] = {
    {.name = "sqrt",
     .aliases = {"dsqrt"},
     .help = "The square root. NULL below 0.",
     ONE_REAL,
     REAL(sqrt),
     .adds_nulls = true},
    {.name = "cbrt", .help = "The cube root.", ONE_REAL, REAL(cbrt)},
    {.name = "exp", .aliases = {"dexp"}, .help = "e to this power.", ONE_REAL, REAL(exp)},
    {.name = "ln",
     .help = "The natural logarithm. NULL unless above 0.",
     ONE_REAL,
     REAL(ln),
     .adds_nulls = true},
    {.name = "log2", .help = "The logarithm to base 2.", ONE_REAL, REAL(log2), .adds_nulls = true},
    {.name = "log10",
     .aliases = {"dlog10"},
     .help = "The logarithm to base 10.",
     ONE_REAL,
     REAL(log10),
     .adds_nulls = true},
    {.name = "log",
     .help = "The logarithm of the last argument, to the base of the first if there are two.",
     TWO_REALS,
     .optional_count = 1,
     REAL(log),
     .adds_nulls = true,
     .bind = bind_log},
    {.name = "pow",
     .aliases = {"power", "dpow", "fpow"},
     .help = "The first to the power of the second.",
     TWO_REALS,
     REAL(pow)},
    {.name = "sin", .help = "The sine.", ONE_REAL, REAL(sin)},
    {.name = "cos", .help = "The cosine.", ONE_REAL, REAL(cos)},
    {.name = "tan", .help = "The tangent.", ONE_REAL, REAL(tan)},
    {.name = "cot", .help = "The cotangent.", ONE_REAL, REAL(cot), .adds_nulls = true},
    {.name = "asin", .help = "The arc sine.", ONE_REAL, REAL(asin), .adds_nulls = true},
    {.name = "acos", .help = "The arc cosine.", ONE_REAL, REAL(acos), .adds_nulls = true},
    {.name = "atan",
     .aliases = {"atan2"},
     .help = "The arc tangent of one number, or of y over x.",
     TWO_REALS,
     .optional_count = 1,
     REAL(atan)},
    {.name = "sinh", .help = "The hyperbolic sine.", ONE_REAL, REAL(sinh)},
    {.name = "cosh", .help = "The hyperbolic cosine.", ONE_REAL, REAL(cosh)},
    {.name = "tanh", .help = "The hyperbolic tangent.", ONE_REAL, REAL(tanh)},
    {.name = "sec", .help = "The secant.", ONE_REAL, REAL(sec)},
    {.name = "csc",
     .aliases = {"cosec"},
     .help = "The cosecant.",
     ONE_REAL,
     REAL(csc),
     .adds_nulls = true},
    {.name = "asinh", .help = "The inverse hyperbolic sine.", ONE_REAL, REAL(asinh)},
    {.name = "acosh",
     .help = "The inverse hyperbolic cosine.",
     ONE_REAL,
     REAL(acosh),
     .adds_nulls = true},
    {.name = "atanh",
     .help = "The inverse hyperbolic tangent.",
     ONE_REAL,
     REAL(atanh),
     .adds_nulls = true},
    {.name = "even", .help = "The next even integer away from zero.", ONE_REAL, REAL(even)},
    {.name = "degrees", .help = "Radians as degrees.", ONE_REAL, REAL(degrees)},
    {.name = "radians", .help = "Degrees as radians.", ONE_REAL, REAL(radians)},
    {.name = "pi", .help = "The number pi.", REAL(constant)},
    {.name = "e", .help = "The base of natural logarithms.", REAL(constant), .option = 'e'},
    {.name = "sign",
     .help = "-1, 0 or 1.",
     ONE_REAL,
     .result = TYPE_TINYINT,
     .lowest = -1,
     .highest = 1,
     .is_cheap = true,
     .eval = eval_sign},
    {.name = "pmod",
     .help = "The remainder, with the sign of the divisor.",
     .takes = {TAKES_NUMBER, TAKES_NUMBER},
     .adds_nulls = true,
     .eval = eval_pmod,
     .bind = bind_pmod},
    {.name = "bit_count",
     .help = "How many bits are set.",
     .takes = {TAKES_INTEGER},
     .result = TYPE_SMALLINT,
     .highest = 128,
     .eval = eval_bit_count},
    {.name = "bit_shift_left",
     .help = "Shifted left, in 64 bits.",
     .symbol = "<<",
     SHIFT,
     .option = '<'},
    {.name = "bit_shift_right",
     .help = "Shifted right, in 64 bits, with zeros coming in.",
     .symbol = ">>",
     SHIFT,
     .option = '>'},
    {.name = "greatest", .help = "The greatest argument.", EXTREME, .option = '>'},
    {.name = "least", .help = "The least argument.", EXTREME, .option = '<'},
    {0},
};
