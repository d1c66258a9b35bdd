/* SHOW REPOSITORIES, SNAPSHOT, BACKUP and RESTORE, in Doris's columns. No secret is among them. */
#include "base/arena.h"
#include "base/query.h"
#include "base/status.h"
#include "base/text.h"
#include "catalog/partition.h"
#include "catalog/schema.h"
#include "connector/external/call.h"
#include "engine/backup/job.h"
#include "engine/backup/repository.h"
#include "engine/backup/statements.h"
#include "engine/describe/definition_text.h"
#include "engine/statement/listing.h"
#include "engine/statement/statement.h"
#include "sql/ast.h"
#include "sql/ast_backup.h"
#include "sql/ast_statement.h"
#include "table/archive/archive.h"
#include "table/store.h"

#include <inttypes.h>
#include <jansson.h>
#include <stdbool.h>
#include <stddef.h>
#include <string.h>

#define JOB_OUTCOME "@FinishedTime,UnfinishedTasks,Progress,TaskErrMsg,Status,#Timeout"

static const char *kind_of(const RepositoryDef *definition) {
    return definition->is_local ? "LOCAL" : "S3";
}

Status backup_show_repositories(Statement *statement) {
    RepositoryList all = {0};
    TRY(repositories_list(statement, &all));
    Listing listing = listing_create(
        statement, "#RepoId,RepoName,@CreateTime,IsReadOnly,Location,Broker,Type,ErrMsg");
    LIST_EACH (definition, &all) {
        listing_begin_row(&listing);
        listing_set_number(&listing, "RepoId", definition->id);
        listing_set(&listing, "RepoName", definition->name);
        listing_set_time(&listing, "CreateTime", definition->created_us);
        listing_set(&listing, "IsReadOnly", definition->is_read_only ? "true" : "false");
        listing_set(&listing, "Location", definition->location);
        listing_set(&listing, "Broker", "-");
        listing_set(&listing, "Type", kind_of(definition));
    }
    return listing_answer(&listing, NULL);
}

Status backup_show_definition(Statement *statement) {
    Arena *arena = statement->query->arena;
    RepositoryDef definition;
    TRY(repository_find(statement, statement->ast->backup.repository, &definition));
    PropertyList shown = {0};
    LIST_EACH (property, &definition.properties) {
        LIST_PUSH(arena, &shown, {property->name, external_property_shown(*property, arena)});
    }
    Text text = {.arena = arena};
    append_name(&text,
                definition.is_read_only ? "CREATE READ ONLY REPOSITORY " : "CREATE REPOSITORY ",
                definition.name);
    text_printf(&text, "\nWITH %s", kind_of(&definition));
    append_string(&text, "\nON LOCATION ", definition.location);
    append_property_lines(&text, shown.items, shown.count);
    Listing listing = listing_create(statement, "RepoName,CreateStmt");
    listing_add(&listing, definition.name);
    listing_add(&listing, text_string(&text));
    return listing_answer(&listing, NULL);
}

static json_t *describe_table(const ArchivedTable *table) {
    json_t *partitions = json_array();
    for (size_t index = 0; index < snapshot_partition_count(table->snapshot); index++) {
        json_array_append_new(
            partitions, json_string(snapshot_partition(table->snapshot, index).definition->name));
    }
    return json_pack("{s:s, s:o}", "name", table->name, "partition_names", partitions);
}

static const char *describe_archive(const Archive *archive, Arena *arena) {
    json_t *tables = json_array();
    json_t *views = json_array();
    LIST_EACH (table, &archive->tables) {
        if (snapshot_schema(table->snapshot)->query == NULL) {
            json_array_append_new(tables, describe_table(table));
        } else if (strchr(table->name, '/') == NULL) {
            json_array_append_new(views, json_pack("{s:s}", "name", table->name));
        }
    }
    json_t *whole = json_pack("{s:s, s:o, s:o}", "database", archive->database, "olap_table_list",
                              tables, "view_list", views);
    size_t length = json_dumpb(whole, NULL, 0, 0);
    char *text = arena_allocate(arena, length + 1);
    json_dumpb(whole, text, length, 0);
    json_decref(whole);
    return text;
}

MUST_CHECK static Status add_details(Listing *listing, const Repository *repository,
                                     BackupName name) {
    Query *query = listing->statement->query;
    Archive archive;
    TRY(archive_read_manifest(listing->statement->store, query, repository->manifests,
                              manifest_name(name, query->arena), &archive));
    listing_add(listing, archive.database);
    listing_add(listing, describe_archive(&archive, query->arena));
    return OK;
}

Status backup_show_snapshots(Statement *statement) {
    const AstBackup *ast = &statement->ast->backup;
    RepositoryDef definition;
    Repository repository;
    BackupNameList names = {0};
    TRY(repository_find(statement, ast->repository, &definition));
    TRY(repository_open(statement, &definition, &repository));
    TRY(repository_list_backups(&repository, (BackupName){ast->snapshot.name, ast->timestamp},
                                statement->query->arena, &names));
    bool has_details = ast->timestamp != NULL;
    Listing listing =
        listing_create(statement, has_details ? "Snapshot,Timestamp,Database,Details,Status"
                                              : "Snapshot,Timestamp,Status");
    LIST_EACH (name, &names) {
        listing_add(&listing, name->label);
        listing_add(&listing, name->timestamp);
        TRY(has_details ? add_details(&listing, &repository, *name) : OK);
        listing_add(&listing, "OK");
    }
    return listing_answer(&listing, NULL);
}

static const char *state_of(const BackupFacts *job, bool is_restore) {
    if (job->finished_us == 0) {
        return is_restore ? "DOWNLOADING" : "UPLOADING";
    }
    return job->error[0] == '\0' ? "FINISHED" : "CANCELLED";
}

static void add_job(Listing *listing, const BackupFacts *job, const char *database,
                    bool is_restore) {
    Arena *arena = listing->statement->query->arena;
    bool has_failed = job->error[0] != '\0';
    listing_begin_row(listing);
    listing_set_number(listing, "JobId", job->id);
    listing_set(listing, is_restore ? "Label" : "SnapshotName", job->name.label);
    if (is_restore) {
        listing_set(listing, "Timestamp", job->name.timestamp);
        listing_set(listing, "AllowLoad", "true");
        listing_set_number(listing, "ReplicationNum", 1);
    }
    listing_set(listing, "DbName", database);
    listing_set(listing, "State", state_of(job, is_restore));
    listing_set(listing, is_restore ? "RestoreObjs" : "BackupObjs", job->objects);
    listing_set_time(listing, "CreateTime", job->created_us);
    listing_set_time(listing, "SnapshotFinishedTime", job->created_us);
    listing_set_time(listing, is_restore ? "DownloadFinishedTime" : "UploadFinishedTime",
                     has_failed ? 0 : job->finished_us);
    listing_set_time(listing, "FinishedTime", job->finished_us);
    listing_set(listing, "UnfinishedTasks", "");
    listing_set(listing, "Progress",
                arena_printf(arena, "%" PRIu64 " of %" PRIu64 " bytes copied, %" PRIu64 " skipped",
                             job->copied_bytes, job->total_bytes, job->skipped_bytes));
    listing_set(listing, "TaskErrMsg", job->error);
    listing_set(listing, "Status",
                has_failed ? arena_printf(arena, "[COMMON_ERROR, msg: %s]", job->error) : "[OK]");
    listing_set_number(listing, "Timeout", (uint64_t)job->timeout_seconds);
}

Status backup_show_jobs(Statement *statement) {
    const AstBackup *ast = &statement->ast->backup;
    const char *database = NULL;
    BackupFactsList jobs = {0};
    TRY(statement_database(statement, ast->snapshot.database, &database));
    TRY(backup_jobs_list(statement, database, ast->is_restore, &jobs));
    Listing listing = listing_create(
        statement, ast->is_restore
                       ? "#JobId,Label,Timestamp,DbName,State,AllowLoad,#ReplicationNum,"
                         "ReplicaAllocation,ReserveReplica,ReserveDynamicPartitionEnable,"
                         "RestoreObjs,@CreateTime,@MetaPreparedTime,@SnapshotFinishedTime,"
                         "@DownloadFinishedTime," JOB_OUTCOME
                       : "#JobId,SnapshotName,DbName,State,BackupObjs,@CreateTime,"
                         "@SnapshotFinishedTime,@UploadFinishedTime," JOB_OUTCOME);
    LIST_EACH (job, &jobs) {
        add_job(&listing, job, database, ast->is_restore);
    }
    return listing_answer(&listing, ast->condition);
}
