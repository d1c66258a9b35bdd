#include "segment/stored.h"

#include "base/arena.h"
#include "base/buffer.h"
#include "base/bytes.h"
#include "base/query.h"
#include "base/sorted_list.h"
#include "base/status.h"
#include "io/shelf.h"
#include "segment/encoding/integers.h"
#include "segment/footer.h"
#include "segment/segment.h"
#include "segment/writer.h"

#include <inttypes.h>
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

enum {
    COPIED_PIECE_BYTES = 4 << 20
};

typedef LIST(StoredPage) PageList;

Status stored_blame(const StoredSegment *segment, Status status) {
    if (status != ER_TABLE_CORRUPT && status != ER_FILE_NOT_FOUND) {
        return status;
    }
    if (segment->facts->image.length > 0) {
        return fail(ER_TABLE_CORRUPT, "Segment %016" PRIx64 " in the catalog is damaged: %s",
                    segment->facts->id, status_message());
    }
    return fail(ER_TABLE_CORRUPT, "Segment '%s/%s' is damaged: %s", segment->shelf->place,
                segment->name.text, status_message());
}

MUST_CHECK static Status read_bytes(const StoredSegment *segment, uint64_t offset, size_t length,
                                    void *out) {
    Bytes image = segment->facts->image;
    size_t read_length = 0;
    if (image.length == 0) {
        ShelvedFile file = {segment->shelf, segment->name.text, segment->facts->size_bytes};
        TRY(segment->shelf->read(&file, offset, length, out, &read_length));
    } else if (offset < image.length) {
        read_length = LESSER(length, image.length - offset);
        memcpy(out, image.data + offset, read_length);
    }
    return read_length == length ? OK : fail(ER_TABLE_CORRUPT, "it has been cut short");
}

MUST_CHECK static Status check_size(const StoredSegment *segment, const StoredPage *page) {
    return page->size_bytes < sizeof(uint64_t) || page->size_bytes > segment->facts->size_bytes
               ? fail_damaged("size of a page")
               : OK;
}

MUST_CHECK static Status verify(const StoredSegment *segment, const StoredPage *page,
                                const uint8_t *bytes, Bytes *body) {
    *body = bytes_at(bytes, page->size_bytes - sizeof(uint64_t));
    if (page_checksum(*body, segment->facts->id, page->offset) != load_u64(bytes + body->length)) {
        return fail(ER_TABLE_CORRUPT, "bad checksum of the page at byte %" PRIu64, page->offset);
    }
    return OK;
}

Status stored_read_page(const StoredSegment *segment, const StoredPage *page, Buffer *room,
                        Reader *out) {
    Bytes body;
    TRY(check_size(segment, page));
    TRY(buffer_resize(room, page->size_bytes));
    TRY(read_bytes(segment, page->offset, page->size_bytes, room->data));
    TRY(verify(segment, page, room->data, &body));
    *out = reader_over(body.data, body.length);
    return OK;
}

MUST_CHECK static Status find_footer(const StoredSegment *segment, StoredPage *out) {
    uint8_t trailer[TRAILER_BYTES];
    if (segment->facts->size_bytes < sizeof trailer) {
        return fail_damaged("size");
    }
    uint64_t end = segment->facts->size_bytes - sizeof trailer;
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

MUST_CHECK static Status read_footer(const StoredSegment *segment, Arena *arena, StoredPage *page,
                                     Footer *out) {
    const SegmentFacts *facts = segment->facts;
    TRY(find_footer(segment, page));
    CLEANUP(buffer_free) Buffer stored = {.budget = arena_budget(arena)};
    Reader reader;
    TRY(stored_read_page(segment, page, &stored, &reader));
    if (load_u64(stored.data + reader.bytes.length) != facts->fingerprint) {
        return fail(ER_TABLE_CORRUPT, "it is not the one that the catalog names");
    }
    reader.bytes.data = arena_copy(arena, reader.bytes.data, reader.bytes.length);
    return footer_read(&reader, arena, facts->row_count, facts->size_bytes, out);
}

Status stored_read_footer(const StoredSegment *segment, Arena *arena, Footer *out) {
    StoredPage page;
    return read_footer(segment, arena, &page, out);
}

static void add_page(PageList *pages, StoredPage page, Arena *arena) {
    if (page.size_bytes > 0) {
        LIST_PUSH(arena, pages, page);
    }
}

/* In the order of the file, which they fill up to its trailer. */
MUST_CHECK static Status list_pages(const StoredSegment *segment, Arena *arena, PageList *out) {
    StoredPage footer_page;
    Footer footer;
    TRY(read_footer(segment, arena, &footer_page, &footer));
    LIST_PUSH(arena, out, footer_page);
    for (size_t position = 0; position < footer.column_count; position++) {
        const SegmentColumn *column = &footer.columns[position];
        add_page(out, column->dictionary, arena);
        add_page(out, column->sketch, arena);
        add_page(out, column->sample, arena);
        for (size_t group = 0; group < group_count_of(footer.row_count); group++) {
            add_page(out, column->pages[group], arena);
        }
    }
    qsort(out->items, out->count, sizeof *out->items, order_by_leading_number);
    uint64_t end = 0;
    LIST_EACH (page, out) {
        TRY(page->offset == end ? check_size(segment, page) : fail_damaged("place of a page"));
        end += page->size_bytes;
    }
    return end + TRAILER_BYTES == segment->facts->size_bytes ? OK : fail_damaged("size");
}

/* `piece` begins with the first of the pages. */
MUST_CHECK static Status seal_anew(const StoredSegment *segment, uint64_t id,
                                   const StoredPage *first, const StoredPage *end, uint8_t *piece,
                                   uint64_t *last_checksum) {
    for (const StoredPage *page = first; page < end; page++) {
        uint8_t *bytes = piece + (page->offset - first->offset);
        Bytes body;
        TRY(verify(segment, page, bytes, &body));
        *last_checksum = page_checksum(body, id, page->offset);
        memcpy(bytes + body.length, last_checksum, sizeof *last_checksum);
    }
    return OK;
}

Status stored_copy(const Query *query, const StoredSegment *segment, uint64_t id, SegmentSink sink,
                   uint64_t *fingerprint) {
    CLEANUP(arena_cleanup) Arena *arena = arena_create(query->budget);
    CLEANUP(buffer_free) Buffer piece = {.budget = query->budget};
    PageList pages = {0};
    TRY(stored_blame(segment, list_pages(segment, arena, &pages)));
    const StoredPage *last = pages.items + pages.count;
    for (const StoredPage *first = pages.items, *end = first; first < last; first = end) {
        while (end < last && end->offset - first->offset < COPIED_PIECE_BYTES) {
            end++;
        }
        TRY(query_check_cancelled(query));
        TRY(buffer_resize(&piece,
                          (end < last ? end->offset : segment->facts->size_bytes) - first->offset));
        TRY(stored_blame(segment, read_bytes(segment, first->offset, piece.size, piece.data)));
        TRY(stored_blame(segment, seal_anew(segment, id, first, end, piece.data, fingerprint)));
        TRY(sink.write(sink.context, buffer_bytes(&piece), end == last));
    }
    return OK;
}
