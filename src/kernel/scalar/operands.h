/* What the kernels of this folder share. They compute every row, NULL or not, so each is defined
 * for any bits in its input. */
#pragma once
#include "base/int128.h" // IWYU pragma: keep

#include <stdbool.h>
#include <stddef.h>

/* Both are constant only if there is a single row. */
typedef struct Operands {
    const void *left;
    const void *right;
    bool left_is_constant;
    bool right_is_constant;
    size_t row_count;
} Operands;

/* The body of a kernel: out[row] = formula, in which `left` and `right` are the row's operands. */
#define EACH_PAIR(In, operands, out, formula)          \
    const In *lefts = (operands)->left;                \
    const In *rights = (operands)->right;              \
    size_t row_count = (operands)->row_count;          \
    if ((operands)->right_is_constant) {               \
        In right = rights[0];                          \
        for (size_t row = 0; row < row_count; row++) { \
            In left = lefts[row];                      \
            (out)[row] = formula;                      \
        }                                              \
    } else if ((operands)->left_is_constant) {         \
        In left = lefts[0];                            \
        for (size_t row = 0; row < row_count; row++) { \
            In right = rights[row];                    \
            (out)[row] = formula;                      \
        }                                              \
    } else {                                           \
        for (size_t row = 0; row < row_count; row++) { \
            In left = lefts[row];                      \
            In right = rights[row];                    \
            (out)[row] = formula;                      \
        }                                              \
    }

/* Calls `define` with each integer layout's suffix, its type, and an unsigned type in which its
 * arithmetic wraps. */
#define EACH_INTEGER_LAYOUT(define) \
    define(i8, int8_t, uint32_t)    \
    define(i16, int16_t, uint32_t)  \
    define(i32, int32_t, uint32_t)  \
    define(i64, int64_t, uint64_t)  \
    define(i128, Int128, UInt128)

/* The start of an array that is indexed by Layout. */
#define BY_INTEGER_LAYOUT(name) name##_i8, name##_i16, name##_i32, name##_i64, name##_i128
