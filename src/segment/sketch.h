/* Estimates how many distinct values a column has: a HyperLogLog, good to about 3%. Sketches are
 * stored, so the hashes that feed them never change. All zeros is an empty sketch. */
#pragma once
#include "base/budget.h"
#include "base/bytes.h"
#include "base/status.h"
#include "kernel/pack.h"
#include "segment/encoding/integers.h"
#include "types/string_view.h"

#include <stddef.h>
#include <stdint.h>

enum {
    SKETCH_INDEX_BITS = 10,
    SKETCH_REGISTERS = 1 << SKETCH_INDEX_BITS,
};

typedef struct Sketch {
    uint8_t registers[SKETCH_REGISTERS];
} Sketch;

/* `range` holds all of `values`. */
void sketch_add_integers(Sketch *sketch, const int64_t *values, size_t count, Int64Range range);
void sketch_add_strings(Sketch *sketch, const StringView *strings, size_t count);
void sketch_merge(Sketch *sketch, const Sketch *other);
double sketch_estimate(const Sketch *sketch);

MUST_CHECK Status sketch_encode(Encoder *encoder, const Sketch *sketch);
MUST_CHECK Status sketch_decode(Reader *reader, Budget *budget, Sketch *out);
