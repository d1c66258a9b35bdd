/* Numbers and booleans from text. Dates are in text_input_temporal.c. */
#include "types/text_input.h"

#include "base/bytes.h"
#include "base/int128.h"
#include "base/status.h"
#include "types/decimal.h"
#include "types/type.h"
#include "types/value.h"

#include <math.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

enum {
    EXPONENT_MAX = 100000,
    REAL_DIGITS_MAX = 800, /* No double is decided by a later digit. */
};

/* The parts of "-12.50e3". */
typedef struct Numeral {
    bool is_negative;
    bool has_point;
    bool has_exponent;
    Bytes whole;
    Bytes fraction;
    int64_t exponent;
} Numeral;

static ALWAYS_INLINE bool take_byte(Bytes *text, uint8_t wanted) {
    if (text->length == 0 || text->data[0] != wanted) {
        return false;
    }
    *text = bytes_at(text->data + 1, text->length - 1);
    return true;
}

/* Returns whether it is a minus. */
static ALWAYS_INLINE bool take_sign(Bytes *text) {
    return !take_byte(text, '+') && take_byte(text, '-');
}

static ALWAYS_INLINE Bytes take_digits(Bytes *text) {
    size_t count = 0;
    while (count < text->length && (uint8_t)(text->data[count] - '0') <= 9) {
        count++;
    }
    Bytes digits = bytes_at(text->data, count);
    if (count > 0) {
        *text = bytes_at(text->data + count, text->length - count);
    }
    return digits;
}

static ALWAYS_INLINE bool scan_numeral(Bytes text, Numeral *out) {
    text = text_without_spaces(text);
    *out = (Numeral){.is_negative = take_sign(&text)};
    out->whole = take_digits(&text);
    out->has_point = take_byte(&text, '.');
    out->fraction = take_digits(&text);
    out->has_exponent = take_byte(&text, 'e') || take_byte(&text, 'E');
    if (out->has_exponent) {
        bool is_negative = take_sign(&text);
        Bytes digits = take_digits(&text);
        if (digits.length == 0) {
            return false;
        }
        for (size_t index = 0; index < digits.length; index++) {
            out->exponent = LESSER((out->exponent * 10) + (digits.data[index] - '0'), EXPONENT_MAX);
        }
        out->exponent = is_negative ? -out->exponent : out->exponent;
    }
    return text.length == 0 && out->whole.length + out->fraction.length > 0;
}

static int64_t digit_count(const Numeral *numeral) {
    return (int64_t)(numeral->whole.length + numeral->fraction.length);
}

/* Counts from the first digit written, and gives zeros on either side of them. */
static ALWAYS_INLINE unsigned digit_at(const Numeral *numeral, int64_t position) {
    if (position < 0 || position >= digit_count(numeral)) {
        return 0;
    }
    size_t index = (size_t)position;
    return index < numeral->whole.length
               ? numeral->whole.data[index] - '0'
               : numeral->fraction.data[index - numeral->whole.length] - '0';
}

/* The numeral times 10^scale. */
static ALWAYS_INLINE bool scaled_integer(const Numeral *numeral, int scale, bool rounds,
                                         Int128 *out) {
    int64_t kept = (int64_t)numeral->whole.length + numeral->exponent + scale;
    int64_t position = 0;
    uint64_t leading = 0;
    for (; position < LESSER(kept, DECIMAL_DIGITS_NARROW); position++) {
        leading = (leading * 10) + digit_at(numeral, position);
    }
    UInt128 magnitude = leading;
    for (; position < kept; position++) {
        if (magnitude > (UInt128)INT128_HIGHEST / 10) {
            return false;
        }
        magnitude = (magnitude * 10) + digit_at(numeral, position);
    }
    magnitude += rounds && digit_at(numeral, kept) >= 5;
    *out = (Int128)(numeral->is_negative ? -magnitude : magnitude);
    return magnitude <= (UInt128)INT128_HIGHEST + numeral->is_negative;
}

bool parse_boolean(Bytes text, bool *out) {
    static const char *const spellings[] = {"0", "1",  "false", "true", "f",
                                            "t", "no", "yes",   "off",  "on"};
    text = text_without_spaces(text);
    for (size_t index = 0; index < COUNT_OF(spellings); index++) {
        if (bytes_equal_text_nocase(text, spellings[index])) {
            *out = index % 2 == 1;
            return true;
        }
    }
    return false;
}

bool parse_integer(Bytes text, bool allow_fraction, Int128 *out) {
    Numeral numeral;
    return scan_numeral(text, &numeral) && !numeral.has_exponent &&
           (allow_fraction || !numeral.has_point) && scaled_integer(&numeral, 0, false, out);
}

bool parse_decimal(Bytes text, int precision, int scale, Int128 *out) {
    Numeral numeral;
    return scan_numeral(text, &numeral) && scaled_integer(&numeral, scale, true, out) &&
           decimal_fits(*out, precision);
}

static bool parse_special_real(Bytes text, double *out) {
    text = text_without_spaces(text);
    bool is_negative = take_sign(&text);
    if (bytes_equal_text_nocase(text, "inf") || bytes_equal_text_nocase(text, "infinity")) {
        *out = is_negative ? -INFINITY : INFINITY;
        return true;
    }
    *out = NAN;
    return bytes_equal_text_nocase(text, "nan");
}

static double long_real(const Numeral *numeral) {
    char copy[REAL_DIGITS_MAX + 32] = "0";
    size_t length = 1;
    int64_t position = 0;
    for (; position < digit_count(numeral) && length < REAL_DIGITS_MAX; position++) {
        copy[length] = (char)('0' + digit_at(numeral, position));
        length += length > 1 || copy[length] != '0';
    }
    long exponent = numeral->exponent + (int64_t)numeral->whole.length - position;
    snprintf(copy + length, sizeof copy - length, "e%ld", exponent);
    return strtod(copy, NULL);
}

static double unsigned_real(const Numeral *numeral) {
    int64_t exponent = numeral->exponent - (int64_t)numeral->fraction.length;
    if (digit_count(numeral) > DECIMAL_DIGITS_NARROW || labs(exponent) > DECIMAL_DIGITS_NARROW) {
        return long_real(numeral);
    }
    int64_t digits = 0;
    for (int64_t position = 0; position < digit_count(numeral); position++) {
        digits = (digits * 10) + digit_at(numeral, position);
    }
    if (digits > INT64_C(1) << 53) {
        return long_real(numeral);
    }
    /* One operation on two exact doubles rounds correctly. */
    double power = (double)(int64_t)decimal_powers[labs(exponent)];
    return exponent < 0 ? (double)digits / power : (double)digits * power;
}

bool parse_real(Bytes text, double *out) {
    Numeral numeral;
    if (!scan_numeral(text, &numeral)) {
        return parse_special_real(text, out);
    }
    double magnitude = unsigned_real(&numeral);
    *out = numeral.is_negative ? -magnitude : magnitude;
    return isfinite(magnitude);
}

static bool holds(Type type, Int128 value) {
    return integer_range_holds(type_integer_range(type), (IntegerRange){value, value});
}

bool parse_number_literal(Bytes text, Type *type, Value *out) {
    Numeral numeral;
    *out = (Value){0};
    if (!scan_numeral(text, &numeral)) {
        return false;
    }
    int64_t scale = GREATER((int64_t)numeral.fraction.length - numeral.exponent, 0);
    if (scale <= DECIMAL_DIGITS_MAX && scaled_integer(&numeral, (int)scale, false, &out->integer)) {
        if (!numeral.has_point && !numeral.has_exponent) {
            *type = type_of(TYPE_TINYINT);
            while (!holds(*type, out->integer)) {
                type->id++;
            }
            return true;
        }
        if (decimal_fits(out->integer, DECIMAL_DIGITS_MAX)) {
            int digits = decimal_digit_count(out->integer);
            *type = type_decimal(GREATER(digits, (int)scale), (int)scale);
            return true;
        }
    }
    *type = type_of(TYPE_DOUBLE);
    return parse_real(text, &out->real);
}

static bool parse_float(Bytes text, double *out) {
    double real = 0;
    bool is_valid = parse_real(text, &real);
    *out = (float)real;
    return is_valid && isfinite(*out) == isfinite(real);
}

bool parse_value(Bytes text, Type type, bool strict, const char *zone_name, Value *out) {
    *out = (Value){0};
    bool is_valid = false;
    if (type_is_text(type)) {
        out->text = text;
        is_valid = true;
    } else if (type_is_integer(type)) {
        is_valid = parse_integer(text, !strict, &out->integer) && holds(type, out->integer);
    } else if (type.id == TYPE_DECIMAL) {
        is_valid = parse_decimal(text, type.precision, type.scale, &out->integer);
    } else if (type_is_float(type)) {
        is_valid = (type.id == TYPE_FLOAT ? parse_float : parse_real)(text, &out->real);
    } else if (type.id == TYPE_BOOLEAN) {
        bool truth = false;
        is_valid = parse_boolean(text, &truth);
        out->integer = truth;
    } else if (type.id == TYPE_DATE) {
        int32_t days = 0;
        is_valid = parse_date(text, &days);
        out->integer = days;
    } else if (type.id == TYPE_DATETIME) {
        int64_t microseconds = 0;
        is_valid = parse_datetime(text, type.scale, zone_name, &microseconds);
        out->integer = microseconds;
    }
    return is_valid;
}
