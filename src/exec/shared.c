/* A subplan that several nodes read. The first to run computes it into a spool. */
#include "base/arena.h"
#include "base/query.h"
#include "base/status.h"
#include "exec/flow/hints.h"
#include "exec/flow/operator.h"
#include "exec/flow/projector.h"
#include "exec/operators.h"
#include "exec/rows/spill_file.h"
#include "exec/rows/spool.h"
#include "expr/expr.h"
#include "plan/plan.h"
#include "vector/vector.h"

#include <stdbool.h>
#include <stddef.h>

typedef struct Filling {
    Operator *op;
    Spool *spool;
} Filling;

MUST_CHECK static Status keep_batch(void *context, size_t slot, const Batch *batch) {
    (void)slot;
    Filling *filling = context;
    /* It is held until the query ends, so it leaves as much again for everything else. */
    size_t held_bytes = spool_memory_bytes(filling->spool);
    bool to_disk = operator_should_spill(filling->op, held_bytes + 1, held_bytes);
    return spool_add(filling->spool, batch, to_disk);
}

Status run_shared(Operator *op) {
    Execution *execution = op->execution;
    const SharedPlan *shared = &op->node->shared;
    PlanNode *root = shared->subplan->root;
    SharedRows *rows = &execution->shared[shared->subplan->number];
    if (rows->spool == NULL) {
        Arena *arena = rows->arena != NULL ? rows->arena : execution->arena;
        rows->spool = spool_create(arena, op->query->budget, spill_file_create(arena, op->query),
                                   root->outputs.count);
        Filling filling = {.op = op, .spool = rows->spool};
        Consumer consumer = {.consume = keep_batch, .context = &filling};
        TRY(operator_run_child(op, root, consumer, (Hints){0}));
    }
    Projector *projector = projector_of_columns(op, &shared->sources, &root->outputs);
    return spool_replay(rows->spool, op, projector_consumer(projector, op->output));
}
