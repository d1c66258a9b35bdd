/* Bound expressions: typed trees over columns. They live in the query's arena and never change
 * once built, so subtrees may be shared. The constructors apply SQL's typing rules, insert casts,
 * fold constants and put comparisons in a normal form, so every Expr is ready to evaluate. */
#pragma once
#include "base/arena.h"
#include "base/list_search.h"
#include "base/query.h"
#include "base/status.h"
#include "base/text.h"
#include "types/type.h"
#include "types/value.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct Expr;

/* Names a column throughout one plan. */
typedef uint32_t ColumnId;
typedef LIST(ColumnId) ColumnList;

#define NOT_LISTED SIZE_MAX

/* Among items that each begin with a ColumnId, the position of one with `column`, or NOT_LISTED. */
size_t column_search(const void *items, size_t count, size_t item_bytes, ColumnId column);

static inline size_t column_position(const ColumnList *columns, ColumnId column) {
    return column_search(columns->items, columns->count, sizeof(ColumnId), column);
}

typedef enum ExprKind {
    EXPR_CONSTANT,
    EXPR_COLUMN,
    EXPR_CALL, /* A function; also arithmetic and LIKE. */
    EXPR_CAST,
    EXPR_COMPARE, /* Two operands of one layout and scale; a constant is the second. */
    EXPR_AND,     /* Two or more operands, none itself an AND. */
    EXPR_OR,
    EXPR_NOT,
    EXPR_IS_NULL,
    EXPR_IN,   /* The tested value, then distinct constants of its type, in order, none NULL. */
    EXPR_CASE, /* Pairs of condition and result, then the result if none holds. */
    EXPR_COALESCE,
} ExprKind;

typedef enum Comparison {
    COMPARE_EQUAL,
    COMPARE_NOT_EQUAL,
    COMPARE_LESS,
    COMPARE_LESS_EQUAL,
    COMPARE_GREATER,
    COMPARE_GREATER_EQUAL,
    COMPARE_NULL_SAFE_EQUAL,
} Comparison;

typedef struct Expr Expr;
typedef LIST(const Expr *) ExprList;

struct Expr {
    ExprKind kind;
    Type type;
    bool is_volatile; /* It, or something below it, differs between calls, as rand() does. */
    bool is_costly;   /* It may fail or is slow, so it must see only the rows that need it. */
    uint16_t depth;
    uint32_t node_count; /* A shared subtree counts each time. */
    /* A node for the column that it reads, if it reads exactly one. */
    const Expr *sole_column;
    bool reads_columns;
    uint64_t hash; /* Equal for expressions that expr_equal() accepts. */
    size_t operand_count;
    const Expr *const *operands;
    union {
        Value value;                          /* EXPR_CONSTANT */
        ColumnId column;                      /* EXPR_COLUMN */
        Comparison comparison;                /* EXPR_COMPARE */
        const struct BoundFunction *function; /* EXPR_CALL and EXPR_CAST */
    };
};

/* Building. Operand arrays and texts are copied. */

const Expr *expr_constant(Query *query, Type type, Value value);
const Expr *expr_null(Query *query, Type type);
const Expr *expr_boolean(Query *query, bool truth);
const Expr *expr_column(Query *query, ColumnId column, Type type);
const Expr *expr_is_null(Query *query, const Expr *operand);
/* A numeric literal as SQL spells it, with an optional sign, in the smallest type that holds it. */
MUST_CHECK Status expr_number(Query *query, const char *digits, const Expr **out);

/* Names ignore case. The operators are: add, subtract, multiply, divide, int_divide, mod, negative,
 * bitand, bitor, bitxor, bitnot, bit_shift_left, bit_shift_right, xor, like (with an optional
 * escape character) and regexp. `x + INTERVAL n DAY` is days_add(x, n), and so on for each unit and
 * for _sub; EXTRACT(unit FROM x) is unit(x). if, ifnull, nvl, nullif and coalesce come through here
 * too, as do functions of the session such as database() and now(), which become constants.
 * `average(sum, count)` turns the aggregates sum_wide and count into avg's value and type. */
MUST_CHECK Status expr_call(Query *query, const char *name, const Expr *const *arguments,
                            size_t argument_count, const Expr **out);
/* The same for a name that a user wrote, which cannot be one of the planner's own. */
MUST_CHECK Status expr_call_written(Query *query, const char *name, const Expr *const *arguments,
                                    size_t argument_count, const Expr **out);
/* Returns `operand` itself if it has the type. It does not cut a string to a length. */
MUST_CHECK Status expr_cast(Query *query, const Expr *operand, Type type, const Expr **out);
/* For a cast that nobody wrote, to a common type: what does not fit is an error, never NULL. */
MUST_CHECK Status expr_cast_strictly(Query *query, const Expr *operand, Type type,
                                     const Expr **out);
/* What does not convert is NULL, whatever the session asks for. */
MUST_CHECK Status expr_cast_leniently(Query *query, const Expr *operand, Type type,
                                      const Expr **out);
/* Where that loses nothing, a constant is converted to the other side's type, not the reverse.
 * So that a plan can match a value with its own copies, <=> takes even JSON and sketches. */
MUST_CHECK Status expr_compare(Query *query, Comparison comparison, const Expr *left,
                               const Expr *right, const Expr **out);
/* Fails if a user may not compare the two. */
MUST_CHECK Status expr_check_comparable(Query *query, const Expr *left, const Expr *right);
/* EXPR_AND or EXPR_OR of any number of operands, which are cast to BOOLEAN. */
MUST_CHECK Status expr_logic(Query *query, ExprKind kind, const Expr *const *operands,
                             size_t operand_count, const Expr **out);
/* Inverts a comparison in place of wrapping it, and applies De Morgan's laws. */
MUST_CHECK Status expr_not(Query *query, const Expr *operand, const Expr **out);
/* `operands[0] IN (the others)`, which need not be constants. */
MUST_CHECK Status expr_in(Query *query, const Expr *const *operands, size_t operand_count,
                          const Expr **out);
/* Operands as for EXPR_CASE, so an odd number of them. */
MUST_CHECK Status expr_case(Query *query, const Expr *const *operands, size_t operand_count,
                            const Expr **out);
/* The type that holds values of both, as for the branches of a UNION. */
MUST_CHECK Status expr_common_type(Query *query, Type left, Type right, Type *out);
/* The same operation over other operands of the same types, folded anew. The type is kept. */
MUST_CHECK Status expr_with_operands(Query *query, const Expr *expr, const Expr *const *operands,
                                     const Expr **out);

/* The array of the values of `body`, in which each of `parameters` stands for an element of the
 * array at the same place in `arrays`. The other columns that it reads become operands. */
MUST_CHECK Status expr_map_arrays(Query *query, ColumnList parameters, const Expr *body,
                                  const Expr *const *arrays, const Expr **out);

typedef struct OrderTerm {
    const Expr *expr;
    bool is_descending;
    bool nulls_first;
} OrderTerm;

/* What to sort on in place of `expr`: itself, unless it is packed. Fails if it has no order. */
MUST_CHECK Status expr_sort_key(Query *query, const Expr *expr, const Expr **out);
/* Text, never NULL, that sorts as the terms do. */
MUST_CHECK Status expr_order_key(Query *query, const OrderTerm *terms, size_t term_count,
                                 const Expr **out);

/* Inspecting. */

bool expr_equal(const Expr *left, const Expr *right);
/* The same, whatever their operands are. */
bool expr_same_operation(const Expr *left, const Expr *right);
/* The position of the first that equals `expr`, or NOT_LISTED. */
size_t expr_position(ListIndexes *indexes, ExprList list, const Expr *expr);
/* Whether its value may depend on the session's time zone. */
bool expr_reads_zone(const Expr *expr);
/* The canonical name of an EXPR_CALL's function. */
const char *expr_function_name(const Expr *expr);
/* Whether a NULL in any operand makes this node NULL. */
bool expr_propagates_null(const Expr *expr);
/* Adds the columns that `expr` reads to `columns`, each once. */
void expr_collect_columns(Arena *arena, const Expr *expr, ColumnList *columns);

/* What the caller knows about columns. */
typedef struct ColumnFacts {
    const char *(*name)(const void *context, ColumnId column);
    Bounds (*bounds)(const void *context, ColumnId column);
    const void *context;
} ColumnFacts;

/* Writes `expr` as SQL. */
void expr_format(const Expr *expr, const ColumnFacts *facts, Text *out);
/* What is certain about its values: whether they can be NULL and, for integer layouts, a range. */
Bounds expr_bounds(const Expr *expr, const ColumnFacts *facts);
/* Gives the same values more cheaply where bounds allow: integers and decimals are computed in
 * fewer bits and without overflow checks. With `keep_type` false the result may be a narrower
 * integer, or a DECIMAL of the same scale and lower precision. */
MUST_CHECK Status expr_narrow(Query *query, const Expr *expr, const ColumnFacts *facts,
                              bool keep_type, const Expr **out);
