#include "kernel/words.h"

#include "base/hash.h"
#include "base/int128.h"
#include "base/status.h"
#include "kernel/isa.h"

#include <stddef.h>
#include <stdint.h>

enum {
    REAL_LANES = 8,
};

#define KERNEL_TEMPLATE "kernel/words.inc"
#include "kernel/each_word_type.h" /* IWYU pragma: keep */

static void mark_changes_128(const void *source, size_t row_count, uint8_t *restrict changes) {
    const Int128 *values = source;
    for (size_t row = 1; row < row_count; row++) {
        changes[row] |= values[row] != values[row - 1];
    }
}

static void hash_first(const uint64_t *words, size_t stride, size_t row_count,
                       uint64_t *restrict hashes) {
    for (size_t row = 0; row < row_count; row++) {
        hashes[row] = hash_u64(words[row * stride]);
    }
}

static void hash_next(const uint64_t *words, size_t stride, size_t row_count,
                      uint64_t *restrict hashes) {
    for (size_t row = 0; row < row_count; row++) {
        hashes[row] = hash_combine(hashes[row], words[row * stride]);
    }
}

static void address(uint8_t *base, size_t stride_bytes, const uint32_t *indexes, size_t row_count,
                    uint8_t **restrict out) {
    uint32_t stride = (uint32_t)stride_bytes;
    for (size_t row = 0; row < row_count; row++) {
        out[row] = base + ((uint64_t)indexes[row] * stride);
    }
}

/* The wrapped sum and the sum of the high halves together give the exact one. */
static Int128 sum(const int64_t *values, size_t row_count) {
    uint64_t wrapped = 0;
    int64_t highs = 0;
    for (size_t row = 0; row < row_count; row++) {
        wrapped += (uint64_t)values[row];
        highs += values[row] >> 32;
    }
    uint64_t lows = wrapped - ((uint64_t)highs << 32);
    return ((Int128)highs * (INT64_C(1) << 32)) + lows;
}

/* The number of lanes is fixed, so that every instruction set adds in the same order. */
static double sum_reals(const double *values, size_t row_count) {
    double lanes[REAL_LANES] = {0};
    size_t row = 0;
    for (; row + REAL_LANES <= row_count; row += REAL_LANES) {
        for (size_t lane = 0; lane < REAL_LANES; lane++) {
            lanes[lane] += values[row + lane];
        }
    }
    double total = 0;
    for (size_t lane = 0; lane < REAL_LANES; lane++) {
        total += lanes[lane];
    }
    for (; row < row_count; row++) {
        total += values[row];
    }
    return total;
}

static void extend_range(const int64_t *values, size_t row_count, int64_t *low, int64_t *high) {
    int64_t lowest = *low;
    int64_t highest = *high;
    for (size_t row = 0; row < row_count; row++) {
        lowest = LESSER(lowest, values[row]);
        highest = GREATER(highest, values[row]);
    }
    *low = lowest;
    *high = highest;
}

#define BY_WIDTH(name) \
    { name##_8, name##_16, name##_32, name##_64 }

const WordKernels PER_ISA(word_kernels) = {
    .widen = BY_WIDTH(widen),
    .pack = BY_WIDTH(pack),
    .add_digit = BY_WIDTH(add_digit),
    .unpack = BY_WIDTH(unpack),
    .mark_changes = {mark_changes_8, mark_changes_16, mark_changes_32, mark_changes_64,
                     mark_changes_128},
    .hash_first = hash_first,
    .hash_next = hash_next,
    .address = address,
    .sum = sum,
    .sum_reals = sum_reals,
    .extend_range = extend_range,
};
