/* The inside of the evaluator. A scope is a set of rows; a step is one expression's work and result
 * within a scope. Both are made when first needed. The outermost scope is the batch, and others
 * are the rows that take a branch or the entries of a dictionary. */
#pragma once
#include "base/arena.h"
#include "base/list_search.h"
#include "base/query.h"
#include "base/status.h"
#include "expr/expr.h"
#include "function/call.h"
#include "function/function.h"
#include "types/type.h"
#include "vector/column.h"
#include "vector/vector.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct Step;

typedef struct Step Step;

typedef struct Scope {
    const Query *query;
    Arena *arena;
    const ColumnList *inputs;
    const Vector *columns;
    const uint32_t *rows; /* Which rows of `columns`, or NULL for the first `row_count`. */
    size_t row_count;
    uint64_t turn; /* Counts the sets of rows; a step's result is good for one. */
    LIST(Step *) steps;
    ExprList exprs; /* What each of those computes. */
    ListIndexes indexes;
} Scope;

/* What a step keeps for each of its operands. */
typedef struct Operand {
    Step *step;
    Column flat;           /* For when the operand's form does not suit. */
    struct Branch *branch; /* For when it is computed over some rows only. */
} Operand;

struct Step {
    const Expr *expr;
    Scope *scope;
    uint64_t turn;
    Vector result;
    Column output;
    size_t input_index; /* Of the expression's sole column. */
    size_t operand_count;
    Operand *operands;
    Vector *arguments;
    CallState state;
    void *prepared; /* What its kind works out once, in the arena. */
    struct EntryCache *entry_cache;
};

/* A scope with the inputs of `parent`, and no rows yet. */
Scope *scope_create(const Scope *parent);
void scope_enter(Scope *scope, const Vector *columns, const uint32_t *rows, size_t row_count);
/* Equal expressions get the same step. */
Step *scope_step(Scope *scope, const Expr *expr);
/* Frees `column`, which lies in the scope's arena, along with that arena. */
void scope_own_column(Scope *scope, Column *column, Layout layout);

/* Brings `step->result` up to date. */
MUST_CHECK Status step_run(Step *step);
Step *step_operand(Step *step, size_t index);
/* An operand's values, flat or constant. */
MUST_CHECK Status step_read(Step *step, size_t index, Vector *out);
/* Readies the output, with room for nulls, and makes it the result. */
MUST_CHECK Status step_prepare(Step *step, size_t row_count);

/* One for each kind of expression that has operands and is not a call. */
MUST_CHECK Status run_compare(Step *step);
MUST_CHECK Status run_in(Step *step);
MUST_CHECK Status run_not(Step *step);
MUST_CHECK Status run_is_null(Step *step);
MUST_CHECK Status run_logic(Step *step);
MUST_CHECK Status run_choice(Step *step);
/* For a step whose sole column is a dictionary vector. Does nothing, and says so, if going by
 * entries would not pay. */
MUST_CHECK Status run_by_entry(Step *step, bool *is_done);
/* The same for a call whose arguments are ready and not all constant, if it is a function of a day.
 */
MUST_CHECK Status run_by_day(Step *step, const Call *call, bool *is_done);
