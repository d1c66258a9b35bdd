/* Arithmetic on operands and a result of one layout. Integers wrap, and an integer divided by zero
 * gives an arbitrary number. */
#pragma once
#include "kernel/isa.h"
#include "kernel/scalar/operands.h"
#include "types/type.h"

typedef enum Operation {
    OPERATION_ADD,
    OPERATION_SUBTRACT,
    OPERATION_MULTIPLY,
    OPERATION_DIVIDE,
    OPERATION_REMAINDER,
    OPERATION_AND,
    OPERATION_OR,
    OPERATION_XOR,
    OPERATION_COUNT,
} Operation;

typedef struct ArithmeticKernels {
    /* For the integer layouts and, up to OPERATION_REMAINDER, for LAYOUT_F64. */
    void (*apply[OPERATION_COUNT][LAYOUT_COUNT])(const Operands *operands, void *out);
} ArithmeticKernels;

DECLARE_KERNELS(ArithmeticKernels, arithmetic_kernels)
