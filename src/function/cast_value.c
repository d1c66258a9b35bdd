/* The meaning of every cast, one value at a time. */
#include "base/arena.h"
#include "base/bytes.h"
#include "base/int128.h"
#include "base/query.h"
#include "base/settings.h"
#include "base/status.h"
#include "function/cast.h"
#include "types/calendar.h"
#include "types/decimal.h"
#include "types/text_input.h"
#include "types/text_output.h"
#include "types/type.h"
#include "types/value.h"

#include <math.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

static bool holds(Type type, Int128 value) {
    return integer_range_holds(type_integer_range(type), (IntegerRange){value, value});
}

static bool from_exact(Int128 value, int scale, Type to, Value *out) {
    if (to.id == TYPE_BOOLEAN) {
        out->integer = value != 0;
        return true;
    }
    if (type_is_float(to)) {
        double real = scale == 0 ? (double)value : decimal_to_real(value, scale);
        out->real = to.id == TYPE_FLOAT ? (float)real : real;
        return true;
    }
    Rounding rounding = to.id == TYPE_DECIMAL ? ROUND_HALF_AWAY : ROUND_TOWARD_ZERO;
    return decimal_shift(value, to.scale - scale, rounding, &out->integer) &&
           holds(to, out->integer);
}

static bool from_real(double value, Type from, Type to, Value *out) {
    if (to.id == TYPE_BOOLEAN) {
        out->integer = value != 0;
        return true;
    }
    if (type_is_float(to)) {
        out->real = to.id == TYPE_FLOAT ? (float)value : value;
        return isfinite(out->real) == isfinite(value);
    }
    if (to.id == TYPE_DECIMAL) {
        /* Rounds the digits that the value prints as, so that 1.005 gives 1.01. */
        char digits[VALUE_TEXT_BYTES];
        char *end = format_real(value, from.id == TYPE_FLOAT, digits);
        Bytes text = bytes_at(digits, (size_t)(end - digits));
        return parse_decimal(text, to.precision, to.scale, &out->integer);
    }
    if (!(value >= -0x1p127 && value < 0x1p127)) {
        return false;
    }
    out->integer = fabs(value) < 0x1p63 ? (int64_t)value : (Int128)value;
    return holds(to, out->integer);
}

static bool from_temporal(Int128 value, Type from, Type to, Value *out) {
    int64_t microseconds = (int64_t)value * (from.id == TYPE_DATE ? US_PER_DAY : 1);
    int32_t days = calendar_day_of(microseconds);
    if (to.id == TYPE_DATE) {
        out->integer = days;
        return true;
    }
    if (to.id == TYPE_DATETIME) {
        int64_t step = datetime_step_us(to.scale);
        out->integer = floor_divide(microseconds + (step / 2), step) * step;
        return holds(to, out->integer);
    }
    CivilDate date = calendar_date(days);
    int64_t digits = (date.year * 10000) + (date.month * 100) + date.day;
    if (from.id == TYPE_DATETIME) {
        int64_t seconds = calendar_time_of_day_us(microseconds) / US_PER_SECOND;
        digits = (digits * 1000000) + (seconds / 3600 * 10000) + (seconds / 60 % 60 * 100) +
                 (seconds % 60);
    }
    return from_exact(digits, 0, to, out);
}

bool cast_value(const Query *query, Type from, Type to, const Value *value,
                char scratch[VALUE_TEXT_BYTES], Value *out) {
    *out = (Value){0};
    if (type_is_text(from) || type_is_text(to) ||
        (type_is_temporal(to) && !type_is_temporal(from))) {
        const Settings *settings = query->settings;
        return parse_value(format_value(from, value, scratch), to, settings->enable_strict_cast,
                           settings->time_zone, out);
    }
    if (type_is_temporal(from)) {
        return from_temporal(value->integer, from, to, out);
    }
    if (type_is_float(from)) {
        return from_real(value->real, from, to, out);
    }
    return from_exact(value->integer, from.scale, to, out);
}

Type type_as_decimal(Type type) {
    if (type.id == TYPE_DECIMAL) {
        return type;
    }
    int digits = decimal_digit_count(type_integer_range(type).high);
    return type_decimal(LESSER(digits, DECIMAL_DIGITS_MAX), 0);
}

static Type common_exact_type(Type left, Type right) {
    if (left.id != TYPE_DECIMAL && right.id != TYPE_DECIMAL) {
        return type_of(GREATER(left.id, right.id));
    }
    left = type_as_decimal(left);
    right = type_as_decimal(right);
    int whole_digits = GREATER(left.precision - left.scale, right.precision - right.scale);
    int scale = GREATER(left.scale, right.scale);
    /* Places give way to whole digits, but not the first few: sums claim all 38 digits and seldom
     * use them. */
    scale = LESSER(scale, GREATER(DECIMAL_DIGITS_MAX - whole_digits, DECIMAL_PLACES_KEPT));
    return type_decimal(LESSER(whole_digits + scale, DECIMAL_DIGITS_MAX), scale);
}

static bool is_bounded_text(Type type) {
    return type.id == TYPE_CHAR || type.id == TYPE_VARCHAR;
}

Status type_common(Query *query, Type left, Type right, Type *out) {
    if (left.id == TYPE_NULL || type_equal(left, right)) {
        *out = right;
    } else if (right.id == TYPE_NULL) {
        *out = left;
    } else if (type_is_nested(left) && left.id == right.id && left.length == right.length) {
        TypeField *fields = arena_copy(query->arena, left.fields, left.length * sizeof *fields);
        for (size_t field = 0; field < left.length; field++) {
            TRY(type_common(query, fields[field].type, right.fields[field].type,
                            &fields[field].type));
        }
        *out = (Type){.id = left.id, .length = left.length, .fields = fields};
    } else if ((left.id == TYPE_JSON && type_is_text(right)) ||
               (right.id == TYPE_JSON && type_is_text(left))) {
        *out = type_of(TYPE_JSON);
    } else if (type_is_packed(left) || type_is_packed(right)) {
        return fail(ER_WRONG_ARGUMENTS, "No type holds both %s and %s",
                    type_name(left, query->arena), type_name(right, query->arena));
    } else if (is_bounded_text(left) && is_bounded_text(right)) {
        *out = (Type){.id = TYPE_VARCHAR, .length = GREATER(left.length, right.length)};
    } else if (type_is_temporal(left) && type_is_temporal(right)) {
        *out = type_datetime(GREATER(left.scale, right.scale));
    } else if (type_is_exact(left) && type_is_exact(right)) {
        *out = common_exact_type(left, right);
    } else if (left.id <= TYPE_DECIMAL && right.id <= TYPE_DECIMAL) {
        *out = type_of(TYPE_DOUBLE);
    } else {
        *out = type_of(TYPE_STRING);
    }
    return OK;
}
