#include "table/compaction.h"

#include "base/arena.h"
#include "base/status.h"
#include "segment/deletions.h"
#include "table/snapshot/slice.h"
#include "table/snapshot/snapshot.h"
#include "table/store.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum {
    ROUTINE_ROWSETS_MIN = 8,
    /* A job this small costs less than its commit, so its inputs may be of any size. */
    TRIVIAL_ROWS = 1024,
    JOB_ROWSETS_MAX = 1000,
    /* A segment is written again once one in so many of its rows is deleted. */
    WASTE_SHARE = 4,
};

/* Some consecutive rowsets. */
typedef struct Window {
    size_t first_segment;
    size_t segment_count;
    size_t rowset_count;
    uint64_t stored_rows;
    uint64_t live_rows;
    uint64_t largest_rows; /* The live ones of any one rowset. */
    bool is_untidy;        /* It has deleted rows, or keys that are not folded. */
} Window;
typedef LIST(Window) WindowList;

static void widen(Window *window, const Window *next) {
    window->segment_count += next->segment_count;
    window->rowset_count += next->rowset_count;
    window->stored_rows += next->stored_rows;
    window->live_rows += next->live_rows;
    window->largest_rows = GREATER(window->largest_rows, next->live_rows);
    window->is_untidy |= next->is_untidy;
}

static Window window_of(const Partition *partition, size_t position) {
    const PlacedSegment *placed = &partition->segments[position];
    return (Window){.first_segment = position,
                    .segment_count = 1,
                    .stored_rows = placed_row_count(placed),
                    .live_rows = placed_live_count(placed),
                    .is_untidy = placed->deletions != NULL || placed->may_repeat_keys};
}

static bool is_allowed(const CompactionRule *rule, const PlacedSegment *placed) {
    return placed->version >= rule->version_min && placed->version <= rule->version_max;
}

static WindowList list_rowsets(const CompactionRule *rule, const Partition *partition,
                               Arena *arena) {
    WindowList rowsets = {0};
    for (size_t position = 0; position < partition->segment_count; position++) {
        const PlacedSegment *placed = &partition->segments[position];
        Window segment = window_of(partition, position);
        if (!is_allowed(rule, placed)) {
            continue;
        }
        if (position > 0 && placed[-1].version == placed->version) {
            widen(&rowsets.items[rowsets.count - 1], &segment);
        } else {
            segment.rowset_count = 1;
            LIST_PUSH(arena, &rowsets, segment);
        }
    }
    return rowsets;
}

static bool is_worthwhile(Urge urge, const Window *window) {
    bool is_trivial = window->live_rows <= TRIVIAL_ROWS;
    switch (urge) {
    case URGE_ROUTINE:
        return window->rowset_count >= ROUTINE_ROWSETS_MIN &&
               (is_trivial || window->largest_rows * 3 <= window->live_rows);
    case URGE_SETTLE:
        return window->rowset_count >= 2 &&
               (is_trivial || window->largest_rows * 3 <= window->live_rows * 2);
    case URGE_FULL:
        return window->rowset_count >= 2 || window->is_untidy;
    }
    UNREACHABLE();
}

/* That with the most rowsets, and of those the one with the fewest rows. */
static Window best_window(const CompactionRule *rule, WindowList rowsets) {
    Window best = {0};
    for (size_t first = 0; first + best.rowset_count <= rowsets.count && first < rowsets.count;
         first++) {
        Window window = {.first_segment = rowsets.items[first].first_segment};
        for (size_t last = first; last < rowsets.count && last - first < JOB_ROWSETS_MAX; last++) {
            widen(&window, &rowsets.items[last]);
            if (window.stored_rows > rule->rows_max) {
                break;
            }
            bool is_better =
                window.rowset_count > best.rowset_count ||
                (window.rowset_count == best.rowset_count && window.live_rows < best.live_rows);
            if (is_better && window.stored_rows >= rule->rows_min &&
                is_worthwhile(rule->urge, &window)) {
                best = window;
            }
        }
    }
    return best;
}

/* The order of the segments of a rowset matters only while it may repeat keys. */
static Window wasteful_segment(const CompactionRule *rule, const Partition *partition) {
    for (size_t position = 0; position < partition->segment_count; position++) {
        const PlacedSegment *placed = &partition->segments[position];
        uint64_t deleted_count = deletions_count(placed->deletions);
        bool is_wasteful = rule->urge == URGE_FULL
                               ? deleted_count > 0
                               : deleted_count >= TRIVIAL_ROWS &&
                                     deleted_count * WASTE_SHARE >= placed_row_count(placed);
        if (is_wasteful && is_allowed(rule, placed) && !placed->may_repeat_keys &&
            placed_row_count(placed) >= rule->rows_min &&
            placed_row_count(placed) <= rule->rows_max) {
            return window_of(partition, position);
        }
    }
    return (Window){0};
}

bool compaction_choose(const CompactionRule *rule, TableSlice *slice) {
    const Partition *partition = slice->snapshot->partitions[slice_partition(slice, 0)];
    Window chosen = {0};
    if (partition->storage.rowset_count > 1 || rule->urge == URGE_FULL) {
        CLEANUP(arena_cleanup) Arena *arena = arena_create(NULL);
        chosen = best_window(rule, list_rowsets(rule, partition, arena));
    }
    if (chosen.segment_count == 0 && partition->storage.deleted_rows > 0) {
        chosen = wasteful_segment(rule, partition);
    }
    slice->first_segment = chosen.first_segment;
    slice->segment_count = chosen.segment_count;
    return chosen.segment_count > 0;
}
