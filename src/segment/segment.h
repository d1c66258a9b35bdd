/* An immutable run of rows in key order, in a file or in an image held in memory. Opening one reads
 * nothing: the footer comes on first use and then stays, and pages come through the cache. Stored
 * bytes that fail a check give ER_TABLE_CORRUPT. Every function is safe from any thread. */
#pragma once
#include "base/budget.h"
#include "base/bytes.h"
#include "base/status.h"
#include "io/file_system.h"
#include "io/page_cache.h"
#include "segment/footer.h"
#include "types/type.h"

#include <stdint.h>

/* What all segments of a store share. It outlives them. */
typedef struct SegmentHome {
    const FileSystem *files;
    const char *directory;
    PageCache *cache;
    Budget *budget;
} SegmentHome;

typedef struct SegmentFacts {
    uint64_t id;
    uint64_t row_count;
    uint64_t size_bytes;
    Bytes image; /* Empty if it lies in a file. */
} SegmentFacts;

typedef struct Segment Segment;

typedef enum PageKind {
    PAGE_OF_VALUES,  /* Resident as a Page. */
    PAGE_OF_CODES,   /* Likewise. */
    PAGE_OF_ENTRIES, /* As a Dictionary. */
    PAGE_OF_SKETCH,  /* As a Sketch. */
} PageKind;

/* The caller frees the path. */
char *segment_path(const SegmentHome *home, uint64_t id);
/* Zero for a name that is not a segment's. */
uint64_t segment_id_of_file(const char *name);

/* Copies the image. The caller holds the one reference. */
MUST_CHECK Status segment_open(const SegmentHome *home, const SegmentFacts *facts, Segment **out);
Segment *segment_retain(Segment *segment);
/* Accepts NULL. */
void segment_release(Segment *segment);
/* Has the file removed when the last reference goes. */
void segment_condemn(Segment *segment);
const SegmentFacts *segment_facts(const Segment *segment);

/* These two last as long as the segment. */
MUST_CHECK Status segment_footer(Segment *segment, const Footer **out);
MUST_CHECK Status segment_column(Segment *segment, uint32_t id, Layout layout, SegmentColumn **out);
/* `page` is one of those of `column`. */
MUST_CHECK Status segment_pin(Segment *segment, const SegmentColumn *column, StoredPage *page,
                              PageKind kind, CachedPage **out);
