/* What the bounds of a morsel say about a filter, without reading a row. */
#pragma once
#include "connector/connector.h"
#include "expr/expr.h"
#include "kernel/members.h"
#include "types/value.h"

#include <stdbool.h>

typedef enum Verdict {
    VERDICT_NEVER,
    VERDICT_MAYBE,
    VERDICT_ALWAYS,
} Verdict;

/* Whether `filter` is true. */
Verdict zone_judge(const Expr *filter, const ColumnFacts *facts);
/* Whether the values are in `set`. */
Verdict zone_judge_set(const WordSet *set, Bounds bounds);
/* Whether `filter` only tests one column against a range. */
bool filter_as_range(const Expr *filter, RangeTest *out);
