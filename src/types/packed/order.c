#include "types/packed/order.h"

#include "base/buffer.h"
#include "base/bytes.h"
#include "base/int128.h"
#include "io/output.h"
#include "types/packed/items.h"
#include "types/real_order.h"
#include "types/type.h"
#include "types/value.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum {
    KEY_END = 0,
    KEY_NULL_FIRST = 1,
    KEY_VALUE = 2,
    KEY_NULL_LAST = 3,
};

static int items_order(Type type, const Items *left, const Items *right) {
    for (size_t index = 0; index < left->count && index < right->count; index++) {
        Value first = items_value(left, index);
        Value second = items_value(right, index);
        int order = value_order(type, &first, &second);
        if (order != 0) {
            return order;
        }
    }
    return (left->count > right->count) - (left->count < right->count);
}

int value_order(Type type, const Value *left, const Value *right) {
    if (left->is_null || right->is_null) {
        return right->is_null - left->is_null;
    }
    if (!type_is_nested(type)) {
        return value_compare(type_layout(type), left, right);
    }
    Bytes left_rest = left->text;
    Bytes right_rest = right->text;
    int order = 0;
    for (size_t field = 0; field < type.length && order == 0; field++) {
        Type item = type.fields[field].type;
        Items first = items_take(&left_rest, type_layout(item));
        Items second = items_take(&right_rest, type_layout(item));
        order = items_order(item, &first, &second);
    }
    return order;
}

static void write_big_endian(Output *out, UInt128 value, size_t width) {
    uint8_t *bytes = output_extend(out, width);
    for (size_t index = 0; bytes != NULL && index < width; index++) {
        bytes[index] = (uint8_t)(value >> (8 * (width - 1 - index)));
    }
}

/* A zero byte is followed by 0xff, and the end is two zeros. */
static void write_text_key(Output *out, Bytes text) {
    size_t start = 0;
    for (size_t index = 0; index < text.length; index++) {
        if (text.data[index] == 0) {
            output_bytes(out, bytes_at(text.data + start, index + 1 - start));
            output_u8(out, UINT8_MAX);
            start = index + 1;
        }
    }
    if (start < text.length) {
        output_bytes(out, bytes_at(text.data + start, text.length - start));
    }
    write_big_endian(out, 0, 2);
}

static void write_nested_key(Output *out, Type type, Bytes rest) {
    for (size_t field = 0; field < type.length; field++) {
        Items items = items_take(&rest, type_layout(type.fields[field].type));
        for (size_t index = 0; index < items.count; index++) {
            Value item = items_value(&items, index);
            write_order_key(out, type.fields[field].type, &item, false, true);
        }
        output_u8(out, KEY_END);
    }
}

void write_order_key(Output *out, Type type, const Value *value, bool is_descending,
                     bool nulls_first) {
    if (value->is_null) {
        output_u8(out, nulls_first ? KEY_NULL_FIRST : KEY_NULL_LAST);
        return;
    }
    output_u8(out, KEY_VALUE);
    size_t start = out->buffer.size;
    Layout layout = type_layout(type);
    size_t width = layout_bytes(layout);
    if (type_is_nested(type)) {
        write_nested_key(out, type, value->text);
    } else if (layout == LAYOUT_STRING) {
        write_text_key(out, value->text);
    } else if (layout_is_float(layout)) {
        write_big_endian(out, real_to_ordered(value->real), sizeof(uint64_t));
    } else {
        write_big_endian(out, (UInt128)value->integer ^ ((UInt128)1 << ((8 * width) - 1)), width);
    }
    for (size_t index = start; is_descending && index < out->buffer.size; index++) {
        out->buffer.data[index] ^= UINT8_MAX;
    }
}
