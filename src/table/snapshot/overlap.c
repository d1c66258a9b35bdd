#include "table/snapshot/overlap.h"

#include "base/arena.h"
#include "base/bytes.h"
#include "base/memory.h"
#include "base/status.h"
#include "catalog/schema.h"
#include "segment/footer.h"
#include "segment/reader.h"
#include "table/snapshot/definition.h"
#include "table/snapshot/slice.h"
#include "table/snapshot/snapshot.h"
#include "table/store.h"
#include "types/type.h"
#include "types/value.h"

#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>

/* The first key column of a row group. NULL, which is below every value, may be either end. */
typedef struct Span {
    Value low;
    Value high;
    bool is_endless; /* Its high end is not known. */
    uint64_t version;
    size_t group; /* Within the partition. */
    /* Of the spans up to this one, that which ends last, and the same among other rowsets. */
    const struct Span *furthest;
    const struct Span *runner_up;
} Span;
typedef LIST(Span) SpanList;

static int compare_ends(Layout layout, const Value *left, const Value *right) {
    if (left->is_null || right->is_null) {
        return right->is_null - left->is_null;
    }
    return value_compare(layout, left, right);
}

static bool reaches(Layout layout, const Span *span, const Value *value) {
    return span->is_endless || compare_ends(layout, &span->high, value) >= 0;
}

static bool ends_after(Layout layout, const Span *span, const Span *other) {
    return other == NULL || (!other->is_endless && reaches(layout, span, &other->high));
}

static int compare_spans(const void *left, const void *right, void *layout) {
    return compare_ends(*(Layout *)layout, &((const Span *)left)->low, &((const Span *)right)->low);
}

static Value keep_end(Layout layout, bool is_null, Value value, Arena *arena) {
    if (is_null) {
        return (Value){.is_null = true};
    }
    if (layout == LAYOUT_STRING) {
        value.text.data = (const uint8_t *)arena_text(arena, value.text);
    }
    return value;
}

MUST_CHECK static Status list_spans(const Partition *partition, const ColumnDef *key, Arena *arena,
                                    SpanList *out) {
    CLEANUP(column_reader_close) ColumnReader reader = {.wanted = wanted_column(key)};
    Layout layout = reader.wanted.layout;
    for (size_t position = 0; position < partition->segment_count; position++) {
        const PlacedSegment *placed = &partition->segments[position];
        for (size_t group = 0; group < group_count_of(placed_row_count(placed)); group++) {
            TRY(column_reader_seek(&reader, placed->segment, group, NULL));
            Bounds zone = column_reader_zone(&reader);
            Span span = {
                .low = keep_end(layout, !zone.has_range || !zone.no_nulls, zone.low, arena),
                .high = keep_end(layout, !zone.has_range, zone.high, arena),
                .is_endless = !zone.has_range && !zone.only_nulls,
                .version = placed->version,
                .group = out->count,
            };
            LIST_PUSH(arena, out, span);
        }
    }
    return OK;
}

static void rank_ends(Layout layout, SpanList spans) {
    const Span *furthest = NULL;
    const Span *runner_up = NULL;
    LIST_EACH (span, &spans) {
        if (ends_after(layout, span, furthest)) {
            runner_up =
                furthest != NULL && furthest->version != span->version ? furthest : runner_up;
            furthest = span;
        } else if (span->version != furthest->version && ends_after(layout, span, runner_up)) {
            runner_up = span;
        }
        span->furthest = furthest;
        span->runner_up = runner_up;
    }
}

/* Whether a span of another rowset starts no later than this one ends, and reaches its start. */
static bool meets_other_rowset(Layout layout, SpanList spans, const Span *span) {
    size_t last = (size_t)(span - spans.items);
    for (size_t end = spans.count; end - last > 1;) {
        size_t middle = (last + end) / 2;
        if (reaches(layout, span, &spans.items[middle].low)) {
            last = middle;
        } else {
            end = middle;
        }
    }
    const Span *other = spans.items[last].furthest;
    other = other->version != span->version ? other : spans.items[last].runner_up;
    return other != NULL && reaches(layout, other, &span->low);
}

MUST_CHECK static Status find_overlaps(Partition *partition, const ColumnDef *key) {
    CLEANUP(arena_cleanup) Arena *arena = arena_create(NULL);
    SpanList spans = {0};
    TRY(list_spans(partition, key, arena, &spans));
    Layout layout = type_layout(key->type);
    qsort_r(spans.items, spans.count, sizeof(Span), compare_spans, &layout);
    rank_ends(layout, spans);
    bool *overlaps = heap_allocate(spans.count);
    LIST_EACH (span, &spans) {
        overlaps[span->group] = meets_other_rowset(layout, spans, span);
    }
    bool *flag = overlaps;
    for (size_t position = 0; position < partition->segment_count; position++) {
        const PlacedSegment *placed = &partition->segments[position];
        for (size_t group = 0; group < group_count_of(placed_row_count(placed)); group++) {
            *flag++ |= placed->may_repeat_keys;
        }
    }
    bool *none = NULL;
    if (!atomic_compare_exchange_strong(&partition->overlaps, &none, overlaps)) {
        free(overlaps);
    }
    return OK;
}

Status slice_find_overlaps(const TableSlice *slice, SlicedSegmentList *segments) {
    SlicedSegment *sliced = segments->items;
    for (size_t index = 0; index < slice->partition_count; index++) {
        Partition *partition = slice->snapshot->partitions[slice_partition(slice, index)];
        bool may_overlap = partition->storage.rowset_count > 1 ||
                           (partition->segment_count > 0 && partition->segments[0].may_repeat_keys);
        if (may_overlap && partition->overlaps == NULL) {
            TRY(find_overlaps(partition, &snapshot_schema(slice->snapshot)->columns[0]));
        }
        const bool *overlaps = partition->overlaps;
        for (size_t position = 0; position < partition->segment_count; position++, sliced++) {
            sliced->overlaps = overlaps;
            overlaps =
                may_overlap ? overlaps + group_count_of(placed_row_count(sliced->placed)) : NULL;
        }
    }
    return OK;
}
