/* Substituting columns, and copying and sharing subtrees. */
#include "base/arena.h"
#include "base/query.h"
#include "base/status.h"
#include "expr/expr.h"
#include "plan/columns.h"
#include "plan/plan.h"
#include "plan/tree.h"

#include <stddef.h>

const Expr *substitution_find(AssignmentList substitution, ColumnId column) {
    size_t index =
        column_search(substitution.items, substitution.count, sizeof(Assignment), column);
    return index != NOT_LISTED ? substitution.items[index].expr : NULL;
}

AssignmentList substitution_between(const Plan *plan, ColumnList from, ColumnList to) {
    AssignmentList substitution = {0};
    for (size_t index = 0; index < from.count; index++) {
        LIST_PUSH(plan->query->arena, &substitution,
                  {from.items[index], plan_read(plan, to.items[index])});
    }
    return substitution;
}

/* A volatile node that an expression uses twice, as BETWEEN does, is drawn once. So it must stay
 * one node, and `done` remembers what became of each. */
MUST_CHECK static Status substitute_once(const Plan *plan, AssignmentList substitution,
                                         ExprList *done, const Expr **expr) {
    const Expr *original = *expr;
    if (original->sole_column != NULL) {
        const Expr *replacement = substitution_find(substitution, original->sole_column->column);
        if (replacement == NULL || original->kind == EXPR_COLUMN) {
            *expr = replacement == NULL ? original : replacement;
            return OK;
        }
    }
    if (!original->reads_columns) {
        return OK;
    }
    for (size_t index = 0; original->is_volatile && index < done->count; index += 2) {
        if (done->items[index] == original) {
            *expr = done->items[index + 1];
            return OK;
        }
    }
    TRY(query_check(plan->query));
    Arena *arena = plan->query->arena;
    const Expr **operands = ARENA_ARRAY(arena, const Expr *, original->operand_count);
    for (size_t index = 0; index < original->operand_count; index++) {
        operands[index] = original->operands[index];
        TRY(substitute_once(plan, substitution, done, &operands[index]));
    }
    TRY(expr_with_operands(plan->query, original, operands, expr));
    if (original->is_volatile) {
        LIST_PUSH(arena, done, original);
        LIST_PUSH(arena, done, *expr);
    }
    return OK;
}

Status substitute(const Plan *plan, AssignmentList substitution, const Expr **expr) {
    return substitution.count == 0 ? OK : substitute_once(plan, substitution, &(ExprList){0}, expr);
}

static void rename_column(AssignmentList substitution, ColumnId *column) {
    const Expr *replacement = substitution_find(substitution, *column);
    if (replacement != NULL && replacement->kind == EXPR_COLUMN) {
        *column = replacement->column;
    }
}

Status node_substitute(const Plan *plan, AssignmentList substitution, PlanNode *node) {
    if (substitution.count == 0) {
        return OK;
    }
    ExprSlots exprs = node_expr_slots(plan, node);
    LIST_EACH (slot, &exprs) {
        TRY(substitute(plan, substitution, *slot));
    }
    ColumnSlots inputs = node_input_slots(plan, node);
    LIST_EACH (slot, &inputs) {
        rename_column(substitution, *slot);
    }
    return OK;
}

Status tree_substitute(const Plan *plan, AssignmentList substitution, PlanNode *root) {
    LIST_EACH (child, &root->children) {
        TRY(tree_substitute(plan, substitution, *child));
    }
    return node_substitute(plan, substitution, root);
}

/* Gives a list items of its own. */
#define DETACH(arena, list)          \
    ((list).capacity = (list).count, \
     (list).items =                  \
         arena_extend(arena, (list).items, (list).count, (list).count, sizeof *(list).items))

static void detach_window(Arena *arena, WindowPlan *window) {
    DETACH(arena, window->partition);
    DETACH(arena, window->order);
    DETACH(arena, window->frames);
    LIST_EACH (frame, &window->frames) {
        DETACH(arena, frame->calls);
        DETACH(arena, frame->aggregates);
    }
}

static void detach_lists(Arena *arena, PlanNode *node) {
    DETACH(arena, node->children);
    DETACH(arena, node->outputs);
    switch (node->kind) {
    case PLAN_SCAN:
        DETACH(arena, node->scan.columns);
        DETACH(arena, node->scan.filters);
        break;
    case PLAN_FILTER:
        DETACH(arena, node->filter);
        break;
    case PLAN_PROJECT:
        DETACH(arena, node->project);
        break;
    case PLAN_JOIN:
        DETACH(arena, node->join.keys);
        DETACH(arena, node->join.conditions);
        break;
    case PLAN_AGGREGATE:
        DETACH(arena, node->aggregate.keys);
        DETACH(arena, node->aggregate.calls);
        LIST_EACH (call, &node->aggregate.calls) {
            DETACH(arena, call->distinct_with);
        }
        break;
    case PLAN_WINDOW:
        detach_window(arena, &node->window);
        break;
    case PLAN_EXPLODE:
        DETACH(arena, node->explode.collections);
        DETACH(arena, node->explode.columns);
        break;
    case PLAN_RECURSION:
        DETACH(arena, node->recursion.columns);
        DETACH(arena, node->recursion.sources[0]);
        DETACH(arena, node->recursion.sources[1]);
        break;
    case PLAN_WORKING_TABLE:
        DETACH(arena, node->working.columns);
        break;
    case PLAN_SORT:
        DETACH(arena, node->sort.keys);
        break;
    case PLAN_LIMIT:
        DETACH(arena, node->limit.partition);
        break;
    case PLAN_UNION_ALL:
        DETACH(arena, node->union_sources);
        LIST_EACH (sources, &node->union_sources) {
            DETACH(arena, *sources);
        }
        break;
    case PLAN_SHARED:
        DETACH(arena, node->shared.sources);
        break;
    case PLAN_VALIDATE:
    case PLAN_WRITE:
        UNREACHABLE();
    }
}

MUST_CHECK static Status copy_node(Plan *plan, AssignmentList *renames, PlanNode **node) {
    TRY(query_check(plan->query));
    Arena *arena = plan->query->arena;
    PlanNode *copy = arena_copy(arena, *node, sizeof *copy);
    *node = copy;
    detach_lists(arena, copy);
    LIST_EACH (child, &copy->children) {
        TRY(copy_node(plan, renames, child));
    }
    ColumnSlots definitions = node_definition_slots(plan, copy);
    LIST_EACH (slot, &definitions) {
        ColumnId twin = plan_twin_column(plan, **slot);
        LIST_PUSH(arena, renames, {**slot, plan_read(plan, twin)});
        **slot = twin;
    }
    return node_substitute(plan, *renames, copy);
}

Status tree_copy(Plan *plan, PlanNode *root, ColumnList *columns, PlanNode **out) {
    AssignmentList renames = {0};
    *out = root;
    TRY(copy_node(plan, &renames, out));
    DETACH(plan->query->arena, *columns);
    LIST_EACH (column, columns) {
        rename_column(renames, column);
    }
    return OK;
}

Status tree_share(Plan *plan, PlanNode **node) {
    if ((*node)->kind == PLAN_SHARED) {
        return OK;
    }
    SharedSubplan *subplan = ARENA_NEW(plan->query->arena, SharedSubplan);
    ColumnList outputs = tree_columns(plan, *node);
    ColumnList sources = outputs;
    TRY(tree_copy(plan, *node, &sources, &subplan->root));
    *node = tree_reader(plan, subplan, sources, outputs);
    return OK;
}

Status tree_read(Plan *plan, SharedSubplan *subplan, ColumnList *columns, PlanNode **out) {
    if (tree_free_columns(plan, subplan->root).count > 0) {
        /* Its rows depend on an outer query's, so there is no one result to share. */
        return tree_copy(plan, subplan->root, columns, out);
    }
    ColumnList sources = *columns;
    DETACH(plan->query->arena, sources);
    DETACH(plan->query->arena, *columns);
    LIST_EACH (column, columns) {
        *column = plan_twin_column(plan, *column);
    }
    ColumnList outputs = *columns;
    DETACH(plan->query->arena, outputs);
    *out = tree_reader(plan, subplan, sources, outputs);
    return OK;
}
