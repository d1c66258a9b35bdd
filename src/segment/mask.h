/* Single rows of a mask, which has a bit for each row, lowest bit first. */
#pragma once
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

static inline bool mask_has(const uint64_t *mask, size_t row) {
    return (mask[row / 64] >> (row % 64)) & 1;
}

static inline size_t mask_count(const uint64_t *mask, size_t word_count) {
    size_t count = 0;
    for (size_t word = 0; word < word_count; word++) {
        count += (size_t)__builtin_popcountll(mask[word]);
    }
    return count;
}
