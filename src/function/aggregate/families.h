/* The accumulators, for the table of aggregate functions to choose from. */
#pragma once
#include "function/aggregate/accumulator.h"
#include "types/type.h"

#include <stdbool.h>

extern const Accumulator count_accumulator;
/* For integers and decimals of up to 64 bits. The first wraps around, and the second is exact. */
extern const Accumulator word_sum_accumulator, wide_sum_accumulator;
extern const Accumulator largeint_sum_accumulator, decimal_sum_accumulator, real_sum_accumulator;

const Accumulator *extreme_accumulator(Layout layout, bool is_max);
/* Keeps any one input or, with `must_be_single`, the only one. */
const Accumulator *choice_accumulator(Layout layout, bool must_be_single);
const Accumulator *spread_accumulator(bool is_sample, bool is_deviation);
