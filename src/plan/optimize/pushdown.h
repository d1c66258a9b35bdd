/* Moving conditions down the plan: the calls between pushdown.c and pushdown_join.c. */
#pragma once
#include "base/status.h"
#include "expr/expr.h"
#include "plan/plan.h"

/* Filters `*node`, to which push_filters() has been applied, as far down as it can. */
MUST_CHECK Status sink_conjuncts(Plan *plan, PlanNode **node, ExprList conjuncts);
/* The same for a join, and conjuncts that are split and not volatile. Adds those that must stay
 * above it to `stuck`. */
MUST_CHECK Status sink_into_join(Plan *plan, PlanNode **node, ExprList conjuncts, ExprList *stuck);
/* Hands a join's own conditions to its children, where its kind allows that. */
MUST_CHECK Status sink_join_conditions(Plan *plan, PlanNode *join);
