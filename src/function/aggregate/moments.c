/* Statistics of pairs, and of a distribution's shape. Like variance, they keep distances from the
 * mean, and merge by Philippe Pébay's formulas. */
#include "base/status.h"
#include "function/aggregate.h"
#include "function/aggregate/accumulator.h"
#include "function/aggregate/families.h"
#include "function/function.h"
#include "types/value.h"
#include "vector/column.h"
#include "vector/vector.h"

#include <math.h>
#include <stdbool.h>
#include <stddef.h>

typedef enum Statistic {
    COVARIANCE_OF_POPULATION,
    COVARIANCE_OF_SAMPLE,
    CORRELATION,
    SLOPE,
    INTERCEPT,
    WEIGHTED_MEAN,
    SKEWNESS,
    KURTOSIS,
} Statistic;

typedef struct Moments {
    double count;
    double means[2];
    double squares[2];
    double products; /* Of the two distances; for WEIGHTED_MEAN, of the two values. */
    double cubes;    /* These two are of the first argument. */
    double fourths;
} Moments;

static void merge_shape(Moments *own, const Moments *other) {
    double count = own->count + other->count;
    double distance = other->means[0] - own->means[0];
    double left = own->count / count;
    double right = other->count / count;
    double gain = distance * distance * own->count * right;
    own->fourths +=
        other->fourths +
        (gain * distance * distance * ((left * left) - (left * right) + (right * right))) +
        (6 * distance * distance *
         ((left * left * other->squares[0]) + (right * right * own->squares[0]))) +
        (4 * distance * ((left * other->cubes) - (right * own->cubes)));
    own->cubes += other->cubes + (gain * distance * (left - right)) +
                  (3 * distance * ((left * other->squares[0]) - (right * own->squares[0])));
}

static void merge(Statistic statistic, Moments *own, const Moments *other) {
    if (other->count == 0) {
        return;
    }
    if (statistic == WEIGHTED_MEAN) {
        own->count += other->count;
        own->means[1] += other->means[1];
        own->products += other->products;
        return;
    }
    if (statistic >= SKEWNESS) {
        merge_shape(own, other);
    }
    double share = other->count / (own->count + other->count);
    double distances[2];
    for (size_t side = 0; side < 2; side++) {
        distances[side] = other->means[side] - own->means[side];
        own->squares[side] +=
            other->squares[side] + (distances[side] * share * own->count * distances[side]);
        own->means[side] += distances[side] * share;
    }
    own->products += other->products + (distances[0] * share * own->count * distances[1]);
    own->count += other->count;
}

MUST_CHECK static Status moments_update(States states, const Vector *input) {
    Statistic statistic = (Statistic)signature_option(states.signature);
    const double *first = input[0].values;
    const double *second = input[states.signature->argument_count - 1].values;
    for (size_t row = 0; row < states.count; row++) {
        Moments one = {.count = 1, .means = {first[row], second[row]}};
        one.products = statistic == WEIGHTED_MEAN ? first[row] * second[row] : 0;
        merge(statistic, state_at(states, row), &one);
    }
    return OK;
}

MUST_CHECK static Status moments_combine(States states, StateRun sources) {
    for (size_t row = 0; row < states.count; row++) {
        merge((Statistic)signature_option(states.signature), state_at(states, row),
              state_in_run(sources, row));
    }
    return OK;
}

static Value quotient(double dividend, double divisor) {
    return divisor != 0 ? (Value){.real = dividend / divisor} : (Value){.is_null = true};
}

static Value compute(Statistic statistic, const Moments *moments) {
    const double *squares = moments->squares;
    Value value;
    switch (statistic) {
    case COVARIANCE_OF_POPULATION:
        return quotient(moments->products, moments->count);
    case COVARIANCE_OF_SAMPLE:
        return quotient(moments->products, moments->count - (moments->count > 1));
    case CORRELATION:
        value = quotient(moments->products, sqrt(squares[0] * squares[1]));
        return value.is_null ? (Value){.real = 0} : value;
    case SLOPE:
        return quotient(moments->products, squares[1]);
    case INTERCEPT:
        value = quotient(moments->products, squares[1]);
        value.real = moments->means[0] - (value.real * moments->means[1]);
        return value;
    case WEIGHTED_MEAN:
        return (Value){.real =
                           moments->means[1] != 0 ? moments->products / moments->means[1] : NAN};
    case SKEWNESS:
        return quotient(moments->cubes * sqrt(moments->count), pow(squares[0], 1.5));
    case KURTOSIS:
        value = quotient(moments->fourths * moments->count, squares[0] * squares[0]);
        value.real -= 3;
        return value;
    }
    UNREACHABLE();
}

MUST_CHECK static Status moments_finish(StateRun states, const AggregateSignature *signature,
                                        Column *out) {
    for (size_t row = 0; row < states.count; row++) {
        Value value = compute((Statistic)signature_option(signature), state_in_run(states, row));
        TRY(column_set_value(out, row, &value));
    }
    return OK;
}

static const Accumulator moments = {.state_bytes = sizeof(Moments),
                                    .update = moments_update,
                                    .combine = moments_combine,
                                    .finish = moments_finish};

#define PAIR .takes = {TAKES_DOUBLE, TAKES_DOUBLE}

const AggregateDef moment_aggregates[] = {
    {{.name = "covar",
      .aliases = {"covar_pop"},
      .help = "The covariance of a population.",
      PAIR,
      .option = COVARIANCE_OF_POPULATION},
     .accumulator = &moments},
    {{.name = "covar_samp",
      .help = "The covariance of a sample, and 0 for one row.",
      PAIR,
      .option = COVARIANCE_OF_SAMPLE},
     .accumulator = &moments},
    {{.name = "corr",
      .aliases = {"corr_welford"},
      .help = "Pearson's correlation, and 0 if either side never varies.",
      PAIR,
      .option = CORRELATION},
     .accumulator = &moments},
    {{.name = "regr_slope",
      .help = "Of (y, x): the slope of the least-squares line.",
      PAIR,
      .option = SLOPE},
     .accumulator = &moments},
    {{.name = "regr_intercept",
      .help = "Of (y, x): where the least-squares line meets x = 0.",
      PAIR,
      .option = INTERCEPT},
     .accumulator = &moments},
    {{.name = "avg_weighted",
      .help = "The mean of the first argument, weighted by the second.",
      PAIR,
      .option = WEIGHTED_MEAN},
     .accumulator = &moments},
    {{.name = "skew",
      .aliases = {"skew_pop", "skewness"},
      .help = "The skewness of a population.",
      .takes = {TAKES_DOUBLE},
      .option = SKEWNESS},
     .accumulator = &moments},
    {{.name = "kurt",
      .aliases = {"kurt_pop", "kurtosis"},
      .help = "The excess kurtosis of a population.",
      .takes = {TAKES_DOUBLE},
      .option = KURTOSIS},
     .accumulator = &moments},
    {.call.name = NULL},
};
