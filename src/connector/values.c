/* Rows that are spelled out in memory, as a relation. */
#include "base/arena.h"
#include "base/query.h"
#include "base/status.h"
#include "catalog/schema.h"
#include "connector/builtin.h"
#include "connector/connector.h"
#include "connector/row_range.h"
#include "types/value.h"
#include "vector/column.h"
#include "vector/vector.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef struct ValueRows {
    uint64_t row_count;
    const Value *values;
} ValueRows;

static Status read_values(Cursor *base, size_t column, RowSet rows, Column *scratch, Vector *out) {
    const RangeCursor *cursor = (RangeCursor *)base;
    const Relation *relation = cursor->request->relation;
    const ValueRows *source = relation->source;
    const Value *values = source->values + cursor->request->columns[column];
    column_clear(scratch);
    for (size_t i = 0; i < rows.count; i++) {
        size_t row = cursor->first_row + (rows.list == NULL ? rows.first + i : rows.list[i]);
        TRY(column_append_value(scratch, &values[row * relation->column_count]));
    }
    *out = column_vector(scratch);
    return OK;
}

static const Connector VALUES_CONNECTOR = {
    .open = row_range_open,
    .open_cursor = row_range_open_cursor,
    .close_cursor = row_range_close_cursor,
    .next = row_range_next,
    .place = row_range_place,
    .read = read_values,
};

const Relation *relation_of_values(Query *query, const char *name, const ColumnDef *columns,
                                   size_t column_count, const Value *values, size_t row_count) {
    ValueRows *source = ARENA_NEW(query->arena, ValueRows);
    *source = (ValueRows){.row_count = row_count, .values = values};
    Relation *relation = ARENA_NEW(query->arena, Relation);
    *relation = (Relation){
        .name = name,
        .columns = columns,
        .column_count = column_count,
        .row_count = (double)row_count,
        .row_count_is_exact = true,
        .connector = &VALUES_CONNECTOR,
        .source = source,
    };
    return relation;
}
