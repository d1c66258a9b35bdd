/* Runs a plan as push-based pipelines, on the calling thread and the query's pool. */
#pragma once
#include "base/status.h"
#include "plan/plan.h"
#include "vector/vector.h"

#include <stdbool.h>
#include <stddef.h>

typedef struct ExecuteOptions {
    /* Takes batches of the plan's result columns, only ever on the calling thread, so it may wait
     * for a client. NULL discards them. */
    MUST_CHECK Status (*deliver)(void *context, const Batch *batch);
    void *context;
    bool profile; /* Fill in each node's NodeProfile. */
} ExecuteOptions;

MUST_CHECK Status execute_plan(Plan *plan, const ExecuteOptions *options);
/* A guess at the memory that the plan would take if it never spilled. */
size_t execute_estimate_bytes(const Plan *plan);
