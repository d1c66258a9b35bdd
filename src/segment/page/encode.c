#include "segment/page/encode.h"

#include "base/buffer.h"
#include "base/int128.h"
#include "base/status.h"
#include "io/output.h"
#include "kernel/pack.h"
#include "kernel/select.h"
#include "segment/encoding/floats.h"
#include "segment/encoding/integers.h"
#include "segment/encoding/strings.h"
#include "segment/sketch.h"
#include "segment/zone_map.h"
#include "types/string_view.h"
#include "types/type.h"
#include "types/value.h"

#include <math.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

enum {
    DIVISOR_SAMPLE_VALUES = 64
};

/* The work on one page. */
typedef struct Draft {
    Encoder *encoder;
    const PageSource *source;
    size_t count;
    const uint8_t *nulls; /* Or NULL. */
    int64_t *values;      /* Room for `count`, as has `spare`, which follows it. */
    int64_t *spare;
    void *wide;          /* Room for `count` values of 16 bytes, if the layout has them. */
    size_t flags_offset; /* In the output. */
} Draft;

/* A NULL takes the value of a neighbour, which widens no range and breaks no run. */
static ALWAYS_INLINE void cover_nulls(const Draft *draft, void *values, size_t value_bytes) {
    if (draft->nulls == NULL) {
        return;
    }
    uint8_t *bytes = values;
    const uint8_t *first = memchr(draft->nulls, 0, draft->count);
    if (first == NULL) {
        memset(bytes, 0, draft->count * value_bytes);
        return;
    }
    size_t donor = (size_t)(first - draft->nulls);
    for (size_t row = 0; row < draft->count; row++) {
        donor = draft->nulls[row] ? donor : row;
        memmove(bytes + (row * value_bytes), bytes + (donor * value_bytes), value_bytes);
    }
}

static void load_narrow(const Draft *draft) {
    const PageSource *source = draft->source;
    int width_log = __builtin_ctzl(layout_bytes(source->values.layout));
    pack_kernels()->load[width_log](source->values.values, source->rows, draft->count,
                                    draft->values);
    cover_nulls(draft, draft->values, sizeof(int64_t));
}

static void load_wide(const Draft *draft) {
    const PageSource *source = draft->source;
    if (source->rows == NULL) {
        memcpy(draft->wide, source->values.values, draft->count * sizeof(Int128));
    } else {
        gather_values(source->values.values, sizeof(Int128), source->rows, draft->count,
                      draft->wide);
    }
    cover_nulls(draft, draft->wide, sizeof(Int128));
}

static Int64Range survey(const Draft *draft) {
    Int64Range range = pack_kernels()->range(draft->values, draft->count);
    if (draft->source->sketch != NULL) {
        sketch_add_integers(draft->source->sketch, draft->values, draft->count, range);
    }
    return range;
}

static uint64_t common_divisor(uint64_t divisor, int64_t value) {
    uint64_t other = value < 0 ? -(uint64_t)value : (uint64_t)value;
    while (divisor != 0) {
        uint64_t remainder = other % divisor;
        other = divisor;
        divisor = remainder;
    }
    return other;
}

/* Whole seconds in microseconds, and whole amounts in cents, are multiples of one number. Returns
 * that, with the quotients in `spare`, or 1. */
static int64_t divide_out(const Draft *draft, Int64Range range) {
    uint64_t guess = common_divisor(common_divisor(0, range.low), range.high);
    for (size_t i = 0; i < DIVISOR_SAMPLE_VALUES && guess > 1; i++) {
        guess = common_divisor(guess, draft->values[i * draft->count / DIVISOR_SAMPLE_VALUES]);
    }
    if (guess <= 1 || guess > INT64_MAX || range.low == range.high) {
        return 1;
    }
    int64_t divisor = (int64_t)guess;
    pack_kernels()->divide(draft->values, draft->count, divisor, draft->spare);
    Int64Range quotients = pack_kernels()->range(draft->spare, draft->count);
    bool is_exact = quotients.low == range.low / divisor && quotients.high == range.high / divisor;
    return is_exact ? divisor : 1;
}

MUST_CHECK static Status encode_integers(const Draft *draft, Bounds *bounds) {
    Int64Range range = survey(draft);
    *bounds = (Bounds){.has_range = true, .low.integer = range.low, .high.integer = range.high};
    int64_t multiplier = divide_out(draft, range);
    output_varint(&draft->encoder->output, (uint64_t)multiplier);
    return integers_encode(draft->encoder, multiplier == 1 ? draft->values : draft->spare,
                           draft->count);
}

MUST_CHECK static Status encode_wide_integers(const Draft *draft, Bounds *bounds) {
    const Int128 *values = draft->wide;
    Int128 low = values[0];
    Int128 high = values[0];
    for (size_t row = 0; row < draft->count; row++) {
        low = LESSER(low, values[row]);
        high = GREATER(high, values[row]);
        draft->values[row] = (int64_t)values[row];
        draft->spare[row] = (int64_t)(values[row] >> 64);
    }
    if (low >= INT64_MIN && high <= INT64_MAX) {
        return encode_integers(draft, bounds);
    }
    *bounds = (Bounds){.has_range = true, .low.integer = low, .high.integer = high};
    survey(draft);
    draft->encoder->output.buffer.data[draft->flags_offset] |= PAGE_IS_WIDE;
    TRY(integers_encode(draft->encoder, draft->values, draft->count));
    return integers_encode(draft->encoder, draft->spare, draft->count);
}

MUST_CHECK static Status encode_floats(const Draft *draft, Bounds *bounds) {
    Layout layout = draft->source->values.layout;
    double low = INFINITY;
    double high = -INFINITY;
    bool has_nan = false;
    for (size_t row = 0; row < draft->count; row++) {
        double value = float_from_bits(layout, draft->values[row]);
        low = value < low ? value : low;
        high = value > high ? value : high;
        has_nan |= isnan(value);
    }
    *bounds = (Bounds){.has_range = true, .low.real = low, .high.real = has_nan ? NAN : high};
    survey(draft);
    return floats_encode(draft->encoder, layout, draft->values, draft->count);
}

MUST_CHECK static Status encode_strings(const Draft *draft, Bounds *bounds) {
    StringView *strings = draft->wide;
    *bounds = zone_map_of_strings(draft->source->arena, strings, draft->count);
    if (draft->source->sketch != NULL) {
        sketch_add_strings(draft->source->sketch, strings, draft->count);
    }
    for (size_t row = 0; draft->nulls != NULL && row < draft->count; row++) {
        strings[row] = draft->nulls[row] ? (StringView){0} : strings[row];
    }
    return strings_encode(draft->encoder, strings, draft->count);
}

MUST_CHECK static Status encode_values(const Draft *draft, Bounds *bounds) {
    Layout layout = draft->source->values.layout;
    if (layout == LAYOUT_STRING || layout == LAYOUT_I128) {
        load_wide(draft);
        return layout == LAYOUT_STRING ? encode_strings(draft, bounds)
                                       : encode_wide_integers(draft, bounds);
    }
    load_narrow(draft);
    return layout_is_float(layout) ? encode_floats(draft, bounds) : encode_integers(draft, bounds);
}

Status page_encode(Encoder *encoder, const PageSource *source, PageSummary *out) {
    ASSERT(source->values.form == VECTOR_FLAT && source->values.layout <= LAYOUT_STRING);
    size_t count = source->row_count;
    size_t wide_bytes = layout_bytes(source->values.layout) == sizeof(Int128) ? sizeof(Int128) : 0;
    CLEANUP(buffer_free) Buffer scratch = {.budget = encoder->output.buffer.budget};
    TRY(buffer_reserve(&scratch, count * ((2 * sizeof(int64_t)) + wide_bytes + 1)));
    Draft draft = {.encoder = encoder, .source = source, .count = count};
    draft.values = (int64_t *)scratch.data;
    draft.spare = draft.values + count;
    draft.wide = draft.spare + count;
    draft.flags_offset = encoder->output.buffer.size;
    uint8_t *nulls = (uint8_t *)draft.wide + (count * wide_bytes);

    *out = (PageSummary){0};
    if (source->values.nulls != NULL) {
        pack_kernels()->load[0](source->values.nulls, source->rows, count, draft.values);
        out->null_count = pack_kernels()->mark_others(draft.values, count, 0, nulls);
    }
    output_u8(&encoder->output, out->null_count > 0 ? PAGE_HAS_NULLS : 0);
    TRY(encoder->output.status);
    if (out->null_count > 0) {
        draft.nulls = nulls;
        TRY(integers_encode(encoder, draft.values, count));
    }
    TRY(encode_values(&draft, &out->bounds));
    out->bounds.no_nulls = out->null_count == 0;
    out->bounds.only_nulls = out->null_count == count;
    out->bounds.has_range &= !out->bounds.only_nulls;
    return OK;
}
