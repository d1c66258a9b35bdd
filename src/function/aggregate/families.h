/* The rows that define aggregate functions, and the accumulators that they choose from. */
#pragma once
#include "function/aggregate.h"
#include "function/aggregate/accumulator.h"
#include "function/function.h"
#include "types/type.h"

#include <stdbool.h>

struct AggregateDef {
    FunctionDef call; /* Its names, help and types. It has no `eval`. */
    const char *combiner;
    bool never_null;
    bool ignores_duplicates;
    bool minds_order;
    /* One of these three. */
    const Accumulator *accumulator;
    const Accumulator *(*choose)(const AggregateSignature *signature, bool sum_fits_word);
    const struct Journal *journal;
};

/* Each table ends with a row that has no name. */
extern const AggregateDef basic_aggregates[];
extern const AggregateDef pick_aggregates[];
extern const AggregateDef bit_aggregates[];
extern const AggregateDef moment_aggregates[];
extern const AggregateDef percentile_aggregates[];
extern const AggregateDef collection_aggregates[];
extern const AggregateDef frequency_aggregates[];
extern const AggregateDef event_aggregates[];
extern const AggregateDef sketch_aggregates[];
/* All of the above, and then NULL. */
extern const AggregateDef *const aggregate_tables[];

static inline int signature_option(const AggregateSignature *signature) {
    return signature->function->call.option;
}

extern const Accumulator count_accumulator;
/* For integers and decimals of up to 64 bits. The first wraps around, and the second is exact. */
extern const Accumulator word_sum_accumulator, wide_sum_accumulator;
extern const Accumulator largeint_sum_accumulator, decimal_sum_accumulator, real_sum_accumulator;

const Accumulator *extreme_accumulator(Layout layout, bool is_max);
/* Keeps any one input or, with `must_be_single`, the only one. */
const Accumulator *choice_accumulator(Layout layout, bool must_be_single);
const Accumulator *spread_accumulator(bool is_sample, bool is_deviation);
/* Keeps the first argument of the row whose last is the greatest or, if the function's option is
 * negative, the least. */
const Accumulator *pick_accumulator(const AggregateSignature *signature, bool sees_nulls);
