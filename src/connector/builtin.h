/* The relations that need no outside system. Each lives in the query's arena. */
#pragma once
#include "base/query.h"
#include "catalog/schema.h"
#include "connector/connector.h"
#include "types/value.h"

#include <stddef.h>
#include <stdint.h>

/* One BIGINT column, `number`, counting from zero. */
const Relation *relation_of_numbers(Query *query, int64_t row_count);
/* `values` holds one row after another. It and `columns` must last until the query ends. */
const Relation *relation_of_values(Query *query, const char *name, const ColumnDef *columns,
                                   size_t column_count, const Value *values, size_t row_count);
