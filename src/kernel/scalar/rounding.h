/* Dropping digits. An output may be the input. */
#pragma once
#include "kernel/isa.h"
#include "types/decimal.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef struct RoundingKernels {
    /* Divides by 10^digits, for 1 to 18 digits. */
    void (*drop_digits)(const int64_t *values, size_t row_count, int digits, Rounding rounding,
                        int64_t *out);
    /* `places` may be negative. */
    void (*round_reals)(const double *values, size_t row_count, int places, Rounding rounding,
                        double *out);
    /* Multiplies by `factor`, then cuts toward zero or, if `rounds`, takes the nearest integer.
     * Returns false if some value is too large, or too near a half, for that to be certain. */
    bool (*reals_to_words)(const double *values, size_t row_count, double factor, bool rounds,
                           int64_t *out);
} RoundingKernels;

DECLARE_KERNELS(RoundingKernels, rounding_kernels)
