#include "segment/reader.h"

#include "base/buffer.h"
#include "base/bytes.h"
#include "base/status.h"
#include "io/page_cache.h"
#include "kernel/offsets.h"
#include "kernel/pack.h"
#include "segment/footer.h"
#include "segment/page/page.h"
#include "segment/segment.h"
#include "types/string_view.h"
#include "types/type.h"
#include "types/value.h"
#include "vector/column.h"
#include "vector/vector.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

Status column_reader_seek(ColumnReader *reader, Segment *segment, uint32_t column_id, Layout layout,
                          size_t group) {
    if (reader->segment != segment || reader->column->id != column_id) {
        column_reader_close(reader);
        TRY(segment_column(segment, column_id, layout, &reader->column));
        reader->segment = segment;
    } else if (reader->group != group) {
        page_cache_unpin(&reader->page);
    }
    reader->group = group;
    return OK;
}

void column_reader_close(ColumnReader *reader) {
    page_cache_unpin(&reader->page);
    page_cache_unpin(&reader->dictionary);
    reader->segment = NULL;
}

static bool holds_codes(const ColumnReader *reader) {
    return reader->column->dictionary.value_count > 0 && reader->group != SAMPLE_GROUP;
}

MUST_CHECK static Status pin_page(ColumnReader *reader, const Page **out) {
    SegmentColumn *column = reader->column;
    if (reader->page == NULL) {
        StoredPage *page =
            reader->group == SAMPLE_GROUP ? &column->sample : &column->pages[reader->group];
        PageKind kind = holds_codes(reader) ? PAGE_OF_CODES : PAGE_OF_VALUES;
        TRY(segment_pin(reader->segment, column, page, kind, &reader->page));
    }
    *out = cached_page_contents(reader->page);
    return OK;
}

MUST_CHECK static Status pin_dictionary(ColumnReader *reader, const Dictionary **out) {
    if (reader->dictionary == NULL) {
        TRY(segment_pin(reader->segment, reader->column, &reader->column->dictionary,
                        PAGE_OF_ENTRIES, &reader->dictionary));
    }
    *out = cached_page_contents(reader->dictionary);
    return OK;
}

Status column_reader_read(ColumnReader *reader, const uint32_t *rows, size_t first, size_t count,
                          Column *scratch, Vector *out) {
    const Page *page = NULL;
    TRY(pin_page(reader, &page));
    TRY(page_read(page, rows, first, count, scratch, out));
    if (!holds_codes(reader)) {
        return OK;
    }
    const Dictionary *dictionary = NULL;
    TRY(pin_dictionary(reader, &dictionary));
    out->layout = LAYOUT_STRING;
    if (out->form == VECTOR_CONSTANT) {
        out->values = &dictionary->entries[page->range.low];
    } else {
        out->form = VECTOR_DICTIONARY;
        out->dictionary = dictionary;
    }
    return OK;
}

/* A segment's entries are distinct. Returns their count if `text` is not among them. */
static size_t find_code(const Dictionary *dictionary, Bytes text) {
    StringView wanted = string_view(text.data, text.length);
    uint64_t hash = string_hash(&wanted);
    for (size_t code = 0; code < dictionary->count; code++) {
        code += offset_kernels()->find(dictionary->hashes + code, dictionary->count - code, hash);
        if (code < dictionary->count && string_equal(&dictionary->entries[code], &wanted)) {
            return code;
        }
    }
    return dictionary->count;
}

Status column_reader_mask(ColumnReader *reader, const Value *low, const Value *high,
                          bool is_negated, uint64_t *mask, bool *applied) {
    const Page *page = NULL;
    *applied = false;
    if (layout_is_integer(reader->column->layout)) {
        TRY(pin_page(reader, &page));
        if (page->has_range) {
            page_mask_range(page, low->integer, high->integer, is_negated, mask);
            *applied = true;
        }
    } else if (holds_codes(reader) && bytes_equal(low->text, high->text)) {
        const Dictionary *dictionary = NULL;
        TRY(pin_dictionary(reader, &dictionary));
        TRY(pin_page(reader, &page));
        size_t code = find_code(dictionary, low->text);
        page_mask_range(page, code, code, is_negated, mask);
        *applied = true;
    }
    return OK;
}

Status column_reader_copy(ColumnReader *reader, const uint32_t *rows, size_t count, Column *out) {
    CLEANUP(column_free) Column scratch = column_create(out->layout, out->values.budget);
    for (size_t done = 0; done < count; done += BATCH_ROWS) {
        size_t length = LESSER(count - done, BATCH_ROWS);
        Vector values;
        TRY(column_reader_read(reader, rows == NULL ? NULL : rows + done, done, length, &scratch,
                               &values));
        TRY(column_append(out, &values, NULL, length));
    }
    return OK;
}
