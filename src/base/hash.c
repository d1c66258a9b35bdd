#include "base/hash.h"

#include <stddef.h>
#include <stdint.h>
/* Most keys are short, so a call through the shared library would cost as much as the hash. */
#define XXH_INLINE_ALL
#include <xxhash.h>

uint64_t hash_bytes(const void *data, size_t length) {
    return XXH3_64bits(data, length);
}
