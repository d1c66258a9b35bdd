/* The only evaluator: runs expressions over batches. One thread uses an evaluator at a time, and it
 * owns its scratch space, so each slot of a pipeline opens its own. Equal subexpressions are
 * computed once, and one that reads a single dictionary column is computed once for each entry. */
#pragma once
#include "base/query.h"
#include "base/status.h"
#include "expr/expr.h"
#include "vector/vector.h"

#include <stddef.h>
#include <stdint.h>

typedef struct Evaluator Evaluator;

/* `inputs` names the columns of the batches to come, in order. Does not touch the query's arena, so
 * a worker may call it. */
MUST_CHECK Status evaluator_open(const Query *query, const Expr *const *exprs, size_t expr_count,
                                 const ColumnList *inputs, Evaluator **out);
/* Accepts NULL. */
void evaluator_close(Evaluator *evaluator);
/* Gives a vector, of any form, for each expression. They may borrow from `batch`, and last until
 * the next call. `batch` has between 1 and BATCH_ROWS rows. */
MUST_CHECK Status evaluator_run(Evaluator *evaluator, const Batch *batch, Vector *results);
/* Lists the rows for which the first expression is true. `selection` has room for
 * BATCH_ROWS + SELECTION_SLACK entries. */
MUST_CHECK Status evaluator_select(Evaluator *evaluator, const Batch *batch, uint32_t *selection,
                                   size_t *selected_count);
