#include "exec/write/segments.h"

#include "base/arena.h"
#include "base/buffer.h"
#include "base/log.h"
#include "base/query.h"
#include "base/status.h"
#include "catalog/schema.h"
#include "exec/flow/operator.h"
#include "exec/flow/scratch.h"
#include "exec/sort/order.h"
#include "exec/sort/radix.h"
#include "plan/plan.h"
#include "plan/write/nodes.h"
#include "segment/reader.h"
#include "segment/segment.h"
#include "table/snapshot/slice.h"
#include "table/write/writer.h"
#include "types/type.h"
#include "vector/column.h"
#include "vector/vector.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Rows on their way to the writer. */
typedef struct Sorting {
    Operator *op;
    TableWriter *writer;
    const TableSchema *schema;
    const Batch *rows;
    const uint32_t *partitions; /* For each row; NULL if they are all of one. */
    Arena *arena;
    Ordering key;
    uint32_t *order; /* NULL while they are all wanted as they lie. */
    size_t count;
} Sorting;

static void sorting_free(Sorting *sorting) {
    arena_destroy(sorting->arena);
}

static Sorting sorting_create(Operator *op, const Batch *rows, bool is_routed) {
    TableWriter *writer = op->node->write.writer;
    Sorting sorting = {op,
                       writer,
                       table_writer_schema(writer),
                       rows,
                       .arena = arena_create(op->query->budget),
                       .count = rows->row_count};
    OrderKey *keys = ARENA_ARRAY(sorting.arena, OrderKey, sorting.schema->key_count + 1);
    if (is_routed) {
        sorting.partitions = rows->columns[rows->column_count - 1].values;
        keys[sorting.key.count++] = (OrderKey){.position = rows->column_count - 1};
    }
    for (size_t position = 0; position < sorting.schema->key_count; position++) {
        keys[sorting.key.count++] = (OrderKey){.position = position, .nulls_first = true};
    }
    sorting.key.keys = keys;
    return sorting;
}

static uint32_t row_at(const Sorting *sorting, size_t index) {
    return sorting->order != NULL ? sorting->order[index] : (uint32_t)index;
}

/* The higher sequence value wins, with NULL below all, and then the later arrival. */
static bool beats(const Sorting *sorting, const Vector *sequence, uint32_t row, uint32_t rival) {
    int order = 0;
    if (sequence != NULL) {
        order = vector_is_null(sequence, rival) - vector_is_null(sequence, row);
        if (order == 0 && !vector_is_null(sequence, row)) {
            order = vector_compare(sequence, row, sequence, rival);
        }
    }
    const int64_t *arrivals = sorting->rows->columns[sorting->schema->column_count].values;
    return order != 0 ? order > 0 : arrivals[row] >= arrivals[rival];
}

/* Tells most neighbours apart by the last key column alone, which is the likeliest to differ. */
static void find_possible_repeats(const Sorting *sorting, size_t first, size_t count,
                                  bool *may_repeat) {
    const Vector *last = &sorting->rows->columns[sorting->schema->key_count - 1];
    bool is_plain =
        last->nulls == NULL && (last->layout == LAYOUT_I64 || last->layout == LAYOUT_I32);
    for (size_t index = 0; index < count; index++) {
        uint32_t row = row_at(sorting, first + index);
        uint32_t before = row_at(sorting, first + index - 1);
        if (!is_plain) {
            may_repeat[index] = true;
        } else if (last->layout == LAYOUT_I64) {
            may_repeat[index] =
                ((const int64_t *)last->values)[row] == ((const int64_t *)last->values)[before];
        } else {
            may_repeat[index] =
                ((const int32_t *)last->values)[row] == ((const int32_t *)last->values)[before];
        }
    }
}

MUST_CHECK static Status keep_winners(Sorting *sorting) {
    const ColumnDef *sequence_column = schema_sequence_column(sorting->schema);
    const Vector *columns = sorting->rows->columns;
    const Vector *sequence =
        sequence_column != NULL ? &columns[sequence_column - sorting->schema->columns] : NULL;
    Buffer *list = scratch_buffer(sorting->arena, sorting->op->query->budget);
    TRY(buffer_resize(list, sorting->count * sizeof(uint32_t)));
    uint32_t *winners = (uint32_t *)list->data;
    size_t last = 0;
    winners[0] = row_at(sorting, 0);
    for (size_t first = 1; first < sorting->count; first += BATCH_ROWS) {
        bool may_repeat[BATCH_ROWS];
        size_t count = LESSER(sorting->count - first, BATCH_ROWS);
        find_possible_repeats(sorting, first, count, may_repeat);
        for (size_t index = 0; index < count; index++) {
            uint32_t row = row_at(sorting, first + index);
            if (!may_repeat[index] ||
                ordering_compare(sorting->key, columns, row, columns, winners[last]) != 0) {
                winners[++last] = row;
            } else if (beats(sorting, sequence, row, winners[last])) {
                winners[last] = row;
            }
        }
    }
    if (last + 1 < sorting->count) {
        sorting->order = winners;
        sorting->count = last + 1;
    }
    return OK;
}

/* The sort is stable, so equal keys that stay keep their order. */
MUST_CHECK static Status arrange(Sorting *sorting) {
    if (!ordering_holds(sorting->key, sorting->rows)) {
        Buffer *order = scratch_buffer(sorting->arena, sorting->op->query->budget);
        TRY(radix_sort(sorting->op->query, NULL, sorting->key, sorting->rows, order));
        sorting->order = (uint32_t *)order->data;
    }
    return table_writer_tag(sorting->writer) == TAG_ARRIVAL ? keep_winners(sorting) : OK;
}

MUST_CHECK static Status read_run(TableWriter *writer, const SegmentRun *run, Column *columns,
                                  Vector *vectors, size_t column_count) {
    for (size_t position = 0; position < column_count; position++) {
        WantedColumn wanted = table_writer_column(writer, position);
        columns[position].layout = wanted.layout;
        for (size_t index = 0; index < run->count; index++) {
            TRY(segment_copy_column(run->segments[index], wanted, NULL,
                                    segment_facts(run->segments[index])->row_count,
                                    &columns[position]));
        }
        vectors[position] = column_vector(&columns[position]);
    }
    return OK;
}

MUST_CHECK static Status merge_run(Operator *op, const SegmentRun *run) {
    TableWriter *writer = op->node->write.writer;
    size_t count =
        table_writer_schema(writer)->column_count + (table_writer_tag(writer) != TAG_NONE);
    CLEANUP(arena_cleanup) Arena *arena = arena_create(op->query->budget);
    Column *columns = scratch_columns(arena, op->query->budget, NULL, count);
    Vector *vectors = ARENA_ARRAY(arena, Vector, count);
    TRY(read_run(writer, run, columns, vectors, count));
    Batch rows = {vectors, count, columns[0].row_count};
    CLEANUP(sorting_free) Sorting sorting = sorting_create(op, &rows, false);
    TRY(arrange(&sorting));
    return table_writer_add(
        writer, &(SegmentRows){run->partition, &rows, sorting.order, sorting.count, run});
}

/* The other slots go on meanwhile, and the plan does not end before this does. A run that does not
 * fit in memory is left as it is. */
MUST_CHECK static Status compact_segments(Operator *op, uint32_t partition) {
    TableWriter *writer = op->node->write.writer;
    SegmentRun run;
    if (!table_writer_begin_run(writer, partition, &run)) {
        return OK;
    }
    Status status = merge_run(op, &run);
    table_writer_end_run(writer, &run);
    if (status == ER_OUT_OF_RESOURCES) {
        LOG_VERBOSE(LOG_EXEC, VERBOSE_STEPS, "Segments stay apart: %s", status_message());
        return OK;
    }
    return status;
}

/* Writes those from `first` up to `end`, which are of one partition. */
MUST_CHECK static Status write_part(const Sorting *sorting, uint32_t partition, size_t first,
                                    size_t end) {
    Batch rows = *sorting->rows;
    SegmentRows sorted = {partition, &rows, .count = end - first};
    if (sorting->order != NULL) {
        sorted.order = sorting->order + first;
    } else {
        Vector *columns = ARENA_ARRAY(sorting->arena, Vector, rows.column_count);
        for (size_t position = 0; position < rows.column_count; position++) {
            columns[position] = vector_from(&rows.columns[position], first);
        }
        rows = (Batch){columns, rows.column_count, end - first};
    }
    TRY(table_writer_add(sorting->writer, &sorted));
    return compact_segments(sorting->op, partition);
}

Status write_segments(Operator *op, const Batch *rows) {
    CLEANUP(sorting_free) Sorting sorting = sorting_create(op, rows, op->node->write.is_routed);
    TRY(arrange(&sorting));
    if (sorting.partitions == NULL) {
        const TableSlice *target = &table_writer_options(sorting.writer)->target;
        return write_part(&sorting, slice_partition(target, 0), 0, sorting.count);
    }
    for (size_t first = 0, end = 0; first < sorting.count; first = end) {
        uint32_t partition = sorting.partitions[row_at(&sorting, first)];
        while (end < sorting.count && sorting.partitions[row_at(&sorting, end)] == partition) {
            end++;
        }
        TRY(write_part(&sorting, partition, first, end));
    }
    return OK;
}
