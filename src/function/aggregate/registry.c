/* The table of aggregate functions, and their typing rules. */
#include "base/query.h"
#include "base/status.h"
#include "function/aggregate.h"
#include "function/aggregate/accumulator.h"
#include "function/aggregate/families.h"
#include "types/type.h"

#include <stdbool.h>
#include <stddef.h>
#include <strings.h>

typedef enum Family {
    FAMILY_COUNT,
    FAMILY_SUM,
    FAMILY_EXTREME,
    FAMILY_CHOICE,
    FAMILY_SPREAD,
} Family;

struct AggregateDef {
    const char *names[3]; /* The canonical one first. */
    const char *combiner;
    Family family;
    bool zero_if_empty;
    bool ignores_duplicates;
    bool is_wide;
    bool is_max;
    bool must_be_single;
    bool is_sample;
    bool is_deviation;
};

/* clang-format off */
static const AggregateDef aggregates[] = {
    {.names = {"count"}, .family = FAMILY_COUNT, .combiner = "sum0", .zero_if_empty = true},
    {.names = {"sum"}, .family = FAMILY_SUM, .combiner = "sum"},
    {.names = {"sum0"}, .family = FAMILY_SUM, .combiner = "sum0", .zero_if_empty = true},
    {.names = {"sum_wide"}, .family = FAMILY_SUM, .combiner = "sum_wide", .is_wide = true},
    {.names = {"min"}, .family = FAMILY_EXTREME, .combiner = "min", .ignores_duplicates = true},
    {.names = {"max"}, .family = FAMILY_EXTREME, .combiner = "max", .ignores_duplicates = true,
     .is_max = true},
    {.names = {"any_value", "any"}, .family = FAMILY_CHOICE, .combiner = "any_value",
     .ignores_duplicates = true},
    {.names = {"single"}, .family = FAMILY_CHOICE, .must_be_single = true},
    {.names = {"variance", "var_pop", "variance_pop"}, .family = FAMILY_SPREAD},
    {.names = {"var_samp", "variance_samp"}, .family = FAMILY_SPREAD, .is_sample = true},
    {.names = {"stddev", "std", "stddev_pop"}, .family = FAMILY_SPREAD, .is_deviation = true},
    {.names = {"stddev_samp"}, .family = FAMILY_SPREAD, .is_sample = true, .is_deviation = true},
};
/* clang-format on */

static const AggregateDef *find_aggregate(const char *name) {
    for (size_t index = 0; index < COUNT_OF(aggregates); index++) {
        const char *const *names = aggregates[index].names;
        for (size_t alias = 0; alias < COUNT_OF(aggregates->names) && names[alias] != NULL;
             alias++) {
            if (strcasecmp(names[alias], name) == 0) {
                return &aggregates[index];
            }
        }
    }
    return NULL;
}

bool aggregate_is_average(const char *name) {
    return strcasecmp(name, "avg") == 0;
}

bool aggregate_exists(const char *name) {
    return aggregate_is_average(name) || find_aggregate(name) != NULL;
}

static void settle_sum(AggregateSignature *signature) {
    Type *argument = &signature->arguments[0];
    if (argument->id == TYPE_DECIMAL) {
        signature->result = type_decimal(DECIMAL_DIGITS_MAX, argument->scale);
    } else if (type_is_float(*argument) || type_is_text(*argument)) {
        *argument = type_of(TYPE_DOUBLE);
        signature->result = *argument;
    } else {
        bool is_large = argument->id == TYPE_LARGEINT || signature->function->is_wide;
        signature->result = type_of(is_large ? TYPE_LARGEINT : TYPE_BIGINT);
    }
}

Status aggregate_bind(Query *query, const char *name, const Type *arguments, size_t argument_count,
                      AggregateSignature *out) {
    const AggregateDef *function = find_aggregate(name);
    if (function == NULL) {
        return fail(ER_UNKNOWN_FUNCTION, "Unknown aggregate function '%s'", name);
    }
    if (argument_count > 1 || (argument_count == 0 && function->family != FAMILY_COUNT)) {
        return fail(ER_WRONG_PARAMETER_COUNT, "%s() takes one argument, not %zu",
                    function->is_wide ? "avg" : name, argument_count);
    }
    Type argument = argument_count > 0 ? arguments[0] : type_of(TYPE_NULL);
    bool needs_number = function->family == FAMILY_SUM || function->family == FAMILY_SPREAD;
    if ((needs_number && type_is_temporal(argument)) || argument.fields != NULL) {
        return fail(ER_WRONG_ARGUMENTS, "%s() cannot take a value of type %s",
                    function->is_wide ? "avg" : name, type_name(argument, query->arena));
    }
    *out = (AggregateSignature){.function = function,
                                .name = function->names[0],
                                .argument_count = argument_count,
                                .arguments = {argument},
                                .result = argument,
                                .zero_if_empty = function->zero_if_empty,
                                .ignores_duplicates = function->ignores_duplicates,
                                .combiner = function->combiner};
    if (function->family == FAMILY_COUNT) {
        out->result = type_of(TYPE_BIGINT);
    } else if (function->family == FAMILY_SUM) {
        settle_sum(out);
    } else if (function->family == FAMILY_SPREAD) {
        out->arguments[0] = type_of(TYPE_DOUBLE);
        out->result = out->arguments[0];
    }
    return OK;
}

static const Accumulator *sum_accumulator(Layout layout, Type result, bool sum_fits_word) {
    if (layout_is_float(layout)) {
        return &real_sum_accumulator;
    }
    if (layout == LAYOUT_I128) {
        return result.id == TYPE_DECIMAL ? &decimal_sum_accumulator : &largeint_sum_accumulator;
    }
    return sum_fits_word || result.id == TYPE_BIGINT ? &word_sum_accumulator
                                                     : &wide_sum_accumulator;
}

const Accumulator *aggregate_accumulator(const AggregateSignature *signature, bool sum_fits_word) {
    const AggregateDef *function = signature->function;
    Layout layout = type_layout(signature->arguments[0]);
    switch (function->family) {
    case FAMILY_COUNT:
        return &count_accumulator;
    case FAMILY_SUM:
        return sum_accumulator(layout, signature->result, sum_fits_word);
    case FAMILY_EXTREME:
        return extreme_accumulator(layout, function->is_max);
    case FAMILY_CHOICE:
        return choice_accumulator(layout, function->must_be_single);
    case FAMILY_SPREAD:
        return spread_accumulator(function->is_sample, function->is_deviation);
    }
    UNREACHABLE();
}
