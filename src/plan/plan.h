/* Plans. The binder builds a tree of nodes, the optimizer rewrites it, and the executor runs that
 * same tree. Everything lives in the query's arena. Columns are named by ids that are unique in
 * the plan; each is defined by one node. The comments here say what the executor is given. */
#pragma once
#include "base/arena.h"
#include "base/bytes.h"
#include "base/list_search.h"
#include "base/query.h"
#include "base/text.h"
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
    PLAN_WINDOW,
    PLAN_EXPLODE,
    PLAN_SORT,
    PLAN_LIMIT,
    PLAN_UNION_ALL,
    PLAN_SHARED,
    PLAN_RECURSION,
    PLAN_WORKING_TABLE,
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

typedef enum WindowFunction {
    WINDOW_ROW_NUMBER,
    WINDOW_RANK,
    WINDOW_DENSE_RANK,
    WINDOW_PERCENT_RANK,
    WINDOW_CUME_DIST,
    WINDOW_NTILE,
    /* The rest pick a value from one row. */
    WINDOW_LAG,
    WINDOW_LEAD,
    WINDOW_NTH_VALUE,
    WINDOW_LAST_VALUE,
} WindowFunction;

typedef struct WindowCall {
    ColumnId id;
    WindowFunction function;
    int64_t number;       /* Of tiles, of rows away, or of the row in the frame from 1. */
    const Expr *value;    /* Only if it picks one. */
    const Expr *fallback; /* Optional, and of the same type: for when there is no such row. */
    bool ignores_nulls;
} WindowCall;

typedef enum EdgeKind {
    EDGE_PARTITION,
    EDGE_ROWS,  /* `distance` rows after the current one. */
    EDGE_PEERS, /* The rows that tie with the current one. */
    EDGE_VALUE, /* The rows whose `key` is the current row's `bound`, or where they would be. */
} EdgeKind;

/* A frame starts at the first of the rows that one edge names, and ends at the last of another's.
 */
typedef struct FrameEdge {
    EdgeKind kind;
    int64_t distance;
    const Expr *key; /* The window's only order key, in the type of `bound`. */
    const Expr *bound;
} FrameEdge;

/* Functions that take no frame are listed under the whole partition. */
typedef struct WindowFrame {
    FrameEdge start;
    FrameEdge end;
    LIST(WindowCall) calls;
    AggregateCallList aggregates; /* None is DISTINCT. */
} WindowFrame;

/* Adds columns to its child's rows, and gives them in no particular order. */
typedef struct WindowPlan {
    ExprList partition;
    LIST(OrderTerm) order;
    LIST(WindowFrame) frames;
    /* If not zero, rows whose rank() is higher may be dropped or misnumbered, as long as their
     * number stays higher. */
    uint64_t rank_limit;
} WindowPlan;

typedef struct ExplodedColumn {
    ColumnId id;
    size_t collection;
    size_t field; /* Of the collection's type, or EXPLODED_POSITION. */
} ExplodedColumn;

/* The item's place, as an INT from 0. */
#define EXPLODED_POSITION SIZE_MAX

/* Repeats each row for each item of its ARRAYs or MAPs, of which the shorter are padded. */
typedef struct ExplodePlan {
    ExprList collections;
    LIST(ExplodedColumn) columns;
    bool keeps_empty; /* A row with no items comes out once, with NULLs. */
} ExplodePlan;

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

/* What a recursion's step reads. */
typedef struct WorkingTable {
    const char *name;
    size_t reader_count;
    bool keeps_all_rounds;
    const struct RecursionRows *rows; /* Filled in by the executor while the recursion runs. */
} WorkingTable;

/* Gives the rows of its first child, then those of its second, which it runs again and again until
 * that gives none. */
typedef struct RecursionPlan {
    WorkingTable *table;
    ColumnList columns;    /* Those that it defines, and the working table holds. */
    ColumnList sources[2]; /* Each child's column for each of them. */
} RecursionPlan;

typedef struct WorkingTablePlan {
    const WorkingTable *table;
    ColumnList columns;    /* Those that it defines: one for each of the table's. */
    bool reads_all_rounds; /* Otherwise only the last. */
} WorkingTablePlan;

/* Filled in by the executor. */
typedef struct NodeProfile {
    uint64_t row_count;
    int64_t time_ns;    /* Its own, summed over threads. */
    const char *detail; /* Or NULL. */
} NodeProfile;

/* Says that a subtree gives the rows of a table of the store, however its model is read. */
typedef struct StoredTable {
    const Relation *relation;
    uint64_t id;
    bool is_whole; /* No partitions were named. */
} StoredTable;

struct PlanNode {
    PlanKind kind;
    const StoredTable *stored; /* Or NULL. It holds only until the optimizer begins. */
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
        WindowPlan window;
        ExplodePlan explode;
        SortPlan sort;
        LimitPlan limit;
        /* For each child, its column for each output, of that output's layout and scale. */
        LIST(ColumnList) union_sources;
        SharedPlan shared;
        RecursionPlan recursion;
        WorkingTablePlan working;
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

typedef struct StarColumn {
    const char *database; /* Or NULL, as may be the next. */
    const char *table;
    const char *name;
    Bytes replacement; /* What REPLACE puts in its place, as it was written; or empty. */
} StarColumn;

/* What a `*` stood for, so that a view can keep those columns whatever its tables gain. */
typedef struct StarExpansion {
    Bytes text; /* In the statement, with its EXCEPT and REPLACE. */
    LIST(StarColumn) columns;
} StarExpansion;

typedef struct Plan {
    Query *query;
    const struct Resolver *resolver; /* While it is planned, and if it may read views. */
    PlanNode *root;
    LIST(PlanColumn) columns; /* Indexed by ColumnId. */
    LIST(ResultColumn) results;
    LIST(StarExpansion) stars;
    size_t shared_count;
    ListIndexes *indexes; /* Of its long lists, for the thread that plans it. */
    void (*write_footnote)(void *context, Text *out); /* For the end of EXPLAIN; or NULL. */
    void *footnote_context;
    bool reads_views;  /* Materialized ones, in the place of what was asked for. */
    bool is_never_run; /* So binding it reads nothing of a table but its definition. */
} Plan;

Plan *plan_create(Query *query);
ColumnId plan_add_column(Plan *plan, const char *name, Type type);
/* Names and bounds, for expr_format() and expr_bounds(). */
ColumnFacts plan_column_facts(const Plan *plan);
