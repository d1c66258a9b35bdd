/* The plan of one split: the user's query, with one more filter on each scan of its table. */
#pragma once
#include "base/status.h"
#include "engine/scan/permit.h"
#include "engine/session.h"
#include "engine/statement/statement.h"
#include "plan/plan.h"

#include <stddef.h>

typedef struct SplitPlanner {
    Statement statement; /* First, as the resolvers of variables take it for their context. */
    const Permit *permit;
    size_t split; /* From 0. */
} SplitPlanner;

/* Parses the permit's query, within the session's current one. */
MUST_CHECK Status split_planner_open(SplitPlanner *planner, Session *session, const Permit *permit);
/* With no cuts, the one split is the whole table. */
MUST_CHECK Status split_plan(SplitPlanner *planner, Plan **out);
