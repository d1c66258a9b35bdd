#include "kernel/select.h"

#include "base/int128.h"
#include "base/status.h"
#include "kernel/isa.h"

#include <stddef.h>
#include <stdint.h>
#ifdef __SSE2__
#include <immintrin.h>
#endif

enum {
    DENSE_BITS_MIN = 12
};

/* Four bits at a time, from a table. */
static ALWAYS_INLINE void list_many_bits(uint64_t word, uint32_t first,
                                         uint32_t *restrict selection) {
    static const uint32_t positions[16][4] = {
        {0}, {0},    {1},    {0, 1},    {2},    {0, 2},    {1, 2},    {0, 1, 2},
        {3}, {0, 3}, {1, 3}, {0, 1, 3}, {2, 3}, {0, 2, 3}, {1, 2, 3}, {0, 1, 2, 3}};
    static const uint8_t counts[16] = {0, 1, 1, 2, 1, 2, 2, 3, 1, 2, 2, 3, 2, 3, 3, 4};

#pragma GCC unroll 16
    for (uint32_t shift = 0; shift < 64; shift += 4) {
        size_t bits = (word >> shift) & 15;
        for (size_t lane = 0; lane < 4; lane++) {
            selection[lane] = first + shift + positions[bits][lane];
        }
        selection += counts[bits];
    }
}

/* Lists the set bits of one word, which stands for the 64 rows from `first` on. */
static ALWAYS_INLINE size_t list_bits(uint64_t word, uint32_t first, uint32_t *selection) {
    size_t count = (size_t)__builtin_popcountll(word);
#ifdef __AVX512F__
    if (count > 4) {
        __m512i lanes = _mm512_setr_epi32(0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15);
        for (uint32_t shift = 0; shift < 64; shift += 16) {
            __mmask16 picked = (__mmask16)(word >> shift);
            __m512i rows = _mm512_add_epi32(lanes, _mm512_set1_epi32((int)(first + shift)));
            _mm512_storeu_si512(selection, _mm512_maskz_compress_epi32(picked, rows));
            selection += __builtin_popcount(picked);
        }
        return count;
    }
#endif
    if (count > DENSE_BITS_MIN) {
        list_many_bits(word, first, selection);
        return count;
    }
    /* Four at a time, needed or not, makes for fewer wrong guesses about the loop's end. */
    for (; word != 0; selection += 4) {
        for (size_t index = 0; index < 4; index++) {
            selection[index] = first + (uint32_t)__builtin_ctzll(word | (UINT64_C(1) << 63));
            word &= word - 1;
        }
    }
    return count;
}

static size_t from_mask(const uint64_t *mask, size_t word_count, uint32_t *selection) {
    size_t count = 0;
    for (size_t index = 0; index < word_count; index++) {
        count += list_bits(mask[index], (uint32_t)index * 64, selection + count);
    }
    return count;
}

/* A bit for each of 64 bytes that is not zero. */
static ALWAYS_INLINE uint64_t nonzero_bits(const uint8_t *bytes) {
#if defined(__AVX512BW__)
    __m512i all = _mm512_loadu_si512(bytes);
    return _mm512_test_epi8_mask(all, all);
#elif defined(__SSE2__)
    uint64_t zeros = 0;
    for (size_t shift = 0; shift < 64; shift += 16) {
        __m128i part = _mm_loadu_si128((const __m128i *)(bytes + shift));
        zeros |= (uint64_t)_mm_movemask_epi8(_mm_cmpeq_epi8(part, _mm_setzero_si128())) << shift;
    }
    return ~zeros;
#else
    uint64_t word = 0;
    for (size_t index = 0; index < 64; index++) {
        word |= (uint64_t)(bytes[index] != 0) << index;
    }
    return word;
#endif
}

static size_t from_bytes(const uint8_t *truths, const uint8_t *nulls, size_t row_count,
                         uint32_t *selection) {
    size_t count = 0;
    size_t row = 0;
    for (; row + 64 <= row_count; row += 64) {
        uint64_t word = nonzero_bits(truths + row);
        word &= nulls != NULL ? ~nonzero_bits(nulls + row) : UINT64_MAX;
        count += list_bits(word, (uint32_t)row, selection + count);
    }
    for (; row < row_count; row++) {
        selection[count] = (uint32_t)row;
        count += (truths[row] != 0) & (nulls == NULL || nulls[row] == 0);
    }
    return count;
}

#define DEFINE_GATHER(name, Item)                                                             \
    static void name(const void *values, const uint32_t *rows, size_t row_count, void *out) { \
        _Pragma("GCC unroll 4") for (size_t index = 0; index < row_count; index++) {          \
            ((Item *)out)[index] = ((const Item *)values)[rows[index]];                       \
        }                                                                                     \
    }

DEFINE_GATHER(gather_8, uint8_t)
DEFINE_GATHER(gather_16, uint16_t)
DEFINE_GATHER(gather_32, uint32_t)
DEFINE_GATHER(gather_64, uint64_t)
DEFINE_GATHER(gather_128, UInt128)

const SelectKernels PER_ISA(select_kernels) = {
    .from_mask = from_mask,
    .from_bytes = from_bytes,
    .gather = {gather_8, gather_16, gather_32, gather_64, gather_128},
};
