#include "kernel/scalar/logic.h"

#include "base/int128.h"
#include "kernel/isa.h"
#include "kernel/scalar/operands.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

static void unite(const uint8_t *left, const uint8_t *right, size_t row_count, uint8_t *out) {
#pragma GCC ivdep
    for (size_t row = 0; row < row_count; row++) {
        out[row] = left[row] | right[row];
    }
}

static void intersect(const uint8_t *rows, const uint8_t *other, size_t row_count, uint8_t *out) {
#pragma GCC ivdep
    for (size_t row = 0; row < row_count; row++) {
        out[row] = rows[row] & other[row];
    }
}

static void subtract(const uint8_t *rows, const uint8_t *other, size_t row_count, uint8_t *out) {
#pragma GCC ivdep
    for (size_t row = 0; row < row_count; row++) {
        out[row] = rows[row] & ~other[row];
    }
}

static void invert(const uint8_t *rows, size_t row_count, uint8_t *out) {
#pragma GCC ivdep
    for (size_t row = 0; row < row_count; row++) {
        out[row] = rows[row] ^ 1;
    }
}

/* Blending by bits leaves the compiler no branch to mispredict. */
#define BLEND_ROW(Value, value)               \
    Value mask = (Value)(-(int8_t)rows[row]); \
    target[row] = (Value)((target[row] & ~mask) | ((value)&mask))

#define MOVE_KERNELS(suffix, Value, Wrapping)                                                 \
    static void blend_##suffix(const uint8_t *rows, const void *values, bool is_constant,     \
                               size_t row_count, void *restrict out) {                        \
        const Value *source = values;                                                         \
        Value *target = out;                                                                  \
        Value first = source[0];                                                              \
        for (size_t row = 0; is_constant && row < row_count; row++) {                         \
            BLEND_ROW(Value, first);                                                          \
        }                                                                                     \
        for (size_t row = 0; !is_constant && row < row_count; row++) {                        \
            BLEND_ROW(Value, source[row]);                                                    \
        }                                                                                     \
    }                                                                                         \
    static void scatter_##suffix(const void *values, const uint32_t *selection, size_t count, \
                                 void *restrict out) {                                        \
        for (size_t index = 0; index < count; index++) {                                      \
            ((Value *)out)[selection[index]] = ((const Value *)values)[index];                \
        }                                                                                     \
    }

EACH_INTEGER_LAYOUT(MOVE_KERNELS)

const LogicKernels PER_ISA(logic_kernels) = {
    .unite = unite,
    .intersect = intersect,
    .subtract = subtract,
    .invert = invert,
    .blend = {BY_INTEGER_LAYOUT(blend)},
    .scatter = {BY_INTEGER_LAYOUT(scatter)},
};
