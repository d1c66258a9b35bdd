/* The row of a group: its key, the state of each aggregate, and a byte for each state that may see
 * no value. After the key it starts as zeros. Calls that would compute the same share a state. */
#pragma once
#include "base/arena.h"
#include "base/status.h"
#include "exec/aggregate/key_layout.h"
#include "exec/flow/operator.h"
#include "expr/expr.h"
#include "function/aggregate.h"
#include "function/aggregate/accumulator.h"
#include "vector/column.h"
#include "vector/string_heap.h"
#include "vector/vector.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef struct StateField {
    const Accumulator *accumulator;
    const AggregateSignature *signature;
    size_t argument_count;
    size_t arguments[AGGREGATE_ARGUMENTS_MAX]; /* Positions in the inputs. */
    bool may_see_nothing;
    size_t offset;
    size_t seen_offset;
} StateField;

typedef struct GroupRow {
    ExprList inputs; /* What to compute from each batch: the keys, then the arguments. */
    KeyLayout keys;
    LIST(StateField) states;
    size_t *state_of_call;
    size_t word_count;
    LIST(size_t) string_words; /* Where the row holds a StringView. */
    bool grows;                /* Some state needs a heap, even where strings could be borrowed. */
} GroupRow;

enum {
    /* How many columns group_row_update() needs as scratch: for one argument, and in all. */
    ARGUMENT_SCRATCH_COLUMNS = 3,
    UPDATE_SCRATCH_COLUMNS = ARGUMENT_SCRATCH_COLUMNS * (FUSED_SUMS_MAX + AGGREGATE_ARGUMENTS_MAX),
};

GroupRow group_row_create(Operator *op);
/* Adds each row of `inputs` to the group that `groups` has for it; with no keys, to `groups[0]`. */
MUST_CHECK Status group_row_update(const GroupRow *shape, const Batch *inputs,
                                   uint8_t *const *groups, StringHeap *heap, Column *scratch);
/* Adds the states of each of `sources` to those of the group that `groups` has for it. */
MUST_CHECK Status group_row_combine(const GroupRow *shape, KeyRows sources, uint8_t *const *groups,
                                    StringHeap *heap);
MUST_CHECK Status group_row_finish(const StateField *state, const AggregateSignature *signature,
                                   KeyRows rows, Column *out);
