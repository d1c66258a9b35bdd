/* Cutting padded text by UTF-8 characters. Any bytes will do: a character is one byte and the
 * continuation bytes that follow it. */
#pragma once
#include "base/bytes.h"
#include "base/status.h"
#include "kernel/scalar/search.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define ASCII_TOP_BITS UINT64_C(0x8080808080808080)

static inline bool continues_character(uint8_t byte) {
    return (byte & 0xc0) == 0x80;
}

static inline size_t character_count(Bytes text) {
    return search_kernels()->count_characters(text);
}

static inline Bytes bytes_before(Bytes text, size_t offset) {
    return bytes_at(text.data, offset);
}

static inline Bytes bytes_from(Bytes text, size_t offset) {
    return bytes_at(text.data + offset, text.length - offset);
}

/* The bytes of the first `count` characters, or of all if there are fewer. */
static inline size_t characters_span(Bytes text, uint64_t count) {
    if (count >= text.length) {
        return text.length;
    }
    size_t offset = 0;
    while (count > 0 && offset < text.length) {
        size_t step = (load_u64(text.data + offset) & ASCII_TOP_BITS) == 0 ? LESSER(count, 8) : 1;
        offset += step;
        count -= step;
        while (offset < text.length && continues_character(text.data[offset])) {
            offset++;
        }
    }
    return LESSER(offset, text.length);
}

/* Finds where the last `count` characters start. False, and 0, if there are fewer. */
static inline bool characters_from_end(Bytes text, uint64_t count, size_t *offset) {
    *offset = text.length;
    while (count > 0 && *offset > 0) {
        --*offset;
        count -= !continues_character(text.data[*offset]);
    }
    return count == 0;
}
