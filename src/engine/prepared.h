/* Prepared statements. Only the text is kept: each execution parses, checks and plans it anew, so
 * it sees the present variables, time, definitions and privileges, and nothing of the last one. */
#pragma once
#include "base/arena.h"
#include "base/bytes.h"
#include "base/status.h"
#include "engine/session.h"
#include "plan/plan.h"
#include "types/type.h"
#include "types/value.h"

#include <stdbool.h>
#include <stddef.h>

typedef struct Prepared {
    Arena *arena; /* It lies here, and so may whatever its owner keeps with it. */
    Bytes sql;
    const char *database; /* As in MySQL, a later USE does not move its tables. May be NULL. */
    size_t parameter_count;
    bool has_columns; /* It only reads, and answers with rows. */

    /* If SQL's PREPARE has made it. */
    const char *name;
    struct Prepared *next;
} Prepared;

typedef struct Argument {
    Type type;
    Value value;
} Argument;

#define NULL_ARGUMENT ((Argument){.value.is_null = true})

/* Fails if a session that has `count` statements may have no more. */
MUST_CHECK Status prepared_check_count(size_t count);
/* Checks the syntax and the privileges of one statement. The caller frees `*out`. */
MUST_CHECK Status session_prepare(Session *session, Bytes sql, Prepared **out);
void prepared_free(Prepared *prepared);

/* Calls `describe` if it has columns that can be told without its arguments. Runs nothing. */
MUST_CHECK Status session_describe(Session *session, const Prepared *prepared,
                                   Status (*describe)(void *context, const ResultColumn *columns,
                                                      size_t column_count),
                                   void *context);
/* There is an argument for each parameter. */
MUST_CHECK Status session_execute_prepared(Session *session, const Prepared *prepared,
                                           const Argument *arguments, const Responder *responder);
