/* Window functions. The rows are sorted, in memory or on disk, and then gone over page by page in
 * up to three parallel passes: to mark where partitions and peers begin, to sum up whole pages for
 * long frames, and to compute the results. So a partition need not fit in memory. */
#include "base/arena.h"
#include "base/budget.h"
#include "base/query.h"
#include "base/status.h"
#include "exec/flow/hints.h"
#include "exec/flow/operator.h"
#include "exec/flow/per_slot.h"
#include "exec/flow/projector.h"
#include "exec/flow/scratch.h"
#include "exec/operators.h"
#include "exec/sort/order.h"
#include "exec/sort/pages.h"
#include "exec/window/fold.h"
#include "exec/window/leaders.h"
#include "exec/window/marks.h"
#include "exec/window/view.h"
#include "expr/expr.h"
#include "function/aggregate/accumulator.h"
#include "plan/plan.h"
#include "plan/tree.h"
#include "types/type.h"
#include "vector/column.h"
#include "vector/vector.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef struct Call {
    const WindowFrame *frame;
    const WindowCall *plan;
    Marks present; /* If it ignores NULLs. */
} Call;

typedef struct Window {
    WindowRows rows;
    Ordering ordering;
    size_t partition_key_count;
    LIST(Call) calls;
    LIST(Fold) folds;
    size_t *sources; /* For each output, its sorted column; NOT_LISTED for a result. */
    PerSlot *slots;
} Window;

typedef struct WindowState {
    PageView view;
    Folder *folders;
    Column **call_scratch;
    Column *scratch; /* For each output. */
    Vector *outputs;
    Vector *results;
} WindowState;

size_t window_column(const WindowRows *rows, const Expr *expr) {
    for (size_t index = 0; index < rows->columns.count; index++) {
        if (rows->columns.items[index] == expr || expr_equal(rows->columns.items[index], expr)) {
            return index;
        }
    }
    return NOT_LISTED;
}

size_t window_add_column(WindowRows *rows, const Expr *expr) {
    if (window_column(rows, expr) == NOT_LISTED) {
        LIST_PUSH(rows->op->arena, &rows->columns, expr);
    }
    return window_column(rows, expr);
}

/* Planning. */

static void plan_ordering(Window *window) {
    WindowRows *rows = &window->rows;
    const WindowPlan *plan = &rows->op->node->window;
    LIST(OrderKey) keys = {0};
    LIST_EACH (key, &plan->partition) {
        LIST_PUSH(rows->op->arena, &keys, {.position = window_add_column(rows, *key)});
    }
    window->partition_key_count = keys.count;
    LIST_EACH (key, &plan->order) {
        LIST_PUSH(rows->op->arena, &keys,
                  {window_add_column(rows, key->expr), key->is_descending, key->nulls_first});
    }
    if (keys.count == 0) {
        /* Runs on disk are merged by some key. */
        const Expr *constant = expr_boolean(rows->op->query, true);
        LIST_PUSH(rows->op->arena, &keys, {.position = window_add_column(rows, constant)});
    }
    window->ordering = (Ordering){.keys = keys.items, .count = keys.count};
}

static void add_optional(WindowRows *rows, const Expr *first, const Expr *second) {
    const Expr *exprs[] = {first, second};
    for (size_t index = 0; index < COUNT_OF(exprs) && exprs[index] != NULL; index++) {
        window_add_column(rows, exprs[index]);
    }
}

static void plan_frame(Window *window, const WindowFrame *frame) {
    WindowRows *rows = &window->rows;
    Arena *arena = rows->op->arena;
    add_optional(rows, frame->start.key, frame->start.bound);
    add_optional(rows, frame->end.key, frame->end.bound);
    rows->has_peers |= frame->start.kind == EDGE_PEERS || frame->end.kind == EDGE_PEERS;
    LIST_EACH (call, &frame->calls) {
        add_optional(rows, call->value, call->fallback);
        rows->has_peers |= call->function >= WINDOW_RANK && call->function <= WINDOW_CUME_DIST;
        LIST_PUSH(arena, &window->calls, {.frame = frame, .plan = call});
    }
    AggregateCallList by_growth[2] = {0};
    LIST_EACH (call, &frame->aggregates) {
        LIST_PUSH(arena, &by_growth[aggregate_accumulator(&call->signature, false)->grows], *call);
    }
    for (size_t grows = 0; grows < 2; grows++) {
        if (by_growth[grows].count > 0) {
            LIST_PUSH(arena, &window->folds, fold_create(rows, frame, by_growth[grows], grows));
        }
    }
}

static void plan_window(Window *window) {
    Operator *op = window->rows.op;
    plan_ordering(window);
    LIST_EACH (frame, &op->node->window.frames) {
        plan_frame(window, frame);
    }
    const ColumnList *outputs = &op->node->outputs;
    window->sources = ARENA_ARRAY(op->arena, size_t, outputs->count);
    for (size_t index = 0; index < outputs->count; index++) {
        ColumnId column = outputs->items[index];
        bool is_passed = column_position(&operator_child(op, 0)->outputs, column) != NOT_LISTED;
        window->sources[index] =
            is_passed ? window_add_column(&window->rows, operator_column_expr(op, column))
                      : NOT_LISTED;
    }
}

/* Only whole partitions may be dropped early. */
static Hints hints_below(const Operator *op) {
    Hints hints = {0};
    LIST_EACH (filter, &op->hints.filters) {
        if (window_holds_fixed(&op->node->window, operator_column_expr(op, filter->column))) {
            LIST_PUSH(op->arena, &hints.filters, *filter);
        }
    }
    return hints;
}

MUST_CHECK static Status sort_input(Window *window) {
    Operator *op = window->rows.op;
    PlanNode *child = operator_child(op, 0);
    ExprList columns = window->rows.columns;
    Consumer consumer;
    Sort *sort = sort_begin(op, columns, window->ordering, &consumer);
    if (op->node->window.rank_limit > 0) {
        consumer = leaders_consumer(op, columns, window->ordering, window->partition_key_count,
                                    op->node->window.rank_limit, consumer);
    }
    consumer = projector_consumer(projector_create(op, columns, &child->outputs), consumer);
    TRY(operator_run_child(op, child, consumer, hints_below(op)));
    return sort_into_pages(sort, &window->rows.sorted);
}

MUST_CHECK static Status open_state(void *owner, size_t slot, Arena *arena, void *out) {
    (void)slot;
    const Window *window = owner;
    const Operator *op = window->rows.op;
    Budget *budget = op->query->budget;
    WindowState *state = out;
    state->view.rows = &window->rows;
    state->view.own = page_reader_create(arena, budget, &window->rows.sorted);
    state->view.roaming = page_reader_create(arena, budget, &window->rows.sorted);
    state->folders = ARENA_ARRAY(arena, Folder, window->folds.count);
    for (size_t index = 0; index < window->folds.count; index++) {
        folder_open(arena, &window->folds.items[index], &state->folders[index]);
    }
    state->call_scratch = ARENA_ARRAY(arena, Column *, window->calls.count);
    for (size_t index = 0; index < window->calls.count; index++) {
        Layout layout = type_layout(operator_column(op, window->calls.items[index].plan->id)->type);
        state->call_scratch[index] = scratch_columns(arena, budget, (Layout[]){layout, layout}, 2);
    }
    state->view.scratch = scratch_columns(arena, budget, NULL, 1);
    state->scratch = scratch_columns(arena, budget, NULL, op->node->outputs.count);
    state->outputs = ARENA_ARRAY(arena, Vector, op->node->outputs.count);
    state->results = ARENA_ARRAY(arena, Vector, op->node->outputs.count);
    return OK;
}

MUST_CHECK static Status take_page(Window *window, size_t slot, size_t page, WindowState **out) {
    TRY(per_slot_enter(window->slots, slot));
    *out = window->slots->states[slot];
    return page_reader_seek(&(*out)->view.own, page * BATCH_ROWS);
}

/* The first pass. */

/* Sets the flags of the rows that differ from the one before in these keys. */
MUST_CHECK static Status flag_changes(WindowState *state, Ordering keys, uint8_t *flags) {
    const PageReader *own = &state->view.own;
    PageReader *before = &state->view.roaming;
    for (size_t key = 0; key < keys.count; key++) {
        Vector values;
        TRY(vector_gather(&own->columns[keys.keys[key].position], own->rows, own->count,
                          state->view.scratch, &values));
        order_flag_changes(&values, own->count, flags);
    }
    if (own->first > 0 && flags[0] == 0 && keys.count > 0) {
        TRY(page_reader_seek(before, own->first - 1));
        flags[0] =
            ordering_compare(keys, before->columns, page_reader_place(before, own->first - 1),
                             own->columns, own->rows[0]) != 0;
    }
    return OK;
}

MUST_CHECK static Status mark_page(void *context, size_t slot, size_t page) {
    Window *window = context;
    WindowState *state;
    TRY(take_page(window, slot, page, &state));
    uint8_t flags[BATCH_ROWS] = {page == 0};
    Ordering keys = {window->ordering.keys, window->partition_key_count};
    TRY(flag_changes(state, keys, flags));
    marks_set_page(&window->rows.partitions, page, flags);
    if (window->rows.has_peers) {
        keys = (Ordering){keys.keys + keys.count, window->ordering.count - keys.count};
        TRY(flag_changes(state, keys, flags));
        marks_set_page(&window->rows.peers, page, flags);
    }
    const PageReader *own = &state->view.own;
    LIST_EACH (call, &window->calls) {
        if (call->plan->ignores_nulls) {
            const Vector *values = &own->columns[window_column(&window->rows, call->plan->value)];
            for (size_t index = 0; index < own->count; index++) {
                flags[index] = !vector_is_null(values, own->rows[index]);
            }
            marks_set_page(&call->present, page, flags);
        }
    }
    return OK;
}

MUST_CHECK static Status mark_pages(Window *window) {
    WindowRows *rows = &window->rows;
    size_t row_count = rows->sorted.row_count;
    TRY(marks_open(rows->op, row_count, &rows->partitions));
    TRY(marks_open(rows->op, rows->has_peers ? row_count : 0, &rows->peers));
    LIST_EACH (call, &window->calls) {
        TRY(marks_open(rows->op, call->plan->ignores_nulls ? row_count : 0, &call->present));
    }
    TRY(operator_run_tasks(rows->op, NULL, sorted_page_count(&rows->sorted), mark_page, window));
    marks_seal(&rows->partitions);
    marks_seal(&rows->peers);
    LIST_EACH (call, &window->calls) {
        marks_seal(&call->present);
    }
    return OK;
}

/* The second. */

MUST_CHECK static Status sum_up_page(void *context, size_t slot, size_t page) {
    Window *window = context;
    WindowState *state;
    TRY(take_page(window, slot, page, &state));
    for (size_t index = 0; index < window->folds.count; index++) {
        TRY(folder_sum_up_page(&state->folders[index], &state->view.own));
    }
    return OK;
}

MUST_CHECK static Status sum_up_pages(Window *window) {
    bool has_levels = false;
    LIST_EACH (fold, &window->folds) {
        TRY(fold_open_levels(fold));
        has_levels |= fold->levels.count > 0;
    }
    if (has_levels) {
        TRY(operator_run_tasks(window->rows.op, NULL, sorted_page_count(&window->rows.sorted),
                               sum_up_page, window));
    }
    LIST_EACH (fold, &window->folds) {
        TRY(fold_seal_levels(fold));
    }
    return OK;
}

/* The third. Every call is an output, since those that are not have been pruned. */

MUST_CHECK static Status compute_frame(const Window *window, WindowState *state,
                                       const WindowFrame *frame) {
    const ColumnList *outputs = &window->rows.op->node->outputs;
    TRY(window_find_frames(&state->view, frame));
    for (size_t index = 0; index < window->calls.count; index++) {
        const Call *call = &window->calls.items[index];
        if (call->frame == frame) {
            TRY(window_compute_call(&state->view, call->plan, &call->present,
                                    state->call_scratch[index],
                                    &state->outputs[column_position(outputs, call->plan->id)]));
        }
    }
    for (size_t index = 0; index < window->folds.count; index++) {
        const Fold *fold = &window->folds.items[index];
        if (fold->frame != frame) {
            continue;
        }
        TRY(folder_compute(&state->folders[index], &state->view, state->results));
        for (size_t call = 0; call < fold->calls.count; call++) {
            state->outputs[column_position(outputs, fold->calls.items[call].id)] =
                state->results[call];
        }
    }
    return OK;
}

MUST_CHECK static Status emit_page(void *context, size_t slot, size_t page) {
    Window *window = context;
    Operator *op = window->rows.op;
    WindowState *state;
    TRY(take_page(window, slot, page, &state));
    PageView *view = &state->view;
    marks_runs(&window->rows.partitions, page, view->partitions.starts, view->partitions.ends);
    if (window->rows.has_peers) {
        marks_runs(&window->rows.peers, page, view->peers.starts, view->peers.ends);
    }
    LIST_EACH (frame, &op->node->window.frames) {
        TRY(compute_frame(window, state, frame));
    }
    for (size_t index = 0; index < op->node->outputs.count; index++) {
        if (window->sources[index] != NOT_LISTED) {
            TRY(vector_gather(&view->own.columns[window->sources[index]], view->own.rows,
                              view->own.count, &state->scratch[index], &state->outputs[index]));
        }
    }
    return operator_emit(op, slot, state->outputs, view->own.count);
}

Status run_window(Operator *op) {
    Window window = {.rows = {.op = op}};
    plan_window(&window);
    TRY(sort_input(&window));
    window.slots = per_slot_create(op, sizeof(WindowState), open_state, &window);
    TRY(mark_pages(&window));
    TRY(sum_up_pages(&window));
    return operator_run_tasks(op, &op->output, sorted_page_count(&window.rows.sorted), emit_page,
                              &window);
}
