/* Batches that are put aside to be read again, each in memory or in a spill file. Any thread may
 * add to a spool, and once the adding is over any thread may read it. */
#pragma once
#include "base/arena.h"
#include "base/budget.h"
#include "base/buffer.h"
#include "base/status.h"
#include "exec/flow/operator.h"
#include "exec/rows/spill_file.h"
#include "vector/vector.h"

#include <stdbool.h>
#include <stddef.h>

typedef struct Spool Spool;

Spool *spool_create(Arena *arena, Budget *budget, SpillFile *file, size_t column_count);
MUST_CHECK Status spool_add(Spool *spool, const Batch *batch, bool to_disk);
size_t spool_batch_count(const Spool *spool);
size_t spool_row_count(const Spool *spool);
size_t spool_memory_bytes(const Spool *spool);
/* Batches are numbered in the order they were added. `*out` lies in `columns`, and in `scratch` or
 * the spool. */
MUST_CHECK Status spool_read(const Spool *spool, size_t index, Buffer *scratch, Vector *columns,
                             Batch *out);
/* Pushes every batch into `consumer`, in parallel. */
MUST_CHECK Status spool_replay(const Spool *spool, Operator *op, Consumer consumer);
