/* Finds the distinct strings of a column, if it has enough repeats for a dictionary to pay. */
#pragma once
#include "base/buffer.h"
#include "base/status.h"
#include "vector/vector.h"

#include <stddef.h>
#include <stdint.h>

/* Start with a budget in both buffers. */
typedef struct StringDictionary {
    Buffer entries; /* StringViews that borrow from the column, in order of first use. */
    Buffer codes;   /* A uint32_t for each row. */
    size_t entry_count;
} StringDictionary;

/* `strings` is flat. `order`, unless it is NULL, says which use is first; codes stay in the order
 * of `strings`. Leaves no entries if a dictionary would not pay. */
MUST_CHECK Status string_dictionary_build(StringDictionary *dictionary, const Vector *strings,
                                          const uint32_t *order, size_t row_count);
void string_dictionary_free(StringDictionary *dictionary);
