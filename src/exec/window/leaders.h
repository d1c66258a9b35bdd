/* Where only the first few rows of each partition are wanted, drops most others before they are
 * sorted. Each slot remembers the best order prefixes that it has seen in as many partitions as fit
 * in a small table; a row that is worse than enough of them cannot be wanted. */
#pragma once
#include "exec/flow/operator.h"
#include "exec/sort/order.h"
#include "expr/expr.h"

#include <stddef.h>

/* `ordering` has the partition keys, then at least one more, among `columns`. Passes on to `next` a
 * subset of the rows that holds all with a rank of at most `wanted_count`. */
Consumer leaders_consumer(Operator *op, ExprList columns, Ordering ordering,
                          size_t partition_key_count, size_t wanted_count, Consumer next);
