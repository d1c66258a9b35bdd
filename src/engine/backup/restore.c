/* RESTORE. Tables and plain views come back in one commit. Materialized views are then defined
 * anew and computed from those tables, so a failure there is only a warning. */
#include "table/write/restore.h"

#include "base/arena.h"
#include "base/query.h"
#include "base/status.h"
#include "catalog/schema.h"
#include "engine/backup/job.h"
#include "engine/backup/repository.h"
#include "engine/backup/request.h"
#include "engine/backup/statements.h"
#include "engine/define/define.h"
#include "engine/define/schema/properties.h"
#include "engine/engine.h"
#include "engine/session.h"
#include "engine/state.h"
#include "engine/statement/statement.h"
#include "engine/views/queue.h"
#include "engine/views/service.h"
#include "engine/views/statements.h"
#include "engine/views/tasks.h"
#include "sql/ast_materialized.h"
#include "table/archive/archive.h"
#include "table/store.h"
#include "view/record.h"
#include "view/registry.h"

#include <stdbool.h>
#include <stddef.h>
#include <string.h>

#define DYNAMIC_SWITCH "dynamic_partition.enable"

static bool is_materialized(const ArchivedTable *table) {
    return schema_is_materialized(snapshot_schema(table->snapshot));
}

/* Dynamic partitions would soon drop the old rows that have just been restored. */
static TableSchema restored_schema(const BackupRequest *request, const ArchivedTable *table) {
    TableSchema schema = *snapshot_schema(table->snapshot);
    if (schema.query_database != NULL &&
        strcmp(schema.query_database, request->archive.database) == 0) {
        schema.query_database = request->database;
    }
    if (schema_property(&schema, "dynamic_partition.time_unit") != NULL &&
        !request->keeps_dynamic_partitions) {
        property_put(request->statement->query->arena, &schema, DYNAMIC_SWITCH, "false");
    }
    return schema;
}

MUST_CHECK static Status restore_tables(BackupRequest *request) {
    Query *query = request->statement->query;
    Restoration restoration = {.database = request->database,
                               .repository = &request->repository,
                               .drops_other_partitions = request->cleans_partitions,
                               .lacks_rows = request->archive.lacks_rows,
                               .progress = &request->job.progress};
    LIST_EACH (table, &request->archive.tables) {
        if (!is_materialized(table)) {
            LIST_PUSH(query->arena, &restoration.tables, {*table, restored_schema(request, table)});
        }
    }
    return store_restore(request->statement->store, query, &restoration);
}

MUST_CHECK static Status follow_owner(const BackupRequest *request, ViewRule *rule,
                                      TableName *name) {
    Statement *statement = request->statement;
    LIST_EACH (table, &request->archive.tables) {
        if (snapshot_table_id(table->snapshot) == rule->owner_id) {
            CLEANUP(snapshot_cleanup) Snapshot *owner = NULL;
            TRY(store_retain(statement->store, (TableName){name->database, table->name}, &owner));
            rule->owner_id = snapshot_table_id(owner);
            name->name = view_table_name(statement->query->arena, rule->owner_id,
                                         view_short_name(name->name));
            break;
        }
    }
    return OK;
}

/* One that is there already keeps its own definition. */
MUST_CHECK static Status restore_view(const BackupRequest *request, const ArchivedTable *table) {
    Statement *statement = request->statement;
    Query *query = statement->query;
    TableName name = {request->database, table->name};
    ViewRecord record;
    TRY(view_record_of(table->snapshot, query->arena, &record));
    TRY(follow_owner(request, &record.rule, &name));
    TableDraft draft = snapshot_draft(table->snapshot, query->arena);
    draft.schema = restored_schema(request, table);
    ViewRecord empty = {.rule = record.rule, .input_count = record.input_count};
    TRY(view_record_encode(&empty, query->arena, &draft.view_record));
    TRY(store_create_table(statement->store, name, &draft, true));
    if (record.stamp == 0) {
        return OK;
    }
    Snapshot *view = NULL;
    TRY(views_pin(statement, name, &view));
    TRY(view_record_of(view, query->arena, &record));
    ViewTask task = {.view_id = snapshot_table_id(view), .request.method = REFRESH_COMPLETE};
    return refresh_queue_run(statement->session->engine->views->queue, query, &record.rule, &task);
}

static bool is_restored(const BackupRequest *request, const char *name) {
    LIST_EACH (table, &request->archive.tables) {
        if (strcmp(table->name, name) == 0) {
            return true;
        }
    }
    return false;
}

/* Views have no place in the recycle bin, so they are left alone. */
MUST_CHECK static Status drop_other_tables(const BackupRequest *request) {
    Statement *statement = request->statement;
    NameList names = {0};
    TRY(store_list_tables(statement->store, request->database, statement->query->arena, &names));
    LIST_EACH (name, &names) {
        TableName other = {request->database, *name};
        CLEANUP(snapshot_cleanup) Snapshot *snapshot = NULL;
        if (!is_restored(request, *name) &&
            store_retain(statement->store, other, &snapshot) == OK &&
            snapshot_schema(snapshot)->query == NULL) {
            TRY(store_drop_table(statement->store, other, (DropOptions){.if_exists = true}));
        }
    }
    return OK;
}

MUST_CHECK static Status restore(void *context) {
    BackupRequest *request = context;
    TRY(restore_tables(request));
    LIST_EACH (table, &request->archive.tables) {
        Status status = is_materialized(table) ? restore_view(request, table) : OK;
        if (status != OK) {
            statement_warn(request->statement, status, "Materialized view '%s' is not ready: %s",
                           view_short_name(table->name), status_message());
        }
    }
    return request->cleans_tables ? drop_other_tables(request) : OK;
}

MUST_CHECK static Status find_backup(BackupRequest *request) {
    BackupName *name = &request->job.facts.name;
    BackupNameList found = {0};
    TRY(repository_list_backups(&request->repository, *name, request->statement->query->arena,
                                &found));
    if (found.count == 0) {
        return fail(ER_KEY_NOT_FOUND, "Repository '%s' has no snapshot '%s'%s%s",
                    request->definition.name, name->label, name->timestamp != NULL ? " of " : "",
                    name->timestamp != NULL ? name->timestamp : "");
    }
    *name = found.items[0];
    return found.count == 1
               ? OK
               : fail(ER_WRONG_ARGUMENTS,
                      "Several snapshots are called '%s': give \"backup_timestamp\"", name->label);
}

Status backup_restore(Statement *statement) {
    Query *query = statement->query;
    BackupRequest request;
    TRY(request_read(statement, &request));
    TRY(define_check_database_name(request.database));
    TRY(find_backup(&request));
    TRY(archive_read_manifest(statement->store, query, request.repository.manifests,
                              manifest_name(request.job.facts.name, query->arena),
                              &request.archive));
    TRY(request_choose_tables(&request));
    TRY(store_create_database(statement->store, request.database, true));
    return backup_job_run(statement, request.database, &request.job, restore, &request);
}
