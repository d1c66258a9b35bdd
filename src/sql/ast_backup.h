/* The syntax tree of the statements about repositories, backups and restores. */
#pragma once
#include "base/arena.h"
#include "sql/ast.h"

#include <stdbool.h>

typedef enum AstBackupAction {
    BACKUP_CREATE_REPOSITORY,
    BACKUP_ALTER_REPOSITORY,
    BACKUP_DROP_REPOSITORY,
    BACKUP_SHOW_REPOSITORIES,
    BACKUP_SHOW_CREATE_REPOSITORY,
    BACKUP_SHOW_SNAPSHOTS,
    BACKUP_RUN, /* This and the next two are about a restore if `is_restore`. */
    BACKUP_SHOW_JOBS,
    BACKUP_CANCEL,
} AstBackupAction;

typedef struct AstBackupTable {
    const char *name;
    AstNameList partitions; /* Empty for all. */
    const char *alias;      /* Or NULL. */
} AstBackupTable;

/* Each pointer is NULL if that part is absent. */
typedef struct AstBackup {
    AstBackupAction action;
    bool is_restore;
    const char *repository;
    bool is_read_only;
    bool is_local; /* The repository is a folder. */
    const char *location;
    AstTableName snapshot; /* For jobs, only its database. */
    const char *timestamp;
    LIST(AstBackupTable) tables;
    bool excludes; /* Those tables. */
    AstPropertyList properties;
    const AstExpr *condition;
} AstBackup;
