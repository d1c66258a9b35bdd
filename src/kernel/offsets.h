/* The loops that scan arrays of unsigned, byte-aligned offsets. Tables are indexed by the base-2
 * logarithm of a width in bytes. */
#pragma once
#include "kernel/isa.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Stands for the values base + (offsets[i] * multiplier). */
typedef struct Offsets {
    const void *data;
    int64_t base;
    uint64_t multiplier;
} Offsets;

/* Holds where offset - low, wrapped to the offsets' width, is at most `span`; or is not. */
typedef struct OffsetTest {
    uint64_t low;
    uint64_t span;
    bool is_negated;
} OffsetTest;

typedef struct OffsetKernels {
    /* Clears the bits of offsets that fail. It reads whole words' worth of them, 64 each. */
    void (*mask[4])(const void *offsets, size_t word_count, OffsetTest test, uint64_t *mask);
    /* By the width of the offsets and then the greater one of the values: gives those that `rows`
     * lists, or the first `count` if it is NULL. */
    void (*expand[4][5])(Offsets offsets, const uint32_t *rows, size_t count, void *out);
    /* The position of the first `word`, or `count`. */
    size_t (*find)(const uint64_t *words, size_t count, uint64_t word);
} OffsetKernels;

DECLARE_KERNELS(OffsetKernels, offset_kernels)
