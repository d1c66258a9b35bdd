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

static JoinSide make_side(Operator *op, const JoinShape *shape, size_t child) {
    JoinSide side = {0};
    LIST_EACH (key, &shape->plan->keys) {
        const Expr *expr = child == 0 ? key->left : key->right;
        LIST_PUSH(op->arena, &side.exprs, expr);
        LIST_PUSH(op->arena, &side.columns, expr->kind == EXPR_COLUMN ? expr->column : NO_COLUMN);
    }
    LIST_EACH (column, &operator_child(op, child)->outputs) {
        bool is_read = column_position(&op->node->outputs, *column) != NOT_LISTED ||
                       column_position(&shape->tested, *column) != NOT_LISTED;
        if (is_read && column_position(&side.columns, *column) == NOT_LISTED) {
            LIST_PUSH(op->arena, &side.exprs, operator_column_expr(op, *column));
            LIST_PUSH(op->arena, &side.columns, *column);
        }
    }
    Layout *layouts = ARENA_ARRAY(op->arena, Layout, side.exprs.count);
    for (size_t index = 0; index < side.exprs.count; index++) {
        layouts[index] = type_layout(side.exprs.items[index]->type);
    }
    side.layouts = layouts;
    return side;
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
    shape->probe = make_side(op, shape, 0);
    shape->build = make_side(op, shape, 1);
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

static void key_words(const Vector *key, size_t row_count, uint64_t *words) {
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
        key_words(&keys[index], row_count, words);
        (index == 0 ? kernels->hash_first : kernels->hash_next)(words, 1, row_count, hashes);
    }
}
