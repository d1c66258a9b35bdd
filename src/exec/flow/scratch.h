/* Working space whose life is tied to an arena's. */
#pragma once
#include "base/arena.h"
#include "base/budget.h"
#include "base/buffer.h"
#include "base/query.h"
#include "base/status.h"
#include "expr/evaluator.h"
#include "expr/expr.h"
#include "kernel/select.h"
#include "types/type.h"
#include "vector/column.h"
#include "vector/vector.h"

#include <stddef.h>
#include <stdint.h>

/* Room for the rows of a batch that a kernel picks. */
typedef uint32_t Selection[BATCH_ROWS + SELECTION_SLACK];

Buffer *scratch_buffer(Arena *arena, Budget *budget);
/* `layouts` may be NULL for columns that only vector_gather() and vector_flatten() will use. */
Column *scratch_columns(Arena *arena, Budget *budget, const Layout *layouts, size_t count);
MUST_CHECK Status scratch_evaluator(Arena *arena, Query *query, const Expr *const *exprs,
                                    size_t expr_count, const ColumnList *inputs, Evaluator **out);

/* Picks some columns and some rows out of batches. */
typedef struct Picker {
    size_t count;
    size_t *positions;
    Column *scratch;
    Vector *columns; /* The result. */
} Picker;

/* Those of `wanted` that are not `available` are left for the caller to fill in. */
Picker picker_create(Arena *arena, Budget *budget, const ColumnList *wanted,
                     const ColumnList *available);
/* NULL `rows` takes them as they are. */
MUST_CHECK Status picker_run(Picker *picker, const Vector *source, const uint32_t *rows,
                             size_t row_count);
