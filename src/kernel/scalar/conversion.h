/* Changes of layout, indexed by the layout of the input and then of the output. */
#pragma once
#include "base/int128.h"
#include "kernel/isa.h"
#include "types/decimal.h"
#include "types/type.h"

#include <stdbool.h>
#include <stddef.h>

typedef struct ConversionKernels {
    /* Between integer layouts. Multiplies by `factor`, and wraps. */
    void (*rescale[LAYOUT_COUNT][LAYOUT_COUNT])(const void *values, size_t row_count, Int128 factor,
                                                void *out);
    /* From an integer layout or LAYOUT_F32. */
    void (*to_real[LAYOUT_COUNT])(const void *values, size_t row_count, double divisor,
                                  double *out);
    /* Whether all lie in `range`, both ends of which fit their integer layout. */
    bool (*all_within[LAYOUT_COUNT])(const void *values, size_t row_count, IntegerRange range);
} ConversionKernels;

DECLARE_KERNELS(ConversionKernels, conversion_kernels)
