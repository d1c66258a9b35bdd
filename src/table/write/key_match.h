/* Finds the keys that two segments of a UNIQUE table have in common. Both are sorted by key, so
 * they are their own index: each skips to the block that may have the other's next key, by zone
 * maps and then by search, and two such blocks are merged. The work follows the smaller side. */
#pragma once
#include "base/buffer.h"
#include "base/query.h"
#include "base/status.h"
#include "catalog/schema.h"
#include "segment/segment.h"
#include "table/snapshot/snapshot.h"

#include <stddef.h>
#include <stdint.h>

/* Pairs of rows, as two lists of uint32_t that both ascend. Start with a budget in each. */
typedef struct KeyMatches {
    Buffer new_rows;
    Buffer old_rows;
} KeyMatches;

static inline size_t key_match_count(const KeyMatches *matches) {
    return matches->new_rows.size / sizeof(uint32_t);
}

/* Leaves out the rows of `older` that have been deleted. May run on a worker. */
MUST_CHECK Status keys_match(const Query *query, const TableSchema *schema, Segment *newer,
                             const PlacedSegment *older, KeyMatches *out);
void key_matches_free(KeyMatches *matches);
