/* min, max and the aggregates that pick one input. A number's state is an unsigned rank that only
 * grows, so that zero is the state of no input. `flip` is all ones for min, to reverse the ranks.
 */
#include "base/buffer.h"
#include "base/int128.h"
#include "base/status.h"
#include "function/aggregate.h"
#include "function/aggregate/accumulator.h"
#include "function/aggregate/families.h"
#include "kernel/words.h"
#include "types/real_order.h"
#include "types/string_view.h"
#include "types/type.h"
#include "vector/column.h"
#include "vector/string_heap.h"
#include "vector/vector.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#define WIDE_SIGN_BIT ((UInt128)1 << 127)

/* Stores a wide value in the column's own layout. */
static void store_narrowed(Column *out, size_t row, const void *wide) {
    if (out->layout == LAYOUT_F32) {
        ((float *)out->values.data)[row] = (float)*(const double *)wide;
    } else if (layout_bytes(out->layout) == sizeof(uint64_t)) {
        ((uint64_t *)out->values.data)[row] = *(const uint64_t *)wide;
    } else {
        memcpy(out->values.data + (row * layout_bytes(out->layout)), wide,
               layout_bytes(out->layout));
    }
}

static ALWAYS_INLINE uint64_t word_rank(const Vector *input, size_t row, uint64_t flip) {
    return flip ^
           (input->layout == LAYOUT_F64 ? real_to_ordered(((const double *)input->values)[row])
                                        : ((const uint64_t *)input->values)[row] ^ SIGN_BIT);
}

static ALWAYS_INLINE Status word_update(States states, const Vector *input, uint64_t flip) {
    Vector values = *input;
    for (size_t row = 0; row < states.count; row++) {
        uint64_t *state = state_at(states, row);
        uint64_t rank = word_rank(&values, row, flip);
        *state = GREATER(*state, rank);
    }
    return OK;
}

static void word_update_one(void *state, const Vector *input, size_t row_count, uint64_t flip) {
    uint64_t best = *(uint64_t *)state;
    if (input->layout == LAYOUT_I64) {
        int64_t low = INT64_MAX;
        int64_t high = INT64_MIN;
        word_kernels()->extend_range(input->values, row_count, &low, &high);
        uint64_t rank = (uint64_t)(flip != 0 ? low : high) ^ SIGN_BIT ^ flip;
        best = GREATER(best, rank);
    }
    for (size_t row = 0; input->layout == LAYOUT_F64 && row < row_count; row++) {
        uint64_t rank = word_rank(input, row, flip);
        best = GREATER(best, rank);
    }
    *(uint64_t *)state = best;
}

MUST_CHECK static Status word_combine(States states, StateRun sources) {
    for (size_t row = 0; row < states.count; row++) {
        uint64_t *state = state_at(states, row);
        uint64_t rank = *(const uint64_t *)state_in_run(sources, row);
        *state = GREATER(*state, rank);
    }
    return OK;
}

MUST_CHECK static Status word_finish(StateRun states, Column *out, uint64_t flip) {
    for (size_t row = 0; row < states.count; row++) {
        uint64_t ordered = *(const uint64_t *)state_in_run(states, row) ^ flip;
        double real = real_from_ordered(ordered);
        uint64_t integer = ordered ^ SIGN_BIT;
        store_narrowed(out, row, layout_is_float(out->layout) ? (const void *)&real : &integer);
    }
    return OK;
}

MUST_CHECK static Status wide_merge(States states, StateRun sources, UInt128 to_rank) {
    for (size_t row = 0; row < states.count; row++) {
        UInt128 *state = state_at(states, row);
        UInt128 rank = *(const UInt128 *)state_in_run(sources, row) ^ to_rank;
        *state = GREATER(*state, rank);
    }
    return OK;
}

static UInt128 wide_to_rank(uint64_t flip) {
    return flip != 0 ? ~WIDE_SIGN_BIT : WIDE_SIGN_BIT;
}

MUST_CHECK static Status wide_update(States states, const Vector *input, uint64_t flip) {
    StateRun values = {input->values, sizeof(UInt128), states.count};
    return wide_merge(states, values, wide_to_rank(flip));
}

MUST_CHECK static Status wide_combine(States states, StateRun sources) {
    return wide_merge(states, sources, 0);
}

MUST_CHECK static Status wide_finish(StateRun states, Column *out, uint64_t flip) {
    for (size_t row = 0; row < states.count; row++) {
        UInt128 value = *(const UInt128 *)state_in_run(states, row) ^ wide_to_rank(flip);
        store_narrowed(out, row, &value);
    }
    return OK;
}

/* One input of any layout. */
typedef struct Kept {
    StringView value; /* Or the bytes of a number. */
    bool is_set;
    bool is_null;
} Kept;

MUST_CHECK static Status keep_string(Kept *kept, StringView string, StringHeap *heap) {
    if (heap != NULL && !string_is_inline(&string) && string.length <= kept->value.length) {
        /* Reusing the old copy keeps the heap small while ever better strings arrive. */
        string.pointer = memcpy((void *)kept->value.pointer, string.pointer, string.length);
    } else if (heap != NULL) {
        TRY(string_heap_keep(heap, &string));
    }
    *kept = (Kept){.value = string, .is_set = true};
    return OK;
}

static ALWAYS_INLINE Status offer_string(Kept *kept, const StringView *string, StringHeap *heap,
                                         uint64_t flip) {
    int order = string_compare(string, &kept->value);
    bool is_better = !kept->is_set || (flip != 0 ? order < 0 : order > 0);
    return is_better ? keep_string(kept, *string, heap) : OK;
}

MUST_CHECK static Status string_update(States states, const Vector *input, uint64_t flip) {
    const StringView *strings = input->values;
    for (size_t row = 0; row < states.count; row++) {
        string_prefetch(&strings[LESSER(row + STRING_PREFETCH_ROWS, states.count - 1)]);
        TRY(offer_string(state_at(states, row), &strings[row], states.heap, flip));
    }
    return OK;
}

MUST_CHECK static Status string_combine(States states, StateRun sources, uint64_t flip) {
    for (size_t row = 0; row < states.count; row++) {
        const Kept *source = state_in_run(sources, row);
        if (source->is_set) {
            TRY(offer_string(state_at(states, row), &source->value, states.heap, flip));
        }
    }
    return OK;
}

MUST_CHECK static Status kept_finish(StateRun states, const AggregateSignature *signature,
                                     Column *out) {
    (void)signature;
    for (size_t row = 0; row < states.count; row++) {
        const Kept *kept = state_in_run(states, row);
        store_narrowed(out, row, &kept->value);
        if (!kept->is_set || kept->is_null) {
            TRY(column_enable_nulls(out));
            out->nulls.data[row] = 1;
        }
    }
    return OK;
}

/* Defines the array `name`: accumulators for words, for 128 bits and for strings. */
#define DEFINE_EXTREME(name, flip)                                                           \
    MUST_CHECK static Status name##_word_update(States states, const Vector *input) {        \
        return word_update(states, input, flip);                                             \
    }                                                                                        \
    static void name##_word_update_one(void *state, const Vector *input, size_t row_count) { \
        word_update_one(state, input, row_count, flip);                                      \
    }                                                                                        \
    MUST_CHECK static Status name##_word_finish(                                             \
        StateRun states, const AggregateSignature *signature, Column *out) {                 \
        (void)signature;                                                                     \
        return word_finish(states, out, flip);                                               \
    }                                                                                        \
    MUST_CHECK static Status name##_wide_update(States states, const Vector *input) {        \
        return wide_update(states, input, flip);                                             \
    }                                                                                        \
    MUST_CHECK static Status name##_wide_finish(                                             \
        StateRun states, const AggregateSignature *signature, Column *out) {                 \
        (void)signature;                                                                     \
        return wide_finish(states, out, flip);                                               \
    }                                                                                        \
    MUST_CHECK static Status name##_string_update(States states, const Vector *input) {      \
        return string_update(states, input, flip);                                           \
    }                                                                                        \
    MUST_CHECK static Status name##_string_combine(States states, StateRun sources) {        \
        return string_combine(states, sources, flip);                                        \
    }                                                                                        \
    static const Accumulator name[] = {                                                      \
        {.state_bytes = sizeof(uint64_t),                                                    \
         .update = name##_word_update,                                                       \
         .update_one = name##_word_update_one,                                               \
         .combine = word_combine,                                                            \
         .finish = name##_word_finish},                                                      \
        {.state_bytes = sizeof(UInt128),                                                     \
         .update = name##_wide_update,                                                       \
         .combine = wide_combine,                                                            \
         .finish = name##_wide_finish},                                                      \
        {.state_bytes = sizeof(Kept),                                                        \
         .holds_string = true,                                                               \
         .update = name##_string_update,                                                     \
         .combine = name##_string_combine,                                                   \
         .finish = kept_finish},                                                             \
    };

DEFINE_EXTREME(minimum, UINT64_MAX)
DEFINE_EXTREME(maximum, 0)

const Accumulator *extreme_accumulator(Layout layout, bool is_max) {
    const Accumulator *family = is_max ? maximum : minimum;
    if (layout == LAYOUT_STRING) {
        return &family[2];
    }
    return layout == LAYOUT_I128 ? &family[1] : &family[0];
}

MUST_CHECK static Status choose(Kept *kept, Kept offered, StringHeap *heap, bool must_be_single) {
    if (kept->is_set && offered.is_set && must_be_single) {
        return fail(ER_SUBQUERY_ROWS, "Subquery returns more than 1 row");
    }
    if (!kept->is_set) {
        TRY(heap != NULL ? string_heap_keep(heap, &offered.value) : OK);
        *kept = offered;
    }
    return OK;
}

MUST_CHECK static Status choice_update(States states, const Vector *input, bool must_be_single) {
    size_t value_bytes = layout_bytes(input->layout);
    StringHeap *heap = input->layout == LAYOUT_STRING ? states.heap : NULL;
    for (size_t row = 0; row < states.count; row++) {
        Kept *kept = state_at(states, row);
        if (!kept->is_set || must_be_single) {
            Kept offered = {.is_set = true, .is_null = vector_is_null(input, row)};
            memcpy(&offered.value, (const uint8_t *)input->values + (row * value_bytes),
                   value_bytes);
            TRY(choose(kept, offered, heap, must_be_single));
        }
    }
    return OK;
}

MUST_CHECK static Status choice_combine(States states, StateRun sources, bool must_be_single) {
    for (size_t row = 0; row < states.count; row++) {
        const Kept *source = state_in_run(sources, row);
        TRY(choose(state_at(states, row), *source, states.heap, must_be_single));
    }
    return OK;
}

/* Defines the array `name`: accumulators for numbers and for strings. */
#define DEFINE_CHOICE(name, must_be_single)                                            \
    MUST_CHECK static Status name##_update(States states, const Vector *input) {       \
        return choice_update(states, input, must_be_single);                           \
    }                                                                                  \
    MUST_CHECK static Status name##_combine_strings(States states, StateRun sources) { \
        return choice_combine(states, sources, must_be_single);                        \
    }                                                                                  \
    MUST_CHECK static Status name##_combine_numbers(States states, StateRun sources) { \
        states.heap = NULL;                                                            \
        return choice_combine(states, sources, must_be_single);                        \
    }                                                                                  \
    static const Accumulator name[] = {                                                \
        {.state_bytes = sizeof(Kept),                                                  \
         .sees_nulls = (must_be_single),                                               \
         .update = name##_update,                                                      \
         .combine = name##_combine_numbers,                                            \
         .finish = kept_finish},                                                       \
        {.state_bytes = sizeof(Kept),                                                  \
         .sees_nulls = (must_be_single),                                               \
         .holds_string = true,                                                         \
         .update = name##_update,                                                      \
         .combine = name##_combine_strings,                                            \
         .finish = kept_finish},                                                       \
    };

DEFINE_CHOICE(any_value, false)
DEFINE_CHOICE(single, true)

const Accumulator *choice_accumulator(Layout layout, bool must_be_single) {
    return &(must_be_single ? single : any_value)[layout == LAYOUT_STRING];
}
