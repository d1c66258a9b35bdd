/* Sets of rows, held as a byte of 0 or 1 for each row. An output may be one of the inputs. */
#pragma once
#include "kernel/isa.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef struct LogicKernels {
    void (*unite)(const uint8_t *left, const uint8_t *right, size_t row_count, uint8_t *out);
    /* In these two, `other` may hold any bytes for the rows that are not in `rows`. */
    void (*intersect)(const uint8_t *rows, const uint8_t *other, size_t row_count, uint8_t *out);
    void (*subtract)(const uint8_t *rows, const uint8_t *other, size_t row_count, uint8_t *out);
    void (*invert)(const uint8_t *rows, size_t row_count, uint8_t *out);
    /* Copies the values of the rows in `rows` and leaves the rest of `out` alone. For values of 1,
     * 2, 4, 8 and 16 bytes in turn. */
    void (*blend[5])(const uint8_t *rows, const void *values, bool is_constant, size_t row_count,
                     void *out);
    /* out[selection[i]] = values[i], for the same sizes. */
    void (*scatter[5])(const void *values, const uint32_t *selection, size_t count, void *out);
} LogicKernels;

DECLARE_KERNELS(LogicKernels, logic_kernels)
