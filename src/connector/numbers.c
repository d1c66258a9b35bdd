/* The relation that counts from zero. */
#include "base/arena.h"
#include "base/buffer.h"
#include "base/query.h"
#include "base/status.h"
#include "catalog/schema.h"
#include "connector/builtin.h"
#include "connector/connector.h"
#include "connector/row_range.h"
#include "types/type.h"
#include "types/value.h"
#include "vector/column.h"
#include "vector/vector.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

static const ColumnDef NUMBER_COLUMN = {.name = "number", .type = {.id = TYPE_BIGINT}};

static Status read_numbers(Cursor *cursor, size_t column, RowSet rows, Column *scratch,
                           Vector *out) {
    (void)column;
    uint64_t first_row = ((RangeCursor *)cursor)->first_row;
    TRY(column_prepare(scratch, rows.count));
    uint64_t *numbers = (uint64_t *)scratch->values.data;
    if (rows.list == NULL) {
        for (size_t i = 0; i < rows.count; i++) {
            numbers[i] = first_row + rows.first + i;
        }
    } else {
        for (size_t i = 0; i < rows.count; i++) {
            numbers[i] = first_row + rows.list[i];
        }
    }
    *out = column_vector(scratch);
    return OK;
}

static Bounds bounds_of(uint64_t first, uint64_t count) {
    return (Bounds){
        .has_range = count > 0,
        .no_nulls = true,
        .low.integer = first,
        .high.integer = first + count - 1,
    };
}

static Bounds morsel_bounds(Cursor *base, size_t column) {
    (void)column;
    const RangeCursor *cursor = (RangeCursor *)base;
    return bounds_of(cursor->first_row, cursor->row_count);
}

static Status statistics(Query *query, const Relation *relation, size_t column,
                         ColumnStatistics *out) {
    (void)query;
    (void)column;
    *out = (ColumnStatistics){
        .bounds = bounds_of(0, *(const uint64_t *)relation->source),
        .distinct_count = relation->row_count,
    };
    return OK;
}

static const Connector NUMBERS_CONNECTOR = {
    .open = row_range_open,
    .open_cursor = row_range_open_cursor,
    .close_cursor = row_range_close_cursor,
    .next = row_range_next,
    .place = row_range_place,
    .read = read_numbers,
    .bounds = morsel_bounds,
    .statistics = statistics,
};

const Relation *relation_of_numbers(Query *query, int64_t row_count) {
    uint64_t count = (uint64_t)GREATER(row_count, 0);
    Relation *relation = ARENA_NEW(query->arena, Relation);
    *relation = (Relation){
        .name = "numbers",
        .columns = &NUMBER_COLUMN,
        .column_count = 1,
        .key_count = 1,
        .row_count = (double)count,
        .row_count_is_exact = count <= UINT64_C(1) << 53, /* As far as a double counts. */
        .connector = &NUMBERS_CONNECTOR,
        .source = arena_copy(query->arena, &count, sizeof count),
    };
    return relation;
}
