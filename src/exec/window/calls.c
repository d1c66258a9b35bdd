/* The window functions that are no aggregates: ranks, and values picked from other rows. */
#include "base/buffer.h"
#include "base/status.h"
#include "exec/sort/pages.h"
#include "exec/window/marks.h"
#include "exec/window/view.h"
#include "plan/plan.h"
#include "vector/column.h"
#include "vector/vector.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define NO_ROW SIZE_MAX

/* The first tiles take one more row each, where they cannot all be equal. */
static size_t tile_of(size_t place, size_t row_count, size_t tile_count) {
    size_t least_rows = row_count / tile_count;
    size_t longer_count = row_count % tile_count;
    if (place < longer_count * (least_rows + 1)) {
        return (place / (least_rows + 1)) + 1;
    }
    return ((place - longer_count) / least_rows) + 1;
}

static void rank_densely(const PageView *view, size_t *out) {
    const Marks *peers = &view->rows->peers;
    size_t first = view->own.first;
    size_t rank = marks_before(peers, first) - marks_before(peers, view->partitions.starts[0]);
    for (size_t index = 0; index < view->own.count; index++) {
        rank = view->partitions.starts[index] == first + index ? 0 : rank;
        rank += view->peers.starts[index] == first + index;
        out[index] = rank;
    }
}

static void rank_rows(const PageView *view, const WindowCall *call, void *out) {
    size_t *numbers = out;
    double *shares = out;
    if (call->function == WINDOW_DENSE_RANK) {
        rank_densely(view, numbers);
        return;
    }
    for (size_t index = 0; index < view->own.count; index++) {
        size_t start = view->partitions.starts[index];
        size_t row_count = view->partitions.ends[index] - start;
        size_t place = view->own.first + index - start;
        switch (call->function) {
        case WINDOW_ROW_NUMBER:
            numbers[index] = place + 1;
            break;
        case WINDOW_RANK:
            numbers[index] = view->peers.starts[index] - start + 1;
            break;
        case WINDOW_PERCENT_RANK:
            shares[index] =
                (double)(view->peers.starts[index] - start) / (double)GREATER(row_count - 1, 1);
            break;
        case WINDOW_CUME_DIST:
            shares[index] = (double)(view->peers.ends[index] - start) / (double)row_count;
            break;
        default:
            numbers[index] = tile_of(place, row_count, (size_t)call->number);
        }
    }
}

/* Each function wants a row so many from the start or the end of some span. */
static size_t choose_row(const PageView *view, const WindowCall *call, const Marks *present,
                         size_t index) {
    size_t row = view->own.first + index;
    size_t start = call->function == WINDOW_LEAD ? row + 1 : view->frames.starts[index];
    size_t end = call->function == WINDOW_LAG ? row : view->frames.ends[index];
    size_t number = (size_t)call->number;
    if (number == 0) {
        return row;
    }
    if (call->ignores_nulls) {
        start = marks_before(present, start);
        end = marks_before(present, end);
    }
    if (number > end - start) {
        return NO_ROW;
    }
    bool counts_back = call->function == WINDOW_LAG || call->function == WINDOW_LAST_VALUE;
    size_t chosen = counts_back ? end - number : start + number - 1;
    return call->ignores_nulls ? marks_find(present, chosen) : chosen;
}

/* Values are copied page by page into `values`, and `picks` says which is whose. */
typedef struct Fetch {
    PageReader *reader;
    size_t column;
    Column *values;
    uint32_t places[BATCH_ROWS]; /* In the page in hand, of those yet to be copied. */
    size_t place_count;
} Fetch;

MUST_CHECK static Status copy_wanted(Fetch *fetch) {
    size_t count = fetch->place_count;
    fetch->place_count = 0;
    return count == 0 ? OK
                      : column_append(fetch->values, &fetch->reader->columns[fetch->column],
                                      fetch->places, count);
}

MUST_CHECK static Status want_row(Fetch *fetch, size_t row, uint32_t *pick) {
    PageReader *reader = fetch->reader;
    if (row - reader->first >= reader->count) {
        TRY(copy_wanted(fetch));
        TRY(page_reader_seek(reader, row));
    }
    *pick = (uint32_t)(fetch->values->row_count + fetch->place_count);
    fetch->places[fetch->place_count++] = page_reader_place(reader, row);
    return OK;
}

MUST_CHECK static Status pick_values(PageView *view, const WindowCall *call, const Marks *present,
                                     Column scratch[2], Vector *out) {
    Fetch fetch = {.reader = &view->roaming,
                   .column = window_column(view->rows, call->value),
                   .values = &scratch[0]};
    uint32_t picks[BATCH_ROWS];
    uint32_t misses[BATCH_ROWS];
    size_t miss_count = 0;
    size_t previous = NO_ROW;
    column_clear(fetch.values);
    for (size_t index = 0; index < view->own.count; index++) {
        size_t row = choose_row(view, call, present, index);
        if (row == NO_ROW) {
            misses[miss_count++] = (uint32_t)index;
        } else if (row == previous) {
            picks[index] = picks[index - 1];
        } else {
            TRY(want_row(&fetch, row, &picks[index]));
        }
        previous = row;
    }
    TRY(copy_wanted(&fetch));
    for (size_t miss = 0; miss < miss_count; miss++) {
        picks[misses[miss]] = (uint32_t)(fetch.values->row_count + miss);
        misses[miss] = view->own.rows[misses[miss]];
    }
    Vector fallback = call->fallback != NULL
                          ? view->own.columns[window_column(view->rows, call->fallback)]
                          : vector_null(fetch.values->layout);
    TRY(column_append(fetch.values, &fallback, misses, miss_count));
    Vector values = column_vector(fetch.values);
    return vector_gather(&values, picks, view->own.count, &scratch[1], out);
}

Status window_compute_call(PageView *view, const WindowCall *call, const Marks *present,
                           Column scratch[2], Vector *out) {
    if (call->value != NULL) {
        return pick_values(view, call, present, scratch, out);
    }
    TRY(column_prepare(&scratch[0], view->own.count));
    rank_rows(view, call, scratch[0].values.data);
    *out = column_vector(&scratch[0]);
    return OK;
}
