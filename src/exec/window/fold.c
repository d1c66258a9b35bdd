#include "exec/window/fold.h"

#include "base/arena.h"
#include "base/budget.h"
#include "base/buffer.h"
#include "base/query.h"
#include "base/status.h"
#include "exec/aggregate/group_row.h"
#include "exec/aggregate/key_layout.h"
#include "exec/flow/operator.h"
#include "exec/flow/scratch.h"
#include "exec/sort/pages.h"
#include "exec/window/marks.h"
#include "exec/window/view.h"
#include "expr/expr.h"
#include "function/aggregate.h"
#include "plan/plan.h"
#include "types/type.h"
#include "vector/column.h"
#include "vector/string_heap.h"
#include "vector/vector.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

Fold fold_create(WindowRows *rows, const WindowFrame *frame, AggregateCallList calls, bool grows) {
    /* A frame is like the one group of an aggregate with no keys, in that it may be empty. */
    PlanNode total = {.kind = PLAN_AGGREGATE,
                      .children = rows->op->node->children,
                      .aggregate = {.calls = calls}};
    Operator op = *rows->op;
    op.node = &total;
    Fold fold = {.rows = rows,
                 .frame = frame,
                 .calls = calls,
                 .grows = grows,
                 .shape = group_row_create(&op)};
    fold.state_bytes = fold.shape.word_count * sizeof(uint64_t);
    fold.columns = ARENA_ARRAY(op.arena, size_t, fold.shape.inputs.count);
    for (size_t index = 0; index < fold.shape.inputs.count; index++) {
        fold.columns[index] = window_add_column(rows, fold.shape.inputs.items[index]);
    }
    return fold;
}

Status fold_open_levels(Fold *fold) {
    const WindowFrame *frame = fold->frame;
    if (fold->grows || (frame->start.kind == EDGE_ROWS && frame->end.kind == EDGE_ROWS &&
                        frame->end.distance - frame->start.distance < BATCH_ROWS)) {
        return OK;
    }
    Operator *op = fold->rows->op;
    for (size_t count = fold->rows->sorted.row_count / BATCH_ROWS; count > 0; count /= 2) {
        Buffer *level = scratch_buffer(op->arena, op->query->budget);
        TRY(buffer_fill_zeros(level, count * fold->state_bytes));
        LIST_PUSH(op->arena, &fold->levels, level->data);
    }
    return OK;
}

/* The state for the 2^level pages from `page` on. */
static uint8_t *level_state(const Fold *fold, size_t level, size_t page) {
    return fold->levels.items[level] + ((page >> level) * fold->state_bytes);
}

static bool is_within_partition(const Fold *fold, size_t page, size_t page_count) {
    const Marks *partitions = &fold->rows->partitions;
    size_t end = (page + page_count) * BATCH_ROWS;
    return end <= partitions->row_count &&
           marks_before(partitions, (page * BATCH_ROWS) + 1) == marks_before(partitions, end);
}

static KeyRows states_at(const Fold *fold, uint8_t *first, size_t count) {
    return (KeyRows){.words = (uint64_t *)first, .stride = fold->shape.word_count, .count = count};
}

Status fold_combine(const Fold *fold, uint8_t *state, uint8_t *later, StringHeap *heap) {
    return group_row_combine(&fold->shape, states_at(fold, later, 1), &state, heap);
}

Status fold_seal_levels(const Fold *fold) {
    for (size_t level = 1; level < fold->levels.count; level++) {
        size_t half = (size_t)1 << (level - 1);
        for (size_t page = 0; page < fold->rows->partitions.page_count; page += 2 * half) {
            if (is_within_partition(fold, page, 2 * half)) {
                uint8_t *state = level_state(fold, level, page);
                TRY(fold_combine(fold, state, level_state(fold, level - 1, page), NULL));
                TRY(fold_combine(fold, state, level_state(fold, level - 1, page + half), NULL));
            }
        }
    }
    return OK;
}

static void release_heaps(void *object) {
    Folder *folder = object;
    string_heap_free(&folder->heap);
    string_heap_free(&folder->level_heap);
}

void folder_open(Arena *arena, const Fold *fold, Folder *out) {
    Budget *budget = fold->rows->op->query->budget;
    size_t input_count = fold->shape.inputs.count;
    Layout *layouts = ARENA_ARRAY(arena, Layout, fold->calls.count);
    for (size_t index = 0; index < fold->calls.count; index++) {
        layouts[index] = type_layout(fold->calls.items[index].signature.result);
    }
    *out = (Folder){.fold = fold,
                    .inputs = ARENA_ARRAY(arena, Vector, input_count),
                    .scratch =
                        scratch_columns(arena, budget, NULL, input_count + UPDATE_SCRATCH_COLUMNS),
                    .leaves = scratch_buffer(arena, budget),
                    .totals = scratch_buffer(arena, budget),
                    .heap = {.budget = budget},
                    .level_heap = {.budget = budget},
                    .finished = scratch_columns(arena, budget, layouts, fold->calls.count),
                    .gathered = scratch_columns(arena, budget, layouts, fold->calls.count),
                    .spread = scratch_columns(arena, budget, NULL, fold->calls.count)};
    arena_defer(arena, release_heaps, out);
}

/* Rows of one page, which go to one state if the shape has no keys. */
typedef struct Update {
    const GroupRow *shape;
    size_t first;
    size_t count;
    uint8_t *const *states;
    StringHeap *heap;
} Update;

MUST_CHECK static Status apply(Folder *folder, PageReader *reader, Update update) {
    size_t input_count = update.shape->inputs.count;
    TRY(page_reader_seek(reader, update.first));
    for (size_t index = 0; index < input_count; index++) {
        TRY(vector_gather(&reader->columns[folder->fold->columns[index]],
                          reader->rows + (update.first - reader->first), update.count,
                          &folder->scratch[index], &folder->inputs[index]));
    }
    Batch inputs = {
        .columns = folder->inputs, .column_count = input_count, .row_count = update.count};
    return group_row_update(update.shape, &inputs, update.states, update.heap,
                            folder->scratch + input_count);
}

Status folder_sum_up_page(Folder *folder, PageReader *reader) {
    const Fold *fold = folder->fold;
    size_t page = reader->first / BATCH_ROWS;
    if (fold->levels.count == 0 || !is_within_partition(fold, page, 1)) {
        return OK;
    }
    uint8_t *state = level_state(fold, 0, page);
    return apply(folder, reader,
                 (Update){&fold->shape, reader->first, BATCH_ROWS, &state, &folder->level_heap});
}

Status folder_scatter(Folder *folder, PageReader *reader, size_t first, size_t count,
                      uint8_t *const *states) {
    /* The frame is the key. */
    GroupRow keyed = folder->fold->shape;
    keyed.keys.field_count = 1;
    return count == 0
               ? OK
               : apply(folder, reader, (Update){&keyed, first, count, states, &folder->heap});
}

Status folder_add_span(Folder *folder, PageReader *reader, size_t start, size_t end,
                       uint8_t *state) {
    const Fold *fold = folder->fold;
    while (start < end) {
        TRY(query_check_cancelled(fold->rows->op->query));
        size_t count = LESSER(end - start, BATCH_ROWS - (start % BATCH_ROWS));
        if (count < BATCH_ROWS || fold->levels.count == 0) {
            TRY(apply(folder, reader, (Update){&fold->shape, start, count, &state, &folder->heap}));
        } else {
            size_t level = 0;
            for (; start % (2 * count) == 0 && 2 * count <= end - start; count *= 2) {
                level++;
            }
            TRY(fold_combine(fold, state, level_state(fold, level, start / BATCH_ROWS),
                             &folder->heap));
        }
        start += count;
    }
    return OK;
}

Status folder_finish(Folder *folder, size_t count) {
    const Fold *fold = folder->fold;
    for (size_t index = 0; index < fold->calls.count; index++) {
        const StateField *state = &fold->shape.states.items[fold->shape.state_of_call[index]];
        TRY(group_row_finish(state, &fold->calls.items[index].signature,
                             states_at(fold, folder->totals->data, count),
                             &folder->finished[index]));
    }
    return OK;
}
