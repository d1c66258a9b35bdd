#include "exec/aggregate/group_row.h"

#include "base/arena.h"
#include "base/buffer.h"
#include "base/hash.h"
#include "base/list_search.h"
#include "base/status.h"
#include "exec/aggregate/key_layout.h"
#include "exec/flow/operator.h"
#include "exec/flow/scratch.h"
#include "expr/expr.h"
#include "function/aggregate.h"
#include "function/aggregate/accumulator.h"
#include "kernel/select.h"
#include "kernel/words.h"
#include "plan/plan.h"
#include "plan/tree.h"
#include "types/type.h"
#include "types/value.h"
#include "vector/column.h"
#include "vector/string_heap.h"
#include "vector/vector.h"

#include <math.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

/* A little under 2^63, to allow for rounding. */
#define WORD_SUM_MAX 9.2e18

static bool sum_fits_word(const Expr *argument, Bounds bounds, double row_count) {
    if (!bounds.has_range || !layout_is_integer(type_layout(argument->type))) {
        return false;
    }
    double largest = fmax(fabs((double)bounds.low.integer), fabs((double)bounds.high.integer));
    return largest * row_count < WORD_SUM_MAX;
}

static size_t add_input(ListIndexes *indexes, ExprList *inputs, const Expr *expr) {
    size_t position = expr->is_volatile ? NOT_LISTED : expr_position(indexes, *inputs, expr);
    if (position != NOT_LISTED) {
        return position;
    }
    LIST_PUSH(indexes->arena, inputs, expr);
    return inputs->count - 1;
}

static StateField plan_state(Operator *op, GroupRow *shape, const AggregateCall *call,
                             ListIndexes *indexes) {
    ColumnFacts facts = plan_column_facts(op->execution->plan);
    const AggregateSignature *signature = &call->signature;
    StateField state = {.accumulator = aggregate_accumulator(signature, false),
                        .signature = signature};
    bool may_be_empty = op->node->aggregate.keys.count == 0;
    for (size_t index = 0; index < signature->argument_count; index++) {
        const Expr *argument = call->arguments[index];
        Bounds bounds = expr_bounds(argument, &facts);
        if (sum_fits_word(argument, bounds, tree_most_rows(operator_child(op, 0)))) {
            state.accumulator = aggregate_accumulator(signature, true);
        }
        may_be_empty |= !bounds.no_nulls;
        if (!state.accumulator->ignores_values || !bounds.no_nulls) {
            state.arguments[state.argument_count++] = add_input(indexes, &shape->inputs, argument);
        }
    }
    state.may_see_nothing =
        may_be_empty && !signature->never_null && !state.accumulator->sees_nulls;
    return state;
}

static uint64_t hash_state(const void *item) {
    const StateField *state = item;
    return hash_bytes(state->arguments, state->argument_count * sizeof *state->arguments);
}

static size_t add_state(ListIndexes *indexes, GroupRow *shape, StateField state) {
    ListSearch search = LIST_SEARCH(indexes, &shape->states, hash_state, hash_state(&state));
    SEARCH_EACH (StateField, other, &search) {
        if (other->accumulator == state.accumulator &&
            (other->signature->function == state.signature->function ||
             state.accumulator->adds_words) &&
            other->signature->is_ordered == state.signature->is_ordered &&
            other->argument_count == state.argument_count &&
            other->may_see_nothing == state.may_see_nothing &&
            memcmp(other->arguments, state.arguments, sizeof state.arguments) == 0) {
            return (size_t)(other - shape->states.items);
        }
    }
    LIST_PUSH(indexes->arena, &shape->states, state);
    return shape->states.count - 1;
}

static void plan_keys(Operator *op, GroupRow *shape) {
    ColumnFacts facts = plan_column_facts(op->execution->plan);
    size_t count = op->node->aggregate.keys.count;
    Layout *layouts = ARENA_ARRAY(op->arena, Layout, count);
    Bounds *bounds = ARENA_ARRAY(op->arena, Bounds, count);
    for (size_t index = 0; index < count; index++) {
        const Expr *key = op->node->aggregate.keys.items[index].expr;
        LIST_PUSH(op->arena, &shape->inputs, key);
        layouts[index] = type_layout(key->type);
        bounds[index] = expr_bounds(key, &facts);
    }
    shape->keys = key_layout_create(op->arena, layouts, bounds, count);
    for (size_t word = shape->keys.plain_words; word < shape->keys.word_count; word += 2) {
        LIST_PUSH(op->arena, &shape->string_words, word);
    }
}

GroupRow group_row_create(Operator *op) {
    const AggregatePlan *plan = &op->node->aggregate;
    GroupRow shape = {.state_of_call = ARENA_ARRAY(op->arena, size_t, plan->calls.count)};
    plan_keys(op, &shape);
    ListIndexes indexes = {.arena = op->arena};
    for (size_t index = 0; index < plan->calls.count; index++) {
        ASSERT(!plan->calls.items[index].is_distinct);
        StateField state = plan_state(op, &shape, &plan->calls.items[index], &indexes);
        shape.state_of_call[index] = add_state(&indexes, &shape, state);
    }
    size_t size_bytes = shape.keys.word_count * sizeof(uint64_t);
    LIST_EACH (state, &shape.states) {
        state->offset = size_bytes;
        size_bytes += state->accumulator->state_bytes;
        shape.grows |= state->accumulator->grows;
        if (state->accumulator->holds_string) {
            LIST_PUSH(op->arena, &shape.string_words, state->offset / sizeof(uint64_t));
        }
    }
    LIST_EACH (state, &shape.states) {
        state->seen_offset = size_bytes;
        size_bytes += state->may_see_nothing;
    }
    shape.word_count = GREATER((size_bytes + sizeof(uint64_t) - 1) / sizeof(uint64_t), 1);
    return shape;
}

/* Returns whether any row has a NULL argument, and if so lists the others. */
static bool select_present(const StateField *state, const Batch *inputs, uint32_t *rows,
                           size_t *count) {
    uint8_t is_present[BATCH_ROWS + READ_PADDING];
    bool has_nulls = false;
    for (size_t index = 0; index < state->argument_count; index++) {
        const Vector *input = &inputs->columns[state->arguments[index]];
        if (input->nulls == NULL || (input->form == VECTOR_CONSTANT && input->nulls[0] == 0)) {
            continue;
        }
        if (input->form == VECTOR_CONSTANT) {
            *count = 0;
            return true;
        }
        if (!has_nulls) {
            memset(is_present, true, inputs->row_count);
        }
        for (size_t row = 0; row < inputs->row_count; row++) {
            is_present[row] &= (uint8_t)~input->nulls[row];
        }
        has_nulls = true;
    }
    if (has_nulls) {
        *count = select_kernels()->from_bytes(is_present, NULL, inputs->row_count, rows);
    }
    return *count < inputs->row_count;
}

MUST_CHECK static Status widen(Vector *vector, size_t row_count, Column *scratch) {
    if (vector->layout >= LAYOUT_I64 && vector->layout != LAYOUT_F32) {
        return OK;
    }
    TRY(buffer_resize(&scratch->values, row_count * sizeof(uint64_t)));
    if (vector->layout == LAYOUT_F32) {
        for (size_t row = 0; row < row_count; row++) {
            ((double *)scratch->values.data)[row] = ((const float *)vector->values)[row];
        }
    } else {
        word_kernels()->widen[vector->layout](vector->values, row_count,
                                              (int64_t *)scratch->values.data);
    }
    vector->layout = vector->layout == LAYOUT_F32 ? LAYOUT_F64 : LAYOUT_I64;
    vector->values = scratch->values.data;
    return OK;
}

/* Makes the picked rows of each argument flat and wide. */
MUST_CHECK static Status prepare_arguments(const StateField *state, const Batch *inputs,
                                           const uint32_t *rows, size_t row_count, Column *scratch,
                                           Vector *out) {
    for (size_t index = 0; index < state->argument_count;
         index++, scratch += ARGUMENT_SCRATCH_COLUMNS) {
        out[index] = inputs->columns[state->arguments[index]];
        if (rows != NULL) {
            TRY(vector_gather(&out[index], rows, row_count, &scratch[0], &out[index]));
        }
        TRY(vector_flatten(&out[index], row_count, &scratch[1], &out[index]));
        TRY(widen(&out[index], row_count, &scratch[2]));
    }
    return OK;
}

MUST_CHECK static Status update_state(const StateField *state, bool is_grouped, const Batch *inputs,
                                      States states, Column *scratch) {
    const Accumulator *accumulator = state->accumulator;
    Selection present;
    bool drops_rows =
        !accumulator->sees_nulls && select_present(state, inputs, present, &states.count);
    if (states.count == 0) {
        return OK;
    }
    Vector arguments[AGGREGATE_ARGUMENTS_MAX];
    if (!accumulator->ignores_values) {
        TRY(prepare_arguments(state, inputs, drops_rows ? present : NULL, states.count, scratch,
                              arguments));
    }
    uint8_t *groups[BATCH_ROWS + SELECTION_SLACK];
    if (is_grouped && drops_rows) {
        gather_values((const void *)states.rows, sizeof *groups, present, states.count, groups);
        states.rows = groups;
    }
    for (size_t row = 0; state->may_see_nothing && row < (is_grouped ? states.count : 1); row++) {
        states.rows[row][state->seen_offset] = true;
    }
    if (!is_grouped && accumulator->update_one != NULL) {
        accumulator->update_one(state_at(states, 0), arguments, states.count);
        return OK;
    }
    if (!is_grouped) {
        for (size_t row = 0; row < states.count; row++) {
            groups[row] = states.rows[0];
        }
        states.rows = groups;
    }
    return accumulator->update(states, arguments);
}

static bool can_fuse(const StateField *state, const Batch *inputs) {
    return state->accumulator->adds_words && !state->may_see_nothing &&
           (state->argument_count == 0 || inputs->columns[state->arguments[0]].nulls == NULL);
}

MUST_CHECK static Status fuse(const StateField *state, const Batch *inputs, Column *scratch,
                              FusedSums *sums) {
    static const int64_t ones[] = {[0 ... BATCH_ROWS - 1] = 1};
    Vector argument = {.values = ones};
    if (!state->accumulator->ignores_values) {
        TRY(prepare_arguments(state, inputs, NULL, inputs->row_count, scratch, &argument));
    }
    sums->offsets[sums->count] = state->offset;
    sums->inputs[sums->count++] = argument.values;
    return OK;
}

Status group_row_update(const GroupRow *shape, const Batch *inputs, uint8_t *const *groups,
                        StringHeap *heap, Column *scratch) {
    bool is_grouped = shape->keys.field_count > 0;
    FusedSums sums = {0};
    LIST_EACH (state, &shape->states) {
        Column *unused = scratch + (sums.count * ARGUMENT_SCRATCH_COLUMNS);
        States states = {.rows = groups,
                         .offset = state->offset,
                         .count = inputs->row_count,
                         .heap = heap,
                         .signature = state->signature};
        TRY(is_grouped && can_fuse(state, inputs)
                ? fuse(state, inputs, unused, &sums)
                : update_state(state, is_grouped, inputs, states, unused));
        if (sums.count == FUSED_SUMS_MAX) {
            fused_sums_update(&sums, groups, inputs->row_count);
            sums.count = 0;
        }
    }
    fused_sums_update(&sums, groups, inputs->row_count);
    return OK;
}

static StateRun run_at(KeyRows rows, size_t offset) {
    return (StateRun){.first = (const uint8_t *)rows.words + offset,
                      .stride_bytes = rows.stride * sizeof(uint64_t),
                      .count = rows.count};
}

Status group_row_combine(const GroupRow *shape, KeyRows sources, uint8_t *const *groups,
                         StringHeap *heap) {
    LIST_EACH (state, &shape->states) {
        States states = {.rows = groups,
                         .offset = state->offset,
                         .count = sources.count,
                         .heap = heap,
                         .signature = state->signature};
        TRY(state->accumulator->combine(states, run_at(sources, state->offset)));
        StateRun seen = run_at(sources, state->seen_offset);
        for (size_t row = 0; state->may_see_nothing && row < sources.count; row++) {
            groups[row][state->seen_offset] |= *(const uint8_t *)state_in_run(seen, row);
        }
    }
    return OK;
}

Status group_row_finish(const StateField *state, const AggregateSignature *signature, KeyRows rows,
                        Column *out) {
    TRY(column_prepare(out, rows.count));
    TRY(state->accumulator->finish(run_at(rows, state->offset), signature, out));
    if (state->may_see_nothing) {
        TRY(column_enable_nulls(out));
        StateRun seen = run_at(rows, state->seen_offset);
        for (size_t row = 0; row < rows.count; row++) {
            out->nulls.data[row] |= *(const uint8_t *)state_in_run(seen, row) == 0;
        }
    }
    return OK;
}
