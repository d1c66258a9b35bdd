/* Aggregate functions. A state is a few plain bytes that start as zeros and may be moved, so the
 * executor keeps it inside a group's row. One that grows with its input points at a string, which
 * spills as a key does. DISTINCT is no concern of theirs: it is a plan. */
#pragma once
#include "base/query.h"
#include "base/status.h"
#include "types/type.h"

#include <stdbool.h>
#include <stddef.h>

enum {
    AGGREGATE_ARGUMENTS_MAX = 36
};

typedef struct AggregateDef AggregateDef;

/* A function with its types settled. The caller casts each argument to the type given here. */
typedef struct AggregateSignature {
    const AggregateDef *function;
    const Query *query;
    const char *name; /* The canonical one, in lower case. */
    size_t argument_count;
    Type arguments[AGGREGATE_ARGUMENTS_MAX];
    Type result;
    bool zero_if_empty; /* Over no values it gives 0, not NULL, and so is never NULL. */
    bool is_ordered;    /* The last argument is a key to take the rows in the order of. */
    bool never_null;    /* Over no values it gives something: 0, or an empty ARRAY or sketch. */
    bool ignores_duplicates;
    /* The aggregate that combines its results over parts of a group into the result over the
     * whole (sum0 for count), or NULL if there is none. */
    const char *combiner;
} AggregateSignature;

/* False for those that only the planner may use. */
bool aggregate_exists(const char *name);
/* Whether an ORDER BY inside the call changes its result. */
bool aggregate_minds_order(const char *name);
/* count(*) is count with no arguments. `avg` is known to aggregate_exists() and
 * aggregate_is_average() but is not bound: the planner writes it as a quotient of `sum_wide`
 * and `count`. `sum_wide` is a sum in 128 bits for integers, and otherwise plain `sum`. `single`
 * gives its only input, NULL for none, and an error for more. `latest(value, order)` gives the
 * value, even if NULL, of the row with the highest order, and `latest_not_null` skips NULLs. */
MUST_CHECK Status aggregate_bind(Query *query, const char *name, const Type *arguments,
                                 size_t argument_count, AggregateSignature *out);
/* The same for one that minds order. The last argument is from expr_order_key(). */
MUST_CHECK Status aggregate_bind_ordered(Query *query, const char *name, const Type *arguments,
                                         size_t argument_count, AggregateSignature *out);
bool aggregate_is_average(const char *name);
