/* Comparing, searching and printing expressions. */
#include "base/arena.h"
#include "base/buffer.h"
#include "base/bytes.h"
#include "base/list_search.h"
#include "base/status.h"
#include "base/text.h"
#include "expr/expr.h"
#include "expr/node.h"
#include "function/function.h"
#include "io/output.h"
#include "types/packed_text.h"
#include "types/text_output.h"
#include "types/type.h"
#include "types/value.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum {
    WALKED_COLUMNS_MAX = 32
};

/* Columns are mostly listed in the order of their ids, so a binary search is worth a try. */
size_t column_search(const void *items, size_t count, size_t item_bytes, ColumnId column) {
    const uint8_t *bytes = items;
    size_t low = 0;
    for (size_t high = count > WALKED_COLUMNS_MAX ? count - 1 : 0; low < high;) {
        size_t middle = (low + high) / 2;
        if (load_u32(bytes + (middle * item_bytes)) < column) {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    if (low > 0 && load_u32(bytes + (low * item_bytes)) == column) {
        return low;
    }
    for (size_t index = 0; index < count; index++) {
        if (load_u32(bytes + (index * item_bytes)) == column) {
            return index;
        }
    }
    return NOT_LISTED;
}

static bool same_constant(const Expr *left, const Expr *right) {
    if (left->value.is_null || right->value.is_null) {
        return left->value.is_null == right->value.is_null;
    }
    return value_compare(type_layout(left->type), &left->value, &right->value) == 0;
}

static bool same_lambda(const Lambda *left, const Lambda *right) {
    return left == right ||
           (left->array_count == right->array_count && expr_equal(left->body, right->body));
}

static bool same_payload(const Expr *left, const Expr *right) {
    switch (left->kind) {
    case EXPR_CONSTANT:
        return same_constant(left, right);
    case EXPR_COLUMN:
        return left->column == right->column;
    case EXPR_COMPARE:
        return left->comparison == right->comparison;
    case EXPR_CALL:
    case EXPR_CAST:
        return left->function->def == right->function->def &&
               left->function->option == right->function->option &&
               same_lambda(left->function->lambda, right->function->lambda);
    default:
        return true;
    }
}

bool expr_equal(const Expr *left, const Expr *right) {
    if (left == right) {
        return true;
    }
    if (left->hash != right->hash || left->kind != right->kind || left->is_volatile ||
        left->operand_count != right->operand_count || !type_equal(left->type, right->type) ||
        !same_payload(left, right)) {
        return false;
    }
    for (size_t index = 0; index < left->operand_count; index++) {
        if (!expr_equal(left->operands[index], right->operands[index])) {
            return false;
        }
    }
    return true;
}

static uint64_t hash_listed(const void *expr) {
    return (*(const Expr *const *)expr)->hash;
}

size_t expr_position(ListIndexes *indexes, ExprList list, const Expr *expr) {
    ListSearch search = LIST_SEARCH(indexes, &list, hash_listed, expr->hash);
    SEARCH_EACH (const Expr *, listed, &search) {
        if (expr_equal(*listed, expr)) {
            return (size_t)(listed - list.items);
        }
    }
    return NOT_LISTED;
}

bool expr_same_operation(const Expr *left, const Expr *right) {
    return left->kind == right->kind && left->operand_count == right->operand_count &&
           !left->is_volatile && type_equal(left->type, right->type) && same_payload(left, right);
}

/* Text that is read as a time may carry an offset. */
bool expr_reads_zone(const Expr *expr) {
    if (expr->kind == EXPR_CAST && (type_is_temporal(expr->type) || type_is_nested(expr->type)) &&
        type_layout(expr->operands[0]->type) == LAYOUT_STRING) {
        return true;
    }
    if (expr->kind == EXPR_CALL &&
        (expr->function->def->reads_zone ||
         (expr->function->lambda != NULL && expr_reads_zone(expr->function->lambda->body)))) {
        return true;
    }
    for (size_t index = 0; index < expr->operand_count; index++) {
        if (expr_reads_zone(expr->operands[index])) {
            return true;
        }
    }
    return false;
}

const char *expr_function_name(const Expr *expr) {
    return expr->function->def->name;
}

bool expr_propagates_null(const Expr *expr) {
    switch (expr->kind) {
    case EXPR_CALL:
        return !expr->function->def->sees_nulls;
    case EXPR_COMPARE:
        return expr->comparison != COMPARE_NULL_SAFE_EQUAL;
    case EXPR_CAST:
    case EXPR_NOT:
    case EXPR_IN:
        return true;
    default:
        return false;
    }
}

void expr_collect_columns(Arena *arena, const Expr *expr, ColumnList *columns) {
    if (expr->sole_column == NULL) {
        for (size_t index = 0; expr->reads_columns && index < expr->operand_count; index++) {
            expr_collect_columns(arena, expr->operands[index], columns);
        }
        return;
    }
    for (size_t index = 0; index < columns->count; index++) {
        if (columns->items[index] == expr->sole_column->column) {
            return;
        }
    }
    LIST_PUSH(arena, columns, expr->sole_column->column);
}

static void format_constant(const Expr *expr, Text *out) {
    if (expr->value.is_null) {
        text_append(out, "NULL");
        return;
    }
    if (expr->type.id == TYPE_BOOLEAN) {
        text_append(out, expr->value.integer != 0 ? "TRUE" : "FALSE");
        return;
    }
    char scratch[VALUE_TEXT_BYTES];
    CLEANUP(output_free) Output packed = {0};
    if (type_is_packed(expr->type)) {
        format_item(&packed, expr->type, &expr->value, true);
    }
    Bytes text = type_is_packed(expr->type) ? buffer_bytes(&packed.buffer)
                                            : format_value(expr->type, &expr->value, scratch);
    const char *quote = type_is_number(expr->type) ? "" : "'";
    text_append(out, quote);
    for (size_t index = 0; index < text.length; index++) {
        if (text.data[index] == '\'' || text.data[index] == '\\') {
            text_append(out, "\\");
        }
        text_append_bytes(out,
                          text.data[index] == 0 ? bytes_of("\\0") : bytes_at(&text.data[index], 1));
    }
    text_append(out, quote);
}

/* The word or sign between the operands, if it is written that way. */
static const char *infix_of(const Expr *expr) {
    static const char *const comparisons[] = {"=", "<>", "<", "<=", ">", ">=", "<=>"};
    switch (expr->kind) {
    case EXPR_COMPARE:
        return comparisons[expr->comparison];
    case EXPR_AND:
        return "AND";
    case EXPR_OR:
        return "OR";
    case EXPR_CALL:
        return expr->operand_count == 2 ? expr->function->def->symbol : NULL;
    default:
        return NULL;
    }
}

/* Casts that change no value are noise to a reader. */
static const Expr *without_widening(const Expr *expr) {
    return node_is_lossless_cast(expr) ? expr->operands[0] : expr;
}

static void format_operand(const Expr *parent, size_t index, const ColumnFacts *facts, Text *out) {
    const Expr *operand = without_widening(parent->operands[index]);
    bool is_logic = operand->kind == EXPR_AND || operand->kind == EXPR_OR;
    bool is_compound = infix_of(operand) != NULL || operand->kind == EXPR_NOT ||
                       operand->kind == EXPR_IS_NULL || operand->kind == EXPR_IN;
    bool is_bare =
        !is_compound || (!is_logic && (parent->kind == EXPR_AND || parent->kind == EXPR_OR));
    text_append(out, is_bare ? "" : "(");
    expr_format(operand, facts, out);
    text_append(out, is_bare ? "" : ")");
}

static void format_list(const Expr *expr, size_t first, const ColumnFacts *facts, Text *out) {
    text_append(out, "(");
    for (size_t index = first; index < expr->operand_count; index++) {
        text_append(out, index > first ? ", " : "");
        expr_format(without_widening(expr->operands[index]), facts, out);
    }
    text_append(out, ")");
}

static void format_case(const Expr *expr, const ColumnFacts *facts, Text *out) {
    text_append(out, "CASE");
    for (size_t index = 0; index < expr->operand_count; index++) {
        const char *branch = index % 2 == 1 ? " THEN " : " ELSE ";
        text_append(out, node_is_branch(expr, index) ? branch : " WHEN ");
        expr_format(without_widening(expr->operands[index]), facts, out);
    }
    text_append(out, " END");
}

void expr_format(const Expr *expr, const ColumnFacts *facts, Text *out) {
    const char *infix = infix_of(expr);
    if (infix != NULL) {
        format_operand(expr, 0, facts, out);
        for (size_t index = 1; index < expr->operand_count; index++) {
            text_printf(out, " %s ", infix);
            format_operand(expr, index, facts, out);
        }
        return;
    }
    switch (expr->kind) {
    case EXPR_CONSTANT:
        format_constant(expr, out);
        break;
    case EXPR_COLUMN:
        text_append(out, facts->name(facts->context, expr->column));
        break;
    case EXPR_CAST:
        text_append(out, "CAST(");
        expr_format(expr->operands[0], facts, out);
        text_printf(out, " AS %s)", type_name(expr->type, out->arena));
        break;
    case EXPR_NOT:
        text_append(out, "NOT ");
        format_operand(expr, 0, facts, out);
        break;
    case EXPR_IS_NULL:
        format_operand(expr, 0, facts, out);
        text_append(out, " IS NULL");
        break;
    case EXPR_IN:
        format_operand(expr, 0, facts, out);
        text_append(out, " IN ");
        format_list(expr, 1, facts, out);
        break;
    case EXPR_CASE:
        format_case(expr, facts, out);
        break;
    default:
        text_append(out, expr->kind == EXPR_CALL ? expr_function_name(expr) : "coalesce");
        format_list(expr, 0, facts, out);
    }
}
