/* SHOW and DESC. */
#pragma once
#include "base/status.h"
#include "engine/statement/statement.h"
#include "plan/plan.h"

MUST_CHECK Status plan_show(Statement *statement, Plan **out);
MUST_CHECK Status run_show(Statement *statement);
