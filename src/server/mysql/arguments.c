#include "server/mysql/arguments.h"

#include "base/arena.h"
#include "base/bytes.h"
#include "base/int128.h"
#include "base/status.h"
#include "engine/prepared.h"
#include "server/mysql/columns.h"
#include "server/mysql/wire.h"
#include "types/calendar.h"
#include "types/text_input.h"
#include "types/text_output.h"
#include "types/type.h"
#include "types/value.h"

#include <inttypes.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

enum {
    IS_UNSIGNED = 0x8000,
    QUOTED_BYTES_MAX = 64,
};

Argument text_argument(Bytes text) {
    Type type = text.length <= VARCHAR_BYTES_MAX
                    ? (Type){.id = TYPE_VARCHAR, .length = (uint32_t)GREATER(text.length, 1)}
                    : type_of(TYPE_STRING);
    return (Argument){.type = type, .value.text = text};
}

MUST_CHECK static Status number_argument(Bytes digits, Argument *out) {
    if (!parse_number_literal(digits, &out->type, &out->value)) {
        digits.length = LESSER(digits.length, QUOTED_BYTES_MAX);
        return fail(ER_WRONG_VALUE, "'%.*s' is not a number", BYTES_FORMAT(digits));
    }
    return OK;
}

MUST_CHECK static Status read_integer(Reader *reader, size_t width_bytes, uint16_t code,
                                      Argument *out) {
    Int128 number = 0;
    for (size_t index = 0; index < width_bytes; index++) {
        number |= (Int128)reader_u8(reader) << (8 * index);
    }
    Int128 range = (Int128)1 << (8 * width_bytes);
    number -= (code & IS_UNSIGNED) == 0 && number >= range / 2 ? range : 0;
    char digits[VALUE_TEXT_BYTES];
    return number_argument(bytes_at(digits, (size_t)(format_decimal(number, 0, digits) - digits)),
                           out);
}

/* Trailing fields that are zero may be left out, which a Reader supplies. */
static Reader read_fields(Reader *reader) {
    Bytes fields = reader_slice(reader, reader_u8(reader));
    return reader_over(fields.data, fields.length);
}

MUST_CHECK static Status read_moment(Reader *reader, bool is_date, Argument *out) {
    Reader fields = read_fields(reader);
    CivilDate date = {.year = reader_u16le(&fields)};
    date.month = reader_u8(&fields);
    date.day = reader_u8(&fields);
    int hour = reader_u8(&fields);
    int minute = reader_u8(&fields);
    int second = reader_u8(&fields);
    uint32_t fraction_us = reader_u32le(&fields);
    if (!calendar_is_valid(date) || hour > 23 || minute > 59 || second > 59 ||
        fraction_us >= US_PER_SECOND) {
        return fail(ER_WRONG_VALUE, "%04d-%02d-%02d %02d:%02d:%02d.%06" PRIu32 " is no valid time",
                    date.year, date.month, date.day, hour, minute, second, fraction_us);
    }
    int64_t days = calendar_days(date);
    int64_t seconds = (((((days * 24) + hour) * 60) + minute) * 60) + second;
    *out = (Argument){.type = is_date ? type_of(TYPE_DATE)
                                      : type_datetime(fraction_us > 0 ? DATETIME_SCALE_MAX : 0),
                      .value.integer = is_date ? days : (seconds * US_PER_SECOND) + fraction_us};
    return OK;
}

/* There is no TIME type, and functions take times as text. */
static Argument read_time(Reader *reader, Arena *arena) {
    Reader fields = read_fields(reader);
    const char *sign = reader_u8(&fields) != 0 ? "-" : "";
    uint64_t hours = (uint64_t)reader_u32le(&fields) * 24;
    hours += reader_u8(&fields);
    int minute = reader_u8(&fields);
    int second = reader_u8(&fields);
    uint32_t fraction_us = reader_u32le(&fields);
    const char *fraction = fraction_us > 0 ? arena_printf(arena, ".%06" PRIu32, fraction_us) : "";
    return text_argument(bytes_of(
        arena_printf(arena, "%s%02" PRIu64 ":%02d:%02d%s", sign, hours, minute, second, fraction)));
}

static Argument read_real(Reader *reader, bool is_float) {
    Argument argument = {.type = type_of(is_float ? TYPE_FLOAT : TYPE_DOUBLE)};
    if (is_float) {
        float real;
        memcpy(&real, &(uint32_t){reader_u32le(reader)}, sizeof real);
        argument.value.real = real;
    } else {
        memcpy(&argument.value.real, &(uint64_t){reader_u64le(reader)}, sizeof(double));
    }
    return argument;
}

Status read_argument(Reader *reader, uint16_t code, Arena *arena, Argument *out) {
    uint8_t type = (uint8_t)code;
    switch (type) {
    case WIRE_NULL:
        *out = NULL_ARGUMENT;
        return OK;
    case WIRE_TINY:
        return read_integer(reader, 1, code, out);
    case WIRE_SHORT:
    case WIRE_YEAR:
        return read_integer(reader, 2, code, out);
    case WIRE_LONG:
    case WIRE_INT24:
        return read_integer(reader, 4, code, out);
    case WIRE_LONGLONG:
        return read_integer(reader, 8, code, out);
    case WIRE_FLOAT:
    case WIRE_DOUBLE:
        *out = read_real(reader, type == WIRE_FLOAT);
        return OK;
    case WIRE_OLD_DECIMAL:
    case WIRE_DECIMAL:
        return number_argument(reader_slice(reader, read_length(reader)), out);
    case WIRE_DATE:
    case WIRE_DATETIME:
    case WIRE_TIMESTAMP:
        return read_moment(reader, type == WIRE_DATE, out);
    case WIRE_TIME:
        *out = read_time(reader, arena);
        return OK;
    default:
        if (type != WIRE_VARCHAR && type != WIRE_BIT && type < WIRE_JSON) {
            return fail(ER_WRONG_ARGUMENTS, "The protocol has no type %d", type);
        }
        *out = text_argument(reader_slice(reader, read_length(reader)));
        return OK;
    }
}
