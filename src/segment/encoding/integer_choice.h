/* Picks the encoding of a sequence, from one pass over it and a small sample. */
#pragma once
#include "segment/encoding/integers.h"

#include <stddef.h>
#include <stdint.h>

typedef struct IntegerChoice {
    IntegerEncoding encoding;
    int64_t dominant; /* For ENCODING_SPARSE. */
} IntegerChoice;

/* `excluded` has the bit (1 << encoding) set for each encoding that may not be used. Constant and
 * packed are always allowed. */
IntegerChoice integers_choose(const int64_t *values, size_t count, unsigned excluded);
