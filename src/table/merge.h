/* Keeps a stream of small commits from leaving a table in countless segments. Small segments fall
 * into tiers by their number of rows, and once a tier is full it becomes one segment. So a table
 * keeps a few dozen of them at most, and a row is rewritten three times at most. */
#pragma once
#include "base/query.h"
#include "table/snapshot.h"
#include "table/store.h"

/* Runs on a thread that has just committed, which holds writers back when they outrun it. It
 * changes no row, so a failure is only logged. */
void merge_small_segments(Store *store, const Query *query, const TableDefinition *table);
