/* Turns 64 bytes into 64 bits, lowest first, with the instructions of the including file. */
#pragma once
#include "base/status.h"

#include <stdint.h>
#ifdef __x86_64__
#include <immintrin.h>
#endif

static ALWAYS_INLINE uint64_t byte_mask_equal(const uint8_t *bytes, uint8_t wanted) {
    uint64_t mask = 0;
#if defined(__AVX512BW__)
    mask = _mm512_cmpeq_epi8_mask(_mm512_loadu_si512(bytes), _mm512_set1_epi8((char)wanted));
#elif defined(__AVX2__)
    for (unsigned i = 0; i < 64; i += 32) {
        __m256i part = _mm256_loadu_si256((const __m256i *)(bytes + i));
        __m256i equal = _mm256_cmpeq_epi8(part, _mm256_set1_epi8((char)wanted));
        mask |= (uint64_t)(uint32_t)_mm256_movemask_epi8(equal) << i;
    }
#elif defined(__x86_64__)
    for (unsigned i = 0; i < 64; i += 16) {
        __m128i part = _mm_loadu_si128((const __m128i *)(bytes + i));
        __m128i equal = _mm_cmpeq_epi8(part, _mm_set1_epi8((char)wanted));
        mask |= (uint64_t)_mm_movemask_epi8(equal) << i;
    }
#else
    for (unsigned i = 0; i < 64; i++) {
        mask |= (uint64_t)(bytes[i] == wanted) << i;
    }
#endif
    return mask;
}
