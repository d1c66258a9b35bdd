/* Sets of integers, as joins make of their keys. Selections are as in select.h. */
#pragma once
#include "kernel/isa.h"

#include <stddef.h>
#include <stdint.h>

enum {
    MEMBER_ROWS_MAX = 2048,
    BITMAP_WORDS_MAX = 1 << 25,
};

/* A set of integers from `low` to `low + span`. */
typedef struct WordSet {
    int64_t low;
    uint64_t span;
    /* A bit for each integer of the range, and a clear one after. NULL if all are members. */
    const uint64_t *bits;
    /* If not zero, `bits` is a bloom filter instead: a value's bloom_hash(), shifted right by this,
     * picks a half word, in which its bloom_bits() are all set. */
    unsigned bloom_shift;
} WordSet;

/* All in 32 bits, which every vector unit can multiply. */
static inline uint32_t bloom_hash(int64_t value) {
    uint32_t hash = ((uint32_t)value ^ ((uint32_t)(value >> 32) * 0x85ebca77U)) * 0x9e3779b1U;
    return (hash ^ (hash >> 15)) * 0xc2b2ae3dU;
}

static inline uint32_t bloom_bits(uint32_t hash) {
    hash *= 0x27d4eb2fU;
    return (1U << (hash >> 27)) | (1U << ((hash >> 22) & 31)) | (1U << ((hash >> 17) & 31));
}

typedef struct MemberKernels {
    /* Lists, of at most MEMBER_ROWS_MAX rows, those whose value is in the set or, for a bloom
     * filter, may be. For LAYOUT_I8 to LAYOUT_I64. */
    size_t (*select[4])(const void *values, size_t row_count, const WordSet *set,
                        uint32_t *selection);
    /* ranks[i] is how many bits are set before word i. Returns how many are set in all. */
    size_t (*count_ranks)(const uint64_t *bits, size_t word_count, uint32_t *ranks);
    /* For each of `values[rows[i]]`, all members of a bitmap, how many members lie below it; or, if
     * `ranks` is NULL, how many integers of the range do. */
    void (*place)(const int64_t *values, const uint32_t *rows, size_t row_count, const WordSet *set,
                  const uint32_t *ranks, uint32_t *places);
} MemberKernels;

DECLARE_KERNELS(MemberKernels, member_kernels)
