#include "segment/zone_map.h"

#include "base/arena.h"
#include "base/bytes.h"
#include "base/int128.h"
#include "base/status.h"
#include "io/output.h"
#include "segment/encoding/floats.h"
#include "types/string_view.h"
#include "types/type.h"
#include "types/value.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum {
    BOUND_BYTES_MAX = 48
};

/* These numbers are stored in files and never change. */
enum {
    FLAG_HAS_RANGE = 1,
    FLAG_NO_NULLS = 2,
    FLAG_ONLY_NULLS = 4,
};

void zone_map_extend(Layout layout, Bounds *bounds, const Bounds *other) {
    bool no_nulls = bounds->no_nulls && other->no_nulls;
    if (bounds->only_nulls) {
        *bounds = *other;
    } else if (bounds->has_range && other->has_range) {
        if (value_compare(layout, &other->low, &bounds->low) < 0) {
            bounds->low = other->low;
        }
        if (value_compare(layout, &other->high, &bounds->high) > 0) {
            bounds->high = other->high;
        }
    } else if (!other->only_nulls) {
        bounds->has_range = false;
    }
    bounds->no_nulls = no_nulls;
}

/* A short string that is not below `text`. False if there is none. */
static bool shorten_upward(Arena *arena, Bytes text, Bytes *out) {
    size_t length = LESSER(text.length, BOUND_BYTES_MAX);
    uint8_t *copy = arena_copy(arena, text.data, length);
    if (length < text.length) {
        while (length > 0 && copy[length - 1] == UINT8_MAX) {
            length--;
        }
        if (length == 0) {
            return false;
        }
        copy[length - 1]++;
    }
    *out = bytes_at(copy, length);
    return true;
}

Bounds zone_map_of_strings(Arena *arena, const StringView *strings, size_t count) {
    const StringView *low = strings;
    const StringView *high = strings;
    for (size_t i = 1; i < count; i++) {
        if (string_compare(&strings[i], high) > 0) {
            high = &strings[i];
        } else if (string_compare(&strings[i], low) < 0) {
            low = &strings[i];
        }
    }
    size_t low_length = LESSER(low->length, BOUND_BYTES_MAX);
    Bounds bounds = {.no_nulls = true};
    bounds.low.text = bytes_at(arena_copy(arena, string_data(low), low_length), low_length);
    bounds.has_range = shorten_upward(arena, string_bytes(high), &bounds.high.text);
    return bounds;
}

static void write_value(Output *output, Layout layout, const Value *value) {
    if (layout == LAYOUT_STRING) {
        output_counted(output, value->text);
    } else if (layout_is_float(layout)) {
        output_u64le(output, (uint64_t)float_to_bits(LAYOUT_F64, value->real));
    } else if (layout == LAYOUT_I128) {
        output_u64le(output, (uint64_t)value->integer);
        output_signed(output, (int64_t)(value->integer >> 64));
    } else {
        output_signed(output, (int64_t)value->integer);
    }
}

static Value read_value(Reader *reader, Layout layout) {
    if (layout == LAYOUT_STRING) {
        return (Value){.text = reader_counted(reader)};
    }
    if (layout_is_float(layout)) {
        return (Value){.real = float_from_bits(LAYOUT_F64, (int64_t)reader_u64le(reader))};
    }
    if (layout == LAYOUT_I128) {
        uint64_t low = reader_u64le(reader);
        return (Value){.integer = (Int128)(((UInt128)reader_signed(reader) << 64) | low)};
    }
    return (Value){.integer = reader_signed(reader)};
}

void zone_map_write(Output *output, Layout layout, const Bounds *bounds) {
    output_u8(output, (bounds->has_range ? FLAG_HAS_RANGE : 0) |
                          (bounds->no_nulls ? FLAG_NO_NULLS : 0) |
                          (bounds->only_nulls ? FLAG_ONLY_NULLS : 0));
    if (bounds->has_range) {
        write_value(output, layout, &bounds->low);
        write_value(output, layout, &bounds->high);
    }
}

Bounds zone_map_read(Reader *reader, Layout layout) {
    uint8_t flags = reader_u8(reader);
    Bounds bounds = {
        .has_range = (flags & FLAG_HAS_RANGE) != 0,
        .no_nulls = (flags & FLAG_NO_NULLS) != 0,
        .only_nulls = (flags & FLAG_ONLY_NULLS) != 0,
    };
    if (bounds.has_range) {
        bounds.low = read_value(reader, layout);
        bounds.high = read_value(reader, layout);
    }
    return bounds;
}
