/* Guesses at the sizes of results. A column's `distinct_count` is the size of the domain that its
 * values are drawn from: a filter on the column itself shrinks that, and any other only draws fewer
 * values. So joins are estimated as if filters and keys were independent. */
#pragma once
#include "expr/expr.h"
#include "plan/plan.h"

#include <stdbool.h>

/* Keeps products of many sizes finite. */
#define ESTIMATED_ROWS_MAX 1e30
/* Of putting a row into a hash table, where a probe costs one. */
#define BUILD_COST 4.0

/* Sets the node's estimated rows, and the distinct counts of its columns, from its children's.
 * With `samples`, a scan tries its filters on a sample. */
void estimate_node(Plan *plan, PlanNode *node, bool samples);
/* The share of rows that pass. */
double estimate_selectivity(const Plan *plan, ExprList conjuncts);
void estimate_scan(Plan *plan, PlanNode *node, bool samples);
/* Zero if it is unknown. */
double estimate_known_domain(const Plan *plan, const Expr *expr);
/* Of an expression over `node`, which is taken to be unique there if nothing is known. */
double estimate_domain(const Plan *plan, const Expr *expr, const PlanNode *node);
/* For a key that is joined to `other`. A calendar spans centuries and its facts a few years, and a
 * filter on it asks about those years. So if the rows that are left of the key's table might fit in
 * the range that the two have in common, that becomes its domain. */
void estimate_confine(const Plan *plan, const Expr *key, double rows, const Expr *other);
/* Its rows, were it not filtered. */
double estimate_base_rows(const PlanNode *node);
/* The distinct combinations of `keys` in the node's rows. */
double estimate_groups(const Plan *plan, PlanNode *node, ExprList keys);
/* Whether the executor can filter a scan by the built values of this key. */
bool estimate_takes_filter(const Expr *key);
/* Rows that a join of no RIGHT kind gives for each row of its left child. */
double estimate_fanout(const Plan *plan, PlanNode *join);
