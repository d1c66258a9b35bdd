/* Stored floating-point numbers. Those that began as short decimals are kept as whole digits, with
 * a correction wherever dividing by a power of ten would not give back every bit. Numbers travel
 * here as their bit patterns, a FLOAT's sign-extended. */
#pragma once
#include "base/budget.h"
#include "base/bytes.h"
#include "base/status.h"
#include "segment/encoding/integers.h"
#include "types/type.h"

#include <stdint.h>
#include <string.h>

static inline double float_from_bits(Layout layout, int64_t bits) {
    if (layout == LAYOUT_F32) {
        float narrow;
        memcpy(&narrow, &bits, sizeof narrow);
        return narrow;
    }
    double wide;
    memcpy(&wide, &bits, sizeof wide);
    return wide;
}

static inline int64_t float_to_bits(Layout layout, double value) {
    if (layout == LAYOUT_F32) {
        float narrow = (float)value;
        return (int32_t)load_u32(&narrow);
    }
    return (int64_t)load_u64(&value);
}

/* Overwrites `bits`. */
MUST_CHECK Status floats_encode(Encoder *encoder, Layout layout, int64_t *bits, size_t count);
MUST_CHECK Status floats_decode(Reader *reader, Budget *budget, Layout layout, size_t count,
                                int64_t *bits);
