/* A batch and all its strings in one buffer, so that it can be queued or written to disk. */
#pragma once
#include "base/buffer.h"
#include "base/status.h"
#include "vector/vector.h"

/* Replaces the contents of `block`. */
MUST_CHECK Status block_pack(const Batch *batch, Buffer *block);
/* Repoints the strings of a block whose bytes have moved. */
void block_relink(Buffer *block);
/* A view of the block. `columns` has room for its vectors, which are flat. */
Batch block_batch(const Buffer *block, Vector *columns);
