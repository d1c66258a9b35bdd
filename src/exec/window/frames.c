/* Where each row's frame starts and ends. */
#include "base/status.h"
#include "exec/flow/operator.h"
#include "exec/sort/order.h"
#include "exec/sort/pages.h"
#include "exec/window/view.h"
#include "expr/expr.h"
#include "plan/plan.h"
#include "vector/column.h"
#include "vector/vector.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

/* Looks for the first row that does not lie before an EDGE_VALUE. */
typedef struct Search {
    PageView *view;
    size_t key_column;
    const Vector *bounds;
    uint32_t bound_place;
    uint64_t bound_prefix;
    OrderKey order;
    bool passes_ties;
    /* The order prefixes of the keys in the page that the walk has come to. */
    size_t first;
    size_t count;
    uint64_t prefixes[BATCH_ROWS];
} Search;

MUST_CHECK static Status read_prefixes(const Search *search, const PageReader *reader,
                                       const Vector *column, uint64_t *out) {
    Vector values;
    TRY(vector_gather(column, reader->rows, reader->count, search->view->scratch, &values));
    order_prefixes(search->order, &values, reader->count, out);
    return OK;
}

MUST_CHECK static Status value_lies_before(const Search *search, size_t row, bool *out) {
    PageReader *reader = &search->view->roaming;
    TRY(page_reader_seek(reader, row));
    int order =
        ordering_compare((Ordering){&search->order, 1}, &reader->columns[search->key_column],
                         page_reader_place(reader, row), search->bounds, search->bound_place);
    *out = order < 0 || (order == 0 && search->passes_ties);
    return OK;
}

MUST_CHECK static Status lies_before(Search *search, size_t row, bool *out) {
    if (row - search->first >= search->count) {
        PageReader *reader = &search->view->roaming;
        TRY(page_reader_seek(reader, row));
        TRY(read_prefixes(search, reader, &reader->columns[search->key_column], search->prefixes));
        search->first = reader->first;
        search->count = reader->count;
    }
    uint64_t prefix = search->prefixes[row - search->first];
    /* NULLs and the largest numbers share the two outermost prefixes. */
    if (prefix == search->bound_prefix && (prefix == 0 || prefix == UINT64_MAX)) {
        return value_lies_before(search, row, out);
    }
    *out =
        prefix < search->bound_prefix + search->passes_ties || search->bound_prefix == UINT64_MAX;
    return OK;
}

MUST_CHECK static Status bisect(const Search *search, size_t start, size_t end, size_t *out) {
    while (start < end) {
        size_t middle = start + ((end - start) / 2);
        bool is_before = false;
        TRY(value_lies_before(search, middle, &is_before));
        start = is_before ? middle + 1 : start;
        end = is_before ? end : middle;
    }
    *out = start;
    return OK;
}

MUST_CHECK static Status walk(Search *search, size_t end, size_t *edge) {
    for (bool is_before = true; is_before && *edge < end; *edge += is_before) {
        TRY(lies_before(search, *edge, &is_before));
    }
    return OK;
}

MUST_CHECK static Status find_by_value(PageView *view, const FrameEdge *edge, bool is_end,
                                       size_t *out) {
    const OrderTerm *key = view->rows->op->node->window.order.items;
    Search search = {
        .view = view,
        .key_column = window_column(view->rows, edge->key),
        .bounds = &view->own.columns[window_column(view->rows, edge->bound)],
        .order = {.is_descending = key->is_descending, .nulls_first = key->nulls_first},
        .passes_ties = is_end};
    uint64_t prefixes[BATCH_ROWS];
    TRY(read_prefixes(&search, &view->own, search.bounds, prefixes));
    for (size_t index = 0; index < view->own.count; index++) {
        size_t start = view->partitions.starts[index];
        size_t end = view->partitions.ends[index];
        search.bound_place = view->own.rows[index];
        search.bound_prefix = prefixes[index];
        bool goes_on = index > 0 && start < view->own.first + index;
        /* A bound can fall while keys rise, as months differ in length. */
        if (index == 0 || (goes_on && prefixes[index] < prefixes[index - 1])) {
            TRY(bisect(&search, start, end, &out[index]));
        } else {
            out[index] = goes_on ? out[index - 1] : start;
            TRY(walk(&search, end, &out[index]));
        }
    }
    return OK;
}

MUST_CHECK static Status find_edges(PageView *view, const FrameEdge *edge, bool is_end,
                                    size_t *out) {
    size_t count = view->own.count;
    if (edge->kind == EDGE_VALUE) {
        return find_by_value(view, edge, is_end, out);
    }
    if (edge->kind != EDGE_ROWS) {
        const Spans *spans = edge->kind == EDGE_PEERS ? &view->peers : &view->partitions;
        memcpy(out, is_end ? spans->ends : spans->starts, count * sizeof *out);
        return OK;
    }
    int64_t first = (int64_t)view->own.first + edge->distance + is_end;
    for (size_t index = 0; index < count; index++) {
        int64_t row = GREATER(first + (int64_t)index, (int64_t)view->partitions.starts[index]);
        out[index] = LESSER((size_t)row, view->partitions.ends[index]);
    }
    return OK;
}

Status window_find_frames(PageView *view, const WindowFrame *frame) {
    Spans *frames = &view->frames;
    TRY(find_edges(view, &frame->start, false, frames->starts));
    TRY(find_edges(view, &frame->end, true, frames->ends));
    for (size_t index = 0; index < view->own.count; index++) {
        frames->ends[index] = GREATER(frames->ends[index], frames->starts[index]);
    }
    return OK;
}
