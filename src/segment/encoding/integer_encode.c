/* Writes sequences of integers. */
#include "base/buffer.h"
#include "base/int128.h"
#include "base/status.h"
#include "io/codec.h"
#include "io/output.h"
#include "kernel/pack.h"
#include "kernel/select.h"
#include "segment/encoding/integer_choice.h"
#include "segment/encoding/integers.h"

#include <stdint.h>
#include <string.h>

enum {
    DICTIONARY_SLOT_BITS = 15,
    DICTIONARY_ENTRIES_MAX = 1 << (DICTIONARY_SLOT_BITS - 1),
};

typedef struct Sequence {
    const int64_t *values;
    size_t count;
    unsigned depth;
    unsigned excluded; /* As for integers_choose(). */
} Sequence;

MUST_CHECK static Status encode(Encoder *encoder, Sequence sequence);

void encoder_free(Encoder *encoder) {
    output_free(&encoder->output);
    compressor_free(&encoder->compressor);
}

static Buffer working_buffer(const Encoder *encoder) {
    return (Buffer){.budget = encoder->output.buffer.budget};
}

/* No encoding gains from being applied to its own result. */
static Sequence part_of(Sequence whole, IntegerEncoding encoding, const int64_t *values,
                        size_t count) {
    return (Sequence){values, count, whole.depth + 1, whole.excluded | (1U << encoding)};
}

/* A last block that is not full has its values one after another. */
static void pack_partial_block(const int64_t *values, size_t count, int64_t base, unsigned width,
                               uint8_t *out) {
    UInt128 pending = 0;
    unsigned pending_bits = 0;
    for (size_t i = 0; i < count; i++) {
        pending |= (UInt128)((uint64_t)values[i] - (uint64_t)base) << pending_bits;
        pending_bits += width;
        if (pending_bits >= 64) {
            memcpy(out, &pending, 8);
            out += 8;
            pending >>= 64;
            pending_bits -= 64;
        }
    }
    memcpy(out, &pending, (pending_bits + 7) / 8);
}

MUST_CHECK static Status encode_packed(Encoder *encoder, Sequence sequence) {
    const PackKernels *kernels = pack_kernels();
    Output *output = &encoder->output;
    output_u8(output, ENCODING_PACKED);
    for (size_t first = 0; first < sequence.count; first += PACK_BLOCK_VALUES) {
        const int64_t *values = sequence.values + first;
        size_t count = LESSER(sequence.count - first, PACK_BLOCK_VALUES);
        Int64Range range = kernels->range(values, count);
        unsigned width = bits_needed(range_span(range));
        output_u8(output, width);
        output_signed(output, range.low);
        uint8_t *packed = output_extend(output, ((count * width) + 7) / 8);
        TRY(output->status);
        if (count < PACK_BLOCK_VALUES) {
            pack_partial_block(values, count, range.low, width, packed);
        } else if (width > 0) {
            kernels->pack(values, range.low, width, packed);
        }
    }
    return OK;
}

MUST_CHECK static Status encode_delta(Encoder *encoder, Sequence sequence) {
    CLEANUP(buffer_free) Buffer buffer = working_buffer(encoder);
    size_t count = sequence.count - 1;
    TRY(buffer_reserve(&buffer, count * sizeof(int64_t)));
    int64_t *deltas = (int64_t *)buffer.data;
    for (size_t i = 0; i < count; i++) {
        deltas[i] = (int64_t)((uint64_t)sequence.values[i + 1] - (uint64_t)sequence.values[i]);
    }
    output_u8(&encoder->output, ENCODING_DELTA);
    output_signed(&encoder->output, sequence.values[0]);
    return encode(encoder, part_of(sequence, ENCODING_DELTA, deltas, count));
}

/* Runs and sparse values are both a few of the values, and the steps from each one to the next. */
MUST_CHECK static Status encode_picked(Encoder *encoder, Sequence sequence, IntegerChoice choice) {
    CLEANUP(buffer_free) Buffer row_buffer = working_buffer(encoder);
    CLEANUP(buffer_free) Buffer part_buffer = working_buffer(encoder);
    size_t rows_bytes = (sequence.count + SELECTION_SLACK) * sizeof(uint32_t);
    TRY(buffer_reserve(&row_buffer, rows_bytes + sequence.count));
    uint32_t *rows = (uint32_t *)row_buffer.data;
    uint8_t *marks = row_buffer.data + rows_bytes;
    output_u8(&encoder->output, choice.encoding);
    if (choice.encoding == ENCODING_RUNS) {
        pack_kernels()->mark_run_ends(sequence.values, sequence.count, marks);
    } else {
        pack_kernels()->mark_others(sequence.values, sequence.count, choice.dominant, marks);
        output_signed(&encoder->output, choice.dominant);
    }
    size_t count = select_kernels()->from_bytes(marks, NULL, sequence.count, rows);
    output_varint(&encoder->output, count);

    TRY(buffer_reserve(&part_buffer, count * sizeof(int64_t)));
    int64_t *part = (int64_t *)part_buffer.data;
    pack_kernels()->load[3](sequence.values, rows, count, part);
    TRY(encode(encoder, part_of(sequence, choice.encoding, part, count)));
    part[0] = rows[0] + 1;
    for (size_t i = 1; i < count; i++) {
        part[i] = rows[i] - rows[i - 1];
    }
    return encode(encoder, part_of(sequence, ENCODING_DICTIONARY, part, count));
}

/* Returns the number of entries, or zero if there would be too many. */
static size_t assign_codes(Sequence sequence, uint16_t *slots, int64_t *entries, int64_t *codes) {
    size_t entry_limit = LESSER(sequence.count / 2, DICTIONARY_ENTRIES_MAX);
    size_t entry_count = 0;
    for (size_t i = 0; i < sequence.count; i++) {
        int64_t value = sequence.values[i];
        size_t slot = ((uint64_t)value * 0x9e3779b97f4a7c15ULL) >> (64 - DICTIONARY_SLOT_BITS);
        while (slots[slot] != 0 && UNLIKELY(entries[slots[slot] - 1] != value)) {
            slot = (slot + 1) % (1 << DICTIONARY_SLOT_BITS);
        }
        if (UNLIKELY(slots[slot] == 0)) {
            if (entry_count == entry_limit) {
                return 0;
            }
            entries[entry_count++] = value;
            slots[slot] = (uint16_t)entry_count;
        }
        codes[i] = slots[slot] - 1;
    }
    return entry_count;
}

MUST_CHECK static Status encode_dictionary(Encoder *encoder, Sequence sequence) {
    CLEANUP(buffer_free) Buffer slots = working_buffer(encoder);
    CLEANUP(buffer_free) Buffer parts = working_buffer(encoder);
    TRY(buffer_fill_zeros(&slots, sizeof(uint16_t) << DICTIONARY_SLOT_BITS));
    TRY(buffer_reserve(&parts, (sequence.count + DICTIONARY_ENTRIES_MAX) * sizeof(int64_t)));
    int64_t *codes = (int64_t *)parts.data;
    int64_t *entries = codes + sequence.count;
    size_t entry_count = assign_codes(sequence, (uint16_t *)slots.data, entries, codes);
    if (entry_count == 0) {
        sequence.excluded |= 1U << ENCODING_DICTIONARY;
        return encode(encoder, sequence);
    }
    output_u8(&encoder->output, ENCODING_DICTIONARY);
    output_varint(&encoder->output, entry_count);
    TRY(encode(encoder, part_of(sequence, ENCODING_DICTIONARY, entries, entry_count)));
    return encode(encoder, part_of(sequence, ENCODING_DICTIONARY, codes, sequence.count));
}

/* One byte a value, so that the codec's entropy coder can give common values short codes. */
MUST_CHECK static Status encode_bytes(Encoder *encoder, Sequence sequence) {
    Int64Range range = pack_kernels()->range(sequence.values, sequence.count);
    if (range_span(range) > UINT8_MAX) {
        sequence.excluded |= 1U << ENCODING_BYTES;
        return encode(encoder, sequence);
    }
    CLEANUP(buffer_free) Buffer bytes = working_buffer(encoder);
    TRY(buffer_resize(&bytes, sequence.count));
    pack_kernels()->store[0](sequence.values, sequence.count, 1, -(uint64_t)range.low, bytes.data);
    output_u8(&encoder->output, ENCODING_BYTES);
    output_signed(&encoder->output, range.low);
    return codec_write_block(&encoder->compressor, buffer_bytes(&bytes), &encoder->output);
}

static Status encode(Encoder *encoder, Sequence sequence) {
    unsigned excluded = sequence.excluded;
    if (sequence.depth == SEQUENCE_DEPTH_MAX) {
        excluded |= ~(1U << ENCODING_BYTES);
    }
    IntegerChoice choice = integers_choose(sequence.values, sequence.count, excluded);
    switch (choice.encoding) {
    case ENCODING_CONSTANT:
        output_u8(&encoder->output, ENCODING_CONSTANT);
        output_signed(&encoder->output, sequence.values[0]);
        return encoder->output.status;
    case ENCODING_PACKED:
        return encode_packed(encoder, sequence);
    case ENCODING_DELTA:
        return encode_delta(encoder, sequence);
    case ENCODING_RUNS:
    case ENCODING_SPARSE:
        return encode_picked(encoder, sequence, choice);
    case ENCODING_DICTIONARY:
        return encode_dictionary(encoder, sequence);
    case ENCODING_BYTES:
        return encode_bytes(encoder, sequence);
    }
    UNREACHABLE();
}

Status integers_encode(Encoder *encoder, const int64_t *values, size_t count) {
    ASSERT(count > 0 && count <= SEQUENCE_VALUES_MAX);
    return encode(encoder, (Sequence){.values = values, .count = count});
}
