/* ORDER BY and Top-N. Each slot gathers rows. Under a limit it keeps cutting them down to the best
 * so far, and publishes the last of those as a bound for the scans below. Short of memory it writes
 * them out as a sorted run. Sorted rows leave through slot 0 alone. */
#include "base/arena.h"
#include "base/budget.h"
#include "base/buffer.h"
#include "base/query.h"
#include "base/status.h"
#include "base/thread.h"
#include "exec/flow/hints.h"
#include "exec/flow/operator.h"
#include "exec/flow/per_slot.h"
#include "exec/flow/projector.h"
#include "exec/flow/scratch.h"
#include "exec/operators.h"
#include "exec/rows/row_store.h"
#include "exec/rows/spill_file.h"
#include "exec/rows/spool.h"
#include "exec/sort/merge.h"
#include "exec/sort/order.h"
#include "exec/sort/pages.h"
#include "exec/sort/radix.h"
#include "expr/expr.h"
#include "plan/plan.h"
#include "types/type.h"
#include "vector/vector.h"

#include <inttypes.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum {
    CUT_SLACK_ROWS = 64,
    MERGED_RUNS_MAX = 32,
    RUN_BATCH_BYTES = 128 << 10,
};

struct Sort {
    Operator *op;
    const ColumnList *inputs;
    const Layout *layouts;
    Ordering ordering;
    uint64_t limit;
    _Atomic uint64_t bound;
    PerSlot *slots;
    SpillFile *file;
    Mutex lock; /* Guards `runs`, and the operator's arena while slots are running. */
    LIST(Spool *) runs;
};

typedef struct SortState {
    RowStore rows;
    RowStore spare;
    Buffer *order;
    Picker picker;
    bool is_cut; /* Row `limit - 1` is the worst that is still wanted. */
    uint64_t cut_prefix;
    Selection kept;
} SortState;

MUST_CHECK static Status open_state(void *owner, size_t slot, Arena *arena, void *out) {
    (void)slot;
    Sort *sort = owner;
    SortState *state = out;
    Budget *budget = sort->op->query->budget;
    state->rows = row_store_create(arena, budget, sort->layouts, sort->inputs->count);
    state->spare = row_store_create(arena, budget, sort->layouts, sort->inputs->count);
    state->order = scratch_buffer(arena, budget);
    state->picker = picker_create(arena, budget, sort->inputs, sort->inputs);
    return OK;
}

/* Sorts the state's rows, and pushes the first `limit` to `consumer` in batches of `step_rows`. */
MUST_CHECK static Status push_sorted(Sort *sort, SortState *state, Operator *parallel,
                                     size_t step_rows, Consumer consumer) {
    Query *query = sort->op->query;
    Batch rows = row_store_batch(&state->rows);
    TRY(radix_sort(query, parallel, sort->ordering, &rows, state->order));
    const uint32_t *order = (const uint32_t *)state->order->data;
    size_t count = LESSER(rows.row_count, sort->limit);
    for (size_t first = 0; first < count && !consumer_is_satisfied(&consumer); first += step_rows) {
        TRY(query_check_cancelled(query));
        Batch batch = {.columns = state->picker.columns,
                       .column_count = rows.column_count,
                       .row_count = LESSER(count - first, step_rows)};
        TRY(picker_run(&state->picker, rows.columns, order + first, batch.row_count));
        TRY(consumer.consume(consumer.context, 0, &batch));
    }
    return OK;
}

MUST_CHECK static Status add_to_store(void *context, size_t slot, const Batch *batch) {
    (void)slot;
    return row_store_append(context, batch->columns, NULL, batch->row_count);
}

MUST_CHECK static Status add_to_run(void *context, size_t slot, const Batch *batch) {
    (void)slot;
    return spool_add(context, batch, true);
}

static Consumer begin_run(Sort *sort) {
    LOCK_GUARD(&sort->lock);
    Operator *op = sort->op;
    Spool *run = spool_create(op->arena, op->query->budget, sort->file, sort->inputs->count);
    LIST_PUSH(op->arena, &sort->runs, run);
    return (Consumer){.consume = add_to_run, .context = run};
}

MUST_CHECK static Status spill_run(Sort *sort, SortState *state) {
    if (state == NULL || state->rows.row_count == 0) {
        return OK;
    }
    size_t row_bytes = (row_store_used_bytes(&state->rows) / state->rows.row_count) + 1;
    size_t step_rows = LESSER((RUN_BATCH_BYTES / row_bytes) + 1, BATCH_ROWS);
    TRY(push_sorted(sort, state, NULL, step_rows, begin_run(sort)));
    row_store_free(&state->rows);
    buffer_free(state->order);
    state->is_cut = false;
    return OK;
}

/* Whether rows that have one prefix are sure to tie. */
static bool prefix_is_whole(const Sort *sort, const Vector *first_key, uint64_t prefix) {
    bool is_exact = first_key->layout != LAYOUT_STRING;
    return sort->ordering.count == 1 && is_exact && prefix != 0 && prefix != UINT64_MAX;
}

static void take_spare(SortState *state) {
    RowStore emptied = state->rows;
    row_store_clear(&emptied);
    state->rows = state->spare;
    state->spare = emptied;
}

/* Drops the rows whose prefix alone rules them out, unless ties would leave too many. */
MUST_CHECK static Status cut_by_prefix(Sort *sort, SortState *state, bool *is_done) {
    Batch rows = row_store_batch(&state->rows);
    OrderKey key = sort->ordering.keys[0];
    CLEANUP(buffer_free) Buffer memory = {.budget = sort->op->query->budget};
    TRY(buffer_resize(&memory, rows.row_count * sizeof(uint64_t)));
    TRY(buffer_reserve(state->order, rows.row_count * sizeof(uint32_t)));
    uint64_t *prefixes = (uint64_t *)memory.data;
    order_prefixes(key, &rows.columns[key.position], rows.row_count, prefixes);
    uint64_t last = order_nth_prefix(prefixes, rows.row_count, sort->limit - 1);
    order_prefixes(key, &rows.columns[key.position], rows.row_count, prefixes);
    uint32_t *kept = (uint32_t *)state->order->data;
    size_t count = order_select_within(prefixes, rows.row_count, last, kept);
    *is_done = count <= sort->limit + (sort->limit / 2);
    if (*is_done) {
        TRY(row_store_append(&state->spare, rows.columns, kept, count));
        take_spare(state);
        state->is_cut = false;
        order_lower_bound(&sort->bound,
                          last - prefix_is_whole(sort, &rows.columns[key.position], last));
    }
    return OK;
}

MUST_CHECK static Status cut_to_limit(Sort *sort, SortState *state) {
    bool is_done = false;
    TRY(cut_by_prefix(sort, state, &is_done));
    if (is_done) {
        return OK;
    }
    Consumer keeper = {.consume = add_to_store, .context = &state->spare};
    TRY(push_sorted(sort, state, NULL, BATCH_ROWS, keeper));
    take_spare(state);
    state->is_cut = true;
    OrderKey key = sort->ordering.keys[0];
    Vector last =
        vector_from(&row_store_batch(&state->rows).columns[key.position], sort->limit - 1);
    order_prefixes(key, &last, 1, &state->cut_prefix);
    order_lower_bound(&sort->bound,
                      state->cut_prefix - prefix_is_whole(sort, &last, state->cut_prefix));
    return OK;
}

/* Lists the rows that may yet be among the first `limit`. */
static size_t select_contenders(Sort *sort, SortState *state, const Batch *batch) {
    OrderKey key = sort->ordering.keys[0];
    uint64_t prefixes[BATCH_ROWS];
    order_prefixes(key, &batch->columns[key.position], batch->row_count, prefixes);
    uint64_t bound = atomic_load_explicit(&sort->bound, memory_order_relaxed);
    size_t count = order_select_within(prefixes, batch->row_count, bound, state->kept);
    if (!state->is_cut) {
        return count;
    }
    const Vector *best = row_store_batch(&state->rows).columns;
    size_t kept_count = 0;
    for (size_t index = 0; index < count; index++) {
        uint32_t row = state->kept[index];
        state->kept[kept_count] = row;
        kept_count +=
            prefixes[row] < state->cut_prefix ||
            ordering_compare(sort->ordering, batch->columns, row, best, sort->limit - 1) < 0;
    }
    return kept_count;
}

MUST_CHECK static Status gather_batch(void *context, size_t slot, const Batch *batch) {
    Sort *sort = context;
    TRY(per_slot_enter(sort->slots, slot));
    SortState *state = sort->slots->states[slot];
    size_t count = batch->row_count;
    if (sort->limit != NO_LIMIT) {
        count = select_contenders(sort, state, batch);
    }
    if (count == 0) {
        return OK;
    }
    RowStore *rows = &state->rows;
    TRY(row_store_append(rows, batch->columns, count < batch->row_count ? state->kept : NULL,
                         count));
    if (rows->row_count / 2 >= sort->limit && rows->row_count > CUT_SLACK_ROWS) {
        TRY(cut_to_limit(sort, state));
    }
    /* Every slot may be about to double its columns, and the sort needs room as well. */
    size_t held_bytes = row_store_memory_bytes(rows);
    size_t wanted_bytes =
        (held_bytes + (rows->row_count * RADIX_BYTES_PER_ROW)) * sort->slots->count;
    return operator_should_spill(sort->op, held_bytes, wanted_bytes) ? spill_run(sort, state) : OK;
}

/* Moves all rows to slot 0. */
MUST_CHECK static Status unite_slots(Sort *sort) {
    TRY(per_slot_enter(sort->slots, 0));
    SortState *state = sort->slots->states[0];
    RowStore **others = ARENA_ARRAY(sort->op->arena, RowStore *, sort->slots->count);
    for (size_t slot = 1; slot < sort->slots->count; slot++) {
        SortState *other = sort->slots->states[slot];
        others[slot] = other != NULL ? &other->rows : NULL;
    }
    return row_store_adopt(sort->op, &state->rows, others, sort->slots->count);
}

MUST_CHECK static Status finish_in_memory(Sort *sort, Consumer output) {
    TRY(unite_slots(sort));
    SortState *state = sort->slots->states[0];
    bool is_cut = false;
    if (state->rows.row_count / 2 >= sort->limit) {
        TRY(cut_by_prefix(sort, state, &is_cut));
    }
    return push_sorted(sort, state, sort->op, BATCH_ROWS, output);
}

MUST_CHECK static Status spill_leftover(void *context, size_t slot, size_t index) {
    (void)slot;
    Sort *sort = context;
    return spill_run(sort, sort->slots->states[index]);
}

MUST_CHECK static Status finish_on_disk(Sort *sort, Consumer output) {
    Operator *op = sort->op;
    TRY(operator_run_tasks(op, NULL, sort->slots->count, spill_leftover, sort));
    per_slot_clear(sort->slots);
    operator_note(op, "spilled %" PRIu64 " bytes in %zu runs", spill_file_bytes(sort->file),
                  sort->runs.count);
    Runs runs = {
        .layouts = sort->layouts, .column_count = sort->inputs->count, .ordering = sort->ordering};
    size_t first = 0;
    for (; sort->runs.count - first > MERGED_RUNS_MAX; first += MERGED_RUNS_MAX) {
        Consumer longer_run = begin_run(sort);
        runs.spools = sort->runs.items + first;
        runs.count = MERGED_RUNS_MAX;
        TRY(runs_merge(op, &runs, sort->limit, longer_run));
    }
    runs.spools = sort->runs.items + first;
    runs.count = sort->runs.count - first;
    return runs_merge(op, &runs, sort->limit, output);
}

Sort *sort_begin(Operator *op, ExprList columns, Ordering ordering, Consumer *gatherer) {
    /* They have no ids, so their places stand in. */
    ColumnList *inputs = ARENA_NEW(op->arena, ColumnList);
    Layout *layouts = ARENA_ARRAY(op->arena, Layout, columns.count);
    for (size_t index = 0; index < columns.count; index++) {
        LIST_PUSH(op->arena, inputs, (ColumnId)index);
        layouts[index] = type_layout(columns.items[index]->type);
    }
    Sort *sort = ARENA_NEW(op->arena, Sort);
    *sort = (Sort){.op = op,
                   .inputs = inputs,
                   .layouts = layouts,
                   .ordering = ordering,
                   .limit = NO_LIMIT,
                   .slots = per_slot_create(op, sizeof(SortState), open_state, sort),
                   .file = spill_file_create(op->arena, op->query)};
    *gatherer = (Consumer){.consume = gather_batch, .context = sort};
    return sort;
}

Status sort_into_pages(Sort *sort, SortedRows *out) {
    Operator *op = sort->op;
    *out = (SortedRows){.column_count = sort->inputs->count};
    if (sort->runs.count > 0) {
        Spool *pages = spool_create(op->arena, op->query->budget, sort->file, out->column_count);
        TRY(finish_on_disk(sort, (Consumer){.consume = add_to_run, .context = pages}));
        out->spool = pages;
        out->row_count = spool_row_count(pages);
        return OK;
    }
    TRY(unite_slots(sort));
    SortState *state = sort->slots->states[0];
    Batch rows = row_store_batch(&state->rows);
    TRY(radix_sort(op->query, op, sort->ordering, &rows, state->order));
    out->columns = rows.columns;
    out->order = (const uint32_t *)state->order->data;
    out->row_count = rows.row_count;
    return OK;
}

static Ordering make_ordering(Operator *op, const ColumnList *inputs) {
    const SortPlan *plan = &op->node->sort;
    OrderKey *keys = ARENA_ARRAY(op->arena, OrderKey, plan->keys.count);
    for (size_t index = 0; index < plan->keys.count; index++) {
        const SortKey *key = &plan->keys.items[index];
        keys[index] = (OrderKey){.position = column_position(inputs, key->column),
                                 .is_descending = key->is_descending,
                                 .nulls_first = key->nulls_first};
    }
    return (Ordering){.keys = keys, .count = plan->keys.count};
}

Status run_sort(Operator *op) {
    const SortPlan *plan = &op->node->sort;
    ASSERT(plan->keys.count > 0);
    if (plan->limit == 0) {
        return OK;
    }
    PlanNode *child = operator_child(op, 0);
    Sort sort = {.op = op,
                 .inputs = &child->outputs,
                 .layouts = operator_layouts(op, &child->outputs),
                 .ordering = make_ordering(op, &child->outputs),
                 .limit = plan->limit,
                 .bound = UINT64_MAX,
                 .file = spill_file_create(op->arena, op->query)};
    sort.slots = per_slot_create(op, sizeof(SortState), open_state, &sort);
    Hints hints = {.filters = op->hints.filters};
    if (plan->limit != NO_LIMIT) {
        hints = (Hints){.bound = {.key = plan->keys.items[0], .prefix = &sort.bound},
                        .first_rows = plan->limit};
    }
    TRY(operator_run_child(op, child, (Consumer){.consume = gather_batch, .context = &sort},
                           hints));
    Projector *projector = projector_of_columns(op, &op->node->outputs, sort.inputs);
    Consumer output = projector_consumer(projector, op->output);
    return sort.runs.count == 0 ? finish_in_memory(&sort, output) : finish_on_disk(&sort, output);
}
