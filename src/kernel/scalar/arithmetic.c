#include "kernel/scalar/arithmetic.h"

#include "base/int128.h"
#include "kernel/isa.h"
#include "kernel/scalar/operands.h"
#include "types/type.h"

#include <math.h>
#include <stdint.h>

#define KERNEL(name, Value, formula)                                 \
    static void name(const Operands *operands, void *restrict out) { \
        EACH_PAIR(Value, operands, (Value *)out, (Value)(formula))   \
    }

/* Dividing by 0 or -1 can trap, so both divide by 1, and the sign is put right afterwards. */
#define SAFE_DIVISOR (right + (right == 0) + (2 * (right == -1)))
/* Vector units divide doubles but not integers, and up to 32 bits the quotient is the same. */
#define SAFE_QUOTIENT \
    (sizeof left <= 4 ? (int32_t)((double)left / (double)SAFE_DIVISOR) : left / SAFE_DIVISOR)

#define INTEGER_KERNELS(suffix, Value, Wrapping)                                              \
    KERNEL(add_##suffix, Value, (Wrapping)left + (Wrapping)right)                             \
    KERNEL(subtract_##suffix, Value, (Wrapping)left - (Wrapping)right)                        \
    KERNEL(multiply_##suffix, Value, (Wrapping)left *(Wrapping)right)                         \
    KERNEL(divide_##suffix, Value, (Wrapping)SAFE_QUOTIENT *(Wrapping)(right == -1 ? -1 : 1)) \
    KERNEL(remainder_##suffix, Value, left - (SAFE_QUOTIENT * SAFE_DIVISOR))                  \
    KERNEL(and_##suffix, Value, (left & right))                                               \
    KERNEL(or_##suffix, Value, left | right)                                                  \
    KERNEL(xor_##suffix, Value, left ^ right)

EACH_INTEGER_LAYOUT(INTEGER_KERNELS)
KERNEL(add_f64, double, left + right)
KERNEL(subtract_f64, double, left - right)
KERNEL(multiply_f64, double, (left * right))
KERNEL(divide_f64, double, left / right)
KERNEL(remainder_f64, double, fmod(left, right))

const ArithmeticKernels PER_ISA(arithmetic_kernels) = {
    .apply[OPERATION_ADD] = {BY_INTEGER_LAYOUT(add), [LAYOUT_F64] = add_f64},
    .apply[OPERATION_SUBTRACT] = {BY_INTEGER_LAYOUT(subtract), [LAYOUT_F64] = subtract_f64},
    .apply[OPERATION_MULTIPLY] = {BY_INTEGER_LAYOUT(multiply), [LAYOUT_F64] = multiply_f64},
    .apply[OPERATION_DIVIDE] = {BY_INTEGER_LAYOUT(divide), [LAYOUT_F64] = divide_f64},
    .apply[OPERATION_REMAINDER] = {BY_INTEGER_LAYOUT(remainder), [LAYOUT_F64] = remainder_f64},
    .apply[OPERATION_AND] = {BY_INTEGER_LAYOUT(and)},
    .apply[OPERATION_OR] = {BY_INTEGER_LAYOUT(or)},
    .apply[OPERATION_XOR] = {BY_INTEGER_LAYOUT(xor)},
};
