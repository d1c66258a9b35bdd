/* The values of one integer key of a join's build side, in the most exact form that is worth its
 * cost: a bitmap, a bloom filter, or only their range. */
#pragma once
#include "base/status.h"
#include "exec/flow/operator.h"
#include "kernel/members.h"
#include "vector/vector.h"

#include <stdbool.h>
#include <stddef.h>

/* `key` is flat, and of at most 64 bits. */
WordSet key_set_range(const Vector *key, size_t row_count);
/* Gives the key's range its bits, if they are worth it when asked about `probe_rows` rows. They
 * live in the operator's arena. */
MUST_CHECK Status key_set_refine(Operator *op, const Vector *key, size_t row_count,
                                 double probe_rows, bool allows_bloom, WordSet *set);

static inline bool key_set_is_bitmap(const WordSet *set) {
    return set->bits != NULL && set->bloom_shift == 0;
}

static inline size_t key_set_words(const WordSet *bitmap) {
    return (bitmap->span / 64) + 2;
}
