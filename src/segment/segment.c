#include "segment/segment.h"

#include "base/arena.h"
#include "base/buffer.h"
#include "base/bytes.h"
#include "base/log.h"
#include "base/memory.h"
#include "base/status.h"
#include "base/thread.h"
#include "io/file_system.h"
#include "io/page_cache.h"
#include "kernel/pack.h"
#include "segment/encoding/integers.h"
#include "segment/footer.h"
#include "segment/page/page.h"
#include "segment/sketch.h"
#include "types/type.h"

#include <inttypes.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define FILE_NAME_FORMAT "%016" PRIx64 ".segment"

enum {
    FILE_NAME_BYTES = 32
};

struct Segment {
    const SegmentHome *home;
    SegmentFacts facts;
    char *path;
    Buffer image;
    atomic_size_t reference_count;
    atomic_bool is_condemned;
    Mutex lock; /* Held while the footer is read, which sets the rest once and for all. */
    atomic_bool has_footer;
    Arena *arena;
    Footer footer;
};

typedef struct PageRequest {
    const Segment *segment;
    const SegmentColumn *column;
    const StoredPage *page;
    PageKind kind;
} PageRequest;

char *segment_path(const SegmentHome *home, uint64_t id) {
    size_t size_bytes = strlen(home->directory) + 1 + FILE_NAME_BYTES;
    char *path = heap_allocate(size_bytes);
    snprintf(path, size_bytes, "%s/" FILE_NAME_FORMAT, home->directory, id);
    return path;
}

uint64_t segment_id_of_file(const char *name) {
    uint64_t id = strtoull(name, NULL, 16);
    char expected[FILE_NAME_BYTES];
    snprintf(expected, sizeof expected, FILE_NAME_FORMAT, id);
    return strcmp(name, expected) == 0 ? id : 0;
}

Status segment_open(const SegmentHome *home, const SegmentFacts *facts, Segment **out) {
    Buffer image = {.budget = home->budget};
    if (facts->image.length > 0) {
        TRY(buffer_append(&image, facts->image.data, facts->image.length));
    }
    Segment *segment = HEAP_NEW(Segment);
    segment->home = home;
    segment->facts = *facts;
    segment->facts.image = buffer_bytes(&image);
    segment->path = image.size > 0 ? NULL : segment_path(home, facts->id);
    segment->image = image;
    segment->reference_count = 1;
    *out = segment;
    return OK;
}

Segment *segment_retain(Segment *segment) {
    segment->reference_count++;
    return segment;
}

static void forget_pages(const Segment *segment) {
    PageCache *cache = segment->home->cache;
    for (size_t i = 0; i < segment->footer.column_count; i++) {
        SegmentColumn *column = &segment->footer.columns[i];
        page_cache_empty_slot(cache, &column->dictionary.slot);
        page_cache_empty_slot(cache, &column->sketch.slot);
        page_cache_empty_slot(cache, &column->sample.slot);
        for (size_t group = 0; group < group_count_of(segment->facts.row_count); group++) {
            page_cache_empty_slot(cache, &column->pages[group].slot);
        }
    }
}

void segment_release(Segment *segment) {
    if (segment == NULL || --segment->reference_count > 0) {
        return;
    }
    if (segment->is_condemned && segment->path != NULL) {
        discard_file(segment->home->files, segment->path);
    }
    forget_pages(segment);
    arena_destroy(segment->arena);
    buffer_free(&segment->image);
    free(segment->path);
    free(segment);
}

void segment_condemn(Segment *segment) {
    segment->is_condemned = true;
}

const SegmentFacts *segment_facts(const Segment *segment) {
    return &segment->facts;
}

/* Says which segment a failure was in. */
MUST_CHECK static Status locate(const Segment *segment, Status status) {
    if (status != ER_TABLE_CORRUPT && status != ER_FILE_NOT_FOUND) {
        return status;
    }
    if (segment->path == NULL) {
        return fail(ER_TABLE_CORRUPT, "Segment %016" PRIx64 " in the catalog is damaged: %s",
                    segment->facts.id, status_message());
    }
    return fail(ER_TABLE_CORRUPT, "Segment '%s' is damaged: %s", segment->path, status_message());
}

/* A file is open only during a read, so segments use up no descriptors. */
MUST_CHECK static Status read_bytes(const Segment *segment, uint64_t offset, size_t length,
                                    void *out) {
    size_t read_length = 0;
    if (segment->path != NULL) {
        const FileSystem *files = segment->home->files;
        CLEANUP(file_close) File *file = NULL;
        TRY(files->open(files, segment->path, FILE_READ, &file));
        TRY(files->read(file, offset, length, out, &read_length));
    } else if (offset < segment->image.size) {
        read_length = LESSER(length, segment->image.size - offset);
        memcpy(out, segment->image.data + offset, read_length);
    }
    return read_length == length ? OK : fail(ER_TABLE_CORRUPT, "it has been cut short");
}

/* `room` holds the page's size. */
MUST_CHECK static Status read_verified(const Segment *segment, const StoredPage *page,
                                       uint8_t *room, Reader *out) {
    if (page->size_bytes < sizeof(uint64_t)) {
        return fail_damaged("size of a page");
    }
    TRY(read_bytes(segment, page->offset, page->size_bytes, room));
    Bytes body = bytes_at(room, page->size_bytes - sizeof(uint64_t));
    if (page_checksum(body, segment->facts.id, page->offset) != load_u64(room + body.length)) {
        return fail(ER_TABLE_CORRUPT, "bad checksum of the page at byte %" PRIu64, page->offset);
    }
    *out = reader_over(body.data, body.length);
    return OK;
}

MUST_CHECK static Status find_footer(const Segment *segment, StoredPage *out) {
    uint8_t trailer[TRAILER_BYTES];
    if (segment->facts.size_bytes < sizeof trailer) {
        return fail_damaged("size");
    }
    uint64_t end = segment->facts.size_bytes - sizeof trailer;
    TRY(read_bytes(segment, end, sizeof trailer, trailer));
    Reader reader = reader_over(trailer, sizeof trailer);
    uint32_t footer_bytes = reader_u32le(&reader);
    uint32_t version = reader_u32le(&reader);
    if (reader_u32le(&reader) != SEGMENT_MAGIC || footer_bytes > end) {
        return fail_damaged("trailer");
    }
    if (version != SEGMENT_VERSION) {
        return fail(ER_TABLE_CORRUPT, "it claims format version %u, and this build reads only %d",
                    version, SEGMENT_VERSION);
    }
    *out = (StoredPage){.offset = end - footer_bytes, .size_bytes = footer_bytes};
    return OK;
}

MUST_CHECK static Status load_footer(Segment *segment) {
    LOCK_GUARD(&segment->lock);
    if (segment->has_footer) {
        return OK;
    }
    StoredPage page;
    TRY(find_footer(segment, &page));
    CLEANUP(buffer_free) Buffer stored = {.budget = segment->home->budget};
    TRY(buffer_reserve(&stored, page.size_bytes));
    Reader reader;
    TRY(read_verified(segment, &page, stored.data, &reader));
    CLEANUP(arena_cleanup) Arena *arena = arena_create(segment->home->budget);
    reader.bytes.data = arena_copy(arena, reader.bytes.data, reader.bytes.length);
    TRY(footer_read(&reader, arena, segment->facts.row_count, segment->facts.size_bytes,
                    &segment->footer));
    segment->arena = arena;
    arena = NULL;
    segment->has_footer = true;
    return OK;
}

Status segment_footer(Segment *segment, const Footer **out) {
    *out = &segment->footer;
    return LIKELY(segment->has_footer) ? OK : locate(segment, load_footer(segment));
}

Status segment_column(Segment *segment, uint32_t id, Layout layout, SegmentColumn **out) {
    const Footer *footer = NULL;
    TRY(segment_footer(segment, &footer));
    /* Ids count from 1, so the first place tried is right unless the table has been altered. */
    for (size_t i = 0; i < footer->column_count; i++) {
        *out = &footer->columns[(id - 1 + i) % footer->column_count];
        if ((*out)->id == id && (*out)->layout == layout) {
            return OK;
        }
    }
    return locate(segment, fail(ER_TABLE_CORRUPT, "it lacks column %u", id));
}

MUST_CHECK static Status decode_codes(const PageRequest *request, Reader *reader,
                                      Buffer *contents) {
    TRY(page_decode(reader, LAYOUT_I32, request->page->value_count, contents));
    const Page *page = (const Page *)contents->data;
    if (page->range.low < 0 ||
        (size_t)page->range.high >= request->column->dictionary.value_count) {
        return fail_damaged("dictionary code");
    }
    return OK;
}

MUST_CHECK static Status load_page(void *context, Buffer *contents) {
    const PageRequest *request = context;
    const StoredPage *page = request->page;
    LOG_VERBOSE(LOG_SEGMENT, VERBOSE_DETAIL, "Reading %" PRIu64 " bytes of segment %016" PRIx64,
                page->size_bytes, request->segment->facts.id);
    CLEANUP(buffer_free) Buffer stored = {.budget = contents->budget};
    TRY(buffer_reserve(&stored, page->size_bytes));
    Reader reader;
    TRY(read_verified(request->segment, page, stored.data, &reader));
    switch (request->kind) {
    case PAGE_OF_VALUES:
        return page_decode(&reader, request->column->layout, page->value_count, contents);
    case PAGE_OF_CODES:
        return decode_codes(request, &reader, contents);
    case PAGE_OF_ENTRIES:
        return page_decode_dictionary(&reader, page->value_count, contents);
    case PAGE_OF_SKETCH:
        TRY(buffer_resize(contents, sizeof(Sketch)));
        return sketch_decode(&reader, contents->budget, (Sketch *)contents->data);
    }
    UNREACHABLE();
}

Status segment_pin(Segment *segment, const SegmentColumn *column, StoredPage *page, PageKind kind,
                   CachedPage **out) {
    PageRequest request = {.segment = segment, .column = column, .page = page, .kind = kind};
    return locate(segment,
                  page_cache_pin(segment->home->cache, &page->slot, load_page, &request, out));
}
