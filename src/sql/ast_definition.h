/* The syntax tree of the statements that define databases and tables. */
#pragma once
#include "base/arena.h"
#include "sql/ast.h"
#include "types/type.h"

#include <stdbool.h>
#include <stdint.h>

typedef enum AstDefaultKind {
    AST_DEFAULT_NONE,
    AST_DEFAULT_NULL,
    AST_DEFAULT_TEXT, /* `default_text`; a bare number arrives as its text. */
    AST_DEFAULT_CURRENT_TIMESTAMP,
    AST_DEFAULT_CURRENT_DATE,
} AstDefaultKind;

typedef struct AstColumnDef {
    const char *name;
    Type type; /* Its length, precision and scale are within their limits. */
    bool is_nullable;
    AstDefaultKind default_kind;
    const char *default_text;
    const char *comment; /* Or NULL. */
} AstColumnDef;

/* Only the syntax has been checked: keys need not name columns, and names may repeat. */
typedef struct AstCreateTable {
    AstTableName table;
    bool if_not_exists;
    AstTableName like; /* For LIKE, in place of all that follows. Its name is NULL otherwise. */
    LIST(AstColumnDef) columns;
    AstNameList key_columns; /* Of DUPLICATE KEY; empty if there is no such clause. */
    const char *comment;     /* Or NULL. */
    bool has_distribution;
    AstNameList bucket_columns; /* Empty for RANDOM. */
    uint32_t bucket_count;      /* Zero for AUTO; 10 if it is not given. */
    AstPropertyList properties;
} AstCreateTable;

/* For CREATE DATABASE, DROP DATABASE and USE. */
typedef struct AstDatabase {
    const char *name;
    bool is_conditional; /* IF EXISTS or IF NOT EXISTS. */
    AstPropertyList properties;
} AstDatabase;

/* For DROP TABLE and TRUNCATE. */
typedef struct AstDropTable {
    AstTableName table;
    bool if_exists;
} AstDropTable;
