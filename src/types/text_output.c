#include "types/text_output.h"

#include "base/bytes.h"
#include "base/int128.h"
#include "base/status.h"
#include "types/calendar.h"
#include "types/decimal.h"
#include "types/type.h"
#include "types/value.h"

#include <float.h>
#include <math.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    WORD_DIGITS = 19,     /* That any 64-bit word can hold. */
    REAL_DIGITS = 17,     /* That tell any two doubles apart. */
    EXACT_POWER_MAX = 31, /* Of five, whose product with a mantissa fits in 128 bits. */
};

/* digits * 10^exponent */
typedef struct Scientific {
    uint64_t digits;
    int exponent;
} Scientific;

static ALWAYS_INLINE char *put_pair(uint64_t value, char *out) {
    static const char pairs[] = "00010203040506070809101112131415161718192021222324"
                                "25262728293031323334353637383940414243444546474849"
                                "50515253545556575859606162636465666768697071727374"
                                "75767778798081828384858687888990919293949596979899";
    memcpy(out, pairs + (2 * value), 2);
    return out + 2;
}

static int count_digits(uint64_t value) {
    int estimate = ((64 - __builtin_clzll(value | 1)) * 1233) >> 12; /* 1233 / 4096 is log10(2). */
    return estimate + ((value | 1) >= (uint64_t)decimal_powers[estimate]);
}

char *format_digits(uint64_t value, int width, char *out) {
    int count = count_digits(value);
    char *end = out + GREATER(count, width);
    char *next = end;
    for (; next - out >= 2; value /= 100) {
        next -= 2;
        put_pair(value % 100, next);
    }
    if (next > out) {
        *out = (char)('0' + value);
    }
    return end;
}

static char *format_wide_digits(UInt128 value, int width, char *out) {
    if (value >> 64 == 0) {
        return format_digits((uint64_t)value, width, out);
    }
    UInt128 divisor = (UInt128)decimal_powers[WORD_DIGITS];
    out = format_digits((uint64_t)(value / divisor), width - WORD_DIGITS, out);
    return format_digits((uint64_t)(value % divisor), WORD_DIGITS, out);
}

char *format_decimal(Int128 value, int scale, char *out) {
    *out = '-';
    out += value < 0;
    char *end = format_wide_digits(decimal_magnitude(value), scale + 1, out);
    if (scale == 0) {
        return end;
    }
    memmove(end - scale + 1, end - scale, (size_t)scale);
    end[-scale] = '.';
    return end + 1;
}

/* Scales the interval of reals that round to `value` up to integers of about 17 digits, exactly,
 * then drops digits for as long as the interval still holds a number. */
static bool shortest_by_integers(double value, int mantissa_bits, Scientific *out) {
    int exponent = 0;
    uint64_t mantissa = (uint64_t)(frexp(value, &exponent) * (double)(1ULL << mantissa_bits));
    int power = REAL_DIGITS - (((exponent - 1) * 1233) >> 12);
    int shift = mantissa_bits + 2 - exponent - power;
    if (power < 0 || power > EXACT_POWER_MAX || shift <= 0) {
        return false;
    }
    UInt128 five_power = (UInt128)decimal_powers[power] >> power;
    UInt128 centre = five_power * mantissa * 4;
    bool gap_below_is_half = mantissa == 1ULL << (mantissa_bits - 1);
    uint64_t is_open = mantissa & 1; /* Ties round to the even neighbour. */
    UInt128 lowest = centre - (five_power * (gap_below_is_half ? 1 : 2)) + is_open;
    uint64_t below = (uint64_t)((lowest - 1) >> shift);
    uint64_t high = (uint64_t)((centre + (five_power * 2) - is_open) >> shift);
    uint64_t unit = 1;
    for (out->exponent = -power; below / 10 < high / 10; out->exponent++) {
        below /= 10;
        high /= 10;
        unit *= 10;
    }
    uint64_t halves = (uint64_t)(centre >> (shift - 1)) + unit;
    uint64_t nearest = halves / (2 * unit);
    bool is_tie = halves % (2 * unit) == 0 && (centre & (((UInt128)1 << (shift - 1)) - 1)) == 0;
    nearest -= is_tie && nearest % 2 == 1;
    out->digits = LESSER(GREATER(nearest, below + 1), high);
    return true;
}

static Scientific shortest_by_trial(double value, bool is_float) {
    char text[VALUE_TEXT_BYTES];
    int places = 0;
    for (;; places++) {
        snprintf(text, sizeof text, "%.*e", places, value);
        if ((is_float ? strtof(text, NULL) : strtod(text, NULL)) == value) {
            break;
        }
    }
    Scientific result = {0};
    const char *next = text;
    for (; *next != 'e'; next++) {
        result.digits = *next == '.' ? result.digits : (result.digits * 10) + (*next - '0');
    }
    result.exponent = (int)strtol(next + 1, NULL, 10) - places;
    return result;
}

static char *put_word(const char *word, char *out) {
    return mempcpy(out, word, strlen(word));
}

char *format_real(double value, bool is_float, char *out) {
    if (isnan(value)) {
        return put_word("NaN", out);
    }
    *out = '-';
    out += signbit(value) != 0;
    value = fabs(value);
    if (isinf(value) || value == 0) {
        return put_word(value == 0 ? "0" : "Infinity", out);
    }
    Scientific number;
    if (!shortest_by_integers(value, is_float ? FLT_MANT_DIG : DBL_MANT_DIG, &number)) {
        number = shortest_by_trial(value, is_float);
    }
    int places = count_digits(number.digits) - 1;
    int magnitude = number.exponent + places;
    if (magnitude < -4 || magnitude > (is_float ? FLT_DIG : DBL_DIG)) {
        out = format_decimal(number.digits, places, out);
        out = put_word(magnitude < 0 ? "e-" : "e+", out);
        return format_digits((uint64_t)abs(magnitude), 2, out);
    }
    if (number.exponent >= 0) {
        return format_digits(number.digits * (uint64_t)decimal_powers[number.exponent], 1, out);
    }
    return format_decimal(number.digits, -number.exponent, out);
}

char *format_date(int32_t days, char *out) {
    CivilDate date = calendar_date(days);
    out = put_pair((uint32_t)date.year / 100 % 100, out);
    out = put_pair((uint32_t)date.year % 100, out);
    *out++ = '-';
    out = put_pair((uint32_t)date.month, out);
    *out++ = '-';
    return put_pair((uint32_t)date.day, out);
}

char *format_datetime(int64_t microseconds, int scale, char *out) {
    uint64_t time_us = (uint64_t)calendar_time_of_day_us(microseconds);
    uint64_t seconds = time_us / US_PER_SECOND;
    out = format_date(calendar_day_of(microseconds), out);
    *out++ = ' ';
    out = put_pair(seconds / 3600, out);
    *out++ = ':';
    out = put_pair(seconds / 60 % 60, out);
    *out++ = ':';
    out = put_pair(seconds % 60, out);
    if (scale > 0) {
        *out++ = '.';
        format_digits(time_us % US_PER_SECOND, DATETIME_SCALE_MAX, out);
    }
    return out + scale;
}

Bytes format_value(Type type, const Value *value, char scratch[VALUE_TEXT_BYTES]) {
    if (type_is_text(type)) {
        return value->text;
    }
    char *end = NULL;
    if (type_is_float(type)) {
        end = format_real(value->real, type.id == TYPE_FLOAT, scratch);
    } else if (type.id == TYPE_DATE) {
        end = format_date((int32_t)value->integer, scratch);
    } else if (type.id == TYPE_DATETIME) {
        end = format_datetime((int64_t)value->integer, type.scale, scratch);
    } else {
        end = format_decimal(value->integer, type.scale, scratch);
    }
    return bytes_at(scratch, (size_t)(end - scratch));
}
