/* Comparisons, giving a byte of 0 or 1 for each row. The order is total, as in value_compare(), so
 * the other four follow from these two by swapping the operands and inverting the result. */
#pragma once
#include "kernel/isa.h"
#include "kernel/scalar/operands.h"
#include "types/type.h"

#include <stdint.h>

typedef struct ComparisonKernels {
    /* `invert` is 0 or 1. */
    void (*equal[LAYOUT_COUNT])(const Operands *operands, uint8_t invert, uint8_t *out);
    void (*less[LAYOUT_COUNT])(const Operands *operands, uint8_t invert, uint8_t *out);
} ComparisonKernels;

DECLARE_KERNELS(ComparisonKernels, comparison_kernels)
