#include "kernel/scalar/rounding.h"

#include "base/int128.h"
#include "base/status.h"
#include "kernel/isa.h"
#include "types/decimal.h"
#include "types/type.h"

#include <math.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* What to add to a magnitude so that cutting it rounds as asked. */
static ALWAYS_INLINE uint64_t bias(uint64_t magnitude, bool is_negative, uint64_t divisor,
                                   Rounding rounding) {
    switch (rounding) {
    case ROUND_HALF_AWAY:
        return divisor / 2;
    case ROUND_HALF_EVEN:
        return (divisor / 2) - 1 + (magnitude / divisor % 2);
    case ROUND_TOWARD_ZERO:
        return 0;
    default:
        return (divisor - 1) * (is_negative == (rounding == ROUND_FLOOR));
    }
}

static void drop_digits(const int64_t *values, size_t row_count, int digits, Rounding rounding,
                        int64_t *out) {
    uint64_t divisor = (uint64_t)decimal_powers[digits];
    for (size_t row = 0; row < row_count; row++) {
        uint64_t sign = (uint64_t)(values[row] >> 63);
        uint64_t magnitude = ((uint64_t)values[row] ^ sign) - sign;
        uint64_t quotient = (magnitude + bias(magnitude, sign != 0, divisor, rounding)) / divisor;
        out[row] = (int64_t)((quotient ^ sign) - sign);
    }
}

static ALWAYS_INLINE double whole(double value, Rounding rounding) {
    switch (rounding) {
    case ROUND_HALF_AWAY:
        /* Adding exactly a half would also carry the greatest number below one. */
        return trunc(value + copysign(0x1.fffffffffffffp-2, value));
    case ROUND_HALF_EVEN:
        return rint(value);
    case ROUND_TOWARD_ZERO:
        return trunc(value);
    case ROUND_FLOOR:
        return floor(value);
    default:
        return ceil(value);
    }
}

static ALWAYS_INLINE double round_to_places(double value, double factor, Rounding rounding) {
    double scaled = value * factor;
    /* 0.29 * 100 falls just short of 29, though 0.29 has no third place to lose. */
    bool is_cut = rounding != ROUND_HALF_AWAY && rounding != ROUND_HALF_EVEN;
    if (!(fabs(scaled) < 0x1p53) || (is_cut && rint(scaled) / factor == value)) {
        return value;
    }
    return whole(scaled, rounding) / factor;
}

static void round_reals(const double *values, size_t row_count, int places, Rounding rounding,
                        double *out) {
    int digits = places < 0 ? -places : places;
    double factor =
        digits <= DECIMAL_DIGITS_NARROW ? (double)(int64_t)decimal_powers[digits] : pow(10, digits);
    for (size_t row = 0; places == 0 && row < row_count; row++) {
        out[row] = whole(values[row], rounding);
    }
    for (size_t row = 0; places > 0 && row < row_count; row++) {
        out[row] = round_to_places(values[row], factor, rounding);
    }
    for (size_t row = 0; places < 0 && row < row_count; row++) {
        double count = whole(values[row] / factor, rounding);
        out[row] = count == 0 ? 0 : count * factor;
    }
}

static bool reals_to_words(const double *values, size_t row_count, double factor, bool rounds,
                           int64_t *out) {
    for (size_t row = 0; row < row_count; row++) {
        double scaled = values[row] * factor;
        double nearest = rint(scaled);
        double doubt = fabs(scaled) * 0x1p-50;
        if (rounds ? !(fabs(scaled - nearest) + doubt < 0.5) : !(fabs(scaled) < 0x1p63)) {
            return false;
        }
        out[row] = (int64_t)(rounds ? nearest : scaled);
    }
    return true;
}

const RoundingKernels PER_ISA(rounding_kernels) = {
    .drop_digits = drop_digits,
    .round_reals = round_reals,
    .reals_to_words = reals_to_words,
};
