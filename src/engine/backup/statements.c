#include "engine/backup/statements.h"

#include "base/arena.h"
#include "base/bytes.h"
#include "base/query.h"
#include "base/settings.h"
#include "base/status.h"
#include "engine/backup/job.h"
#include "engine/backup/repository.h"
#include "engine/backup/request.h"
#include "engine/statement/statement.h"
#include "engine/views/statements.h"
#include "sql/ast.h"
#include "sql/ast_backup.h"
#include "sql/ast_statement.h"
#include "table/archive/archive.h"
#include "table/entries.h"
#include "table/lock.h"

#include <stddef.h>
#include <string.h>

/* As Doris spells it: 2026-01-02-15-04-05. */
static const char *timestamp_of(const Query *query) {
    char *text = arena_text(
        query->arena,
        bytes_of(moment_text(query->arena, query->settings->time_zone, query->started_wall_us)));
    for (char *mark = strpbrk(text, " :"); mark != NULL; mark = strpbrk(mark, " :")) {
        *mark = '-';
    }
    return text;
}

MUST_CHECK static Status check_label(const BackupRequest *request) {
    BackupName wanted = {.label = request->job.facts.name.label};
    BackupNameList rivals = {0};
    TRY(repository_list_backups(&request->repository, wanted, request->statement->query->arena,
                                &rivals));
    if (rivals.count > 0) {
        return fail(ER_LABEL_EXISTS, "Snapshot with name '%s' already exists in repository '%s'",
                    wanted.label, request->definition.name);
    }
    return OK;
}

/* Another backup may take the label while the files are copied. */
MUST_CHECK static Status write_archive(void *context) {
    BackupRequest *request = context;
    const Statement *statement = request->statement;
    const Query *query = statement->query;
    TRY(check_label(request));
    TRY(archive_write_segments(&request->archive, query, &request->repository, request->copies_all,
                               &request->job.progress));
    CLEANUP(store_unlock) StoreLock lock = {0};
    TRY(entries_lock(statement->store, ENTRY_BACKUP_JOB, query, &lock));
    TRY(check_label(request));
    return archive_write_manifest(&request->archive, query, request->repository.manifests,
                                  manifest_name(request->job.facts.name, query->arena));
}

MUST_CHECK static Status back_up(Statement *statement) {
    BackupRequest request;
    TRY(request_read(statement, &request));
    if (request.definition.is_read_only) {
        return fail(ER_NON_UPDATABLE, "Repository '%s' is read only", request.definition.name);
    }
    TRY(archive_of_database(statement->store, statement->query, request.database,
                            &request.archive));
    request.archive.lacks_rows = request.skips_rows;
    TRY(request_choose_tables(&request));
    request.job.facts.name.timestamp = timestamp_of(statement->query);
    return backup_job_run(statement, request.database, &request.job, write_archive, &request);
}

MUST_CHECK static Status run_job(Statement *statement) {
    return statement->ast->backup.is_restore ? backup_restore(statement) : back_up(statement);
}

MUST_CHECK static Status cancel(Statement *statement) {
    const AstBackup *ast = &statement->ast->backup;
    const char *database = NULL;
    TRY(statement_database(statement, ast->snapshot.database, &database));
    return backup_job_cancel(statement, database, ast->is_restore);
}

Status run_backup(Statement *statement) {
    static Status (*const runners[])(Statement *) = {
        [BACKUP_CREATE_REPOSITORY] = repository_create,
        [BACKUP_ALTER_REPOSITORY] = repository_alter,
        [BACKUP_DROP_REPOSITORY] = repository_drop,
        [BACKUP_SHOW_REPOSITORIES] = backup_show_repositories,
        [BACKUP_SHOW_CREATE_REPOSITORY] = backup_show_definition,
        [BACKUP_SHOW_SNAPSHOTS] = backup_show_snapshots,
        [BACKUP_RUN] = run_job,
        [BACKUP_SHOW_JOBS] = backup_show_jobs,
        [BACKUP_CANCEL] = cancel,
    };
    return runners[statement->ast->backup.action](statement);
}
