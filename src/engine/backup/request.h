/* What a BACKUP or a RESTORE asks for: its properties, and its choice of tables. */
#pragma once
#include "base/status.h"
#include "engine/backup/job.h"
#include "engine/backup/repository.h"
#include "engine/statement/statement.h"
#include "sql/ast_backup.h"
#include "table/archive/archive.h"

#include <stdbool.h>

typedef struct BackupRequest {
    Statement *statement;
    const AstBackup *ast;
    const char *database;
    RepositoryDef definition;
    Repository repository;
    BackupJob job;
    Archive archive;
    bool copies_all;
    bool skips_rows;
    bool keeps_dynamic_partitions;
    bool cleans_tables;
    bool cleans_partitions;
} BackupRequest;

/* Fills in all but the archive, and the job's objects. */
MUST_CHECK Status request_read(Statement *statement, BackupRequest *out);
/* Narrows the archive to the tables and partitions that were asked for, under their new names, and
 * lists them in the job. A synchronous view goes with its table. No view keeps its rows. */
MUST_CHECK Status request_choose_tables(BackupRequest *request);
