/* Nested values as text. */
#include "base/buffer.h"
#include "base/bytes.h"
#include "base/status.h"
#include "io/output.h"
#include "types/packed/items.h"
#include "types/packed/json.h"
#include "types/packed_text.h"
#include "types/text_output.h"
#include "types/type.h"
#include "types/value.h"

#include <stdbool.h>
#include <stddef.h>

static void format_at(Output *out, Type type, const Items *items, size_t index, bool names_fields) {
    Value item = items_value(items, index);
    format_item(out, type, &item, names_fields);
}

static void format_entries(Output *out, Type type, Bytes value, bool names_fields) {
    Items first = nested_items(type, value, 0);
    Items second = type.id == TYPE_MAP ? nested_items(type, value, 1) : first;
    for (size_t index = 0; index < first.count; index++) {
        output_bytes(out, bytes_of(index > 0 ? ", " : ""));
        format_at(out, type.fields[0].type, &first, index, names_fields);
        if (type.id == TYPE_MAP) {
            output_u8(out, ':');
            format_at(out, type.fields[1].type, &second, index, names_fields);
        }
    }
}

static void format_fields(Output *out, Type type, Bytes rest, bool names_fields) {
    for (size_t field = 0; field < type.length; field++) {
        output_bytes(out, bytes_of(field > 0 ? ", " : ""));
        if (names_fields) {
            json_format_string(out, bytes_of(type.fields[field].name));
            output_u8(out, ':');
        }
        Items items = items_take(&rest, type_layout(type.fields[field].type));
        format_at(out, type.fields[field].type, &items, 0, names_fields);
    }
}

void format_item(Output *out, Type type, const Value *value, bool names_fields) {
    if (value->is_null || type_is_sketch(type)) {
        output_bytes(out, bytes_of("null"));
    } else if (type.id == TYPE_JSON) {
        json_format(out, value->text);
    } else if (type_is_nested(type)) {
        output_u8(out, type.id == TYPE_ARRAY ? '[' : '{');
        (type.id == TYPE_STRUCT ? format_fields : format_entries)(out, type, value->text,
                                                                  names_fields);
        output_u8(out, type.id == TYPE_ARRAY ? ']' : '}');
    } else {
        char scratch[VALUE_TEXT_BYTES];
        Bytes quote = bytes_of(type_is_text(type) || type_is_temporal(type) ? "\"" : "");
        output_bytes(out, quote);
        output_bytes(out, format_value(type, value, scratch));
        output_bytes(out, quote);
    }
}

Status format_packed(Type type, Bytes value, Buffer *out) {
    Output output = {.buffer = buffer_take(out)};
    format_item(&output, type, &(Value){.text = value}, true);
    *out = output.buffer;
    return output.status;
}
