/* One BACKUP or RESTORE. It runs within its statement, while other sessions can watch and cancel
 * it, and the newest few of each database stay in the catalog. */
#pragma once
#include "base/arena.h"
#include "base/query.h"
#include "base/status.h"
#include "engine/backup/repository.h"
#include "engine/statement/statement.h"
#include "table/archive/archive.h"

#include <stdbool.h>
#include <stdint.h>

typedef struct BackupFacts {
    uint64_t id;
    BackupName name;
    const char *objects; /* Its tables, as a list in brackets. */
    int64_t timeout_seconds;
    int64_t created_us;
    int64_t finished_us; /* Zero while it runs. */
    uint64_t total_bytes;
    uint64_t copied_bytes;
    uint64_t skipped_bytes;
    const char *error; /* Empty unless it has failed. */
} BackupFacts;
typedef LIST(BackupFacts) BackupFactsList;

/* Only `progress` changes while it runs. */
typedef struct BackupJob {
    BackupFacts facts;
    bool is_restore;
    uint64_t database_id;
    Query *query;
    CopyProgress progress;
    struct BackupJob *next;
} BackupJob;

/* Gives the statement the job's timeout in the place of its own. */
void backup_job_set_timeout(const Statement *statement, int64_t timeout_seconds);
/* `job` has its name, objects and timeout. A database has one job at a time. */
MUST_CHECK Status backup_job_run(Statement *statement, const char *database, BackupJob *job,
                                 Status (*work)(void *context), void *context);
/* Oldest first. */
MUST_CHECK Status backup_jobs_list(const Statement *statement, const char *database,
                                   bool are_restores, BackupFactsList *out);
MUST_CHECK Status backup_job_cancel(const Statement *statement, const char *database,
                                    bool is_restore);
