#include "segment/sketch.h"

#include "base/budget.h"
#include "base/bytes.h"
#include "base/status.h"
#include "io/codec.h"
#include "kernel/pack.h"
#include "segment/encoding/integers.h"
#include "types/string_view.h"

#include <math.h>
#include <stddef.h>
#include <stdint.h>

enum {
    NARROW_SPAN = 8192
};

static void add_hash(Sketch *sketch, uint64_t hash) {
    uint8_t *slot = &sketch->registers[hash >> (64 - SKETCH_INDEX_BITS)];
    uint8_t rank = (uint8_t)(__builtin_ctzll(hash | (UINT64_C(1) << (64 - SKETCH_INDEX_BITS))) + 1);
    if (UNLIKELY(rank > *slot)) {
        *slot = rank;
    }
}

static void add_integer(Sketch *sketch, uint64_t value) {
    uint64_t hash = (value ^ (value >> 30)) * 0xbf58476d1ce4e5b9ULL;
    hash = (hash ^ (hash >> 27)) * 0x94d049bb133111ebULL;
    add_hash(sketch, hash ^ (hash >> 31));
}

/* Ticking values off in a table is several times cheaper than hashing each. */
static void add_narrow_integers(Sketch *sketch, const int64_t *values, size_t count,
                                Int64Range range) {
    uint8_t seen[NARROW_SPAN] = {0};
#pragma GCC unroll 4
    for (size_t i = 0; i < count; i++) {
        seen[values[i] - range.low] = 1;
    }
    for (uint64_t offset = 0; offset <= range_span(range); offset++) {
        if (seen[offset]) {
            add_integer(sketch, (uint64_t)range.low + offset);
        }
    }
}

void sketch_add_integers(Sketch *sketch, const int64_t *values, size_t count, Int64Range range) {
    if (range_span(range) == 0) {
        add_integer(sketch, (uint64_t)range.low);
    } else if (range_span(range) < LESSER(count, NARROW_SPAN)) {
        add_narrow_integers(sketch, values, count, range);
    } else {
        for (size_t i = 0; i < count; i++) {
            add_integer(sketch, (uint64_t)values[i]);
        }
    }
}

void sketch_add_strings(Sketch *sketch, const StringView *strings, size_t count) {
    for (size_t i = 0; i < count; i++) {
        add_hash(sketch, checksum_bytes(string_bytes(&strings[i]), 0));
    }
}

void sketch_merge(Sketch *sketch, const Sketch *other) {
    for (size_t i = 0; i < SKETCH_REGISTERS; i++) {
        sketch->registers[i] = GREATER(sketch->registers[i], other->registers[i]);
    }
}

double sketch_estimate(const Sketch *sketch) {
    const double count = SKETCH_REGISTERS;
    double sum = 0;
    double empty_count = 0;
    for (size_t i = 0; i < SKETCH_REGISTERS; i++) {
        sum += 1 / (double)(UINT64_C(1) << (sketch->registers[i] % 64));
        empty_count += sketch->registers[i] == 0;
    }
    double estimate = 0.7213 / (1 + (1.079 / count)) * count * count / sum;
    /* While many registers are empty, their number says more. */
    return estimate < 2.5 * count && empty_count > 0 ? count * log(count / empty_count) : estimate;
}

Status sketch_encode(Encoder *encoder, const Sketch *sketch) {
    int64_t values[SKETCH_REGISTERS];
    pack_kernels()->load[0](sketch->registers, NULL, SKETCH_REGISTERS, values);
    return integers_encode(encoder, values, SKETCH_REGISTERS);
}

Status sketch_decode(Reader *reader, Budget *budget, Sketch *out) {
    int64_t values[SKETCH_REGISTERS];
    TRY(integers_decode(reader, budget, SKETCH_REGISTERS, values));
    pack_kernels()->store[0](values, SKETCH_REGISTERS, 1, 0, out->registers);
    return OK;
}
