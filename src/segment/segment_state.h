/* The inside of a segment, shared by the files of this room alone. */
#pragma once
#include "base/arena.h"
#include "base/status.h"
#include "base/thread.h"
#include "io/mapping_cache.h"
#include "io/page_cache.h"
#include "segment/footer.h"
#include "segment/segment.h"

#include <stdatomic.h>

struct Segment {
    SegmentHome *home;
    SegmentFacts facts;
    atomic_size_t reference_count;
    atomic_bool is_condemned;
    PageOwner pages;
    Mutex lock; /* Held while `sidecar` is opened. */
    Mapping sidecar;
    atomic_int_fast64_t unmapped_until_ns; /* After a failure to write the sidecar. */
};

/* From the segment's own bytes. `*out` lies in `arena`. */
MUST_CHECK Status segment_read_footer(const Segment *segment, Arena *arena, Footer *out);
