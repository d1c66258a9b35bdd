/* WITH RECURSIVE. Each round's rows are passed on as they come, and kept for the next to read. */
#include "base/arena.h"
#include "base/query.h"
#include "base/settings.h"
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

#include <inttypes.h>
#include <stdbool.h>
#include <stddef.h>

typedef struct RecursionRows {
    Spool *last_round;
    Spool *all_rounds; /* Up to the last, if the table keeps them. */
} RecursionRows;

typedef struct Recursion {
    Operator *op;
    const RecursionPlan *plan;
    RecursionRows rows;
    Arena *last_arena;             /* Holds the last round. */
    LIST(SharedRows *) dependents; /* The shared subplans that differ from round to round. */
    Consumer output;
} Recursion;

typedef struct Keeper {
    Operator *op;
    Spool *spool;
    const Consumer *next; /* Or NULL. */
} Keeper;

MUST_CHECK static Status keep_batch(void *context, size_t slot, const Batch *batch) {
    const Keeper *keeper = context;
    size_t held_bytes = spool_memory_bytes(keeper->spool);
    TRY(spool_add(keeper->spool, batch,
                  operator_should_spill(keeper->op, held_bytes + 1, held_bytes)));
    return keeper->next != NULL ? keeper->next->consume(keeper->next->context, slot, batch) : OK;
}

typedef enum Dependence {
    DEPENDENCE_UNKNOWN,
    DEPENDENCE_NONE,
    DEPENDENCE_FOUND,
} Dependence;

/* Whether the node reads the working table. `known` has an entry for each shared subplan. */
static bool find_dependents(Recursion *recursion, const PlanNode *node, Dependence *known) {
    if (node->kind == PLAN_SHARED) {
        const SharedSubplan *subplan = node->shared.subplan;
        if (known[subplan->number] == DEPENDENCE_UNKNOWN) {
            bool depends = find_dependents(recursion, subplan->root, known);
            known[subplan->number] = depends ? DEPENDENCE_FOUND : DEPENDENCE_NONE;
            if (depends) {
                LIST_PUSH(recursion->op->arena, &recursion->dependents,
                          &recursion->op->execution->shared[subplan->number]);
            }
        }
        return known[subplan->number] == DEPENDENCE_FOUND;
    }
    bool depends =
        node->kind == PLAN_WORKING_TABLE && node->working.table == recursion->plan->table;
    LIST_EACH (child, &node->children) {
        depends |= find_dependents(recursion, *child, known);
    }
    return depends;
}

static Spool *new_spool(const Recursion *recursion, Arena *arena) {
    Query *query = recursion->op->query;
    return spool_create(arena, query->budget, spill_file_create(arena, query),
                        recursion->plan->columns.count);
}

static void reset_dependents(const Recursion *recursion, Arena *arena) {
    LIST_EACH (rows, &recursion->dependents) {
        **rows = (SharedRows){.arena = arena};
    }
}

/* Runs a child, whose rows become the last round. */
MUST_CHECK static Status run_round(Recursion *recursion, size_t part) {
    Operator round = *recursion->op;
    CLEANUP(arena_cleanup) Arena *scratch = arena_create(round.query->budget);
    CLEANUP(arena_cleanup) Arena *arena = arena_create(round.query->budget);
    round.arena = scratch;
    PlanNode *child = operator_child(&round, part);
    Keeper keeper = {
        .op = &round, .spool = new_spool(recursion, arena), .next = &recursion->output};
    Projector *projector =
        projector_of_columns(&round, &recursion->plan->sources[part], &child->outputs);
    Consumer consumer = projector_consumer(projector, operator_relay(&round, keep_batch, &keeper));
    reset_dependents(recursion, scratch);
    Status status = operator_run_child(&round, child, consumer, (Hints){0});
    reset_dependents(recursion, NULL);
    TRY(status);
    if (recursion->rows.all_rounds != NULL) {
        Keeper archivist = {.op = &round, .spool = recursion->rows.all_rounds};
        TRY(spool_replay(keeper.spool, &round,
                         (Consumer){.consume = keep_batch, .context = &archivist}));
    }
    Arena *stale = recursion->last_arena;
    recursion->last_arena = arena;
    recursion->rows.last_round = keeper.spool;
    arena = stale;
    return OK;
}

MUST_CHECK static Status run_rounds(Recursion *recursion) {
    Operator *op = recursion->op;
    int64_t most_rounds = op->query->settings->cte_max_recursion_depth;
    TRY(run_round(recursion, 0));
    int64_t depth = 0;
    for (; spool_row_count(recursion->rows.last_round) > 0 && !consumer_is_satisfied(&op->output);
         depth++) {
        if (depth > most_rounds) {
            return fail(ER_STACK_OVERRUN,
                        "The recursive query '%s' still gives rows after %" PRId64
                        " rounds; see cte_max_recursion_depth",
                        recursion->plan->table->name, most_rounds);
        }
        TRY(run_round(recursion, 1));
    }
    operator_note(op, "%" PRId64 " rounds", depth);
    return OK;
}

Status run_recursion(Operator *op) {
    const RecursionPlan *plan = &op->node->recursion;
    Recursion recursion = {.op = op, .plan = plan};
    recursion.output = projector_consumer(
        projector_of_columns(op, &op->node->outputs, &plan->columns), op->output);
    recursion.rows.all_rounds =
        plan->table->keeps_all_rounds ? new_spool(&recursion, op->arena) : NULL;
    find_dependents(&recursion, operator_child(op, 1),
                    ARENA_ARRAY(op->arena, Dependence, op->execution->plan->shared_count));
    plan->table->rows = &recursion.rows;
    Status status = run_rounds(&recursion);
    plan->table->rows = NULL;
    arena_destroy(recursion.last_arena);
    return status;
}

Status run_working_table(Operator *op) {
    const WorkingTablePlan *plan = &op->node->working;
    const RecursionRows *rows = plan->table->rows;
    Projector *projector = projector_of_columns(op, &op->node->outputs, &plan->columns);
    return spool_replay(plan->reads_all_rounds ? rows->all_rounds : rows->last_round, op,
                        projector_consumer(projector, op->output));
}
