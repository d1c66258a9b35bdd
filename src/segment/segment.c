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
#include "types/type.h"

#include <inttypes.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define FILE_NAME_FORMAT "%016" PRIx64 ".%s"

enum {
    FILE_NAME_BYTES = 32
};

static const char *const SUFFIXES[] = {
    [FILE_OF_SEGMENT] = "segment",
    [FILE_OF_SIDECAR] = "sidecar",
    [FILE_OF_NEW_SIDECAR] = "new",
};

typedef struct PageLoad {
    const Segment *segment;
    const PageRequest *request;
} PageLoad;

char *segment_path(const SegmentHome *home, uint64_t id, SegmentFile kind) {
    const char *directory = kind == FILE_OF_SEGMENT ? home->directory : home->sidecar_directory;
    size_t size_bytes = strlen(directory) + 1 + FILE_NAME_BYTES;
    char *path = heap_allocate(size_bytes);
    snprintf(path, size_bytes, "%s/" FILE_NAME_FORMAT, directory, id, SUFFIXES[kind]);
    return path;
}

uint64_t segment_id_of_file(const char *name, SegmentFile kind) {
    uint64_t id = strtoull(name, NULL, 16);
    char expected[FILE_NAME_BYTES];
    snprintf(expected, sizeof expected, FILE_NAME_FORMAT, id, SUFFIXES[kind]);
    return strcmp(name, expected) == 0 ? id : 0;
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

static void remove_file(const Segment *segment, SegmentFile kind) {
    char *path = segment_path(segment->home, segment->facts.id, kind);
    discard_file(segment->home->files, path);
    free(path);
}

void segment_release(Segment *segment) {
    if (segment == NULL || --segment->reference_count > 0) {
        return;
    }
    SegmentHome *home = segment->home;
    home->image_bytes -= segment->is_condemned ? segment->facts.image.length : 0;
    if (segment->facts.image.length == 0) {
        mapping_close(home->mappings, &segment->sidecar);
        if (segment->is_condemned) {
            remove_file(segment, FILE_OF_SIDECAR);
            remove_file(segment, FILE_OF_SEGMENT);
        }
    }
    page_cache_forget(home->cache, &segment->pages);
    budget_release(home->budget, sizeof *segment + segment->facts.image.length);
    free(segment);
}

void segment_condemn(Segment *segment, bool is_condemned) {
    segment->is_condemned = is_condemned;
}

const SegmentFacts *segment_facts(const Segment *segment) {
    return &segment->facts;
}

Status segment_blame(const Segment *segment, Status status) {
    if (status != ER_TABLE_CORRUPT && status != ER_FILE_NOT_FOUND) {
        return status;
    }
    if (segment->facts.image.length > 0) {
        return fail(ER_TABLE_CORRUPT, "Segment %016" PRIx64 " in the catalog is damaged: %s",
                    segment->facts.id, status_message());
    }
    char *path = segment_path(segment->home, segment->facts.id, FILE_OF_SEGMENT);
    status = fail(ER_TABLE_CORRUPT, "Segment '%s' is damaged: %s", path, status_message());
    free(path);
    return status;
}

/* A file is open only during a read, so segments use up no descriptors. */
MUST_CHECK static Status read_bytes(const Segment *segment, uint64_t offset, size_t length,
                                    void *out) {
    Bytes image = segment->facts.image;
    size_t read_length = 0;
    if (image.length == 0) {
        const FileSystem *files = segment->home->files;
        CLEANUP(file_close) File *file = NULL;
        char *path = segment_path(segment->home, segment->facts.id, FILE_OF_SEGMENT);
        Status status = files->open(files, path, FILE_READ, &file);
        free(path);
        TRY(status);
        TRY(files->read(file, offset, length, out, &read_length));
    } else if (offset < image.length) {
        read_length = LESSER(length, image.length - offset);
        memcpy(out, image.data + offset, read_length);
    }
    return read_length == length ? OK : fail(ER_TABLE_CORRUPT, "it has been cut short");
}

MUST_CHECK static Status read_verified(const Segment *segment, const StoredPage *page, Buffer *room,
                                       Reader *out) {
    if (page->size_bytes < sizeof(uint64_t) || page->size_bytes > segment->facts.size_bytes) {
        return fail_damaged("size of a page");
    }
    TRY(buffer_resize(room, page->size_bytes));
    TRY(read_bytes(segment, page->offset, page->size_bytes, room->data));
    Bytes body = bytes_at(room->data, page->size_bytes - sizeof(uint64_t));
    if (page_checksum(body, segment->facts.id, page->offset) != load_u64(body.data + body.length)) {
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

Status segment_read_footer(const Segment *segment, Arena *arena, Footer *out) {
    StoredPage page;
    TRY(find_footer(segment, &page));
    CLEANUP(buffer_free) Buffer stored = {.budget = segment->home->budget};
    Reader reader;
    TRY(read_verified(segment, &page, &stored, &reader));
    if (load_u64(stored.data + reader.bytes.length) != segment->facts.fingerprint) {
        return fail(ER_TABLE_CORRUPT, "it is not the one that the catalog names");
    }
    reader.bytes.data = arena_copy(arena, reader.bytes.data, reader.bytes.length);
    return footer_read(&reader, arena, segment->facts.row_count, segment->facts.size_bytes, out);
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
    CLEANUP(buffer_free) Buffer stored = {.budget = contents->budget};
    Reader reader;
    TRY(read_verified(load->segment, &request->page, &stored, &reader));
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
    Footer footer;
    TRY(segment_read_footer(segment, arena, &footer));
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
