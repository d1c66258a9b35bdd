/* Shortening UTF-8 text. */
#pragma once
#include "base/bytes.h"

#include <stddef.h>
#include <stdint.h>

/* The longest start of `text` that has at most `most_bytes` and splits no character. */
static inline Bytes utf8_cut(Bytes text, size_t most_bytes) {
    if (text.length <= most_bytes) {
        return text;
    }
    while (most_bytes > 0 && (text.data[most_bytes] & 0xc0) == 0x80) {
        most_bytes--;
    }
    return bytes_at(text.data, most_bytes);
}
