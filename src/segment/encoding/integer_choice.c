#include "segment/encoding/integer_choice.h"

#include "base/status.h"
#include "kernel/pack.h"
#include "segment/encoding/integers.h"
#include "segment/encoding/spread.h"

#include <math.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum {
    CHOICE_VALUES_MIN = 32,
    SAMPLE_VALUES = 512,
    SAMPLE_SLOT_BITS = 11,
    BYTES_VALUES_MIN = 4096,
};

/* Packing is the quickest to write and to read, so any other encoding must beat it by this much. */
static const double PACKED_ADVANTAGE = 0.88;

typedef struct Sample {
    int64_t dominant;
    double dominant_share;
    double distinct_count; /* Estimated for the whole sequence. */
    double entropy_bits;   /* Of one value, as far as the sample shows. */
    uint64_t span;
} Sample;

static Sample take_sample(const int64_t *values, size_t count) {
    int64_t keys[1 << SAMPLE_SLOT_BITS];
    uint16_t tallies[1 << SAMPLE_SLOT_BITS] = {0};
    uint16_t used_slots[SAMPLE_VALUES];
    size_t used_count = 0;
    size_t taken_count = LESSER(count / 8, SAMPLE_VALUES);
    for (size_t i = 0; i < taken_count; i++) {
        int64_t value = values[spread_position(i, taken_count, count)];
        size_t slot = ((uint64_t)value * 0x9e3779b97f4a7c15ULL) >> (64 - SAMPLE_SLOT_BITS);
        while (tallies[slot] != 0 && keys[slot] != value) {
            slot = (slot + 1) % COUNT_OF(keys);
        }
        keys[slot] = value;
        used_slots[used_count] = (uint16_t)slot;
        used_count += tallies[slot]++ == 0;
    }
    Sample sample = {0};
    Int64Range range = {INT64_MAX, INT64_MIN};
    double once = 0;
    double twice = 0;
    for (size_t i = 0; i < used_count; i++) {
        size_t slot = used_slots[i];
        double share = (double)tallies[slot] / taken_count;
        once += tallies[slot] == 1;
        twice += tallies[slot] == 2;
        sample.entropy_bits -= share * log2f((float)share);
        range = (Int64Range){LESSER(range.low, keys[slot]), GREATER(range.high, keys[slot])};
        if (share > sample.dominant_share) {
            sample.dominant = keys[slot];
            sample.dominant_share = share;
        }
    }
    /* Chao's estimator: values seen once and twice tell how many were missed. */
    sample.distinct_count =
        once == taken_count ? count : used_count + (once * once / (2 * twice + 1));
    sample.span = range_span(range);
    return sample;
}

/* The bits that say where one of `part_count` things lies among `count`. */
static double position_bits(double part_count, size_t count) {
    return log2(count / part_count) + 2.5;
}

IntegerChoice integers_choose(const int64_t *values, size_t count, unsigned excluded) {
    IntegerProfile profile = pack_kernels()->profile(values, count);
    if (profile.run_count == 1) {
        return (IntegerChoice){.encoding = ENCODING_CONSTANT};
    }
    if (count < CHOICE_VALUES_MIN) {
        return (IntegerChoice){.encoding = ENCODING_PACKED};
    }
    Sample sample = take_sample(values, count);
    double width = (double)profile.packed_bits / count;
    double code_bits = log2(sample.distinct_count) + 1;
    double value_bits = LESSER(width, code_bits + (sample.distinct_count * width / count));
    double run_count = profile.run_count;
    double other_count = (count * (1 - sample.dominant_share)) + 1;
    bool suits_bytes = count >= BYTES_VALUES_MIN && sample.span <= UINT8_MAX;
    double bits[] = {
        [ENCODING_CONSTANT] = INFINITY,
        [ENCODING_PACKED] = profile.packed_bits * PACKED_ADVANTAGE,
        [ENCODING_DELTA] = profile.delta_bits,
        [ENCODING_RUNS] = run_count * (value_bits + position_bits(run_count, count)),
        [ENCODING_SPARSE] = other_count * (value_bits + position_bits(other_count, count)),
        [ENCODING_DICTIONARY] = (count * code_bits) + (sample.distinct_count * width),
        [ENCODING_BYTES] = suits_bytes ? count * (GREATER(sample.entropy_bits, 1) + 1) : INFINITY,
    };
    IntegerEncoding best = ENCODING_PACKED;
    for (IntegerEncoding encoding = ENCODING_DELTA; encoding < COUNT_OF(bits); encoding++) {
        if ((excluded & (1U << encoding)) == 0 && bits[encoding] < bits[best]) {
            best = encoding;
        }
    }
    return (IntegerChoice){.encoding = best, .dominant = sample.dominant};
}
