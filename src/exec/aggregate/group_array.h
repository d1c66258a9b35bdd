/* Groups that fill a good part of a small range of packed keys need no table: the key is the number
 * of the row. In place of its key, a row holds whether it is in use. */
#pragma once
#include "base/buffer.h"
#include "base/status.h"
#include "exec/aggregate/group_row.h"
#include "exec/aggregate/group_table.h"
#include "exec/aggregate/key_layout.h"
#include "vector/column.h"
#include "vector/vector.h"

#include <stddef.h>
#include <stdint.h>

/* How many rows an array would have, or zero if it cannot be had in `most_bytes`. */
size_t group_array_length(const GroupRow *shape, size_t most_bytes);
/* Makes `array` hold the table's groups, and frees the table. */
MUST_CHECK Status group_array_adopt(Buffer *array, size_t length, GroupTable *table);
/* Gives the row for each row of keys, and marks it in use. */
MUST_CHECK Status group_array_find(const GroupRow *shape, Buffer *array, const Batch *keys,
                                   Column *scratch, uint8_t **groups);
/* Combines at most BATCH_ROWS rows of all the arrays, from `first` on, and gives those in use as
 * ordinary group rows. They lie in the first array, whose part is used up. */
MUST_CHECK Status group_array_merge(const GroupRow *shape, Buffer *const *arrays,
                                    size_t array_count, size_t first, KeyRows *out);
