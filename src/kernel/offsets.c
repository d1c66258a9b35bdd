#include "kernel/offsets.h"

#include "base/int128.h"
#include "base/status.h"
#include "kernel/isa.h"

#include <stddef.h>
#include <stdint.h>
#ifdef __AVX512BW__
#include <immintrin.h>
#else
#include "kernel/byte_mask.h"
#endif

#ifdef __AVX512BW__
#define DEFINE_TEST_WORD(bits)                                                                     \
    static ALWAYS_INLINE uint64_t test_word_##bits(const uint##bits##_t *offsets,                  \
                                                   uint##bits##_t low, uint##bits##_t span) {      \
        uint64_t word = 0;                                                                         \
        _Pragma("GCC unroll 8") for (unsigned i = 0; i < 64; i += 512 / (bits)) {                  \
            __m512i distances =                                                                    \
                _mm512_sub_epi##bits(_mm512_loadu_si512(offsets + i), _mm512_set1_epi##bits(low)); \
            uint64_t part = _mm512_cmple_epu##bits##_mask(distances, _mm512_set1_epi##bits(span)); \
            word |= part << i;                                                                     \
        }                                                                                          \
        return word;                                                                               \
    }
#else
#define DEFINE_TEST_WORD(bits)                                                                \
    static ALWAYS_INLINE uint64_t test_word_##bits(const uint##bits##_t *offsets,             \
                                                   uint##bits##_t low, uint##bits##_t span) { \
        uint8_t passes[64];                                                                   \
        for (unsigned i = 0; i < 64; i++) {                                                   \
            passes[i] = (uint##bits##_t)(offsets[i] - low) <= span;                           \
        }                                                                                     \
        return byte_mask_equal(passes, 1);                                                    \
    }
#endif

/* Dead words are skipped eight at a time: a branch for each would be hard to predict. */
#define DEFINE_MASK(bits)                                                                        \
    DEFINE_TEST_WORD(bits)                                                                       \
    static void mask_##bits(const void *offsets, size_t word_count, OffsetTest test,             \
                            uint64_t *restrict mask) {                                           \
        const uint##bits##_t *typed = offsets;                                                   \
        uint64_t flip = -(uint64_t)test.is_negated;                                              \
        for (size_t first = 0; first < word_count; first += 8) {                                 \
            size_t end = LESSER(first + 8, word_count);                                          \
            uint64_t alive = 0;                                                                  \
            for (size_t word = first; word < end; word++) {                                      \
                alive |= mask[word];                                                             \
            }                                                                                    \
            for (size_t word = first; alive != 0 && word < end; word++) {                        \
                mask[word] &= test_word_##bits(typed + (word * 64), test.low, test.span) ^ flip; \
            }                                                                                    \
        }                                                                                        \
    }

DEFINE_MASK(8)
DEFINE_MASK(16)
DEFINE_MASK(32)
DEFINE_MASK(64)

/* `Wrapped` is the type in which the arithmetic is exact, and `Value` its signed twin or wider. */
#define DEFINE_EXPAND(from, to, Wrapped, Signed, Value)                                   \
    static void expand_##from##_##to(Offsets offsets, const uint32_t *rows, size_t count, \
                                     void *out) {                                         \
        const uint##from##_t *restrict source = offsets.data;                             \
        Value *restrict target = out;                                                     \
        Wrapped base = (Wrapped)offsets.base;                                             \
        Wrapped multiplier = (Wrapped)offsets.multiplier;                                 \
        if (rows != NULL) {                                                               \
            _Pragma("GCC unroll 4") for (size_t i = 0; i < count; i++) {                  \
                target[i] = (Signed)(base + (source[rows[i]] * multiplier));              \
            }                                                                             \
        } else if (multiplier == 1) {                                                     \
            for (size_t i = 0; i < count; i++) {                                          \
                target[i] = (Signed)(base + source[i]);                                   \
            }                                                                             \
        } else {                                                                          \
            for (size_t i = 0; i < count; i++) {                                          \
                target[i] = (Signed)(base + (source[i] * multiplier));                    \
            }                                                                             \
        }                                                                                 \
    }

DEFINE_EXPAND(8, 16, uint16_t, int16_t, int16_t)
DEFINE_EXPAND(8, 32, uint32_t, int32_t, int32_t)
DEFINE_EXPAND(8, 64, uint64_t, int64_t, int64_t)
DEFINE_EXPAND(8, 128, uint64_t, int64_t, Int128)
DEFINE_EXPAND(16, 32, uint32_t, int32_t, int32_t)
DEFINE_EXPAND(16, 64, uint64_t, int64_t, int64_t)
DEFINE_EXPAND(16, 128, uint64_t, int64_t, Int128)
DEFINE_EXPAND(32, 64, uint64_t, int64_t, int64_t)
DEFINE_EXPAND(32, 128, uint64_t, int64_t, Int128)
DEFINE_EXPAND(64, 128, uint64_t, int64_t, Int128)

static size_t find(const uint64_t *words, size_t count, uint64_t word) {
    size_t position = 0;
    for (; position + 64 <= count; position += 64) {
        if (test_word_64(words + position, word, 0) != 0) {
            break;
        }
    }
    while (position < count && words[position] != word) {
        position++;
    }
    return position;
}

const OffsetKernels PER_ISA(offset_kernels) = {
    .mask = {mask_8, mask_16, mask_32, mask_64},
    .expand =
        {
            {[1] = expand_8_16, expand_8_32, expand_8_64, expand_8_128},
            {[2] = expand_16_32, expand_16_64, expand_16_128},
            {[3] = expand_32_64, expand_32_128},
            {[4] = expand_64_128},
        },
    .find = find,
};
