/* Finds the build rows that a probe row may match. Rows with equal keys are chained, and an index
 * leads to the head of each chain: a bitmap for an integer key whose values lie close together, and
 * otherwise a hash table. Several integer keys are first folded into one if they fit. With no keys
 * all rows are one chain, of which inequalities pick a stretch. */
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

    const Vector *keys; /* Those that are indexed: the rows' own, or one that they fold into. */
    size_t key_count;
    bool *nulls_match;
    bool is_folded;

    WordSet bitmap;
    uint32_t *heads; /* NULL if the join never asks which rows match. */
    uint32_t *ranks; /* For each word of the bitmap. NULL if `heads` is indexed by position. */

    uint64_t *slots; /* The low half of a hash, above the number of a head plus one. */
    size_t slot_count;

    struct RangeIndex *ranges;
} JoinTable;

/* `rows` are flat, and outlive the table, which lives in the operator's arena. `probe_rows` is an
 * estimate. */
MUST_CHECK Status join_table_build(Operator *op, const JoinShape *shape, Batch rows,
                                   double probe_rows, JoinTable *out);
/* Lists, in order, the rows of `probe` that may have a match, and in `heads` the first build row
 * for each. Unless `next` is NULL, a probe row's chain ends before build row `stops[row]`. */
size_t join_table_find(const JoinTable *table, const Batch *probe, uint32_t *rows, uint32_t *heads,
                       uint32_t *stops);
