#include "kernel/delimit.h"

#include "base/status.h"
#include "kernel/byte_mask.h"
#include "kernel/isa.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum {
    UTF8_STRETCH_BYTES = 4096
};

static ALWAYS_INLINE uint64_t bits_within(size_t remaining) {
    return remaining >= 64 ? UINT64_MAX : (UINT64_C(1) << remaining) - 1;
}

/* Writes whole groups of positions, so that the number of bits seldom decides a branch. */
static ALWAYS_INLINE void list_bits(uint64_t bits, uint32_t base, uint32_t *out) {
    do {
#pragma GCC unroll 12
        for (unsigned i = 0; i < 12; i++) {
            uint32_t position = base + (uint32_t)__builtin_ctzll(bits | (UINT64_C(1) << 63));
            __asm__("" : "+r"(position)); /* Plain stores beat assembling a vector of them. */
            out[i] = position;
            bits &= bits - 1;
        }
        out += 12;
    } while (bits != 0);
}

static size_t index_fields(const uint8_t *text, size_t length, uint8_t separator, uint8_t line_end,
                           uint32_t *field_ends, uint32_t *line_ends) {
    size_t field_count = 0;
    size_t line_count = 0;
    for (size_t base = 0; base < length; base += 64) {
        uint64_t within = bits_within(length - base);
        uint64_t lines = byte_mask_equal(text + base, line_end) & within;
        uint64_t fields = (byte_mask_equal(text + base, separator) & within) | lines;
        list_bits(fields, (uint32_t)base, field_ends + field_count);
        for (; lines != 0; lines &= lines - 1) {
            size_t ended = (size_t)__builtin_popcountll(fields & (lines ^ (lines - 1)));
            line_ends[line_count++] = (uint32_t)(field_count + ended);
        }
        field_count += (size_t)__builtin_popcountll(fields);
    }
    return line_count;
}

static size_t count_bytes(const uint8_t *text, size_t length, uint8_t wanted) {
    size_t count = 0;
    for (size_t base = 0; base < length; base += 64) {
        uint64_t found = byte_mask_equal(text + base, wanted) & bits_within(length - base);
        count += (size_t)__builtin_popcountll(found);
    }
    return count;
}

/* Whether a byte may follow the three before it. There is no state, so loops of this vectorize. */
static ALWAYS_INLINE uint8_t utf8_breaks(uint8_t third, uint8_t second, uint8_t last,
                                         uint8_t byte) {
    uint8_t must_continue = (last >= 0xc0) | (second >= 0xe0) | (third >= 0xf0);
    uint8_t is_overlong = ((last == 0xe0) & (byte < 0xa0)) | ((last == 0xf0) & (byte < 0x90));
    uint8_t is_no_character = ((last == 0xed) & (byte >= 0xa0)) | ((last == 0xf4) & (byte >= 0x90));
    uint8_t is_unused = (byte >= 0xf5) | ((byte & 0xfe) == 0xc0);
    return (must_continue ^ ((byte & 0xc0) == 0x80)) | is_overlong | is_no_character | is_unused;
}

/* The same near either end, with zeros all around the text. */
static uint8_t utf8_breaks_at(const uint8_t *text, size_t length, size_t position) {
    uint8_t bytes[4];
    for (size_t back = 0; back < 4; back++) {
        bytes[back] = position - back < length ? text[position - back] : 0;
    }
    return utf8_breaks(bytes[3], bytes[2], bytes[1], bytes[0]);
}

static bool is_utf8(const uint8_t *text, size_t length) {
    uint8_t broken = utf8_breaks_at(text, length, length);
    for (size_t position = 0; position < 3; position++) {
        broken |= utf8_breaks_at(text, length, position);
    }
    for (size_t first = 3; first < length; first += UTF8_STRETCH_BYTES) {
        size_t end = LESSER(first + UTF8_STRETCH_BYTES, length);
        uint8_t seen_bits = text[first - 3] | text[first - 2] | text[first - 1];
        for (size_t i = first; i < end; i++) {
            seen_bits |= text[i];
        }
        if (seen_bits >= 0x80) {
            for (size_t i = first; i < end; i++) {
                broken |= utf8_breaks(text[i - 3], text[i - 2], text[i - 1], text[i]);
            }
        }
    }
    return broken == 0;
}

const DelimitKernels PER_ISA(delimit_kernels) = {
    .index = index_fields,
    .count = count_bytes,
    .is_utf8 = is_utf8,
};
