/* The end of a pipeline that reaches the client. Only slot 0, the query's own thread, delivers
 * rows, because that may wait for the network. Workers queue theirs, and while the queue is long
 * they leave for other jobs. They wait only if a single step overfills it. */
#pragma once
#include "base/arena.h"
#include "base/budget.h"
#include "base/pool.h"
#include "base/status.h"
#include "exec/execute.h"
#include "vector/vector.h"

#include <stdbool.h>
#include <stddef.h>

typedef struct Outbox Outbox;

/* `options` must outlive the arena. */
Outbox *outbox_create(Arena *arena, Budget *budget, const ExecuteOptions *options,
                      size_t column_count);
MUST_CHECK Status outbox_push(Outbox *outbox, size_t slot, const Batch *batch);
bool outbox_is_congested(const Outbox *outbox);
/* Like pool_run(), for a job that pushes to the outbox. All its rows are delivered on return. */
MUST_CHECK Status outbox_run(Outbox *outbox, Pool *pool, const PoolJob *job);
