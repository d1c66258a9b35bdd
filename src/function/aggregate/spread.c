/* Variance and standard deviation. They keep the mean and the squared distances from it, which
 * loses far less to rounding than a sum of squares. */
#include "base/buffer.h"
#include "base/status.h"
#include "function/aggregate.h"
#include "function/aggregate/accumulator.h"
#include "function/aggregate/families.h"
#include "vector/column.h"
#include "vector/vector.h"

#include <math.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef struct Spread {
    double count;
    double mean;
    double squares;
} Spread;

static void spread_merge(Spread *spread, Spread other) {
    if (other.count > 0) {
        double distance = other.mean - spread->mean;
        double share = other.count / (spread->count + other.count);
        spread->squares += other.squares + (distance * share * spread->count * distance);
        spread->mean += distance * share;
        spread->count += other.count;
    }
}

MUST_CHECK static Status spread_update(States states, const Vector *input) {
    const double *values = input->values;
    for (size_t row = 0; row < states.count; row++) {
        spread_merge(state_at(states, row), (Spread){.count = 1, .mean = values[row]});
    }
    return OK;
}

MUST_CHECK static Status spread_combine(States states, StateRun sources) {
    for (size_t row = 0; row < states.count; row++) {
        spread_merge(state_at(states, row), *(const Spread *)state_in_run(sources, row));
    }
    return OK;
}

MUST_CHECK static Status spread_finish(StateRun states, bool is_sample, bool is_deviation,
                                       Column *out) {
    TRY(column_enable_nulls(out));
    for (size_t row = 0; row < states.count; row++) {
        const Spread *spread = state_in_run(states, row);
        double freedom = spread->count - is_sample;
        double variance = freedom > 0 ? spread->squares / freedom : 0;
        ((double *)out->values.data)[row] = is_deviation ? sqrt(variance) : variance;
        out->nulls.data[row] = freedom <= 0;
    }
    return OK;
}

#define DEFINE_SPREAD(name, is_sample, is_deviation)                                             \
    MUST_CHECK static Status name##_finish(StateRun states, const AggregateSignature *signature, \
                                           Column *out) {                                        \
        (void)signature;                                                                         \
        return spread_finish(states, is_sample, is_deviation, out);                              \
    }                                                                                            \
    static const Accumulator name = {.state_bytes = sizeof(Spread),                              \
                                     .update = spread_update,                                    \
                                     .combine = spread_combine,                                  \
                                     .finish = name##_finish};

DEFINE_SPREAD(var_pop, false, false)
DEFINE_SPREAD(var_samp, true, false)
DEFINE_SPREAD(stddev_pop, false, true)
DEFINE_SPREAD(stddev_samp, true, true)

const Accumulator *spread_accumulator(bool is_sample, bool is_deviation) {
    static const Accumulator *const all[2][2] = {{&var_pop, &stddev_pop},
                                                 {&var_samp, &stddev_samp}};
    return all[is_sample][is_deviation];
}
