/* The binder gives names their meaning, and turns each clause into the plain nodes that it stands
 * for. A subquery becomes the right child of a join, and may read columns of the left one; the
 * optimizer undoes that. */
#pragma once
#include "base/arena.h"
#include "base/bytes.h"
#include "base/list_search.h"
#include "base/status.h"
#include "catalog/schema.h"
#include "connector/connector.h"
#include "expr/expr.h"
#include "plan/columns.h"
#include "plan/plan.h"
#include "plan/planner.h"
#include "sql/ast.h"
#include "sql/lexer.h"
#include "types/type.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct Scope;

/* A column as SQL names it. */
typedef struct Field {
    const char *name;
    AstTableName table; /* Either part may be NULL. */
    ColumnId id;
    ColumnOrigin origin;
    bool needs_qualifier; /* USING has merged it into another. */
    bool is_hidden;       /* It can be named, but `*` leaves it out. */
} Field;
typedef LIST(Field) FieldList;

/* A table or a query. */
typedef struct Source {
    PlanNode *node;
    FieldList fields;
} Source;

typedef struct CommonTable {
    const char *name;
    FieldList fields;
    SharedSubplan *subplan; /* NULL within its own recursive step, where it has the next. */
    WorkingTable *working;
    const struct CommonTable *previous;
} CommonTable;

/* A query within the statement, in case it is written again. */
typedef struct NestedQuery {
    Bytes spelling;
    const TableSchema *view; /* Whose text it is part of, or NULL. */
    const CommonTable *common_tables;
    PlanNode *node;
    ColumnList columns;
} NestedQuery;

typedef LIST(NestedQuery) NestedQueryList;

typedef struct Scope Scope;

/* A column that was read where rows are groups, and is no key. That is an error unless constant
 * folding drops it, as from coalesce(1, x). */
typedef struct Ungrouped {
    ColumnId stand_in; /* No node defines it. */
    const char *name;
    const char *clause;
    SourcePosition position;
} Ungrouped;

/* A call of grouping() or grouping_id(). */
typedef struct SetMarker {
    ColumnId id;
    ColumnList keys;
} SetMarker;

/* A SELECT's aggregation. It gains calls as the clauses above it are bound. */
typedef struct Grouping {
    const Scope *input;
    AggregatePlan *aggregate;
    AstExprList written_keys; /* Each key as GROUP BY has it, */
    AstExprList key_syntax;   /* the same with select items put for their names, and its column. */
    ColumnList key_columns;
    bool has_computed_key;
    LIST(Ungrouped) ungrouped;
    /* Until bind_grouping_sets(), each stands as one of the aggregate's last keys. */
    LIST(SetMarker) markers;
} Grouping;

/* A SELECT's window nodes. They gain calls as its clauses are bound. */
typedef struct Windows {
    AstWindowList named;
    LIST(PlanNode *) nodes;
    ColumnSet inputs; /* What the first node was given when it was made. */
} Windows;

/* The select list with its stars spelled out. An item from a star has a field and no syntax. */
typedef struct Item {
    const char *name;
    const AstExpr *syntax;
    Field field;
    bool has_alias;
    SourcePosition position;
} Item;
typedef LIST(Item) ItemList;

/* A select item, as other clauses refer to it. */
typedef struct Alias {
    const char *name;
    const AstExpr *syntax;
    ColumnId id; /* Once the select list is bound. */
} Alias;
typedef LIST(Alias) AliasList;

typedef enum AliasUse {
    ALIASES_UNSEEN,
    ALIASES_EXPANDED, /* After columns, and bound anew: in GROUP BY and inside aggregates. */
    ALIASES_LAST,     /* After the columns that can be read here: in HAVING. */
    ALIASES_FIRST,    /* In ORDER BY. */
} AliasUse;

/* A name that a lambda gives, which hides any column of that name. */
typedef struct LambdaParameter {
    const char *name;
    const Expr *value;
    const struct LambdaParameter *previous;
} LambdaParameter;

/* What names mean at one place in a statement. A clause copies it and changes what differs. */
struct Scope {
    Plan *plan;
    const Resolver *resolver;
    const Scope *outer; /* Where this subquery stands; NULL at the top. */
    const CommonTable *common_tables;
    NestedQueryList *nested_queries; /* Of the whole statement, or NULL. */
    const Relation *view;            /* Whose definition this is, or NULL. */
    size_t view_depth;
    size_t recursion_depth; /* How many tables of WITH RECURSIVE this is part of. */
    const char *clause;     /* For messages. */
    const LambdaParameter *lambda_parameters; /* The innermost first. */
    FieldList fields;
    AliasList aliases;
    AliasUse alias_use;
    Grouping *grouping; /* NULL unless rows are groups here. */
    Windows *windows;   /* NULL unless window functions may stand here. */
    PlanNode **rows;    /* The plan so far, which subqueries are joined to. */
};

/* Adds a position to the message of a failure. */
MUST_CHECK Status bind_locate(Status status, SourcePosition position);
/* Fails if `clause` could not tell whether two values of the type are equal. */
MUST_CHECK Status bind_check_comparable(const Plan *plan, Type type, const char *clause);
/* The same as tree_distinct(), where the columns allow it. */
MUST_CHECK Status bind_distinct(Plan *plan, const char *clause, ColumnList *columns,
                                PlanNode **node);
ColumnList bind_field_columns(const Plan *plan, FieldList fields);
Field bind_find_field(const Plan *plan, FieldList fields, AstTableName qualifier, const char *name,
                      size_t *match_count);
/* Finds the select items that may have the name. */
ListSearch bind_search_aliases(const Scope *scope, const char *name);
bool bind_field_is_under(const Field *field, AstTableName qualifier);
MUST_CHECK Status bind_column(const Scope *scope, const AstExpr *ast, const Expr **out);
/* Reads one of the scope's own fields. If rows are groups, bind_check_grouped() must follow. */
const Expr *bind_field(const Scope *scope, const Field *field, SourcePosition position);
/* Fails if the scope's rows, or `others`, read a column that is not grouped. */
MUST_CHECK Status bind_check_grouped(const Scope *scope, ExprList others);

MUST_CHECK Status bind_expr(const Scope *scope, const AstExpr *ast, const Expr **out);
MUST_CHECK Status bind_operands(const Scope *scope, const AstExpr *ast, ExprList *out);
/* A call that has an AST_LAMBDA among its operands. */
MUST_CHECK Status bind_lambda_call(const Scope *scope, const AstExpr *ast, const Expr **out);
/* Binds the parts of a row, or anything else as a row of one. */
MUST_CHECK Status bind_row(const Scope *scope, const AstExpr *ast, ExprList *out);
/* The same, for a row whose first part is compared with a value of the type `other`. */
MUST_CHECK Status bind_row_beside(const Scope *scope, const AstExpr *ast, Type other,
                                  ExprList *out);
/* Binds the operands of a comparison of single values, BETWEEN, IN or a simple CASE. */
MUST_CHECK Status bind_comparands(const Scope *scope, const AstExpr *ast, ExprList *out);
MUST_CHECK Status bind_row_comparison(const Scope *scope, AstComparison comparison, ExprList left,
                                      ExprList right, SourcePosition position, const Expr **out);
MUST_CHECK Status bind_conjuncts(const Scope *scope, const AstExpr *ast, ExprList *conjuncts);
/* Filters the scope's rows. */
MUST_CHECK Status bind_filter(const Scope *scope, const AstExpr *ast);
MUST_CHECK Status bind_subquery(const Scope *scope, const AstExpr *ast, const Expr **out);

/* An AST_SUBQUERY of any number of columns. */
MUST_CHECK Status bind_row_subquery(const Scope *scope, const AstExpr *ast, ExprList *out);
/* These do not look inside subqueries. */
bool bind_contains(const AstExpr *ast, bool (*test)(const AstExpr *part));
bool bind_window_contains(const AstWindow *window, bool (*test)(const AstExpr *part));
bool bind_is_aggregate(const AstExpr *ast);
bool bind_has_aggregate(const AstExpr *ast);
bool bind_has_subquery(const AstExpr *ast);
MUST_CHECK Status bind_aggregate(const Scope *scope, const AstExpr *ast, const Expr **out);
/* Adds to `calls` what the aggregate `ast` needs. Minds its DISTINCT only if `is_distinct`. */
MUST_CHECK Status bind_aggregate_call(const Scope *inside, const AstExpr *ast, ExprList arguments,
                                      bool is_distinct, AggregateCallList *calls, const Expr **out);
bool bind_is_set_marker(const AstExpr *ast);
MUST_CHECK Status bind_set_marker(const Scope *scope, const AstExpr *ast, const Expr **out);
/* Turns the node of `grouping`, once it has all its calls, into one that gives each set's rows. */
MUST_CHECK Status bind_grouping_sets(const Grouping *grouping, AstGroupingSets sets,
                                     PlanNode *node);
/* The group key that `ast` spells, or NULL. */
const Expr *bind_group_key(const Scope *scope, const AstExpr *ast);

bool bind_has_window(const AstExpr *ast);
bool bind_needs_window(const char *function);
/* Fails if a named window has the name of another, or extends none that stands before it. */
MUST_CHECK Status bind_check_windows(AstWindowList named);
MUST_CHECK Status bind_window_call(const Scope *scope, const AstExpr *ast, const Expr **out);
/* Fills in the two edges. `key` is the window's order key if it has just one, and otherwise NULL.
 */
MUST_CHECK Status bind_frame(const Scope *scope, const AstWindow *ast, const OrderTerm *key,
                             WindowFrame *out);
/* A constant whole number that is at least `least`. */
MUST_CHECK Status bind_count(const Scope *scope, const AstExpr *ast, const char *role,
                             int64_t least, int64_t *out);

/* These take the scope that surrounds a query, which has no fields of its own. */

MUST_CHECK Status bind_from(const Scope *scope, const AstTable *ast, Source *out);
MUST_CHECK Status bind_lateral_view(const Scope *scope, const AstTable *ast, Source *out);
/* A table's rows as its model defines them: those of an AGGREGATE table are folded. */
MUST_CHECK Status bind_stored(Plan *plan, const Relation *relation, AstTableName name, Source *out);
/* For a node that has `stored`: its columns, in the table's order. */
ColumnList stored_columns(const Plan *plan, PlanNode *node);
/* The query of a view, under the view's own column names. */
MUST_CHECK Status bind_view(const Scope *scope, const Relation *view, AstTableName name,
                            Source *out);
/* A plain scan. */
Source bind_relation(Plan *plan, const Relation *relation, AstTableName name);
/* Fails if the two have a table's name in common. */
MUST_CHECK Status bind_check_unique_tables(FieldList left, FieldList right);
/* Gives the fields a table's name and, if there are any, the column names in `aliases`. */
MUST_CHECK Status bind_rename(const Scope *scope, const char *table, AstNameList aliases,
                              SourcePosition position, FieldList *fields);
MUST_CHECK Status bind_query(const Scope *scope, const AstQuery *ast, Source *out);
/* The same, for a derived table or a subquery whose rows are read as they are. */
MUST_CHECK Status bind_nested_query(const Scope *scope, const AstQuery *ast, Source *out);
MUST_CHECK Status bind_set_operation(const Scope *scope, const AstQuery *ast, Source *out);
/* Leaves `out->node` NULL if no operand of the union reads `self`. */
MUST_CHECK Status bind_recursion(const Scope *scope, const AstQuery *ast,
                                 const AstCommonTable *self, Source *out);
/* A reader of the last round, with new columns for `fields`. */
Source bind_working_table(Plan *plan, WorkingTable *table, FieldList fields);
/* What its LIMIT clause says. The count is NO_LIMIT if there is none, or a negative one. */
MUST_CHECK Status bind_limit(const Scope *scope, const AstQuery *ast, LimitPlan *out);
/* Also makes the items the scope's aliases. */
MUST_CHECK Status bind_list_items(Scope *scope, const AstSelect *select, ItemList *items);
/* A SELECT with its ORDER BY. */
MUST_CHECK Status bind_select(const Scope *scope, const AstQuery *ast, Source *out);
/* Sorts what is no SELECT, by its fields. */
MUST_CHECK Status bind_order(const Scope *scope, const AstQuery *ast, Source *source);
/* Gives the source's fields the types of `columns`, and lists the columns that then hold them. */
MUST_CHECK Status bind_conform(Plan *plan, Source source, ColumnList columns, PlanNode **node,
                               ColumnList *out);
/* Widens the types of `columns` to hold the fields of one more branch of a set operation. */
MUST_CHECK Status bind_widen(Plan *plan, ColumnList columns, FieldList fields,
                             SourcePosition position);
/* Casts the fields of each branch to those of `columns`, which the union defines. */
MUST_CHECK Status bind_union_all(Plan *plan, const Source *branches, size_t branch_count,
                                 ColumnList columns, PlanNode **out);
/* `targets`, unless it is NULL, has the column that each place in a row is for. */
MUST_CHECK Status bind_values(const Scope *scope, const AstQuery *ast,
                              const ColumnDef *const *targets, Source *out);

MUST_CHECK Status bind_default(const Plan *plan, const ColumnDef *column, const Expr **out);

/* Optimizes the tree, and makes `fields` its results. */
MUST_CHECK Status plan_finish(Plan *plan, PlanNode *root, FieldList fields, Plan **out);
