#include "segment/footer.h"

#include "base/arena.h"
#include "base/bytes.h"
#include "base/status.h"
#include "io/codec.h"
#include "io/output.h"
#include "segment/encoding/integers.h"
#include "segment/zone_map.h"
#include "types/type.h"
#include "types/value.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>

/* A layout is stored as its position here, which never changes. */
static const Layout STORED_LAYOUTS[] = {
    LAYOUT_I8,   LAYOUT_I16, LAYOUT_I32, LAYOUT_I64,
    LAYOUT_I128, LAYOUT_F32, LAYOUT_F64, LAYOUT_STRING,
};

uint64_t page_checksum(Bytes body, uint64_t segment_id, uint64_t offset) {
    return checksum_bytes(body, (segment_id * 0x9e3779b97f4a7c15ULL) + offset);
}

static void write_page(Output *output, const StoredPage *page) {
    output_varint(output, page->offset);
    output_varint(output, page->size_bytes);
}

static void write_column(Output *output, const SegmentColumn *column, size_t group_count) {
    uint8_t stored_layout = 0;
    while (STORED_LAYOUTS[stored_layout] != column->layout) {
        stored_layout++;
    }
    output_varint(output, column->id);
    output_u8(output, stored_layout);
    output_varint(output, column->null_count);
    output_varint(output, column->dictionary.value_count);
    write_page(output, &column->dictionary);
    write_page(output, &column->sketch);
    write_page(output, &column->sample);
    for (size_t group = 0; group < group_count; group++) {
        write_page(output, &column->pages[group]);
        zone_map_write(output, column->layout, &column->zones[group]);
    }
}

void footer_write(Output *output, const Footer *footer) {
    output_varint(output, footer->row_count);
    output_varint(output, footer->sample_rows);
    output_varint(output, footer->column_count);
    for (size_t i = 0; i < footer->column_count; i++) {
        write_column(output, &footer->columns[i], group_count_of(footer->row_count));
    }
}

static StoredPage read_page(Reader *reader, uint64_t segment_bytes, size_t value_count) {
    StoredPage page = {.offset = reader_varint(reader), .value_count = value_count};
    page.size_bytes = reader_varint(reader);
    reader->overrun |= page.offset > segment_bytes || page.size_bytes > segment_bytes - page.offset;
    return page;
}

MUST_CHECK static Status read_column(Reader *reader, Arena *arena, const Footer *footer,
                                     uint64_t segment_bytes, SegmentColumn *column) {
    column->id = (uint32_t)reader_varint(reader);
    uint8_t stored_layout = reader_u8(reader);
    column->null_count = reader_varint(reader);
    uint64_t entry_count = reader_varint(reader);
    size_t group_count = group_count_of(footer->row_count);
    if (stored_layout >= COUNT_OF(STORED_LAYOUTS) ||
        entry_count > (STORED_LAYOUTS[stored_layout] == LAYOUT_STRING ? footer->row_count : 0) ||
        group_count > reader_remaining(reader)) {
        return fail_damaged("column in the footer");
    }
    column->layout = STORED_LAYOUTS[stored_layout];
    column->dictionary = read_page(reader, segment_bytes, entry_count);
    column->sketch = read_page(reader, segment_bytes, 0);
    column->sample = read_page(reader, segment_bytes, footer->sample_rows);
    column->pages = ARENA_ARRAY(arena, StoredPage, group_count);
    column->zones = ARENA_ARRAY(arena, Bounds, group_count);
    column->bounds = ZONE_MAP_EMPTY;
    for (size_t group = 0; group < group_count; group++) {
        size_t row_count = group_rows_of(footer->row_count, group);
        column->pages[group] = read_page(reader, segment_bytes, row_count);
        column->zones[group] = zone_map_read(reader, column->layout);
        zone_map_extend(column->layout, &column->bounds, &column->zones[group]);
    }
    return reader->overrun ? fail_damaged("page in the footer") : OK;
}

static int compare_offsets(const void *left, const void *right) {
    return (load_u64(left) > load_u64(right)) - (load_u64(left) < load_u64(right));
}

/* The cache knows a page by its offset, so one that had two roles would be taken for the other. */
static bool shares_pages(const Footer *footer, Arena *arena) {
    LIST(uint64_t) offsets = {0};
    for (size_t i = 0; i < footer->column_count; i++) {
        const SegmentColumn *column = &footer->columns[i];
        LIST_PUSH(arena, &offsets, column->sketch.offset);
        if (column->dictionary.value_count > 0) {
            LIST_PUSH(arena, &offsets, column->dictionary.offset);
        }
        if (column->sample.value_count > 0) {
            LIST_PUSH(arena, &offsets, column->sample.offset);
        }
        for (size_t group = 0; group < group_count_of(footer->row_count); group++) {
            LIST_PUSH(arena, &offsets, column->pages[group].offset);
        }
    }
    if (offsets.count > 1) {
        qsort(offsets.items, offsets.count, sizeof(uint64_t), compare_offsets);
    }
    for (size_t i = 1; i < offsets.count; i++) {
        if (offsets.items[i] == offsets.items[i - 1]) {
            return true;
        }
    }
    return false;
}

Status footer_read(Reader *reader, Arena *arena, uint64_t row_count, uint64_t size_bytes,
                   Footer *out) {
    Footer footer = {.row_count = reader_varint(reader)};
    footer.sample_rows = reader_varint(reader);
    footer.column_count = reader_varint(reader);
    if (reader->overrun || footer.row_count != row_count || footer.sample_rows > GROUP_ROWS ||
        (footer.sample_rows == 0 && row_count > GROUP_ROWS) ||
        footer.column_count > reader_remaining(reader)) {
        return fail_damaged("footer");
    }
    footer.columns = ARENA_ARRAY(arena, SegmentColumn, footer.column_count);
    for (size_t i = 0; i < footer.column_count; i++) {
        TRY(read_column(reader, arena, &footer, size_bytes, &footer.columns[i]));
    }
    if (shares_pages(&footer, arena)) {
        return fail_damaged("place of a page");
    }
    *out = footer;
    return OK;
}
