/* Dates written and read by MySQL's % codes. Three Java patterns are accepted too, as in Doris. */
#pragma once
#include "base/bytes.h"

#include <stdbool.h>
#include <stdint.h>

enum {
    DATE_PATTERN_GROWTH = 6 /* The most bytes of text for one byte of pattern. */
};

/* `pattern`, or the % codes that it stands for. The functions below take only those. */
Bytes date_pattern_codes(Bytes pattern);
/* Whether any of `letters` occurs as a code. */
bool date_pattern_uses(Bytes pattern, const char *letters);
/* Returns the end of what it wrote. */
char *date_pattern_format(Bytes pattern, int64_t moment, char *out);
/* Returns false unless `text` gives a whole, real date. Text past the pattern is ignored. */
bool date_pattern_parse(Bytes pattern, Bytes text, int64_t *moment);
