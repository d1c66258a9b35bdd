#include "expr/verdict.h"

#include "base/status.h"
#include "expr/expr.h"
#include "types/type.h"
#include "types/value.h"

#include <stdbool.h>
#include <stddef.h>

/* The signs that `value - constant` may have. */
enum {
    BELOW = 1,
    EQUAL = 2,
    ABOVE = 4,
};

bool expr_compares_column_to_constant(const Expr *filter) {
    return filter->kind == EXPR_COMPARE && filter->operands[0]->kind == EXPR_COLUMN &&
           filter->operands[1]->kind == EXPR_CONSTANT && !filter->operands[1]->value.is_null;
}

static unsigned possible_signs(Layout layout, const Bounds *bounds, const Value *constant) {
    if (!bounds->has_range) {
        return BELOW | EQUAL | ABOVE;
    }
    int low = value_compare(layout, &bounds->low, constant);
    int high = value_compare(layout, &bounds->high, constant);
    return (low < 0 ? BELOW : 0U) | (low <= 0 && high >= 0 ? EQUAL : 0U) | (high > 0 ? ABOVE : 0U);
}

static Verdict judge_signs(unsigned accepted, const Expr *constant, const Bounds *bounds) {
    unsigned possible = possible_signs(type_layout(constant->type), bounds, &constant->value);
    if (bounds->only_nulls || (possible & accepted) == 0) {
        return VERDICT_NEVER;
    }
    return bounds->no_nulls && (possible & ~accepted) == 0 ? VERDICT_ALWAYS : VERDICT_MAYBE;
}

static Verdict judge_comparison(const Expr *filter, const ColumnFacts *facts) {
    static const unsigned accepted[] = {
        [COMPARE_EQUAL] = EQUAL,
        [COMPARE_NOT_EQUAL] = BELOW | ABOVE,
        [COMPARE_LESS] = BELOW,
        [COMPARE_LESS_EQUAL] = BELOW | EQUAL,
        [COMPARE_GREATER] = ABOVE,
        [COMPARE_GREATER_EQUAL] = ABOVE | EQUAL,
        [COMPARE_NULL_SAFE_EQUAL] = EQUAL,
    };
    Bounds bounds = facts->bounds(facts->context, filter->operands[0]->column);
    return judge_signs(accepted[filter->comparison], filter->operands[1], &bounds);
}

static Verdict judge_list(const Expr *filter, const ColumnFacts *facts) {
    Bounds bounds = facts->bounds(facts->context, filter->operands[0]->column);
    Layout layout = type_layout(filter->operands[1]->type);
    size_t first = 1; /* Of the constants that are not below the bounds, or else the last. */
    for (size_t last = filter->operand_count - 1; bounds.has_range && first < last;) {
        size_t middle = (first + last) / 2;
        if (value_compare(layout, &filter->operands[middle]->value, &bounds.low) < 0) {
            first = middle + 1;
        } else {
            last = middle;
        }
    }
    return judge_signs(EQUAL, filter->operands[first], &bounds);
}

static Verdict judge_logic(const Expr *filter, const ColumnFacts *facts) {
    Verdict verdict = expr_judge(filter->operands[0], facts);
    for (size_t index = 1; index < filter->operand_count; index++) {
        Verdict other = expr_judge(filter->operands[index], facts);
        verdict = filter->kind == EXPR_AND ? LESSER(verdict, other) : GREATER(verdict, other);
    }
    return verdict;
}

static bool tests_column_for_null(const Expr *filter) {
    return filter->kind == EXPR_IS_NULL && filter->operands[0]->kind == EXPR_COLUMN;
}

static Verdict judge_nullness(const Expr *test, bool wants_null, const ColumnFacts *facts) {
    Bounds bounds = facts->bounds(facts->context, test->operands[0]->column);
    if (!bounds.only_nulls && !bounds.no_nulls) {
        return VERDICT_MAYBE;
    }
    return bounds.only_nulls == wants_null ? VERDICT_ALWAYS : VERDICT_NEVER;
}

Verdict expr_judge(const Expr *filter, const ColumnFacts *facts) {
    if (expr_compares_column_to_constant(filter)) {
        return judge_comparison(filter, facts);
    }
    if (filter->kind == EXPR_IN && filter->operands[0]->kind == EXPR_COLUMN) {
        return judge_list(filter, facts);
    }
    if (filter->kind == EXPR_AND || filter->kind == EXPR_OR) {
        return judge_logic(filter, facts);
    }
    if (tests_column_for_null(filter)) {
        return judge_nullness(filter, true, facts);
    }
    if (filter->kind == EXPR_NOT && tests_column_for_null(filter->operands[0])) {
        return judge_nullness(filter->operands[0], false, facts);
    }
    if (filter->kind == EXPR_CONSTANT) {
        return !filter->value.is_null && filter->value.integer != 0 ? VERDICT_ALWAYS
                                                                    : VERDICT_NEVER;
    }
    return VERDICT_MAYBE;
}
