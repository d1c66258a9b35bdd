/* A named place for backups: a folder under the file root, or a prefix in a bucket. */
#pragma once
#include "base/arena.h"
#include "base/status.h"
#include "engine/statement/statement.h"
#include "sql/ast.h"
#include "table/archive/archive.h"

#include <stdbool.h>
#include <stdint.h>

typedef struct RepositoryDef {
    const char *name;
    uint64_t id;
    int64_t created_us;
    bool is_read_only;
    bool is_local;
    const char *location;
    AstPropertyList properties;
} RepositoryDef;
typedef LIST(RepositoryDef) RepositoryList;

typedef struct BackupName {
    const char *label;
    const char *timestamp;
} BackupName;
typedef LIST(BackupName) BackupNameList;

/* What these give lasts as long as the statement. */

MUST_CHECK Status repositories_list(const Statement *statement, RepositoryList *out);
MUST_CHECK Status repository_find(const Statement *statement, const char *name, RepositoryDef *out);
/* It makes no request. */
MUST_CHECK Status repository_open(const Statement *statement, const RepositoryDef *definition,
                                  Repository *out);
/* In order of label and time. `wanted` may lack either part. */
MUST_CHECK Status repository_list_backups(const Repository *repository, BackupName wanted,
                                          Arena *arena, BackupNameList *out);
const char *manifest_name(BackupName name, Arena *arena);

/* CREATE, ALTER and DROP REPOSITORY. */
MUST_CHECK Status repository_create(Statement *statement);
MUST_CHECK Status repository_alter(Statement *statement);
MUST_CHECK Status repository_drop(Statement *statement);
