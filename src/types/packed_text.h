/* Nested values and JSON from and to text, as Doris has them: `[1, null]`, `{"a":1, "b":2}`. */
#pragma once
#include "base/buffer.h"
#include "base/bytes.h"
#include "base/status.h"
#include "io/output.h"
#include "types/packed/items.h"
#include "types/type.h"
#include "types/value.h"

#include <stdbool.h>

/* Appends the text that a client is shown. A sketch has none, and clients are shown NULL. */
MUST_CHECK Status format_packed(Type type, Bytes value, Buffer *out);
/* Appends a value of any type as it shows within a nested one. A cast to text leaves out the names
 * of a STRUCT's fields. */
void format_item(Output *out, Type type, const Value *value, bool names_fields);

/* Appends the packed form of `text`. False, with nothing appended, if it is no value of `type`. An
 * item that does not convert becomes NULL unless `strict`. The caller checks packer_status(). */
bool parse_packed(Packer *packer, Bytes text, Type type, bool strict, const char *zone_name);
