#include "function/scalar/time/date_pattern.h"

#include "base/bytes.h"
#include "base/status.h"
#include "function/scalar/time/weeks.h"
#include "types/calendar.h"
#include "types/text_output.h"

#include <ctype.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>
#include <strings.h>

typedef enum Field {
    FIELD_NONE,
    FIELD_YEAR,
    FIELD_SHORT_YEAR,
    FIELD_MONTH,
    FIELD_DAY,
    FIELD_DAY_OF_YEAR,
    FIELD_WEEKDAY, /* Sunday is 0. */
    FIELD_WEEK,
    FIELD_WEEK_YEAR,
    FIELD_HOUR,
    FIELD_CLOCK_HOUR, /* 1 to 12. */
    FIELD_IS_AFTERNOON,
    FIELD_MINUTE,
    FIELD_SECOND,
    FIELD_MICROSECOND,
    FIELD_COUNT,
} Field;

typedef struct Code {
    Field field;
    uint8_t digits; /* The most that it has. Zero if it is a word. */
    bool is_padded;
    uint8_t week_mode;
    const char *expansion; /* If it is short for other codes. */
} Code;

static const Code codes[UINT8_MAX + 1] = {
    ['Y'] = {.field = FIELD_YEAR, .digits = 4, .is_padded = true},
    ['y'] = {.field = FIELD_SHORT_YEAR, .digits = 2, .is_padded = true},
    ['m'] = {.field = FIELD_MONTH, .digits = 2, .is_padded = true},
    ['c'] = {.field = FIELD_MONTH, .digits = 2},
    ['M'] = {.field = FIELD_MONTH},
    ['b'] = {.field = FIELD_MONTH},
    ['d'] = {.field = FIELD_DAY, .digits = 2, .is_padded = true},
    ['e'] = {.field = FIELD_DAY, .digits = 2},
    ['D'] = {.field = FIELD_DAY, .digits = 2},
    ['j'] = {.field = FIELD_DAY_OF_YEAR, .digits = 3, .is_padded = true},
    ['w'] = {.field = FIELD_WEEKDAY, .digits = 1},
    ['W'] = {.field = FIELD_WEEKDAY},
    ['a'] = {.field = FIELD_WEEKDAY},
    ['U'] = {.field = FIELD_WEEK, .digits = 2, .is_padded = true, .week_mode = 0},
    ['u'] = {.field = FIELD_WEEK, .digits = 2, .is_padded = true, .week_mode = WEEK_STARTS_MONDAY},
    ['V'] = {.field = FIELD_WEEK, .digits = 2, .is_padded = true, .week_mode = WEEK_SPANS_YEARS},
    ['v'] = {.field = FIELD_WEEK, .digits = 2, .is_padded = true, .week_mode = WEEK_ISO},
    ['X'] = {.field = FIELD_WEEK_YEAR,
             .digits = 4,
             .is_padded = true,
             .week_mode = WEEK_SPANS_YEARS},
    ['x'] = {.field = FIELD_WEEK_YEAR, .digits = 4, .is_padded = true, .week_mode = WEEK_ISO},
    ['H'] = {.field = FIELD_HOUR, .digits = 2, .is_padded = true},
    ['k'] = {.field = FIELD_HOUR, .digits = 2},
    ['h'] = {.field = FIELD_CLOCK_HOUR, .digits = 2, .is_padded = true},
    ['I'] = {.field = FIELD_CLOCK_HOUR, .digits = 2, .is_padded = true},
    ['l'] = {.field = FIELD_CLOCK_HOUR, .digits = 2},
    ['p'] = {.field = FIELD_IS_AFTERNOON},
    ['i'] = {.field = FIELD_MINUTE, .digits = 2, .is_padded = true},
    ['s'] = {.field = FIELD_SECOND, .digits = 2, .is_padded = true},
    ['S'] = {.field = FIELD_SECOND, .digits = 2, .is_padded = true},
    ['f'] = {.field = FIELD_MICROSECOND, .digits = 6, .is_padded = true},
    ['T'] = {.expansion = "%H:%i:%s"},
    ['r'] = {.expansion = "%I:%i:%s %p"},
};

Bytes date_pattern_codes(Bytes pattern) {
    static const char *const java[][2] = {
        {"yyyyMMdd", "%Y%m%d"},
        {"yyyy-MM-dd", "%Y-%m-%d"},
        {"yyyy-MM-dd HH:mm:ss", "%Y-%m-%d %H:%i:%s"},
    };
    for (size_t index = 0; pattern.length > 0 && pattern.data[0] == 'y' && index < COUNT_OF(java);
         index++) {
        if (bytes_equal(pattern, bytes_of(java[index][0]))) {
            return bytes_of(java[index][1]);
        }
    }
    return pattern;
}

bool date_pattern_uses(Bytes pattern, const char *letters) {
    for (size_t index = 0; index + 1 < pattern.length; index++) {
        if (pattern.data[index] == '%' &&
            memchr(letters, pattern.data[++index], strlen(letters)) != NULL) {
            return true;
        }
    }
    return false;
}

/* The word for a value of a field. Empty if it has no such value. */
static Bytes word_of(uint8_t letter, int32_t value) {
    const char *word = "";
    if (codes[letter].field == FIELD_MONTH && value >= 1 && value <= 12) {
        word = month_names[value - 1];
    } else if (codes[letter].field == FIELD_WEEKDAY && value < 7) {
        word = weekday_names[(value + 6) % 7];
    } else if (codes[letter].field == FIELD_IS_AFTERNOON && value < 2) {
        word = value != 0 ? "PM" : "AM";
    }
    return bytes_at(word, strnlen(word, letter == 'a' || letter == 'b' ? 3 : 9));
}

static int32_t field_value(const Code *code, int32_t days, CivilDate date, int64_t time_us) {
    int32_t seconds = (int32_t)(time_us / US_PER_SECOND);
    switch (code->field) {
    case FIELD_YEAR:
        return date.year;
    case FIELD_SHORT_YEAR:
        return date.year % 100;
    case FIELD_MONTH:
        return date.month;
    case FIELD_DAY:
        return date.day;
    case FIELD_DAY_OF_YEAR:
        return days - calendar_new_year(date.year) + 1;
    case FIELD_WEEKDAY:
        return calendar_weekday(days + 1);
    case FIELD_WEEK:
        return week_of(days, code->week_mode).week;
    case FIELD_WEEK_YEAR:
        return GREATER(week_of(days, code->week_mode).year, 0);
    case FIELD_HOUR:
        return seconds / 3600;
    case FIELD_CLOCK_HOUR:
        return (((seconds / 3600) + 11) % 12) + 1;
    case FIELD_IS_AFTERNOON:
        return seconds >= 12 * 3600;
    case FIELD_MINUTE:
        return seconds / 60 % 60;
    case FIELD_SECOND:
        return seconds % 60;
    default:
        return (int32_t)(time_us % US_PER_SECOND);
    }
}

static const char *ordinal_suffix(int32_t day) {
    static const char *const suffixes[] = {"th", "st", "nd", "rd"};
    return suffixes[day / 10 != 1 && day % 10 < 4 ? day % 10 : 0];
}

char *date_pattern_format(Bytes pattern, int64_t moment, char *out) {
    int32_t days = calendar_day_of(moment);
    CivilDate date = calendar_date(days);
    int64_t time_us = calendar_time_of_day_us(moment);
    for (size_t index = 0; index < pattern.length; index++) {
        bool is_code = pattern.data[index] == '%' && index + 1 < pattern.length;
        index += is_code;
        uint8_t letter = pattern.data[index];
        const Code *code = &codes[is_code ? letter : 0];
        if (code->expansion != NULL) {
            out = date_pattern_format(bytes_of(code->expansion), moment, out);
        } else if (code->field == FIELD_NONE) {
            *out++ = (char)letter;
        } else if (code->digits == 0) {
            Bytes word = word_of(letter, field_value(code, days, date, time_us));
            out = mempcpy(out, word.data, word.length);
        } else {
            int32_t value = field_value(code, days, date, time_us);
            out = format_digits((uint64_t)value, code->is_padded ? code->digits : 1, out);
            out = letter == 'D' ? mempcpy(out, ordinal_suffix(value), 2) : out;
        }
    }
    return out;
}

typedef struct Reading {
    Reader text;
    bool has[FIELD_COUNT];
    int32_t values[FIELD_COUNT];
    int week_mode;
} Reading;

static int peek(const Reader *text) {
    return reader_remaining(text) > 0 ? text->bytes.data[text->offset] : 0;
}

static bool read_word(Reader *text, uint8_t letter, int32_t *value) {
    const char *next = (const char *)text->bytes.data + text->offset;
    for (*value = 0; *value <= 12; ++*value) {
        Bytes word = word_of(letter, *value);
        if (word.length > 0 && word.length <= reader_remaining(text) &&
            strncasecmp(next, (const char *)word.data, word.length) == 0) {
            text->offset += word.length;
            return true;
        }
    }
    return false;
}

static bool read_field(Reading *reading, uint8_t letter) {
    const Code *code = &codes[letter];
    int32_t *value = &reading->values[code->field];
    reading->has[code->field] = true;
    reading->week_mode |= code->week_mode;
    if (code->digits == 0) {
        return read_word(&reading->text, letter, value);
    }
    int count = 0;
    for (*value = 0; count < code->digits && isdigit(peek(&reading->text)); count++) {
        *value = (*value * 10) + (reader_u8(&reading->text) - '0');
    }
    for (int place = count; code->field == FIELD_MICROSECOND && place < code->digits; place++) {
        *value *= 10;
    }
    if (code->field == FIELD_SHORT_YEAR || (code->field == FIELD_YEAR && count <= 2)) {
        reading->values[FIELD_YEAR] = *value + (*value < 70 ? 2000 : 1900);
        reading->has[FIELD_YEAR] = true;
    }
    reader_slice(&reading->text, letter == 'D' ? 2 : 0);
    return count > 0 && !reading->text.overrun;
}

static bool read_fields(Reading *reading, Bytes pattern) {
    for (size_t index = 0; index < pattern.length; index++) {
        while (isspace(peek(&reading->text))) {
            reading->text.offset++;
        }
        if (reader_remaining(&reading->text) == 0) {
            break;
        }
        bool is_code = pattern.data[index] == '%' && index + 1 < pattern.length;
        index += is_code;
        uint8_t letter = pattern.data[index];
        const Code *code = &codes[is_code ? letter : 0];
        bool is_read = false;
        if (code->expansion != NULL) {
            is_read = read_fields(reading, bytes_of(code->expansion));
        } else if (code->field != FIELD_NONE) {
            is_read = read_field(reading, letter);
        } else {
            is_read = isspace(letter) || reader_u8(&reading->text) == letter;
        }
        if (!is_read) {
            return false;
        }
    }
    return true;
}

static bool date_read(const Reading *reading, int32_t *days) {
    const int32_t *values = reading->values;
    Field year = reading->has[FIELD_WEEK_YEAR] ? FIELD_WEEK_YEAR : FIELD_YEAR;
    CivilDate date = {values[FIELD_YEAR], values[FIELD_MONTH], values[FIELD_DAY]};
    if (reading->has[FIELD_WEEK] && reading->has[FIELD_WEEKDAY] && reading->has[year]) {
        bool starts_monday = (reading->week_mode & WEEK_STARTS_MONDAY) != 0;
        *days = week_one_start(values[year], reading->week_mode) + (7 * (values[FIELD_WEEK] - 1)) +
                ((values[FIELD_WEEKDAY] + 7 - starts_monday) % 7);
        return values[FIELD_WEEK] <= 53 && values[FIELD_WEEKDAY] < 7;
    }
    if (reading->has[FIELD_DAY_OF_YEAR]) {
        *days = calendar_new_year(date.year) + values[FIELD_DAY_OF_YEAR] - 1;
        return reading->has[FIELD_YEAR] && calendar_date(*days).year == date.year;
    }
    /* A year, or a year and a month, stands for its first day. */
    date.month = reading->has[FIELD_MONTH] || reading->has[FIELD_DAY] ? date.month : 1;
    date.day = reading->has[FIELD_DAY] ? date.day : 1;
    *days = calendar_days(date);
    return reading->has[FIELD_YEAR] && calendar_is_valid(date);
}

bool date_pattern_parse(Bytes pattern, Bytes text, int64_t *moment) {
    Reading reading = {.text = reader_over(text.data, text.length)};
    int32_t days = 0;
    if (!read_fields(&reading, pattern) || !date_read(&reading, &days)) {
        return false;
    }
    const int32_t *values = reading.values;
    int64_t hour = values[FIELD_HOUR];
    if (reading.has[FIELD_CLOCK_HOUR]) {
        if (values[FIELD_CLOCK_HOUR] < 1 || values[FIELD_CLOCK_HOUR] > 12) {
            return false;
        }
        hour = (values[FIELD_CLOCK_HOUR] % 12) + (12 * values[FIELD_IS_AFTERNOON]);
    }
    int64_t seconds = (((hour * 60) + values[FIELD_MINUTE]) * 60) + values[FIELD_SECOND];
    *moment = (days * US_PER_DAY) + (seconds * US_PER_SECOND) + values[FIELD_MICROSECOND];
    return days >= DATE_LOWEST && days <= DATE_HIGHEST && hour < 24 && values[FIELD_MINUTE] < 60 &&
           values[FIELD_SECOND] < 60;
}
