/* Byte strings that sort as other values do. */
#include "base/arena.h"
#include "base/query.h"
#include "base/status.h"
#include "expr/expr.h"
#include "expr/node.h"
#include "function/call.h"
#include "function/cast.h"
#include "function/function.h"
#include "types/packed/order.h"
#include "types/type.h"
#include "types/value.h"

#include <stdbool.h>
#include <stddef.h>

enum {
    TERM_PARTS = 3 /* A term is passed as its value and its two flags. */
};

static Status each_key(Call *call, size_t row) {
    for (size_t index = 0; call_has(call, index); index += TERM_PARTS) {
        Value value = call_value(call, index, row);
        bool has_flags = call_has(call, index + 1);
        write_order_key(call_output(call), call_type(call, index), &value,
                        has_flags && call_integer(call, index + 1, row) != 0,
                        has_flags && call_integer(call, index + 2, row) != 0);
    }
    return call_put_packed(call, row);
}

MUST_CHECK static Status call_key(Query *query, const FunctionDef *def, const Expr *const *parts,
                                  size_t count, const Expr **out) {
    Type *types = ARENA_ARRAY(query->arena, Type, count);
    for (size_t index = 0; index < count; index++) {
        types[index] = parts[index]->type;
        if (!type_is_comparable(types[index])) {
            return fail(ER_NOT_SUPPORTED, "Cannot order values of type %s",
                        type_name(types[index], query->arena));
        }
    }
    return node_call(query, function_instance(query, def, types, count, type_of(TYPE_STRING)),
                     parts, CAST_STRICT, out);
}

Status expr_sort_key(Query *query, const Expr *expr, const Expr **out) {
    static const FunctionDef def = {.name = "sort_key", .each = each_key };
    if (type_is_packed(expr->type)) {
        return call_key(query, &def, &expr, 1, out);
    }
    *out = expr;
    return OK;
}

Status expr_order_key(Query *query, const OrderTerm *terms, size_t term_count, const Expr **out) {
    static const FunctionDef def = {.name = "order_key", .sees_nulls = true, .each = each_key };
    ExprList parts = {0};
    for (size_t index = 0; index < term_count; index++) {
        LIST_PUSH(query->arena, &parts, terms[index].expr);
        LIST_PUSH(query->arena, &parts, expr_boolean(query, terms[index].is_descending));
        LIST_PUSH(query->arena, &parts, expr_boolean(query, terms[index].nulls_first));
    }
    return call_key(query, &def, parts.items, parts.count, out);
}
