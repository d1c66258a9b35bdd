/* The syntax tree of SHOW and DESC. */
#pragma once
#include "sql/ast.h"

#include <stdbool.h>

typedef enum AstShowKind {
    SHOW_DATABASES,
    SHOW_TABLES,
    SHOW_TABLE_STATUS,
    SHOW_COLUMNS, /* Also DESC. */
    SHOW_INDEXES,
    SHOW_CREATE_TABLE,
    SHOW_CREATE_DATABASE,
    SHOW_VARIABLES,
    SHOW_STATUS,
    SHOW_PROCESSLIST,
    SHOW_WARNINGS, /* Also ERRORS. */
    SHOW_DATA,
    SHOW_CATALOGS,
    SHOW_ENGINES,
    SHOW_COLLATION,
    SHOW_CHARSET,
} AstShowKind;

/* Each pointer is NULL if that part is absent. */
typedef struct AstShow {
    AstShowKind kind;
    bool is_describe; /* Written as DESC. */
    bool is_full;
    bool is_global;
    const char *database;
    const char *table;
    const char *like;
    const AstExpr *where;
} AstShow;
