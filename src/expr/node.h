/* How the constructors of this room make nodes. Nothing outside the room includes this. */
#pragma once
#include "base/query.h"
#include "base/status.h"
#include "expr/expr.h"
#include "function/cast.h"
#include "function/function.h"
#include "types/type.h"
#include "types/value.h"

#include <stdbool.h>
#include <stddef.h>

/* Completes a node of which the kind, type, operands and payload are set, copying the operands.
 * Gives a constant instead if that is what it comes to. */
MUST_CHECK Status node_finish(Query *query, Expr draft, const Expr **out);
/* An EXPR_CALL. Casts each argument as the function asks, in the given mode. */
MUST_CHECK Status node_call(Query *query, const BoundFunction *function,
                            const Expr *const *arguments, CastMode mode, const Expr **out);
MUST_CHECK Status node_cast(Query *query, const Expr *operand, Type type, CastMode mode,
                            const Expr **out);
MUST_CHECK Status node_coalesce(Query *query, const Expr *const *operands, size_t operand_count,
                                const Expr **out);
/* Builds a call of if(), coalesce() or another function that is written in terms of other nodes.
 * Sets `*out` to NULL if `name` is none of those. */
MUST_CHECK Status node_shorthand(Query *query, const char *name, const Expr *const *arguments,
                                 size_t argument_count, const Expr **out);

/* What array_map applies. Column n of the body is the nth operand of the call, or its element. */
typedef struct Lambda {
    const Expr *body;
    size_t array_count;
} Lambda;

static inline bool node_is_null(const Expr *expr) {
    return expr->type.id == TYPE_NULL || (expr->kind == EXPR_CONSTANT && expr->value.is_null);
}

static inline bool node_is_lossless_cast(const Expr *expr) {
    return expr->kind == EXPR_CAST && expr->function->option == CAST_LOSSLESS;
}

/* Whether this operand of an EXPR_CASE or EXPR_COALESCE can become its value. */
static inline bool node_is_branch(const Expr *expr, size_t index) {
    return expr->kind == EXPR_COALESCE || index % 2 == 1 || index + 1 == expr->operand_count;
}
