/* The rows of count, sum, min, max and variance, whose accumulators lie beside this file. */
#include "base/query.h"
#include "base/status.h"
#include "function/aggregate.h"
#include "function/aggregate/accumulator.h"
#include "function/aggregate/families.h"
#include "function/function.h"
#include "types/type.h"

#include <stdbool.h>
#include <stddef.h>

enum {
    SUM_IS_WIDE = 1,
    CHOICE_IS_SINGLE = 1,
    SPREAD_IS_SAMPLE = 1,
    SPREAD_IS_DEVIATION = 2,
};

static Status bind_sum(Query *query, const GivenArgument *given, BoundFunction *function) {
    Type argument = given[0].type;
    if (type_is_temporal(argument)) {
        return function_wrong_type(query, function->option == SUM_IS_WIDE ? "avg" : "sum",
                                   argument);
    }
    if (argument.id == TYPE_DECIMAL) {
        function->result = type_decimal(DECIMAL_DIGITS_MAX, argument.scale);
    } else if (type_is_float(argument) || type_is_text(argument)) {
        function->arguments[0] = type_of(TYPE_DOUBLE);
        function->result = type_of(TYPE_DOUBLE);
    } else {
        bool is_large = argument.id == TYPE_LARGEINT || function->option == SUM_IS_WIDE;
        function->result = type_of(is_large ? TYPE_LARGEINT : TYPE_BIGINT);
    }
    return OK;
}

static Status bind_spread(Query *query, const GivenArgument *given, BoundFunction *function) {
    return type_is_temporal(given[0].type)
               ? function_wrong_type(query, function->def->name, given[0].type)
               : OK;
}

static const Accumulator *choose_sum(const AggregateSignature *signature, bool sum_fits_word) {
    Layout layout = type_layout(signature->arguments[0]);
    TypeId result = signature->result.id;
    if (layout_is_float(layout)) {
        return &real_sum_accumulator;
    }
    if (layout == LAYOUT_I128) {
        return result == TYPE_DECIMAL ? &decimal_sum_accumulator : &largeint_sum_accumulator;
    }
    return sum_fits_word || result == TYPE_BIGINT ? &word_sum_accumulator : &wide_sum_accumulator;
}

static const Accumulator *choose_extreme(const AggregateSignature *signature, bool sum_fits_word) {
    (void)sum_fits_word;
    Type type = signature->arguments[0];
    return type_is_nested(type)
               ? pick_accumulator(signature, false)
               : extreme_accumulator(type_layout(type), signature_option(signature) > 0);
}

static const Accumulator *choose_choice(const AggregateSignature *signature, bool sum_fits_word) {
    (void)sum_fits_word;
    return choice_accumulator(type_layout(signature->arguments[0]),
                              signature_option(signature) == CHOICE_IS_SINGLE);
}

static const Accumulator *choose_spread(const AggregateSignature *signature, bool sum_fits_word) {
    (void)sum_fits_word;
    int option = signature_option(signature);
    return spread_accumulator(option & SPREAD_IS_SAMPLE, option & SPREAD_IS_DEVIATION);
}

#define SUM .takes = {TAKES_ANY}, .bind = bind_sum
#define EXTREME .takes = {TAKES_VALUE}, .compares = true
#define SPREAD .takes = {TAKES_DOUBLE}, .bind = bind_spread

const AggregateDef basic_aggregates[] = {
    {{.name = "count",
      .help = "The rows, or the values that are not NULL.",
      .takes = {TAKES_VALUE},
      .optional_count = 1,
      .result = TYPE_BIGINT},
     .combiner = "sum0",
     .never_null = true,
     .accumulator = &count_accumulator},
    {{.name = "sum",
      .help = "The total. Integers give a BIGINT, and a DECIMAL has 38 digits.",
      SUM},
     .combiner = "sum",
     .choose = choose_sum},
    {{.name = "sum0", .help = "The total, and 0 for no values.", SUM},
     .combiner = "sum0",
     .never_null = true,
     .choose = choose_sum},
    {{.name = "sum_wide", SUM, .option = SUM_IS_WIDE},
     .combiner = "sum_wide",
     .choose = choose_sum},
    /* The planner writes this one in terms of others. */
    {.call = {.name = "avg",
              .help = "The mean. That of a DECIMAL has at least four places, and is cut.",
              .takes = {TAKES_NUMBER}}},
    {{.name = "min", .help = "The least value.", EXTREME, .option = -1},
     .combiner = "min",
     .ignores_duplicates = true,
     .choose = choose_extreme},
    {{.name = "max", .help = "The greatest value.", EXTREME, .option = 1},
     .combiner = "max",
     .ignores_duplicates = true,
     .choose = choose_extreme},
    {{.name = "any_value",
      .aliases = {"any"},
      .help = "One of the values that are not NULL.",
      .takes = {TAKES_VALUE}},
     .combiner = "any_value",
     .ignores_duplicates = true,
     .choose = choose_choice},
    {{.name = "single", .takes = {TAKES_VALUE}, .option = CHOICE_IS_SINGLE},
     .choose = choose_choice},
    {{.name = "variance",
      .aliases = {"var_pop", "variance_pop"},
      .help = "The variance of a population.",
      SPREAD},
     .choose = choose_spread},
    {{.name = "var_samp",
      .aliases = {"variance_samp"},
      .help = "The variance of a sample.",
      SPREAD,
      .option = SPREAD_IS_SAMPLE},
     .choose = choose_spread},
    {{.name = "stddev",
      .aliases = {"std", "stddev_pop"},
      .help = "The standard deviation of a population.",
      SPREAD,
      .option = SPREAD_IS_DEVIATION},
     .choose = choose_spread},
    {{.name = "stddev_samp",
      .help = "The standard deviation of a sample.",
      SPREAD,
      .option = SPREAD_IS_SAMPLE | SPREAD_IS_DEVIATION},
     .choose = choose_spread},
    {.call.name = NULL},
};
