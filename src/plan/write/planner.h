/* Plans that end in the table writer. */
#pragma once
#include "base/query.h"
#include "base/status.h"
#include "catalog/schema.h"
#include "connector/connector.h"
#include "plan/plan.h"
#include "plan/planner.h"
#include "plan/write/nodes.h"
#include "table/writer.h"

struct AstInsert;

typedef struct WriteTarget {
    TableWriter *writer;
    const TableSchema *schema;
    WritePolicy policy;
} WriteTarget;

/* The root is a PLAN_WRITE. */
MUST_CHECK Status plan_insert(Query *query, const Resolver *resolver, const struct AstInsert *ast,
                              const WriteTarget *target, Plan **out);
/* Writes the rows of `source`, whose columns are matched to the table's by name. Source columns
 * with no match are not read, and table columns with none get their defaults. */
MUST_CHECK Status plan_load(Query *query, const Relation *source, const WriteTarget *target,
                            Plan **out);
