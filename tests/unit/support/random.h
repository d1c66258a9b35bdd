/* Seeded numbers for property tests. */
#pragma once
#include <stdint.h>

/* `*state` starts as the seed. */
uint64_t random_next(uint64_t *state);
/* From 0 to `bound` - 1. */
uint64_t random_below(uint64_t *state, uint64_t bound);
