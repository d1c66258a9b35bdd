#include "support/random.h"

#include "base/hash.h"

#include <stdint.h>

uint64_t random_next(uint64_t *state) {
    *state += 0x9e3779b97f4a7c15ULL;
    return hash_u64(*state);
}

uint64_t random_below(uint64_t *state, uint64_t bound) {
    return random_next(state) % bound;
}
