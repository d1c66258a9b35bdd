#include "types/packed/json.h"

#include "base/bytes.h"
#include "base/status.h"
#include "io/output.h"
#include "types/packed/items.h"
#include "types/text_output.h"
#include "types/type.h"
#include "types/value.h"

#include <math.h>
#include <stdbool.h>
#include <stddef.h>

Items json_items(Bytes json) {
    Bytes payload = json_payload(json);
    return json_kind(json) >= JSON_KIND_ARRAY ? items_take(&payload, LAYOUT_STRING)
                                              : (Items){.layout = LAYOUT_STRING};
}

size_t json_find_member(const Items *members, Bytes key) {
    for (size_t index = 1; index < members->count; index += 2) {
        if (bytes_equal(items_text(members, index - 1), key)) {
            return index;
        }
    }
    return 0;
}

Run json_begin(Packer *packer, JsonKind kind) {
    output_u8(&packer->bytes, kind);
    return run_begin(packer, LAYOUT_STRING);
}

static void add_item(const Run *run, Type type, const Items *items, size_t index) {
    Value item = items_value(items, index);
    json_write_value(run->packer, type, &item);
    run_add_written(run);
}

static void write_map(const Run *run, Type type, Bytes map) {
    Items keys = nested_items(type, map, 0);
    Items values = nested_items(type, map, 1);
    for (size_t index = 0; index < keys.count; index++) {
        char scratch[VALUE_TEXT_BYTES];
        Value key = items_value(&keys, index);
        Bytes name =
            key.is_null ? bytes_of("null") : format_value(type.fields[0].type, &key, scratch);
        run_add(run, (Value){.text = name});
        add_item(run, type.fields[1].type, &values, index);
    }
}

static void write_nested(Packer *packer, Type type, Bytes rest) {
    Run run = json_begin(packer, type.id == TYPE_ARRAY ? JSON_KIND_ARRAY : JSON_KIND_OBJECT);
    if (type.id == TYPE_MAP) {
        write_map(&run, type, rest);
    }
    for (size_t field = 0; type.id != TYPE_MAP && field < type.length; field++) {
        Items items = items_take(&rest, type_layout(type.fields[field].type));
        for (size_t index = 0; index < items.count; index++) {
            if (type.id == TYPE_STRUCT) {
                run_add(&run, (Value){.text = bytes_of(type.fields[field].name)});
            }
            add_item(&run, type.fields[field].type, &items, index);
        }
    }
    run_end(&run);
}

void json_write_value(Packer *packer, Type type, const Value *value) {
    Output *out = &packer->bytes;
    if (value->is_null || type_is_sketch(type) || (type_is_float(type) && !isfinite(value->real))) {
        output_u8(out, JSON_KIND_NULL);
    } else if (type.id == TYPE_JSON) {
        output_u8(out, json_kind(value->text));
        output_bytes(out, json_payload(value->text));
    } else if (type_is_nested(type)) {
        write_nested(packer, type, value->text);
    } else if (type.id == TYPE_BOOLEAN) {
        output_u8(out, value->integer != 0 ? JSON_KIND_TRUE : JSON_KIND_FALSE);
    } else {
        char scratch[VALUE_TEXT_BYTES];
        output_u8(out, type_is_number(type) ? JSON_KIND_NUMBER : JSON_KIND_STRING);
        output_bytes(out, format_value(type, value, scratch));
    }
}

static bool fits_depth(Bytes json, int room) {
    /* Each level takes several bytes, so a short value cannot be deep. */
    if (json_kind(json) < JSON_KIND_ARRAY || json.length < (size_t)room) {
        return true;
    }
    Items items = json_items(json);
    size_t step = json_kind(json) == JSON_KIND_OBJECT ? 2 : 1;
    bool fits = room > 0;
    for (size_t index = step - 1; fits && index < items.count; index += step) {
        fits = fits_depth(items_text(&items, index), room - 1);
    }
    return fits;
}

Status json_check_depth(Bytes json) {
    if (!fits_depth(json, JSON_DEPTH_MAX)) {
        return fail(ER_WRONG_VALUE, "JSON may be nested at most %d levels deep", JSON_DEPTH_MAX);
    }
    return OK;
}
