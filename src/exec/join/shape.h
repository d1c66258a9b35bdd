/* What a join needs of each side, and what its kind means. */
#pragma once
#include "base/arena.h"
#include "base/status.h"
#include "exec/flow/operator.h"
#include "expr/expr.h"
#include "plan/plan.h"
#include "types/type.h"
#include "vector/vector.h"

#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Inside the join, the batches of a side hold its keys and then whatever else is read of it. */
typedef struct JoinSide {
    ExprList exprs;
    ColumnList columns; /* A key that is not a plain column has an id that names nothing. */
    const Layout *layouts;
} JoinSide;

/* A condition that compares something of each side by order. */
typedef struct Inequality {
    size_t probe_position;
    size_t build_position;
    bool build_is_lower;
} Inequality;

/* Which rows of one side come out by themselves, and not as part of a pair. */
typedef enum Keeps {
    KEEPS_NONE,
    KEEPS_MATCHED,
    KEEPS_UNMATCHED,
    KEEPS_ALL,
} Keeps;

typedef struct JoinShape {
    const JoinPlan *plan;
    size_t key_count;
    JoinSide probe;
    JoinSide build;
    bool emits_pairs;
    Keeps probe_keeps;
    Keeps build_keeps;
    const Expr *condition;         /* Or NULL. */
    ColumnList tested;             /* What it and the mark's test read. */
    LIST(Inequality) inequalities; /* Only looked for if there are no keys. */
    /* For IN, which needs to know about the whole build side even when it is split up. */
    atomic_bool build_has_rows;
    atomic_bool build_has_null;
} JoinShape;

MUST_CHECK Status join_shape_init(Operator *op, JoinShape *shape);
/* A word for each value: the value itself, for an integer of at most 64 bits. */
void join_key_words(const Vector *key, size_t row_count, uint64_t *words);
/* Equal keys have equal hashes, whatever the form of their vectors. */
void join_hash_keys(const Vector *keys, size_t key_count, size_t row_count, uint64_t *hashes);

/* Whether a probe row with no match has no effect at all. */
static inline bool join_drops_unmatched_probes(const JoinShape *shape) {
    return shape->probe_keeps == KEEPS_NONE || shape->probe_keeps == KEEPS_MATCHED;
}

/* Whether it matters which build rows match, and not only whether one does. */
static inline bool join_visits_matches(const JoinShape *shape) {
    return shape->emits_pairs || shape->build_keeps != KEEPS_NONE || shape->condition != NULL ||
           shape->plan->mark_test != NULL;
}
