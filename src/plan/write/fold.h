/* Folding is a plan: the rows of an AGGREGATE table are grouped by their keys, wherever they come
 * from. Lists of columns here begin with one for each column of the schema. */
#pragma once
#include "base/status.h"
#include "catalog/schema.h"
#include "connector/connector.h"
#include "expr/expr.h"
#include "plan/plan.h"

#include <stdbool.h>

/* Changes `*node`, and `columns` to its new ones. Any after the schema's are keys as well. Of the
 * rows of a key, that with the highest `order` is the latest. */
MUST_CHECK Status fold_rows(Plan *plan, const TableSchema *schema, ColumnId order, PlanNode **node,
                            ColumnList *columns);
/* A scan of all columns of a table's relation, without the rows that have a delete sign unless
 * `keeps_markers`. An AGGREGATE table's rows come as they are stored. */
MUST_CHECK Status scan_stored_rows(Plan *plan, const Relation *relation, bool keeps_markers,
                                   PlanNode **node, ColumnList *columns);
/* The same, folded. There is then no address. */
MUST_CHECK Status scan_folded_rows(Plan *plan, const Relation *relation, PlanNode **node,
                                   ColumnList *columns);
