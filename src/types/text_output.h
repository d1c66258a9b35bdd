/* Values as text, as Doris prints them. */
#pragma once
#include "base/bytes.h"
#include "base/int128.h"
#include "types/type.h"
#include "types/value.h"

#include <stdbool.h>
#include <stdint.h>

enum {
    VALUE_TEXT_BYTES = 64
};

/* `value` is not NULL. The result lies in `scratch`, unless the value is text already. */
Bytes format_value(Type type, const Value *value, char scratch[VALUE_TEXT_BYTES]);

/* These write at most VALUE_TEXT_BYTES at `out`, with no closing zero, and return the end. */

/* Pads with zeros on the left to `width` digits. */
char *format_digits(uint64_t value, int width, char *out);
/* An integer is a decimal of scale 0. */
char *format_decimal(Int128 value, int scale, char *out);
/* The fewest digits that read back as the same DOUBLE or, if `is_float`, the same FLOAT. */
char *format_real(double value, bool is_float, char *out);
char *format_date(int32_t days, char *out);
char *format_datetime(int64_t microseconds, int scale, char *out);
