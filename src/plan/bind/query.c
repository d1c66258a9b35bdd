/* What surrounds a SELECT: WITH, set operations and LIMIT. */
#include "base/query.h"

#include "base/arena.h"
#include "base/status.h"
#include "expr/expr.h"
#include "plan/bind/binder.h"
#include "plan/plan.h"
#include "plan/tree.h"
#include "sql/ast.h"
#include "sql/lexer.h"
#include "types/type.h"

#include <stddef.h>
#include <stdint.h>
#include <string.h>

MUST_CHECK static Status bind_common_tables(Scope *scope, const AstQuery *ast) {
    Arena *arena = scope->plan->query->arena;
    const CommonTable *inherited = scope->common_tables;
    LIST_EACH (written, &ast->common_tables) {
        for (const CommonTable *other = scope->common_tables; other != inherited;
             other = other->previous) {
            if (strcmp(other->name, written->name) == 0) {
                return bind_locate(
                    fail(ER_NONUNIQ_TABLE, "Not unique table/alias: '%s'", written->name),
                    written->position);
            }
        }
        if (written->may_recurse) {
            return fail(ER_NOT_SUPPORTED, "Dory does not support WITH RECURSIVE yet");
        }
        Source source;
        TRY(bind_query(scope, written->query, &source));
        TRY(bind_rename(scope, written->name, written->column_aliases, written->position,
                        &source.fields));
        CommonTable *table = ARENA_NEW(arena, CommonTable);
        *table = (CommonTable){written->name, source.fields, ARENA_NEW(arena, SharedSubplan),
                               scope->common_tables};
        table->subplan->root = source.node;
        scope->common_tables = table;
    }
    return OK;
}

/* Gives the source's fields the types of `columns`, and lists the columns that then hold them. */
MUST_CHECK static Status conform(Plan *plan, Source source, ColumnList columns, PlanNode **node,
                                 ColumnList *out) {
    AssignmentList casts = {0};
    *out = (ColumnList){0};
    for (size_t index = 0; index < columns.count; index++) {
        Type type = plan_column(plan, columns.items[index])->type;
        const Expr *value = plan_read(plan, source.fields.items[index].id);
        TRY(expr_cast_strictly(plan->query, value, type, &value));
        LIST_PUSH(plan->query->arena, out, plan_compute(plan, &casts, value));
    }
    *node = tree_project(plan, source.node, casts);
    return OK;
}

Status bind_union_all(Plan *plan, const Source *branches, size_t branch_count, ColumnList columns,
                      PlanNode **out) {
    *out = tree_node(plan, PLAN_UNION_ALL, NULL);
    (*out)->outputs = columns;
    for (size_t index = 0; index < branch_count; index++) {
        PlanNode *child;
        ColumnList sources;
        TRY(conform(plan, branches[index], columns, &child, &sources));
        tree_add_child(plan, *out, child);
        LIST_PUSH(plan->query->arena, &(*out)->union_sources, sources);
    }
    return OK;
}

/* Makes a column for each field, of the type that holds that field's values from every branch. */
MUST_CHECK static Status add_common_columns(Plan *plan, const AstQuery *ast, const Source *branches,
                                            ColumnList *columns) {
    FieldList first = branches[0].fields;
    LIST_EACH (field, &first) {
        Type type = plan_column(plan, field->id)->type;
        LIST_PUSH(plan->query->arena, columns, plan_add_column(plan, field->name, type));
    }
    for (size_t branch = 1; branch < ast->operands.count; branch++) {
        FieldList fields = branches[branch].fields;
        SourcePosition position = ast->operands.items[branch]->position;
        if (fields.count != first.count) {
            return bind_locate(fail(ER_WRONG_NUMBER_OF_COLUMNS,
                                    "The queries have a different number of columns: %zu and %zu",
                                    first.count, fields.count),
                               position);
        }
        for (size_t index = 0; index < fields.count; index++) {
            Type *common = &plan_column(plan, columns->items[index])->type;
            Type type = plan_column(plan, fields.items[index].id)->type;
            TRY(bind_locate(expr_common_type(plan->query, *common, type, common), position));
        }
    }
    return OK;
}

/* Keeps the rows of the first branch that each of the others has, or lacks. Changes `columns` to
 * that branch's. */
MUST_CHECK static Status match_branches(const Scope *scope, const AstQuery *ast,
                                        const Source *branches, ColumnList *columns,
                                        PlanNode **out) {
    Plan *plan = scope->plan;
    TRY(conform(plan, branches[0], *columns, out, columns));
    for (size_t branch = 1; branch < ast->operands.count; branch++) {
        PlanNode *other;
        ColumnList others;
        ExprList conditions = {0};
        TRY(conform(plan, branches[branch], *columns, &other, &others));
        for (size_t index = 0; index < columns->count; index++) {
            TRY(conjuncts_add_comparison(plan, &conditions, COMPARE_NULL_SAFE_EQUAL,
                                         plan_read(plan, columns->items[index]),
                                         plan_read(plan, others.items[index])));
        }
        JoinKind kind = ast->kind == AST_QUERY_INTERSECT ? JOIN_SEMI : JOIN_ANTI;
        *out = tree_join(plan, kind, *out, other, conditions);
    }
    return OK;
}

MUST_CHECK static Status bind_set_operation(const Scope *scope, const AstQuery *ast, Source *out) {
    Plan *plan = scope->plan;
    Source *branches = ARENA_ARRAY(plan->query->arena, Source, ast->operands.count);
    for (size_t index = 0; index < ast->operands.count; index++) {
        TRY(bind_query(scope, ast->operands.items[index], &branches[index]));
    }
    ColumnList columns = {0};
    TRY(add_common_columns(plan, ast, branches, &columns));
    if (ast->kind == AST_QUERY_UNION) {
        TRY(bind_union_all(plan, branches, ast->operands.count, columns, &out->node));
    } else {
        TRY(match_branches(scope, ast, branches, &columns, &out->node));
    }
    if (!ast->keeps_duplicates) {
        out->node = tree_distinct(plan, out->node, &columns);
    }
    for (size_t index = 0; index < columns.count; index++) {
        LIST_PUSH(plan->query->arena, &out->fields,
                  {.name = branches[0].fields.items[index].name, .id = columns.items[index]});
    }
    return tree_check_height(scope->plan, out->node);
}

/* Leaves `*out` alone if the count is absent or negative. */
MUST_CHECK static Status bind_row_count(const Scope *scope, const AstExpr *ast, uint64_t *out) {
    if (ast == NULL) {
        return OK;
    }
    const Expr *count;
    TRY(bind_expr(scope, ast, &count));
    /* Some clients send every parameter as text. */
    TRY(expr_cast(scope->plan->query, count, type_of(TYPE_LARGEINT), &count));
    if (count->kind != EXPR_CONSTANT) {
        return bind_locate(fail(ER_WRONG_ARGUMENTS, "LIMIT takes whole numbers"), ast->position);
    }
    if (!count->value.is_null && count->value.integer >= 0) {
        *out = (uint64_t)LESSER(count->value.integer, INT64_MAX);
    }
    return OK;
}

Status bind_limit(const Scope *scope, const AstQuery *ast, LimitPlan *out) {
    *out = (LimitPlan){.count = NO_LIMIT};
    TRY(bind_row_count(scope, ast->limit, &out->count));
    return bind_row_count(scope, ast->offset, &out->offset);
}

Status bind_query(const Scope *scope, const AstQuery *ast, Source *out) {
    TRY(query_check(scope->plan->query));
    Scope inner = *scope;
    TRY(bind_common_tables(&inner, ast));
    *out = (Source){0};
    if (ast->kind == AST_QUERY_SELECT) {
        TRY(bind_select(&inner, ast, out));
    } else {
        if (ast->kind == AST_QUERY_VALUES) {
            TRY(bind_values(&inner, ast, NULL, out));
        } else if (ast->kind == AST_QUERY_NESTED) {
            TRY(bind_query(&inner, ast->operands.items[0], out));
        } else {
            TRY(bind_set_operation(&inner, ast, out));
        }
        TRY(bind_order(&inner, ast, out));
    }
    LimitPlan limit;
    TRY(bind_limit(scope, ast, &limit));
    out->node = tree_limit(scope->plan, out->node, limit.offset, limit.count);
    return tree_check_height(scope->plan, out->node);
}
