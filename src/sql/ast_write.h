/* The syntax tree of the statements that write rows. */
#pragma once
#include "sql/ast.h"

typedef struct AstInsert {
    AstTableName table;
    const char *label;   /* Or NULL. */
    AstNameList columns; /* Empty for all of them. */
    const AstQuery *source;
} AstInsert;

typedef struct AstWrite {
    AstInsert insert;
} AstWrite;
