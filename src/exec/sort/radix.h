/* Sorts rows in memory. Each key is read as one or more words that compare as it does; rows are
 * sorted on a word by radix, highest bits first, and only those that tie go on to the next. */
#pragma once
#include "base/buffer.h"
#include "base/query.h"
#include "base/status.h"
#include "exec/flow/operator.h"
#include "exec/sort/order.h"
#include "vector/vector.h"

enum {
    RADIX_BYTES_PER_ROW = 24 /* Its working memory, `order` included. */
};

/* Fills `order` with the uint32_t numbers of `rows`, whose vectors are flat. The sort is stable.
 * It runs on the slots of `parallel`, or if that is NULL on this thread, which may be a worker. */
MUST_CHECK Status radix_sort(Query *query, Operator *parallel, Ordering ordering, const Batch *rows,
                             Buffer *order);
