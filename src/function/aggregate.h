/* Aggregate functions. A state is a few plain bytes that start as zeros and may be moved, so the
 * executor keeps it inside a group's row. DISTINCT is no concern of theirs: it is a plan. */
#pragma once
#include "base/query.h"
#include "base/status.h"
#include "types/type.h"

#include <stdbool.h>
#include <stddef.h>

enum {
    AGGREGATE_ARGUMENTS_MAX = 2
};

typedef struct AggregateDef AggregateDef;

/* A function with its types settled. The caller casts each argument to the type given here. */
typedef struct AggregateSignature {
    const AggregateDef *function;
    const char *name; /* The canonical one, in lower case. */
    size_t argument_count;
    Type arguments[AGGREGATE_ARGUMENTS_MAX];
    Type result;
    bool zero_if_empty; /* Over no values it gives 0, not NULL, and so is never NULL. */
    bool ignores_duplicates;
    /* The aggregate that combines its results over parts of a group into the result over the
     * whole (sum0 for count), or NULL if there is none. */
    const char *combiner;
} AggregateSignature;

bool aggregate_exists(const char *name);
/* count(*) is count with no arguments. `avg` is known to aggregate_exists() and
 * aggregate_is_average() but is not bound: the planner writes it as a quotient of `sum_wide`
 * and `count`. `sum_wide` is a sum in 128 bits for integers, and otherwise plain `sum`. `single`
 * gives its only input, NULL for none, and an error for more. */
MUST_CHECK Status aggregate_bind(Query *query, const char *name, const Type *arguments,
                                 size_t argument_count, AggregateSignature *out);
bool aggregate_is_average(const char *name);
