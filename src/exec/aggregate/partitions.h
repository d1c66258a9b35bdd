/* One slot's group rows, dealt out by the top bits of their hashes so that each partition can be
 * merged by itself, in cache. A key may be there many times. They lie in memory or on disk. */
#pragma once
#include "base/arena.h"
#include "base/budget.h"
#include "base/buffer.h"
#include "base/status.h"
#include "exec/aggregate/group_row.h"
#include "exec/aggregate/group_table.h"
#include "exec/aggregate/key_layout.h"
#include "exec/rows/spill_file.h"
#include "vector/string_heap.h"

#include <stddef.h>
#include <stdint.h>

enum {
    PARTITION_BITS = 8,
    PARTITION_COUNT = 1 << PARTITION_BITS,
};

typedef struct Partitions Partitions;

/* Takes about `least_bytes` as soon as every partition has a row. */
Partitions *partitions_create(Arena *arena, Budget *budget, const GroupRow *shape, SpillFile *file,
                              size_t least_bytes);
/* Where the strings of the rows that are added must lie. */
StringHeap *partitions_heap(Partitions *partitions);
MUST_CHECK Status partitions_add(Partitions *partitions, KeyRows rows, const uint64_t *hashes);
size_t partitions_memory_bytes(const Partitions *partitions);
/* Moves every row to disk. */
MUST_CHECK Status partitions_spill(Partitions *partitions);
size_t partitions_row_count(const Partitions *partitions, size_t partition);
/* The table may borrow strings unless something has been spilled. */
MUST_CHECK Status partitions_merge(const Partitions *partitions, size_t partition, Buffer *scratch,
                                   GroupTable *table);
