/* Aggregates the frames of one page. Their edges cut the rows into leaves, and each leaf is summed
 * up once. A frame is then the leaves before a pivot, summed from the back, and those after it,
 * summed from the front; when frames have passed the pivot, it moves to the end of the next one. */
#include "base/buffer.h"
#include "base/status.h"
#include "exec/sort/pages.h"
#include "exec/window/fold.h"
#include "exec/window/view.h"
#include "plan/plan.h"
#include "vector/column.h"
#include "vector/string_heap.h"
#include "vector/vector.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

enum {
    /* From so many rows on, a leaf is worth calls of its own. */
    LONG_LEAF_ROWS = 64
};

/* Distinct frames, neither edge of which ever moves back. */
typedef struct Frames {
    size_t *starts;
    size_t *ends;
    size_t count;
} Frames;

/* Lists the rows at which leaves meet, and turns the edges into places in that list. */
static size_t cut_into_leaves(Frames frames, size_t *cuts) {
    size_t cut_count = 1;
    cuts[0] = frames.starts[0];
    for (size_t start = 0, end = 0; end < frames.count;) {
        bool is_start = start < frames.count && frames.starts[start] <= frames.ends[end];
        size_t *edge = is_start ? &frames.starts[start++] : &frames.ends[end++];
        if (cuts[cut_count - 1] != *edge) {
            cuts[cut_count++] = *edge;
        }
        *edge = cut_count - 1;
    }
    return cut_count;
}

MUST_CHECK static Status fill_leaves(Folder *folder, PageReader *reader, const size_t *cuts,
                                     size_t cut_count) {
    uint8_t *states[BATCH_ROWS];
    size_t first = cuts[0]; /* Of the rows that wait in `states`. */
    for (size_t leaf = 0; leaf + 1 < cut_count; leaf++) {
        uint8_t *state = folder->leaves->data + (leaf * folder->fold->state_bytes);
        if (cuts[leaf + 1] - cuts[leaf] >= LONG_LEAF_ROWS) {
            TRY(folder_scatter(folder, reader, first, cuts[leaf] - first, states));
            TRY(folder_add_span(folder, reader, cuts[leaf], cuts[leaf + 1], state));
            first = cuts[leaf + 1];
            continue;
        }
        for (size_t row = cuts[leaf]; row < cuts[leaf + 1]; row++) {
            if (row % BATCH_ROWS == 0) {
                TRY(folder_scatter(folder, reader, first, row - first, states));
                first = row;
            }
            states[row - first] = state;
        }
    }
    return folder_scatter(folder, reader, first, cuts[cut_count - 1] - first, states);
}

/* `totals` start as zeros. */
MUST_CHECK static Status total_frames(Folder *folder, PageReader *reader, Frames frames,
                                      uint8_t *totals) {
    const Fold *fold = folder->fold;
    size_t state_bytes = fold->state_bytes;
    size_t cuts[2 * BATCH_ROWS];
    size_t cut_count = cut_into_leaves(frames, cuts);
    TRY(buffer_fill_zeros(folder->leaves, cut_count * state_bytes));
    TRY(fill_leaves(folder, reader, cuts, cut_count));
    uint8_t *leaves = folder->leaves->data;
    uint8_t *front = leaves + ((cut_count - 1) * state_bytes); /* Of the leaves [pivot, reached). */
    size_t pivot = 0;
    size_t reached = 0;
    for (size_t index = 0; index < frames.count; index++, totals += state_bytes) {
        size_t start = frames.starts[index];
        size_t end = frames.ends[index];
        if (start == end) {
            continue;
        }
        if (start >= pivot) {
            pivot = end;
            reached = end;
            memset(front, 0, state_bytes);
            for (size_t leaf = end - 1; leaf > start; leaf--) {
                TRY(fold_combine(fold, leaves + ((leaf - 1) * state_bytes),
                                 leaves + (leaf * state_bytes), NULL));
            }
        }
        for (; reached < end; reached++) {
            TRY(fold_combine(fold, front, leaves + (reached * state_bytes), NULL));
        }
        memcpy(totals, leaves + (start * state_bytes), state_bytes);
        TRY(reached > pivot ? fold_combine(fold, totals, front, NULL) : OK);
    }
    return OK;
}

static bool holds_first(const Folder *folder, Frames frames) {
    return folder->holds_frame && folder->start == frames.starts[0] &&
           folder->end == frames.ends[0];
}

MUST_CHECK static Status compute_fixed(Folder *folder, PageReader *reader, Frames frames) {
    if (frames.count == 1 && holds_first(folder, frames)) {
        return OK;
    }
    folder->holds_frame = true;
    folder->start = frames.starts[0];
    folder->end = frames.ends[0];
    string_heap_clear(&folder->heap);
    size_t state_bytes = folder->fold->state_bytes;
    TRY(buffer_fill_zeros(folder->totals, frames.count * state_bytes));
    for (size_t first = 0, end = 1; first < frames.count; first = end++) {
        while (end < frames.count && frames.starts[end] >= frames.starts[end - 1] &&
               frames.ends[end] >= frames.ends[end - 1]) {
            end++;
        }
        Frames rising = {frames.starts + first, frames.ends + first, end - first};
        TRY(total_frames(folder, reader, rising, folder->totals->data + (first * state_bytes)));
    }
    return folder_finish(folder, frames.count);
}

MUST_CHECK static Status move_to_frame(Folder *folder, PageReader *reader, size_t start,
                                       size_t end) {
    bool goes_on = folder->holds_frame && folder->start == start && folder->end <= end;
    if (goes_on && folder->end == end) {
        return OK;
    }
    if (!goes_on) {
        string_heap_clear(&folder->heap);
        TRY(buffer_fill_zeros(folder->totals, folder->fold->state_bytes));
    }
    TRY(folder_add_span(folder, reader, goes_on ? folder->end : start, end, folder->totals->data));
    folder->holds_frame = true;
    folder->start = start;
    folder->end = end;
    return folder_finish(folder, 1);
}

MUST_CHECK static Status compute_growing(Folder *folder, PageReader *reader, Frames frames) {
    size_t call_count = folder->fold->calls.count;
    for (size_t call = 0; call < call_count; call++) {
        column_clear(&folder->gathered[call]);
    }
    for (size_t index = 0; index < frames.count; index++) {
        TRY(move_to_frame(folder, reader, frames.starts[index], frames.ends[index]));
        for (size_t call = 0; call < call_count; call++) {
            Vector result = column_vector(&folder->finished[call]);
            TRY(column_append(&folder->gathered[call], &result, NULL, 1));
        }
    }
    return OK;
}

Status folder_compute(Folder *folder, PageView *view, Vector *out) {
    Spans distinct;
    uint32_t picks[BATCH_ROWS];
    Frames frames = {distinct.starts, distinct.ends, 0};
    for (size_t index = 0; index < view->own.count; index++) {
        size_t start = view->frames.starts[index];
        size_t end = view->frames.ends[index];
        frames.starts[frames.count] = start;
        frames.ends[frames.count] = end;
        frames.count += index == 0 || start != view->frames.starts[index - 1] ||
                        end != view->frames.ends[index - 1];
        picks[index] = (uint32_t)frames.count - 1;
    }
    const Fold *fold = folder->fold;
    TRY((fold->grows ? compute_growing : compute_fixed)(folder, &view->roaming, frames));
    for (size_t call = 0; call < fold->calls.count; call++) {
        out[call] = column_vector(fold->grows ? &folder->gathered[call] : &folder->finished[call]);
        TRY(vector_gather(&out[call], picks, view->own.count, &folder->spread[call], &out[call]));
    }
    return OK;
}
