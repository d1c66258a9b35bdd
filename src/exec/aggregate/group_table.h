/* A hash table of groups. Rows lie side by side in the order they came. A slot is 32 bits: the
 * number of a row in as many as the table's size needs, and bits of its hash in the rest. */
#pragma once
#include "base/arena.h"
#include "base/budget.h"
#include "base/buffer.h"
#include "base/status.h"
#include "exec/aggregate/group_row.h"
#include "exec/aggregate/key_layout.h"
#include "vector/string_heap.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef struct GroupTable {
    const GroupRow *shape;
    size_t count;
    Buffer rows;
    Buffer slots;
    StringHeap heap;
    bool borrows_strings; /* They outlive the table, so it need not copy them. */
} GroupTable;

GroupTable *group_table_create(Arena *arena, Budget *budget, const GroupRow *shape);
/* Empties it, and sizes its slots for `expected_count` groups. */
MUST_CHECK Status group_table_reset(GroupTable *table, size_t expected_count);
void group_table_free(GroupTable *table);
/* Gives the number of each key's group, adding those that are new. Rows may move. */
MUST_CHECK Status group_table_find(GroupTable *table, KeyRows keys, const uint64_t *hashes,
                                   uint32_t *numbers);
void group_table_address(const GroupTable *table, const uint32_t *numbers, size_t count,
                         uint8_t **out);
/* Adds whole rows of the same shape, at most BATCH_ROWS of them, to their groups. */
MUST_CHECK Status group_table_merge(GroupTable *table, KeyRows rows);
/* At most BATCH_ROWS rows, from number `first` on. */
KeyRows group_table_rows(const GroupTable *table, size_t first);
size_t group_table_used_bytes(const GroupTable *table);
