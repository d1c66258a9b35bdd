#include "segment/writer.h"

#include "base/arena.h"
#include "base/buffer.h"
#include "base/bytes.h"
#include "base/query.h"
#include "base/status.h"
#include "io/output.h"
#include "segment/encoding/integers.h"
#include "segment/encoding/spread.h"
#include "segment/encoding/string_dictionary.h"
#include "segment/encoding/strings.h"
#include "segment/footer.h"
#include "segment/page/encode.h"
#include "segment/sketch.h"
#include "segment/zone_map.h"
#include "types/string_view.h"
#include "types/type.h"
#include "types/value.h"
#include "vector/column.h"
#include "vector/vector.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum {
    PIECE_BYTES = 512 * 1024,
    SAMPLED_ROWS_MIN = 32768,
    SAMPLE_ROWS_MAX = 1024,
    ROWS_PER_SAMPLE_MIN = 64,
    FEW_ENTRIES = 256,
};

typedef struct SegmentWriter {
    const Query *query;
    const SegmentInput *input;
    uint64_t id;
    SegmentSink sink;
    uint64_t last_checksum;
    Arena *arena;
    Encoder encoder;
    uint64_t sunk_bytes;
    size_t page_start; /* In the encoder's output. */
    Footer footer;
    uint32_t *sample_rows;
} SegmentWriter;

static void segment_writer_free(SegmentWriter *writer) {
    encoder_free(&writer->encoder);
    arena_destroy(writer->arena);
}

/* Makes a page of what has been encoded since the last one. */
MUST_CHECK static Status seal_page(SegmentWriter *writer, StoredPage *page) {
    Output *output = &writer->encoder.output;
    TRY(output->status);
    Bytes body = bytes_at(output->buffer.data + writer->page_start,
                          output->buffer.size - writer->page_start);
    page->offset = writer->sunk_bytes + writer->page_start;
    page->size_bytes = body.length + sizeof(uint64_t);
    writer->last_checksum = page_checksum(body, writer->id, page->offset);
    output_u64le(output, writer->last_checksum);
    TRY(output->status);
    if (output->buffer.size >= PIECE_BYTES) {
        TRY(writer->sink.write(writer->sink.context, buffer_bytes(&output->buffer), false));
        writer->sunk_bytes += output->buffer.size;
        output->buffer.size = 0;
    }
    writer->page_start = output->buffer.size;
    return query_check_cancelled(writer->query);
}

MUST_CHECK static Status write_groups(SegmentWriter *writer, const Vector *values, Sketch *sketch,
                                      SegmentColumn *column) {
    const uint32_t *order = writer->input->order;
    for (size_t group = 0; group < group_count_of(writer->footer.row_count); group++) {
        size_t first = group * GROUP_ROWS;
        PageSource source = {
            .values = order == NULL ? vector_from(values, first) : *values,
            .rows = order == NULL ? NULL : order + first,
            .row_count = group_rows_of(writer->footer.row_count, group),
            .sketch = sketch,
            .arena = writer->arena,
        };
        PageSummary summary;
        TRY(page_encode(&writer->encoder, &source, &summary));
        TRY(seal_page(writer, &column->pages[group]));
        column->zones[group] = summary.bounds;
        column->null_count += summary.null_count;
    }
    return OK;
}

/* Turns each row group's range of codes into a range of strings. Codes follow first use, so a group
 * of mostly new ones, as in a sorted column, gets tight bounds. One that reaches far back gets
 * those of all entries so far, which keeps the work linear. */
static void bound_by_entries(const SegmentWriter *writer, const StringView *entries,
                             SegmentColumn *column) {
    Bounds so_far = ZONE_MAP_EMPTY;
    size_t so_far_count = 0;
    size_t used_count = 0;
    for (size_t group = 0; group < group_count_of(writer->footer.row_count); group++) {
        Bounds *zone = &column->zones[group];
        if (!zone->has_range) {
            continue;
        }
        size_t first = (size_t)zone->low.integer;
        size_t end = (size_t)zone->high.integer + 1;
        bool no_nulls = zone->no_nulls;
        if (end - first <= FEW_ENTRIES || (first > 0 && first + FEW_ENTRIES >= used_count)) {
            *zone = zone_map_of_strings(writer->arena, entries + first, end - first);
        } else {
            if (end > so_far_count) {
                Bounds more =
                    zone_map_of_strings(writer->arena, entries + so_far_count, end - so_far_count);
                zone_map_extend(LAYOUT_STRING, &so_far, &more);
                so_far_count = end;
            }
            *zone = so_far;
        }
        zone->no_nulls = no_nulls;
        used_count = GREATER(used_count, end);
    }
}

MUST_CHECK static Status write_values(SegmentWriter *writer, const Vector *values, Sketch *sketch,
                                      SegmentColumn *column) {
    CLEANUP(string_dictionary_free)
    StringDictionary dictionary = {.entries.budget = writer->query->budget,
                                   .codes.budget = writer->query->budget};
    if (values->layout == LAYOUT_STRING) {
        TRY(string_dictionary_build(&dictionary, values, writer->input->order,
                                    writer->footer.row_count));
    }
    if (dictionary.entry_count == 0) {
        return write_groups(writer, values, sketch, column);
    }
    const StringView *entries = (const StringView *)dictionary.entries.data;
    Vector codes = {.layout = LAYOUT_I32, .values = dictionary.codes.data, .nulls = values->nulls};
    TRY(write_groups(writer, &codes, NULL, column));
    bound_by_entries(writer, entries, column);
    sketch_add_strings(sketch, entries, dictionary.entry_count);
    column->dictionary.value_count = dictionary.entry_count;
    TRY(strings_encode(&writer->encoder, entries, dictionary.entry_count));
    return seal_page(writer, &column->dictionary);
}

MUST_CHECK static Status write_column(SegmentWriter *writer, size_t position,
                                      const Vector *values) {
    size_t group_count = group_count_of(writer->footer.row_count);
    SegmentColumn *column = &writer->footer.columns[position];
    *column = (SegmentColumn){
        .id = writer->input->column_ids[position],
        .layout = values->layout,
        .pages = ARENA_ARRAY(writer->arena, StoredPage, group_count),
        .zones = ARENA_ARRAY(writer->arena, Bounds, group_count),
    };
    Sketch sketch = {0};
    TRY(write_values(writer, values, &sketch, column));
    TRY(sketch_encode(&writer->encoder, &sketch));
    TRY(seal_page(writer, &column->sketch));
    if (writer->footer.sample_rows == 0) {
        return OK;
    }
    PageSource sample = {
        .values = *values,
        .rows = writer->sample_rows,
        .row_count = writer->footer.sample_rows,
        .arena = writer->arena,
    };
    PageSummary summary;
    TRY(page_encode(&writer->encoder, &sample, &summary));
    return seal_page(writer, &column->sample);
}

MUST_CHECK static Status write_columns(SegmentWriter *writer) {
    const SegmentInput *input = writer->input;
    for (size_t position = 0; position < input->column_count; position++) {
        CLEANUP(column_free) Column scratch = column_create(LAYOUT_I8, writer->query->budget);
        Vector values;
        TRY(input->read(input->context, position, &scratch, &values));
        TRY(write_column(writer, position, &values));
    }
    return OK;
}

static void choose_sample(SegmentWriter *writer) {
    size_t row_count = writer->footer.row_count;
    if (row_count < SAMPLED_ROWS_MIN) {
        return;
    }
    size_t count = LESSER(row_count / ROWS_PER_SAMPLE_MIN, SAMPLE_ROWS_MAX);
    writer->footer.sample_rows = count;
    writer->sample_rows = ARENA_ARRAY(writer->arena, uint32_t, count);
    for (size_t i = 0; i < count; i++) {
        size_t row = spread_position(i, count, row_count);
        writer->sample_rows[i] =
            writer->input->order == NULL ? (uint32_t)row : writer->input->order[row];
    }
}

Status segment_write(const Query *query, uint64_t id, const SegmentInput *input, SegmentSink sink,
                     uint64_t *fingerprint) {
    ASSERT(input->row_count > 0 && input->row_count <= INT32_MAX);
    CLEANUP(segment_writer_free)
    SegmentWriter writer = {
        .query = query,
        .input = input,
        .id = id,
        .sink = sink,
        .arena = arena_create(query->budget),
        .encoder.output.buffer.budget = query->budget,
        .footer = {.row_count = input->row_count, .column_count = input->column_count},
    };
    writer.footer.columns = ARENA_ARRAY(writer.arena, SegmentColumn, input->column_count);
    choose_sample(&writer);
    TRY(write_columns(&writer));
    Output *output = &writer.encoder.output;
    StoredPage footer_page;
    footer_write(output, &writer.footer);
    TRY(seal_page(&writer, &footer_page));
    *fingerprint = writer.last_checksum;
    output_u32le(output, (uint32_t)footer_page.size_bytes);
    output_u32le(output, SEGMENT_VERSION);
    output_u32le(output, SEGMENT_MAGIC);
    TRY(output->status);
    return sink.write(sink.context, buffer_bytes(&output->buffer), true);
}
