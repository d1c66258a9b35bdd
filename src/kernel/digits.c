#include "kernel/digits.h"

#include "base/bytes.h"
#include "base/int128.h"
#include "base/status.h"
#include "kernel/isa.h"
#include "types/decimal.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Each round joins neighbours, in lanes no wider than it needs, as those multiply fastest. */
static ALWAYS_INLINE void join_digits(uint64_t *words, size_t count) {
    uint16_t *pairs = (uint16_t *)words;
    for (size_t i = 0; i < 4 * count; i++) {
        pairs[i] = (uint16_t)(pairs[i] * ((10 << 8) + 1)) >> 8;
    }
    uint32_t *fours = (uint32_t *)words;
    for (size_t i = 0; i < 2 * count; i++) {
        fours[i] = (fours[i] * ((100 << 16) + 1)) >> 16;
    }
    for (size_t i = 0; i < count; i++) {
        words[i] = ((words[i] & UINT32_MAX) * 10000) + (words[i] >> 32);
    }
}

/* Only the first loop is scalar. Conditions are masks of all ones, so that the others vectorize. */
static ALWAYS_INLINE void read_numbers(ShortNumbers numbers, bool is_scaled, size_t count,
                                       int64_t *restrict out, uint8_t *restrict declined) {
    uint64_t words[SHORT_NUMBERS_MAX];
    uint64_t lengths[SHORT_NUMBERS_MAX];
    for (size_t i = 0; i < count; i++, numbers.bounds += numbers.stride) {
        uint32_t start = numbers.bounds[0] + 1;
        words[i] = load_u64(numbers.text + start);
        lengths[i] = numbers.bounds[1] - start;
    }
    const uint64_t point_mask = UINT64_C(0xff) << (8 * (7 - numbers.scale));
    const uint64_t whole_mask = (point_mask & EACH_BYTE(1)) - 1;
    uint64_t signs[SHORT_NUMBERS_MAX];
    uint64_t points[SHORT_NUMBERS_MAX];
    uint64_t faults[SHORT_NUMBERS_MAX];
    for (size_t i = 0; i < count; i++) {
        signs[i] = -(uint64_t)((words[i] & 0xff) == '-');
        uint64_t digits = (words[i] ^ EACH_BYTE('0')) & ~(signs[i] & 0xff);
        digits <<= (0 - (8 * lengths[i])) % 64;
        if (is_scaled) {
            points[i] = -(uint64_t)(((digits ^ EACH_BYTE('.' ^ '0')) & point_mask) == 0);
            uint64_t closed = (digits & ~(point_mask | whole_mask)) | ((digits & whole_mask) << 8);
            digits = (closed & points[i]) | (digits & ~points[i]);
        }
        uint64_t misfit = ((lengths[i] - 1) | (lengths[i] + signs[i] - 1)) >> 3;
        faults[i] = strangers_in(digits) | misfit;
        words[i] = digits;
    }
    join_digits(words, count);
    const uint32_t unit = (uint32_t)decimal_powers[numbers.scale];
    for (size_t i = 0; i < count; i++) {
        uint64_t magnitude = words[i];
        if (is_scaled) {
            magnitude = (magnitude & points[i]) | (((magnitude & UINT32_MAX) * unit) & ~points[i]);
        }
        out[i] = (int64_t)((magnitude ^ signs[i]) - signs[i]);
        declined[i] = (faults[i] != 0) | (out[i] < numbers.low) | (out[i] > numbers.high);
    }
}

static void read_short(const ShortNumbers *numbers, size_t count, int64_t *out, uint8_t *declined) {
    ASSERT(count <= SHORT_NUMBERS_MAX && numbers->scale <= SHORT_NUMBER_SCALE_MAX);
    if (numbers->scale > 0) {
        read_numbers(*numbers, true, count, out, declined);
    } else {
        read_numbers(*numbers, false, count, out, declined);
    }
}

const DigitKernels PER_ISA(digit_kernels) = {.read_short = read_short};
