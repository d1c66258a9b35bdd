/* What is certain about an expression's values, and the cheaper forms which that allows. */
#include "base/arena.h"
#include "base/query.h"
#include "base/status.h"
#include "expr/expr.h"
#include "expr/node.h"
#include "function/arithmetic.h"
#include "function/cast.h"
#include "function/function.h"
#include "types/decimal.h"
#include "types/type.h"
#include "types/value.h"

#include <stdbool.h>
#include <stddef.h>

static IntegerRange range_of(Bounds bounds) {
    return (IntegerRange){bounds.low.integer, bounds.high.integer};
}

static void set_range(Bounds *bounds, IntegerRange range) {
    bounds->has_range = true;
    bounds->low = (Value){.integer = range.low};
    bounds->high = (Value){.integer = range.high};
}

static IntegerRange range_union(IntegerRange left, IntegerRange right) {
    return (IntegerRange){LESSER(left.low, right.low), GREATER(left.high, right.high)};
}

/* Gives every integer layout a range, and none wider than its type's. */
static Bounds within_type(Bounds bounds, Type type) {
    if (layout_is_integer(type_layout(type))) {
        IntegerRange whole = type_integer_range(type);
        IntegerRange known = {GREATER(whole.low, bounds.low.integer),
                              LESSER(whole.high, bounds.high.integer)};
        set_range(&bounds, bounds.has_range && known.low <= known.high ? known : whole);
    }
    return bounds;
}

static Bounds call_bounds(const Expr *expr, const ColumnFacts *facts) {
    const BoundFunction *function = expr->function;
    const FunctionDef *def = function->def;
    Bounds arguments[PARAMETERS_MAX] = {0};
    Bounds result = {.no_nulls = !function->adds_nulls};
    for (size_t index = 0; index < expr->operand_count; index++) {
        Bounds argument = expr_bounds(expr->operands[index], facts);
        result.no_nulls &= argument.no_nulls || def->sees_nulls;
        result.only_nulls |= argument.only_nulls && !def->sees_nulls;
        if (index < PARAMETERS_MAX) {
            arguments[index] = argument;
        }
    }
    if (def->lowest < def->highest) {
        set_range(&result, (IntegerRange){def->lowest, def->highest});
    }
    result = within_type(result, expr->type);
    if (def->bound != NULL) {
        def->bound(function, arguments, &result);
    }
    return result;
}

static Bounds branch_bounds(const Expr *expr, const ColumnFacts *facts) {
    bool is_case = expr->kind == EXPR_CASE;
    bool is_integer = layout_is_integer(type_layout(expr->type));
    Bounds result = {.no_nulls = is_case, .only_nulls = true};
    for (size_t index = 0; index < expr->operand_count; index++) {
        if (!node_is_branch(expr, index)) {
            continue;
        }
        Bounds branch = expr_bounds(expr->operands[index], facts);
        result.no_nulls =
            is_case ? result.no_nulls && branch.no_nulls : result.no_nulls || branch.no_nulls;
        result.only_nulls &= branch.only_nulls;
        if (is_integer && !branch.only_nulls) {
            IntegerRange range = range_of(branch);
            set_range(&result, result.has_range ? range_union(range, range_of(result)) : range);
        }
    }
    return within_type(result, expr->type);
}

static Bounds test_bounds(const Expr *expr, const ColumnFacts *facts) {
    Bounds result = {.no_nulls = true};
    bool is_total =
        expr->kind == EXPR_IS_NULL || (expr->kind == EXPR_COMPARE && !expr_propagates_null(expr));
    for (size_t index = 0; !is_total && result.no_nulls && index < expr->operand_count; index++) {
        result.no_nulls = expr_bounds(expr->operands[index], facts).no_nulls;
    }
    return within_type(result, expr->type);
}

Bounds expr_bounds(const Expr *expr, const ColumnFacts *facts) {
    switch (expr->kind) {
    case EXPR_CONSTANT:
        if (expr->value.is_null) {
            return within_type((Bounds){.only_nulls = true}, expr->type);
        }
        return (Bounds){.has_range = !type_is_packed(expr->type),
                        .no_nulls = true,
                        .low = expr->value,
                        .high = expr->value};
    case EXPR_COLUMN:
        return within_type(facts->bounds(facts->context, expr->column), expr->type);
    case EXPR_CALL:
    case EXPR_CAST:
        return call_bounds(expr, facts);
    case EXPR_CASE:
    case EXPR_COALESCE:
        return branch_bounds(expr, facts);
    default:
        return test_bounds(expr, facts);
    }
}

/* The type like `type` with the smallest layout that holds `range`. A DECIMAL takes all the digits
 * of its layout. */
static Type narrowest(Type type, IntegerRange range) {
    if (type.id == TYPE_DECIMAL) {
        Type narrow = type_decimal(DECIMAL_DIGITS_NARROW, type.scale);
        bool fits = type.precision > DECIMAL_DIGITS_NARROW && type.scale <= DECIMAL_DIGITS_NARROW &&
                    integer_range_holds(type_integer_range(narrow), range);
        return fits ? narrow : type;
    }
    Type narrow = type_of(TYPE_TINYINT);
    while (narrow.id < type.id && !integer_range_holds(type_integer_range(narrow), range)) {
        narrow.id++;
    }
    return narrow;
}

/* The values of `expr` once brought up to `scale`. False if `limit` might not hold them. */
static bool scaled_range(const Expr *expr, const ColumnFacts *facts, int scale, Type limit,
                         IntegerRange *out) {
    *out = range_of(expr_bounds(expr, facts));
    int shift = scale - expr->type.scale;
    return type_is_exact(expr->type) && shift >= 0 &&
           decimal_shift(out->low, shift, ROUND_FLOOR, &out->low) &&
           decimal_shift(out->high, shift, ROUND_CEILING, &out->high) &&
           integer_range_holds(type_integer_range(limit), *out);
}

static Status narrow(Query *query, const Expr *expr, const ColumnFacts *facts, const Expr **out);

/* Narrows the operands, and leaves each of the type that it had. */
static Status narrow_below(Query *query, const Expr *expr, const ColumnFacts *facts,
                           const Expr **out) {
    const Expr **operands = ARENA_ARRAY(query->arena, const Expr *, expr->operand_count);
    for (size_t index = 0; index < expr->operand_count; index++) {
        TRY(expr_narrow(query, expr->operands[index], facts, true, &operands[index]));
    }
    return expr_with_operands(query, expr, operands, out);
}

static Status narrow_cast(Query *query, const Expr *expr, const ColumnFacts *facts,
                          const Expr **out) {
    const Expr *operand = NULL;
    TRY(narrow(query, expr->operands[0], facts, &operand));
    IntegerRange range;
    if (!type_is_exact(expr->type) || expr->type.id == TYPE_BOOLEAN ||
        !type_is_exact(operand->type) ||
        !scaled_range(operand, facts, expr->type.scale, expr->type, &range)) {
        return node_cast(query, operand, expr->type, (CastMode)expr->function->option, out);
    }
    Type type = narrowest(expr->type, range);
    /* Squeezing a column into fewer bits is itself work; whoever gains by it asks for it. */
    if (type_is_integer(type) && type_is_integer(operand->type)) {
        type.id = GREATER(type.id, LESSER(operand->type.id, expr->type.id));
    }
    return node_cast(query, operand, type, CAST_LOSSLESS, out);
}

static Status narrow_arithmetic(Query *query, const Expr *expr, const ColumnFacts *facts,
                                const Expr **out) {
    IntegerRange range = range_of(expr_bounds(expr, facts));
    /* A range as wide as the type's is what a result that may overflow has. */
    bool is_safe = !integer_range_holds(range, type_integer_range(expr->type));
    const BoundFunction *unchecked = arithmetic_narrowed(query, expr->function, expr->type);
    for (size_t index = 0; is_safe && index < 2; index++) {
        IntegerRange operand;
        int scale = unchecked->arguments[index].scale;
        is_safe = scaled_range(expr->operands[index], facts, scale, expr->type, &operand);
        range = range_union(range, operand);
    }
    if (!is_safe) {
        return narrow_below(query, expr, facts, out);
    }
    const Expr *operands[2];
    TRY(narrow(query, expr->operands[0], facts, &operands[0]));
    TRY(narrow(query, expr->operands[1], facts, &operands[1]));
    unchecked = arithmetic_narrowed(query, expr->function, narrowest(expr->type, range));
    return node_call(query, unchecked, operands, CAST_LOSSLESS, out);
}

static Status narrow_branches(Query *query, const Expr *expr, const ColumnFacts *facts,
                              const Expr **out) {
    Type type = narrowest(expr->type, range_of(expr_bounds(expr, facts)));
    const Expr **operands = ARENA_ARRAY(query->arena, const Expr *, expr->operand_count);
    for (size_t index = 0; index < expr->operand_count; index++) {
        TRY(narrow(query, expr->operands[index], facts, &operands[index]));
        if (node_is_branch(expr, index)) {
            TRY(node_cast(query, operands[index], type, CAST_LOSSLESS, &operands[index]));
        }
    }
    return (expr->kind == EXPR_CASE ? expr_case : node_coalesce)(query, operands,
                                                                 expr->operand_count, out);
}

static Status narrow_comparison(Query *query, const Expr *expr, const ColumnFacts *facts,
                                const Expr **out) {
    const Expr *sides[2];
    TRY(narrow(query, expr->operands[0], facts, &sides[0]));
    TRY(narrow(query, expr->operands[1], facts, &sides[1]));
    return expr_with_operands(query, expr, sides, out);
}

static Status narrow(Query *query, const Expr *expr, const ColumnFacts *facts, const Expr **out) {
    TRY(query_check(query));
    bool is_number = type_is_integer(expr->type) || expr->type.id == TYPE_DECIMAL;
    /* A volatile node that is shared must stay one node. */
    if (expr->operand_count == 0 || expr->is_volatile) {
        *out = expr;
        return OK;
    }
    if (expr->kind == EXPR_CAST) {
        return narrow_cast(query, expr, facts, out);
    }
    if (expr->kind == EXPR_COMPARE) {
        return narrow_comparison(query, expr, facts, out);
    }
    if (expr->kind == EXPR_CALL && arithmetic_can_narrow(expr->function)) {
        return narrow_arithmetic(query, expr, facts, out);
    }
    if (is_number && (expr->kind == EXPR_CASE || expr->kind == EXPR_COALESCE)) {
        return narrow_branches(query, expr, facts, out);
    }
    return narrow_below(query, expr, facts, out);
}

Status expr_narrow(Query *query, const Expr *expr, const ColumnFacts *facts, bool keep_type,
                   const Expr **out) {
    Type type = expr->type;
    TRY(narrow(query, expr, facts, out));
    return keep_type ? node_cast(query, *out, type, CAST_LOSSLESS, out) : OK;
}
