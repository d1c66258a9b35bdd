#include "kernel/scalar/conversion.h"

#include "base/int128.h"
#include "kernel/isa.h"
#include "kernel/scalar/operands.h"
#include "types/decimal.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define RESCALE(name, From, To, Wrapping)                                                       \
    static void name(const void *values, size_t row_count, Int128 factor, void *restrict out) { \
        const From *from = values;                                                              \
        if (factor == 1) {                                                                      \
            for (size_t row = 0; row < row_count; row++) {                                      \
                ((To *)out)[row] = (To)from[row];                                               \
            }                                                                                   \
            return;                                                                             \
        }                                                                                       \
        for (size_t row = 0; row < row_count; row++) {                                          \
            ((To *)out)[row] = (To)((Wrapping)from[row] * (Wrapping)factor);                    \
        }                                                                                       \
    }

#define TO_REAL(name, From)                                                                        \
    static void name(const void *values, size_t row_count, double divisor, double *restrict out) { \
        for (size_t row = 0; row < row_count; row++) {                                             \
            out[row] = (double)((const From *)values)[row];                                        \
        }                                                                                          \
        for (size_t row = 0; divisor != 1 && row < row_count; row++) {                             \
            out[row] /= divisor;                                                                   \
        }                                                                                          \
    }

#define INTEGER_KERNELS(suffix, Value, Wrapping)                                                \
    RESCALE(from_i8_##suffix, int8_t, Value, Wrapping)                                          \
    RESCALE(from_i16_##suffix, int16_t, Value, Wrapping)                                        \
    RESCALE(from_i32_##suffix, int32_t, Value, Wrapping)                                        \
    RESCALE(from_i64_##suffix, int64_t, Value, Wrapping)                                        \
    RESCALE(from_i128_##suffix, Int128, Value, Wrapping)                                        \
    TO_REAL(to_real_##suffix, Value)                                                            \
    static bool all_within_##suffix(const void *values, size_t row_count, IntegerRange range) { \
        Value low = (Value)range.low;                                                           \
        Value high = (Value)range.high;                                                         \
        for (size_t row = 0; row < row_count; row++) {                                          \
            Value value = ((const Value *)values)[row];                                         \
            low = value < low ? value : low;                                                    \
            high = value > high ? value : high;                                                 \
        }                                                                                       \
        return low == range.low && high == range.high;                                          \
    }

EACH_INTEGER_LAYOUT(INTEGER_KERNELS)
TO_REAL(to_real_f32, float)

const ConversionKernels PER_ISA(conversion_kernels) = {
    .rescale =
        {
            {BY_INTEGER_LAYOUT(from_i8)},
            {BY_INTEGER_LAYOUT(from_i16)},
            {BY_INTEGER_LAYOUT(from_i32)},
            {BY_INTEGER_LAYOUT(from_i64)},
            {BY_INTEGER_LAYOUT(from_i128)},
        },
    .to_real = {BY_INTEGER_LAYOUT(to_real), to_real_f32},
    .all_within = {BY_INTEGER_LAYOUT(all_within)},
};
