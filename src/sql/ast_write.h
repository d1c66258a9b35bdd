/* The syntax tree of the statements that write rows. */
#pragma once
#include "base/arena.h"
#include "sql/ast.h"

#include <stdbool.h>

typedef enum AstWriteKind {
    AST_INSERT,
    AST_UPDATE,
    AST_DELETE,
} AstWriteKind;

typedef struct AstColumnChange {
    const AstExpr *column; /* An AST_COLUMN. */
    const AstExpr *value;  /* May be an AST_DEFAULT. */
} AstColumnChange;

typedef struct AstWrite {
    AstWriteKind kind;
    AstTableName table;
    /* For INSERT, its rows. Otherwise a SELECT with no items, from the table and any others, that
     * has the statement's WITH, WHERE, ORDER BY and LIMIT. */
    const AstQuery *source;

    /* INSERT. */
    const char *label;   /* Or NULL. */
    AstNameList columns; /* Empty for all of them. */
    bool overwrites;
    bool finds_partitions; /* PARTITION (*). */

    /* UPDATE and DELETE. */
    const char *alias; /* Or NULL. */
    LIST(AstColumnChange) changes;
} AstWrite;
