/* The frame of a window: which rows around the current one a function sees. */
#include "base/arena.h"
#include "base/query.h"
#include "base/status.h"
#include "expr/expr.h"
#include "plan/bind/binder.h"
#include "plan/plan.h"
#include "sql/ast.h"
#include "types/type.h"
#include "types/value.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* No partition is so long, and a row's number can be added to it. */
#define COUNT_MAX (INT64_MAX / 2)

Status bind_count(const Scope *scope, const AstExpr *ast, const char *role, int64_t least,
                  int64_t *out) {
    const Expr *count;
    TRY(bind_expr(scope, ast, &count));
    if (count->kind != EXPR_CONSTANT || !type_is_integer(count->type) || count->value.is_null ||
        count->value.integer < least) {
        return bind_locate(fail(ER_WRONG_ARGUMENTS,
                                "%s must be a constant whole number, at least %d", role,
                                (int)least),
                           ast->position);
    }
    *out = (int64_t)LESSER(count->value.integer, COUNT_MAX);
    return OK;
}

MUST_CHECK static Status bind_amount(const Scope *scope, const AstExpr *ast, const Expr **out) {
    TRY(bind_expr(scope, ast, out));
    const Expr *amount = *out;
    if (amount->kind != EXPR_CONSTANT || !type_is_number(amount->type) || amount->value.is_null ||
        !(type_is_float(amount->type) ? amount->value.real >= 0 : amount->value.integer >= 0)) {
        return bind_locate(fail(ER_WRONG_ARGUMENTS,
                                "The offset of a frame must be a constant that is not negative"),
                           ast->position);
    }
    return OK;
}

MUST_CHECK static Status bind_value_edge(const Scope *scope, AstFrameBound ast,
                                         const OrderTerm *key, FrameEdge *out) {
    Query *query = scope->plan->query;
    bool is_interval = ast.offset->kind == AST_INTERVAL;
    if (key == NULL || !(is_interval ? type_is_temporal : type_is_number)(key->expr->type)) {
        return bind_locate(fail(ER_WRONG_ARGUMENTS,
                                "RANGE with an offset needs a single ORDER BY key: a number, or "
                                "for an INTERVAL a date"),
                           ast.offset->position);
    }
    const Expr *parts[] = {key->expr, NULL};
    TRY(bind_amount(scope, is_interval ? ast.offset->operands.items[0] : ast.offset, &parts[1]));
    bool adds = (ast.kind == AST_FOLLOWING) != key->is_descending;
    const char *function = adds ? "add" : "subtract";
    if (is_interval) {
        function = arena_printf(query->arena, "%ss_%s", ast.offset->name, adds ? "add" : "sub");
    } else if (type_is_integer(parts[1]->type) &&
               (key->expr->type.id == TYPE_BIGINT || parts[1]->type.id == TYPE_BIGINT)) {
        /* BIGINT arithmetic would wrap around. */
        TRY(expr_cast(query, parts[1], type_of(TYPE_LARGEINT), &parts[1]));
    }
    *out = (FrameEdge){.kind = EDGE_VALUE};
    TRY(expr_call(query, function, parts, 2, &out->bound));
    return expr_cast_strictly(query, key->expr, out->bound->type, &out->key);
}

MUST_CHECK static Status bind_edge(const Scope *scope, const AstWindow *window, AstFrameBound ast,
                                   const OrderTerm *key, FrameEdge *out) {
    if (ast.kind == AST_UNBOUNDED_PRECEDING || ast.kind == AST_UNBOUNDED_FOLLOWING) {
        *out = (FrameEdge){.kind = EDGE_PARTITION};
        return OK;
    }
    if (window->counts_rows) {
        *out = (FrameEdge){.kind = EDGE_ROWS};
        if (ast.kind != AST_CURRENT_ROW) {
            TRY(bind_count(scope, ast.offset, "The offset of a ROWS frame", 0, &out->distance));
        }
        out->distance = ast.kind == AST_PRECEDING ? -out->distance : out->distance;
        return OK;
    }
    *out = (FrameEdge){.kind = window->order_by.count > 0 ? EDGE_PEERS : EDGE_PARTITION};
    return ast.kind == AST_CURRENT_ROW ? OK : bind_value_edge(scope, ast, key, out);
}

Status bind_frame(const Scope *scope, const AstWindow *ast, const OrderTerm *key,
                  WindowFrame *out) {
    AstFrameBound start = ast->start;
    AstFrameBound end = ast->end;
    if (!ast->has_frame) {
        start = (AstFrameBound){.kind = AST_UNBOUNDED_PRECEDING};
        end = (AstFrameBound){.kind = AST_CURRENT_ROW};
    }
    if (start.kind > end.kind || start.kind == AST_UNBOUNDED_FOLLOWING ||
        end.kind == AST_UNBOUNDED_PRECEDING) {
        return bind_locate(fail(ER_WRONG_ARGUMENTS, "A frame cannot start after its end"),
                           ast->position);
    }
    TRY(bind_edge(scope, ast, start, key, &out->start));
    return bind_edge(scope, ast, end, key, &out->end);
}
