#include "io/output.h"

#include "base/buffer.h"
#include "base/bytes.h"
#include "base/status.h"

#include <stdint.h>
#include <string.h>

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "numbers are stored as they lie");

enum {
    VARINT_BYTES_MAX = 10,
    FIRST_CAPACITY = 256,
};

void output_free(Output *output) {
    buffer_free(&output->buffer);
}

uint8_t *output_extend(Output *output, size_t length) {
    size_t start = output->buffer.size;
    if (output->status == OK) {
        output->status = buffer_reserve(&output->buffer, GREATER(start + length, FIRST_CAPACITY));
    }
    if (output->status != OK) {
        return NULL;
    }
    output->buffer.size += length;
    return output->buffer.data + start;
}

void output_bytes(Output *output, Bytes bytes) {
    uint8_t *target = output_extend(output, bytes.length);
    if (target != NULL && bytes.length > 0) {
        memcpy(target, bytes.data, bytes.length);
    }
}

void output_u8(Output *output, uint8_t value) {
    output_bytes(output, bytes_at(&value, sizeof value));
}

void output_u32le(Output *output, uint32_t value) {
    output_bytes(output, bytes_at(&value, sizeof value));
}

void output_u64le(Output *output, uint64_t value) {
    output_bytes(output, bytes_at(&value, sizeof value));
}

void output_varint(Output *output, uint64_t value) {
    uint8_t bytes[VARINT_BYTES_MAX];
    size_t length = 0;
    for (; value >= 0x80; value >>= 7) {
        bytes[length++] = (uint8_t)(value | 0x80);
    }
    bytes[length++] = (uint8_t)value;
    output_bytes(output, bytes_at(bytes, length));
}

void output_signed(Output *output, int64_t value) {
    output_varint(output, ((uint64_t)value << 1) ^ (uint64_t)(value >> 63));
}

void output_counted(Output *output, Bytes bytes) {
    output_varint(output, bytes.length);
    output_bytes(output, bytes);
}

int64_t reader_signed(Reader *reader) {
    uint64_t folded = reader_varint(reader);
    return (int64_t)((folded >> 1) ^ -(folded & 1));
}

Bytes reader_counted(Reader *reader) {
    return reader_slice(reader, reader_varint(reader));
}
