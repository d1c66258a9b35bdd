/* SHOW and DESC. */
#pragma once

MUST_CHECK Status plan_show(Statement *statement, Plan **out);
MUST_CHECK Status run_show(Statement *statement);
