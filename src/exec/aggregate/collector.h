/* The first phase of an aggregation, on one slot. Rows go into a table small enough to stay in
 * cache. When that is full it grows, if keys have been repeating, and otherwise is emptied into
 * partitions; if they have hardly repeated at all, rows then skip the table for a while. Keys from
 * a small range move to an array instead. */
#pragma once
#include "base/arena.h"
#include "base/buffer.h"
#include "base/status.h"
#include "exec/aggregate/code_cache.h"
#include "exec/aggregate/front.h"
#include "exec/aggregate/group_row.h"
#include "exec/aggregate/group_table.h"
#include "exec/aggregate/partitions.h"
#include "exec/flow/operator.h"
#include "exec/rows/spill_file.h"
#include "vector/column.h"
#include "vector/vector.h"

#include <stddef.h>

typedef struct Collector {
    Operator *op;
    Arena *arena;
    const GroupRow *shape;
    SpillFile *file;
    Front *front;       /* Or NULL. */
    size_t front_count; /* Groups in the table when it last tightened the front. */
    Vector *front_inputs;
    Column *front_scratch;
    GroupTable *table;
    Partitions *partitions; /* NULL until the table is first emptied. */
    CodeCache *cache;
    size_t array_length; /* If not zero, the table becomes `array` and never partitions. */
    Buffer *array;
    size_t capacity_bytes;
    size_t capacity_bytes_max;
    size_t absorbed_rows;   /* By the table since it was last empty; a run counts as one. */
    size_t skipping_rows;   /* How many more will skip it. */
    size_t runless_batches; /* How many more will be taken to have no runs of equal keys. */
    Buffer *keys;
    Vector *picked_keys;
    Column *key_scratch;
    Column *update_scratch;
} Collector;

/* With no keys, its table has the one group from the start. */
MUST_CHECK Status collector_open(Operator *op, Arena *arena, const GroupRow *shape, SpillFile *file,
                                 Front *front, Collector *out);
/* `inputs` has a vector for each of the shape's inputs. */
MUST_CHECK Status collector_add(Collector *collector, const Batch *inputs);
/* Empties the table into the partitions. */
MUST_CHECK Status collector_flush(Collector *collector);
