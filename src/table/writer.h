/* The one way that rows enter a table. A writer collects segments, and one catalog transaction
 * makes them all visible. It lives until its query ends; if it has not committed by then, its
 * files are removed and its label is free again. */
#pragma once
#include "base/query.h"
#include "base/status.h"
#include "table/store.h"
#include "vector/vector.h"

#include <stdbool.h>
#include <stdint.h>

typedef struct TableWriter TableWriter;

/* `label` may be NULL. ER_LABEL_EXISTS if the database knows it from a finished or running load. */
MUST_CHECK Status table_writer_open(Store *store, Query *query, Snapshot *table, const char *label,
                                    TableWriter **out);
/* Writes `rows` as one segment. They are flat vectors of any length above zero, one for each column
 * of the schema, already valid for it. `order` lists them in key order, or is NULL if they are in
 * that order. Safe from several threads at once. */
MUST_CHECK Status table_writer_add(TableWriter *writer, const Batch *rows, const uint32_t *order);
/* When this returns OK the rows are on disk. */
MUST_CHECK Status table_writer_commit(TableWriter *writer);
uint64_t table_writer_transaction_id(const TableWriter *writer);
/* After ER_LABEL_EXISTS: whether the load that has the label is known to have finished. */
bool table_label_is_committed(Store *store, const Snapshot *table, const char *label);
