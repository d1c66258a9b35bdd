#include "exec/sort/merge.h"

#include "base/arena.h"
#include "base/buffer.h"
#include "base/query.h"
#include "base/status.h"
#include "exec/flow/operator.h"
#include "exec/flow/scratch.h"
#include "exec/rows/row_store.h"
#include "exec/rows/spool.h"
#include "exec/sort/order.h"
#include "vector/vector.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* One run's place. The rows from `staged_row` to before `row` have been chosen and not copied. */
typedef struct RunReader {
    const Spool *spool;
    size_t next_batch;
    Buffer *block;
    Vector *columns;
    Batch batch;
    uint64_t *prefixes;
    size_t row;
    size_t staged_row;
    size_t stage_start;
} RunReader;

/* Rows are copied run by run into `stage`, and from there picked in the order they were chosen. */
typedef struct Merge {
    const Runs *runs;
    RunReader *readers;
    RunReader **heap; /* The runs that have rows left; the least row is at the top. */
    size_t heap_count;
    RunReader *chosen[BATCH_ROWS];
    size_t chosen_count;
    RowStore stage;
    RowStore output;
    Vector *slice;
} Merge;

static bool precedes(const Merge *merge, const RunReader *left, const RunReader *right) {
    if (left->prefixes[left->row] != right->prefixes[right->row]) {
        return left->prefixes[left->row] < right->prefixes[right->row];
    }
    return ordering_compare(merge->runs->ordering, left->columns, left->row, right->columns,
                            right->row) < 0;
}

static void sift_down(Merge *merge, size_t place) {
    RunReader **heap = merge->heap;
    RunReader *reader = heap[place];
    for (size_t child = (2 * place) + 1; child < merge->heap_count; child = (2 * place) + 1) {
        child += child + 1 < merge->heap_count && precedes(merge, heap[child + 1], heap[child]);
        if (!precedes(merge, heap[child], reader)) {
            break;
        }
        heap[place] = heap[child];
        place = child;
    }
    heap[place] = reader;
}

MUST_CHECK static Status read_batch(const Merge *merge, RunReader *reader) {
    TRY(spool_read(reader->spool, reader->next_batch++, reader->block, reader->columns,
                   &reader->batch));
    OrderKey key = merge->runs->ordering.keys[0];
    order_prefixes(key, &reader->columns[key.position], reader->batch.row_count, reader->prefixes);
    reader->row = 0;
    reader->staged_row = 0;
    return OK;
}

MUST_CHECK static Status copy_chosen(Merge *merge) {
    uint32_t picks[BATCH_ROWS];
    row_store_clear(&merge->stage);
    for (size_t index = 0; index < merge->chosen_count; index++) {
        RunReader *reader = merge->chosen[index];
        if (reader->staged_row < reader->row) {
            for (size_t column = 0; column < merge->runs->column_count; column++) {
                merge->slice[column] = vector_from(&reader->columns[column], reader->staged_row);
            }
            reader->stage_start = merge->stage.row_count;
            TRY(row_store_append(&merge->stage, merge->slice, NULL,
                                 reader->row - reader->staged_row));
            reader->staged_row = reader->row;
        }
        picks[index] = (uint32_t)reader->stage_start++;
    }
    size_t count = merge->chosen_count;
    merge->chosen_count = 0;
    return row_store_append(&merge->output, row_store_batch(&merge->stage).columns, picks, count);
}

MUST_CHECK static Status choose_row(Merge *merge) {
    RunReader *reader = merge->heap[0];
    merge->chosen[merge->chosen_count++] = reader;
    if (++reader->row == reader->batch.row_count) {
        TRY(copy_chosen(merge));
        if (reader->next_batch < spool_batch_count(reader->spool)) {
            TRY(read_batch(merge, reader));
        } else {
            merge->heap[0] = merge->heap[--merge->heap_count];
        }
    }
    sift_down(merge, 0);
    return OK;
}

MUST_CHECK static Status open_readers(Merge *merge, Arena *arena, Query *query) {
    const Runs *runs = merge->runs;
    for (size_t index = 0; index < runs->count; index++) {
        RunReader *reader = &merge->readers[index];
        *reader = (RunReader){.spool = runs->spools[index],
                              .block = scratch_buffer(arena, query->budget),
                              .columns = ARENA_ARRAY(arena, Vector, runs->column_count),
                              .prefixes = ARENA_ARRAY(arena, uint64_t, BATCH_ROWS)};
        TRY(read_batch(merge, reader));
        merge->heap[merge->heap_count++] = reader;
    }
    for (size_t place = merge->heap_count / 2; place > 0; place--) {
        sift_down(merge, place - 1);
    }
    return arena_check(arena);
}

Status runs_merge(Operator *op, const Runs *runs, uint64_t limit, Consumer consumer) {
    CLEANUP(arena_cleanup) Arena *arena = arena_create(op->query->budget);
    Merge *merge = ARENA_NEW(arena, Merge);
    merge->runs = runs;
    merge->readers = ARENA_ARRAY(arena, RunReader, runs->count);
    merge->heap = ARENA_ARRAY(arena, RunReader *, runs->count);
    merge->stage = row_store_create(arena, op->query->budget, runs->layouts, runs->column_count);
    merge->output = row_store_create(arena, op->query->budget, runs->layouts, runs->column_count);
    merge->slice = ARENA_ARRAY(arena, Vector, runs->column_count);
    TRY(open_readers(merge, arena, op->query));
    while (merge->heap_count > 0 && limit > 0 && !consumer_is_satisfied(&consumer)) {
        TRY(query_check_cancelled(op->query));
        row_store_clear(&merge->output);
        for (size_t row = 0; row < LESSER(limit, BATCH_ROWS) && merge->heap_count > 0; row++) {
            TRY(choose_row(merge));
        }
        TRY(copy_chosen(merge));
        Batch batch = row_store_batch(&merge->output);
        limit -= batch.row_count;
        TRY(consumer.consume(consumer.context, 0, &batch));
    }
    return OK;
}
