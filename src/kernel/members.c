#include "kernel/members.h"

#include "base/status.h"
#include "kernel/isa.h"
#include "kernel/select.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>
#ifdef __AVX2__
#include <immintrin.h>
#endif

enum {
    LANES = 8
};

/* Each value asks for some bits of one half word of the set. */
typedef struct Questions {
    uint32_t places[MEMBER_ROWS_MAX + LANES];
    uint32_t bits[MEMBER_ROWS_MAX + LANES];
} Questions;

/* A bit for each of LANES questions whose bits are all set. */
static ALWAYS_INLINE uint8_t answer_lanes(const uint32_t *halves, const uint32_t *places,
                                          const uint32_t *bits) {
#ifdef __AVX2__
    __m256i wanted = _mm256_loadu_si256((const __m256i *)bits);
    __m256i found =
        _mm256_i32gather_epi32((const int *)halves, _mm256_loadu_si256((const __m256i *)places), 4);
    __m256i answers = _mm256_cmpeq_epi32(_mm256_and_si256(found, wanted), wanted);
    return (uint8_t)_mm256_movemask_ps(_mm256_castsi256_ps(answers));
#else
    unsigned answers = 0;
    for (size_t lane = 0; lane < LANES; lane++) {
        answers |= (unsigned)((bits[lane] & ~halves[places[lane]]) == 0) << lane;
    }
    return (uint8_t)answers;
#endif
}

static size_t answer(const WordSet *set, Questions *questions, size_t row_count,
                     uint32_t *selection) {
    memset(questions->places + row_count, 0, LANES * sizeof(uint32_t));
    memset(questions->bits + row_count, 0, LANES * sizeof(uint32_t));
    uint64_t mask[(MEMBER_ROWS_MAX / 64) + 1] = {0};
    for (size_t first = 0; first < row_count; first += LANES) {
        ((uint8_t *)mask)[first / LANES] = answer_lanes(
            (const uint32_t *)set->bits, questions->places + first, questions->bits + first);
    }
    mask[row_count / 64] &= (UINT64_C(1) << (row_count % 64)) - 1;
    return select_kernels()->from_mask(mask, mask_words(row_count), selection);
}

static ALWAYS_INLINE int64_t value_at(const void *values, size_t value_bytes, size_t row) {
    switch (value_bytes) {
    case sizeof(int8_t):
        return ((const int8_t *)values)[row];
    case sizeof(int16_t):
        return ((const int16_t *)values)[row];
    case sizeof(int32_t):
        return ((const int32_t *)values)[row];
    default:
        return ((const int64_t *)values)[row];
    }
}

/* A value outside the range asks for the clear bit after it. */
static ALWAYS_INLINE void ask_bitmap(const void *values, size_t value_bytes, size_t row_count,
                                     WordSet set, bool is_narrow, Questions *restrict questions) {
    uint32_t outside = (uint32_t)set.span + 1;
    for (size_t row = 0; row < row_count; row++) {
        uint64_t distance = (uint64_t)value_at(values, value_bytes, row) - (uint64_t)set.low;
        uint32_t offset = (uint32_t)distance;
        offset |= is_narrow || (uint32_t)(distance >> 32) == 0 ? 0 : UINT32_MAX;
        offset = LESSER(offset, outside);
        questions->places[row] = offset / 32;
        questions->bits[row] = 1U << (offset % 32);
    }
}

static ALWAYS_INLINE size_t select_members(const void *values, size_t value_bytes, size_t row_count,
                                           WordSet set, uint32_t *selection) {
    ASSERT(row_count <= MEMBER_ROWS_MAX);
    if (set.bits == NULL) {
        uint8_t is_inside[MEMBER_ROWS_MAX];
        for (size_t row = 0; row < row_count; row++) {
            is_inside[row] =
                (uint64_t)value_at(values, value_bytes, row) - (uint64_t)set.low <= set.span;
        }
        return select_kernels()->from_bytes(is_inside, NULL, row_count, selection);
    }
    Questions questions;
    if (set.bloom_shift != 0) {
        for (size_t row = 0; row < row_count; row++) {
            uint32_t hash = bloom_hash(value_at(values, value_bytes, row));
            questions.places[row] = hash >> set.bloom_shift;
            questions.bits[row] = bloom_bits(hash);
        }
    } else if (value_bytes < sizeof(int64_t) && set.low >= INT32_MIN &&
               set.low <= INT32_MAX - (int64_t)set.span) {
        ask_bitmap(values, value_bytes, row_count, set, true, &questions);
    } else {
        ask_bitmap(values, value_bytes, row_count, set, false, &questions);
    }
    return answer(&set, &questions, row_count, selection);
}

#define DEFINE_SELECT(name, Value)                                                \
    static size_t name(const void *values, size_t row_count, const WordSet *set,  \
                       uint32_t *selection) {                                     \
        return select_members(values, sizeof(Value), row_count, *set, selection); \
    }

DEFINE_SELECT(select_members_8, int8_t)
DEFINE_SELECT(select_members_16, int16_t)
DEFINE_SELECT(select_members_32, int32_t)
DEFINE_SELECT(select_members_64, int64_t)

static size_t count_ranks(const uint64_t *bits, size_t word_count, uint32_t *restrict ranks) {
    uint32_t count = 0;
    for (size_t word = 0; word < word_count; word++) {
        ranks[word] = count;
        count += (uint32_t)__builtin_popcountl(bits[word]);
    }
    return count;
}

static void place_members(const int64_t *values, const uint32_t *rows, size_t row_count,
                          const WordSet *set, const uint32_t *ranks, uint32_t *restrict places) {
    const uint64_t *bits = set->bits;
    uint64_t low = (uint64_t)set->low;
    for (size_t index = 0; index < row_count; index++) {
        uint64_t offset = (uint64_t)values[rows[index]] - low;
        if (ranks == NULL) {
            places[index] = (uint32_t)offset;
        } else {
            uint64_t below = bits[offset / 64] & ((UINT64_C(1) << (offset % 64)) - 1);
            places[index] = ranks[offset / 64] + (uint32_t)__builtin_popcountl(below);
        }
    }
}

const MemberKernels PER_ISA(member_kernels) = {
    .select = {select_members_8, select_members_16, select_members_32, select_members_64},
    .count_ranks = count_ranks,
    .place = place_members,
};
