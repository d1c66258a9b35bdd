/* The loops that measure, pack and unpack sequences of 64-bit integers for storage. Differences
 * wrap, so any values will do. */
#pragma once
#include "kernel/isa.h"

#include <stddef.h>
#include <stdint.h>

enum {
    /* A block is packed in eight lanes of 64-bit words: value i goes to lane i % 8. */
    PACK_BLOCK_VALUES = 512
};

typedef struct Int64Range {
    int64_t low;
    int64_t high;
} Int64Range;

/* What each encoding would make of a sequence. */
typedef struct IntegerProfile {
    size_t run_count;
    size_t packed_bits; /* With a base and a width for each block. */
    size_t delta_bits;  /* The same for the differences between neighbours. */
} IntegerProfile;

static inline uint64_t range_span(Int64Range range) {
    return (uint64_t)range.high - (uint64_t)range.low;
}

static inline unsigned bits_needed(uint64_t value) {
    return value == 0 ? 0 : 64 - (unsigned)__builtin_clzll(value);
}

typedef struct PackKernels {
    /* Sign-extends values of 1, 2, 4 and 8 bytes in turn: those that `rows` lists, or the first
     * `count` if it is NULL. */
    void (*load[4])(const void *values, const uint32_t *rows, size_t count, int64_t *out);
    /* out[i] = (values[i] * multiplier) + addend, cut to 1, 2, 4 and 8 bytes in turn. */
    void (*store[4])(const int64_t *values, size_t count, uint64_t multiplier, uint64_t addend,
                     void *out);
    /* For these two, `count` is above zero. */
    Int64Range (*range)(const int64_t *values, size_t count);
    IntegerProfile (*profile)(const int64_t *values, size_t count);
    /* out[i] = values[i] / divisor where that is exact. Elsewhere it is a number outside the range
     * of exact quotients. `divisor` is positive. */
    void (*divide)(const int64_t *values, size_t count, int64_t divisor, int64_t *out);
    /* marks[i] = values[i] != other. Returns how many are set. */
    size_t (*mark_others)(const int64_t *values, size_t count, int64_t other, uint8_t *marks);
    /* Marks the last value of each run. */
    void (*mark_run_ends)(const int64_t *values, size_t count, uint8_t *marks);
    /* One block, as offsets from `base` of 1 to 64 bits each. */
    void (*pack)(const int64_t *values, int64_t base, unsigned width, uint8_t *out);
    void (*unpack)(const uint8_t *packed, int64_t base, unsigned width, int64_t *out);
} PackKernels;

DECLARE_KERNELS(PackKernels, pack_kernels)
