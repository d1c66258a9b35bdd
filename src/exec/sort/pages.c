#include "exec/sort/pages.h"

#include "base/arena.h"
#include "base/budget.h"
#include "base/status.h"
#include "exec/flow/scratch.h"
#include "exec/rows/spool.h"
#include "vector/vector.h"

#include <stddef.h>
#include <stdint.h>

PageReader page_reader_create(Arena *arena, Budget *budget, const SortedRows *sorted) {
    if (sorted->spool == NULL) {
        return (PageReader){.sorted = sorted, .columns = sorted->columns};
    }
    uint32_t *rows = ARENA_ARRAY(arena, uint32_t, BATCH_ROWS);
    for (uint32_t row = 0; row < BATCH_ROWS; row++) {
        rows[row] = row;
    }
    Vector *columns = ARENA_ARRAY(arena, Vector, sorted->column_count);
    return (PageReader){.sorted = sorted,
                        .columns = columns,
                        .rows = rows,
                        .block = scratch_buffer(arena, budget),
                        .block_columns = columns};
}

Status page_reader_load(PageReader *reader, size_t page) {
    const SortedRows *sorted = reader->sorted;
    reader->first = page * BATCH_ROWS;
    reader->count = LESSER(sorted->row_count - reader->first, BATCH_ROWS);
    if (sorted->spool == NULL) {
        reader->rows = sorted->order + reader->first;
        return OK;
    }
    Batch batch;
    TRY(spool_read(sorted->spool, page, reader->block, reader->block_columns, &batch));
    ASSERT(batch.row_count == reader->count);
    return OK;
}
