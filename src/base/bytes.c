#include "base/bytes.h"

#include "base/status.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

int bytes_compare(Bytes left, Bytes right) {
    size_t shared = LESSER(left.length, right.length);
    int order = shared == 0 ? 0 : memcmp(left.data, right.data, shared);
    return order != 0 ? order : (left.length > right.length) - (left.length < right.length);
}

static uint8_t ascii_lower(uint8_t byte) {
    return byte >= 'A' && byte <= 'Z' ? byte + ('a' - 'A') : byte;
}

bool bytes_equal_text_nocase(Bytes bytes, const char *text) {
    for (size_t at = 0; at < bytes.length; at++) {
        if (text[at] == '\0' || ascii_lower(bytes.data[at]) != ascii_lower((uint8_t)text[at])) {
            return false;
        }
    }
    return text[bytes.length] == '\0';
}

Reader reader_over(const void *data, size_t length) {
    return (Reader){.bytes = bytes_at(data, length)};
}

size_t reader_remaining(const Reader *reader) {
    return reader->overrun ? 0 : reader->bytes.length - reader->offset;
}

Bytes reader_slice(Reader *reader, size_t length) {
    reader->overrun |= length > reader_remaining(reader);
    if (reader->overrun || reader->bytes.data == NULL) {
        return bytes_of("");
    }
    Bytes slice = bytes_at(reader->bytes.data + reader->offset, length);
    reader->offset += length;
    return slice;
}

static uint64_t reader_little_endian(Reader *reader, size_t width) {
    _Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "Dory is little-endian throughout");
    uint64_t value = 0;
    Bytes slice = reader_slice(reader, width);
    if (slice.length == width) {
        memcpy(&value, slice.data, width);
    }
    return value;
}

uint8_t reader_u8(Reader *reader) {
    return (uint8_t)reader_little_endian(reader, sizeof(uint8_t));
}

uint16_t reader_u16le(Reader *reader) {
    return (uint16_t)reader_little_endian(reader, sizeof(uint16_t));
}

uint32_t reader_u32le(Reader *reader) {
    return (uint32_t)reader_little_endian(reader, sizeof(uint32_t));
}

uint64_t reader_u64le(Reader *reader) {
    return reader_little_endian(reader, sizeof(uint64_t));
}

uint64_t reader_varint(Reader *reader) {
    uint64_t value = 0;
    for (int shift = 0; shift < 64; shift += 7) {
        uint8_t byte = reader_u8(reader);
        value |= (uint64_t)(byte & 0x7f) << shift;
        if (byte < 0x80) {
            return reader->overrun ? 0 : value;
        }
    }
    reader->overrun = true;
    return 0;
}
