#include "segment/sidecar.h"

#include "base/buffer.h"
#include "base/bytes.h"
#include "base/int128.h"
#include "base/status.h"
#include "io/codec.h"
#include "segment/encoding/integers.h"
#include "segment/footer.h"
#include "types/type.h"
#include "types/value.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

enum {
    SIDECAR_MAGIC = 0x43534f44, /* "DOSC" */
    SIDECAR_VERSION = 1,
};

/* The bytes of an integer or a double, or the offset and length of a string. */
typedef struct BoundRecord {
    uint64_t words[2];
} BoundRecord;

typedef struct ZoneRecord {
    BoundRecord low;
    BoundRecord high;
    bool has_range;
    bool no_nulls;
    bool only_nulls;
} ZoneRecord;

typedef struct GroupRecord {
    uint64_t offset;
    uint64_t size_bytes;
    ZoneRecord zone;
} GroupRecord;

struct ColumnRecord {
    uint32_t id;
    uint32_t layout;
    uint64_t groups_offset;
    uint64_t null_count;
    StoredPage parts[PART_COUNT];
    ZoneRecord bounds;
};

struct Sidecar {
    uint64_t checksum; /* Of all that follows it. */
    uint32_t magic;
    uint32_t version;
    SidecarSource source;
    uint32_t sample_rows;
    uint32_t column_count;
    ColumnRecord columns[];
};

typedef struct Builder {
    uint8_t *start;
    size_t groups_offset; /* Where the next of each goes. */
    size_t text_offset;
} Builder;

static size_t text_bytes(Layout layout, const Bounds *bounds) {
    bool has_text = layout == LAYOUT_STRING && bounds->has_range;
    return has_text ? bounds->low.text.length + bounds->high.text.length : 0;
}

static BoundRecord record_bound(Builder *builder, Layout layout, const Value *value) {
    BoundRecord record = {0};
    if (layout == LAYOUT_STRING) {
        record = (BoundRecord){{builder->text_offset, value->text.length}};
        if (value->text.length > 0) {
            memcpy(builder->start + builder->text_offset, value->text.data, value->text.length);
        }
        builder->text_offset += value->text.length;
    } else if (layout_is_float(layout)) {
        memcpy(&record, &value->real, sizeof value->real);
    } else {
        memcpy(&record, &value->integer, sizeof value->integer);
    }
    return record;
}

static void record_zone(Builder *builder, Layout layout, const Bounds *bounds, ZoneRecord *out) {
    out->has_range = bounds->has_range;
    out->no_nulls = bounds->no_nulls;
    out->only_nulls = bounds->only_nulls;
    if (bounds->has_range) {
        out->low = record_bound(builder, layout, &bounds->low);
        out->high = record_bound(builder, layout, &bounds->high);
    }
}

static void record_column(Builder *builder, const SegmentColumn *column, size_t group_count,
                          ColumnRecord *out) {
    out->id = column->id;
    out->layout = column->layout;
    out->groups_offset = builder->groups_offset;
    out->null_count = column->null_count;
    out->parts[PART_DICTIONARY] = column->dictionary;
    out->parts[PART_SKETCH] = column->sketch;
    out->parts[PART_SAMPLE] = column->sample;
    record_zone(builder, column->layout, &column->bounds, &out->bounds);
    GroupRecord *groups = (GroupRecord *)(builder->start + builder->groups_offset);
    builder->groups_offset += group_count * sizeof *groups;
    for (size_t group = 0; group < group_count; group++) {
        groups[group].offset = column->pages[group].offset;
        groups[group].size_bytes = column->pages[group].size_bytes;
        record_zone(builder, column->layout, &column->zones[group], &groups[group].zone);
    }
}

static int compare_columns(const void *left, const void *right) {
    uint32_t left_id = ((const ColumnRecord *)left)->id;
    uint32_t right_id = ((const ColumnRecord *)right)->id;
    return (left_id > right_id) - (left_id < right_id);
}

static uint64_t checksum_of(Bytes bytes) {
    return checksum_bytes(bytes_at(bytes.data + sizeof(uint64_t), bytes.length - sizeof(uint64_t)),
                          0);
}

Status sidecar_build(const SidecarSource *source, const Footer *footer, Buffer *out) {
    size_t group_count = group_count_of(footer->row_count);
    Builder builder = {.groups_offset =
                           sizeof(Sidecar) + (footer->column_count * sizeof(ColumnRecord))};
    builder.text_offset =
        builder.groups_offset + (footer->column_count * group_count * sizeof(GroupRecord));
    size_t size_bytes = builder.text_offset;
    for (size_t index = 0; index < footer->column_count; index++) {
        const SegmentColumn *column = &footer->columns[index];
        size_bytes += text_bytes(column->layout, &column->bounds);
        for (size_t group = 0; group < group_count; group++) {
            size_bytes += text_bytes(column->layout, &column->zones[group]);
        }
    }
    TRY(buffer_fill_zeros(out, size_bytes));
    builder.start = out->data;
    Sidecar *sidecar = (Sidecar *)out->data;
    *sidecar = (Sidecar){.magic = SIDECAR_MAGIC,
                         .version = SIDECAR_VERSION,
                         .source = *source,
                         .sample_rows = (uint32_t)footer->sample_rows,
                         .column_count = (uint32_t)footer->column_count};
    for (size_t index = 0; index < footer->column_count; index++) {
        record_column(&builder, &footer->columns[index], group_count, &sidecar->columns[index]);
    }
    qsort(sidecar->columns, sidecar->column_count, sizeof(ColumnRecord), compare_columns);
    sidecar->checksum = checksum_of(buffer_bytes(out));
    return OK;
}

static bool zone_fits(const ZoneRecord *zone, uint32_t layout, size_t size_bytes) {
    const uint8_t *flags = (const uint8_t *)&zone->has_range;
    if ((flags[0] | flags[1] | flags[2]) > 1) {
        return false;
    }
    const BoundRecord *ends[] = {&zone->low, &zone->high};
    for (size_t end = 0; layout == LAYOUT_STRING && end < COUNT_OF(ends); end++) {
        const uint64_t *words = ends[end]->words;
        if (words[0] > size_bytes || words[1] > size_bytes - words[0]) {
            return false;
        }
    }
    return true;
}

static const GroupRecord *groups_of(const Sidecar *sidecar, const ColumnRecord *column) {
    return (const GroupRecord *)((const uint8_t *)sidecar + column->groups_offset);
}

static bool column_fits(const Sidecar *sidecar, const ColumnRecord *column, size_t size_bytes) {
    uint64_t row_count = sidecar->source.row_count;
    size_t group_count = group_count_of(row_count);
    if (column->layout > LAYOUT_STRING || column->groups_offset % sizeof(uint64_t) != 0 ||
        column->groups_offset > size_bytes ||
        group_count > (size_bytes - column->groups_offset) / sizeof(GroupRecord) ||
        column->parts[PART_DICTIONARY].value_count > row_count ||
        column->parts[PART_SAMPLE].value_count != sidecar->sample_rows) {
        return false;
    }
    for (size_t group = 0; group < group_count; group++) {
        if (!zone_fits(&groups_of(sidecar, column)[group].zone, column->layout, size_bytes)) {
            return false;
        }
    }
    return zone_fits(&column->bounds, column->layout, size_bytes);
}

Status sidecar_verify(const SidecarSource *source, Bytes bytes) {
    const Sidecar *sidecar = (const Sidecar *)bytes.data;
    if (bytes.length < sizeof *sidecar || sidecar->checksum != checksum_of(bytes)) {
        return fail_damaged("checksum");
    }
    if (sidecar->magic != SIDECAR_MAGIC || sidecar->version != SIDECAR_VERSION) {
        return fail_damaged("version");
    }
    if (memcmp(&sidecar->source, source, sizeof *source) != 0) {
        return fail_damaged("fingerprint");
    }
    if (sidecar->sample_rows > GROUP_ROWS ||
        sidecar->column_count > (bytes.length - sizeof *sidecar) / sizeof(ColumnRecord)) {
        return fail_damaged("header");
    }
    for (size_t index = 0; index < sidecar->column_count; index++) {
        if (!column_fits(sidecar, &sidecar->columns[index], bytes.length)) {
            return fail_damaged("column");
        }
    }
    return OK;
}

size_t sidecar_sample_rows(const Sidecar *sidecar) {
    return sidecar->sample_rows;
}

size_t sidecar_column_count(const Sidecar *sidecar) {
    return sidecar->column_count;
}

const ColumnRecord *sidecar_column_at(const Sidecar *sidecar, size_t index) {
    return &sidecar->columns[index];
}

const ColumnRecord *sidecar_find_column(const Sidecar *sidecar, uint32_t id) {
    /* Ids count from 1, so this is its place unless columns have been dropped. */
    if (id - 1 < sidecar->column_count && sidecar->columns[id - 1].id == id) {
        return &sidecar->columns[id - 1];
    }
    return bsearch(&(ColumnRecord){.id = id}, sidecar->columns, sidecar->column_count,
                   sizeof(ColumnRecord), compare_columns);
}

uint32_t column_record_id(const ColumnRecord *column) {
    return column->id;
}

Layout column_record_layout(const ColumnRecord *column) {
    return (Layout)column->layout;
}

uint64_t column_record_null_count(const ColumnRecord *column) {
    return column->null_count;
}

StoredPage column_record_part(const ColumnRecord *column, ColumnPart part) {
    return column->parts[part];
}

StoredPage sidecar_page(const Sidecar *sidecar, const ColumnRecord *column, size_t group) {
    const GroupRecord *record = &groups_of(sidecar, column)[group];
    return (StoredPage){.offset = record->offset,
                        .size_bytes = record->size_bytes,
                        .value_count = group_rows_of(sidecar->source.row_count, group)};
}

static Value bound_of(const Sidecar *sidecar, uint32_t layout, const BoundRecord *record) {
    Value value = {0};
    if (layout == LAYOUT_STRING) {
        value.text = bytes_at((const uint8_t *)sidecar + record->words[0], record->words[1]);
    } else {
        memcpy(&value.integer, record, sizeof *record);
    }
    return value;
}

static Bounds bounds_of(const Sidecar *sidecar, uint32_t layout, const ZoneRecord *zone) {
    return (Bounds){.has_range = zone->has_range,
                    .no_nulls = zone->no_nulls,
                    .only_nulls = zone->only_nulls,
                    .low = bound_of(sidecar, layout, &zone->low),
                    .high = bound_of(sidecar, layout, &zone->high)};
}

Bounds sidecar_bounds(const Sidecar *sidecar, const ColumnRecord *column) {
    return bounds_of(sidecar, column->layout, &column->bounds);
}

Bounds sidecar_zone(const Sidecar *sidecar, const ColumnRecord *column, size_t group) {
    return bounds_of(sidecar, column->layout, &groups_of(sidecar, column)[group].zone);
}
