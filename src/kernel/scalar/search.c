#include "kernel/scalar/search.h"

#include "base/bytes.h"
#include "base/status.h"
#include "kernel/isa.h"
#include "types/string_view.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Each of these gives one bit for each of the next LANES bytes. */
#if defined(__AVX512BW__)
#include <immintrin.h>
#define LANES 64

static ALWAYS_INLINE uint64_t lanes_equal(const uint8_t *bytes, uint8_t wanted) {
    return _mm512_cmpeq_epi8_mask(_mm512_loadu_si512(bytes), _mm512_set1_epi8((char)wanted));
}

static ALWAYS_INLINE uint64_t lanes_starting(const uint8_t *bytes) {
    return _mm512_cmpgt_epi8_mask(_mm512_loadu_si512(bytes), _mm512_set1_epi8(-65));
}
#elif defined(__AVX2__)
#include <immintrin.h>
#define LANES 32

static ALWAYS_INLINE uint64_t lanes_equal(const uint8_t *bytes, uint8_t wanted) {
    __m256i block = _mm256_loadu_si256((const void *)bytes);
    return (uint32_t)_mm256_movemask_epi8(_mm256_cmpeq_epi8(block, _mm256_set1_epi8((char)wanted)));
}

static ALWAYS_INLINE uint64_t lanes_starting(const uint8_t *bytes) {
    __m256i block = _mm256_loadu_si256((const void *)bytes);
    return (uint32_t)_mm256_movemask_epi8(_mm256_cmpgt_epi8(block, _mm256_set1_epi8(-65)));
}
#else
#define LANES 8
#define LOW_BITS UINT64_C(0x0101010101010101)

static ALWAYS_INLINE uint64_t top_bits(uint64_t word) {
    return (((word >> 7) & LOW_BITS) * UINT64_C(0x0102040810204080)) >> 56;
}

static ALWAYS_INLINE uint64_t lanes_equal(const uint8_t *bytes, uint8_t wanted) {
    uint64_t difference = load_u64(bytes) ^ (wanted * LOW_BITS);
    return top_bits(~(((difference & (0x7f * LOW_BITS)) + (0x7f * LOW_BITS)) | difference));
}

static ALWAYS_INLINE uint64_t lanes_starting(const uint8_t *bytes) {
    return top_bits(~load_u64(bytes) | (load_u64(bytes) << 1));
}
#endif

enum {
    PREFETCH_ROWS = 12
};

/* `count` is not zero. */
static ALWAYS_INLINE uint64_t first_lanes(size_t count) {
    return UINT64_MAX >> (64 - LESSER(count, LANES));
}

static ALWAYS_INLINE bool starts_with(const uint8_t *text, Bytes piece) {
    size_t offset = 0;
    for (; offset + 8 < piece.length; offset += 8) {
        if (load_u64(text + offset) != load_u64(piece.data + offset)) {
            return false;
        }
    }
    uint64_t difference = load_u64(text + offset) ^ load_u64(piece.data + offset);
    return difference << (64 - (8 * (piece.length - offset))) == 0;
}

/* Only places where the first, middle and last bytes all agree are compared in full. */
static ALWAYS_INLINE const uint8_t *find_piece(Bytes text, Bytes piece) {
    if (text.length < piece.length) {
        return NULL;
    }
    size_t last = piece.length - 1;
    size_t start_count = text.length - last;
    for (size_t offset = 0; offset < start_count; offset += LANES) {
        const uint8_t *block = text.data + offset;
        uint64_t candidates = lanes_equal(block, piece.data[0]) &
                              lanes_equal(block + (last / 2), piece.data[last / 2]) &
                              lanes_equal(block + last, piece.data[last]) &
                              first_lanes(start_count - offset);
        for (; UNLIKELY(candidates != 0); candidates &= candidates - 1) {
            const uint8_t *start = block + __builtin_ctzll(candidates);
            if (starts_with(start, piece)) {
                return start;
            }
        }
    }
    return NULL;
}

static const uint8_t *find(Bytes text, Bytes needle) {
    return needle.length == 0 ? text.data : find_piece(text, needle);
}

static ALWAYS_INLINE bool matches(Bytes text, PiecePattern pattern) {
    if (text.length < pattern.prefix.length + pattern.suffix.length) {
        return false;
    }
    const uint8_t *next = text.data + pattern.prefix.length;
    const uint8_t *end = text.data + text.length - pattern.suffix.length;
    if ((pattern.prefix.length > 0 && !starts_with(text.data, pattern.prefix)) ||
        (pattern.suffix.length > 0 && !starts_with(end, pattern.suffix))) {
        return false;
    }
    for (size_t index = 0; index < pattern.piece_count; index++) {
        next = find_piece(bytes_at(next, (size_t)(end - next)), pattern.pieces[index]);
        if (next == NULL) {
            return false;
        }
        next += pattern.pieces[index].length;
    }
    return true;
}

static void match(const StringView *strings, size_t row_count, const PiecePattern *pattern,
                  uint8_t *restrict out) {
    PiecePattern local = *pattern;
    /* The first four bytes lie in the view itself, and often spare the trip to the rest. */
    size_t head_bytes = LESSER(local.prefix.length, 4);
    uint32_t head_mask = (uint32_t)((UINT64_C(1) << (8 * head_bytes)) - 1);
    uint32_t head = head_bytes > 0 ? load_u32(local.prefix.data) & head_mask : 0;
    for (size_t row = 0; row < row_count; row++) {
        __builtin_prefetch(string_data(&strings[LESSER(row + PREFETCH_ROWS, row_count - 1)]));
        out[row] = (load_u32(strings[row].prefix) & head_mask) == head &&
                   matches(string_bytes(&strings[row]), local);
    }
}

static size_t count_characters(Bytes text) {
    size_t count = 0;
    for (size_t offset = 0; offset < text.length; offset += LANES) {
        uint64_t starts = lanes_starting(text.data + offset) & first_lanes(text.length - offset);
        count += (size_t)__builtin_popcountll(starts);
    }
    return count;
}

const SearchKernels PER_ISA(search_kernels) = {
    .find = find,
    .match = match,
    .count_characters = count_characters,
};
