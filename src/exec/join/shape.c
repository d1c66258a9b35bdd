#include "exec/join/shape.h"

#include "base/arena.h"
#include "base/hash.h"
#include "base/int128.h"
#include "base/status.h"
#include "exec/flow/operator.h"
#include "expr/expr.h"
#include "kernel/words.h"
#include "plan/plan.h"
#include "types/real_order.h"
#include "types/string_view.h"
#include "types/type.h"
#include "vector/vector.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define NO_COLUMN UINT32_MAX

typedef struct KindMeaning {
    bool emits_pairs;
    Keeps probe_keeps;
    Keeps build_keeps;
} KindMeaning;

static const KindMeaning meanings[] = {
    [JOIN_INNER] = {.emits_pairs = true},
    [JOIN_LEFT] = {.emits_pairs = true, .probe_keeps = KEEPS_UNMATCHED},
    [JOIN_RIGHT] = {.emits_pairs = true, .build_keeps = KEEPS_UNMATCHED},
    [JOIN_FULL] = {.emits_pairs = true,
                   .probe_keeps = KEEPS_UNMATCHED,
                   .build_keeps = KEEPS_UNMATCHED},
    [JOIN_SEMI] = {.probe_keeps = KEEPS_MATCHED},
    [JOIN_ANTI] = {.probe_keeps = KEEPS_UNMATCHED},
    [JOIN_RIGHT_SEMI] = {.build_keeps = KEEPS_MATCHED},
    [JOIN_RIGHT_ANTI] = {.build_keeps = KEEPS_UNMATCHED},
    [JOIN_MARK] = {.probe_keeps = KEEPS_ALL},
    [JOIN_SINGLE] = {.emits_pairs = true, .probe_keeps = KEEPS_UNMATCHED},
};

static size_t add_to_side(Arena *arena, JoinSide *side, const Expr *expr) {
    LIST_PUSH(arena, &side->exprs, expr);
    LIST_PUSH(arena, &side->columns, expr->kind == EXPR_COLUMN ? expr->column : NO_COLUMN);
    return side->exprs.count - 1;
}

static bool reads_only(Operator *op, const Expr *expr, size_t child) {
    ColumnList columns = {0};
    expr_collect_columns(op->arena, expr, &columns);
    LIST_EACH (column, &columns) {
        if (column_position(&operator_child(op, child)->outputs, *column) == NOT_LISTED) {
            return false;
        }
    }
    return columns.count > 0 && !expr->is_volatile;
}

static void add_inequality(Operator *op, JoinShape *shape, const Expr *condition) {
    if (condition->kind != EXPR_COMPARE || condition->comparison < COMPARE_LESS ||
        condition->comparison > COMPARE_GREATER_EQUAL) {
        return;
    }
    size_t lower = condition->comparison >= COMPARE_GREATER;
    for (size_t build = 0; build < 2; build++) {
        const Expr *build_expr = condition->operands[build];
        const Expr *probe_expr = condition->operands[1 - build];
        if (reads_only(op, probe_expr, 0) && reads_only(op, build_expr, 1)) {
            Inequality inequality = {
                .probe_position = add_to_side(op->arena, &shape->probe, probe_expr),
                .build_position = add_to_side(op->arena, &shape->build, build_expr),
                .build_is_lower = build == lower};
            LIST_PUSH(op->arena, &shape->inequalities, inequality);
        }
    }
}

static void complete_side(Operator *op, const JoinShape *shape, size_t child, JoinSide *side) {
    LIST_EACH (column, &operator_child(op, child)->outputs) {
        bool is_read = column_position(&op->node->outputs, *column) != NOT_LISTED ||
                       column_position(&shape->tested, *column) != NOT_LISTED;
        if (is_read && column_position(&side->columns, *column) == NOT_LISTED) {
            (void)add_to_side(op->arena, side, operator_column_expr(op, *column));
        }
    }
    Layout *layouts = ARENA_ARRAY(op->arena, Layout, side->exprs.count);
    for (size_t index = 0; index < side->exprs.count; index++) {
        layouts[index] = type_layout(side->exprs.items[index]->type);
    }
    side->layouts = layouts;
}

Status join_shape_init(Operator *op, JoinShape *shape) {
    const JoinPlan *plan = &op->node->join;
    const KindMeaning *meaning = &meanings[plan->kind];
    *shape = (JoinShape){.plan = plan,
                         .key_count = plan->keys.count,
                         .emits_pairs = meaning->emits_pairs,
                         .probe_keeps = meaning->probe_keeps,
                         .build_keeps = meaning->build_keeps};
    if (plan->conditions.count > 0) {
        TRY(expr_logic(op->query, EXPR_AND, plan->conditions.items, plan->conditions.count,
                       &shape->condition));
        expr_collect_columns(op->arena, shape->condition, &shape->tested);
    }
    if (plan->mark_test != NULL) {
        expr_collect_columns(op->arena, plan->mark_test, &shape->tested);
    }
    LIST_EACH (key, &plan->keys) {
        (void)add_to_side(op->arena, &shape->probe, key->left);
        (void)add_to_side(op->arena, &shape->build, key->right);
    }
    for (size_t index = 0; index < plan->conditions.count && plan->keys.count == 0; index++) {
        add_inequality(op, shape, plan->conditions.items[index]);
    }
    complete_side(op, shape, 0, &shape->probe);
    complete_side(op, shape, 1, &shape->build);
    return OK;
}

static uint64_t value_word(const Vector *key, size_t row) {
    if (key->layout == LAYOUT_STRING) {
        return string_hash(vector_string(key, row));
    }
    if (layout_is_float(key->layout)) {
        return real_to_ordered(vector_real(key, row));
    }
    Int128 value = vector_integer(key, row);
    return key->layout == LAYOUT_I128 ? hash_combine((uint64_t)(value >> 64), (uint64_t)value)
                                      : (uint64_t)value;
}

void join_key_words(const Vector *key, size_t row_count, uint64_t *words) {
    if (key->form == VECTOR_FLAT && key->layout <= LAYOUT_I64) {
        word_kernels()->widen[key->layout](key->values, row_count, (int64_t *)words);
    } else if (key->form == VECTOR_DICTIONARY && key->dictionary->hashes != NULL) {
        for (size_t row = 0; row < row_count; row++) {
            words[row] = key->dictionary->hashes[((const uint32_t *)key->values)[row]];
        }
    } else {
        for (size_t row = 0; row < row_count; row++) {
            words[row] = value_word(key, row);
        }
    }
    for (size_t row = 0; key->nulls != NULL && row < row_count; row++) {
        words[row] = vector_is_null(key, row) ? SIGN_BIT : words[row];
    }
}

void join_hash_keys(const Vector *keys, size_t key_count, size_t row_count, uint64_t *hashes) {
    const WordKernels *kernels = word_kernels();
    for (size_t index = 0; index < key_count; index++) {
        uint64_t words[BATCH_ROWS];
        join_key_words(&keys[index], row_count, words);
        (index == 0 ? kernels->hash_first : kernels->hash_next)(words, 1, row_count, hashes);
    }
}
