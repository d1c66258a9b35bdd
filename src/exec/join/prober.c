#include "exec/join/prober.h"

#include "base/arena.h"
#include "base/budget.h"
#include "base/buffer.h"
#include "base/query.h"
#include "base/status.h"
#include "exec/flow/operator.h"
#include "exec/flow/per_slot.h"
#include "exec/flow/scratch.h"
#include "exec/join/build_columns.h"
#include "exec/join/join_table.h"
#include "exec/join/shape.h"
#include "expr/evaluator.h"
#include "expr/expr.h"
#include "kernel/select.h"
#include "plan/plan.h"
#include "types/type.h"
#include "vector/vector.h"

#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

enum {
    TASK_ROWS = 8 * BATCH_ROWS,
};

struct Prober {
    Operator *op;
    const JoinShape *shape;
    const JoinTable *table;
    const Layout *output_layouts;
    const Vector *build_columns;
    uint8_t *build_matched; /* NULL unless the join keeps build rows. */
    PerSlot *slots;
};

/* Draws a list of columns from both sides. */
typedef struct PairPicker {
    Picker probe;
    Picker build; /* Shares the result of `probe`. */
} PairPicker;

/* Probe rows, each with a build row. */
typedef struct Pairs {
    Selection probe;
    Selection build;
    size_t count;
} Pairs;

typedef struct ProbeState {
    size_t slot;
    const Batch *batch;
    PairPicker output;
    PairPicker tested;
    Evaluator *condition;
    Evaluator *mark_test;
    Pairs pending; /* The rest of each probe row's chain. */
    Selection stops;
    Pairs pairs;
    uint8_t matched[BATCH_ROWS + READ_PADDING];
    uint8_t is_unknown[BATCH_ROWS + READ_PADDING]; /* The mark is NULL unless it has matched. */
} ProbeState;

static PairPicker pair_picker_create(Arena *arena, const Prober *prober, const ColumnList *wanted) {
    Budget *budget = prober->op->query->budget;
    PairPicker picker = {
        .probe = picker_create(arena, budget, wanted, &prober->shape->probe.columns),
        .build = picker_create(arena, budget, wanted, &prober->shape->build.columns)};
    picker.build.columns = picker.probe.columns;
    return picker;
}

MUST_CHECK static Status open_state(void *owner, size_t slot, Arena *arena, void *out) {
    Prober *prober = owner;
    ProbeState *state = out;
    const JoinShape *shape = prober->shape;
    Query *query = prober->op->query;
    state->slot = slot;
    state->output = pair_picker_create(arena, prober, &prober->op->node->outputs);
    state->tested = pair_picker_create(arena, prober, &shape->tested);
    if (shape->condition != NULL) {
        TRY(scratch_evaluator(arena, query, &shape->condition, 1, &shape->tested,
                              &state->condition));
    }
    if (shape->plan->mark_test != NULL) {
        TRY(scratch_evaluator(arena, query, &shape->plan->mark_test, 1, &shape->tested,
                              &state->mark_test));
    }
    return OK;
}

MUST_CHECK static Status pick_pairs(const Prober *prober, const ProbeState *state,
                                    const Pairs *pairs, PairPicker *picker, Batch *out) {
    bool is_every_row = prober->table->next == NULL && pairs->count == state->batch->row_count;
    TRY(picker_run(&picker->probe, state->batch->columns, is_every_row ? NULL : pairs->probe,
                   pairs->count));
    *out = (Batch){.columns = picker->probe.columns,
                   .column_count = picker->probe.count,
                   .row_count = pairs->count};
    return picker_run(&picker->build, prober->build_columns, pairs->build, pairs->count);
}

/* Makes NULL every output that `present` does not give. */
static void pad_outputs(const Prober *prober, Picker *present) {
    for (size_t index = 0; index < present->count; index++) {
        if (present->positions[index] == NOT_LISTED) {
            present->columns[index] = vector_null(prober->output_layouts[index]);
        }
    }
}

MUST_CHECK static Status apply_condition(const Prober *prober, ProbeState *state, Pairs *pairs) {
    Batch tested;
    TRY(pick_pairs(prober, state, pairs, &state->tested, &tested));
    Selection kept;
    TRY(evaluator_select(state->condition, &tested, kept, &pairs->count));
    for (size_t index = 0; index < pairs->count; index++) {
        pairs->probe[index] = pairs->probe[kept[index]];
        pairs->build[index] = pairs->build[kept[index]];
    }
    return OK;
}

MUST_CHECK static Status apply_mark_test(const Prober *prober, ProbeState *state,
                                         const Pairs *pairs) {
    Batch tested;
    TRY(pick_pairs(prober, state, pairs, &state->tested, &tested));
    Vector truth;
    TRY(evaluator_run(state->mark_test, &tested, &truth));
    for (size_t index = 0; index < pairs->count; index++) {
        bool is_null = vector_is_null(&truth, index);
        state->is_unknown[pairs->probe[index]] |= is_null;
        state->matched[pairs->probe[index]] |= !is_null && vector_integer(&truth, index) != 0;
    }
    return OK;
}

MUST_CHECK static Status note_probe_matches(const Prober *prober, ProbeState *state,
                                            const Pairs *pairs) {
    if (state->mark_test != NULL) {
        return apply_mark_test(prober, state, pairs);
    }
    bool wants_one = prober->shape->plan->kind == JOIN_SINGLE;
    for (size_t index = 0; index < pairs->count; index++) {
        if (wants_one && state->matched[pairs->probe[index]]) {
            return fail(ER_SUBQUERY_ROWS, "Subquery returns more than 1 row");
        }
        state->matched[pairs->probe[index]] = true;
    }
    return OK;
}

/* Returns whether it is the first match. Reading first keeps a cache line shared. */
static bool note_build_match(const Prober *prober, uint32_t row) {
    bool is_first = !__atomic_load_n(&prober->build_matched[row], __ATOMIC_RELAXED);
    if (is_first) {
        __atomic_store_n(&prober->build_matched[row], true, __ATOMIC_RELAXED);
    }
    return is_first;
}

MUST_CHECK static Status take_pairs(const Prober *prober, ProbeState *state, Pairs *pairs) {
    if (state->condition != NULL && pairs->count > 0) {
        TRY(apply_condition(prober, state, pairs));
    }
    if (pairs->count == 0) {
        return OK;
    }
    if (prober->shape->probe_keeps != KEEPS_NONE) {
        TRY(note_probe_matches(prober, state, pairs));
    }
    for (size_t index = 0; prober->build_matched != NULL && index < pairs->count; index++) {
        (void)note_build_match(prober, pairs->build[index]);
    }
    if (!prober->shape->emits_pairs) {
        return OK;
    }
    Batch output;
    TRY(pick_pairs(prober, state, pairs, &state->output, &output));
    return operator_emit(prober->op, state->slot, output.columns, output.row_count);
}

/* Fills `pairs` with whole chains, so that probe rows stay in order. `*done` counts the pending
 * rows whose chains have ended. */
static void pair_in_order(const uint32_t *next, ProbeState *state, size_t *done) {
    Pairs *pending = &state->pending;
    Pairs *pairs = &state->pairs;
    size_t count = 0;
    size_t index = *done;
    uint32_t build = pending->build[index];
    while (count < BATCH_ROWS && index < pending->count) {
        pairs->probe[count] = pending->probe[index];
        pairs->build[count++] = build;
        build = next[build];
        if (build == state->stops[pending->probe[index]]) {
            build = pending->build[++index];
        }
    }
    pending->build[index] = build;
    *done = index;
    pairs->count = count;
}

/* Takes a few rows from each chain, and drops the chains of probe rows that have matched, since
 * one match is all that they need. */
static void pair_in_turns(const uint32_t *next, ProbeState *state) {
    Pairs *pending = &state->pending;
    Pairs *pairs = &state->pairs;
    size_t turn_rows = BATCH_ROWS / pending->count;
    size_t pending_count = 0;
    size_t count = 0;
    for (size_t index = 0; index < pending->count; index++) {
        uint32_t probe = pending->probe[index];
        uint32_t stop = state->stops[probe];
        uint32_t build = state->matched[probe] ? stop : pending->build[index];
        for (size_t taken = 0; taken < turn_rows && build != stop; taken++) {
            pairs->probe[count] = probe;
            pairs->build[count++] = build;
            build = next[build];
        }
        pending->probe[pending_count] = probe;
        pending->build[pending_count] = build;
        pending_count += build != stop;
    }
    pending->count = pending_count;
    pairs->count = count;
}

MUST_CHECK static Status walk_chains(const Prober *prober, ProbeState *state) {
    const JoinShape *shape = prober->shape;
    const uint32_t *next = prober->table->next;
    Pairs *pending = &state->pending;
    if (next == NULL || !join_visits_matches(shape)) {
        return take_pairs(prober, state, pending);
    }
    if (!shape->emits_pairs && prober->build_matched != NULL && shape->condition == NULL) {
        for (size_t index = 0; index < pending->count; index++) {
            uint32_t row = pending->build[index];
            while (row != NO_ROW && note_build_match(prober, row)) {
                row = next[row];
            }
        }
        return OK;
    }
    size_t done = 0;
    while (done < pending->count && !consumer_is_satisfied(&prober->op->output)) {
        TRY(query_check_cancelled(prober->op->query));
        if (shape->emits_pairs || prober->build_matched != NULL) {
            pair_in_order(next, state, &done);
        } else {
            pair_in_turns(next, state);
        }
        TRY(take_pairs(prober, state, &state->pairs));
    }
    return OK;
}

static Vector make_mark(const Prober *prober, ProbeState *state) {
    const JoinShape *shape = prober->shape;
    Vector mark = {.layout = LAYOUT_I8, .values = state->matched};
    bool is_null_aware = shape->plan->is_null_aware && atomic_load(&shape->build_has_rows);
    if (is_null_aware || state->mark_test != NULL) {
        bool has_null = atomic_load(&shape->build_has_null);
        for (size_t row = 0; row < state->batch->row_count; row++) {
            bool is_unknown = is_null_aware ? has_null || vector_is_null(state->batch->columns, row)
                                            : state->is_unknown[row];
            state->is_unknown[row] = is_unknown && !state->matched[row];
        }
        mark.nulls = state->is_unknown;
    }
    return mark;
}

/* Lists the rows that are kept, given which have matched. */
static size_t select_kept(Keeps keeps, const uint8_t *matched, size_t row_count, uint32_t *rows) {
    uint8_t is_kept[BATCH_ROWS + READ_PADDING];
    uint8_t flip = keeps == KEEPS_UNMATCHED;
    uint8_t always = keeps == KEEPS_ALL;
    for (size_t row = 0; row < row_count; row++) {
        is_kept[row] = (matched[row] ^ flip) | always;
    }
    return select_kernels()->from_bytes(is_kept, NULL, row_count, rows);
}

MUST_CHECK static Status emit_probe_rows(const Prober *prober, ProbeState *state) {
    const Batch *batch = state->batch;
    Picker *picker = &state->output.probe;
    Selection rows;
    size_t count = select_kept(prober->shape->probe_keeps, state->matched, batch->row_count, rows);
    TRY(picker_run(picker, batch->columns, count < batch->row_count ? rows : NULL, count));
    pad_outputs(prober, picker);
    if (prober->shape->plan->kind == JOIN_MARK) {
        size_t position = column_position(&prober->op->node->outputs, prober->shape->plan->mark);
        if (position != NOT_LISTED) {
            picker->columns[position] = make_mark(prober, state);
        }
    }
    return operator_emit(prober->op, state->slot, picker->columns, count);
}

MUST_CHECK static Status probe_batch(void *context, size_t slot, const Batch *batch) {
    Prober *prober = context;
    TRY(per_slot_enter(prober->slots, slot));
    ProbeState *state = prober->slots->states[slot];
    state->batch = batch;
    memset(state->matched, false, batch->row_count);
    memset(state->is_unknown, false, batch->row_count);
    state->pending.count = join_table_find(prober->table, batch, state->pending.probe,
                                           state->pending.build, state->stops);
    TRY(walk_chains(prober, state));
    /* A walk that was cut short leaves rows that only seem to be unmatched. */
    if (prober->shape->probe_keeps == KEEPS_NONE || consumer_is_satisfied(&prober->op->output)) {
        return OK;
    }
    return emit_probe_rows(prober, state);
}

MUST_CHECK static Status emit_build_rows(void *context, size_t slot, size_t task) {
    Prober *prober = context;
    TRY(per_slot_enter(prober->slots, slot));
    Picker *picker = &((ProbeState *)prober->slots->states[slot])->output.build;
    size_t end = LESSER((task + 1) * TASK_ROWS, prober->table->rows.row_count);
    for (size_t first = task * TASK_ROWS; first < end; first += BATCH_ROWS) {
        Selection rows;
        size_t count = select_kept(prober->shape->build_keeps, prober->build_matched + first,
                                   LESSER(end - first, BATCH_ROWS), rows);
        for (size_t index = 0; index < count; index++) {
            rows[index] += (uint32_t)first;
        }
        TRY(picker_run(picker, prober->build_columns, rows, count));
        pad_outputs(prober, picker);
        TRY(operator_emit(prober->op, slot, picker->columns, count));
    }
    return OK;
}

Status prober_create(Operator *op, const JoinTable *table, Prober **out) {

    Prober *prober = ARENA_NEW(op->arena, Prober);
    *prober = (Prober){.op = op,
                       .shape = table->shape,
                       .table = table,
                       .output_layouts = operator_layouts(op, &op->node->outputs),

                       .slots = per_slot_create(op, sizeof(ProbeState), open_state, prober)};
    TRY(build_columns_prepare(op, table, &prober->build_columns));
    if (table->shape->build_keeps != KEEPS_NONE) {
        Buffer *matched = scratch_buffer(op->arena, op->query->budget);
        TRY(buffer_fill_zeros(matched, table->rows.row_count));
        prober->build_matched = matched->data;
    }
    *out = prober;
    return OK;
}

Consumer prober_consumer(Prober *prober) {
    return operator_relay(prober->op, probe_batch, prober);
}

Status prober_finish(Prober *prober) {
    if (prober->shape->build_keeps == KEEPS_NONE) {
        return OK;
    }
    size_t task_count = (prober->table->rows.row_count + TASK_ROWS - 1) / TASK_ROWS;
    return operator_run_tasks(prober->op, &prober->op->output, task_count, emit_build_rows, prober);
}
