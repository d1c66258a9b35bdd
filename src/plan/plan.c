#include "plan/plan.h"

#include "base/arena.h"
#include "base/list_search.h"
#include "base/query.h"
#include "expr/expr.h"
#include "types/type.h"
#include "types/value.h"

Plan *plan_create(Query *query) {
    Plan *plan = ARENA_NEW(query->arena, Plan);
    plan->query = query;
    plan->indexes = ARENA_NEW(query->arena, ListIndexes);
    plan->indexes->arena = query->arena;
    return plan;
}

ColumnId plan_add_column(Plan *plan, const char *name, Type type) {
    LIST_PUSH(plan->query->arena, &plan->columns, {.name = name, .type = type});
    return (ColumnId)(plan->columns.count - 1);
}

static const char *column_name(const void *context, ColumnId column) {
    const Plan *plan = context;
    return plan->columns.items[column].name;
}

static Bounds column_bounds(const void *context, ColumnId column) {
    const Plan *plan = context;
    return plan->columns.items[column].bounds;
}

ColumnFacts plan_column_facts(const Plan *plan) {
    return (ColumnFacts){.name = column_name, .bounds = column_bounds, .context = plan};
}
