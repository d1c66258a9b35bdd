/* The syntax tree of whole statements. What ast.h says of its own holds here too. */
#pragma once
#include "base/arena.h"
#include "base/bytes.h"
#include "sql/ast.h"
#include "sql/ast_access.h"
#include "sql/ast_backup.h"
#include "sql/ast_definition.h"
#include "sql/ast_materialized.h"
#include "sql/ast_routine_load.h"
#include "sql/ast_show.h"
#include "sql/ast_write.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct AstStatement;

typedef struct AstStatement AstStatement;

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
    const char *name;     /* NULL for all of them. */
    const AstExpr *value; /* NULL for DEFAULT. */
} AstAssignment;

typedef struct AstKill {
    uint64_t connection_id;
    bool is_query_only;
} AstKill;

typedef struct AstExplain {
    const AstStatement *statement; /* A query or a write. */
    bool is_analyze;
} AstExplain;

/* INTO OUTFILE. */
typedef struct AstExport {
    const AstQuery *query;
    const char *target;
    const char *format;
    AstPropertyList properties;
} AstExport;

typedef enum AstCatalogAction {
    CATALOG_CREATE,
    CATALOG_ALTER, /* One of `new_name`, `properties` and `comment`. */
    CATALOG_DROP,
    CATALOG_REFRESH,
    CATALOG_SWITCH,
} AstCatalogAction;

typedef struct AstCatalog {
    AstCatalogAction action;
    const char *name;
    bool is_conditional; /* IF EXISTS or IF NOT EXISTS. */
    const char *new_name;
    const char *comment;
    AstPropertyList properties;
    AstTableName refreshed; /* In the place of `name`: a table, or with no name a database. */
} AstCatalog;

typedef struct AstConfig {
    const AstExpr *condition;   /* On the rows that are shown, or NULL. */
    AstPropertyList properties; /* That are set. */
} AstConfig;

typedef enum AstStatementKind {
    STATEMENT_QUERY,           /* `query` */
    STATEMENT_WRITE,           /* `write` */
    STATEMENT_EXPORT,          /* `export` */
    STATEMENT_DESCRIBE_SOURCE, /* `query`, which reads all of a table function. */
    STATEMENT_CREATE_DATABASE, /* `database` */
    STATEMENT_ALTER_DATABASE,  /* `database` */
    STATEMENT_DROP_DATABASE,   /* `database` */
    STATEMENT_CATALOG,         /* `catalog` */
    STATEMENT_USE,             /* `database` */
    STATEMENT_CREATE_TABLE,    /* `create_table` */
    STATEMENT_ALTER_TABLE,     /* `alter_table` */
    STATEMENT_DROP_TABLE,      /* `drop_table` */
    STATEMENT_TRUNCATE,        /* `table` */
    STATEMENT_DEFINE_VIEW,     /* `view` */
    STATEMENT_MATERIALIZED,    /* `materialized` */
    STATEMENT_RECOVER,         /* `recover` */
    STATEMENT_PURGE,           /* The kind and the id of `recover`. */
    STATEMENT_ROUTINE_LOAD,    /* `routine_load` */
    STATEMENT_ANALYZE,         /* `analyze` */
    STATEMENT_SHOW,            /* `show` */
    STATEMENT_SET,             /* `assignments` */
    STATEMENT_SHOW_CONFIG,     /* `config` */
    STATEMENT_SET_CONFIG,      /* `config` */
    STATEMENT_BEGIN,           /* `label` */
    STATEMENT_COMMIT,
    STATEMENT_ROLLBACK,
    STATEMENT_COMPACT,  /* `table` */
    STATEMENT_KILL,     /* `kill` */
    STATEMENT_EXPLAIN,  /* `explain` */
    STATEMENT_ACCESS,   /* `access` */
    STATEMENT_BACKUP,   /* `backup` */
    STATEMENT_PREPARED, /* `prepared` */
    STATEMENT_NOTHING,  /* `ignored` */
} AstStatementKind;

struct AstStatement {
    AstStatementKind kind;
    Bytes text;            /* From its first token to its last, without the semicolon. */
    bool has_more;         /* Another statement follows. */
    AstPropertyList hints; /* The assignments of SET_VAR. */
    size_t parameter_count;
    union {
        const AstQuery *query;
        AstWrite write;
        AstExport export;
        const char *label; /* Or NULL. */
        AstTableName table;
        AstDatabase database;
        AstCatalog catalog;
        AstCreateTable create_table;
        AstAlterTable alter_table;
        AstDropTable drop_table;
        AstView view;
        AstMaterialized materialized;
        AstRecover recover;
        AstRoutineLoad routine_load;
        AstAnalyze analyze;
        AstShow show;
        LIST(AstAssignment) assignments;
        AstConfig config;
        AstKill kill;
        AstAccess access;
        AstBackup backup;
        AstPrepared prepared;
        AstExplain explain;
        const char *ignored; /* What it asked for, or NULL if that holds already. */
    };
};
