#include "exec/flow/scratch.h"

#include "base/arena.h"
#include "base/budget.h"
#include "base/buffer.h"
#include "base/query.h"
#include "base/status.h"
#include "expr/evaluator.h"
#include "expr/expr.h"
#include "types/type.h"
#include "vector/column.h"
#include "vector/vector.h"

#include <stddef.h>
#include <stdint.h>

static void release_buffer(void *object) {
    buffer_free(object);
}

Buffer *scratch_buffer(Arena *arena, Budget *budget) {
    Buffer *buffer = ARENA_NEW(arena, Buffer);
    buffer->budget = budget;
    arena_defer(arena, release_buffer, buffer);
    return buffer;
}

static void release_column(void *object) {
    column_free(object);
}

Column *scratch_columns(Arena *arena, Budget *budget, const Layout *layouts, size_t count) {
    Column *columns = ARENA_ARRAY(arena, Column, count);
    for (size_t index = 0; index < count; index++) {
        columns[index] = column_create(layouts != NULL ? layouts[index] : LAYOUT_I8, budget);
        arena_defer(arena, release_column, &columns[index]);
    }
    return columns;
}

static void release_evaluator(void *object) {
    evaluator_close(object);
}

Status scratch_evaluator(Arena *arena, Query *query, const Expr *const *exprs, size_t expr_count,
                         const ColumnList *inputs, Evaluator **out) {
    TRY(evaluator_open(query, exprs, expr_count, inputs, out));
    arena_defer(arena, release_evaluator, *out);
    return OK;
}

Picker picker_create(Arena *arena, Budget *budget, const ColumnList *wanted,
                     const ColumnList *available) {
    Picker picker = {.count = wanted->count,
                     .positions = ARENA_ARRAY(arena, size_t, wanted->count),
                     .scratch = scratch_columns(arena, budget, NULL, wanted->count),
                     .columns = ARENA_ARRAY(arena, Vector, wanted->count)};
    for (size_t index = 0; index < wanted->count; index++) {
        picker.positions[index] = column_position(available, wanted->items[index]);
    }
    return picker;
}

Status picker_run(Picker *picker, const Vector *source, const uint32_t *rows, size_t row_count) {
    for (size_t index = 0; index < picker->count; index++) {
        size_t position = picker->positions[index];
        if (position == NOT_LISTED) {
            continue;
        }
        picker->columns[index] = source[position];
        if (rows != NULL) {
            TRY(vector_gather(&source[position], rows, row_count, &picker->scratch[index],
                              &picker->columns[index]));
        }
    }
    return OK;
}
