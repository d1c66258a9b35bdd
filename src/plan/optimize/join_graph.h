/* A run of joins, taken apart so that they can be put in any order.
 *
 * Inner joins commute freely. The right child of a LEFT, SEMI, ANTI, MARK or SINGLE join is an
 * attachment: it keeps that join, which may be applied to any set of inputs that holds those its
 * conditions read. */
#pragma once
#include "base/arena.h"
#include "base/status.h"
#include "expr/expr.h"
#include "plan/columns.h"
#include "plan/plan.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum {
    JOIN_INPUTS_MAX = 64
};

/* A bit for each input. */
typedef uint64_t InputSet;

/* One side of an equality between two inputs. */
typedef struct JoinTerm {
    const Expr *expr;
    size_t input;
    size_t group;      /* Terms of inner joins that are all equal have the same one. */
    double domain;     /* See estimate.h. */
    double present;    /* Distinct values that the input gives. */
    bool takes_filter; /* The keys of a join's built side can filter the scan that it comes from. */
} JoinTerm;

typedef struct JoinLink {
    JoinTerm ends[2];
} JoinLink;

typedef struct JoinInput {
    PlanNode *node;
    ColumnSet columns;
    LIST(JoinTerm) terms;
    double work;          /* To produce its rows, in probes. */
    PlanNode *attachment; /* The join, or NULL for an input of an inner join. */
    InputSet required;    /* For an attachment, as is the next. */
    double fanout;
} JoinInput;

/* A condition that is no equality of terms. */
typedef struct JoinPredicate {
    const Expr *expr;
    InputSet reads;
    double selectivity;
    bool is_placed;
} JoinPredicate;

typedef struct JoinGraph {
    Plan *plan;
    LIST(JoinInput) inputs;
    LIST(JoinLink) links; /* Every pair of equal terms, and the keys of attachments. */
    LIST(JoinPredicate) predicates;
    size_t group_count;
    size_t *by_size;      /* The inputs, largest table first. */
    double *least_domain; /* Scratch space, for each group; as is the next. */
    InputSet *holders;
} JoinGraph;

static inline InputSet input_bit(size_t input) {
    return (InputSet)1 << input;
}

/* Whether a graph can be made of this node. */
bool join_graph_takes(const PlanNode *node);
/* Calls `prepare` on each input, which must estimate it. */
MUST_CHECK Status join_graph_build(Plan *plan, PlanNode *root,
                                   MUST_CHECK Status (*prepare)(Plan *plan, PlanNode **input),
                                   JoinGraph *out);
/* The rows that these inputs give when joined, which does not depend on their order. */
double join_graph_rows(const JoinGraph *graph, InputSet inputs);
