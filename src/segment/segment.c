#include "segment/segment.h"

#include "base/arena.h"
#include "base/budget.h"
#include "base/buffer.h"
#include "base/bytes.h"
#include "base/log.h"
#include "base/memory.h"
#include "base/status.h"
#include "io/file_system.h"
#include "io/mapping_cache.h"
#include "io/page_cache.h"
#include "kernel/pack.h"
#include "segment/encoding/integers.h"
#include "segment/footer.h"
#include "segment/page/page.h"
#include "segment/segment_state.h"
#include "segment/sidecar.h"
#include "segment/sketch.h"
#include "segment/stored.h"
#include "types/type.h"

#include <inttypes.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const char *const SUFFIXES[] = {
    [FILE_OF_SEGMENT] = "segment",
    [FILE_OF_SIDECAR] = "sidecar",
    [FILE_OF_NEW_SIDECAR] = "new",
};

typedef struct PageLoad {
    const Segment *segment;
    const PageRequest *request;
} PageLoad;

SegmentName segment_name(uint64_t id, SegmentFile kind) {
    SegmentName name;
    snprintf(name.text, sizeof name.text, "%016" PRIx64 ".%s", id, SUFFIXES[kind]);
    return name;
}

char *sidecar_path(const SegmentHome *home, uint64_t id, SegmentFile kind) {
    size_t size_bytes = strlen(home->sidecar_directory) + 1 + SEGMENT_NAME_BYTES;
    char *path = heap_allocate(size_bytes);
    snprintf(path, size_bytes, "%s/%s", home->sidecar_directory, segment_name(id, kind).text);
    return path;
}

uint64_t segment_id_of_file(const char *name, SegmentFile kind) {
    uint64_t id = strtoull(name, NULL, 16);
    return strcmp(name, segment_name(id, kind).text) == 0 ? id : 0;
}

/* Images are few and small, and a table cannot do without them, so they are never refused. */
Segment *segment_open(SegmentHome *home, const SegmentFacts *facts) {
    Segment *segment = heap_allocate(sizeof *segment + facts->image.length);
    budget_force(home->budget, sizeof *segment + facts->image.length);
    segment->home = home;
    segment->facts = *facts;
    segment->reference_count = 1;
    if (facts->image.length > 0) {
        segment->facts.image.data = memcpy(segment + 1, facts->image.data, facts->image.length);
    }
    return segment;
}

Segment *segment_retain(Segment *segment) {
    segment->reference_count++;
    return segment;
}

static void remove_files(const Segment *segment) {
    const SegmentHome *home = segment->home;
    char *path = sidecar_path(home, segment->facts.id, FILE_OF_SIDECAR);
    discard_file(home->files, path);
    free(path);
    if (segment->fate == FATE_REMOVED) {
        shelf_discard(home->shelf, segment_name(segment->facts.id, FILE_OF_SEGMENT).text);
    }
}

void segment_release(Segment *segment) {
    if (segment == NULL || --segment->reference_count > 0) {
        return;
    }
    SegmentHome *home = segment->home;
    home->image_bytes -= segment->fate != FATE_KEPT ? segment->facts.image.length : 0;
    if (segment->facts.image.length == 0) {
        mapping_close(home->mappings, &segment->sidecar);
        if (segment->fate != FATE_KEPT) {
            remove_files(segment);
        }
    }
    page_cache_forget(home->cache, &segment->pages);
    budget_release(home->budget, sizeof *segment + segment->facts.image.length);
    free(segment);
}

void segment_set_fate(Segment *segment, SegmentFate fate) {
    segment->fate = fate;
}

bool segment_is_shared(const Segment *segment) {
    return segment->reference_count > 1;
}

const SegmentFacts *segment_facts(const Segment *segment) {
    return &segment->facts;
}

StoredSegment segment_stored(const Segment *segment) {
    return (StoredSegment){&segment->facts, segment->home->shelf,
                           segment_name(segment->facts.id, FILE_OF_SEGMENT)};
}

Status segment_blame(const Segment *segment, Status status) {
    if (status == OK) {
        return OK;
    }
    StoredSegment stored = segment_stored(segment);
    return stored_blame(&stored, status);
}

MUST_CHECK static Status decode_codes(const PageRequest *request, Reader *reader,
                                      Buffer *contents) {
    TRY(page_decode(reader, LAYOUT_I32, LAYOUT_I32, request->page.value_count, contents));
    const Page *page = (const Page *)contents->data;
    size_t entry_count = column_record_part(request->column, PART_DICTIONARY).value_count;
    if (page->range.low < 0 || (size_t)page->range.high >= entry_count) {
        return fail_damaged("dictionary code");
    }
    return OK;
}

MUST_CHECK static Status decode(const PageRequest *request, Reader *reader, Buffer *contents) {
    switch (request->kind) {
    case PAGE_OF_VALUES:
        return page_decode(reader, column_record_layout(request->column), request->layout,
                           request->page.value_count, contents);
    case PAGE_OF_CODES:
        return decode_codes(request, reader, contents);
    case PAGE_OF_ENTRIES:
        return page_decode_dictionary(reader, request->page.value_count, contents);
    case PAGE_OF_SKETCH:
        TRY(buffer_resize(contents, sizeof(Sketch)));
        return sketch_decode(reader, contents->budget, (Sketch *)contents->data);
    }
    UNREACHABLE();
}

MUST_CHECK static Status load_page(void *context, Buffer *contents) {
    const PageLoad *load = context;
    const PageRequest *request = load->request;
    LOG_VERBOSE(LOG_SEGMENT, VERBOSE_DETAIL, "Reading %" PRIu64 " bytes of segment %016" PRIx64,
                request->page.size_bytes, load->segment->facts.id);
    CLEANUP(buffer_free) Buffer room = {.budget = contents->budget};
    StoredSegment stored = segment_stored(load->segment);
    Reader reader;
    TRY(stored_read_page(&stored, &request->page, &room, &reader));
    TRY(decode(request, &reader, contents));
    if (request->kept_rows != NULL) {
        page_keep_rows((Page *)contents->data, request->kept_rows);
    }
    return OK;
}

Status segment_pin(Segment *segment, const PageRequest *request, CachedPage **out) {
    PageLoad load = {segment, request};
    PageKey key = {.owner = request->kept_rows != NULL ? request->owner : &segment->pages,
                   .number = (request->page.offset * LAYOUT_COUNT) + request->layout};
    return segment_blame(segment, page_cache_pin(segment->home->cache, key, load_page, &load, out));
}

MUST_CHECK static Status verify_page(const Segment *segment, const ColumnRecord *column,
                                     StoredPage page, PageKind kind) {
    if (page.size_bytes == 0) {
        return OK;
    }
    PageRequest request = {
        .column = column, .page = page, .kind = kind, .layout = column_record_layout(column)};
    CLEANUP(buffer_free) Buffer contents = {.budget = segment->home->budget};
    return load_page(&(PageLoad){segment, &request}, &contents);
}

MUST_CHECK static Status verify_column(const Segment *segment, const Sidecar *sidecar,
                                       const ColumnRecord *column) {
    StoredPage dictionary = column_record_part(column, PART_DICTIONARY);
    TRY(verify_page(segment, column, dictionary, PAGE_OF_ENTRIES));
    TRY(verify_page(segment, column, column_record_part(column, PART_SKETCH), PAGE_OF_SKETCH));
    TRY(verify_page(segment, column, column_record_part(column, PART_SAMPLE), PAGE_OF_VALUES));
    for (size_t group = 0; group < group_count_of(segment->facts.row_count); group++) {
        TRY(verify_page(segment, column, sidecar_page(sidecar, column, group),
                        dictionary.value_count > 0 ? PAGE_OF_CODES : PAGE_OF_VALUES));
    }
    return OK;
}

MUST_CHECK static Status verify_all(const Segment *segment) {
    CLEANUP(arena_cleanup) Arena *arena = arena_create(segment->home->budget);
    CLEANUP(buffer_free) Buffer bytes = {.budget = segment->home->budget};
    StoredSegment stored = segment_stored(segment);
    Footer footer;
    TRY(stored_read_footer(&stored, arena, &footer));
    TRY(sidecar_build(&(SidecarSource){.row_count = footer.row_count}, &footer, &bytes));
    const Sidecar *sidecar = (const Sidecar *)bytes.data;
    for (size_t index = 0; index < footer.column_count; index++) {
        TRY(verify_column(segment, sidecar, sidecar_column_at(sidecar, index)));
    }
    return OK;
}

Status segment_verify(Segment *segment) {
    return segment_blame(segment, verify_all(segment));
}
