/* The inside of a segment, shared by the files of this room alone. */
#pragma once
#include "base/thread.h"
#include "io/mapping_cache.h"
#include "io/page_cache.h"
#include "segment/segment.h"

#include <stdatomic.h>

struct Segment {
    SegmentHome *home;
    SegmentFacts facts;
    atomic_size_t reference_count;
    _Atomic SegmentFate fate;
    PageOwner pages;
    Mutex lock; /* Held while `sidecar` is opened. */
    Mapping sidecar;
    atomic_int_fast64_t unmapped_until_ns; /* After a failure to write the sidecar. */
};
