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

MUST_CHECK static Status write_archive(void *context) {
    BackupRequest *request = context;
    const Query *query = request->statement->query;
    const Repository *repository = &request->repository;
    BackupName name = request->job.facts.name;
    BackupNameList rivals = {0};
    TRY(repository_list_backups(repository, (BackupName){.label = name.label}, query->arena,
                                &rivals));
    if (rivals.count > 0) {
        return fail(ER_LABEL_EXISTS, "Snapshot with name '%s' already exists in repository '%s'",
                    name.label, request->definition.name);
    }
    TRY(archive_write_segments(&request->archive, query, repository, request->copies_all,
                               &request->job.progress));
    return archive_write_manifest(&request->archive, query, repository->manifests,
                                  manifest_name(name, query->arena));
}

MUST_CHECK static Status back_up(Statement *statement) {
    BackupRequest request;
    TRY(request_read(statement, &request));
    if (request.definition.is_read_only) {
        return fail(ER_NON_UPDATABLE, "Repository '%s' is read only", request.definition.name);
    }
    TRY(archive_of_database(statement->store, statement->query, request.database,
                            &request.archive));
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
