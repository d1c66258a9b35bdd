/* Finds groups without hashing, where keys have few possible values: small ranges of integers, and
 * the codes of dictionaries. The keys are read as the digits of one code, which indexes an array
 * of group numbers. It sits in front of a GroupTable, which stays the truth. */
#pragma once
#include "base/arena.h"
#include "base/budget.h"
#include "base/status.h"
#include "exec/aggregate/key_layout.h"
#include "vector/vector.h"

#include <stddef.h>
#include <stdint.h>

typedef struct CodeCache CodeCache;

CodeCache *code_cache_create(Arena *arena, Budget *budget, const KeyLayout *layout);
/* Gives the number of each row's group where it is known, and lists the other rows in `missed`.
 * If it is of no use for this batch, `*missed_count` is `row_count` and nothing is listed. */
MUST_CHECK Status code_cache_look_up(CodeCache *cache, const Vector *keys, size_t row_count,
                                     uint32_t *numbers, uint32_t *missed, size_t *missed_count);
/* Remembers `numbers` for the rows that the last call missed. NULL `missed` means all of them. */
void code_cache_learn(CodeCache *cache, const uint32_t *numbers, const uint32_t *missed,
                      size_t missed_count);
/* For when the table has been emptied. */
void code_cache_forget(CodeCache *cache);
