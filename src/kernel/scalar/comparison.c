#include "kernel/scalar/comparison.h"

#include "kernel/isa.h"
#include "kernel/scalar/operands.h"
#include "types/string_view.h"

#include <math.h>
#include <stddef.h>
#include <stdint.h>

#define KERNEL(name, Value, formula)                                                    \
    static void name(const Operands *operands, uint8_t invert, uint8_t *restrict out) { \
        EACH_PAIR(Value, operands, out, (uint8_t)(formula) ^ invert)                    \
    }

#define INTEGER_KERNELS(suffix, Value, Wrapping) \
    KERNEL(equal_##suffix, Value, left == right) \
    KERNEL(less_##suffix, Value, left < right)

#define FLOAT_KERNELS(suffix, Value)                                                            \
    KERNEL(equal_##suffix, Value, (left == right) | ((isnan(left) != 0) & (isnan(right) != 0))) \
    KERNEL(less_##suffix, Value, !(left >= right) & (isnan(left) == 0))

EACH_INTEGER_LAYOUT(INTEGER_KERNELS)
FLOAT_KERNELS(f32, float)
FLOAT_KERNELS(f64, double)
KERNEL(equal_any_strings, StringView, string_equal(&left, &right))
KERNEL(less_string, StringView, string_compare(&left, &right) < 0)

static void equal_string(const Operands *operands, uint8_t invert, uint8_t *restrict out) {
    if (!operands->right_is_constant || !string_is_inline(operands->right)) {
        equal_any_strings(operands, invert, out);
        return;
    }
    const StringView *strings = operands->left;
    StringView wanted = *(const StringView *)operands->right;
    size_t row_count = operands->row_count;
    for (size_t row = 0; row < row_count; row++) {
        uint64_t difference =
            (strings[row].words[0] ^ wanted.words[0]) | (strings[row].words[1] ^ wanted.words[1]);
        out[row] = (uint8_t)(difference == 0) ^ invert;
    }
}

const ComparisonKernels PER_ISA(comparison_kernels) = {
    .equal = {BY_INTEGER_LAYOUT(equal), equal_f32, equal_f64, equal_string},
    .less = {BY_INTEGER_LAYOUT(less), less_f32, less_f64, less_string},
};
