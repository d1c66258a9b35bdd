/* A temporary file of pieces. It is created by the first write and unlinked at once, so nothing is
 * left behind however the process ends. Safe from any thread. */
#pragma once
#include "base/arena.h"
#include "base/buffer.h"
#include "base/bytes.h"
#include "base/query.h"
#include "base/status.h"

#include <stddef.h>
#include <stdint.h>

typedef struct SpillFile SpillFile;

typedef struct Extent {
    uint64_t offset;
    size_t length;
    uint64_t checksum;
} Extent;

SpillFile *spill_file_create(Arena *arena, const Query *query);
uint64_t spill_file_bytes(const SpillFile *spill);
MUST_CHECK Status spill_file_write(SpillFile *spill, Bytes piece, Extent *out);
/* Replaces the contents of `out` with exactly what was written. */
MUST_CHECK Status spill_file_read(SpillFile *spill, Extent extent, Buffer *out);
/* For a piece that only spill_file_read_range() will read. */
MUST_CHECK Status spill_file_append(SpillFile *spill, Bytes piece);
/* Any bytes that have been written, which no checksum covers. Pieces lie one after another. */
MUST_CHECK Status spill_file_read_range(SpillFile *spill, uint64_t offset, size_t length,
                                        void *out);
