#include "engine/scan/split.h"

#include "base/arena.h"
#include "base/query.h"
#include "base/settings.h"
#include "base/status.h"
#include "connector/connector.h"
#include "connector/table/relation.h"
#include "engine/engine.h"
#include "engine/scan/permit.h"
#include "engine/session.h"
#include "engine/state.h"
#include "engine/statement/statement.h"
#include "engine/statement/variables.h"
#include "expr/expr.h"
#include "plan/plan.h"
#include "plan/planner.h"
#include "plan/tree.h"
#include "sql/ast.h"
#include "sql/ast_statement.h"
#include "sql/lexer.h"
#include "table/snapshot/slice.h"
#include "table/store.h"
#include "types/value.h"

#include <stddef.h>
#include <stdint.h>
#include <string.h>

MUST_CHECK static Status refuse_query(const Permit *permit) {
    return fail(ER_NOT_SUPPORTED,
                "A scan is one SELECT from '%s.%s' with at most a WHERE: it has no other table, "
                "subquery, aggregate, ORDER BY or LIMIT",
                permit->table.database, permit->table.name);
}

MUST_CHECK static Status resolve_table(void *context, const AstTableName *name,
                                       const Relation **out) {
    SplitPlanner *planner = context;
    const Permit *permit = planner->permit;
    if ((name->database != NULL && strcmp(name->database, permit->table.database) != 0) ||
        strcmp(name->name, permit->table.name) != 0) {
        return refuse_query(permit);
    }
    Query *query = planner->statement.query;
    TableSlice slice;
    TRY(slice_by_names(permit->snapshot, name->partitions.names.items, name->partitions.names.count,
                       name->partitions.is_temporary, query->arena, &slice));
    *out = relation_of_slice(query, name->name, slice);
    return OK;
}

MUST_CHECK static Status list_bounds(const SplitPlanner *planner, const Plan *plan,
                                     const Expr *column, ExprList *out) {
    Query *query = plan->query;
    const CutList *cuts = &planner->permit->cuts;
    size_t split = planner->split;
    if (split > 0) {
        TRY(conjuncts_add_comparison(plan, out, COMPARE_GREATER_EQUAL, column,
                                     expr_constant(query, column->type, cuts->items[split - 1])));
    }
    if (split == cuts->count) {
        return OK;
    }
    const Expr *below = NULL;
    TRY(expr_compare(query, COMPARE_LESS, column,
                     expr_constant(query, column->type, cuts->items[split]), &below));
    if (split == 0) {
        const Expr *either[] = {below, expr_is_null(query, column)};
        TRY(expr_logic(query, EXPR_OR, either, COUNT_OF(either), &below));
    }
    conjuncts_add(plan, out, below);
    return OK;
}

MUST_CHECK static Status narrow_scans(const SplitPlanner *planner, Plan *plan, PlanNode **node) {
    LIST_EACH (child, &(*node)->children) {
        TRY(narrow_scans(planner, plan, child));
    }
    if ((*node)->kind != PLAN_SCAN) {
        return OK;
    }
    size_t position = split_column(planner->permit->snapshot);
    const ScanColumn *column = &(*node)->scan.columns.items[position];
    ASSERT(column->position == position);
    ExprList bounds = {0};
    TRY(list_bounds(planner, plan, plan_read(plan, column->id), &bounds));
    *node = tree_filter(plan, *node, bounds);
    return OK;
}

/* Runs in the place of the rewrite to views, when the plan is bound and not yet optimized. */
MUST_CHECK static Status narrow_plan(void *context, Plan *plan) {
    const SplitPlanner *planner = context;
    PlanNode **node = &plan->root;
    for (; (*node)->stored == NULL; node = &(*node)->children.items[0]) {
        if ((*node)->kind != PLAN_FILTER && (*node)->kind != PLAN_PROJECT) {
            return refuse_query(planner->permit);
        }
    }
    return narrow_scans(planner, plan, node);
}

Status split_planner_open(SplitPlanner *planner, Session *session, const Permit *permit) {
    Query *query = session->query;
    *planner = (SplitPlanner){.statement = {.session = session,
                                            .store = session->engine->store,
                                            .query = query,
                                            .resolver = {.relation = resolve_table,
                                                         .system_variable = resolve_system_variable,
                                                         .user_variable = resolve_user_variable,
                                                         .use_views = narrow_plan,
                                                         .context = planner}},
                              .permit = permit};
    Lexer lexer = lexer_over(permit->sql);
    TRY(session_parse(session, &lexer, &planner->statement.ast));
    const AstStatement *ast = planner->statement.ast;
    if (ast->kind != STATEMENT_QUERY || ast->has_more) {
        return refuse_query(permit);
    }
    query->database = permit->table.database;
    query->started_wall_us = permit->planned_us;
    TRY(variables_apply_hints(&planner->statement));
    Settings settings = *query->settings;
    settings.sql_select_limit = INT64_MAX;
    query_configure(query, &settings);
    return OK;
}

Status split_plan(SplitPlanner *planner, Plan **out) {
    Statement *statement = &planner->statement;
    return plan_query(statement->query, &statement->resolver, statement->ast->query, out);
}
