/* Deals the rows of one side of a join out to spools on disk, by the hash of their keys. */
#pragma once
#include "base/status.h"
#include "exec/flow/operator.h"
#include "exec/join/shape.h"
#include "exec/rows/spill_file.h"
#include "exec/rows/spool.h"
#include "vector/vector.h"

#include <stddef.h>

enum {
    SPLIT_BITS = 5,
    SPLIT_COUNT = 1 << SPLIT_BITS,
};

typedef struct Splitter Splitter;

/* Each `level` splits in a way of its own. */
Splitter *splitter_create(Operator *op, const JoinSide *side, size_t key_count, unsigned level,
                          SpillFile *file);
/* A Consume, for batches of the side. */
MUST_CHECK Status splitter_add(void *context, size_t slot, const Batch *batch);
/* Writes out what the slots still hold. */
MUST_CHECK Status splitter_finish(Splitter *splitter);
const Spool *splitter_part(const Splitter *splitter, size_t part);
