/* Which row groups of an AGGREGATE table must be folded when they are read. The others share no key
 * with any group, as the zone maps of the first key column show. */
#pragma once
#include "base/status.h"
#include "table/snapshot/slice.h"

/* `segments` are those of `slice`, which has whole partitions. The answer for each partition is
 * kept until it changes. */
MUST_CHECK Status slice_find_overlaps(const TableSlice *slice, SlicedSegmentList *segments);
