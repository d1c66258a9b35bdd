/* The share of rows that pass a condition: from statistics, or from trying it on a sample. */
#include "base/arena.h"
#include "base/query.h"
#include "base/status.h"
#include "connector/connector.h"
#include "expr/evaluator.h"
#include "expr/expr.h"
#include "kernel/select.h"
#include "plan/columns.h"
#include "plan/optimize/estimate.h"
#include "plan/plan.h"
#include "plan/tree.h"
#include "types/type.h"
#include "types/value.h"
#include "vector/vector.h"

#include <math.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

static const double UNKNOWN_SHARE = 0.25;
static const double UNKNOWN_EQUAL_SHARE = 0.05;
/* A column with no bounds is a sum or a count, and a limit on one tends to pick out a few. */
static const double OUTLIER_SHARE = 0.05;

static double as_number(Type type, Value value) {
    return type_is_float(type) ? value.real : (double)value.integer;
}

double estimate_known_domain(const Plan *plan, const Expr *expr) {
    double domain = 1;
    if (expr->kind == EXPR_COLUMN) {
        domain = plan_column(plan, expr->column)->distinct_count;
    }
    for (size_t index = 0; expr->reads_columns && index < expr->operand_count; index++) {
        double operand = estimate_known_domain(plan, expr->operands[index]);
        domain = domain == 0 || operand == 0 ? 0 : fmax(domain, operand);
    }
    domain = expr->is_volatile ? 0 : domain;
    if (layout_is_integer(type_layout(expr->type)) && expr->reads_columns) {
        ColumnFacts facts = plan_column_facts(plan);
        Bounds bounds = expr_bounds(expr, &facts);
        double span = (double)bounds.high.integer - (double)bounds.low.integer + 1;
        domain = domain > 0 || span > UINT16_MAX ? fmin(domain, fmax(span, 1)) : span;
    }
    return domain;
}

static bool is_range_test(const Expr *test) {
    return test->kind == EXPR_COMPARE && test->operands[1]->kind == EXPR_CONSTANT &&
           test->comparison >= COMPARE_LESS && test->comparison <= COMPARE_GREATER_EQUAL &&
           type_layout(test->operands[0]->type) < LAYOUT_STRING;
}

static bool keeps_lower(const Expr *test) {
    return test->comparison == COMPARE_LESS || test->comparison == COMPARE_LESS_EQUAL;
}

/* Takes the values to be spread evenly between their bounds. */
static double range_share(const Plan *plan, const Expr *test) {
    const Expr *subject = test->operands[0];
    if (subject->kind != EXPR_COLUMN) {
        return UNKNOWN_SHARE;
    }
    if (!plan_column(plan, subject->column)->bounds.has_range) {
        return OUTLIER_SHARE;
    }
    Bounds bounds = plan_column(plan, subject->column)->bounds;
    double step = type_is_float(subject->type) ? 0 : 1;
    double low = as_number(subject->type, bounds.low);
    double span = as_number(subject->type, bounds.high) - low + step;
    bool cuts_above = test->comparison == COMPARE_LESS_EQUAL || test->comparison == COMPARE_GREATER;
    double cut = as_number(subject->type, test->operands[1]->value) + (cuts_above ? step : 0);
    double below = fmin(fmax((cut - low) / span, 0), 1);
    return keeps_lower(test) ? below : 1 - below;
}

static double equal_share(const Plan *plan, const Expr *test) {
    double domain = fmax(estimate_known_domain(plan, test->operands[0]),
                         estimate_known_domain(plan, test->operands[1]));
    return domain > 1 ? 1 / domain : UNKNOWN_EQUAL_SHARE;
}

static double share_of(const Plan *plan, const Expr *test) {
    double rejected = 1;
    switch (test->kind) {
    case EXPR_AND:
        return estimate_selectivity(
            plan, (ExprList){.items = (const Expr **)test->operands, .count = test->operand_count});
    case EXPR_OR:
        for (size_t index = 0; index < test->operand_count; index++) {
            rejected *= 1 - share_of(plan, test->operands[index]);
        }
        return 1 - rejected;
    case EXPR_NOT:
        return 1 - share_of(plan, test->operands[0]);
    case EXPR_IN:
        return fmin(1, (double)(test->operand_count - 1) * equal_share(plan, test));
    case EXPR_IS_NULL:
        return UNKNOWN_EQUAL_SHARE;
    case EXPR_COMPARE:
        if (test->comparison == COMPARE_NOT_EQUAL) {
            return 1 - equal_share(plan, test);
        }
        if (test->comparison == COMPARE_EQUAL || test->comparison == COMPARE_NULL_SAFE_EQUAL) {
            return equal_share(plan, test);
        }
        return is_range_test(test) ? range_share(plan, test) : UNKNOWN_SHARE;
    default:
        return UNKNOWN_SHARE;
    }
}

double estimate_selectivity(const Plan *plan, ExprList conjuncts) {
    double share = 1;
    for (size_t index = 0; index < conjuncts.count; index++) {
        const Expr *test = conjuncts.items[index];
        const Expr *previous = index > 0 ? conjuncts.items[index - 1] : test;
        double own = share_of(plan, test);
        /* The two ends of a range are not independent: what either rejects, the other keeps. */
        if (is_range_test(test) && is_range_test(previous) &&
            keeps_lower(test) != keeps_lower(previous) &&
            expr_equal(test->operands[0], previous->operands[0])) {
            double other = share_of(plan, previous);
            own = own + other > 1 ? (own + other - 1) / other : own;
        }
        share *= own;
    }
    return share;
}

/* Any failure, such as that of a filter on a row which another would have removed, means only that
 * there is no better estimate. */
MUST_CHECK static Status try_on_sample(const Plan *plan, const ScanPlan *scan, double *share) {
    Query *query = plan->query;
    const Expr *condition;
    TRY(expr_logic(query, EXPR_AND, scan->filters.items, scan->filters.count, &condition));
    ColumnSet read = {0};
    column_set_add_read(plan, &read, condition);
    ColumnList inputs = {0};
    Vector *vectors = ARENA_ARRAY(query->arena, Vector, scan->columns.count);
    Batch batch = {.columns = vectors};
    LIST_EACH (column, &scan->columns) {
        if (column_set_has(read, column->id)) {
            TRY(scan->relation->connector->sample(query, scan->relation, column->position,
                                                  &vectors[batch.column_count++],
                                                  &batch.row_count));
            LIST_PUSH(query->arena, &inputs, column->id);
        }
    }
    if (batch.row_count == 0) {
        return OK;
    }
    uint32_t selection[BATCH_ROWS + SELECTION_SLACK];
    size_t passed = 0;
    Evaluator *evaluator;
    TRY(evaluator_open(query, &condition, 1, &inputs, &evaluator));
    Status status = evaluator_select(evaluator, &batch, selection, &passed);
    evaluator_close(evaluator);
    TRY(status);
    double one_row = 1 / (double)batch.row_count;
    /* A handful of hits says only that the share is small. */
    *share = passed > 4 || (double)batch.row_count >= scan->relation->row_count
                 ? (double)passed * one_row
                 : fmin(fmax(*share, (double)passed * one_row / 2), ((double)passed + 1) * one_row);
    return OK;
}

void estimate_scan(Plan *plan, PlanNode *node, bool samples) {
    const ScanPlan *scan = &node->scan;
    const Relation *relation = scan->relation;
    LIST_EACH (column, &scan->columns) {
        plan_column(plan, column->id)->distinct_count =
            column->statistics != NULL
                ? fmin(column->statistics->distinct_count, relation->row_count)
                : 0;
    }
    double share = estimate_selectivity(plan, scan->filters);
    double sampled = share;
    if (samples && scan->filters.count > 0 && relation->connector->sample != NULL &&
        try_on_sample(plan, scan, &sampled) == OK) {
        share = sampled;
    }
    node->estimated_rows = relation->row_count * share;
    ExprList *column_filters = ARENA_ARRAY(plan->query->arena, ExprList, scan->columns.count);
    LIST_EACH (filter, &scan->filters) {
        const Expr *read = (*filter)->sole_column;
        size_t index = read == NULL ? NOT_LISTED
                                    : column_search(scan->columns.items, scan->columns.count,
                                                    sizeof(ScanColumn), read->column);
        if (index != NOT_LISTED) {
            LIST_PUSH(plan->query->arena, &column_filters[index], *filter);
        }
    }
    LIST_EACH (column, &scan->columns) {
        ExprList own = column_filters[column - scan->columns.items];
        double *domain = &plan_column(plan, column->id)->distinct_count;
        *domain = *domain == 0 ? 0 : fmax(1, *domain * estimate_selectivity(plan, own));
    }
}
