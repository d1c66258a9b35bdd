#include "kernel/words.h"

#include "base/hash.h"
#include "base/int128.h"
#include "base/status.h"
#include "kernel/isa.h"
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#ifdef __AVX512F__
#include <immintrin.h>
#endif

enum {
    MEMBER_BLOCK_ROWS = 256,
    REAL_LANES = 8,
};

static ALWAYS_INLINE bool is_member(int64_t value, WordSet set) {
    uint64_t offset = (uint64_t)value - (uint64_t)set.low;
    bool is_inside = offset <= set.span;
    if (set.bloom_shift != 0) {
        uint64_t hash = bloom_hash(value);
        return is_inside & ((bloom_bits(hash) & ~set.bits[hash >> set.bloom_shift]) == 0);
    }
    if (set.bits == NULL) {
        return is_inside;
    }
    offset = is_inside ? offset : 0;
    return is_inside & (set.bits[offset / 64] >> (offset % 64));
}

#ifdef __AVX512F__
/* is_member() of eight values. */
static ALWAYS_INLINE __mmask8 member_lanes(const int64_t *eight, WordSet set) {
    __m512i values = _mm512_loadu_si512(eight);
    __m512i offsets = _mm512_sub_epi64(values, _mm512_set1_epi64(set.low));
    __mmask8 inside = _mm512_cmple_epu64_mask(offsets, _mm512_set1_epi64((int64_t)set.span));
    if (set.bits == NULL) {
        return inside;
    }
    __m512i one = _mm512_set1_epi64(1);
    __m512i wanted = _mm512_rolv_epi64(one, offsets);
    __m512i indexes = _mm512_srli_epi64(offsets, 6);
    if (set.bloom_shift != 0) {
        __m512i hashes = _mm512_mullo_epi64(values, _mm512_set1_epi64(0x9e3779b97f4a7c15LL));
        hashes = _mm512_xor_si512(hashes, _mm512_srli_epi64(hashes, 32));
        wanted = _mm512_rolv_epi64(one, hashes) |
                 _mm512_rolv_epi64(one, _mm512_srli_epi64(hashes, 6)) |
                 _mm512_rolv_epi64(one, _mm512_srli_epi64(hashes, 12));
        indexes = _mm512_srl_epi64(hashes, _mm_cvtsi32_si128((int)set.bloom_shift));
    }
    __m512i words =
        _mm512_mask_i64gather_epi64(_mm512_setzero_si512(), inside, indexes, set.bits, 8);
    return _mm512_cmpeq_epi64_mask(words & wanted, wanted);
}
#endif

static size_t select_block_members(const int64_t *values, size_t row_count, uint32_t first,
                                   WordSet set, uint32_t *restrict selection) {
    size_t count = 0;
    size_t row = 0;
#ifdef __AVX512F__
    __m512i lanes = _mm512_setr_epi32(0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15);
    for (; row + 16 <= row_count; row += 16) {
        __mmask16 members =
            _mm512_kunpackb(member_lanes(values + row + 8, set), member_lanes(values + row, set));
        __m512i rows = _mm512_add_epi32(lanes, _mm512_set1_epi32((int)(first + row)));
        _mm512_storeu_si512(selection + count, _mm512_maskz_compress_epi32(members, rows));
        count += (size_t)__builtin_popcount(members);
    }
#endif
    for (; row < row_count; row++) {
        selection[count] = first + (uint32_t)row;
        count += is_member(values[row], set);
    }
    return count;
}

#define VALUE int8_t
#define TYPED(name) name##_8
#include "kernel/words.inc"
#undef VALUE
#undef TYPED
#define VALUE int16_t
#define TYPED(name) name##_16
#include "kernel/words.inc"
#undef VALUE
#undef TYPED
#define VALUE int32_t
#define TYPED(name) name##_32
#include "kernel/words.inc"
#undef VALUE
#undef TYPED
#define VALUE int64_t
#define TYPED(name) name##_64
#include "kernel/words.inc"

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
    .select_members = BY_WIDTH(select_members),
    .count_ranks = count_ranks,
    .place_members = place_members,
    .hash_first = hash_first,
    .hash_next = hash_next,
    .address = address,
    .sum = sum,
    .sum_reals = sum_reals,
    .extend_range = extend_range,
};
