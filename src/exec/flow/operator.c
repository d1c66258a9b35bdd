#include "exec/flow/operator.h"

#include "base/arena.h"
#include "base/budget.h"
#include "base/bytes.h"
#include "base/clock.h"
#include "base/log.h"
#include "base/pool.h"
#include "base/query.h"
#include "base/settings.h"
#include "base/status.h"
#include "exec/flow/hints.h"
#include "exec/flow/outbox.h"
#include "expr/expr.h"
#include "plan/plan.h"
#include "types/type.h"
#include "vector/vector.h"

#include <stdarg.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>

enum {
    /* The rest of a limit is for what cannot spill, and for the work of spilling. */
    SPILL_AT_PERCENT = 70,
    /* Whoever holds less than this share of a limit is not the cause of a shortage. */
    SPILL_LEAST_SHARE = 128,
    NOTE_BYTES = 256,
};

/* A node's own time is the time spent inside it, less the time spent in what it calls. */
static void move_time(PlanNode *from, PlanNode *to, int64_t since_ns) {
    int64_t elapsed_ns = clock_now_ns() - since_ns;
    if (from != NULL) {
        __atomic_fetch_sub(&from->profile.time_ns, elapsed_ns, __ATOMIC_RELAXED);
    }
    if (to != NULL) {
        __atomic_fetch_add(&to->profile.time_ns, elapsed_ns, __ATOMIC_RELAXED);
    }
}

typedef struct Meter {
    PlanNode *node;
    PlanNode *parent;
    Consumer consumer;
} Meter;

MUST_CHECK static Status consume_metered(void *context, size_t slot, const Batch *batch) {
    Meter *meter = context;
    __atomic_fetch_add(&meter->node->profile.row_count, batch->row_count, __ATOMIC_RELAXED);
    int64_t started_ns = clock_now_ns();
    Status status = meter->consumer.consume(meter->consumer.context, slot, batch);
    move_time(meter->node, meter->parent, started_ns);
    return status;
}

Status execution_run(Execution *execution, PlanNode *parent, PlanNode *node, Consumer consumer,
                     Hints hints) {
    Query *query = execution->plan->query;
    TRY(query_check(query));
    if (consumer_is_satisfied(&consumer)) {
        return OK;
    }
    CLEANUP(arena_cleanup) Arena *arena = arena_create(query->budget);
    Operator op = {.execution = execution,
                   .query = query,
                   .node = node,
                   .arena = arena,
                   .output = consumer,
                   .hints = hints_rename(arena, hints, &node->outputs, &node->outputs)};
    if (!execution->is_profiled) {
        return execution->run(&op);
    }
    Meter meter = {.node = node, .parent = parent, .consumer = consumer};
    op.output = operator_relay(&op, consume_metered, &meter);
    int64_t started_ns = clock_now_ns();
    Status status = execution->run(&op);
    move_time(parent, node, started_ns);
    return status;
}

typedef struct Pipeline {
    Operator *op;
    const Consumer *consumer;
    PoolJob source;
} Pipeline;

MUST_CHECK static Status step_pipeline(void *context, size_t slot, StepOutcome *outcome) {
    Pipeline *pipeline = context;
    Operator *op = pipeline->op;
    TRY(query_check_cancelled(op->query));
    if (consumer_is_satisfied(pipeline->consumer)) {
        *outcome = STEP_DONE;
        return OK;
    }
    int64_t started_ns = op->execution->is_profiled ? clock_now_ns() : 0;
    Status status = pipeline->source.step(pipeline->source.context, slot, outcome);
    if (op->execution->is_profiled) {
        move_time(NULL, op->node, started_ns);
    }
    return status;
}

Status operator_run_source(Operator *op, const Consumer *consumer, PoolJob source) {
    Pipeline pipeline = {.op = op, .consumer = consumer, .source = source};
    PoolJob job = {.slot_count = LESSER(source.slot_count, op->execution->slot_count),
                   .step = step_pipeline,
                   .context = &pipeline};
    LOG_VERBOSE(LOG_EXEC, VERBOSE_STEPS, "a pipeline starts with %zu slots", job.slot_count);
    int64_t started_ns = op->execution->is_profiled ? clock_now_ns() : 0;
    Status status = consumer->outbox != NULL && job.slot_count > 1
                        ? outbox_run(consumer->outbox, op->query->pool, &job)
                        : pool_run(op->query->pool, &job);
    if (op->execution->is_profiled) {
        move_time(op->node, NULL, started_ns);
    }
    return status;
}

typedef struct TaskSource {
    Task *task;
    void *context;
    size_t count;
    atomic_size_t next;
} TaskSource;

MUST_CHECK static Status step_tasks(void *context, size_t slot, StepOutcome *outcome) {
    TaskSource *tasks = context;
    size_t index = atomic_fetch_add(&tasks->next, 1);
    *outcome = index + 1 < tasks->count ? STEP_MORE : STEP_DONE;
    return index < tasks->count ? tasks->task(tasks->context, slot, index) : OK;
}

Status operator_run_tasks(Operator *op, const Consumer *consumer, size_t task_count, Task *task,
                          void *context) {
    static const Consumer nobody = {0};
    TaskSource tasks = {.task = task, .context = context, .count = task_count};
    PoolJob source = {.slot_count = task_count, .step = step_tasks, .context = &tasks};
    return operator_run_source(op, consumer != NULL ? consumer : &nobody, source);
}

bool operator_should_spill(const Operator *op, size_t held_bytes, size_t wanted_bytes) {
    const Query *query = op->query;
    if (query->settings->force_spill || !query->settings->enable_spill) {
        return query->settings->force_spill && held_bytes > 0;
    }
    for (const Budget *budget = query->budget; budget != NULL; budget = budget->parent) {
        /* A budget that can reclaim is kept full by caches, so its level says nothing. */
        bool counts = budget->limit_bytes != 0 && budget->reclaim == NULL;
        size_t used_bytes = atomic_load_explicit(&budget->used_bytes, memory_order_relaxed);
        if (counts && held_bytes >= budget->limit_bytes / SPILL_LEAST_SHARE &&
            used_bytes + wanted_bytes > budget->limit_bytes / 100 * SPILL_AT_PERCENT) {
            return true;
        }
    }
    return false;
}

void operator_note(Operator *op, const char *format, ...) {
    if (!op->execution->is_profiled) {
        return;
    }
    char note[NOTE_BYTES];
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(note, sizeof note, format, arguments);
    va_end(arguments);
    op->node->profile.detail = arena_text(op->query->arena, bytes_of(note));
}

const Expr *operator_column_expr(const Operator *op, ColumnId column) {
    return expr_column(op->query, column, operator_column(op, column)->type);
}

const Layout *operator_layouts(const Operator *op, const ColumnList *columns) {
    Layout *layouts = ARENA_ARRAY(op->arena, Layout, columns->count);
    for (size_t index = 0; index < columns->count; index++) {
        layouts[index] = type_layout(operator_column(op, columns->items[index])->type);
    }
    return layouts;
}
