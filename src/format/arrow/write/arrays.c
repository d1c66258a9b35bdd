#include "format/arrow/write/arrays.h"

#include "base/arena.h"
#include "base/buffer.h"
#include "base/bytes.h"
#include "base/status.h"
#include "io/output.h"
#include "types/packed/items.h"
#include "types/packed_text.h"
#include "types/text_output.h"
#include "types/type.h"
#include "types/value.h"
#include "vector/vector.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

static ArrowTag tag_of(Type type, bool is_item) {
    switch (type.id) {
    case TYPE_NULL:
        return TAG_NULL;
    case TYPE_BOOLEAN:
        return TAG_BOOLEAN;
    case TYPE_TINYINT:
    case TYPE_SMALLINT:
    case TYPE_INT:
    case TYPE_BIGINT:
        return TAG_INTEGER;
    case TYPE_FLOAT:
    case TYPE_DOUBLE:
        return TAG_FLOAT;
    case TYPE_DECIMAL:
        return TAG_DECIMAL;
    case TYPE_DATE:
        return is_item ? TAG_TEXT : TAG_DATE;
    case TYPE_ARRAY:
        return TAG_LIST;
    case TYPE_MAP:
        return TAG_MAP;
    case TYPE_STRUCT:
        return TAG_STRUCT;
    default:
        return TAG_TEXT;
    }
}

static void release_array(void *context) {
    GrowingArray *array = context;
    output_free(&array->validity);
    output_free(&array->ends);
    output_free(&array->values);
}

static void open_array(GrowingArray *array, TypeField field, bool is_item, Arena *arena) {
    Type type = field.type;
    Output empty = {.buffer.budget = arena_budget(arena)};
    *array = (GrowingArray){.name = field.name,
                            .type = type,
                            .tag = tag_of(type, is_item),
                            .validity = empty,
                            .ends = empty,
                            .values = empty};
    arena_defer(arena, release_array, array);
    if (!type_is_nested(type)) {
        return;
    }
    array->child_count = type.id == TYPE_STRUCT ? type.length : 1;
    array->children = ARENA_ARRAY(arena, GrowingArray, array->child_count);
    if (type.id == TYPE_ARRAY) {
        open_array(array->children, (TypeField){"item", type_element(type)}, true, arena);
    } else if (type.id == TYPE_MAP) {
        TypeField pair[] = {{"key", type.fields[0].type}, {"value", type.fields[1].type}};
        if (pair[0].type.id == TYPE_NULL) {
            pair[0].type = type_of(TYPE_TINYINT); /* Arrow's own NULL type is no key. */
        }
        Type entry = type_struct(arena_copy(arena, pair, sizeof pair), COUNT_OF(pair));
        open_array(array->children, (TypeField){"entries", entry}, true, arena);
        array->children->is_required = true;
        array->children->children[0].is_required = true;
    } else {
        for (size_t index = 0; index < array->child_count; index++) {
            open_array(&array->children[index], type.fields[index], true, arena);
        }
    }
}

void growing_array_open(GrowingArray *array, TypeField field, Arena *arena) {
    open_array(array, field, false, arena);
}

MUST_CHECK static Status array_status(const GrowingArray *array) {
    TRY(array->validity.status);
    TRY(array->ends.status);
    return array->values.status;
}

static void count_value(GrowingArray *array, bool is_null) {
    output_u8(&array->validity, !is_null);
    array->count++;
    array->null_count += is_null;
}

MUST_CHECK static Status end_value(GrowingArray *array, size_t end) {
    if (end > INT32_MAX) {
        return fail(ER_DATA_TOO_LONG, "A value of '%s' is too large for Arrow", array->name);
    }
    output_u32le(&array->ends, (uint32_t)end);
    return OK;
}

MUST_CHECK static Status add_text(GrowingArray *array, const Value *value) {
    char scratch[VALUE_TEXT_BYTES];
    if (!value->is_null && array->type.id == TYPE_JSON) {
        TRY(format_packed(array->type, value->text, &array->values.buffer));
    } else if (!value->is_null) {
        output_bytes(&array->values, format_value(array->type, value, scratch));
    }
    return end_value(array, array->values.buffer.size);
}

static void add_number(GrowingArray *array, const Value *value) {
    Layout layout = array->tag == TAG_DECIMAL ? LAYOUT_I128 : type_layout(array->type);
    uint8_t *room = output_extend(&array->values, layout_bytes(layout));
    if (room != NULL) {
        value_store(layout, value->is_null ? &(Value){.integer = 0} : value, room);
    }
}

MUST_CHECK static Status add_value(GrowingArray *array, Value value);

/* Takes `count` items of each field in turn, and gives them to the array of that field. */
MUST_CHECK static Status add_items(GrowingArray *arrays, Type type, Bytes packed, size_t count) {
    size_t field_count = type.id == TYPE_STRUCT ? type.length : 1 + (size_t)(type.id == TYPE_MAP);
    for (size_t field = 0; field < field_count; field++) {
        Items items = items_take(&packed, type_layout(type.fields[field].type));
        for (size_t index = 0; index < count; index++) {
            TRY(add_value(&arrays[field], items_value(&items, index)));
        }
    }
    return OK;
}

MUST_CHECK static Status add_collection(GrowingArray *array, Bytes packed) {
    GrowingArray *child = array->children;
    size_t count = nested_items(array->type, packed, 0).count;
    TRY(add_items(array->tag == TAG_MAP ? child->children : child, array->type, packed, count));
    for (size_t index = 0; array->tag == TAG_MAP && index < count; index++) {
        count_value(child, false);
    }
    TRY(array_status(child));
    return end_value(array, child->count);
}

static Status add_value(GrowingArray *array, Value value) {
    value.is_null |= type_is_sketch(array->type) || array->tag == TAG_NULL;
    if (value.is_null && array->is_required) {
        return fail(ER_NOT_SUPPORTED, "A MAP has a NULL key, which Arrow cannot hold");
    }
    count_value(array, value.is_null);
    switch (array->tag) {
    case TAG_NULL:
        break;
    case TAG_TEXT:
        TRY(add_text(array, &value));
        break;
    case TAG_LIST:
    case TAG_MAP:
        TRY(add_collection(array, value.is_null ? bytes_of("") : value.text));
        break;
    case TAG_STRUCT:
        TRY(add_items(array->children, array->type, value.is_null ? bytes_of("") : value.text, 1));
        break;
    default:
        add_number(array, &value);
    }
    return array_status(array);
}

Status growing_array_add(GrowingArray *array, const Vector *vector, size_t row_count) {
    bool has_same_layout =
        array->tag == TAG_INTEGER || array->tag == TAG_FLOAT || array->tag == TAG_DATE;
    if (has_same_layout && vector->form == VECTOR_FLAT && vector->nulls == NULL) {
        uint8_t *validity = output_extend(&array->validity, row_count);
        if (validity != NULL) {
            memset(validity, 1, row_count);
        }
        output_bytes(&array->values,
                     bytes_at(vector->values, row_count * layout_bytes(vector->layout)));
        array->count += row_count;
        return array_status(array);
    }
    for (size_t row = 0; row < row_count; row++) {
        TRY(add_value(array, vector_value(vector, row)));
    }
    return OK;
}

void growing_array_clear(GrowingArray *array) {
    array->count = 0;
    array->null_count = 0;
    array->validity.buffer.size = 0;
    array->ends.buffer.size = 0;
    array->values.buffer.size = 0;
}
