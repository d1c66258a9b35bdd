/* Reading the short numbers that make up most of a load, several at once. */
#pragma once
#include "kernel/isa.h"

#include <stddef.h>
#include <stdint.h>

enum {
    SHORT_NUMBERS_MAX = 256, /* In one call. */
    SHORT_NUMBER_SCALE_MAX = 6,
};

/* A number of at most eight characters: an optional minus, digits, and, if `scale` is above zero,
 * an optional point with exactly that many digits after it. */
typedef struct ShortNumbers {
    const uint8_t *text;
    const uint32_t *bounds; /* With `stride`, as in a TextColumn. */
    size_t stride;
    size_t scale;
    int64_t low; /* The limits of its value times 10^scale. */
    int64_t high;
} ShortNumbers;

typedef struct DigitKernels {
    /* Gives each value times 10^scale, or else sets its byte in `declined`. */
    void (*read_short)(const ShortNumbers *numbers, size_t count, int64_t *out, uint8_t *declined);
} DigitKernels;

DECLARE_KERNELS(DigitKernels, digit_kernels)

#define EACH_BYTE(byte) (UINT64_C(0x0101010101010101) * (byte))

/* `digits` is eight characters, each XORed with '0'. Gives the top bit of the first byte that is no
 * digit, and perhaps of later ones. */
static inline uint64_t strangers_in(uint64_t digits) {
    return ((digits + EACH_BYTE(0x76)) | digits) & EACH_BYTE(0x80);
}
