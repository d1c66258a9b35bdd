/* Constructors of nodes, aggregate calls and conjuncts. */
#include "plan/tree.h"

#include "base/arena.h"
#include "base/hash.h"
#include "base/list_search.h"
#include "base/query.h"
#include "base/status.h"
#include "base/text.h"
#include "catalog/schema.h"
#include "connector/builtin.h"
#include "connector/connector.h"
#include "expr/expr.h"
#include "function/aggregate.h"
#include "plan/columns.h"
#include "plan/plan.h"
#include "types/type.h"
#include "types/value.h"

#include <math.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum {
    /* A batch passes through a pipeline by nested calls, with some 10 KB of stack for a join. */
    PLAN_HEIGHT_MAX = 500,
    /* Spotting repeats takes quadratic time, and saves little in a longer list. */
    COMPARED_CONJUNCTS_MAX = 256,
};

const Expr *plan_read(const Plan *plan, ColumnId column) {
    return expr_column(plan->query, column, plan_column(plan, column)->type);
}

ColumnId plan_twin_column(Plan *plan, ColumnId column) {
    PlanColumn original = *plan_column(plan, column);
    ColumnId twin = plan_add_column(plan, original.name, original.type);
    plan_column(plan, twin)->distinct_count = original.distinct_count;
    return twin;
}

/* A column with no name of its own is shown as its expression, if that is short. */
static const char *name_after(const Plan *plan, const Expr *expr) {
    enum {
        SHOWN_NODES_MAX = 16,
        SHOWN_BYTES_MAX = 80,
    };
    if (expr->kind == EXPR_COLUMN) {
        return plan_column(plan, expr->column)->name;
    }
    Text text = {.arena = plan->query->arena};
    ColumnFacts facts = plan_column_facts(plan);
    if (expr->node_count <= SHOWN_NODES_MAX) {
        expr_format(expr, &facts, &text);
    }
    if (text.length == 0 || text.length > SHOWN_BYTES_MAX) {
        return arena_printf(text.arena, "#%zu", plan->columns.count);
    }
    return text_string(&text);
}

static uint64_t hash_assignment(const void *assignment) {
    return ((const Assignment *)assignment)->expr->hash;
}

const Assignment *plan_find_assignment(const Plan *plan, AssignmentList list, const Expr *expr) {
    ListSearch search = LIST_SEARCH(plan->indexes, &list, hash_assignment, expr->hash);
    SEARCH_EACH (Assignment, assignment, &search) {
        if (expr_equal(assignment->expr, expr)) {
            return assignment;
        }
    }
    return NULL;
}

ColumnId plan_assign(Plan *plan, AssignmentList *list, const Expr *expr) {
    const Assignment *known = plan_find_assignment(plan, *list, expr);
    if (known != NULL) {
        return known->id;
    }
    ColumnId id = plan_add_column(plan, name_after(plan, expr), expr->type);
    LIST_PUSH(plan->query->arena, list, {id, expr});
    return id;
}

ColumnId plan_compute(Plan *plan, AssignmentList *list, const Expr *expr) {
    return expr->kind == EXPR_COLUMN ? expr->column : plan_assign(plan, list, expr);
}

MUST_CHECK static Status bind_call(Plan *plan, const char *name, ExprList arguments,
                                   bool is_ordered, AggregateCall *out) {
    *out = (AggregateCall){0};
    Type *types = ARENA_ARRAY(plan->query->arena, Type, arguments.count);
    for (size_t index = 0; index < arguments.count; index++) {
        types[index] = arguments.items[index]->type;
    }
    TRY((is_ordered ? aggregate_bind_ordered : aggregate_bind)(plan->query, name, types,
                                                               arguments.count, &out->signature));
    for (size_t index = 0; index < arguments.count; index++) {
        TRY(expr_cast(plan->query, arguments.items[index], out->signature.arguments[index],
                      &out->arguments[index]));
    }
    return OK;
}

Status call_bind(Plan *plan, const char *name, ExprList arguments, AggregateCall *out) {
    return bind_call(plan, name, arguments, false, out);
}

Status call_bind_ordered(Plan *plan, const char *name, ExprList arguments, AggregateCall *out) {
    return bind_call(plan, name, arguments, true, out);
}

Status call_make(Plan *plan, const char *name, const Expr *argument, AggregateCall *out) {
    return call_bind(plan, name, (ExprList){.items = &argument, .count = argument != NULL}, out);
}

static bool same_exprs(const Expr *const *left, const Expr *const *right, size_t count) {
    for (size_t index = 0; index < count; index++) {
        if (!expr_equal(left[index], right[index])) {
            return false;
        }
    }
    return true;
}

static bool same_call(const AggregateCall *left, const AggregateCall *right) {
    return left->signature.function == right->signature.function &&
           left->signature.argument_count == right->signature.argument_count &&
           left->signature.is_ordered == right->signature.is_ordered &&
           left->is_distinct == right->is_distinct &&
           left->distinct_with.count == right->distinct_with.count &&
           same_exprs(left->arguments, right->arguments, left->signature.argument_count) &&
           same_exprs(left->distinct_with.items, right->distinct_with.items,
                      left->distinct_with.count);
}

static uint64_t hash_call(const void *item) {
    const AggregateCall *call = item;
    uint64_t hash = 0;
    for (size_t index = 0; index < call->signature.argument_count; index++) {
        hash = hash_combine(hash, call->arguments[index]->hash);
    }
    return hash;
}

const Expr *call_add(Plan *plan, AggregateCallList *calls, AggregateCall call) {
    ListSearch search = LIST_SEARCH(plan->indexes, calls, hash_call, hash_call(&call));
    SEARCH_EACH (AggregateCall, known, &search) {
        if (same_call(known, &call)) {
            return plan_read(plan, known->id);
        }
    }
    Arena *arena = plan->query->arena;
    const char *argument =
        call.signature.argument_count == 0 ? "*" : name_after(plan, call.arguments[0]);
    const char *name = arena_printf(arena, "%s(%s%s)", call.signature.name,
                                    call.is_distinct ? "DISTINCT " : "", argument);
    call.id = plan_add_column(plan, name, call.signature.result);
    LIST_PUSH(arena, calls, call);
    return plan_read(plan, call.id);
}

Status call_apply(Plan *plan, AggregateCallList *calls, const char *name, const Expr *argument,
                  const Expr **out) {
    AggregateCall call;
    TRY(call_make(plan, name, argument, &call));
    *out = call_add(plan, calls, call);
    return OK;
}

PlanNode *tree_node(const Plan *plan, PlanKind kind, PlanNode *child) {
    PlanNode *node = ARENA_NEW(plan->query->arena, PlanNode);
    node->kind = kind;
    if (child != NULL) {
        tree_add_child(plan, node, child);
        node->estimated_rows = child->estimated_rows;
    }
    return node;
}

void tree_add_child(const Plan *plan, PlanNode *node, PlanNode *child) {
    LIST_PUSH(plan->query->arena, &node->children, child);
    node->height = GREATER(node->height, child->height + 1);
}

PlanNode *tree_scan(Plan *plan, const Relation *relation) {
    PlanNode *node = tree_node(plan, PLAN_SCAN, NULL);
    node->scan.relation = relation;
    for (size_t position = 0; position < relation->column_count; position++) {
        const ColumnDef *column = &relation->columns[position];
        ColumnId id = plan_add_column(plan, column->name, column->type);
        LIST_PUSH(plan->query->arena, &node->scan.columns, {.id = id, .position = position});
    }
    return node;
}

PlanNode *tree_values(const Plan *plan, ColumnList columns, const Value *values, size_t row_count) {
    Arena *arena = plan->query->arena;
    PlanNode *node = tree_node(plan, PLAN_SCAN, NULL);
    ColumnDef *definitions = ARENA_ARRAY(arena, ColumnDef, columns.count);
    for (size_t position = 0; position < columns.count; position++) {
        ColumnId id = columns.items[position];
        ColumnDef *definition = &definitions[position];
        definition->name = plan_column(plan, id)->name;
        definition->type = plan_column(plan, id)->type;
        for (size_t row = 0; row < row_count; row++) {
            definition->is_nullable |= values[(row * columns.count) + position].is_null;
        }
        LIST_PUSH(arena, &node->scan.columns, {.id = id, .position = position});
    }
    node->scan.relation =
        relation_of_values(plan->query, "values", definitions, columns.count, values, row_count);
    return node;
}

PlanNode *tree_one_row(const Plan *plan) {
    return tree_values(plan, (ColumnList){0}, NULL, 1);
}

PlanNode *tree_filter(const Plan *plan, PlanNode *child, ExprList conjuncts) {
    if (conjuncts.count == 0) {
        return child;
    }
    PlanNode *node = tree_node(plan, PLAN_FILTER, child);
    node->filter = conjuncts;
    return node;
}

PlanNode *tree_project(const Plan *plan, PlanNode *child, AssignmentList assignments) {
    if (assignments.count == 0) {
        return child;
    }
    PlanNode *node = tree_node(plan, PLAN_PROJECT, child);
    node->project = assignments;
    return node;
}

PlanNode *tree_join(const Plan *plan, JoinKind kind, PlanNode *left, PlanNode *right,
                    ExprList conditions) {
    PlanNode *node = tree_node(plan, PLAN_JOIN, left);
    tree_add_child(plan, node, right);
    node->join.kind = kind;
    node->join.conditions = conditions;
    return node;
}

PlanNode *tree_limit(const Plan *plan, PlanNode *child, uint64_t offset, uint64_t count) {
    if (offset == 0 && count == NO_LIMIT) {
        return child;
    }
    PlanNode *node = tree_node(plan, PLAN_LIMIT, child);
    node->limit.offset = offset;
    node->limit.count = count;
    return node;
}

PlanNode *tree_distinct(Plan *plan, PlanNode *child, ColumnList *columns) {
    PlanNode *node = tree_node(plan, PLAN_AGGREGATE, child);
    ColumnList keys = {0};
    LIST_EACH (column, columns) {
        ColumnId key = plan_assign(plan, &node->aggregate.keys, plan_read(plan, *column));
        LIST_PUSH(plan->query->arena, &keys, key);
    }
    *columns = keys;
    return node;
}

PlanNode *tree_reader(const Plan *plan, SharedSubplan *subplan, ColumnList sources,
                      ColumnList outputs) {
    PlanNode *node = tree_node(plan, PLAN_SHARED, NULL);
    node->shared = (SharedPlan){subplan, sources};
    node->outputs = outputs;
    node->height = subplan->root->height + 1;
    node->estimated_rows = subplan->root->estimated_rows;
    return node;
}

void tree_flip_join(PlanNode *join) {
    static const JoinKind mirrors[] = {
        [JOIN_INNER] = JOIN_INNER,     [JOIN_FULL] = JOIN_FULL,       [JOIN_LEFT] = JOIN_RIGHT,
        [JOIN_RIGHT] = JOIN_LEFT,      [JOIN_SEMI] = JOIN_RIGHT_SEMI, [JOIN_RIGHT_SEMI] = JOIN_SEMI,
        [JOIN_ANTI] = JOIN_RIGHT_ANTI, [JOIN_RIGHT_ANTI] = JOIN_ANTI,
    };
    ASSERT(join->join.kind < COUNT_OF(mirrors) && join->join.keys.count == 0);
    PlanNode *left = join->children.items[0];
    join->children.items[0] = join->children.items[1];
    join->children.items[1] = left;
    join->join.kind = mirrors[join->join.kind];
}

Status tree_check_height(const Plan *plan, const PlanNode *root) {
    if (root->height > PLAN_HEIGHT_MAX) {
        return fail(ER_STACK_OVERRUN,
                    "The statement is too complex: its plan is over %d steps deep",
                    PLAN_HEIGHT_MAX);
    }
    return query_check(plan->query);
}

bool tree_is_one_row(const PlanNode *root) {
    switch (root->kind) {
    case PLAN_SCAN:
        return root->scan.relation->row_count_is_exact && root->scan.relation->row_count == 1 &&
               root->scan.filters.count == 0;
    case PLAN_AGGREGATE:
        return root->aggregate.keys.count == 0;
    case PLAN_PROJECT:
        return tree_is_one_row(root->children.items[0]);
    case PLAN_SHARED:
        return tree_is_one_row(root->shared.subplan->root);
    default:
        return false;
    }
}

double tree_most_rows(const PlanNode *root) {
    switch (root->kind) {
    case PLAN_SCAN:
        return root->scan.relation->row_count_is_exact ? root->scan.relation->row_count : INFINITY;
    case PLAN_SHARED:
    case PLAN_EXPLODE:
    case PLAN_RECURSION:
    case PLAN_WORKING_TABLE:
        return INFINITY;
    default:
        break;
    }
    double count = 1;
    LIST_EACH (child, &root->children) {
        double child_count = tree_most_rows(*child);
        count = root->kind == PLAN_JOIN ? count * (child_count + 1) : count + child_count;
    }
    return count;
}

bool tree_is_volatile(const Plan *plan, PlanNode *root) {
    ExprSlots slots = node_expr_slots(plan, root);
    LIST_EACH (slot, &slots) {
        if ((**slot)->is_volatile) {
            return true;
        }
    }
    LIST_EACH (child, &root->children) {
        if (tree_is_volatile(plan, *child)) {
            return true;
        }
    }
    return false;
}

bool conjuncts_have(ExprList conjuncts, const Expr *conjunct) {
    LIST_EACH (known, &conjuncts) {
        if (expr_equal(*known, conjunct)) {
            return true;
        }
    }
    return false;
}

void conjuncts_add(const Plan *plan, ExprList *conjuncts, const Expr *condition) {
    if (condition->kind == EXPR_AND) {
        for (size_t index = 0; index < condition->operand_count; index++) {
            conjuncts_add(plan, conjuncts, condition->operands[index]);
        }
        return;
    }
    bool is_true = condition->kind == EXPR_CONSTANT && !condition->value.is_null &&
                   condition->value.integer != 0;
    bool is_repeat =
        conjuncts->count <= COMPARED_CONJUNCTS_MAX && conjuncts_have(*conjuncts, condition);
    if (!is_true && !is_repeat) {
        LIST_PUSH(plan->query->arena, conjuncts, condition);
    }
}

Status conjuncts_add_comparison(const Plan *plan, ExprList *conjuncts, Comparison comparison,
                                const Expr *left, const Expr *right) {
    const Expr *test;
    TRY(expr_compare(plan->query, comparison, left, right, &test));
    conjuncts_add(plan, conjuncts, test);
    return OK;
}

Status conjuncts_match_columns(const Plan *plan, ExprList *conjuncts, ColumnList left,
                               ColumnList right) {
    for (size_t index = 0; index < left.count; index++) {
        TRY(conjuncts_add_comparison(plan, conjuncts, COMPARE_NULL_SAFE_EQUAL,
                                     plan_read(plan, left.items[index]),
                                     plan_read(plan, right.items[index])));
    }
    return OK;
}

bool window_holds_fixed(const WindowPlan *window, const Expr *expr) {
    if (expr->is_volatile || expr->kind == EXPR_COLUMN) {
        return !expr->is_volatile && conjuncts_have(window->partition, expr);
    }
    if (conjuncts_have(window->partition, expr)) {
        return true;
    }
    for (size_t index = 0; expr->reads_columns && index < expr->operand_count; index++) {
        if (!window_holds_fixed(window, expr->operands[index])) {
            return false;
        }
    }
    return true;
}

bool conjunct_as_key(const Expr *conjunct, ColumnSet side, JoinKey *out) {
    if (conjunct->kind != EXPR_COMPARE || conjunct->is_volatile ||
        (conjunct->comparison != COMPARE_EQUAL &&
         conjunct->comparison != COMPARE_NULL_SAFE_EQUAL)) {
        return false;
    }
    for (size_t first = 0; first < 2; first++) {
        const Expr *inside = conjunct->operands[first];
        const Expr *outside = conjunct->operands[1 - first];
        if (inside->reads_columns && outside->reads_columns && column_set_covers(side, inside) &&
            !column_set_touches(side, outside)) {
            *out = (JoinKey){inside, outside, conjunct->comparison == COMPARE_NULL_SAFE_EQUAL};
            return true;
        }
    }
    return false;
}
