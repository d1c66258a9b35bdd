/* For when only a few groups are wanted: the first by one of their keys, or any at all. Groups are
 * ranked by that key's order prefix, or else by their hash. Once some slot has enough groups, the
 * rank of the last is a bound, and rows of a higher rank are dropped. The bound only falls, so a
 * group that is within it at the end has lost no row. */
#pragma once
#include "base/status.h"
#include "exec/aggregate/group_table.h"
#include "exec/aggregate/key_layout.h"
#include "exec/flow/hints.h"
#include "exec/flow/operator.h"
#include "vector/column.h"
#include "vector/vector.h"

#include <stddef.h>
#include <stdint.h>

typedef struct Front Front;

/* NULL if the operator's hints do not allow for one. */
Front *front_create(Operator *op, const KeyLayout *layout);
/* The bound for the scans below, in terms of the aggregate's outputs. It may be none. */
OrderBound front_bound(const Front *front);
/* Lists the rows of `keys` that are within the bound. `words` has room for their encoded form. */
MUST_CHECK Status front_select_inputs(const Front *front, const Vector *keys, KeyRows words,
                                      Column *scratch, uint32_t *rows, size_t *count);
MUST_CHECK Status front_select_groups(const Front *front, KeyRows groups, Column *scratch,
                                      uint32_t *rows, size_t *count);
/* Lowers the bound by the table's groups, if there are many more than `*last_count`. */
MUST_CHECK Status front_tighten(Front *front, const GroupTable *table, Column *scratch,
                                size_t *last_count);
