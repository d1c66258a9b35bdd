/* Gathers rows, and writes them as an Arrow IPC stream of one record batch.
 *
 * The types are those that Doris's connectors read exactly. So these are text: a LARGEINT and JSON;
 * a DATETIME, as they guess the unit and the zone of a timestamp; and a DATE within a nested value,
 * which they would show as a number. A sketch is a NULL text, as for any client. */
#pragma once
#include "base/arena.h"
#include "base/status.h"
#include "io/output.h"
#include "types/type.h"
#include "vector/vector.h"

#include <stdbool.h>
#include <stddef.h>

typedef struct ArrowWriter ArrowWriter;

/* Copies `fields`. It is freed with `arena`, whose budget it is charged to. */
ArrowWriter *arrow_writer_open(const TypeField *fields, size_t field_count, size_t rows_max,
                               Arena *arena);
/* Takes rows from `*next_row` on, which it advances, until there are no more or it is full. */
MUST_CHECK Status arrow_writer_add(ArrowWriter *writer, const Batch *batch, size_t *next_row);
/* It has `rows_max` rows, or several megabytes. */
bool arrow_writer_is_full(const ArrowWriter *writer);
size_t arrow_writer_row_count(const ArrowWriter *writer);
/* Appends the stream, and leaves the writer empty. */
MUST_CHECK Status arrow_writer_flush(ArrowWriter *writer, Output *out);
