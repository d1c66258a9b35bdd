/* GROUPING SETS are a union of plain aggregates. Where results can be combined, only the finest
 * grouping reads the input, and each coarser one reads the groups of the nearest finer one. */
#include "base/arena.h"
#include "base/query.h"
#include "base/status.h"
#include "expr/expr.h"
#include "function/aggregate.h"
#include "plan/bind/binder.h"
#include "plan/columns.h"
#include "plan/plan.h"
#include "plan/tree.h"
#include "sql/ast.h"
#include "types/type.h"
#include "types/value.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <strings.h>

enum {
    SET_KEYS_MAX = 63
};

/* A bit for each key of the aggregate. */
typedef uint64_t KeySet;

/* The groups of one set. */
typedef struct Level {
    KeySet keys;
    SharedSubplan *subplan;
    ColumnList columns; /* Those of its keys, then those of all the calls. */
} Level;

typedef struct Expansion {
    Plan *plan;
    const Grouping *grouping;
    PlanNode model; /* The aggregate by every key. */
    bool is_combinable;
    LIST(Level) levels;
} Expansion;

bool bind_is_set_marker(const AstExpr *ast) {
    return ast->kind == AST_CALL &&
           (strcasecmp(ast->name, "grouping") == 0 || strcasecmp(ast->name, "grouping_id") == 0);
}

/* Its place among the keys, or their count if it is none of them. */
static size_t find_key(AssignmentList keys, ColumnId column) {
    size_t index = 0;
    while (index < keys.count && keys.items[index].id != column) {
        index++;
    }
    return index;
}

MUST_CHECK static Status bind_marked_key(const Scope *scope, const AstExpr *ast, ColumnId *out) {
    const Grouping *grouping = scope->grouping;
    Scope input = *grouping->input;
    input.clause = "grouping()";
    input.alias_use = ALIASES_EXPANDED;
    const Expr *value;
    TRY(bind_expr(&input, ast, &value));
    AssignmentList keys = grouping->aggregate->keys;
    keys.count -= grouping->markers.count;
    LIST_EACH (key, &keys) {
        if (expr_equal(key->expr, value)) {
            *out = key->id;
            return OK;
        }
    }
    return bind_locate(fail(ER_WRONG_FIELD_WITH_GROUP, "grouping() takes only keys of GROUP BY"),
                       ast->position);
}

Status bind_set_marker(const Scope *scope, const AstExpr *ast, const Expr **out) {
    Plan *plan = scope->plan;
    Arena *arena = plan->query->arena;
    Grouping *grouping = scope->grouping;
    if (grouping == NULL) {
        return bind_locate(fail(ER_INVALID_GROUP_FUNC_USE,
                                "%s() cannot stand in %s without GROUP BY before it", ast->name,
                                scope->clause),
                           ast->position);
    }
    if (ast->operands.count == 0 || ast->operands.count > SET_KEYS_MAX) {
        return bind_locate(
            fail(ER_WRONG_PARAMETER_COUNT, "%s() takes 1 to %d keys", ast->name, SET_KEYS_MAX),
            ast->position);
    }
    SetMarker marker = {0};
    LIST_EACH (operand, &ast->operands) {
        ColumnId key = 0;
        TRY(bind_marked_key(scope, *operand, &key));
        LIST_PUSH(arena, &marker.keys, key);
    }
    LIST_EACH (known, &grouping->markers) {
        bool is_same = known->keys.count == marker.keys.count;
        for (size_t index = 0; is_same && index < marker.keys.count; index++) {
            is_same = known->keys.items[index] == marker.keys.items[index];
        }
        if (is_same) {
            *out = plan_read(plan, known->id);
            return OK;
        }
    }
    Type type = type_of(TYPE_BIGINT);
    marker.id = plan_add_column(plan, arena_printf(arena, "%s()", ast->name), type);
    LIST_PUSH(arena, &grouping->markers, marker);
    LIST_PUSH(arena, &grouping->aggregate->keys, {marker.id, expr_null(plan->query, type)});
    *out = plan_read(plan, marker.id);
    return OK;
}

static bool has_key(KeySet set, size_t key) {
    return (set >> key & 1) != 0;
}

static KeySet keys_of(const Expansion *expansion, AstExprList set) {
    const Grouping *grouping = expansion->grouping;
    KeySet keys = 0;
    LIST_EACH (written, &set) {
        size_t index = 0;
        while (grouping->written_keys.items[index] != *written) {
            index++;
        }
        keys |= (KeySet)1 << find_key(expansion->model.aggregate.keys,
                                      grouping->key_columns.items[index]);
    }
    return keys;
}

/* Of the levels that have all these keys, one with the fewest others; or NULL. */
static const Level *find_nearest(const Expansion *expansion, KeySet keys) {
    const Level *nearest = NULL;
    LIST_EACH (level, &expansion->levels) {
        if ((keys & ~level->keys) == 0 &&
            (nearest == NULL ||
             __builtin_popcountll(level->keys) < __builtin_popcountll(nearest->keys))) {
            nearest = level;
        }
    }
    return nearest;
}

MUST_CHECK static Status group_input(const Expansion *expansion, Level *level) {
    Plan *plan = expansion->plan;
    PlanNode model = expansion->model;
    model.aggregate.keys = (AssignmentList){0};
    for (size_t key = 0; key < expansion->model.aggregate.keys.count; key++) {
        if (has_key(level->keys, key)) {
            LIST_PUSH(plan->query->arena, &model.aggregate.keys,
                      expansion->model.aggregate.keys.items[key]);
        }
    }
    level->columns = tree_columns(plan, &model);
    return tree_copy(plan, &model, &level->columns, &level->subplan->root);
}

MUST_CHECK static Status group_finer(const Expansion *expansion, const Level *finer, Level *level) {
    Plan *plan = expansion->plan;
    Arena *arena = plan->query->arena;
    ColumnList parts = finer->columns;
    PlanNode *input;
    TRY(tree_read(plan, finer->subplan, &parts, &input));
    PlanNode *node = tree_node(plan, PLAN_AGGREGATE, input);
    const ColumnId *part = parts.items;
    for (size_t key = 0; key < expansion->model.aggregate.keys.count; key++) {
        if (has_key(level->keys, key)) {
            LIST_PUSH(arena, &level->columns,
                      plan_assign(plan, &node->aggregate.keys, plan_read(plan, *part)));
        }
        part += has_key(finer->keys, key);
    }
    LIST_EACH (call, &expansion->model.aggregate.calls) {
        const Expr *result;
        TRY(call_apply(plan, &node->aggregate.calls, call->signature.combiner,
                       plan_read(plan, *part++), &result));
        plan_column(plan, result->column)->name = plan_column(plan, call->id)->name;
        LIST_PUSH(arena, &level->columns, result->column);
    }
    level->subplan->root = node;
    return OK;
}

MUST_CHECK static Status add_level(Expansion *expansion, KeySet keys) {
    Arena *arena = expansion->plan->query->arena;
    const Level *finer = find_nearest(expansion, keys);
    if (finer != NULL && finer->keys == keys) {
        return OK;
    }
    Level level = {.keys = keys, .subplan = ARENA_NEW(arena, SharedSubplan)};
    TRY(finer != NULL && expansion->is_combinable ? group_finer(expansion, finer, &level)
                                                  : group_input(expansion, &level));
    LIST_PUSH(arena, &expansion->levels, level);
    return tree_check_height(expansion->plan, level.subplan->root);
}

/* The finest come first. */
MUST_CHECK static Status add_levels(Expansion *expansion, const KeySet *sets, size_t set_count) {
    Plan *plan = expansion->plan;
    size_t key_count = expansion->model.aggregate.keys.count;
    PlanNode **input = &expansion->model.children.items[0];
    if (expansion->is_combinable) {
        TRY(add_level(expansion, ((KeySet)1 << key_count) - 1));
    } else if (tree_free_columns(plan, *input).count == 0) {
        TRY(tree_share(plan, input));
    }
    for (int size = (int)key_count; size >= 0; size--) {
        for (size_t index = 0; index < set_count; index++) {
            TRY(__builtin_popcountll(sets[index]) == size ? add_level(expansion, sets[index]) : OK);
        }
    }
    return OK;
}

static const Expr *marker_value(const Expansion *expansion, const SetMarker *marker, KeySet keys) {
    int64_t bits = 0;
    LIST_EACH (key, &marker->keys) {
        bits = (bits * 2) + !has_key(keys, find_key(expansion->model.aggregate.keys, *key));
    }
    return expr_constant(expansion->plan->query, type_of(TYPE_BIGINT), (Value){.integer = bits});
}

/* The rows of one set, with a column for each key, each marker and each call. */
MUST_CHECK static Status add_branch(const Expansion *expansion, KeySet keys, PlanNode *branches) {
    Plan *plan = expansion->plan;
    Arena *arena = plan->query->arena;
    const Level *level = find_nearest(expansion, keys);
    ColumnList present = level->columns;
    PlanNode *rows;
    TRY(tree_read(plan, level->subplan, &present, &rows));
    const ColumnId *next = present.items;
    AssignmentList constants = {0};
    ColumnList sources = {0};
    AssignmentList all_keys = expansion->model.aggregate.keys;
    for (size_t key = 0; key < all_keys.count; key++) {
        const Expr *null = expr_null(plan->query, all_keys.items[key].expr->type);
        LIST_PUSH(arena, &sources,
                  has_key(keys, key) ? *next++ : plan_assign(plan, &constants, null));
    }
    LIST_EACH (marker, &expansion->grouping->markers) {
        LIST_PUSH(arena, &sources,
                  plan_assign(plan, &constants, marker_value(expansion, marker, keys)));
    }
    while (next < present.items + present.count) {
        LIST_PUSH(arena, &sources, *next++);
    }
    tree_add_child(plan, branches, tree_project(plan, rows, constants));
    LIST_PUSH(arena, &branches->union_sources, sources);
    return query_check(plan->query);
}

Status bind_grouping_sets(const Grouping *grouping, AstGroupingSets sets, PlanNode *node) {
    Plan *plan = grouping->input->plan;
    Expansion expansion = {
        .plan = plan, .grouping = grouping, .model = *node, .is_combinable = true};
    expansion.model.aggregate.keys.count -= grouping->markers.count;
    if (expansion.model.aggregate.keys.count > SET_KEYS_MAX) {
        return fail(ER_TOO_MANY_FIELDS, "Grouping sets may have at most %d keys between them",
                    SET_KEYS_MAX);
    }
    LIST_EACH (call, &node->aggregate.calls) {
        expansion.is_combinable &= call->signature.combiner != NULL && !call->is_distinct;
    }
    if (sets.count == 0) {
        LIST_PUSH(plan->query->arena, &sets, grouping->written_keys);
    }
    KeySet *keys = ARENA_ARRAY(plan->query->arena, KeySet, sets.count);
    for (size_t index = 0; index < sets.count; index++) {
        keys[index] = keys_of(&expansion, sets.items[index]);
    }
    TRY(add_levels(&expansion, keys, sets.count));
    PlanNode *branches = tree_node(plan, PLAN_UNION_ALL, NULL);
    branches->outputs = tree_columns(plan, node);
    for (size_t index = 0; index < sets.count; index++) {
        TRY(add_branch(&expansion, keys[index], branches));
    }
    *node = *branches;
    return OK;
}
