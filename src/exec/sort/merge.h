/* Merges sorted runs that have been spilled. */
#pragma once
#include "base/status.h"
#include "exec/flow/operator.h"
#include "exec/rows/spool.h"
#include "exec/sort/order.h"
#include "types/type.h"

#include <stddef.h>
#include <stdint.h>

typedef struct Runs {
    Spool **spools;
    size_t count;
    const Layout *layouts;
    size_t column_count;
    Ordering ordering;
} Runs;

/* Pushes the first `limit` rows to `consumer`, in order, on slot 0. Takes one batch of memory for
 * each run. */
MUST_CHECK Status runs_merge(Operator *op, const Runs *runs, uint64_t limit, Consumer consumer);
