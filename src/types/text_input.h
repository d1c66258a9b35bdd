/* Values from text, by Doris's rules. Each parser ignores spaces around the value, reads only the
 * bytes given, and returns false if they are not wholly a value that fits. */
#pragma once
#include "base/bytes.h"
#include "base/int128.h"
#include "types/type.h"
#include "types/value.h"
#include <stdbool.h>
#include <stdint.h>

bool parse_boolean(Bytes text, bool *out);
/* A fraction is cut off if `allow_fraction`, and otherwise refused. The caller checks the range of
 * types narrower than LARGEINT. */
bool parse_integer(Bytes text, bool allow_fraction, Int128 *out);
bool parse_real(Bytes text, double *out);
bool parse_decimal(Bytes text, int precision, int scale, Int128 *out);
bool parse_date(Bytes text, int32_t *days);
/* Rounds to `scale` places. Text with an offset or a zone is converted to the zone `zone_name`. */
bool parse_datetime(Bytes text, int scale, const char *zone_name, int64_t *microseconds);
/* Any of the above, chosen by `type`, with its range checked. Text is borrowed, and not cut. */
bool parse_value(Bytes text, Type type, bool strict, const char *zone_name, Value *out);
