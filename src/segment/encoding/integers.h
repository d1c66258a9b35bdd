/* Stored sequences of 64-bit integers, of which every kind of page is made. A sequence names its
 * encoding, and the parts of that encoding are sequences in their turn. It does not record its own
 * length. */
#pragma once
#include "base/budget.h"
#include "base/bytes.h"
#include "base/status.h"
#include "io/codec.h"
#include "io/output.h"

#include <stddef.h>
#include <stdint.h>

/* These numbers are stored in files and never change. */
typedef enum IntegerEncoding {
    ENCODING_CONSTANT = 0,
    ENCODING_PACKED = 1,
    ENCODING_DELTA = 2,
    ENCODING_RUNS = 3,
    ENCODING_SPARSE = 4,
    ENCODING_DICTIONARY = 5,
    ENCODING_BYTES = 6,
} IntegerEncoding;

enum {
    SEQUENCE_VALUES_MAX = 65536,
    SEQUENCE_DEPTH_MAX = 3, /* A sequence nested this deep has no parts. */
};

/* Where encoded bytes go. Working memory is charged to the output's budget. */
typedef struct Encoder {
    Output output;
    Compressor compressor;
} Encoder;

void encoder_free(Encoder *encoder);

/* `count` is between 1 and SEQUENCE_VALUES_MAX. */
MUST_CHECK Status integers_encode(Encoder *encoder, const int64_t *values, size_t count);
MUST_CHECK Status integers_decode(Reader *reader, Budget *budget, size_t count, int64_t *out);

/* For stored bytes that make no sense. The caller adds the file's name. */
#define fail_damaged(what) fail(ER_TABLE_CORRUPT, "bad %s", what)
