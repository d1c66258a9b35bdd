/* Aggregates over the frames of a window. Their states lie side by side as in a group of GROUP BY.
 *
 * Those of a fixed size take constant time for each row, whatever the frame. Those that grow, such
 * as lists, are kept from one frame to the next if it starts at the same row, and else built anew.
 */
#pragma once
#include "base/arena.h"
#include "base/buffer.h"
#include "base/status.h"
#include "exec/aggregate/group_row.h"
#include "exec/sort/pages.h"
#include "exec/window/view.h"
#include "plan/plan.h"
#include "vector/column.h"
#include "vector/string_heap.h"
#include "vector/vector.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* The calls of one frame that grow, or those that do not. */
typedef struct Fold {
    const WindowRows *rows;
    const WindowFrame *frame;
    AggregateCallList calls;
    bool grows;
    GroupRow shape;
    size_t state_bytes;
    size_t *columns; /* For each input of the shape. */
    /* Optional. Level n has a state for each 2^n pages, if they lie within one partition. */
    LIST(uint8_t *) levels;
} Fold;

/* One slot's working space. */
typedef struct Folder {
    const Fold *fold;
    Vector *inputs;
    Column *scratch;
    Buffer *leaves;
    Buffer *totals; /* A state for each distinct frame of the page. */
    StringHeap heap;
    StringHeap level_heap;
    Column *finished; /* For each call: from `totals`, */
    Column *gathered; /* from one page's frames if it grows, */
    Column *spread;   /* and for the page's rows. */
    bool holds_frame; /* `totals` and `finished` begin with the frame [start, end). */
    size_t start;
    size_t end;
} Folder;

/* Adds what it reads to the columns of `rows`. */
Fold fold_create(WindowRows *rows, const WindowFrame *frame, AggregateCallList calls, bool grows);
/* Makes room for the levels, if frames can be long enough to gain by them. */
MUST_CHECK Status fold_open_levels(Fold *fold);
/* Once each page has been summed up. */
MUST_CHECK Status fold_seal_levels(const Fold *fold);

void folder_open(Arena *arena, const Fold *fold, Folder *out);
/* Fills in the lowest level, if there is one, for the page in hand. */
MUST_CHECK Status folder_sum_up_page(Folder *folder, PageReader *reader);
/* Adds `count` rows of one page, each to its own state. */
MUST_CHECK Status folder_scatter(Folder *folder, PageReader *reader, size_t first, size_t count,
                                 uint8_t *const *states);
/* Adds the rows [start, end) to one state. */
MUST_CHECK Status folder_add_span(Folder *folder, PageReader *reader, size_t start, size_t end,
                                  uint8_t *state);
/* With no heap, `state` borrows the strings of `later`, and can take no more rows. */
MUST_CHECK Status fold_combine(const Fold *fold, uint8_t *state, uint8_t *later, StringHeap *heap);
/* From the first `count` of `totals`, into `finished`. */
MUST_CHECK Status folder_finish(Folder *folder, size_t count);

/* Gives a vector for each call, over `view->frames`. In slide.c. */
MUST_CHECK Status folder_compute(Folder *folder, PageView *view, Vector *out);
