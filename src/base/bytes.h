/* Borrowed bytes, and the Reader through which all untrusted bytes pass. */
#pragma once
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

typedef struct Bytes {
    const uint8_t *data;
    size_t length;
} Bytes;

/* The two arguments of a "%.*s". */
#define BYTES_FORMAT(bytes) (int)(bytes).length, (const char *)(bytes).data

static inline Bytes bytes_at(const void *data, size_t length) {
    return (Bytes){.data = data, .length = length};
}

static inline Bytes bytes_of(const char *text) {
    return bytes_at(text, strlen(text));
}

static inline bool bytes_equal(Bytes left, Bytes right) {
    return left.length == right.length &&
           (left.length == 0 || memcmp(left.data, right.data, left.length) == 0);
}

int bytes_compare(Bytes left, Bytes right);
/* Compares ASCII letters without regard to case. */
bool bytes_equal_text_nocase(Bytes bytes, const char *text);

static inline uint32_t load_u32(const void *address) {
    uint32_t value;
    memcpy(&value, address, sizeof value);
    return value;
}

static inline uint64_t load_u64(const void *address) {
    uint64_t value;
    memcpy(&value, address, sizeof value);
    return value;
}

/* Past the end a Reader yields zeros and empty slices, and sets `overrun` for good. */
typedef struct Reader {
    Bytes bytes;
    size_t offset;
    bool overrun;
} Reader;

Reader reader_over(const void *data, size_t length);
size_t reader_remaining(const Reader *reader);
Bytes reader_slice(Reader *reader, size_t length);
uint8_t reader_u8(Reader *reader);
uint16_t reader_u16le(Reader *reader);
uint32_t reader_u32le(Reader *reader);
uint64_t reader_u64le(Reader *reader);
/* An unsigned LEB128 number. */
uint64_t reader_varint(Reader *reader);
