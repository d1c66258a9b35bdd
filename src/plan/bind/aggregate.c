/* What an expression can read where rows are groups: aggregates, and keys. */
#include "function/aggregate.h"

#include "base/arena.h"
#include "base/hash.h"
#include "base/list_search.h"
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
#include <stdint.h>
#include <strings.h>

bool bind_is_aggregate(const AstExpr *ast) {
    return ast->kind == AST_CALL && aggregate_exists(ast->name);
}

bool bind_has_aggregate(const AstExpr *ast) {
    return bind_contains(ast, bind_is_aggregate);
}

static uint64_t hash_address(const void *syntax) {
    return hash_u64((uintptr_t) * (const AstExpr *const *)syntax);
}

const Expr *bind_group_key(const Scope *scope, const AstExpr *ast) {
    const Grouping *grouping = scope->grouping;
    ListSearch search =
        LIST_SEARCH(scope->plan->indexes, &grouping->key_syntax, hash_address, hash_address(&ast));
    SEARCH_EACH (const AstExpr *, syntax, &search) {
        if (*syntax == ast) {
            ptrdiff_t index = syntax - grouping->key_syntax.items;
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
    const Assignment *key = plan_find_assignment(scope->plan, grouping->aggregate->keys, expr);
    return key != NULL ? plan_read(scope->plan, key->id) : NULL;
}

/* One aggregate as it was written, on its way to becoming one or two calls. */
typedef struct Written {
    Plan *plan;
    bool is_distinct;
    AggregateCallList *calls;
} Written;

static const Expr *add_call(const Written *written, AggregateCall call) {
    call.is_distinct = written->is_distinct && call.signature.argument_count > 0 &&
                       !call.signature.ignores_duplicates;
    return call_add(written->plan, written->calls, call);
}

MUST_CHECK static Status add_average(const Written *written, ExprList arguments, const Expr **out) {
    Plan *plan = written->plan;
    AggregateCall sum;
    AggregateCall count;
    TRY(call_bind(plan, "sum_wide", arguments, &sum));
    /* Where they are the same, the plain sum can serve sum() of the same value as well. */
    if (sum.signature.result.id != TYPE_LARGEINT) {
        TRY(call_make(plan, "sum", sum.arguments[0], &sum));
    }
    TRY(call_make(plan, "count", sum.arguments[0], &count));
    const Expr *parts[2];
    parts[0] = add_call(written, sum);
    parts[1] = add_call(written, count);
    return expr_call(plan->query, "average", parts, 2, out);
}

/* count(DISTINCT a, b) skips the rows in which either is NULL, so it counts `a` where `b` is not.
 */
MUST_CHECK static Status add_tuple_count(const Written *written, ExprList arguments,
                                         const Expr **out) {
    Query *query = written->plan->query;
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
    AggregateCall count;
    TRY(call_make(written->plan, "count", counted, &count));
    count.distinct_with = written->is_distinct ? others : (ExprList){0};
    *out = add_call(written, count);
    return OK;
}

MUST_CHECK static Status bind_ordered(const Scope *inside, const AstExpr *ast, ExprList arguments,
                                      AggregateCall *out) {
    Query *query = inside->plan->query;
    OrderTerm *terms = ARENA_ARRAY(query->arena, OrderTerm, ast->order_by.count);
    for (size_t index = 0; index < ast->order_by.count; index++) {
        const AstOrderKey *key = &ast->order_by.items[index];
        terms[index] =
            (OrderTerm){.is_descending = key->is_descending, .nulls_first = key->nulls_first};
        TRY(bind_expr(inside, key->expr, &terms[index].expr));
    }
    if (!aggregate_minds_order(ast->name)) {
        return call_bind(inside->plan, ast->name, arguments, out);
    }
    const Expr *key;
    TRY(expr_order_key(query, terms, ast->order_by.count, &key));
    LIST_PUSH(query->arena, &arguments, key);
    return call_bind_ordered(inside->plan, ast->name, arguments, out);
}

Status bind_aggregate_call(const Scope *inside, const AstExpr *ast, ExprList arguments,
                           bool is_distinct, AggregateCallList *calls, const Expr **out) {
    Plan *plan = inside->plan;
    Written written = {.plan = plan, .is_distinct = is_distinct, .calls = calls};
    bool counts_distinct = ast->is_distinct && strcasecmp(ast->name, "count") == 0;
    TypeId sole_type = arguments.count == 1 ? arguments.items[0]->type.id : TYPE_NULL;
    if (counts_distinct && (sole_type == TYPE_BITMAP || sole_type == TYPE_HLL)) {
        const char *name = sole_type == TYPE_BITMAP ? "bitmap_union_count" : "hll_union_agg";
        return call_apply(plan, calls, name, arguments.items[0], out);
    }
    for (size_t index = 0; ast->is_distinct && index < arguments.count; index++) {
        TRY(bind_check_comparable(plan, arguments.items[index]->type, "DISTINCT"));
    }
    if (counts_distinct && arguments.count > 1) {
        return add_tuple_count(&written, arguments, out);
    }
    if (aggregate_is_average(ast->name)) {
        return add_average(&written, arguments, out);
    }
    AggregateCall call;
    TRY(ast->order_by.count > 0 ? bind_ordered(inside, ast, arguments, &call)
                                : call_bind(plan, ast->name, arguments, &call));
    *out = add_call(&written, call);
    return OK;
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

static bool is_column(const AstExpr *ast) {
    return ast->kind == AST_COLUMN;
}

static bool names_own_field(const Scope *scope, const AstExpr *ast) {
    size_t match_count = 0;
    if (ast->kind == AST_COLUMN) {
        bind_find_field(scope->plan, scope->fields, ast->qualifier, ast->name, &match_count);
    }
    LIST_EACH (operand, &ast->operands) {
        match_count += names_own_field(scope, *operand);
    }
    return match_count > 0;
}

/* An aggregate of nothing but an outer query's columns is one of that query's. */
static bool belongs_outside(const Scope *scope, const AstExpr *ast) {
    return scope->outer != NULL && scope->lambda_parameters == NULL &&
           bind_contains(ast, is_column) && !bind_has_subquery(ast) && !names_own_field(scope, ast);
}

Status bind_aggregate(const Scope *scope, const AstExpr *ast, const Expr **out) {
    if (scope->grouping == NULL && belongs_outside(scope, ast)) {
        return bind_aggregate(scope->outer, ast, out);
    }
    if (scope->grouping == NULL) {
        return bind_locate(fail(ER_INVALID_GROUP_FUNC_USE, "The aggregate %s() cannot stand in %s",
                                ast->name, scope->clause),
                           ast->position);
    }
    Scope inside = *scope->grouping->input;
    inside.clause = "an aggregate's argument";
    inside.alias_use = scope->alias_use == ALIASES_UNSEEN ? ALIASES_UNSEEN : ALIASES_EXPANDED;
    ExprList arguments;
    TRY(bind_operands(&inside, ast, &arguments));
    if (reads_only_outer_columns(&inside, arguments)) {
        return bind_locate(
            fail(ER_NOT_SUPPORTED,
                 "%s() in a subquery must read a column of that subquery's own tables", ast->name),
            ast->position);
    }
    AggregateCallList *calls = &scope->grouping->aggregate->calls;
    return bind_locate(bind_aggregate_call(&inside, ast, arguments, ast->is_distinct, calls, out),
                       ast->position);
}
