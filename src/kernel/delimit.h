/* The loops that look at every byte of delimited text. Each may read READ_PADDING bytes past it. */
#pragma once
#include "kernel/isa.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum {
    DELIMIT_SLACK = 64 /* Entries that may be written past the end of `field_ends`. */
};

typedef struct DelimitKernels {
    /* Lists in `field_ends` the position of every separator and line end, and in `line_ends` how
     * many fields there are up to each line end. Returns the number of line ends. */
    size_t (*index)(const uint8_t *text, size_t length, uint8_t separator, uint8_t line_end,
                    uint32_t *field_ends, uint32_t *line_ends);
    size_t (*count)(const uint8_t *text, size_t length, uint8_t wanted);
    bool (*is_utf8)(const uint8_t *text, size_t length);
} DelimitKernels;

DECLARE_KERNELS(DelimitKernels, delimit_kernels)
