/* How the executor computes an aggregate function. States lie at one offset in the rows of their
 * groups. Inputs are flat and wide: integers have at least 64 bits, and floats are doubles. Unless
 * `sees_nulls`, the executor leaves out NULL inputs and knows which groups had none. */
#pragma once
#include "base/status.h"
#include "function/aggregate.h"
#include "vector/column.h"
#include "vector/string_heap.h"
#include "vector/vector.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* A state for each of `count` inputs. The same one may come up many times. */
typedef struct States {
    uint8_t *const *rows;
    size_t offset;
    size_t count;
    StringHeap *heap; /* For strings that a state keeps. NULL if it may borrow them. */
    const AggregateSignature *signature;
} States;

/* States that lie at even steps. */
typedef struct StateRun {
    const uint8_t *first;
    size_t stride_bytes;
    size_t count;
} StateRun;

typedef struct Accumulator {
    size_t state_bytes; /* A multiple of 8. */
    bool holds_string;  /* The state begins with a StringView. */
    bool grows;         /* That string is a Blob, so `heap` is never NULL. */
    bool sees_nulls;
    bool ignores_values; /* It only counts its inputs, and is not given them. */
    bool adds_words;     /* Its state is a word, to which it adds each input, or one for each. */
    /* `input` is an array, with a vector for each argument. */
    MUST_CHECK Status (*update)(States states, const Vector *input);
    /* Optional. Adds `row_count` inputs, at least one, to a single state. */
    void (*update_one)(void *state, const Vector *input, size_t row_count);
    MUST_CHECK Status (*combine)(States states, StateRun sources);
    /* `out` has been prepared with a row for each state. Strings lie in the states or in its heap.
     * The states do not change, and neither do the sources of `combine`. */
    MUST_CHECK Status (*finish)(StateRun states, const AggregateSignature *signature, Column *out);
} Accumulator;

/* `sum_fits_word` promises that no sum of the inputs leaves 64 bits. */
const Accumulator *aggregate_accumulator(const AggregateSignature *signature, bool sum_fits_word);

enum {
    FUSED_SUMS_MAX = 6
};

/* Updates of accumulators that add words. */
typedef struct FusedSums {
    size_t count;
    size_t offsets[FUSED_SUMS_MAX];
    const int64_t *inputs[FUSED_SUMS_MAX];
} FusedSums;

/* Makes them all in one pass. Each addition waits for the last to the same group, so where groups
 * are few, several take no longer than one. */
void fused_sums_update(const FusedSums *sums, uint8_t *const *rows, size_t row_count);

static inline void *state_at(States states, size_t index) {
    return states.rows[index] + states.offset;
}

static inline const void *state_in_run(StateRun run, size_t index) {
    return run.first + (index * run.stride_bytes);
}
