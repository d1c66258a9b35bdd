/* Filters and join keys in the terms of zone maps: ranges. */
#pragma once
#include "connector/connector.h"
#include "expr/expr.h"
#include "expr/verdict.h"
#include "kernel/members.h"
#include "types/value.h"

#include <stdbool.h>

/* Whether the values are in `set`. */
Verdict zone_judge_set(const WordSet *set, Bounds bounds);
/* Whether `filter` only tests one column against a range. */
bool filter_as_range(const Expr *filter, RangeTest *out);
