/* Functions of numbers that give an integer or a truth. */
#include "base/int128.h"
#include "base/status.h"
#include "function/call.h"
#include "function/function.h"
#include "types/decimal.h"
#include "types/type.h"
#include "vector/vector.h"

#include <math.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum {
    FACTORIAL_MAX = 20 /* The last that fits a BIGINT. */
};

static Status eval_classify(Call *call) {
    EACH_ROW (row, call) {
        call_put_integer(call, row, fpclassify(call_real(call, 0, row)) == call->function->option);
    }
    return OK;
}

static Status eval_is_negative(Call *call) {
    EACH_ROW (row, call) {
        call_put_integer(call, row, call_real(call, 0, row) < 0);
    }
    return OK;
}

static Status each_factorial(Call *call, size_t row) {
    int64_t count = call_bigint(call, 0, row);
    if (count < 0 || count > FACTORIAL_MAX) {
        return call_give_null(call, row);
    }
    int64_t product = 1;
    for (; count > 1; count--) {
        product *= count;
    }
    return call_give_integer(call, row, product);
}

/* The option says whether it gives the least common multiple. */
static Status each_divisor(Call *call, size_t row) {
    uint64_t left = (uint64_t)decimal_magnitude(call_bigint(call, 0, row));
    uint64_t right = (uint64_t)decimal_magnitude(call_bigint(call, 1, row));
    UInt128 product = (UInt128)left * right;
    while (right != 0) {
        uint64_t rest = left % right;
        left = right;
        right = rest;
    }
    return call_give_integer(call, row,
                             call->function->option && left != 0 ? (Int128)(product / left) : left);
}

static Status each_bit_test(Call *call, size_t row) {
    Int128 bits = call_integer(call, 0, row);
    bool has_all = true;
    for (size_t index = 1; call_has(call, index); index++) {
        uint64_t place = (uint64_t)call_bigint(call, index, row);
        has_all &=
            place < 8 * layout_bytes(call->arguments[0].layout) && ((bits >> place) & 1) != 0;
    }
    return call_give_integer(call, row, has_all);
}

static Status each_bucket(Call *call, size_t row) {
    double value = call_real(call, 0, row);
    double low = call_real(call, 1, row);
    double high = call_real(call, 2, row);
    int64_t count = call_bigint(call, 3, row);
    if (count < 1 || count > INT32_MAX || low == high) {
        return fail(ER_WRONG_ARGUMENTS,
                    "width_bucket() needs two different bounds, and from 1 to %d buckets",
                    INT32_MAX);
    }
    double bucket = floor((value - low) * (double)count / (high - low)) + 1;
    return isnan(bucket)
               ? call_give_null(call, row)
               : call_give_integer(call, row, (int64_t)fmin(fmax(bucket, 0), (double)count + 1));
}

#define TESTS .takes = {TAKES_DOUBLE}, .result = TYPE_BOOLEAN, .is_cheap = true
#define DIVIDES                                                           \
    .takes = {TAKES_BIGINT, TAKES_BIGINT}, .result = TYPE_LARGEINT, .each \
    = each_divisor

const FunctionDef integer_functions[] = {
    {.name = "isnan", .help = "Whether it is NaN.", TESTS, .option = FP_NAN, .eval = eval_classify},
    {.name = "isinf",
     .help = "Whether it is infinite.",
     TESTS,
     .option = FP_INFINITE,
     .eval = eval_classify},
    {.name = "signbit", .help = "Whether it is below zero.", TESTS, .eval = eval_is_negative},
    {.name = "factorial",
     .help = "The factorial of 0 to 20, and otherwise NULL.",
     .takes = {TAKES_BIGINT},
     .adds_nulls = true,
     .each = each_factorial},
    {.name = "gcd", .help = "The greatest common divisor.", DIVIDES},
    {.name = "lcm", .help = "The least common multiple.", DIVIDES, .option = true},
    {.name = "bit_test",
     .aliases = {"bit_test_all"},
     .help = "Whether the bits at all these places, counted from 0, are set.",
     .takes = {TAKES_INTEGER, TAKES_BIGINT},
     .is_variadic = true,
     .result = TYPE_TINYINT,
     .each = each_bit_test},
    {.name = "width_bucket",
     .help =
         "Of (value, low, high, n): which of n equal buckets it is in; 0 below and n + 1 above.",
     .takes = {TAKES_DOUBLE, TAKES_DOUBLE, TAKES_DOUBLE, TAKES_BIGINT},
     .result = TYPE_BIGINT,
     .adds_nulls = true,
     .each = each_bucket},
    {0},
};
