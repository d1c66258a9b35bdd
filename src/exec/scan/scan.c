/* The one scan operator, over any connector. Outputs are decoded last, for the wanted rows only. */
#include "base/arena.h"
#include "base/pool.h"
#include "base/query.h"
#include "base/status.h"
#include "connector/connector.h"
#include "exec/flow/hints.h"
#include "exec/flow/operator.h"
#include "exec/flow/per_slot.h"
#include "exec/flow/scratch.h"
#include "exec/operators.h"
#include "exec/scan/sieve.h"
#include "expr/expr.h"
#include "plan/plan.h"
#include "types/type.h"
#include "vector/column.h"
#include "vector/vector.h"

#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef struct ScanOperator {
    Operator *op;
    const Connector *connector;
    Scan *scan;
    ColumnList columns;
    const Layout *layouts;
    size_t *output_columns; /* Indexes into `columns`. */
    Passes *passes;
    PerSlot *slots;
    uint64_t first_arrival; /* Above those of all rows of earlier scans. */
} ScanOperator;

typedef struct ScanState {
    ScanReader reader;
    Sieve *sieve;
    Vector *outputs;
    bool is_in_morsel;
} ScanState;

static void close_reader(void *object) {
    ScanReader *reader = object;
    reader->connector->close_cursor(reader->cursor);
}

MUST_CHECK static Status open_state(void *owner, size_t slot, Arena *arena, void *out) {
    ScanOperator *scan = owner;
    ScanState *state = out;
    state->reader = (ScanReader){.connector = scan->connector,
                                 .scratch = scratch_columns(arena, scan->op->query->budget,
                                                            scan->layouts, scan->columns.count)};
    TRY(scan->connector->open_cursor(scan->scan, slot, &state->reader.cursor));
    arena_defer(arena, close_reader, &state->reader);
    state->sieve = sieve_create(arena, scan->passes, state->reader);
    state->outputs = ARENA_ARRAY(arena, Vector, scan->op->node->outputs.count);
    return OK;
}

MUST_CHECK static Status emit_rows(ScanOperator *scan, ScanState *state, size_t slot, RowSet rows) {
    TRY(query_check_cancelled(scan->op->query));
    const ScanReader *reader = &state->reader;
    for (size_t index = 0; index < scan->op->node->outputs.count; index++) {
        size_t column = scan->output_columns[index];
        TRY(reader->connector->read(reader->cursor, column, rows, &reader->scratch[column],
                                    &state->outputs[index]));
    }
    return operator_emit(scan->op, slot, state->outputs, rows.count);
}

MUST_CHECK static Status step_scan(void *context, size_t slot, StepOutcome *outcome) {
    ScanOperator *scan = context;
    TRY(per_slot_enter(scan->slots, slot));
    ScanState *state = scan->slots->states[slot];
    if (!state->is_in_morsel) {
        MorselState morsel = MORSEL_END;
        size_t row_count = 0;
        TRY(scan->connector->next(state->reader.cursor, &morsel, &row_count));
        if (morsel != MORSEL_READY) {
            *outcome = morsel == MORSEL_END ? STEP_DONE : STEP_BLOCKED;
            return OK;
        }
        if (scan->connector->place != NULL) {
            scan->op->execution->arrivals[slot] =
                scan->first_arrival + scan->connector->place(state->reader.cursor);
        }
        atomic_fetch_add_explicit(&scan->op->query->scanned_rows, row_count, memory_order_relaxed);
        TRY(sieve_start(state->sieve, row_count));
    }
    do {
        RowSet rows;
        TRY(sieve_next(state->sieve, &rows));
        state->is_in_morsel = rows.count > 0;
        if (state->is_in_morsel) {
            TRY(emit_rows(scan, state, slot, rows));
        }
    } while (state->is_in_morsel && !consumer_needs_pause(&scan->op->output));
    return OK;
}

/* The connector may keep the request until the query ends. */
static const ScanRequest *make_request(const Operator *op) {
    const ScanPlan *plan = &op->node->scan;
    size_t *positions = ARENA_ARRAY(op->query->arena, size_t, plan->columns.count);
    ColumnId *ids = ARENA_ARRAY(op->query->arena, ColumnId, plan->columns.count);
    for (size_t index = 0; index < plan->columns.count; index++) {
        ids[index] = plan->columns.items[index].id;
        positions[index] = plan->columns.items[index].position;
    }
    ScanRequest request = {.relation = plan->relation,
                           .columns = positions,
                           .column_ids = ids,
                           .filters = plan->filters,
                           .column_count = plan->columns.count,
                           .slot_count = op->execution->slot_count,
                           .prefers_last_first = hints_favour_last_rows(&op->hints)};
    return arena_copy(op->query->arena, &request, sizeof request);
}

Status run_scan(Operator *op) {
    const ColumnList *outputs = &op->node->outputs;
    ScanOperator scan = {.op = op,
                         .connector = op->node->scan.relation->connector,
                         .output_columns = ARENA_ARRAY(op->arena, size_t, outputs->count)};
    LIST_EACH (column, &op->node->scan.columns) {
        LIST_PUSH(op->arena, &scan.columns, column->id);
    }
    for (size_t index = 0; index < outputs->count; index++) {
        scan.output_columns[index] = column_position(&scan.columns, outputs->items[index]);
    }
    for (size_t slot = 0; slot < op->execution->slot_count; slot++) {
        scan.first_arrival = GREATER(scan.first_arrival, op->execution->arrivals[slot]);
    }
    scan.layouts = operator_layouts(op, &scan.columns);
    TRY(passes_create(op, &scan.columns, &scan.passes));
    PoolJob source = {.step = step_scan, .context = &scan};
    TRY(scan.connector->open(op->query, make_request(op), &scan.scan, &source.slot_count));
    scan.slots = per_slot_create(op, sizeof(ScanState), open_state, &scan);
    return operator_run_source(op, &op->output, source);
}
