/* The ways in which a JoinTable leads from keys to chains. */
#pragma once
#include "base/status.h"
#include "exec/flow/operator.h"
#include "exec/join/join_table.h"
#include "vector/vector.h"

#include <stddef.h>
#include <stdint.h>

MUST_CHECK Status dense_index_build(Operator *op, JoinTable *table);
size_t dense_index_find(const JoinTable *table, const Batch *probe, uint32_t *rows,
                        uint32_t *heads);

MUST_CHECK Status hash_index_build(Operator *op, JoinTable *table);
size_t hash_index_find(const JoinTable *table, const Batch *probe, uint32_t *rows, uint32_t *heads);

enum {
    RANGE_INDEX_ROWS_MIN = 4
};

typedef struct RangeIndex RangeIndex;

MUST_CHECK Status range_index_build(Operator *op, JoinTable *table);
size_t range_index_find(const JoinTable *table, const Batch *probe, uint32_t *rows, uint32_t *heads,
                        uint32_t *stops);

/* Room for `count` row numbers, which lasts as long as the operator. */
MUST_CHECK Status join_allocate_rows(Operator *op, size_t count, uint32_t **out);
