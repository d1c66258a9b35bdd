/* The end of every INSERT and load: checks rows against the schema, gathers a segment's worth on
 * each slot, sorts them by the table's key and hands them to the table writer. */
#include "base/arena.h"
#include "base/budget.h"
#include "base/buffer.h"
#include "base/bytes.h"
#include "base/query.h"
#include "base/status.h"
#include "catalog/schema.h"
#include "exec/flow/hints.h"
#include "exec/flow/operator.h"
#include "exec/flow/per_slot.h"
#include "exec/flow/projector.h"
#include "exec/flow/scratch.h"
#include "exec/operators.h"
#include "exec/rows/row_store.h"
#include "exec/sort/order.h"
#include "exec/sort/radix.h"
#include "kernel/select.h"
#include "plan/plan.h"
#include "table/writer.h"
#include "types/string_view.h"
#include "types/type.h"
#include "types/utf8.h"
#include "vector/column.h"
#include "vector/vector.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

enum {
    SEGMENT_ROWS = 1 << 20,
    SEGMENT_BYTES_MAX = 256 << 20,
    /* Leftovers are joined into one segment if they have no more rows than this. */
    JOINED_ROWS_MAX = 1 << 17,
    /* Of the memory limit, for the rows of all slots. Growing and encoding take twice as much. */
    BUFFERED_SHARE = 6,
    QUOTED_BYTES_MAX = 64,
};

typedef struct Write {
    Operator *op;
    WritePlan *plan;
    const Layout *layouts;
    Ordering key;
    size_t segment_bytes;
    PerSlot *slots;
} Write;

typedef struct WriteState {
    RowStore rows;
    Buffer *order;
    Column *cut; /* For each column, its strings once they have been cut. */
    Vector *columns;
    uint8_t is_good[BATCH_ROWS];
    Selection kept;
} WriteState;

MUST_CHECK static Status open_state(void *owner, size_t slot, Arena *arena, void *out) {
    (void)slot;
    Write *write = owner;
    WriteState *state = out;
    Budget *budget = write->op->query->budget;
    size_t column_count = write->plan->schema->column_count;
    state->rows = row_store_create(arena, budget, write->layouts, column_count);
    state->order = scratch_buffer(arena, budget);
    state->cut = scratch_columns(arena, budget, write->layouts, column_count);
    state->columns = ARENA_ARRAY(arena, Vector, column_count);
    return OK;
}

MUST_CHECK static Status check_nulls(const Write *write, const ColumnDef *column,
                                     const Vector *vector, size_t row_count, uint8_t *is_good) {
    for (size_t row = 0; row < row_count; row++) {
        if (vector_is_null(vector, row)) {
            if (!write->plan->policy.drops_bad_rows) {
                return fail(ER_BAD_NULL, "Column '%s' cannot be null", column->name);
            }
            is_good[row] = false;
        }
    }
    return OK;
}

static bool has_long_string(const Vector *vector, size_t row_count, size_t limit_bytes) {
    uint32_t longest = 0;
    for (size_t row = 0; row < row_count; row++) {
        longest = GREATER(longest, vector_string(vector, row)->length);
    }
    return longest > limit_bytes;
}

static StringView cut_string(const StringView *string, size_t limit_bytes) {
    Bytes kept = utf8_cut(string_bytes(string), limit_bytes);
    return string_view(kept.data, kept.length);
}

MUST_CHECK static Status cut_strings(size_t limit_bytes, size_t row_count, Column *scratch,
                                     Vector *vector) {
    TRY(column_prepare(scratch, row_count));
    TRY(column_enable_nulls(scratch));
    StringView *strings = (StringView *)scratch->values.data;
    for (size_t row = 0; row < row_count; row++) {
        strings[row] = cut_string(vector_string(vector, row), limit_bytes);
        scratch->nulls.data[row] = vector_is_null(vector, row);
    }
    scratch->has_nulls = vector->nulls != NULL;
    *vector = column_vector(scratch);
    return OK;
}

MUST_CHECK static Status check_lengths(const Write *write, const ColumnDef *column,
                                       const Vector *vector, size_t row_count, uint8_t *is_good) {
    for (size_t row = 0; row < row_count; row++) {
        const StringView *string = vector_string(vector, row);
        if (string->length <= column->type.length || vector_is_null(vector, row)) {
            continue;
        }
        if (!write->plan->policy.drops_bad_rows) {
            StringView quoted = cut_string(string, QUOTED_BYTES_MAX);
            return fail(ER_DATA_TOO_LONG,
                        "Data too long for column '%s': '%.*s' has %u bytes, and the limit is %u",
                        column->name, (int)quoted.length, (const char *)string_data(&quoted),
                        string->length, column->type.length);
        }
        is_good[row] = false;
    }
    return OK;
}

MUST_CHECK static Status check_column(const Write *write, WriteState *state, size_t index,
                                      size_t row_count) {
    const ColumnDef *column = &write->plan->schema->columns[index];
    Vector *vector = &state->columns[index];
    if (!column->is_nullable && vector->nulls != NULL) {
        TRY(check_nulls(write, column, vector, row_count, state->is_good));
    }
    bool has_length = column->type.id == TYPE_CHAR || column->type.id == TYPE_VARCHAR;
    if (!has_length || !has_long_string(vector, row_count, column->type.length)) {
        return OK;
    }
    if (write->plan->policy.cuts_long_strings) {
        return cut_strings(column->type.length, row_count, &state->cut[index], vector);
    }
    return check_lengths(write, column, vector, row_count, state->is_good);
}

MUST_CHECK static Status write_segment(Write *write, WriteState *state) {
    Batch rows = row_store_batch(&state->rows);
    if (rows.row_count == 0) {
        return OK;
    }
    const uint32_t *order = NULL;
    if (!ordering_holds(write->key, &rows)) {
        TRY(radix_sort(write->op->query, NULL, write->key, &rows, state->order));
        order = (const uint32_t *)state->order->data;
    }
    TRY(table_writer_add(write->plan->writer, &rows, order));
    __atomic_fetch_add(&write->plan->written_rows, rows.row_count, __ATOMIC_RELAXED);
    row_store_clear(&state->rows);
    return OK;
}

MUST_CHECK static Status write_batch(void *context, size_t slot, const Batch *batch) {
    Write *write = context;
    TRY(per_slot_enter(write->slots, slot));
    WriteState *state = write->slots->states[slot];
    memset(state->is_good, true, batch->row_count);
    for (size_t index = 0; index < batch->column_count; index++) {
        state->columns[index] = batch->columns[index];
        TRY(check_column(write, state, index, batch->row_count));
    }
    size_t count =
        select_kernels()->from_bytes(state->is_good, NULL, batch->row_count, state->kept);
    __atomic_fetch_add(&write->plan->dropped_rows, batch->row_count - count, __ATOMIC_RELAXED);
    if (state->rows.row_count + count > SEGMENT_ROWS) {
        TRY(write_segment(write, state));
    }
    TRY(row_store_append(&state->rows, state->columns,
                         count < batch->row_count ? state->kept : NULL, count));
    size_t used_bytes = row_store_used_bytes(&state->rows);
    if (used_bytes >= write->segment_bytes) {
        return write_segment(write, state);
    }
    if (operator_should_spill(write->op, used_bytes, 0)) {
        TRY(write_segment(write, state));
        row_store_free(&state->rows);
    }
    return OK;
}

MUST_CHECK static Status join_small_leftovers(Write *write) {
    WriteState *target = NULL;
    for (size_t slot = 0; slot < write->slots->count; slot++) {
        WriteState *state = write->slots->states[slot];
        if (state == NULL || state->rows.row_count == 0) {
            continue;
        }
        if (target != NULL && target->rows.row_count + state->rows.row_count <= JOINED_ROWS_MAX) {
            TRY(row_store_adopt(write->op, &target->rows, &(RowStore *){&state->rows}, 1));
        } else {
            target = state;
        }
    }
    return OK;
}

MUST_CHECK static Status write_leftover(void *context, size_t slot, size_t index) {
    (void)slot;
    Write *write = context;
    WriteState *state = write->slots->states[index];
    return state != NULL ? write_segment(write, state) : OK;
}

Status run_write(Operator *op) {
    WritePlan *plan = &op->node->write;
    OrderKey *keys = ARENA_ARRAY(op->arena, OrderKey, plan->schema->key_count);
    for (size_t index = 0; index < plan->schema->key_count; index++) {
        keys[index] = (OrderKey){.position = index, .nulls_first = true};
    }
    size_t slot_count = op->execution->slot_count;
    size_t share_bytes = budget_limit(op->query->budget) / BUFFERED_SHARE / slot_count;
    Write write = {.op = op,
                   .plan = plan,
                   .layouts = operator_layouts(op, &plan->sources),
                   .key = {.keys = keys, .count = plan->schema->key_count},
                   .segment_bytes = LESSER(share_bytes, SEGMENT_BYTES_MAX)};
    write.slots = per_slot_create(op, sizeof(WriteState), open_state, &write);
    PlanNode *child = operator_child(op, 0);
    Projector *projector = projector_of_columns(op, &plan->sources, &child->outputs);
    Consumer consumer = {.consume = write_batch, .context = &write};
    TRY(operator_run_child(op, child, projector_consumer(projector, consumer), (Hints){0}));
    TRY(join_small_leftovers(&write));
    TRY(operator_run_tasks(op, NULL, slot_count, write_leftover, &write));
    op->node->profile.row_count = plan->written_rows;
    return OK;
}

Status run_validate(Operator *op) {
    (void)op;
    UNREACHABLE();
}
