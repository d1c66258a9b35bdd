/* The bytes of a segment, wherever they lie: in a store, or in a backup. */
#pragma once
#include "base/arena.h"
#include "base/buffer.h"
#include "base/bytes.h"
#include "base/query.h"
#include "base/status.h"
#include "io/shelf.h"
#include "segment/footer.h"
#include "segment/segment.h"
#include "segment/writer.h"

#include <stdint.h>

typedef struct StoredSegment {
    const SegmentFacts *facts;
    const Shelf *shelf; /* Neither this nor the name is used if it has an image. */
    SegmentName name;
} StoredSegment;

/* Borrows from the segment. */
StoredSegment segment_stored(const Segment *segment);
/* If `status` is about damage, adds the segment's name to its message. */
MUST_CHECK Status stored_blame(const StoredSegment *segment, Status status);
/* Verifies its checksum. `*out` reads from `room`. */
MUST_CHECK Status stored_read_page(const StoredSegment *segment, const StoredPage *page,
                                   Buffer *room, Reader *out);
/* `*out` lies in `arena`. */
MUST_CHECK Status stored_read_footer(const StoredSegment *segment, Arena *arena, Footer *out);
/* As segment_write(), for a copy that is to have the id `id`. Every page is verified on the way. */
MUST_CHECK Status stored_copy(const Query *query, const StoredSegment *segment, uint64_t id,
                              SegmentSink sink, uint64_t *fingerprint);
