/* The syntax tree. It lives in the query's arena and borrows spans of the statement's text. Names
 * are unquoted and keep their case. No tree is deeper than AST_DEPTH_MAX; chains of AND, of OR and
 * of one set operator are flat lists, so they may be of any length. */
#pragma once
#include <stdbool.h>
#include <stdint.h>

#include "base/arena.h"
#include "base/bytes.h"
#include "sql/lexer.h"
#include "types/type.h"

struct AstExpr;
struct AstQuery;
struct AstStatement;
struct AstTable;

enum {
    AST_DEPTH_MAX = 1000
};

typedef struct AstExpr AstExpr;
typedef struct AstQuery AstQuery;
typedef struct AstTable AstTable;
typedef struct AstStatement AstStatement;
typedef LIST(const AstExpr *) AstExprList;
typedef LIST(const char *) AstNameList;

typedef struct AstTableName {
    const char *database; /* Or NULL. */
    const char *name;
} AstTableName;

typedef struct AstProperty {
    const char *name;
    const char *value;
} AstProperty;
typedef LIST(AstProperty) AstPropertyList;

/* Expressions. */

typedef enum AstExprKind {
    AST_NULL,
    AST_BOOLEAN,         /* `truth` */
    AST_NUMBER,          /* `name` has the digits, and perhaps a sign. */
    AST_STRING,          /* `string` */
    AST_TEMPORAL,        /* DATE '...' or TIMESTAMP '...': `string` and `is_date`. */
    AST_COLUMN,          /* `name` and `qualifier`. */
    AST_STAR,            /* `qualifier`; the operands are the columns of EXCEPT. */
    AST_SYSTEM_VARIABLE, /* `name` and `is_global`. */
    AST_USER_VARIABLE,   /* `name` */
    AST_DEFAULT,
    AST_CALL,     /* `name` and `is_distinct`. Operators are calls too; count(*) has no operand. */
    AST_CAST,     /* `type` */
    AST_INTERVAL, /* `name` is the unit. Left only where no date arithmetic could take it. */
    AST_ROW,
    AST_COMPARE, /* `comparison` */
    AST_AND,
    AST_OR,
    AST_NOT,
    AST_IS_NULL,
    AST_BETWEEN,
    AST_IN,          /* The tested value, then the list. */
    AST_CASE,        /* Pairs of condition and result, then the result if none holds. */
    AST_SIMPLE_CASE, /* The tested value, pairs of value and result, then the last result. */
    AST_SUBQUERY,    /* `query` */
    AST_EXISTS,      /* `query` */
    AST_ANY,         /* `operand comparison ANY (query)`. IN and ALL are written with it. */
} AstExprKind;

typedef enum AstComparison {
    AST_EQUAL,
    AST_NOT_EQUAL,
    AST_LESS,
    AST_LESS_EQUAL,
    AST_GREATER,
    AST_GREATER_EQUAL,
    AST_NULL_SAFE_EQUAL,
} AstComparison;

struct AstExpr {
    AstExprKind kind;
    uint32_t depth;
    SourcePosition position;
    AstExprList operands;
    union {
        const char *name;
        const AstQuery *query;
    };
    union {
        Bytes string;
        AstTableName qualifier; /* Its name is NULL if there is none. */
        Type type;
        AstComparison comparison;
    };
    union {
        bool truth;
        bool is_date;
        bool is_global;
        bool is_distinct;
    };
};

/* Queries. */

typedef enum AstJoinKind {
    AST_JOIN_INNER, /* Also CROSS JOIN and the comma. */
    AST_JOIN_LEFT,
    AST_JOIN_RIGHT,
    AST_JOIN_FULL,
    AST_JOIN_LEFT_SEMI,
    AST_JOIN_LEFT_ANTI,
    AST_JOIN_RIGHT_SEMI,
    AST_JOIN_RIGHT_ANTI,
} AstJoinKind;

typedef enum AstTableKind {
    AST_TABLE_NAMED,    /* `name` */
    AST_TABLE_FUNCTION, /* `name` and `arguments`. */
    AST_TABLE_QUERY,    /* `query` */
    AST_TABLE_JOIN,     /* `join` */
} AstTableKind;

typedef struct AstJoin {
    AstJoinKind kind;
    const AstTable *left;
    const AstTable *right;
    const AstExpr *condition; /* Or NULL. */
    AstNameList using_columns;
    bool is_natural;
} AstJoin;

struct AstTable {
    AstTableKind kind;
    uint32_t depth;
    SourcePosition position;
    AstTableName name;
    AstPropertyList arguments;
    const AstQuery *query;
    AstJoin join;
    const char *alias; /* Or NULL. */
    AstNameList column_aliases;
};

typedef struct AstSelectItem {
    const AstExpr *expr;
    const char *alias; /* Or NULL. */
    Bytes text;        /* The expression as it was written. */
} AstSelectItem;

typedef struct AstSelect {
    bool is_distinct;
    LIST(AstSelectItem) items;
    const AstTable *from; /* NULL if absent, as are `where` and `having`. */
    const AstExpr *where;
    AstExprList group_by;
    const AstExpr *having;
} AstSelect;

typedef struct AstOrderKey {
    const AstExpr *expr;
    bool is_descending;
    bool nulls_first; /* With the default filled in. */
} AstOrderKey;

typedef struct AstCommonTable {
    const char *name;
    SourcePosition position;
    AstNameList column_aliases;
    const AstQuery *query;
} AstCommonTable;

typedef enum AstQueryKind {
    AST_QUERY_SELECT, /* `select` */
    AST_QUERY_VALUES, /* `rows` */
    AST_QUERY_NESTED, /* One of `operands`, which has clauses of its own. */
    AST_QUERY_UNION,  /* Two or more `operands` and `keeps_duplicates`, as have the next two. */
    AST_QUERY_INTERSECT,
    AST_QUERY_EXCEPT,
} AstQueryKind;

struct AstQuery {
    AstQueryKind kind;
    uint32_t depth;
    SourcePosition position;
    Bytes text; /* As it was written, or empty. */
    LIST(AstCommonTable) common_tables;
    AstSelect select;
    AstExprList rows; /* Each is an AST_ROW. */
    LIST(const AstQuery *) operands;
    bool keeps_duplicates;
    LIST(AstOrderKey) order_by;
    bool has_limit;
    uint64_t limit;
    uint64_t offset;
};

/* Other statements. */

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
