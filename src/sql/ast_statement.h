/* The syntax tree of whole statements. What ast.h says of its own holds here too. */
#pragma once
#include "base/arena.h"
#include "base/bytes.h"
#include "sql/ast.h"
#include "types/type.h"

#include <stdbool.h>
#include <stdint.h>

struct AstStatement;

typedef struct AstStatement AstStatement;

typedef struct AstInsert {
    AstTableName table;
    const char *label;   /* Or NULL. */
    AstNameList columns; /* Empty for all of them. */
    const AstQuery *source;
} AstInsert;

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

typedef enum AstVariableScope {
    VARIABLE_SESSION,
    VARIABLE_GLOBAL,
    VARIABLE_USER,
} AstVariableScope;

/* SET NAMES and SET CHARSET arrive as an assignment to character_set_client, and SET TRANSACTION as
 * assignments to transaction_isolation (such as 'READ-COMMITTED') and transaction_read_only. A bare
 * word such as ON arrives as a string. */
typedef struct AstAssignment {
    AstVariableScope scope;
    const char *name;
    const AstExpr *value; /* NULL for DEFAULT. */
} AstAssignment;

typedef struct AstKill {
    uint64_t connection_id;
    bool is_query_only;
} AstKill;

typedef struct AstExplain {
    const AstStatement *statement; /* A query or an INSERT. */
    bool is_analyze;
} AstExplain;

typedef enum AstStatementKind {
    STATEMENT_QUERY,           /* `query` */
    STATEMENT_INSERT,          /* `insert` */
    STATEMENT_CREATE_DATABASE, /* `database` */
    STATEMENT_DROP_DATABASE,   /* `database` */
    STATEMENT_USE,             /* `database` */
    STATEMENT_CREATE_TABLE,    /* `create_table` */
    STATEMENT_DROP_TABLE,      /* `drop_table` */
    STATEMENT_TRUNCATE,        /* `drop_table` */
    STATEMENT_SHOW,            /* `show` */
    STATEMENT_SET,             /* `assignments` */
    STATEMENT_BEGIN,
    STATEMENT_COMMIT,
    STATEMENT_ROLLBACK,
    STATEMENT_KILL,    /* `kill` */
    STATEMENT_EXPLAIN, /* `explain` */
} AstStatementKind;

struct AstStatement {
    AstStatementKind kind;
    Bytes text;    /* From its first token to its last, without the semicolon. */
    bool has_more; /* Another statement follows. */
    union {
        const AstQuery *query;
        AstInsert insert;
        AstDatabase database;
        AstCreateTable create_table;
        AstDropTable drop_table;
        AstShow show;
        LIST(AstAssignment) assignments;
        AstKill kill;
        AstExplain explain;
    };
};
