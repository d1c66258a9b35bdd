/* Doubles as unsigned integers that compare as value_compare() has the doubles do, so that keys of
 * every kind can be hashed and sorted as plain words. */
#pragma once
#include "base/bytes.h"

#include <math.h>
#include <stdint.h>
#include <string.h>

#define SIGN_BIT (UINT64_C(1) << 63)

static inline uint64_t real_to_ordered(double value) {
    /* Adding zero turns -0 into 0. */
    double canonical = isnan(value) ? (double)NAN : value + 0.0;
    uint64_t bits = load_u64(&canonical);
    return (bits & SIGN_BIT) != 0 ? ~bits : bits | SIGN_BIT;
}

static inline double real_from_ordered(uint64_t ordered) {
    uint64_t bits = (ordered & SIGN_BIT) != 0 ? ordered & ~SIGN_BIT : ~ordered;
    double value;
    memcpy(&value, &bits, sizeof value);
    return value;
}
