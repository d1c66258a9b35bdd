#include "connector/iceberg/metadata/datum.h"

#include "base/arena.h"
#include "base/bytes.h"
#include "base/clock.h"
#include "base/int128.h"
#include "base/query.h"
#include "base/settings.h"
#include "base/status.h"
#include "connector/iceberg/metadata/schema.h"
#include "format/columnar/moments.h"
#include "format/columnar/numbers.h"
#include "format/json_tree.h"
#include "function/scalar/encoding.h"
#include "types/calendar.h"
#include "types/decimal.h"
#include "types/packed/items.h"
#include "types/text_input.h"
#include "types/time_zone.h"
#include "types/type.h"
#include "types/value.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

/* Four bytes of a timestamp are from when the field was a date. */
static bool decode_number(const IcebergField *field, Bytes datum, Value *raw) {
    bool is_narrow = datum.length == sizeof(int32_t);
    if (!is_narrow && datum.length != sizeof(int64_t)) {
        return false;
    }
    if (type_is_float(field->type)) {
        *raw = value_load(is_narrow ? LAYOUT_F32 : LAYOUT_F64, datum.data);
        return true;
    }
    *raw = value_load(is_narrow ? LAYOUT_I32 : LAYOUT_I64, datum.data);
    if (is_narrow && field->type.id == TYPE_DATETIME) {
        raw->integer *= US_PER_DAY * (field_is(field, TRAIT_NANOSECONDS) ? NS_PER_US : 1);
    }
    return type_layout(field->type) == LAYOUT_I32 ? raw->integer == (int32_t)raw->integer
                                                  : raw->integer == (int64_t)raw->integer;
}

bool datum_decode(const IcebergField *field, Bytes datum, Value *raw) {
    *raw = (Value){0};
    if (datum.data == NULL || field->refusal != NULL || type_is_nested(field->type)) {
        return false;
    }
    if (type_is_text(field->type)) {
        raw->text = datum;
        return true;
    }
    if (field->type.id == TYPE_DECIMAL) {
        return decimal_from_big_endian(datum_trim_decimal(datum), &raw->integer) &&
               decimal_fits(raw->integer, field->type.precision);
    }
    if (field->type.id == TYPE_BOOLEAN) {
        raw->integer = datum.length > 0 && datum.data[0] != 0;
        return datum.length > 0;
    }
    return decode_number(field, datum, raw);
}

TimeScale field_time_scale(const IcebergField *field, TimeZone session_zone) {
    return (TimeScale){.unit = field_is(field, TRAIT_NANOSECONDS) ? TIME_NANOSECONDS
                                                                  : TIME_MICROSECONDS,
                       .zone = field_is(field, TRAIT_INSTANT) ? session_zone : (TimeZone){0}};
}

static Bytes spell_uuid(Arena *arena, Bytes uuid) {
    uint8_t digits[2 * UUID_VALUE_BYTES];
    encode_hex(uuid, false, digits);
    const char *hex = (const char *)digits;
    return bytes_of(arena_printf(arena, "%.8s-%.4s-%.4s-%.4s-%.12s", hex, hex + 8, hex + 12,
                                 hex + 16, hex + 20));
}

Status datum_show(Query *query, const IcebergField *field, Bytes datum, Value *out) {
    if (datum.data == NULL) {
        *out = (Value){.is_null = true};
        return OK;
    }
    if (!datum_decode(field, datum, out)) {
        return fail(ER_FOREIGN_SOURCE, "the metadata has a value that does not suit column '%s'",
                    field->name);
    }
    if (field_is(field, TRAIT_UUID) && datum.length == UUID_VALUE_BYTES) {
        out->text = spell_uuid(query->arena, datum);
    } else if (field->type.id == TYPE_DATE) {
        out->is_null = out->integer < DATE_LOWEST || out->integer > DATE_HIGHEST;
    } else if (field->type.id == TYPE_DATETIME) {
        TimeZone zone;
        TRY(time_zone_find(bytes_of(query->settings->time_zone), &zone));
        Bounds bounds = {0};
        moments_to_bounds((int64_t)out->integer, (int64_t)out->integer,
                          field_time_scale(field, zone), &bounds);
        *out = (Value){.is_null = !bounds.has_range, .integer = bounds.low.integer};
    }
    return out->is_null && query->settings->enable_strict_cast
               ? fail(ER_OUT_OF_RANGE, "column '%s' has a date outside the years 0 to 9999",
                      field->name)
               : OK;
}

Bytes datum_trim_decimal(Bytes datum) {
    while (datum.length > 1 && datum.data[0] == (datum.data[1] > INT8_MAX ? UINT8_MAX : 0)) {
        datum = bytes_at(datum.data + 1, datum.length - 1);
    }
    return datum;
}

Bytes datum_of_decimal(Int128 value, uint8_t room[sizeof(Int128)]) {
    for (size_t index = 0; index < sizeof value; index++) {
        room[sizeof value - 1 - index] = (uint8_t)((UInt128)value >> (8 * index));
    }
    return datum_trim_decimal(bytes_at(room, sizeof value));
}

static Bytes datum_of_hex(const char *hex, Arena *arena) {
    size_t length = strlen(hex);
    if (length % 2 != 0 || strspn(hex, "0123456789abcdefABCDEF") != length) {
        return (Bytes){0};
    }
    uint8_t *bytes = arena_allocate(arena, (length / 2) + 1);
    for (size_t index = 0; index < length; index += 2) {
        bytes[index / 2] = (uint8_t)strtol((char[]){hex[index], hex[index + 1], '\0'}, NULL, 16);
    }
    return bytes_at(bytes, length / 2);
}

/* Places past the sixth are dropped, as a scan does, where the parser would round. */
static bool parse_moment(const IcebergField *field, const char *text, Arena *arena, Value *raw) {
    const char *point = strchr(text, '.');
    size_t places = point != NULL ? strspn(point + 1, "0123456789") : 0;
    if (places > DATETIME_SCALE_MAX) {
        text = arena_printf(arena, "%.*s%s", (int)(point - text) + 1 + DATETIME_SCALE_MAX, text,
                            point + 1 + places);
    }
    bool is_valid = parse_value(bytes_of(text), field->type, true, "UTC", raw);
    raw->integer *= field_is(field, TRAIT_NANOSECONDS) ? NS_PER_US : 1;
    return is_valid && raw->integer == (int64_t)raw->integer;
}

Bytes datum_of_json(const IcebergField *field, const json_t *json, Arena *arena) {
    const char *text = json_string_value(json);
    Type type = field->type;
    if (type_is_text(type) && text != NULL) {
        return field_is(field, TRAIT_BINARY) ? datum_of_hex(text, arena)
                                             : bytes_of(arena_text(arena, bytes_of(text)));
    }
    Value raw = {.integer = json_is_true(json) ? 1 : json_integer_value(json)};
    bool is_valid = type.id == TYPE_BOOLEAN ? json_is_boolean(json)
                                            : type_is_integer(type) && json_is_integer(json);
    if (type_is_float(type)) {
        raw.real = type.id == TYPE_FLOAT ? (float)json_number_value(json) : json_number_value(json);
        is_valid = json_is_number(json);
    } else if (text != NULL && type.id == TYPE_DATETIME) {
        is_valid = parse_moment(field, text, arena, &raw);
    } else if (text != NULL && (type.id == TYPE_DATE || type.id == TYPE_DECIMAL)) {
        is_valid = parse_value(bytes_of(text), type, true, "UTC", &raw);
    }
    if (!is_valid) {
        return (Bytes){0};
    }
    uint8_t *room = arena_allocate(arena, sizeof(Int128));
    if (type.id == TYPE_DECIMAL) {
        return datum_of_decimal(raw.integer, room);
    }
    value_store(type_is_float(type) ? LAYOUT_F64 : LAYOUT_I64, &raw, room);
    return bytes_at(room, sizeof(int64_t));
}
