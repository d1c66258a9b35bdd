/* Stored lists of strings: their total length, the length of each, and then all their bytes in
 * compressed blocks. Both plain pages and dictionaries are such lists. */
#pragma once
#include "base/budget.h"
#include "base/bytes.h"
#include "base/status.h"
#include "segment/encoding/integers.h"
#include "types/string_view.h"

#include <stddef.h>
#include <stdint.h>

MUST_CHECK Status strings_encode(Encoder *encoder, const StringView *strings, size_t count);

/* Comes first, so that the caller can make room for the bytes. */
MUST_CHECK Status strings_decode_size(Reader *reader, size_t *total_bytes);
/* The long ones among `out` point into `bytes`, which is followed by READ_PADDING bytes. */
MUST_CHECK Status strings_decode(Reader *reader, Budget *budget, size_t count, size_t total_bytes,
                                 uint8_t *bytes, StringView *out);
