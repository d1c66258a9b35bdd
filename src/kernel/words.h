/* Loops over values that have been widened to 64 bits, as keys and sums are. Tables indexed by
 * layout cover LAYOUT_I8 to LAYOUT_I64. Selections are as in select.h. */
#pragma once
#include "base/int128.h"
#include "kernel/isa.h"
#include <stddef.h>
#include <stdint.h>

/* A set of integers from `low` to `low + span`. */
typedef struct WordSet {
    int64_t low;
    uint64_t span;
    const uint64_t *bits; /* A bit for each integer of the range. NULL if all are members. */
    /* If not zero, `bits` is a bloom filter instead: a value's hash, shifted right by this, picks
     * a word, in which bloom_bits() are all set. */
    unsigned bloom_shift;
} WordSet;

static inline uint64_t bloom_hash(int64_t value) {
    uint64_t product = (uint64_t)value * 0x9e3779b97f4a7c15ULL;
    return product ^ (product >> 32);
}

static inline uint64_t bloom_bits(uint64_t hash) {
    return (UINT64_C(1) << (hash & 63)) | (UINT64_C(1) << ((hash >> 6) & 63)) |
           (UINT64_C(1) << ((hash >> 12) & 63));
}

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
    /* Lists the rows whose value is, or for a bloom filter may be, in the set. */
    size_t (*select_members[4])(const void *values, size_t row_count, const WordSet *set,
                                uint32_t *selection);
    /* ranks[i] is how many bits are set before word i. Returns how many are set in all. */
    size_t (*count_ranks)(const uint64_t *bits, size_t word_count, uint32_t *ranks);
    /* For each of `values[rows[i]]`, all members of a bitmap, how many members lie below it; or, if
     * `ranks` is NULL, how many integers of the range do. */
    void (*place_members)(const int64_t *values, const uint32_t *rows, size_t row_count,
                          const WordSet *set, const uint32_t *ranks, uint32_t *places);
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
