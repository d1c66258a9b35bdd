/* Builds AND, OR, NOT, CASE and COALESCE, and the functions that are shorthand for them. */
#include "base/arena.h"
#include "base/bytes.h"
#include "base/query.h"
#include "base/settings.h"
#include "base/status.h"
#include "expr/expr.h"
#include "expr/node.h"
#include "function/cast.h"
#include "function/function.h"
#include "types/text_input.h"
#include "types/text_output.h"
#include "types/type.h"
#include "types/value.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <strings.h>

static Status list_node(Query *query, ExprKind kind, Type type, ExprList list, const Expr **out) {
    if (list.count == 1) {
        *out = list.items[0];
        return OK;
    }
    Expr draft = {.kind = kind, .type = type, .operands = list.items, .operand_count = list.count};
    return node_finish(query, draft, out);
}

static Status as_condition(Query *query, const Expr *operand, const Expr **out) {
    return expr_cast(query, operand, type_of(TYPE_BOOLEAN), out);
}

Status expr_logic(Query *query, ExprKind kind, const Expr *const *operands, size_t operand_count,
                  const Expr **out) {
    bool decisive = kind == EXPR_OR;
    ExprList list = {0};
    for (size_t index = 0; index < operand_count; index++) {
        const Expr *operand = NULL;
        TRY(as_condition(query, operands[index], &operand));
        if (operand->kind == kind) {
            for (size_t inner = 0; inner < operand->operand_count; inner++) {
                LIST_PUSH(query->arena, &list, operand->operands[inner]);
            }
        } else if (operand->kind != EXPR_CONSTANT || operand->value.is_null) {
            LIST_PUSH(query->arena, &list, operand);
        } else if (operand->value.integer == decisive) {
            *out = operand;
            return OK;
        }
    }
    if (list.count == 0) {
        *out = expr_boolean(query, !decisive);
        return OK;
    }
    return list_node(query, kind, type_of(TYPE_BOOLEAN), list, out);
}

Status expr_not(Query *query, const Expr *operand, const Expr **out) {
    static const Comparison opposites[] = {
        [COMPARE_EQUAL] = COMPARE_NOT_EQUAL,    [COMPARE_NOT_EQUAL] = COMPARE_EQUAL,
        [COMPARE_LESS] = COMPARE_GREATER_EQUAL, [COMPARE_GREATER_EQUAL] = COMPARE_LESS,
        [COMPARE_GREATER] = COMPARE_LESS_EQUAL, [COMPARE_LESS_EQUAL] = COMPARE_GREATER,
    };
    TRY(query_check(query));
    TRY(as_condition(query, operand, &operand));
    if (operand->kind == EXPR_NOT) {
        *out = operand->operands[0];
        return OK;
    }
    if (operand->kind == EXPR_COMPARE && operand->comparison != COMPARE_NULL_SAFE_EQUAL) {
        Expr draft = *operand;
        draft.comparison = opposites[operand->comparison];
        return node_finish(query, draft, out);
    }
    if (operand->kind == EXPR_AND || operand->kind == EXPR_OR) {
        const Expr **negated = ARENA_ARRAY(query->arena, const Expr *, operand->operand_count);
        for (size_t index = 0; index < operand->operand_count; index++) {
            TRY(expr_not(query, operand->operands[index], &negated[index]));
        }
        ExprKind kind = operand->kind == EXPR_AND ? EXPR_OR : EXPR_AND;
        return expr_logic(query, kind, negated, operand->operand_count, out);
    }
    Expr draft = {
        .kind = EXPR_NOT, .type = operand->type, .operands = &operand, .operand_count = 1};
    return node_finish(query, draft, out);
}

/* Whether `operand` is text that spells a value of `type` just as that value is shown. */
static bool spells_value(const Query *query, const Expr *operand, Type type) {
    char scratch[VALUE_TEXT_BYTES];
    Value value;
    return operand->kind == EXPR_CONSTANT && type_is_text(operand->type) &&
           !operand->value.is_null &&
           parse_value(operand->value.text, type, true, query->settings->time_zone, &value) &&
           bytes_equal(format_value(type, &value, scratch), operand->value.text);
}

/* The type in which the branches of a CASE or COALESCE meet. Beside a date, the likes of
 * '9999-12-31' count as dates. */
static Status branch_type(Query *query, ExprKind kind, const Expr *const *operands,
                          size_t operand_count, Type *out) {
    const Expr shape = {.kind = kind, .operand_count = operand_count};
    *out = type_of(TYPE_NULL);
    for (int round = 0; round < 2; round++) {
        for (size_t index = 0; index < operand_count; index++) {
            const Expr *operand = operands[index];
            if (node_is_branch(&shape, index) && type_is_text(operand->type) == (round == 1) &&
                !(type_is_temporal(*out) && spells_value(query, operand, *out))) {
                TRY(type_common(query, *out, operand->type, out));
            }
        }
    }
    return OK;
}

Status expr_case(Query *query, const Expr *const *operands, size_t operand_count,
                 const Expr **out) {
    Type type;
    TRY(branch_type(query, EXPR_CASE, operands, operand_count, &type));
    ExprList list = {0};
    const Expr *otherwise = operands[operand_count - 1];
    for (size_t index = 0; index + 1 < operand_count; index += 2) {
        const Expr *condition = NULL;
        const Expr *result = NULL;
        TRY(as_condition(query, operands[index], &condition));
        TRY(expr_cast_strictly(query, operands[index + 1], type, &result));
        if (condition->kind != EXPR_CONSTANT) {
            LIST_PUSH(query->arena, &list, condition);
            LIST_PUSH(query->arena, &list, result);
        } else if (!condition->value.is_null && condition->value.integer != 0) {
            otherwise = result;
            break;
        }
    }
    TRY(expr_cast_strictly(query, otherwise, type, &otherwise));
    LIST_PUSH(query->arena, &list, otherwise);
    return list_node(query, EXPR_CASE, type, list, out);
}

Status node_coalesce(Query *query, const Expr *const *operands, size_t operand_count,
                     const Expr **out) {
    Type type;
    TRY(branch_type(query, EXPR_COALESCE, operands, operand_count, &type));
    ExprList list = {0};
    for (size_t index = 0; index < operand_count; index++) {
        const Expr *operand = NULL;
        TRY(expr_cast_strictly(query, operands[index], type, &operand));
        if (!node_is_null(operand)) {
            LIST_PUSH(query->arena, &list, operand);
            if (operand->kind == EXPR_CONSTANT) {
                break;
            }
        }
    }
    if (list.count == 0) {
        *out = expr_null(query, type);
        return OK;
    }
    return list_node(query, EXPR_COALESCE, type, list, out);
}

static Status build_nullif(Query *query, const Expr *const *arguments, size_t count,
                           const Expr **out) {
    (void)count;
    const Expr *parts[] = {NULL, expr_null(query, arguments[0]->type), arguments[0]};
    TRY(expr_compare(query, COMPARE_EQUAL, arguments[0], arguments[1], &parts[0]));
    return expr_case(query, parts, COUNT_OF(parts), out);
}

static Status build_is_null(Query *query, const Expr *const *arguments, size_t count,
                            const Expr **out) {
    (void)count;
    *out = expr_is_null(query, arguments[0]);
    return OK;
}

static const struct {
    const char *name;
    size_t fewest_arguments;
    size_t most_arguments;
    Status (*build)(Query *query, const Expr *const *arguments, size_t count, const Expr **out);
} shorthands[] = {
    {"if", 3, 3, expr_case},        {"ifnull", 2, 2, node_coalesce},
    {"nvl", 2, 2, node_coalesce},   {"coalesce", 1, SIZE_MAX, node_coalesce},
    {"nullif", 2, 2, build_nullif}, {"isnull", 1, 1, build_is_null},
};

Status node_shorthand(Query *query, const char *name, const Expr *const *arguments,
                      size_t argument_count, const Expr **out) {
    *out = NULL;
    for (size_t index = 0; index < COUNT_OF(shorthands); index++) {
        if (strcasecmp(shorthands[index].name, name) != 0) {
            continue;
        }
        if (argument_count < shorthands[index].fewest_arguments ||
            argument_count > shorthands[index].most_arguments) {
            return function_wrong_count(name, argument_count);
        }
        return shorthands[index].build(query, arguments, argument_count, out);
    }
    return OK;
}
