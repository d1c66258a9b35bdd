/* A string in 16 bytes. Up to 12 bytes lie inline, padded with zeros, so all zeros is the empty
 * string. A longer one keeps its first four bytes inline and points at all of them. Invariant:
 * READ_PADDING bytes after a long string may be read, as they may in any Buffer or Arena. */
#pragma once
#include "base/bytes.h"
#include "base/hash.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

enum {
    STRING_INLINE_BYTES = 12,
    STRING_PREFETCH_ROWS = 12, /* How far ahead to call string_prefetch(). */
};

typedef union StringView {
    struct {
        uint32_t length;
        uint8_t prefix[4];
        const uint8_t *pointer;
    };
    struct {
        uint32_t inline_length;
        uint8_t inlined[STRING_INLINE_BYTES];
    };
    uint64_t words[2];
} StringView;

static inline bool string_is_inline(const StringView *string) {
    return string->length <= STRING_INLINE_BYTES;
}

/* For a short string this points into `*string` itself. */
static inline const uint8_t *string_data(const StringView *string) {
    return string_is_inline(string) ? string->inlined : string->pointer;
}

static inline Bytes string_bytes(const StringView *string) {
    return bytes_at(string_data(string), string->length);
}

/* Reads only `length` bytes. */
static inline StringView string_view(const void *data, size_t length) {
    StringView string = {.words = {length, 0}};
    if (length > STRING_INLINE_BYTES) {
        memcpy(string.prefix, data, sizeof string.prefix);
        string.pointer = data;
    } else if (length > 0) {
        memcpy(string.inlined, data, length);
    }
    return string;
}

/* The same without a branch or a call, for when 12 bytes at `data` may be read. */
static inline StringView string_view_padded(const uint8_t *data, size_t length) {
    static const uint64_t tails[] = {0,
                                     0,
                                     0,
                                     0,
                                     0,
                                     0xff,
                                     0xffff,
                                     0xffffff,
                                     0xffffffff,
                                     0xffffffffff,
                                     0xffffffffffff,
                                     0xffffffffffffff,
                                     0xffffffffffffffff,
                                     0};
    static const uint32_t heads[] = {0, 0xff, 0xffff, 0xffffff, 0xffffffff};
    bool is_long = length > STRING_INLINE_BYTES;
    uint64_t head = load_u32(data) & heads[length < 4 ? length : 4];
    uint64_t tail = load_u64(data + 4) & tails[is_long ? STRING_INLINE_BYTES + 1 : length];
    uint64_t pointer = (uintptr_t)data & -(uint64_t)is_long;
    return (StringView){.words = {length | (head << 32), tail | pointer}};
}

/* For loops that will soon read a string from far away. Harmless on a short one. */
static inline void string_prefetch(const StringView *string) {
    const uint8_t *data = string_data(string);
    __builtin_prefetch(data);
    __builtin_prefetch(data + string->length - 1);
}

static inline bool string_equal(const StringView *left, const StringView *right) {
    if (left->words[0] != right->words[0]) {
        return false;
    }
    if (left->words[1] == right->words[1]) {
        return true;
    }
    return !string_is_inline(left) && memcmp(left->pointer, right->pointer, left->length) == 0;
}

static inline int string_compare(const StringView *left, const StringView *right) {
    uint32_t left_prefix = __builtin_bswap32(load_u32(left->prefix));
    uint32_t right_prefix = __builtin_bswap32(load_u32(right->prefix));
    if (left_prefix != right_prefix) {
        return left_prefix < right_prefix ? -1 : 1;
    }
    return bytes_compare(string_bytes(left), string_bytes(right));
}

static inline uint64_t string_hash(const StringView *string) {
    if (string_is_inline(string)) {
        return hash_combine(hash_u64(string->words[0]), string->words[1]);
    }
    return hash_bytes(string->pointer, string->length);
}
