#include "plan/columns.h"

#include "base/arena.h"
#include "base/query.h"
#include "expr/expr.h"
#include "function/aggregate.h"
#include "plan/plan.h"
#include "plan/write/nodes.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

void column_set_add(const Plan *plan, ColumnSet *set, ColumnId column) {
    if (column / 64 >= set->word_count) {
        size_t word_count = ((size_t)column / 64 * 2) + 2;
        set->words = arena_extend(plan->query->arena, set->words, set->word_count, word_count,
                                  sizeof *set->words);
        set->word_count = word_count;
    }
    set->words[column / 64] |= (uint64_t)1 << (column % 64);
}

void column_set_add_read(const Plan *plan, ColumnSet *set, const Expr *expr) {
    if (expr->sole_column != NULL) {
        column_set_add(plan, set, expr->sole_column->column);
        return;
    }
    for (size_t index = 0; expr->reads_columns && index < expr->operand_count; index++) {
        column_set_add_read(plan, set, expr->operands[index]);
    }
}

ColumnSet column_set_of(const Plan *plan, ColumnList columns) {
    ColumnSet set = {0};
    LIST_EACH (column, &columns) {
        column_set_add(plan, &set, *column);
    }
    return set;
}

ColumnSet column_set_copy(const Plan *plan, ColumnSet set) {
    set.words = arena_extend(plan->query->arena, set.words, set.word_count, set.word_count,
                             sizeof *set.words);
    return set;
}

static bool reads_column_that(ColumnSet set, bool is_member, const Expr *expr) {
    if (expr->sole_column != NULL) {
        return column_set_has(set, expr->sole_column->column) == is_member;
    }
    for (size_t index = 0; expr->reads_columns && index < expr->operand_count; index++) {
        if (reads_column_that(set, is_member, expr->operands[index])) {
            return true;
        }
    }
    return false;
}

bool column_set_covers(ColumnSet set, const Expr *expr) {
    return !reads_column_that(set, false, expr);
}

bool column_set_touches(ColumnSet set, const Expr *expr) {
    return reads_column_that(set, true, expr);
}

ColumnList column_set_select(const Plan *plan, ColumnSet set, ColumnList columns) {
    ColumnList selected = {0};
    LIST_EACH (column, &columns) {
        if (column_set_has(set, *column)) {
            LIST_PUSH(plan->query->arena, &selected, *column);
        }
    }
    return selected;
}

static void add_listed(Arena *arena, ExprSlots *slots, ExprList list) {
    LIST_EACH (expr, &list) {
        LIST_PUSH(arena, slots, expr);
    }
}

static void add_assigned(Arena *arena, ExprSlots *slots, AssignmentList list) {
    LIST_EACH (assignment, &list) {
        LIST_PUSH(arena, slots, &assignment->expr);
    }
}

static void add_join_slots(Arena *arena, ExprSlots *slots, JoinPlan *join) {
    LIST_EACH (key, &join->keys) {
        LIST_PUSH(arena, slots, &key->left);
        LIST_PUSH(arena, slots, &key->right);
    }
    add_listed(arena, slots, join->conditions);
    if (join->mark_test != NULL) {
        LIST_PUSH(arena, slots, &join->mark_test);
    }
}

static void add_call_slots(Arena *arena, ExprSlots *slots, AggregateCall *call) {
    for (size_t index = 0; index < call->signature.argument_count; index++) {
        LIST_PUSH(arena, slots, &call->arguments[index]);
    }
    add_listed(arena, slots, call->distinct_with);
}

static void add_optional(Arena *arena, ExprSlots *slots, const Expr **slot) {
    if (*slot != NULL) {
        LIST_PUSH(arena, slots, slot);
    }
}

static void add_window_slots(Arena *arena, ExprSlots *slots, WindowPlan *window) {
    add_listed(arena, slots, window->partition);
    LIST_EACH (key, &window->order) {
        LIST_PUSH(arena, slots, &key->expr);
    }
    LIST_EACH (frame, &window->frames) {
        add_optional(arena, slots, &frame->start.key);
        add_optional(arena, slots, &frame->start.bound);
        add_optional(arena, slots, &frame->end.key);
        add_optional(arena, slots, &frame->end.bound);
        LIST_EACH (call, &frame->calls) {
            add_optional(arena, slots, &call->value);
            add_optional(arena, slots, &call->fallback);
        }
        LIST_EACH (call, &frame->aggregates) {
            add_call_slots(arena, slots, call);
        }
    }
}

ExprSlots node_expr_slots(const Plan *plan, PlanNode *node) {
    Arena *arena = plan->query->arena;
    ExprSlots slots = {0};
    if (node->kind == PLAN_SCAN) {
        add_listed(arena, &slots, node->scan.filters);
    } else if (node->kind == PLAN_FILTER) {
        add_listed(arena, &slots, node->filter);
    } else if (node->kind == PLAN_PROJECT) {
        add_assigned(arena, &slots, node->project);
    } else if (node->kind == PLAN_JOIN) {
        add_join_slots(arena, &slots, &node->join);
    } else if (node->kind == PLAN_AGGREGATE) {
        add_assigned(arena, &slots, node->aggregate.keys);
        LIST_EACH (call, &node->aggregate.calls) {
            add_call_slots(arena, &slots, call);
        }
    } else if (node->kind == PLAN_WINDOW) {
        add_window_slots(arena, &slots, &node->window);
    } else if (node->kind == PLAN_EXPLODE) {
        add_listed(arena, &slots, node->explode.collections);
    }
    return slots;
}

static void add_columns(Arena *arena, ColumnSlots *slots, ColumnList list) {
    LIST_EACH (column, &list) {
        LIST_PUSH(arena, slots, column);
    }
}

ColumnSlots node_input_slots(const Plan *plan, PlanNode *node) {
    Arena *arena = plan->query->arena;
    ColumnSlots slots = {0};
    if (node->kind == PLAN_SORT) {
        LIST_EACH (key, &node->sort.keys) {
            LIST_PUSH(arena, &slots, &key->column);
        }
    } else if (node->kind == PLAN_UNION_ALL) {
        LIST_EACH (sources, &node->union_sources) {
            add_columns(arena, &slots, *sources);
        }
    } else if (node->kind == PLAN_LIMIT) {
        add_columns(arena, &slots, node->limit.partition);
    } else if (node->kind == PLAN_RECURSION) {
        add_columns(arena, &slots, node->recursion.sources[0]);
        add_columns(arena, &slots, node->recursion.sources[1]);
    } else if (node->kind == PLAN_VALIDATE) {
        add_columns(arena, &slots, node->validate.sources);
    } else if (node->kind == PLAN_WRITE) {
        add_columns(arena, &slots, node->write.sources);
    }
    return slots;
}

/* Adds the `id` of each item of a list. */
#define ADD_IDS(arena, slots, list)            \
    LIST_EACH (defined, list) {                \
        LIST_PUSH(arena, slots, &defined->id); \
    }

static void add_window_results(Arena *arena, ColumnSlots *slots, WindowPlan *window) {
    LIST_EACH (frame, &window->frames) {
        ADD_IDS(arena, slots, &frame->calls)
        ADD_IDS(arena, slots, &frame->aggregates)
    }
}

ColumnSlots node_definition_slots(const Plan *plan, PlanNode *node) {
    Arena *arena = plan->query->arena;
    ColumnSlots slots = {0};
    if (node->kind == PLAN_SCAN) {
        ADD_IDS(arena, &slots, &node->scan.columns)
    } else if (node->kind == PLAN_PROJECT) {
        ADD_IDS(arena, &slots, &node->project)
    } else if (node->kind == PLAN_JOIN && node->join.kind == JOIN_MARK) {
        LIST_PUSH(arena, &slots, &node->join.mark);
    } else if (node->kind == PLAN_AGGREGATE) {
        ADD_IDS(arena, &slots, &node->aggregate.keys)
        ADD_IDS(arena, &slots, &node->aggregate.calls)
    } else if (node->kind == PLAN_WINDOW) {
        add_window_results(arena, &slots, &node->window);
    } else if (node->kind == PLAN_EXPLODE) {
        ADD_IDS(arena, &slots, &node->explode.columns)
    } else if (node->kind == PLAN_RECURSION) {
        add_columns(arena, &slots, node->recursion.columns);
    } else if (node->kind == PLAN_WORKING_TABLE) {
        add_columns(arena, &slots, node->working.columns);
    } else if (node->kind == PLAN_UNION_ALL || node->kind == PLAN_SHARED) {
        add_columns(arena, &slots, node->outputs);
    } else if (node->kind == PLAN_VALIDATE) {
        add_columns(arena, &slots, node->validate.results);
    }
    return slots;
}

bool node_passes_child(const PlanNode *node, size_t child) {
    if (node->kind != PLAN_JOIN) {
        return node->kind != PLAN_AGGREGATE && node->kind != PLAN_UNION_ALL &&
               node->kind != PLAN_RECURSION && node->kind != PLAN_VALIDATE;
    }
    switch (node->join.kind) {
    case JOIN_SEMI:
    case JOIN_ANTI:
    case JOIN_MARK:
        return child == 0;
    case JOIN_RIGHT_SEMI:
    case JOIN_RIGHT_ANTI:
        return child == 1;
    default:
        return true;
    }
}

bool node_pads_child(const PlanNode *node, size_t child) {
    if (node->kind != PLAN_JOIN) {
        return false;
    }
    JoinKind kind = node->join.kind;
    return kind == JOIN_FULL ||
           (child == 0 ? kind == JOIN_RIGHT : kind == JOIN_LEFT || kind == JOIN_SINGLE);
}

bool node_ignores_unmatched(const PlanNode *join, size_t child) {
    switch (join->join.kind) {
    case JOIN_INNER:
    case JOIN_SEMI:
    case JOIN_RIGHT_SEMI:
        return true;
    case JOIN_RIGHT:
    case JOIN_RIGHT_ANTI:
        return child == 0;
    case JOIN_FULL:
        return false;
    default:
        return child == 1;
    }
}

void node_add_reads(const Plan *plan, PlanNode *node, ColumnSet *set) {
    ExprSlots exprs = node_expr_slots(plan, node);
    LIST_EACH (slot, &exprs) {
        column_set_add_read(plan, set, **slot);
    }
    ColumnSlots inputs = node_input_slots(plan, node);
    LIST_EACH (slot, &inputs) {
        column_set_add(plan, set, **slot);
    }
}

ColumnSet node_defined_set(const Plan *plan, PlanNode *node) {
    ColumnSet defined = {0};
    ColumnSlots definitions = node_definition_slots(plan, node);
    LIST_EACH (slot, &definitions) {
        column_set_add(plan, &defined, **slot);
    }
    return defined;
}

static void list_columns(const Plan *plan, PlanNode *node, ColumnList *columns) {
    for (size_t child = 0; child < node->children.count; child++) {
        if (node_passes_child(node, child)) {
            list_columns(plan, node->children.items[child], columns);
        }
    }
    ColumnSlots definitions = node_definition_slots(plan, node);
    LIST_EACH (slot, &definitions) {
        LIST_PUSH(plan->query->arena, columns, **slot);
    }
}

ColumnList tree_columns(const Plan *plan, PlanNode *root) {
    ColumnList columns = {0};
    list_columns(plan, root, &columns);
    return columns;
}

ColumnSet tree_column_set(const Plan *plan, PlanNode *root) {
    return column_set_of(plan, tree_columns(plan, root));
}

static void survey(const Plan *plan, PlanNode *node, ColumnSet *read, ColumnSet *defined) {
    LIST_EACH (child, &node->children) {
        survey(plan, *child, read, defined);
    }
    node_add_reads(plan, node, read);
    ColumnSlots definitions = node_definition_slots(plan, node);
    LIST_EACH (slot, &definitions) {
        column_set_add(plan, defined, **slot);
    }
}

ColumnList tree_free_columns(const Plan *plan, PlanNode *root) {
    ColumnSet read = {0};
    ColumnSet defined = {0};
    survey(plan, root, &read, &defined);
    ColumnList free = {0};
    for (size_t word = 0; word < read.word_count; word++) {
        uint64_t bits = read.words[word] & ~(word < defined.word_count ? defined.words[word] : 0);
        for (; bits != 0; bits &= bits - 1) {
            LIST_PUSH(plan->query->arena, &free, (ColumnId)((word * 64) + __builtin_ctzll(bits)));
        }
    }
    return free;
}
