/* Building and rewriting plan trees: what the binder and the optimizer have in common. Until the
 * optimizer's last steps, joins have conditions but no keys, and are of no RIGHT kind. */
#pragma once
#include "base/status.h"
#include "connector/connector.h"
#include "expr/expr.h"
#include "plan/columns.h"
#include "plan/plan.h"
#include "types/value.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

static inline PlanColumn *plan_column(const Plan *plan, ColumnId column) {
    return &plan->columns.items[column];
}

const Expr *plan_read(const Plan *plan, ColumnId column);
/* A new column of the same name and type. */
ColumnId plan_twin_column(Plan *plan, ColumnId column);
/* Adds a column with that value to `list`, unless it has one. */
ColumnId plan_assign(Plan *plan, AssignmentList *list, const Expr *expr);
/* The first that computes `expr`, or NULL. */
const Assignment *plan_find_assignment(const Plan *plan, AssignmentList list, const Expr *expr);
/* The same, but a bare column stands for itself. */
ColumnId plan_compute(Plan *plan, AssignmentList *list, const Expr *expr);

/* Binds `name` and casts the arguments. The call gets no id. */
MUST_CHECK Status call_bind(Plan *plan, const char *name, ExprList arguments, AggregateCall *out);
/* The same, where the last argument is from expr_order_key(). */
MUST_CHECK Status call_bind_ordered(Plan *plan, const char *name, ExprList arguments,
                                    AggregateCall *out);
/* The same for one argument, which is NULL for count(*). */
MUST_CHECK Status call_make(Plan *plan, const char *name, const Expr *argument, AggregateCall *out);
/* Adds the call to `calls`, with a new id, unless it has its equal. Reads the result. */
const Expr *call_add(Plan *plan, AggregateCallList *calls, AggregateCall call);
/* call_make(), then call_add(). */
MUST_CHECK Status call_apply(Plan *plan, AggregateCallList *calls, const char *name,
                             const Expr *argument, const Expr **out);

/* Constructors. Those that would add nothing return `child`. */

PlanNode *tree_node(const Plan *plan, PlanKind kind, PlanNode *child);
void tree_add_child(const Plan *plan, PlanNode *node, PlanNode *child);
PlanNode *tree_scan(Plan *plan, const Relation *relation);
/* Gives these very columns, from rows of constants. */
PlanNode *tree_values(const Plan *plan, ColumnList columns, const Value *values, size_t row_count);
PlanNode *tree_one_row(const Plan *plan);
PlanNode *tree_filter(const Plan *plan, PlanNode *child, ExprList conjuncts);
PlanNode *tree_project(const Plan *plan, PlanNode *child, AssignmentList assignments);
PlanNode *tree_join(const Plan *plan, JoinKind kind, PlanNode *left, PlanNode *right,
                    ExprList conditions);
PlanNode *tree_limit(const Plan *plan, PlanNode *child, uint64_t offset, uint64_t count);
/* The distinct values of `columns`, which it changes to the columns that hold them. */
PlanNode *tree_distinct(Plan *plan, PlanNode *child, ColumnList *columns);
/* A reader that gives `sources`, which are columns of the subplan, as `outputs`. */
PlanNode *tree_reader(const Plan *plan, SharedSubplan *subplan, ColumnList sources,
                      ColumnList outputs);

/* Exchanges a join's children, and mirrors its kind. Not for MARK or SINGLE. */
void tree_flip_join(PlanNode *join);

/* Fails if the plan has grown too tall for those that recurse over it. */
MUST_CHECK Status tree_check_height(const Plan *plan, const PlanNode *root);
/* Whether it certainly gives exactly one row. */
bool tree_is_one_row(const PlanNode *root);
/* No more rows than this can come from it. May be infinite. */
double tree_most_rows(const PlanNode *root);
bool tree_is_volatile(const Plan *plan, PlanNode *root);

/* Adds the conjuncts of a BOOLEAN to a list, but for TRUE and, as a rule, those that it has. */
void conjuncts_add(const Plan *plan, ExprList *conjuncts, const Expr *condition);
bool conjuncts_have(ExprList conjuncts, const Expr *conjunct);
MUST_CHECK Status conjuncts_add_comparison(const Plan *plan, ExprList *conjuncts,
                                           Comparison comparison, const Expr *left,
                                           const Expr *right);
/* Adds a <=> for each pair. */
MUST_CHECK Status conjuncts_match_columns(const Plan *plan, ExprList *conjuncts, ColumnList left,
                                          ColumnList right);
/* Whether rows that agree on the window's partition keys agree on `expr`. */
bool window_holds_fixed(const WindowPlan *window, const Expr *expr);
/* Whether `conjunct` is = or <=> between something that reads only columns of `side` and something
 * that reads only others. The former becomes the key's left. */
bool conjunct_as_key(const Expr *conjunct, ColumnSet side, JoinKey *out);

/* Rewriting. A substitution puts expressions of the same types in the place of columns. */

/* NULL if it has none for that column. */
const Expr *substitution_find(AssignmentList substitution, ColumnId column);
AssignmentList substitution_between(const Plan *plan, ColumnList from, ColumnList to);
MUST_CHECK Status substitute(const Plan *plan, AssignmentList substitution, const Expr **expr);
/* In one node. Its input slots change only where the replacement is a bare column. */
MUST_CHECK Status node_substitute(const Plan *plan, AssignmentList substitution, PlanNode *node);
MUST_CHECK Status tree_substitute(const Plan *plan, AssignmentList substitution, PlanNode *root);
/* A copy that defines new columns. Changes `columns`, which are the original's, to the copy's. */
MUST_CHECK Status tree_copy(Plan *plan, PlanNode *root, ColumnList *columns, PlanNode **out);
/* Makes `*node`, which has no free columns, a reader of a subplan that does what it did. */
MUST_CHECK Status tree_share(Plan *plan, PlanNode **node);
/* One more use of a subplan, which may have free columns. Changes `columns`, which are the
 * subplan's, to those of `*out`. */
MUST_CHECK Status tree_read(Plan *plan, SharedSubplan *subplan, ColumnList *columns,
                            PlanNode **out);
