#include "kernel/pack.h"

#include "base/status.h"
#include "kernel/isa.h"

#include <stddef.h>
#include <stdint.h>
#include <string.h>

enum {
    LANE_COUNT = 8
};

typedef uint64_t PackedWord __attribute__((aligned(1)));

#define DEFINE_LOAD_AND_STORE(bits)                                                    \
    static void load_##bits(const void *values, const uint32_t *rows, size_t count,    \
                            int64_t *restrict out) {                                   \
        const int##bits##_t *typed = values;                                           \
        if (rows == NULL) {                                                            \
            for (size_t i = 0; i < count; i++) {                                       \
                out[i] = typed[i];                                                     \
            }                                                                          \
            return;                                                                    \
        }                                                                              \
        _Pragma("GCC unroll 4") for (size_t i = 0; i < count; i++) {                   \
            out[i] = typed[rows[i]];                                                   \
        }                                                                              \
    }                                                                                  \
    static void store_##bits(const int64_t *values, size_t count, uint64_t multiplier, \
                             uint64_t addend, void *out) {                             \
        uint##bits##_t *restrict typed = out;                                          \
        for (size_t i = 0; i < count; i++) {                                           \
            typed[i] = (uint##bits##_t)(((uint64_t)values[i] * multiplier) + addend);  \
        }                                                                              \
    }

DEFINE_LOAD_AND_STORE(8)
DEFINE_LOAD_AND_STORE(16)
DEFINE_LOAD_AND_STORE(32)
DEFINE_LOAD_AND_STORE(64)

static Int64Range range(const int64_t *values, size_t count) {
    int64_t low = INT64_MAX;
    int64_t high = INT64_MIN;
    for (size_t i = 0; i < count; i++) {
        low = LESSER(low, values[i]);
        high = GREATER(high, values[i]);
    }
    return (Int64Range){low, high};
}

static void profile_deltas(const int64_t *values, size_t count, IntegerProfile *profile) {
    int64_t low = INT64_MAX;
    int64_t high = INT64_MIN;
    size_t change_count = 0;
    for (size_t i = 0; i < count; i++) {
        int64_t delta = (int64_t)((uint64_t)values[i + 1] - (uint64_t)values[i]);
        low = LESSER(low, delta);
        high = GREATER(high, delta);
        change_count += delta != 0;
    }
    profile->run_count += change_count;
    profile->delta_bits += count * bits_needed(range_span((Int64Range){low, high}));
}

static IntegerProfile profile(const int64_t *values, size_t count) {
    IntegerProfile result = {.run_count = 1};
    for (size_t first = 0; first < count; first += PACK_BLOCK_VALUES) {
        size_t length = LESSER(count - first, PACK_BLOCK_VALUES);
        result.packed_bits += length * bits_needed(range_span(range(values + first, length)));
        profile_deltas(values + first, LESSER(count - first - 1, length), &result);
    }
    return result;
}

/* Multiplies by the inverse of the divisor's odd part, modulo 2^64. */
static void divide(const int64_t *values, size_t count, int64_t divisor, int64_t *restrict out) {
    unsigned shift = (unsigned)__builtin_ctzll((uint64_t)divisor);
    uint64_t odd = (uint64_t)divisor >> shift;
    uint64_t inverse = odd;
    for (unsigned exact_bits = 3; exact_bits < 64; exact_bits *= 2) {
        inverse *= 2 - (odd * inverse);
    }
    uint64_t low_bits = (UINT64_C(1) << shift) - 1;
    for (size_t i = 0; i < count; i++) {
        int64_t quotient = (int64_t)((uint64_t)(values[i] >> shift) * inverse);
        out[i] = ((uint64_t)values[i] & low_bits) == 0 ? quotient : INT64_MAX;
    }
}

static size_t mark_others(const int64_t *values, size_t count, int64_t other,
                          uint8_t *restrict marks) {
    uint32_t marked_count = 0;
    for (size_t i = 0; i < count; i++) {
        marks[i] = values[i] != other;
        marked_count += marks[i];
    }
    return marked_count;
}

static void mark_run_ends(const int64_t *values, size_t count, uint8_t *restrict marks) {
    for (size_t i = 0; i + 1 < count; i++) {
        marks[i] = values[i] != values[i + 1];
    }
    marks[count - 1] = 1;
}

static void pack(const int64_t *restrict values, int64_t base, unsigned width,
                 uint8_t *restrict out) {
    PackedWord *words = memset(out, 0, (size_t)PACK_BLOCK_VALUES * width / 8);
    for (size_t bit = 0; bit < (size_t)64 * width; bit += width, values += LANE_COUNT) {
        PackedWord *word = words + (bit / 64 * LANE_COUNT);
        size_t shift = bit % 64;
#pragma GCC unroll 4
        for (size_t lane = 0; lane < LANE_COUNT; lane++) {
            word[lane] |= ((uint64_t)values[lane] - (uint64_t)base) << shift;
        }
        if (shift + width > 64) {
#pragma GCC unroll 4
            for (size_t lane = 0; lane < LANE_COUNT; lane++) {
                word[LANE_COUNT + lane] = ((uint64_t)values[lane] - (uint64_t)base) >> (64 - shift);
            }
        }
    }
}

static void unpack(const uint8_t *restrict packed, int64_t base, unsigned width,
                   int64_t *restrict out) {
    uint64_t mask = UINT64_MAX >> (64 - width);
    for (size_t bit = 0; bit < (size_t)64 * width; bit += width, out += LANE_COUNT) {
        const PackedWord *word = (const PackedWord *)packed + (bit / 64 * LANE_COUNT);
        size_t shift = bit % 64;
        /* Bits from the same word in place of the next are all masked off. */
        const PackedWord *next = shift + width > 64 ? word + LANE_COUNT : word;
#pragma GCC unroll 4
        for (size_t lane = 0; lane < LANE_COUNT; lane++) {
            uint64_t offset = (word[lane] >> shift) | ((next[lane] << 1) << (63 - shift));
            out[lane] = (int64_t)((offset & mask) + (uint64_t)base);
        }
    }
}

const PackKernels PER_ISA(pack_kernels) = {
    .load = {load_8, load_16, load_32, load_64},
    .store = {store_8, store_16, store_32, store_64},
    .range = range,
    .profile = profile,
    .divide = divide,
    .mark_others = mark_others,
    .mark_run_ends = mark_run_ends,
    .pack = pack,
    .unpack = unpack,
};
