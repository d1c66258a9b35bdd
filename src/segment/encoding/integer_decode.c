/* Reads sequences of integers. */
#include "base/budget.h"
#include "base/buffer.h"
#include "base/bytes.h"
#include "base/int128.h"
#include "base/status.h"
#include "io/codec.h"
#include "io/output.h"
#include "kernel/offsets.h"
#include "kernel/pack.h"
#include "segment/encoding/integers.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef struct Decoder {
    Reader *reader;
    Budget *budget;
    unsigned depth;
} Decoder;

MUST_CHECK static Status decode(Decoder decoder, size_t count, int64_t *out);

static void fill(int64_t *out, size_t count, int64_t value) {
    for (size_t i = 0; i < count; i++) {
        out[i] = value;
    }
}

static void unpack_partial_block(const uint8_t *packed, size_t count, int64_t base, unsigned width,
                                 int64_t *out) {
    uint64_t mask = UINT64_MAX >> (64 - width);
    UInt128 pending = 0;
    unsigned pending_bits = 0;
    for (size_t i = 0; i < count; i++) {
        for (; pending_bits < width; pending_bits += 8) {
            pending |= (UInt128)*packed++ << pending_bits;
        }
        out[i] = (int64_t)(((uint64_t)pending & mask) + (uint64_t)base);
        pending >>= width;
        pending_bits -= width;
    }
}

MUST_CHECK static Status decode_packed(Reader *reader, size_t count, int64_t *out) {
    for (size_t first = 0; first < count; first += PACK_BLOCK_VALUES) {
        size_t length = LESSER(count - first, PACK_BLOCK_VALUES);
        unsigned width = reader_u8(reader);
        int64_t base = reader_signed(reader);
        Bytes packed = reader_slice(reader, ((length * width) + 7) / 8);
        if (reader->overrun || width > 64) {
            return fail_damaged("packed block");
        }
        if (width == 0) {
            fill(out + first, length, base);
        } else if (length < PACK_BLOCK_VALUES) {
            unpack_partial_block(packed.data, length, base, width, out + first);
        } else {
            pack_kernels()->unpack(packed.data, base, width, out + first);
        }
    }
    return OK;
}

MUST_CHECK static Status decode_delta(Decoder decoder, size_t count, int64_t *out) {
    uint64_t sum = (uint64_t)reader_signed(decoder.reader);
    out[0] = (int64_t)sum;
    TRY(decode(decoder, count - 1, out + 1));
    for (size_t i = 1; i < count; i++) {
        sum += (uint64_t)out[i];
        out[i] = (int64_t)sum;
    }
    return OK;
}

/* Reads how many values a part has, and makes room for `array_count` such parts. */
MUST_CHECK static Status prepare_parts(Reader *reader, size_t whole_count, size_t array_count,
                                       Buffer *buffer, size_t *part_count) {
    *part_count = reader_varint(reader);
    if (*part_count == 0 || *part_count > whole_count) {
        return fail_damaged("count of values");
    }
    return buffer_reserve(buffer, array_count * *part_count * sizeof(int64_t));
}

/* Most runs are short, so where there is room each is written in fixed steps that overshoot. */
static void fill_run(int64_t *out, size_t length, size_t room, int64_t value) {
    enum {
        STEP = 8
    };
    if (length + STEP > room) {
        fill(out, length, value);
        return;
    }
    for (size_t done = 0; done < length; done += STEP) {
        fill(out + done, STEP, value);
    }
}

MUST_CHECK static Status decode_picked(Decoder decoder, bool is_sparse, size_t count,
                                       int64_t *out) {
    if (is_sparse) {
        fill(out, count, reader_signed(decoder.reader));
    }
    CLEANUP(buffer_free) Buffer parts = {.budget = decoder.budget};
    size_t picked_count = 0;
    TRY(prepare_parts(decoder.reader, count, 2, &parts, &picked_count));
    int64_t *values = (int64_t *)parts.data;
    int64_t *steps = values + picked_count;
    TRY(decode(decoder, picked_count, values));
    TRY(decode(decoder, picked_count, steps));
    size_t done = 0;
    for (size_t i = 0; i < picked_count; i++) {
        size_t step = (size_t)steps[i];
        if (step - 1 >= count - done) {
            return fail_damaged("step between values");
        }
        if (is_sparse) {
            out[done + step - 1] = values[i];
        } else {
            fill_run(out + done, step, count - done, values[i]);
        }
        done += step;
    }
    return is_sparse || done == count ? OK : fail_damaged("sum of run lengths");
}

MUST_CHECK static Status decode_dictionary(Decoder decoder, size_t count, int64_t *out) {
    CLEANUP(buffer_free) Buffer buffer = {.budget = decoder.budget};
    size_t entry_count = 0;
    TRY(prepare_parts(decoder.reader, count, 1, &buffer, &entry_count));
    int64_t *entries = (int64_t *)buffer.data;
    TRY(decode(decoder, entry_count, entries));
    TRY(decode(decoder, count, out));
    for (size_t i = 0; i < count; i++) {
        if (UNLIKELY((uint64_t)out[i] >= entry_count)) {
            return fail_damaged("integer code");
        }
        out[i] = entries[out[i]];
    }
    return OK;
}

MUST_CHECK static Status decode_bytes(Decoder decoder, size_t count, int64_t *out) {
    CLEANUP(buffer_free) Buffer bytes = {.budget = decoder.budget};
    TRY(buffer_reserve(&bytes, count));
    Offsets offsets = {.data = bytes.data, .base = reader_signed(decoder.reader), .multiplier = 1};
    if (!codec_read_block(decoder.reader, count, bytes.data)) {
        return fail_damaged("compressed block");
    }
    offset_kernels()->expand[0][3](offsets, NULL, count, out);
    return OK;
}

static Status decode(Decoder decoder, size_t count, int64_t *out) {
    IntegerEncoding encoding = reader_u8(decoder.reader);
    if (count == 0 || decoder.depth++ > SEQUENCE_DEPTH_MAX) {
        return fail_damaged("nesting of encodings");
    }
    switch (encoding) {
    case ENCODING_CONSTANT:
        fill(out, count, reader_signed(decoder.reader));
        return decoder.reader->overrun ? fail_damaged("constant") : OK;
    case ENCODING_PACKED:
        return decode_packed(decoder.reader, count, out);
    case ENCODING_DELTA:
        return decode_delta(decoder, count, out);
    case ENCODING_RUNS:
    case ENCODING_SPARSE:
        return decode_picked(decoder, encoding == ENCODING_SPARSE, count, out);
    case ENCODING_DICTIONARY:
        return decode_dictionary(decoder, count, out);
    case ENCODING_BYTES:
        return decode_bytes(decoder, count, out);
    }
    return fail_damaged("integer encoding");
}

Status integers_decode(Reader *reader, Budget *budget, size_t count, int64_t *out) {
    return decode((Decoder){.reader = reader, .budget = budget}, count, out);
}
