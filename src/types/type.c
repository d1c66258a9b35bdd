#include "types/type.h"

#include "base/arena.h"
#include "base/text.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

static const struct {
    const char *name;
    Layout layout;
} type_table[] = {
    [TYPE_NULL] = {"null", LAYOUT_I8},
    [TYPE_BOOLEAN] = {"boolean", LAYOUT_I8},
    [TYPE_TINYINT] = {"tinyint", LAYOUT_I8},
    [TYPE_SMALLINT] = {"smallint", LAYOUT_I16},
    [TYPE_INT] = {"int", LAYOUT_I32},
    [TYPE_BIGINT] = {"bigint", LAYOUT_I64},
    [TYPE_LARGEINT] = {"largeint", LAYOUT_I128},
    [TYPE_FLOAT] = {"float", LAYOUT_F32},
    [TYPE_DOUBLE] = {"double", LAYOUT_F64},
    [TYPE_DECIMAL] = {"decimal", LAYOUT_I64},
    [TYPE_DATE] = {"date", LAYOUT_I32},
    [TYPE_DATETIME] = {"datetime", LAYOUT_I64},
    [TYPE_CHAR] = {"char", LAYOUT_STRING},
    [TYPE_VARCHAR] = {"varchar", LAYOUT_STRING},
    [TYPE_STRING] = {"text", LAYOUT_STRING},
    [TYPE_ARRAY] = {"array", LAYOUT_LIST},
    [TYPE_MAP] = {"map", LAYOUT_LIST},
    [TYPE_STRUCT] = {"struct", LAYOUT_STRUCT},
};

Layout type_layout(Type type) {
    if (type.id == TYPE_DECIMAL && type.precision > DECIMAL_DIGITS_NARROW) {
        return LAYOUT_I128;
    }
    return type_table[type.id].layout;
}

bool type_equal(Type left, Type right) {
    if (left.id != right.id || left.precision != right.precision || left.scale != right.scale ||
        left.length != right.length) {
        return false;
    }
    for (size_t field = 0; left.fields != NULL && field < left.length; field++) {
        if (!type_equal(left.fields[field].type, right.fields[field].type)) {
            return false;
        }
    }
    return true;
}

static const char *nested_type_name(Type type, Arena *arena) {
    Text text = {.arena = arena};
    text_append(&text, type_table[type.id].name);
    for (size_t field = 0; field < type.length; field++) {
        text_append(&text, field == 0 ? "<" : ",");
        if (type.id == TYPE_STRUCT) {
            text_printf(&text, "%s:", type.fields[field].name);
        }
        text_append(&text, type_name(type.fields[field].type, arena));
    }
    text_append(&text, ">");
    return text_string(&text);
}

const char *type_name(Type type, Arena *arena) {
    const char *name = type_table[type.id].name;
    if (type.fields != NULL) {
        return nested_type_name(type, arena);
    }
    if (type.id == TYPE_DECIMAL) {
        return arena_printf(arena, "%s(%d,%d)", name, type.precision, type.scale);
    }
    uint32_t parameter = type.id == TYPE_DATETIME ? type.scale : type.length;
    return parameter == 0 ? name : arena_printf(arena, "%s(%u)", name, parameter);
}
