/* Serves a segment's metadata from a mapped sidecar file, which is made when it is missing, stale
 * or damaged. An image has no such file, and nor has a segment on a full disk; then the same bytes
 * lie in the page cache. */
#include "base/arena.h"
#include "base/buffer.h"
#include "base/bytes.h"
#include "base/clock.h"
#include "base/current_query.h"
#include "base/log.h"
#include "base/status.h"
#include "io/file_system.h"
#include "io/mapping_cache.h"
#include "io/page_cache.h"
#include "segment/footer.h"
#include "segment/segment.h"
#include "segment/segment_state.h"
#include "segment/sidecar.h"
#include "segment/stored.h"

#include <inttypes.h>
#include <stdbool.h>
#include <stdlib.h>

#define OUTLINE_PAGE UINT64_MAX
#define RETRY_PERIOD_NS (60 * NS_PER_SECOND)

static SidecarSource source_of(const Segment *segment) {
    const SegmentFacts *facts = &segment->facts;
    return (SidecarSource){facts->id, facts->size_bytes, facts->row_count, facts->fingerprint};
}

MUST_CHECK static Status build(void *context, Buffer *out) {
    const Segment *segment = context;
    CLEANUP(arena_cleanup) Arena *arena = arena_create(out->budget);
    StoredSegment stored = segment_stored(segment);
    Footer footer;
    TRY(stored_read_footer(&stored, arena, &footer));
    SidecarSource source = source_of(segment);
    return sidecar_build(&source, &footer, out);
}

MUST_CHECK static Status verify(const void *context, Bytes bytes) {
    SidecarSource source = source_of(context);
    return sidecar_verify(&source, bytes);
}

/* It is not synced: one that is torn fails its checksum, and is made again. */
MUST_CHECK static Status write_file(const Segment *segment, const char *new_path,
                                    const char *path) {
    const FileSystem *files = segment->home->files;
    CLEANUP(buffer_free) Buffer bytes = {.budget = segment->home->budget};
    TRY(build((void *)segment, &bytes));
    CLEANUP(file_close) File *file = NULL;
    TRY(files->open(files, new_path, FILE_UPDATE, &file));
    TRY(files->write(file, 0, buffer_bytes(&bytes)));
    TRY(files->truncate(file, bytes.size));
    return files->rename(new_path, path);
}

MUST_CHECK static Status open_mapping(Segment *segment, const char *path) {
    const SegmentHome *home = segment->home;
    Status status = mapping_open(home->mappings, &segment->sidecar, path, verify, segment);
    if (status == OK || status == ER_OUT_OF_RESOURCES) {
        return status;
    }
    if (status != ER_FILE_NOT_FOUND) {
        LOG_NOTICE(LOG_SEGMENT, "Making '%s' again: %s", path, status_message());
    }
    char *new_path = sidecar_path(home, segment->facts.id, FILE_OF_NEW_SIDECAR);
    status = write_file(segment, new_path, path);
    if (status != OK) {
        discard_file(home->files, new_path);
    }
    free(new_path);
    TRY(status);
    return mapping_open(home->mappings, &segment->sidecar, path, verify, segment);
}

/* Fails only where doing without the file would fare no better. */
MUST_CHECK static Status pin_mapping(Segment *segment, bool *is_pinned) {
    MappingCache *mappings = segment->home->mappings;
    *is_pinned = mapping_pin(mappings, &segment->sidecar);
    if (*is_pinned || clock_now_ns() < segment->unmapped_until_ns) {
        return OK;
    }
    TRY_LOCK_GUARD(&segment->lock);
    *is_pinned = mapping_pin(mappings, &segment->sidecar);
    if (*is_pinned) {
        return OK;
    }
    char *path = sidecar_path(segment->home, segment->facts.id, FILE_OF_SIDECAR);
    Status status = open_mapping(segment, path);
    free(path);
    *is_pinned = status == OK;
    if (status == OK || status == ER_FOREIGN_SOURCE) {
        return status;
    }
    TRY(current_query_check());
    LOG_VERBOSE(LOG_SEGMENT, VERBOSE_EVENTS, "Segment %016" PRIx64 " does without its sidecar: %s",
                segment->facts.id, status_message());
    segment->unmapped_until_ns = clock_now_ns() + RETRY_PERIOD_NS;
    return OK;
}

Status outline_pin(Segment *segment, Outline *out) {
    bool is_mapped = false;
    TRY(segment->facts.image.length == 0 ? pin_mapping(segment, &is_mapped) : OK);
    if (is_mapped) {
        *out = (Outline){(const Sidecar *)segment->sidecar.bytes.data, segment, NULL};
        return OK;
    }
    CachedPage *copy = NULL;
    PageKey key = {&segment->pages, OUTLINE_PAGE};
    TRY(segment_blame(segment, page_cache_pin(segment->home->cache, key, build, segment, &copy)));
    *out = (Outline){cached_page_contents(copy), segment, copy};
    return OK;
}

void outline_unpin(Outline *outline) {
    if (outline->copy != NULL) {
        page_cache_unpin(&outline->copy);
    } else if (outline->segment != NULL) {
        mapping_unpin(outline->segment->home->mappings, &outline->segment->sidecar);
    }
    *outline = (Outline){0};
}
