/* What operators have in common. An operator is a function that runs on the query's thread: it runs
 * each child into a consumer of its own, and pushes its rows into the consumer that it was given.
 * So a pipeline is a chain of consumers, driven by the source at its bottom on several slots at
 * once, and the order of pipelines is the order of the calls. */
#pragma once
#include "base/arena.h"
#include "base/pool.h"
#include "base/query.h"
#include "base/status.h"
#include "exec/flow/hints.h"
#include "exec/flow/outbox.h"
#include "expr/expr.h"
#include "plan/plan.h"
#include "types/type.h"
#include "vector/vector.h"

#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct Operator;

typedef struct Operator Operator;

typedef struct SharedRows {
    struct Spool *spool; /* NULL until the subplan has run. */
    Arena *arena;        /* Holds it, if it lasts for only one round of a recursion. */
} SharedRows;

typedef struct Execution {
    Plan *plan;
    size_t slot_count;
    bool is_profiled;
    MUST_CHECK Status (*run)(Operator *op); /* Picks the function for the node's kind. */
    Arena *arena;                           /* For what outlives an operator. */
    SharedRows *shared;                     /* For each shared subplan. */
    /* For each slot, the place of its next row in the order of the source. A scan whose rows have
     * an order sets it for each morsel, so that the later of two writes to a key can win. */
    uint64_t *arrivals;
} Execution;

/* Takes a batch that is not empty. Calls with one slot never overlap. */
typedef Status Consume(void *context, size_t slot, const Batch *batch);

typedef struct Consumer {
    MUST_CHECK Consume *consume;
    void *context;
    const atomic_bool *is_satisfied; /* Optional. Once it is set, more rows would be ignored. */
    Outbox *outbox;                  /* Set if the pipeline ends at the client. */
} Consumer;

struct Operator {
    Execution *execution;
    Query *query;
    PlanNode *node;
    Arena *arena; /* Destroyed when the operator returns. Not for workers. */
    Consumer output;
    Hints hints;
};

/* `parent` is NULL for the root. */
MUST_CHECK Status execution_run(Execution *execution, PlanNode *parent, PlanNode *node,
                                Consumer consumer, Hints hints);

MUST_CHECK static inline Status operator_run_child(Operator *op, PlanNode *child, Consumer consumer,
                                                   Hints hints) {
    return execution_run(op->execution, op->node, child, consumer, hints);
}

/* A consumer that passes rows on to the operator's output as they come. */
static inline Consumer operator_relay(const Operator *op, Consume *consume, void *context) {
    Consumer relay = op->output;
    relay.consume = consume;
    relay.context = context;
    return relay;
}

static inline bool consumer_is_satisfied(const Consumer *consumer) {
    return consumer->is_satisfied != NULL && atomic_load(consumer->is_satisfied);
}

/* Whether a source should end its step early. */
static inline bool consumer_needs_pause(const Consumer *consumer) {
    return consumer_is_satisfied(consumer) ||
           (consumer->outbox != NULL && outbox_is_congested(consumer->outbox));
}

/* Pushes a vector for each of the node's outputs. */
MUST_CHECK static inline Status operator_emit(Operator *op, size_t slot, const Vector *columns,
                                              size_t row_count) {
    Batch batch = {
        .columns = columns, .column_count = op->node->outputs.count, .row_count = row_count};
    return row_count == 0 ? OK : op->output.consume(op->output.context, slot, &batch);
}

/* Steps a source that feeds `consumer`, until it ends or the consumer is satisfied. */
MUST_CHECK Status operator_run_source(Operator *op, const Consumer *consumer, PoolJob source);

typedef Status Task(void *context, size_t slot, size_t index);

/* A source made of `task_count` pieces. `consumer` is NULL if they feed none. */
MUST_CHECK Status operator_run_tasks(Operator *op, const Consumer *consumer, size_t task_count,
                                     Task *task, void *context);

/* Whether to write `held_bytes` to disk rather than go on to take `wanted_bytes` more. */
bool operator_should_spill(const Operator *op, size_t held_bytes, size_t wanted_bytes);
/* Says something about the run in EXPLAIN ANALYZE. */
PRINTF_LIKE(2) void operator_note(Operator *op, const char *format, ...);

static inline PlanNode *operator_child(const Operator *op, size_t index) {
    return op->node->children.items[index];
}

static inline const PlanColumn *operator_column(const Operator *op, ColumnId column) {
    return &op->execution->plan->columns.items[column];
}

const Expr *operator_column_expr(const Operator *op, ColumnId column);
const Layout *operator_layouts(const Operator *op, const ColumnList *columns);
