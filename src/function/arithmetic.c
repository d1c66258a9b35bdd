/* The arithmetic operators. Where types rule out overflow, both operands are cast to the layout of
 * the result and a kernel does the rest; only decimals that may pass 38 digits are checked. */
#include "function/arithmetic.h"

#include "base/int128.h"
#include "base/query.h"
#include "base/status.h"
#include "function/call.h"
#include "function/cast.h"
#include "function/function.h"
#include "kernel/scalar/arithmetic.h"
#include "kernel/scalar/comparison.h"
#include "kernel/scalar/logic.h"
#include "kernel/scalar/operands.h"
#include "types/decimal.h"
#include "types/type.h"
#include "types/value.h"
#include "vector/column.h"
#include "vector/vector.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

enum {
    QUOTIENT_EXTRA_PLACES = 4
};

static void null_zero_divisors(Call *call) {
    static const Int128 zero = 0;
    const Vector *divisors = &call->arguments[1];
    size_t count = divisors->form == VECTOR_CONSTANT ? 1 : call->row_count;
    Operands operands = {
        .left = divisors->values, .right = &zero, .right_is_constant = true, .row_count = count};
    uint8_t zeros[BATCH_ROWS];
    comparison_kernels()->equal[divisors->layout](&operands, 0, zeros);
    if (memchr(zeros, 1, count) != NULL) {
        uint8_t *nulls = call_writable_nulls(call);
        memset(zeros + count, 1, call->row_count - count);
        logic_kernels()->unite(nulls, zeros, call->row_count, nulls);
    }
}

static bool divides(const BoundFunction *function) {
    return function->option == OPERATION_DIVIDE || function->option == OPERATION_REMAINDER;
}

static Status eval_kernel(Call *call) {
    Operands operands = operands_of(&call->arguments[0], &call->arguments[1], call->row_count);
    arithmetic_kernels()->apply[call->function->option][call->output->layout](&operands, call->out);
    if (divides(call->function)) {
        null_zero_divisors(call);
    }
    return OK;
}

static bool checked_sum(Int128 left, int left_shift, Int128 right, int right_shift, Int128 *out) {
    return (left_shift == 0 || decimal_shift(left, left_shift, ROUND_HALF_AWAY, &left)) &&
           (right_shift == 0 || decimal_shift(right, right_shift, ROUND_HALF_AWAY, &right)) &&
           !__builtin_add_overflow(left, right, out);
}

static bool checked_product(Int128 left, Int128 right, int dropped_digits, Int128 *out) {
    if (dropped_digits == 0 && left == (int64_t)left && right == (int64_t)right) {
        *out = (Int128)(int64_t)left * (int64_t)right;
        return true;
    }
    return decimal_multiply(left, right, dropped_digits, out);
}

static ALWAYS_INLINE bool checked_result(const BoundFunction *function, Int128 left, Int128 right,
                                         Int128 *out) {
    int scale = function->result.scale;
    int left_scale = function->arguments[0].scale;
    int right_scale = function->arguments[1].scale;
    switch (function->option) {
    case OPERATION_ADD:
        return checked_sum(left, scale - left_scale, right, scale - right_scale, out);
    case OPERATION_SUBTRACT:
        return right != INT128_LOWEST &&
               checked_sum(left, scale - left_scale, -right, scale - right_scale, out);
    case OPERATION_MULTIPLY:
        return checked_product(left, right, left_scale + right_scale - scale, out);
    case OPERATION_DIVIDE:
        return decimal_divide(left, right, scale - left_scale + right_scale, out);
    default:
        *out = decimal_remainder(left, scale - left_scale, right, scale - right_scale);
        return true;
    }
}

/* Most decimal quotients need only 64 bits throughout. Returns false if these need more. */
static bool divide_words(Call *call) {
    const BoundFunction *function = call->function;
    int shift =
        function->result.scale - function->arguments[0].scale + function->arguments[1].scale;
    if (shift < 0 || shift > DECIMAL_DIGITS_NARROW || call->arguments[0].layout > LAYOUT_I64 ||
        call->arguments[1].layout > LAYOUT_I64) {
        return false;
    }
    int64_t words[BATCH_ROWS];
    int64_t divisors[BATCH_ROWS];
    call_read_words(call, 0, words);
    call_read_words(call, 1, divisors);
    int64_t factor = (int64_t)decimal_powers[shift];
    for (size_t row = 0; row < call->row_count; row++) {
        int64_t dividend = 0;
        if (__builtin_mul_overflow(words[row], factor, &dividend) || dividend == INT64_MIN) {
            return false;
        }
        words[row] = dividend / (divisors[row] + (divisors[row] == 0));
    }
    call_put_words(call, words);
    return true;
}

static Status eval_checked(Call *call) {
    if (divides(call->function)) {
        null_zero_divisors(call);
    }
    if (call->function->option == OPERATION_DIVIDE && divide_words(call)) {
        return OK;
    }
    EACH_ROW (row, call) {
        Int128 result = 0;
        if (!checked_result(call->function, call_integer(call, 0, row), call_integer(call, 1, row),
                            &result) ||
            !decimal_fits(result, call->function->result.precision)) {
            return call_overflow(call);
        }
        call_put_integer(call, row, result);
    }
    return OK;
}

/* An integer constant counts only the digits that it has. */
static Type decimal_operand(const GivenArgument *given, Type type) {
    Int128 value = 0;
    if (given_integer(given, &value) && decimal_fits(value, DECIMAL_DIGITS_MAX)) {
        return type_decimal(decimal_digit_count(value), 0);
    }
    return type_as_decimal(type);
}

/* The digits and places that hold any result, which may be more than a DECIMAL has. */
static Type exact_result(Operation operation, Type left, Type right) {
    if (operation == OPERATION_MULTIPLY) {
        return type_decimal(left.precision + right.precision, left.scale + right.scale);
    }
    if (operation == OPERATION_DIVIDE) {
        return type_decimal(left.precision + right.scale + QUOTIENT_EXTRA_PLACES,
                            left.scale + QUOTIENT_EXTRA_PLACES);
    }
    int scale = GREATER(left.scale, right.scale);
    int whole_digits = GREATER(left.precision - left.scale, right.precision - right.scale);
    return type_decimal(whole_digits + scale + (operation != OPERATION_REMAINDER), scale);
}

static int places_within_limit(Operation operation, Type exact) {
    int room = DECIMAL_DIGITS_MAX - (exact.precision - exact.scale);
    switch (operation) {
    case OPERATION_MULTIPLY:
        return LESSER(exact.scale, GREATER(room, DECIMAL_PLACES_KEPT));
    case OPERATION_DIVIDE:
        room = GREATER(room, DECIMAL_PLACES_KEPT) + QUOTIENT_EXTRA_PLACES;
        return LESSER(LESSER(exact.scale, room), DECIMAL_DIGITS_MAX);
    case OPERATION_REMAINDER:
        return exact.scale;
    default:
        return LESSER(exact.scale, room + 1);
    }
}

static void use_kernel(BoundFunction *function, Type result) {
    for (size_t index = 0; index < 2; index++) {
        uint8_t own_scale = function->arguments[index].scale;
        function->arguments[index] = result;
        if (function->option == OPERATION_MULTIPLY && result.id == TYPE_DECIMAL) {
            function->arguments[index].scale = own_scale;
        }
    }
    function->result = result;
    function->eval = eval_kernel;
    function->is_cheap = true;
}

static void bind_decimals(const GivenArgument *given, BoundFunction *function) {
    Operation operation = (Operation)function->option;
    const Type *types = function->arguments;
    Type result = exact_result(operation, decimal_operand(&given[0], types[0]),
                               decimal_operand(&given[1], types[1]));
    if (result.precision > DECIMAL_DIGITS_MAX) {
        result = type_decimal(DECIMAL_DIGITS_MAX, places_within_limit(operation, result));
    } else if (operation != OPERATION_DIVIDE && types[0].id != TYPE_LARGEINT &&
               types[1].id != TYPE_LARGEINT) {
        use_kernel(function, result);
        return;
    }
    function->result = result;
    function->eval = eval_checked;
    function->is_cheap = false;
}

static Type widened(TypeId id) {
    return type_of(id < TYPE_BIGINT ? id + 1 : id);
}

static Status bind_operator(Query *query, const GivenArgument *given, BoundFunction *function) {
    (void)query;
    TypeId left = function->arguments[0].id;
    TypeId right = function->arguments[1].id;
    bool is_decimal = left == TYPE_DECIMAL || right == TYPE_DECIMAL;
    bool is_ratio = function->option == OPERATION_DIVIDE && function->def->takes[0] == TAKES_NUMBER;
    if (left == TYPE_DOUBLE || right == TYPE_DOUBLE || (is_ratio && !is_decimal)) {
        use_kernel(function, type_of(TYPE_DOUBLE));
    } else if (is_decimal) {
        bind_decimals(given, function);
    } else if (function->option <= OPERATION_DIVIDE) {
        use_kernel(function, widened(GREATER(left, right)));
    } else {
        use_kernel(function, type_of(GREATER(left, right)));
    }
    return OK;
}

static Status bind_average(Query *query, const GivenArgument *given, BoundFunction *function) {
    (void)query;
    (void)given;
    Type sum = function->arguments[0];
    if (sum.id == TYPE_DECIMAL) {
        function->result =
            type_decimal(DECIMAL_DIGITS_MAX, GREATER(sum.scale, QUOTIENT_EXTRA_PLACES));
    } else {
        use_kernel(function, type_of(TYPE_DOUBLE));
    }
    return OK;
}

bool arithmetic_can_narrow(const BoundFunction *function) {
    if (function->def->bind != bind_operator || !type_is_exact(function->result)) {
        return false;
    }
    int left = function->arguments[0].scale;
    int right = function->arguments[1].scale;
    if (function->option == OPERATION_DIVIDE) {
        return function->eval == eval_kernel;
    }
    int scale = function->option == OPERATION_MULTIPLY ? left + right : GREATER(left, right);
    return function->option <= OPERATION_REMAINDER && function->result.scale == scale;
}

const BoundFunction *arithmetic_narrowed(Query *query, const BoundFunction *function, Type result) {
    BoundFunction *narrowed =
        function_instance(query, function->def, function->arguments, 2, result);
    use_kernel(narrowed, result);
    return narrowed;
}

/* An operand's range at the scale at which the operation reads it. False on overflow. */
static bool operand_range(const BoundFunction *function, const Bounds *arguments, size_t index,
                          IntegerRange *out) {
    int shift = function->option == OPERATION_MULTIPLY
                    ? 0
                    : function->result.scale - function->arguments[index].scale;
    return decimal_shift(arguments[index].low.integer, shift, ROUND_FLOOR, &out->low) &&
           decimal_shift(arguments[index].high.integer, shift, ROUND_CEILING, &out->high);
}

static bool product_range(IntegerRange left, IntegerRange right, IntegerRange *out) {
    *out = (IntegerRange){INT128_HIGHEST, INT128_LOWEST};
    for (int corner = 0; corner < 4; corner++) {
        Int128 product = 0;
        if (__builtin_mul_overflow(corner & 1 ? left.high : left.low,
                                   corner & 2 ? right.high : right.low, &product)) {
            return false;
        }
        *out = (IntegerRange){LESSER(out->low, product), GREATER(out->high, product)};
    }
    return true;
}

static bool result_range(Operation operation, IntegerRange left, IntegerRange right,
                         IntegerRange *out) {
    switch (operation) {
    case OPERATION_ADD:
        return !__builtin_add_overflow(left.low, right.low, &out->low) &&
               !__builtin_add_overflow(left.high, right.high, &out->high);
    case OPERATION_SUBTRACT:
        return !__builtin_sub_overflow(left.low, right.high, &out->low) &&
               !__builtin_sub_overflow(left.high, right.low, &out->high);
    case OPERATION_MULTIPLY:
        return product_range(left, right, out);
    default:
        break;
    }
    if (right.low <= 0) {
        return false;
    }
    if (operation == OPERATION_DIVIDE) {
        out->low = left.low / (left.low < 0 ? right.low : right.high);
        out->high = left.high / (left.high < 0 ? right.high : right.low);
    } else {
        out->low = GREATER(LESSER(left.low, 0), 1 - right.high);
        out->high = LESSER(GREATER(left.high, 0), right.high - 1);
    }
    return true;
}

static void bound_operator(const BoundFunction *function, const Bounds *arguments, Bounds *result) {
    const Bounds *divisor = &arguments[1];
    if (type_is_exact(function->arguments[1]) &&
        (divisor->low.integer > 0 || divisor->high.integer < 0)) {
        result->no_nulls = arguments[0].no_nulls && divisor->no_nulls;
    }
    IntegerRange left;
    IntegerRange right;
    IntegerRange range = {0};
    if (arithmetic_can_narrow(function) && operand_range(function, arguments, 0, &left) &&
        operand_range(function, arguments, 1, &right) &&
        result_range((Operation)function->option, left, right, &range) &&
        integer_range_holds(type_integer_range(function->result), range)) {
        result->low.integer = range.low;
        result->high.integer = range.high;
    }
}

/* Applies the function's operation to its argument and -1. */
static Status eval_with_minus_one(Call *call) {
    static const Int128 all_bits = -1;
    static const double real = -1;
    Layout layout = call->output->layout;
    Operands operands = {
        .left = call->arguments[0].values,
        .right = layout == LAYOUT_F64 ? (const void *)&real : &all_bits,
        .right_is_constant = true,
        .row_count = call->row_count,
    };
    arithmetic_kernels()->apply[call->function->option][layout](&operands, call->out);
    return OK;
}

static Status bind_widened(Query *query, const GivenArgument *given, BoundFunction *function) {
    (void)query;
    (void)given;
    if (type_is_integer(function->result)) {
        function->result = widened(function->result.id);
        function->arguments[0] = function->result;
    }
    return OK;
}

static Status eval_abs(Call *call) {
    if (call->output->layout <= LAYOUT_I64) {
        int64_t words[BATCH_ROWS];
        call_read_words(call, 0, words);
        for (size_t row = 0; row < call->row_count; row++) {
            words[row] = (int64_t)(words[row] < 0 ? -(uint64_t)words[row] : (uint64_t)words[row]);
        }
        call_put_words(call, words);
        return OK;
    }
    EACH_ROW (row, call) {
        if (call->output->layout == LAYOUT_F64) {
            call_put_real(call, row, __builtin_fabs(call_real(call, 0, row)));
        } else {
            call_put_integer(call, row, (Int128)decimal_magnitude(call_integer(call, 0, row)));
        }
    }
    return OK;
}

static Status bind_abs(Query *query, const GivenArgument *given, BoundFunction *function) {
    if (function->result.id == TYPE_BIGINT) {
        function->result = type_of(TYPE_LARGEINT);
    }
    return function->result.id == TYPE_LARGEINT ? OK : bind_widened(query, given, function);
}

#define OPERATOR(parameter, operation)                                             \
    .takes = {parameter, parameter}, .option = (operation), .bind = bind_operator, \
    .bound = bound_operator

const FunctionDef arithmetic_functions[] = {
    {.name = "add",
     .help = "The sum. Integers narrower than BIGINT widen; BIGINT and LARGEINT wrap.",
     .symbol = "+",
     OPERATOR(TAKES_NUMBER, OPERATION_ADD)},
    {.name = "subtract",
     .help = "The difference.",
     .symbol = "-",
     OPERATOR(TAKES_NUMBER, OPERATION_SUBTRACT)},
    {.name = "multiply",
     .help = "The product.",
     .symbol = "*",
     OPERATOR(TAKES_NUMBER, OPERATION_MULTIPLY)},
    {.name = "divide",
     .help = "The quotient: a DOUBLE, or a DECIMAL with four more places. NULL for a zero divisor.",
     .symbol = "/",
     OPERATOR(TAKES_NUMBER, OPERATION_DIVIDE),
     .adds_nulls = true},
    {.name = "int_divide",
     .help = "The whole part of the quotient. NULL for a zero divisor.",
     .symbol = "DIV",
     OPERATOR(TAKES_INTEGER, OPERATION_DIVIDE),
     .adds_nulls = true},
    {.name = "mod",
     .aliases = {"fmod"},
     .help = "The remainder, with the sign of the dividend. NULL for a zero divisor.",
     .symbol = "%",
     OPERATOR(TAKES_NUMBER, OPERATION_REMAINDER),
     .adds_nulls = true},
    {.name = "bitand",
     .help = "The bits that both have.",
     .symbol = "&",
     OPERATOR(TAKES_INTEGER, OPERATION_AND)},
    {.name = "bitor",
     .help = "The bits that either has.",
     .symbol = "|",
     OPERATOR(TAKES_INTEGER, OPERATION_OR)},
    {.name = "bitxor",
     .help = "The bits that just one has.",
     .symbol = "^",
     OPERATOR(TAKES_INTEGER, OPERATION_XOR)},
    {.name = "xor",
     .help = "Whether just one is true.",
     .symbol = "XOR",
     .takes = {TAKES_BOOLEAN, TAKES_BOOLEAN},
     .option = OPERATION_XOR,
     .is_cheap = true,
     .eval = eval_kernel},
    {.name = "bitnot",
     .help = "Every bit flipped.",
     .takes = {TAKES_INTEGER},
     .option = OPERATION_XOR,
     .is_cheap = true,
     .eval = eval_with_minus_one},
    {.name = "negative",
     .help = "With the opposite sign.",
     .takes = {TAKES_NUMBER},
     .option = OPERATION_MULTIPLY,
     .is_cheap = true,
     .eval = eval_with_minus_one,
     .bind = bind_widened},
    {.name = "positive", .help = "The number itself.", .takes = {TAKES_NUMBER}, .is_cheap = true},
    {.name = "abs",
     .help = "Without its sign.",
     .takes = {TAKES_NUMBER},
     .is_cheap = true,
     .eval = eval_abs,
     .bind = bind_abs},
    {.name = "average",
     .takes = {TAKES_NUMBER, TAKES_BIGINT},
     .option = OPERATION_DIVIDE,
     .adds_nulls = true,
     .eval = eval_checked,
     .bind = bind_average},
    {0},
};
