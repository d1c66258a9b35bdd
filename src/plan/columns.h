/* Sets of columns, and which columns a plan gives and reads. Until the optimizer's last step fills
 * in `outputs`, a node gives every column that it can; only unions and readers of shared subplans
 * list theirs from the start, because that is what defines them. */
#pragma once
#include "base/arena.h"
#include "expr/expr.h"
#include "plan/plan.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* All zeros is the empty set. Copies share their words, so add to one copy only. */
typedef struct ColumnSet {
    uint64_t *words;
    size_t word_count;
} ColumnSet;

static inline bool column_set_has(ColumnSet set, ColumnId column) {
    return column / 64 < set.word_count && (set.words[column / 64] >> (column % 64) & 1) != 0;
}

void column_set_add(const Plan *plan, ColumnSet *set, ColumnId column);
void column_set_add_read(const Plan *plan, ColumnSet *set, const Expr *expr);
ColumnSet column_set_of(const Plan *plan, ColumnList columns);
ColumnSet column_set_copy(const Plan *plan, ColumnSet set);
/* Whether it holds every column, or any column, that `expr` reads. */
bool column_set_covers(ColumnSet set, const Expr *expr);
bool column_set_touches(ColumnSet set, const Expr *expr);
/* The members of `columns` that it holds, in their order. */
ColumnList column_set_select(const Plan *plan, ColumnSet set, ColumnList columns);

/* Places in one node, through which it can be read or rewritten whatever its kind. */
typedef LIST(const Expr **) ExprSlots;
typedef LIST(ColumnId *) ColumnSlots;

ExprSlots node_expr_slots(const Plan *plan, PlanNode *node);
/* Where it names a child's column outside any expression, as a sort key does. */
ColumnSlots node_input_slots(const Plan *plan, PlanNode *node);
ColumnSlots node_definition_slots(const Plan *plan, PlanNode *node);
ColumnSet node_defined_set(const Plan *plan, PlanNode *node);
/* Whether that child's columns can be among the node's own. */
bool node_passes_child(const PlanNode *node, size_t child);
/* Whether it can give a row in which that child's columns are NULL for want of a match. */
bool node_pads_child(const PlanNode *node, size_t child);
/* Whether a row of that child of a join that matches nothing has no effect on the result. */
bool node_ignores_unmatched(const PlanNode *join, size_t child);
/* Adds what this one node reads. */
void node_add_reads(const Plan *plan, PlanNode *node, ColumnSet *set);

ColumnList tree_columns(const Plan *plan, PlanNode *root);
ColumnSet tree_column_set(const Plan *plan, PlanNode *root);
/* Columns that it reads and does not define: those of the queries around a subquery. */
ColumnList tree_free_columns(const Plan *plan, PlanNode *root);
