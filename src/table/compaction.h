/* Which segments to merge next.
 *
 * Rowsets are merged only with their neighbours, so the order of commits survives. No input of a
 * job may be more than a fixed share of its output. Each rewrite of a row thus multiplies the size
 * of its rowset, and a row is rewritten a logarithmic number of times. */
#pragma once
#include "table/snapshot/slice.h"

#include <stdbool.h>
#include <stdint.h>

typedef enum Urge {
    URGE_ROUTINE, /* Eight rowsets or more, none above a third of the rows. */
    URGE_SETTLE,  /* For a table at rest: two or more, none above two thirds. */
    URGE_FULL,    /* All that fits in a job, whatever it costs. */
} Urge;

typedef struct CompactionRule {
    Urge urge;
    uint64_t rows_min; /* In a job, deleted ones included. */
    uint64_t rows_max;
    uint64_t version_min; /* Older rowsets are left alone. */
    uint64_t version_max; /* Likewise newer ones. */
} CompactionRule;

/* Sets the segments of `slice`, which has one partition. Returns false if none is worth the work.
 */
bool compaction_choose(const CompactionRule *rule, TableSlice *slice);
