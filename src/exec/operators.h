/* A function for each kind of plan node. */
#pragma once
#include "base/status.h"
#include "exec/flow/operator.h"

MUST_CHECK Status run_scan(Operator *op);
MUST_CHECK Status run_filter(Operator *op);
MUST_CHECK Status run_project(Operator *op);
MUST_CHECK Status run_join(Operator *op);
MUST_CHECK Status run_aggregate(Operator *op);
MUST_CHECK Status run_window(Operator *op);
MUST_CHECK Status run_explode(Operator *op);
MUST_CHECK Status run_sort(Operator *op);
MUST_CHECK Status run_limit(Operator *op);
MUST_CHECK Status run_union_all(Operator *op);
MUST_CHECK Status run_shared(Operator *op);
MUST_CHECK Status run_recursion(Operator *op);
MUST_CHECK Status run_working_table(Operator *op);
MUST_CHECK Status run_validate(Operator *op);
MUST_CHECK Status run_write(Operator *op);
