/* Finds the build rows that have a key. Rows with equal keys are chained, and the table leads to
 * the head of each chain: by position or by rank in a bitmap for one integer key whose values lie
 * close together, and otherwise by hash. With no keys, all rows are one chain. */
#pragma once
#include "base/status.h"
#include "exec/flow/operator.h"
#include "exec/join/shape.h"
#include "kernel/members.h"
#include "vector/vector.h"
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define NO_ROW UINT32_MAX

enum {
    JOIN_TABLE_BYTES_PER_ROW = 24
};

typedef struct JoinTable {
    const JoinShape *shape;
    Batch rows;
    WordSet *sets; /* For each key that is an integer that NULL cannot match. */
    bool *has_set;
    uint32_t *next; /* The next row of each row's chain, or NO_ROW. NULL if no key repeats. */

    bool is_dense;
    uint32_t *heads; /* NULL if the join never asks which rows match. */
    uint32_t *ranks; /* For each word of the bitmap. NULL if `heads` is indexed by position. */

    uint64_t *slots; /* The low half of a hash, above the number of a head plus one. */
    size_t slot_count;
} JoinTable;

/* `rows` are flat, and outlive the table, which lives in the operator's arena. `probe_rows` is an
 * estimate. */
MUST_CHECK Status join_table_build(Operator *op, const JoinShape *shape, Batch rows,
                                   double probe_rows, JoinTable *out);
/* Lists the rows of `probe` that have a match, in order, and the head of the chain for each. */
size_t join_table_find(const JoinTable *table, const Batch *probe, uint32_t *rows, uint32_t *heads);
