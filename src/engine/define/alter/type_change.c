/* The most digits that a value has before its point. */
#include "engine/define/alter/type_change.h"

#include "types/type.h"

#include <stdbool.h>
#include <strings.h>

static int whole_digits(Type type) {
    static const int digits[] = {[TYPE_BOOLEAN] = 1, [TYPE_TINYINT] = 3, [TYPE_SMALLINT] = 5,
                                 [TYPE_INT] = 10,    [TYPE_BIGINT] = 19, [TYPE_LARGEINT] = 39};
    return type.id == TYPE_DECIMAL ? type.precision - type.scale : digits[type.id];
}

static bool is_wider_number(Type older, Type newer) {
    if (type_is_float(older) || type_is_float(newer)) {
        return newer.id == TYPE_DOUBLE || (newer.id == TYPE_FLOAT && older.id <= TYPE_FLOAT);
    }
    if (newer.id == TYPE_DECIMAL) {
        return whole_digits(newer) >= whole_digits(older) && newer.scale >= older.scale;
    }
    return older.id != TYPE_DECIMAL && newer.id >= older.id;
}

static bool is_longer_text(Type older, Type newer) {
    return newer.id == TYPE_STRING || (newer.id >= older.id && newer.length >= older.length);
}

/* The same shape, in which only texts grow. */
static bool is_longer_nesting(Type older, Type newer) {
    if (type_is_text(older) && type_is_text(newer)) {
        return is_longer_text(older, newer);
    }
    if (!type_is_nested(older) || older.id != newer.id || older.length != newer.length) {
        return type_equal(older, newer);
    }
    for (size_t index = 0; index < older.length; index++) {
        const TypeField *before = &older.fields[index];
        const TypeField *after = &newer.fields[index];
        if (!is_longer_nesting(before->type, after->type) ||
            (older.id == TYPE_STRUCT && strcasecmp(before->name, after->name) != 0)) {
            return false;
        }
    }
    return true;
}

bool type_may_become(Type older, Type newer) {
    if (type_is_packed(older) || older.id == TYPE_STRING) {
        return is_longer_nesting(older, newer);
    }
    if (type_is_text(older)) {
        return type_is_text(newer) ? is_longer_text(older, newer)
                                   : !type_is_packed(newer) || newer.id == TYPE_JSON;
    }
    if (type_is_text(newer)) {
        return true;
    }
    if (type_is_temporal(newer)) {
        bool loses_digits = newer.id == TYPE_DATETIME && newer.scale < older.scale;
        return (type_is_temporal(older) && !loses_digits) || older.id == TYPE_INT ||
               older.id == TYPE_BIGINT;
    }
    bool are_numbers = older.id <= TYPE_DECIMAL && newer.id <= TYPE_DECIMAL;
    return are_numbers && is_wider_number(older, newer);
}
