/* An immutable run of rows in key order, in a file or in an image held in memory. Opening one reads
 * nothing, and it keeps no memory for its columns: metadata and pages come through caches. Stored
 * bytes that fail a check give ER_TABLE_CORRUPT. Every function is safe from any thread. */
#pragma once
#include "base/arena.h"
#include "base/budget.h"
#include "base/bytes.h"
#include "base/status.h"
#include "io/file_system.h"
#include "io/mapping_cache.h"
#include "io/page_cache.h"
#include "io/shelf.h"
#include "segment/footer.h"
#include "segment/sidecar.h"
#include "types/type.h"

#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>

/* What all segments of a store share. It outlives them. */
typedef struct SegmentHome {
    const Shelf *shelf;
    const FileSystem *files; /* For sidecars. */
    const char *sidecar_directory;
    PageCache *cache;
    MappingCache *mappings;
    Budget *budget;
    atomic_size_t
        image_bytes; /* Its owner adds to this, and images that are not kept take from it. */
} SegmentHome;

typedef struct SegmentFacts {
    uint64_t id;
    uint64_t row_count;
    uint64_t size_bytes;
    uint64_t fingerprint; /* The checksum of its footer. */
    Bytes image;          /* Empty if it lies in a file. */
} SegmentFacts;

typedef struct Segment Segment;
typedef LIST(Segment *) SegmentList;

typedef enum SegmentFile {
    FILE_OF_SEGMENT,
    FILE_OF_SIDECAR,
    FILE_OF_NEW_SIDECAR, /* While it is written. */
} SegmentFile;

enum {
    SEGMENT_NAME_BYTES = 48
};

typedef struct SegmentName {
    char text[SEGMENT_NAME_BYTES];
} SegmentName;

SegmentName segment_name(uint64_t id, SegmentFile kind);
/* The caller frees the path. */
char *sidecar_path(const SegmentHome *home, uint64_t id, SegmentFile kind);
/* Zero for a name that is not of that kind. */
uint64_t segment_id_of_file(const char *name, SegmentFile kind);

/* Copies the image. The caller holds the one reference. */
Segment *segment_open(SegmentHome *home, const SegmentFacts *facts);
Segment *segment_retain(Segment *segment);
/* Accepts NULL. */
void segment_release(Segment *segment);

/* What becomes of its files when the last reference goes. */
typedef enum SegmentFate {
    FATE_KEPT,
    FATE_REMOVED,
    FATE_FORGOTTEN, /* Only its sidecar goes, as other nodes may still read it. */
} SegmentFate;

void segment_set_fate(Segment *segment, SegmentFate fate);
/* Whether there is a reference besides the caller's. */
bool segment_is_shared(const Segment *segment);
const SegmentFacts *segment_facts(const Segment *segment);

/* A segment's metadata while it is pinned. All zeros is none. */
typedef struct Outline {
    const Sidecar *sidecar;
    Segment *segment;
    CachedPage *copy; /* NULL if it is mapped. */
} Outline;

MUST_CHECK Status outline_pin(Segment *segment, Outline *out);
/* Leaves all zeros. */
void outline_unpin(Outline *outline);

typedef enum PageKind {
    PAGE_OF_VALUES,  /* Resident as a Page. */
    PAGE_OF_CODES,   /* Likewise. */
    PAGE_OF_ENTRIES, /* As a Dictionary. */
    PAGE_OF_SKETCH,  /* As a Sketch. */
} PageKind;

typedef struct PageRequest {
    const ColumnRecord *column;
    StoredPage page; /* One of that column's. */
    PageKind kind;
    Layout layout; /* For values: the column's own, or a wider one. */
    /* If it is set, the page holds only the rows that this mask has, and belongs to `owner`. */
    const uint64_t *kept_rows;
    PageOwner *owner;
} PageRequest;

MUST_CHECK Status segment_pin(Segment *segment, const PageRequest *request, CachedPage **out);
/* Reads and decodes every byte anew, past the caches. */
MUST_CHECK Status segment_verify(Segment *segment);
/* If `status` is about damage, adds the segment's name to its message. */
MUST_CHECK Status segment_blame(const Segment *segment, Status status);
