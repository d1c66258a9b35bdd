/* Picking rows. A mask has one bit a row, lowest bit first. A selection is a list of row numbers;
 * those written here ascend, and may overrun their end by SELECTION_SLACK entries. */
#pragma once
#include "kernel/isa.h"

#include <stddef.h>
#include <stdint.h>

enum {
    SELECTION_SLACK = 16
};

static inline size_t mask_words(size_t row_count) {
    return (row_count + 63) / 64;
}

typedef struct SelectKernels {
    /* Lists the set bits of whole words. Returns how many there are. */
    size_t (*from_mask)(const uint64_t *mask, size_t word_count, uint32_t *selection);
    /* Lists the rows whose byte is not zero and, if there are `nulls`, not NULL. */
    size_t (*from_bytes)(const uint8_t *truths, const uint8_t *nulls, size_t row_count,
                         uint32_t *selection);
    /* out[i] = values[rows[i]], for values of 1, 2, 4, 8 and 16 bytes in turn. */
    void (*gather[5])(const void *values, const uint32_t *rows, size_t row_count, void *out);
} SelectKernels;

DECLARE_KERNELS(SelectKernels, select_kernels)

static inline void gather_values(const void *values, size_t value_bytes, const uint32_t *rows,
                                 size_t row_count, void *out) {
    select_kernels()->gather[__builtin_ctzl(value_bytes)](values, rows, row_count, out);
}
