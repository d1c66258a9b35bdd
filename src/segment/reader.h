/* One thread's view of one column of one row group. Pages are pinned when first needed, and stay so
 * until the reader moves; a dictionary stays while it moves within the segment. All zeros is a
 * reader that is nowhere. */
#pragma once
#include "base/status.h"
#include "io/page_cache.h"
#include "segment/footer.h"
#include "segment/segment.h"
#include "types/type.h"
#include "types/value.h"
#include "vector/column.h"
#include "vector/vector.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* In place of a row group: the segment's stored sample. */
#define SAMPLE_GROUP SIZE_MAX

typedef struct ColumnReader {
    Segment *segment;
    SegmentColumn *column;
    size_t group;
    CachedPage *page;
    CachedPage *dictionary;
} ColumnReader;

MUST_CHECK Status column_reader_seek(ColumnReader *reader, Segment *segment, uint32_t column_id,
                                     Layout layout, size_t group);
void column_reader_close(ColumnReader *reader);

/* As page_read(). `*out` lasts until the reader moves or `scratch` is reused. */
MUST_CHECK Status column_reader_read(ColumnReader *reader, const uint32_t *rows, size_t first,
                                     size_t count, Column *scratch, Vector *out);
/* As page_mask_range(), for integers and for one string in a dictionary. For other tests it leaves
 * `mask` alone and `*applied` false. */
MUST_CHECK Status column_reader_mask(ColumnReader *reader, const Value *low, const Value *high,
                                     bool is_negated, uint64_t *mask, bool *applied);
/* Appends a copy of the rows that `rows` lists, or of the first `count` if it is NULL. */
MUST_CHECK Status column_reader_copy(ColumnReader *reader, const uint32_t *rows, size_t count,
                                     Column *out);
