/* What an expression can read where rows are groups: aggregates, and keys. */
#include "function/aggregate.h"

#include "base/arena.h"
#include "base/query.h"
#include "base/status.h"
#include "expr/expr.h"
#include "plan/bind/binder.h"
#include "plan/columns.h"
#include "plan/plan.h"
#include "plan/tree.h"
#include "sql/ast.h"
#include "types/type.h"

#include <stdbool.h>
#include <stddef.h>
#include <strings.h>

static bool is_aggregate(const AstExpr *ast) {
    return ast->kind == AST_CALL && aggregate_exists(ast->name);
}

bool bind_has_aggregate(const AstExpr *ast) {
    return bind_contains(ast, is_aggregate);
}

const Expr *bind_group_key(const Scope *scope, const AstExpr *ast) {
    const Grouping *grouping = scope->grouping;
    for (size_t index = 0; index < grouping->key_syntax.count; index++) {
        if (grouping->key_syntax.items[index] == ast) {
            return plan_read(scope->plan, grouping->key_columns.items[index]);
        }
    }
    if (!grouping->has_computed_key || ast->operands.count == 0 || bind_has_aggregate(ast) ||
        bind_has_subquery(ast)) {
        return NULL;
    }
    /* What is wrong with it, if anything, comes out when it is bound part by part. */
    const Expr *expr;
    Scope input = *grouping->input;
    input.lambda_parameters = scope->lambda_parameters;
    if (bind_expr(&input, ast, &expr) != OK || !expr->reads_columns) {
        return NULL;
    }
    LIST_EACH (key, &grouping->aggregate->keys) {
        if (expr_equal(key->expr, expr)) {
            return plan_read(scope->plan, key->id);
        }
    }
    return NULL;
}

MUST_CHECK static Status add_call(const Scope *scope, const AstExpr *ast, const char *name,
                                  const Expr *argument, ExprList distinct_with, const Expr **out) {
    AggregateCall call;
    TRY(call_make(scope->plan, name, argument, &call));
    call.is_distinct = ast->is_distinct && argument != NULL && !call.signature.ignores_duplicates;
    call.distinct_with = distinct_with;
    *out = call_add(scope->plan, &scope->grouping->aggregate->calls, call);
    return OK;
}

MUST_CHECK static Status add_average(const Scope *scope, const AstExpr *ast, const Expr *argument,
                                     const Expr **out) {
    /* Where they are the same, the plain sum can serve sum() of the same value as well. */
    AggregateCall sum;
    TRY(call_make(scope->plan, "sum_wide", argument, &sum));
    const char *name = sum.signature.result.id == TYPE_LARGEINT ? "sum_wide" : "sum";
    const Expr *parts[2];
    TRY(add_call(scope, ast, name, sum.arguments[0], (ExprList){0}, &parts[0]));
    TRY(add_call(scope, ast, "count", sum.arguments[0], (ExprList){0}, &parts[1]));
    return expr_call(scope->plan->query, "average", parts, 2, out);
}

/* count(DISTINCT a, b) skips the rows in which either is NULL, so it counts `a` where `b` is not.
 */
MUST_CHECK static Status add_tuple_count(const Scope *scope, const AstExpr *ast, ExprList arguments,
                                         const Expr **out) {
    Query *query = scope->plan->query;
    ExprList others = {0};
    ExprList gaps = {0};
    for (size_t index = 1; index < arguments.count; index++) {
        LIST_PUSH(query->arena, &others, arguments.items[index]);
        LIST_PUSH(query->arena, &gaps, expr_is_null(query, arguments.items[index]));
    }
    const Expr *parts[] = {NULL, expr_null(query, arguments.items[0]->type), arguments.items[0]};
    const Expr *counted;
    TRY(expr_logic(query, EXPR_OR, gaps.items, gaps.count, &parts[0]));
    TRY(expr_case(query, parts, COUNT_OF(parts), &counted));
    return add_call(scope, ast, "count", counted, others, out);
}

static bool reads_only_outer_columns(const Scope *input, ExprList arguments) {
    if (input->outer == NULL) {
        return false;
    }
    ColumnSet own = tree_column_set(input->plan, *input->rows);
    bool reads_columns = false;
    LIST_EACH (argument, &arguments) {
        if (column_set_touches(own, *argument)) {
            return false;
        }
        reads_columns |= (*argument)->reads_columns;
    }
    return reads_columns;
}

MUST_CHECK static Status add_aggregate(const Scope *scope, const AstExpr *ast, ExprList arguments,
                                       const Expr **out) {
    if (reads_only_outer_columns(scope->grouping->input, arguments)) {
        return fail(ER_NOT_SUPPORTED,
                    "%s() in a subquery must read a column of that subquery's own tables",
                    ast->name);
    }
    if (ast->order_by.count > 0) {
        return fail(ER_NOT_SUPPORTED, "Dory does not support ORDER BY inside an aggregate yet");
    }
    bool is_count = strcasecmp(ast->name, "count") == 0;
    if (is_count && ast->is_distinct && arguments.count > 1) {
        return add_tuple_count(scope, ast, arguments, out);
    }
    if (arguments.count > 1 || (arguments.count == 0 && !is_count)) {
        return fail(ER_WRONG_PARAMETER_COUNT, "%s() takes one argument, not %zu", ast->name,
                    arguments.count);
    }
    const Expr *argument = arguments.count == 0 ? NULL : arguments.items[0];
    if (aggregate_is_average(ast->name)) {
        return add_average(scope, ast, argument, out);
    }
    return add_call(scope, ast, ast->name, argument, (ExprList){0}, out);
}

Status bind_aggregate(const Scope *scope, const AstExpr *ast, const Expr **out) {
    if (scope->grouping == NULL) {
        return bind_locate(fail(ER_INVALID_GROUP_FUNC_USE, "The aggregate %s() cannot stand in %s",
                                ast->name, scope->clause),
                           ast->position);
    }
    Scope inside = *scope->grouping->input;
    inside.clause = "an aggregate's argument";
    inside.alias_use = scope->alias_use == ALIASES_UNSEEN ? ALIASES_UNSEEN : ALIASES_EXPANDED;
    ExprList arguments = {0};
    LIST_EACH (operand, &ast->operands) {
        const Expr *argument;
        TRY(bind_expr(&inside, *operand, &argument));
        LIST_PUSH(scope->plan->query->arena, &arguments, argument);
    }
    return bind_locate(add_aggregate(scope, ast, arguments, out), ast->position);
}
