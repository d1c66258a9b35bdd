/* Turns batches into the values of some expressions, on any slot. Plain columns cost nothing. */
#pragma once
#include "base/status.h"
#include "exec/flow/operator.h"
#include "expr/expr.h"
#include "vector/vector.h"

#include <stddef.h>

typedef struct Projector Projector;

/* `inputs` names the columns of the batches to come. */
Projector *projector_create(Operator *op, ExprList exprs, const ColumnList *inputs);
Projector *projector_of_columns(Operator *op, const ColumnList *wanted, const ColumnList *inputs);
/* `*out` lasts until the next call with this slot. */
MUST_CHECK Status projector_run(Projector *projector, size_t slot, const Batch *batch, Batch *out);
/* A consumer that projects each batch, and hands it to `target`. */
Consumer projector_consumer(Projector *projector, Consumer target);
