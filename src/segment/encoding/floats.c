#include "segment/encoding/floats.h"

#include "base/budget.h"
#include "base/buffer.h"
#include "base/bytes.h"
#include "base/status.h"
#include "io/output.h"
#include "segment/encoding/integers.h"
#include "types/type.h"

#include <math.h>
#include <stdbool.h>
#include <stdint.h>

enum {
    PLACES_NONE = 255, /* In place of a number of decimal places: the bit patterns follow. */
    SAMPLE_VALUES = 64,
};

static const double POWERS_OF_TEN[] = {1e0, 1e1, 1e2,  1e3,  1e4,  1e5,  1e6,  1e7,
                                       1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14, 1e15};

/* Zero for a number with more digits than its layout holds exactly, NaN included. */
static int64_t to_digits(Layout layout, int64_t bits, unsigned places) {
    double scaled = float_from_bits(layout, bits) * POWERS_OF_TEN[places];
    bool fits = fabs(scaled) < (layout == LAYOUT_F32 ? 0x1p24 : 0x1p48);
    return fits ? (int64_t)(scaled + copysign(0.5, scaled)) : 0;
}

static uint64_t from_digits(Layout layout, int64_t digits, unsigned places) {
    return (uint64_t)float_to_bits(layout, (double)digits / POWERS_OF_TEN[places]);
}

/* The fewest places that give back the most of a sample, if that is nearly all of it. */
static unsigned choose_places(Layout layout, const int64_t *bits, size_t count) {
    size_t taken_count = LESSER(count, SAMPLE_VALUES);
    size_t best_count = taken_count * 3 / 4;
    unsigned best = PLACES_NONE;
    for (unsigned places = 0; places < COUNT_OF(POWERS_OF_TEN); places++) {
        size_t exact_count = 0;
        for (size_t i = 0; i < taken_count; i++) {
            int64_t value = bits[i * count / taken_count];
            int64_t digits = to_digits(layout, value, places);
            exact_count += from_digits(layout, digits, places) == (uint64_t)value;
        }
        if (exact_count > best_count) {
            best_count = exact_count;
            best = places;
        }
    }
    return best;
}

Status floats_encode(Encoder *encoder, Layout layout, int64_t *bits, size_t count) {
    unsigned places = choose_places(layout, bits, count);
    output_u8(&encoder->output, places);
    if (places != PLACES_NONE) {
        CLEANUP(buffer_free) Buffer buffer = {.budget = encoder->output.buffer.budget};
        TRY(buffer_reserve(&buffer, count * sizeof(int64_t)));
        int64_t *digits = (int64_t *)buffer.data;
        for (size_t i = 0; i < count; i++) {
            digits[i] = to_digits(layout, bits[i], places);
            bits[i] = (int64_t)((uint64_t)bits[i] - from_digits(layout, digits[i], places));
        }
        TRY(integers_encode(encoder, digits, count));
    }
    return integers_encode(encoder, bits, count);
}

Status floats_decode(Reader *reader, Budget *budget, Layout layout, size_t count, int64_t *bits) {
    unsigned places = reader_u8(reader);
    if (places == PLACES_NONE) {
        return integers_decode(reader, budget, count, bits);
    }
    if (places >= COUNT_OF(POWERS_OF_TEN)) {
        return fail_damaged("number of decimal places");
    }
    CLEANUP(buffer_free) Buffer buffer = {.budget = budget};
    TRY(buffer_reserve(&buffer, count * sizeof(int64_t)));
    int64_t *digits = (int64_t *)buffer.data;
    TRY(integers_decode(reader, budget, count, digits));
    TRY(integers_decode(reader, budget, count, bits));
    for (size_t i = 0; i < count; i++) {
        bits[i] = (int64_t)((uint64_t)bits[i] + from_digits(layout, digits[i], places));
    }
    return OK;
}
