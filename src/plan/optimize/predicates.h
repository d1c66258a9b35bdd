/* Reasoning about conditions, apart from any plan. */
#pragma once
#include "base/status.h"
#include "expr/expr.h"
#include "plan/columns.h"
#include "plan/plan.h"

#include <stdbool.h>

/* Adds the conjuncts of `condition`, having taken out of each OR what all its branches share. */
MUST_CHECK Status predicate_split(const Plan *plan, const Expr *condition, ExprList *conjuncts);
/* Adds what an OR demands of `columns` alone, if each of its branches demands something. */
MUST_CHECK Status predicate_add_implied(const Plan *plan, const Expr *conjunct, ColumnSet columns,
                                        ExprList *conjuncts);
/* Whether it is certainly NULL, or certainly not true, when all of `columns` are NULL. */
bool predicate_goes_null(const Expr *expr, ColumnSet columns);
bool predicate_rejects_nulls(const Plan *plan, const Expr *condition, ColumnSet columns);
/* The column that `expr` is, perhaps as a wider integer; or NULL. */
const Expr *predicate_bare_column(const Expr *expr);
/* Whether it compares its first operand with constants. */
bool predicate_tests_constants(const Expr *conjunct);
