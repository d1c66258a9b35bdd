/* A segment or a sidecar. Their checksums are put right first, or nothing would get past them. */
#include "base/arena.h"
#include "base/bytes.h"
#include "base/query.h"
#include "base/status.h"
#include "io/codec.h"
#include "io/page_cache.h"
#include "segment/footer.h"
#include "segment/reader.h"
#include "segment/segment.h"
#include "segment/sidecar.h"
#include "segment/sketch.h"
#include "segment/stored.h"
#include "segment/writer.h"
#include "support/fuzz.h"
#include "types/type.h"
#include "types/value.h"
#include "vector/column.h"
#include "vector/vector.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

enum {
    SEGMENT_ID = 7,
    COLUMNS_READ = 4,
    ROWS_READ = 200,
    ROWS_MAX = 3 * GROUP_ROWS,
    SIDECAR_SOURCE_OFFSET = 16,
};

/* Summing text into this makes the sanitizer see both of its ends. */
static volatile uint8_t byte_sum;

static void touch_value(Layout layout, Value value) {
    if (layout == LAYOUT_STRING && !value.is_null && value.text.length > 0) {
        byte_sum += value.text.data[0] + value.text.data[value.text.length - 1];
    }
}

static void touch_bounds(Layout layout, Bounds bounds) {
    if (bounds.has_range) {
        touch_value(layout, bounds.low);
        touch_value(layout, bounds.high);
    }
}

static uint64_t seal_page(uint8_t *image, StoredPage page) {
    if (page.size_bytes < sizeof(uint64_t)) {
        return 0;
    }
    Bytes body = bytes_at(image + page.offset, page.size_bytes - sizeof(uint64_t));
    uint64_t checksum = page_checksum(body, SEGMENT_ID, page.offset);
    memcpy(image + page.offset + body.length, &checksum, sizeof checksum);
    return checksum;
}

/* Says of the image what the catalog would. */
MUST_CHECK static Status seal(Bytes input, Arena *arena, SegmentFacts *facts, Footer *footer) {
    uint8_t *image = arena_copy(arena, input.data, input.length);
    size_t end = input.length - LESSER(input.length, TRAILER_BYTES);
    size_t footer_bytes = load_u32(image + end);
    if (footer_bytes > end || footer_bytes < sizeof(uint64_t)) {
        return fail(ER_TABLE_CORRUPT, "No footer");
    }
    StoredPage place = {.offset = end - footer_bytes, .size_bytes = footer_bytes};
    Reader reader = reader_over(input.data + place.offset, footer_bytes - sizeof(uint64_t));
    Reader ahead = reader;
    uint64_t row_count = reader_varint(&ahead);
    TRY(footer_read(&reader, arena, LESSER(row_count, ROWS_MAX), input.length, footer));
    for (size_t index = 0; index < footer->column_count; index++) {
        const SegmentColumn *column = &footer->columns[index];
        seal_page(image, column->dictionary);
        seal_page(image, column->sketch);
        seal_page(image, column->sample);
        for (size_t group = 0; group < group_count_of(row_count); group++) {
            seal_page(image, column->pages[group]);
        }
    }
    *facts = (SegmentFacts){SEGMENT_ID, row_count, input.length, seal_page(image, place),
                            bytes_at(image, input.length)};
    return OK;
}

/* Reads the last rows, as those lie nearest to the end of the page. */
MUST_CHECK static Status read_group(ColumnReader *reader, size_t row_count, Column *scratch) {
    size_t count = LESSER(row_count, ROWS_READ);
    Vector values;
    TRY(column_reader_read(reader, NULL, row_count - count, count, scratch, &values));
    for (size_t row = 0; row < count; row++) {
        ASSERT(values.form != VECTOR_DICTIONARY ||
               ((const uint32_t *)values.values)[row] < values.dictionary->count);
        touch_value(values.layout, vector_value(&values, row));
    }
    Value value = vector_value(&values, count / 2);
    if (value.is_null) {
        return OK;
    }
    uint64_t mask[GROUP_ROWS / 64];
    memset(mask, 0xff, sizeof mask);
    bool applied = false;
    TRY(column_reader_mask(reader, &value, &value, false, mask, &applied));
    if (!layout_is_integer(values.layout)) {
        return OK;
    }
    return column_reader_mask_keys(reader, &(int64_t){(int64_t)value.integer}, 1, mask, &applied);
}

MUST_CHECK static Status read_column(Segment *segment, const Footer *footer,
                                     const SegmentColumn *column, Query *query) {
    /* A table may have widened the column since. */
    bool widens = column->layout < LAYOUT_I128 && footer->row_count % 2 == 1;
    Layout layout = widens ? column->layout + 1 : column->layout;
    CLEANUP(column_free) Column scratch = column_create(layout, query->budget);
    CLEANUP(column_reader_close)
    ColumnReader reader = {.wanted = {column->id, layout, &(Value){.is_null = true}}};
    for (size_t group = 0; group < group_count_of(footer->row_count); group++) {
        TRY(column_reader_seek(&reader, segment, group, NULL));
        touch_bounds(layout, column_reader_zone(&reader));
        TRY(read_group(&reader, group_rows_of(footer->row_count, group), &scratch));
        Sketch sketch = {0};
        TRY(column_reader_add_sketch(&reader, &sketch));
        ASSERT(sketch_estimate(&sketch) >= 0);
    }
    return OK;
}

static Status drop_piece(void *context, Bytes piece, bool is_last) {
    (void)context;
    (void)is_last;
    touch_value(LAYOUT_STRING, (Value){.text = piece});
    return OK;
}

static Status read_segment(Query *query, Bytes input) {
    SegmentFacts facts;
    Footer footer;
    TRY(seal(input, query->arena, &facts, &footer));
    Status copied = stored_copy(query, &(StoredSegment){.facts = &facts}, SEGMENT_ID + 1,
                                (SegmentSink){drop_piece, NULL}, &(uint64_t){0});
    ASSERT(copied == OK || status_message()[0] != '\0');
    SegmentHome home = {.cache = page_cache_create(query->budget), .budget = query->budget};
    Segment *segment = segment_open(&home, &facts);
    Status status = OK;
    for (size_t index = 0; index < LESSER(footer.column_count, COLUMNS_READ); index++) {
        status =
            status == OK ? read_column(segment, &footer, &footer.columns[index], query) : status;
    }
    status = status == OK ? segment_verify(segment) : status;
    segment_release(segment);
    page_cache_destroy(home.cache);
    return status;
}

static Status read_sidecar(Query *query, Bytes input) {
    SidecarSource source;
    if (input.length < SIDECAR_SOURCE_OFFSET + sizeof source) {
        return OK;
    }
    /* Like a mapping, and unlike an arena's memory, it has nothing readable after it. */
    uint8_t *copy = memcpy(malloc(input.length), input.data, input.length);
    arena_defer(query->arena, free, copy);
    uint64_t checksum =
        checksum_bytes(bytes_at(copy + sizeof checksum, input.length - sizeof checksum), 0);
    memcpy(copy, &checksum, sizeof checksum);
    memcpy(&source, copy + SIDECAR_SOURCE_OFFSET, sizeof source);
    source.row_count = LESSER(source.row_count, INT32_MAX); /* As the catalog checks. */
    TRY(sidecar_verify(&source, bytes_at(copy, input.length)));
    const Sidecar *sidecar = (const Sidecar *)copy;
    for (size_t index = 0; index < sidecar_column_count(sidecar); index++) {
        const ColumnRecord *column = sidecar_column_at(sidecar, index);
        const ColumnRecord *found = sidecar_find_column(sidecar, column_record_id(column));
        ASSERT(found == NULL || column_record_id(found) == column_record_id(column));
        touch_bounds(column_record_layout(column), sidecar_bounds(sidecar, column));
        for (size_t group = 0; group < group_count_of(source.row_count); group++) {
            ASSERT(sidecar_page(sidecar, column, group).value_count <= GROUP_ROWS);
            touch_bounds(column_record_layout(column), sidecar_zone(sidecar, column, group));
        }
    }
    return OK;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    static const FuzzPart parts[] = {read_segment, read_sidecar};
    fuzz_parts(parts, COUNT_OF(parts), bytes_at(data, size));
    return 0;
}
