/* Loops over values that have been widened to 64 bits, as keys and sums are. Tables indexed by
 * layout cover LAYOUT_I8 to LAYOUT_I64. */
#pragma once
#include "base/int128.h"
#include "kernel/isa.h"

#include <stddef.h>
#include <stdint.h>

typedef struct WordKernels {
    void (*widen[4])(const void *values, size_t row_count, int64_t *out);
    /* words[i] |= (values[i] - low) << shift, except where `nulls`, which may be NULL, is set. */
    void (*pack[4])(const void *values, const uint8_t *nulls, size_t row_count, int64_t low,
                    unsigned shift, uint64_t *words);
    /* codes[i] = codes[i] * radix + (values[i] - low), with the last digit for a NULL. */
    void (*add_digit[4])(const void *values, const uint8_t *nulls, size_t row_count, int64_t low,
                         uint32_t radix, uint32_t *codes);
    /* out[i] = low + ((words[i * stride] >> shift) & mask). */
    void (*unpack[4])(const uint64_t *words, size_t stride, size_t row_count, int64_t low,
                      unsigned shift, uint64_t mask, void *out);
    /* Sets changes[i], for i from 1 on, where the bytes of a value differ from those of the one
     * before. For values of 1, 2, 4, 8 and 16 bytes in turn. */
    void (*mark_changes[5])(const void *values, size_t row_count, uint8_t *changes);
    /* hashes[i] = hash_u64(words[i * stride]), or hash_combine() of the old hash and that word. */
    void (*hash_first)(const uint64_t *words, size_t stride, size_t row_count, uint64_t *hashes);
    void (*hash_next)(const uint64_t *words, size_t stride, size_t row_count, uint64_t *hashes);
    /* out[i] = base + indexes[i] * stride_bytes. */
    void (*address)(uint8_t *base, size_t stride_bytes, const uint32_t *indexes, size_t row_count,
                    uint8_t **out);
    /* Exact for fewer than 2^31 rows. */
    Int128 (*sum)(const int64_t *values, size_t row_count);
    double (*sum_reals)(const double *values, size_t row_count);
    /* Widens [*low, *high] to hold the values. */
    void (*extend_range)(const int64_t *values, size_t row_count, int64_t *low, int64_t *high);
} WordKernels;

DECLARE_KERNELS(WordKernels, word_kernels)
