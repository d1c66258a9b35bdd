/* What the bounds of some rows say about a filter, without reading one. */
#pragma once
#include "expr/expr.h"

#include <stdbool.h>

typedef enum Verdict {
    VERDICT_NEVER,
    VERDICT_MAYBE,
    VERDICT_ALWAYS,
} Verdict;

/* Whether `filter` is true. */
Verdict expr_judge(const Expr *filter, const ColumnFacts *facts);
/* To one that is not NULL. */
bool expr_compares_column_to_constant(const Expr *filter);
