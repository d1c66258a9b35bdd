#include "segment/encoding/strings.h"

#include "base/budget.h"
#include "base/buffer.h"
#include "base/bytes.h"
#include "base/status.h"
#include "io/codec.h"
#include "io/output.h"
#include "segment/encoding/integers.h"
#include "types/string_view.h"

#include <stdint.h>
#include <string.h>

enum {
    BLOCK_BYTES = 256 * 1024, /* Part of the format. */
    PREFETCH_DISTANCE = 16,
    COPY_STEP_BYTES = READ_PADDING,
};

MUST_CHECK static Status encode_lengths(Encoder *encoder, const StringView *strings, size_t count) {
    CLEANUP(buffer_free) Buffer buffer = {.budget = encoder->output.buffer.budget};
    TRY(buffer_reserve(&buffer, LESSER(count, SEQUENCE_VALUES_MAX) * sizeof(int64_t)));
    int64_t *lengths = (int64_t *)buffer.data;
    for (size_t first = 0; first < count; first += SEQUENCE_VALUES_MAX) {
        size_t length_count = LESSER(count - first, SEQUENCE_VALUES_MAX);
        for (size_t i = 0; i < length_count; i++) {
            lengths[i] = strings[first + i].length;
        }
        TRY(integers_encode(encoder, lengths, length_count));
    }
    return OK;
}

/* Appends to the block, writing it out each time that it fills. */
MUST_CHECK static Status append_across_blocks(Encoder *encoder, Buffer *block, Bytes rest) {
    while (rest.length > 0) {
        size_t length = LESSER(rest.length, BLOCK_BYTES - block->size);
        memcpy(block->data + block->size, rest.data, length);
        block->size += length;
        rest = bytes_at(rest.data + length, rest.length - length);
        if (block->size == BLOCK_BYTES) {
            TRY(codec_write_block(&encoder->compressor, buffer_bytes(block), &encoder->output));
            block->size = 0;
        }
    }
    return OK;
}

MUST_CHECK static Status encode_bytes(Encoder *encoder, const StringView *strings, size_t count,
                                      size_t total_bytes) {
    CLEANUP(buffer_free) Buffer block = {.budget = encoder->output.buffer.budget};
    TRY(buffer_reserve(&block, LESSER(total_bytes, BLOCK_BYTES)));
    for (size_t i = 0; i < count; i++) {
        const uint8_t *ahead = string_data(&strings[LESSER(i + PREFETCH_DISTANCE, count - 1)]);
        __builtin_prefetch(ahead);
        __builtin_prefetch(ahead + 64);
        Bytes text = string_bytes(&strings[i]);
        uint8_t *target = block.data + block.size;
        if (UNLIKELY(block.size + text.length >= BLOCK_BYTES)) {
            TRY(append_across_blocks(encoder, &block, text));
            continue;
        }
        /* Fixed steps are quicker than a call, and both sides are padded for the overshoot. */
        if (text.length <= STRING_INLINE_BYTES) {
            memcpy(target, text.data, STRING_INLINE_BYTES);
        } else {
            for (size_t done = 0; done < text.length; done += COPY_STEP_BYTES) {
                memcpy(target + done, text.data + done, COPY_STEP_BYTES);
            }
        }
        block.size += text.length;
    }
    if (block.size == 0) {
        return OK;
    }
    return codec_write_block(&encoder->compressor, buffer_bytes(&block), &encoder->output);
}

Status strings_encode(Encoder *encoder, const StringView *strings, size_t count) {
    size_t total_bytes = 0;
    for (size_t i = 0; i < count; i++) {
        total_bytes += strings[i].length;
    }
    if (total_bytes > INT32_MAX) {
        return fail(ER_DATA_TOO_LONG, "One page cannot hold %zu bytes of strings", total_bytes);
    }
    output_varint(&encoder->output, total_bytes);
    TRY(encode_lengths(encoder, strings, count));
    return encode_bytes(encoder, strings, count, total_bytes);
}

Status strings_decode_size(Reader *reader, size_t *total_bytes) {
    *total_bytes = reader_varint(reader);
    return reader->overrun || *total_bytes > INT32_MAX ? fail_damaged("size of strings") : OK;
}

/* Fills in only the length of each string. */
MUST_CHECK static Status decode_lengths(Reader *reader, Budget *budget, size_t count,
                                        size_t total_bytes, StringView *out) {
    CLEANUP(buffer_free) Buffer buffer = {.budget = budget};
    TRY(buffer_reserve(&buffer, LESSER(count, SEQUENCE_VALUES_MAX) * sizeof(int64_t)));
    int64_t *lengths = (int64_t *)buffer.data;
    uint64_t sum = 0;
    for (size_t first = 0; first < count; first += SEQUENCE_VALUES_MAX) {
        size_t length_count = LESSER(count - first, SEQUENCE_VALUES_MAX);
        TRY(integers_decode(reader, budget, length_count, lengths));
        for (size_t i = 0; i < length_count; i++) {
            out[first + i].length = (uint32_t)lengths[i];
            sum += (uint32_t)lengths[i];
        }
    }
    return sum == total_bytes ? OK : fail_damaged("lengths of strings");
}

Status strings_decode(Reader *reader, Budget *budget, size_t count, size_t total_bytes,
                      uint8_t *bytes, StringView *out) {
    TRY(decode_lengths(reader, budget, count, total_bytes, out));
    for (size_t done = 0; done < total_bytes; done += BLOCK_BYTES) {
        if (!codec_read_block(reader, LESSER(total_bytes - done, BLOCK_BYTES), bytes + done)) {
            return fail_damaged("compressed block");
        }
    }
    for (size_t i = 0; i < count; i++) {
        out[i] = string_view_padded(bytes, out[i].length);
        bytes += out[i].length;
    }
    return OK;
}
