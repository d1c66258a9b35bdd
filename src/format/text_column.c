#include "format/text_column.h"

#include "base/buffer.h"
#include "base/bytes.h"
#include "base/int128.h"
#include "base/status.h"
#include "kernel/digits.h"
#include "kernel/pack.h"
#include "kernel/select.h"
#include "types/calendar.h"
#include "types/decimal.h"
#include "types/string_view.h"
#include "types/type.h"
#include "types/value.h"
#include "vector/column.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

enum {
    WORD_DIGITS_MAX = 19,   /* So many always fit 64 bits without a sign. */
    DOUBLE_DIGITS_MAX = 15, /* So many are always exact in a double. */
};

/* What a type asks of its values, worked out once for a column. */
typedef struct Limits {
    int64_t low;
    int64_t high;
    size_t scale;
    size_t length;
} Limits;

/* Converts one value, or declines to. It may write to `out` either way. */
typedef bool Converter(Bytes text, const Limits *limits, void *out);

static ALWAYS_INLINE uint64_t power_of_ten(size_t exponent) {
    return (uint64_t)decimal_powers[exponent];
}

/* Eight characters, with each digit turned into its value. */
static ALWAYS_INLINE uint64_t load_digits(const uint8_t *text) {
    return load_u64(text) ^ EACH_BYTE('0');
}

/* Leaves in each byte the number that it makes with the next. */
static ALWAYS_INLINE uint64_t pair_digits(uint64_t digits) {
    return (digits * 10) + (digits >> 8);
}

/* Takes one to eight digits at once. */
static ALWAYS_INLINE uint64_t take_word(const uint8_t *text, size_t count, uint64_t *strangers) {
    uint64_t digits = load_digits(text) << (64 - (8 * count));
    *strangers |= strangers_in(digits);
    uint64_t pairs = pair_digits(digits) & 0x00ff00ff00ff00ff;
    uint64_t fours = ((pairs * ((100 << 16) + 1)) >> 16) & 0x0000ffff0000ffff;
    return (fours * ((UINT64_C(10000) << 32) + 1)) >> 32;
}

static ALWAYS_INLINE bool take_digits(const uint8_t *text, size_t count, uint64_t *out) {
    uint64_t strangers = 0;
    if (LIKELY(count - 1 < 8)) {
        *out = take_word(text, count, &strangers);
        return strangers == 0;
    }
    if (count - 1 >= WORD_DIGITS_MAX) {
        return false;
    }
    size_t taken = ((count - 1) % 8) + 1;
    *out = take_word(text, taken, &strangers);
    for (; taken < count; taken += 8) {
        *out = (*out * 100000000) + take_word(text + taken, 8, &strangers);
    }
    return strangers == 0;
}

static ALWAYS_INLINE bool take_minus(Bytes *text) {
    bool is_negative = text->data[0] == '-';
    *text = bytes_at(text->data + is_negative, text->length - is_negative);
    return is_negative;
}

static ALWAYS_INLINE bool apply_sign(uint64_t magnitude, bool is_negative, const Limits *limits,
                                     void *out) {
    int64_t value = (int64_t)((magnitude ^ -(uint64_t)is_negative) + is_negative);
    memcpy(out, &value, sizeof value);
    return magnitude <= INT64_MAX && value >= limits->low && value <= limits->high;
}

static ALWAYS_INLINE bool convert_integer(Bytes text, const Limits *limits, void *out) {
    bool is_negative = take_minus(&text);
    uint64_t magnitude = 0;
    return take_digits(text.data, text.length, &magnitude) &&
           apply_sign(magnitude, is_negative, limits, out);
}

/* Reads "12.50" as 1250 with two places. */
static ALWAYS_INLINE bool take_numeral(Bytes text, uint64_t *digits, size_t *whole_count,
                                       size_t *places) {
    uint64_t strangers = strangers_in(load_digits(text.data));
    size_t point = 0;
    if (UNLIKELY(strangers == 0)) {
        strangers = strangers_in(load_digits(text.data + 8)) | (UINT64_C(1) << 63);
        point = 8;
    }
    point += (size_t)__builtin_ctzll(strangers) / 8;
    *whole_count = LESSER(point, text.length);
    *places = 0;
    if (!take_digits(text.data, *whole_count, digits)) {
        return false;
    }
    if (point >= text.length) {
        return true;
    }
    *places = text.length - point - 1;
    uint64_t fraction = 0;
    if (text.data[point] != '.' || !take_digits(text.data + point + 1, *places, &fraction)) {
        return false;
    }
    *digits = (*digits * power_of_ten(*places)) + fraction;
    return true;
}

static ALWAYS_INLINE bool convert_decimal(Bytes text, const Limits *limits, void *out) {
    bool is_negative = take_minus(&text);
    uint64_t digits = 0;
    size_t whole_count = 0;
    size_t places = 0;
    return take_numeral(text, &digits, &whole_count, &places) && places <= limits->scale &&
           whole_count + limits->scale <= WORD_DIGITS_MAX &&
           apply_sign(digits * power_of_ten(limits->scale - places), is_negative, limits, out);
}

static ALWAYS_INLINE bool convert_double(Bytes text, const Limits *limits, void *out) {
    (void)limits;
    bool is_negative = take_minus(&text);
    uint64_t digits = 0;
    size_t whole_count = 0;
    size_t places = 0;
    if (!take_numeral(text, &digits, &whole_count, &places) ||
        whole_count + places > DOUBLE_DIGITS_MAX) {
        return false;
    }
    /* One operation on two exact doubles rounds correctly. */
    double magnitude = (double)(int64_t)digits / (double)(int64_t)power_of_ten(places);
    double value = is_negative ? -magnitude : magnitude;
    memcpy(out, &value, sizeof value);
    return true;
}

static ALWAYS_INLINE bool convert_float(Bytes text, const Limits *limits, void *out) {
    double wide = 0;
    bool is_converted = convert_double(text, limits, &wide);
    float value = (float)wide;
    memcpy(out, &value, sizeof value);
    return is_converted;
}

/* Reads eight characters shaped like `pattern`, where each '0' stands for a digit. */
static ALWAYS_INLINE bool take_pattern(const uint8_t *text, const char *pattern, uint64_t *pairs) {
    uint64_t punctuation = load_digits((const uint8_t *)pattern);
    uint64_t is_punctuation = (strangers_in(punctuation) >> 7) * 0xff;
    uint64_t digits = load_u64(text) ^ load_u64(pattern);
    *pairs = pair_digits(digits);
    return (strangers_in(digits) | (digits & is_punctuation)) == 0;
}

static ALWAYS_INLINE int32_t pair_at(uint64_t pairs, unsigned position) {
    return (int32_t)((pairs >> (8 * position)) & 0xff);
}

static ALWAYS_INLINE bool take_date(const uint8_t *text, int32_t *days) {
    uint64_t front = 0;
    uint64_t back = 0;
    if (!take_pattern(text, "0000-00-", &front) || !take_pattern(text + 2, "00-00-00", &back)) {
        return false;
    }
    CivilDate date = {
        .year = (pair_at(front, 0) * 100) + pair_at(front, 2),
        .month = pair_at(back, 3),
        .day = pair_at(back, 6),
    };
    *days = calendar_days(date);
    /* A table, because a branch on the month would be a guess. Only leap days go further. */
    static const uint8_t month_days[100] = {0, 31, 28, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31};
    return LIKELY((uint32_t)date.day - 1 < month_days[date.month]) || calendar_is_valid(date);
}

static ALWAYS_INLINE bool convert_date(Bytes text, const Limits *limits, void *out) {
    (void)limits;
    return text.length == strlen("2024-01-31") && take_date(text.data, out);
}

static ALWAYS_INLINE bool convert_datetime(Bytes text, const Limits *limits, void *out) {
    const size_t whole_length = strlen("2024-01-31 23:59:59");
    int32_t days = 0;
    uint64_t time = 0;
    if (text.length < whole_length || !take_date(text.data, &days) ||
        (text.data[10] != ' ' && text.data[10] != 'T') ||
        !take_pattern(text.data + 11, "00:00:00", &time)) {
        return false;
    }
    int64_t seconds = (((pair_at(time, 0) * 60) + pair_at(time, 3)) * 60) + pair_at(time, 6);
    int64_t microseconds = (days * US_PER_DAY) + (seconds * US_PER_SECOND);
    if (text.length > whole_length) {
        size_t places = text.length - whole_length - 1;
        uint64_t fraction = 0;
        if (text.data[whole_length] != '.' || places > limits->scale ||
            !take_digits(text.data + whole_length + 1, places, &fraction)) {
            return false;
        }
        microseconds += (int64_t)(fraction * power_of_ten(DATETIME_SCALE_MAX - places));
    }
    memcpy(out, &microseconds, sizeof microseconds);
    return pair_at(time, 0) < 24 && pair_at(time, 3) < 60 && pair_at(time, 6) < 60;
}

static ALWAYS_INLINE bool convert_boolean(Bytes text, const Limits *limits, void *out) {
    (void)limits;
    uint8_t digit = text.data[0] - '0';
    memcpy(out, &digit, sizeof digit);
    return text.length == 1 && digit <= 1;
}

static ALWAYS_INLINE bool convert_string(Bytes text, const Limits *limits, void *out) {
    const uint64_t null_marker = 2 | ((uint64_t)'\\' << 32) | ((uint64_t)'N' << 40);
    StringView string = string_view_padded(text.data, text.length);
    /* A word at a time: as one vector it would wait for a trip through the stack. */
    volatile uint64_t *words = out;
    words[0] = string.words[0];
    words[1] = string.words[1];
    return string.words[0] != null_marker && text.length <= limits->length;
}

static ALWAYS_INLINE size_t convert_each(TextColumn column, Converter *convert, Limits limits,
                                         const Column *out, uint32_t *leftovers) {
    size_t value_bytes = layout_bytes(out->layout);
    uint8_t *value = out->values.data;
    size_t leftover_count = 0;
    for (size_t row = 0; row < column.row_count; row++, value += value_bytes) {
        if (UNLIKELY(!convert(text_column_value(&column, row), &limits, value))) {
            leftovers[leftover_count++] = (uint32_t)row;
        }
    }
    return leftover_count;
}

static void store_integers(const int64_t *values, size_t count, const Column *out, size_t first) {
    uint8_t *target = out->values.data + (first * layout_bytes(out->layout));
    if (out->layout != LAYOUT_I128) {
        pack_kernels()->store[out->layout](values, count, 1, 0, target);
        return;
    }
    for (size_t i = 0; i < count; i++) {
        ((Int128 *)target)[i] = values[i];
    }
}

/* Short numbers are read by the kernel, and those that it declines one by one. */
static ALWAYS_INLINE size_t convert_exact(TextColumn column, Converter *convert, Limits limits,
                                          const Column *out, uint32_t *leftovers) {
    ShortNumbers numbers = {column.text,  column.bounds, column.stride,
                            limits.scale, limits.low,    limits.high};
    size_t leftover_count = 0;
    for (size_t first = 0; first < column.row_count; first += SHORT_NUMBERS_MAX) {
        size_t count = LESSER(column.row_count - first, SHORT_NUMBERS_MAX);
        int64_t values[SHORT_NUMBERS_MAX];
        uint8_t declined[SHORT_NUMBERS_MAX + READ_PADDING];
        uint32_t rows[SHORT_NUMBERS_MAX + SELECTION_SLACK];
        if (limits.scale <= SHORT_NUMBER_SCALE_MAX &&
            text_column_value(&column, first).length <= 8) {
            numbers.bounds = column.bounds + (first * column.stride);
            digit_kernels()->read_short(&numbers, count, values, declined);
        } else {
            memset(declined, 1, count);
        }
        size_t declined_count = select_kernels()->from_bytes(declined, NULL, count, rows);
        for (size_t i = 0; i < declined_count; i++) {
            Bytes text = text_column_value(&column, first + rows[i]);
            if (UNLIKELY(!convert(text, &limits, &values[rows[i]]))) {
                values[rows[i]] = 0;
                leftovers[leftover_count++] = (uint32_t)(first + rows[i]);
            }
        }
        store_integers(values, count, out, first);
    }
    return leftover_count;
}

/* A packed value needs room of its own, so it is left to the caller. */
static ALWAYS_INLINE bool convert_nothing(Bytes text, const Limits *limits, void *out) {
    (void)text;
    (void)limits;
    *(StringView *)out = (StringView){0};
    return false;
}

static Limits limits_of(Type type) {
    Limits limits = {.scale = type.scale, .length = type.length > 0 ? type.length : SIZE_MAX};
    if (type_is_exact(type)) {
        IntegerRange range = type_integer_range(type);
        limits.low = (int64_t)GREATER(range.low, INT64_MIN);
        limits.high = (int64_t)LESSER(range.high, INT64_MAX);
    }
    return limits;
}

static size_t convert_all(TextColumn column, Type type, const Column *out, uint32_t *leftovers) {
    Limits limits = limits_of(type);
    switch (type.id) {
    case TYPE_BOOLEAN:
        return convert_each(column, convert_boolean, limits, out, leftovers);
    case TYPE_DECIMAL:
        return convert_exact(column, convert_decimal, limits, out, leftovers);
    case TYPE_FLOAT:
        return convert_each(column, convert_float, limits, out, leftovers);
    case TYPE_DOUBLE:
        return convert_each(column, convert_double, limits, out, leftovers);
    case TYPE_DATE:
        return convert_each(column, convert_date, limits, out, leftovers);
    case TYPE_DATETIME:
        return convert_each(column, convert_datetime, limits, out, leftovers);
    default:
        if (type_is_text(type)) {
            return convert_each(column, convert_string, limits, out, leftovers);
        }
        if (type_is_packed(type)) {
            return convert_each(column, convert_nothing, limits, out, leftovers);
        }
        ASSERT(type_is_integer(type));
        return convert_exact(column, convert_integer, limits, out, leftovers);
    }
}

Status text_column_convert(const TextColumn *column, Type type, Column *out, uint32_t *leftovers,
                           size_t *leftover_count) {
    TRY(column_prepare(out, column->row_count));
    *leftover_count = convert_all(*column, type, out, leftovers);
    return OK;
}

Status text_column_settle(Column *out, size_t row, const Value *value) {
    /* A narrower integer is the low bytes of a wider one. */
    union {
        Int128 integer;
        float single;
        double real;
        StringView string;
    } element = {0};
    if (value->is_null) {
        TRY(column_enable_nulls(out));
        out->nulls.data[row] = 1;
    } else if (out->layout == LAYOUT_STRING) {
        element.string = string_view_padded(value->text.data, value->text.length);
    } else if (out->layout == LAYOUT_F32) {
        element.single = (float)value->real;
    } else if (out->layout == LAYOUT_F64) {
        element.real = value->real;
    } else {
        element.integer = value->integer;
    }
    size_t value_bytes = layout_bytes(out->layout);
    memcpy(out->values.data + (row * value_bytes), &element, value_bytes);
    return OK;
}
