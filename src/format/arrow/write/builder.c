#include "format/arrow/write/builder.h"

#include "base/buffer.h"
#include "base/bytes.h"
#include "base/status.h"
#include "io/output.h"

#include <stddef.h>
#include <stdint.h>
#include <string.h>

static void pad_to(Output *out, size_t remainder) {
    while (out->status == OK && out->buffer.size % FLAT_FIELD_BYTES != remainder) {
        output_u8(out, 0);
    }
}

void flat_pad(Output *out) {
    pad_to(out, 0);
}

/* Whatever is linked begins with 4 bytes, after which it is aligned. */
static void link_here(Output *out, size_t link) {
    pad_to(out, sizeof(uint32_t));
    if (out->status == OK) {
        uint32_t distance = (uint32_t)(out->buffer.size - link);
        memcpy(out->buffer.data + link, &distance, sizeof distance);
    }
}

static void write_u16(Output *out, size_t value) {
    output_u8(out, (uint8_t)value);
    output_u8(out, (uint8_t)(value >> 8));
}

size_t flat_begin(Output *out) {
    output_u32le(out, FLAT_LINK);
    return 0;
}

size_t flat_write_table(Output *out, size_t link, const int64_t *fields, size_t field_count) {
    flat_pad(out);
    size_t directory = out->buffer.size;
    write_u16(out, (2 + field_count) * sizeof(uint16_t));
    write_u16(out, flat_field_at(sizeof(uint32_t), field_count));
    for (size_t slot = 0; slot < field_count; slot++) {
        write_u16(out, fields[slot] == FLAT_ABSENT ? 0 : flat_field_at(sizeof(uint32_t), slot));
    }
    link_here(out, link);
    output_u32le(out, (uint32_t)(out->buffer.size - directory));
    size_t first_field = out->buffer.size;
    for (size_t slot = 0; slot < field_count; slot++) {
        output_u64le(out, (uint64_t)fields[slot]);
    }
    return first_field;
}

void flat_begin_vector(Output *out, size_t link, size_t count) {
    link_here(out, link);
    output_u32le(out, (uint32_t)count);
}

void flat_write_text(Output *out, size_t link, const char *text) {
    flat_begin_vector(out, link, strlen(text));
    output_bytes(out, bytes_at(text, strlen(text) + 1));
}

size_t flat_write_links(Output *out, size_t link, size_t count) {
    flat_begin_vector(out, link, count);
    size_t first = out->buffer.size;
    for (size_t index = 0; index < count; index++) {
        output_u32le(out, FLAT_LINK);
    }
    return first;
}
