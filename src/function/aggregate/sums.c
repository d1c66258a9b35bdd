/* count and sum. */
#include "base/buffer.h"
#include "base/int128.h"
#include "base/status.h"
#include "function/aggregate.h"
#include "function/aggregate/accumulator.h"
#include "kernel/words.h"
#include "types/decimal.h"
#include "types/type.h"
#include "vector/column.h"
#include "vector/vector.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Defines `name_update` and `name_combine` for a sum that cannot fail. */
#define DEFINE_SUM(name, State, Input)                                                     \
    MUST_CHECK static Status name##_update(States states, const Vector *input) {           \
        const Input *values = input->values;                                               \
        _Pragma("GCC unroll 4") for (size_t row = 0; row < states.count; row++) {          \
            *(State *)state_at(states, row) += (State)values[row];                         \
        }                                                                                  \
        return OK;                                                                         \
    }                                                                                      \
    MUST_CHECK static Status name##_combine(States states, StateRun sources) {             \
        for (size_t row = 0; row < states.count; row++) {                                  \
            *(State *)state_at(states, row) += *(const State *)state_in_run(sources, row); \
        }                                                                                  \
        return OK;                                                                         \
    }

DEFINE_SUM(word_sum, uint64_t, int64_t)
DEFINE_SUM(wide_sum, UInt128, int64_t)
DEFINE_SUM(real_sum, double, double)

MUST_CHECK static Status count_update(States states, const Vector *input) {
    (void)input;
#pragma GCC unroll 4
    for (size_t row = 0; row < states.count; row++) {
        ++*(uint64_t *)state_at(states, row);
    }
    return OK;
}

static ALWAYS_INLINE void add_fused(FusedSums sums, size_t count, uint8_t *const *rows,
                                    size_t row_count) {
    for (size_t row = 0; row < row_count; row++) {
        uint8_t *group = rows[row];
#pragma GCC unroll 6
        for (size_t index = 0; index < count; index++) {
            *(uint64_t *)(group + sums.offsets[index]) += (uint64_t)sums.inputs[index][row];
        }
    }
}

void fused_sums_update(const FusedSums *sums, uint8_t *const *rows, size_t row_count) {
    switch (sums->count) {
    case 0:
        break;
    case 1:
        add_fused(*sums, 1, rows, row_count);
        break;
    case 2:
        add_fused(*sums, 2, rows, row_count);
        break;
    case 3:
        add_fused(*sums, 3, rows, row_count);
        break;
    case 4:
        add_fused(*sums, 4, rows, row_count);
        break;
    case 5:
        add_fused(*sums, 5, rows, row_count);
        break;
    default:
        add_fused(*sums, FUSED_SUMS_MAX, rows, row_count);
    }
}

static void count_update_one(void *state, const Vector *input, size_t row_count) {
    (void)input;
    *(uint64_t *)state += row_count;
}

static void word_sum_update_one(void *state, const Vector *input, size_t row_count) {
    *(uint64_t *)state += (uint64_t)word_kernels()->sum(input->values, row_count);
}

static void wide_sum_update_one(void *state, const Vector *input, size_t row_count) {
    *(Int128 *)state += word_kernels()->sum(input->values, row_count);
}

static void real_sum_update_one(void *state, const Vector *input, size_t row_count) {
    *(double *)state += word_kernels()->sum_reals(input->values, row_count);
}

/* Serves doubles too, whose bits it copies. */
MUST_CHECK static Status word_finish(StateRun states, const AggregateSignature *signature,
                                     Column *out) {
    (void)signature;
    for (size_t row = 0; row < states.count; row++) {
        int64_t word = *(const int64_t *)state_in_run(states, row);
        if (out->layout == LAYOUT_I128) {
            ((Int128 *)out->values.data)[row] = word;
        } else {
            ((int64_t *)out->values.data)[row] = word;
        }
    }
    return OK;
}

MUST_CHECK static Status wide_finish(StateRun states, const AggregateSignature *signature,
                                     Column *out) {
    (void)signature;
    for (size_t row = 0; row < states.count; row++) {
        ((Int128 *)out->values.data)[row] = *(const Int128 *)state_in_run(states, row);
    }
    return OK;
}

MUST_CHECK static Status largeint_sum_update(States states, const Vector *input) {
    return wide_sum_combine(states, (StateRun){input->values, sizeof(Int128), states.count});
}

/* The sum is `low` plus `turns` times 2^128, so whether it fits does not hang on the order in which
 * the rows came. */
typedef struct DecimalSum {
    Int128 low;
    int64_t turns;
} DecimalSum;

static void decimal_sum_add(DecimalSum *sum, Int128 value) {
    if (UNLIKELY(__builtin_add_overflow(sum->low, value, &sum->low))) {
        sum->turns += value < 0 ? -1 : 1;
    }
}

MUST_CHECK static Status decimal_sum_update(States states, const Vector *input) {
    const Int128 *values = input->values;
    for (size_t row = 0; row < states.count; row++) {
        decimal_sum_add(state_at(states, row), values[row]);
    }
    return OK;
}

static void decimal_sum_update_one(void *state, const Vector *input, size_t row_count) {
    const Int128 *values = input->values;
    DecimalSum sum = *(DecimalSum *)state;
    for (size_t row = 0; row < row_count; row++) {
        decimal_sum_add(&sum, values[row]);
    }
    *(DecimalSum *)state = sum;
}

MUST_CHECK static Status decimal_sum_combine(States states, StateRun sources) {
    for (size_t row = 0; row < states.count; row++) {
        DecimalSum *sum = state_at(states, row);
        const DecimalSum *source = state_in_run(sources, row);
        decimal_sum_add(sum, source->low);
        sum->turns += source->turns;
    }
    return OK;
}

MUST_CHECK static Status decimal_sum_finish(StateRun states, const AggregateSignature *signature,
                                            Column *out) {
    for (size_t row = 0; row < states.count; row++) {
        const DecimalSum *sum = state_in_run(states, row);
        if (sum->turns != 0 || !decimal_fits(sum->low, signature->result.precision)) {
            return fail(ER_OUT_OF_RANGE, "Arithmetic overflow: a sum does not fit decimal(%d,%d)",
                        signature->result.precision, signature->result.scale);
        }
    }
    return wide_finish(states, signature, out);
}

const Accumulator count_accumulator = {
    .state_bytes = sizeof(uint64_t),
    .ignores_values = true,
    .adds_words = true,
    .update = count_update,
    .update_one = count_update_one,
    .combine = word_sum_combine,
    .finish = word_finish,
};

const Accumulator word_sum_accumulator = {
    .state_bytes = sizeof(uint64_t),
    .adds_words = true,
    .update = word_sum_update,
    .update_one = word_sum_update_one,
    .combine = word_sum_combine,
    .finish = word_finish,
};

const Accumulator wide_sum_accumulator = {
    .state_bytes = sizeof(Int128),
    .update = wide_sum_update,
    .update_one = wide_sum_update_one,
    .combine = wide_sum_combine,
    .finish = wide_finish,
};

const Accumulator largeint_sum_accumulator = {
    .state_bytes = sizeof(Int128),
    .update = largeint_sum_update,
    .combine = wide_sum_combine,
    .finish = wide_finish,
};

const Accumulator decimal_sum_accumulator = {
    .state_bytes = sizeof(DecimalSum),
    .update = decimal_sum_update,
    .update_one = decimal_sum_update_one,
    .combine = decimal_sum_combine,
    .finish = decimal_sum_finish,
};

const Accumulator real_sum_accumulator = {
    .state_bytes = sizeof(double),
    .update = real_sum_update,
    .update_one = real_sum_update_one,
    .combine = real_sum_combine,
    .finish = word_finish,
};
