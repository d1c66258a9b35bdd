/* Plans. The binder builds a tree of nodes, the optimizer rewrites it, and the executor runs that
 * same tree. Everything lives in the query's arena. Columns are named by ids that are unique in
 * the plan; each is defined by one node. The comments here say what the executor is given. */
#pragma once
#include "base/arena.h"
#include "base/query.h"
#include "connector/connector.h"
#include "expr/expr.h"
#include "function/aggregate.h"
#include "plan/write/nodes.h"
#include "types/type.h"
#include "types/value.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct PlanNode;

typedef struct PlanColumn {
    const char *name;
    Type type;
    /* Certain, wherever in the plan the column is read: so `no_nulls` is false for a column that
     * any outer join pads. The executor packs keys and sizes sums by them. */
    Bounds bounds;
    double distinct_count; /* An estimate; zero if unknown. */
} PlanColumn;

typedef enum PlanKind {
    PLAN_SCAN,
    PLAN_FILTER,
    PLAN_PROJECT,
    PLAN_JOIN,
    PLAN_AGGREGATE,
    PLAN_SORT,
    PLAN_LIMIT,
    PLAN_UNION_ALL,
    PLAN_SHARED,
    PLAN_VALIDATE,
    PLAN_WRITE,
} PlanKind;

typedef struct PlanNode PlanNode;

typedef struct ScanColumn {
    ColumnId id;
    size_t position;                    /* In the relation. */
    const ColumnStatistics *statistics; /* The optimizer's; NULL until it has asked for them. */
} ScanColumn;

typedef struct ScanPlan {
    const Relation *relation;
    LIST(ScanColumn) columns; /* Those that the outputs or the filters need. */
    ExprList filters;         /* Conjuncts, in any order. */
} ScanPlan;

typedef struct Assignment {
    ColumnId id;
    const Expr *expr;
} Assignment;
typedef LIST(Assignment) AssignmentList;

/* The left child is probed and the right child is built into the table. */
typedef enum JoinKind {
    JOIN_INNER,
    JOIN_LEFT,
    JOIN_RIGHT,
    JOIN_FULL,
    JOIN_SEMI, /* Left rows with a match. */
    JOIN_ANTI,
    JOIN_RIGHT_SEMI, /* Right rows with a match. */
    JOIN_RIGHT_ANTI,
    JOIN_MARK,   /* Every left row, and in `mark` whether it has a match. */
    JOIN_SINGLE, /* Like LEFT, but a second match is an error. */
} JoinKind;

/* Both sides have one layout and scale. */
typedef struct JoinKey {
    const Expr *left;
    const Expr *right;
    bool nulls_match;
} JoinKey;

typedef struct JoinPlan {
    JoinKind kind;
    LIST(JoinKey) keys;  /* With none, every pair is a candidate. */
    ExprList conditions; /* Conjuncts over both sides that a match must pass as well. */
    ColumnId mark;
    /* MARK only, for IN. With one key and no conditions: where there is no match, the mark is NULL
     * if the right side has rows and either it holds a NULL key or the left key is NULL. */
    bool is_null_aware;
    /* MARK only, and optional: the mark is the three-valued OR of this over a row's matches. */
    const Expr *mark_test;
} JoinPlan;

typedef struct AggregateCall {
    ColumnId id;
    AggregateSignature signature;
    const Expr *arguments[AGGREGATE_ARGUMENTS_MAX];
    /* The optimizer rewrites DISTINCT away. Rows count once for each value of the arguments and,
     * for count(DISTINCT a, b), of `distinct_with`. */
    bool is_distinct;
    ExprList distinct_with;
} AggregateCall;
typedef LIST(AggregateCall) AggregateCallList;

/* With no keys it gives exactly one row. With no calls it is DISTINCT. */
typedef struct AggregatePlan {
    AssignmentList keys;
    AggregateCallList calls;
} AggregatePlan;

typedef struct SortKey {
    ColumnId column;
    bool is_descending;
    bool nulls_first;
} SortKey;

#define NO_LIMIT UINT64_MAX

/* The order survives filters, projections and limits above it, and nothing else. */
typedef struct SortPlan {
    LIST(SortKey) keys;
    uint64_t limit; /* Only so many of the first rows are wanted: a Top-N. Or NO_LIMIT. */
} SortPlan;

typedef struct LimitPlan {
    uint64_t offset;
    uint64_t count; /* Or NO_LIMIT. */
    /* If there are any, the input is sorted by these, and each run of equal values is limited. */
    ColumnList partition;
} LimitPlan;

/* A subplan that is computed once, however many nodes read it. */
typedef struct SharedSubplan {
    PlanNode *root;
    size_t number; /* From 0, within the plan. */
    size_t reader_count;
} SharedSubplan;

typedef struct SharedPlan {
    SharedSubplan *subplan;
    ColumnList sources; /* For each output, the output of the subplan's root that it copies. */
} SharedPlan;

/* Filled in by the executor. */
typedef struct NodeProfile {
    uint64_t row_count;
    int64_t time_ns;    /* Its own, summed over threads. */
    const char *detail; /* Or NULL. */
} NodeProfile;

struct PlanNode {
    PlanKind kind;
    LIST(PlanNode *) children;
    /* The columns of its batches, in order, each once: any subset, even an empty one, of what the
     * node defines and, but for an aggregate or a union, of what its children give. */
    ColumnList outputs;
    double estimated_rows;
    size_t height; /* Of its subtree when it was built. It has a limit. */
    NodeProfile profile;
    union {
        ScanPlan scan;
        ExprList filter; /* Conjuncts, to be tested in this order. */
        AssignmentList project;
        JoinPlan join;
        AggregatePlan aggregate;
        SortPlan sort;
        LimitPlan limit;
        /* For each child, its column for each output, of that output's layout and scale. */
        LIST(ColumnList) union_sources;
        SharedPlan shared;
        ValidatePlan validate;
        WritePlan write;
    };
};

/* Where a result that is a plain column comes from. All NULL for any other. */
typedef struct ColumnOrigin {
    const char *database;
    const char *table;       /* Or a view. */
    const char *table_alias; /* What the query calls it. */
    const char *column;
} ColumnOrigin;

typedef struct ResultColumn {
    ColumnId id; /* An output of the root. One may appear several times. */
    const char *name;
    Type type;
    bool is_nullable;
    ColumnOrigin origin;
} ResultColumn;

typedef struct Plan {
    Query *query;
    PlanNode *root;
    LIST(PlanColumn) columns; /* Indexed by ColumnId. */
    LIST(ResultColumn) results;
    size_t shared_count;
} Plan;

Plan *plan_create(Query *query);
ColumnId plan_add_column(Plan *plan, const char *name, Type type);
/* Names and bounds, for expr_format() and expr_bounds(). */
ColumnFacts plan_column_facts(const Plan *plan);
