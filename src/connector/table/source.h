/* What the two files of this folder share. */
#pragma once
#include "base/query.h"
#include "base/status.h"
#include "connector/connector.h"
#include "table/snapshot/slice.h"
#include "vector/vector.h"

#include <stdbool.h>
#include <stddef.h>

typedef enum GroupChoice {
    ALL_GROUPS,
    GROUPS_ALONE,
    GROUPS_OVERLAPPING,
} GroupChoice;

typedef struct TableSource {
    TableSlice slice;
    GroupChoice choice;
    bool is_pruned;
    bool has_segments;
    SlicedSegmentList segments; /* Listed when first needed. */
} TableSource;

static inline bool source_has_group(const TableSource *source, const SlicedSegment *segment,
                                    size_t group) {
    bool overlaps = segment->overlaps != NULL && segment->overlaps[group];
    return source->choice == ALL_GROUPS || overlaps == (source->choice == GROUPS_OVERLAPPING);
}

MUST_CHECK Status source_list_segments(Query *query, TableSource *source);
MUST_CHECK Status source_statistics(Query *query, const Relation *relation, size_t column,
                                    ColumnStatistics *out);
MUST_CHECK Status source_sample(Query *query, const Relation *relation, size_t column, Vector *out,
                                size_t *row_count);

extern const Connector table_connector;
