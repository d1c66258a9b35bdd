#include "engine/statement/routine_load.h"

#include "base/arena.h"
#include "base/query.h"
#include "base/settings.h"
#include "base/status.h"
#include "base/thread.h"
#include "catalog/schema.h"
#include "engine/access/access.h"
#include "engine/define/names.h"
#include "engine/engine.h"
#include "engine/session.h"
#include "engine/state.h"
#include "engine/statement/statement.h"
#include "load/routine/definition.h"
#include "load/routine/job.h"
#include "load/routine/jobs.h"
#include "load/routine/kafka/client.h"
#include "load/routine/kafka/source.h"
#include "load/routine/record.h"
#include "load/routine/sink.h"
#include "sql/ast.h"
#include "sql/ast_routine_load.h"
#include "sql/ast_statement.h"
#include "sql/privilege.h"
#include "table/store.h"

#include <inttypes.h>
#include <stdbool.h>
#include <stddef.h>
#include <string.h>

static Query *create_query(void *context) {
    Engine *engine = context;
    LOCK_GUARD(&engine->lock);
    Query *query = query_create(&engine->work, &engine->defaults);
    query->pool = engine->pool;
    query->spill_directory = store_spill_directory(engine->store);
    return query;
}

JobHost routine_load_host(Engine *engine) {
    return (JobHost){.store = engine->store,
                     .budget = &engine->work,
                     .create_query = create_query,
                     .context = engine};
}

const char *routine_load_table(const Statement *statement, const JobRecord *record) {
    TableName target;
    return job_target(statement->store, record, statement->query->arena, &target) == OK
               ? target.name
               : NULL;
}

Status routine_loads_find(Statement *statement, const char *database, const char *name,
                          bool wants_finished, JobReportList *out) {
    Arena *arena = statement->query->arena;
    uint64_t database_id = 0;
    TRY(store_find_database(statement->store, database, &database_id));
    JobReportList all;
    TRY(jobs_list(statement->session->engine->jobs, database_id, arena, &all));
    *out = (JobReportList){0};
    LIST_EACH (report, &all) {
        const JobRecord *record = &report->record;
        if ((name != NULL && strcmp(record->name, name) != 0) ||
            (job_state_is_final(record->state) && !wants_finished)) {
            continue;
        }
        Status status = access_require(statement->session, PRIVILEGE_LOAD, database,
                                       routine_load_table(statement, record));
        if (status == OK) {
            LIST_PUSH(arena, out, *report);
        } else if (name != NULL && !job_state_is_final(record->state)) {
            return status;
        }
    }
    if (name != NULL && out->count == 0) {
        return fail(ER_WRONG_ARGUMENTS, "There is no %sroutine load job [%s] in database [%s]",
                    wants_finished ? "" : "unfinished ", name, database);
    }
    return OK;
}

/* Applies what CREATE and ALTER have in common, and checks that the whole would run. */
MUST_CHECK static Status define(Statement *statement, JobRecord *record)
{
    const AstRoutineLoad *routine = &statement->ast->routine_load;
    Query *query = statement->query;
    if (statement->ast->parameter_count > 0) {
        return fail(ER_NOT_PREPARABLE, "A routine load cannot have parameters");
    }
    LIST_EACH (clause, &routine->clauses) {
        properties_put(&record->clauses, query->arena, (Property){clause->name, clause->value});
    }
    TRY(job_properties_change(record, query->arena, &routine->properties));
    TRY(sink_rehearse(statement->store, record, query));
    TRY(kafka_source_change(&record->source, query->arena, job_time_zone(record),
                            &routine->source));
    if (properties_find(&record->source.settings, "group.id") == NULL) {
        const char *group =
            arena_printf(query->arena, "%s_%" PRIx64, record->name, (uint64_t)record->created_us);
        properties_put(&record->source.settings, query->arena, (Property){"group.id", group});
    }
    return kafka_check(&record->source);
}

MUST_CHECK static Status create(Statement *statement, const char *database) {
    const AstRoutineLoad *routine = &statement->ast->routine_load;
    Query *query = statement->query;
    JobRecord record = {
        .name = routine->job.name,
        .account = query->account,
        .comment = routine->comment != NULL ? routine->comment : "",
        .reason = "",
        .created_us = query->started_wall_us,
    };
    TRY(name_check(NAME_OF_JOB, record.name));
    if (routine->table != NULL) {
        PinnedTable table;
        TRY(statement_pin(statement, (AstTableName){.database = database, .name = routine->table},
                          &table));
        record.table_id = snapshot_table_id(table.snapshot);
    }
    TRY(store_find_database(statement->store, database, &record.database_id));
    Property zone = {"timezone", arena_printf(query->arena, "%s", query->settings->time_zone)};
    properties_put(&record.properties, query->arena, zone);
    TRY(define(statement, &record));
    return jobs_add(statement->session->engine->jobs, &record);
}

MUST_CHECK static Status require_paused(const JobRecord *record, const char *action) {
    TRY(job_record_check_unfinished(record));
    if (record->state != JOB_PAUSED) {
        return fail(ER_WRONG_ARGUMENTS, "Only a PAUSED job can be %s, and [%s] is %s", action,
                    record->name, job_state_name(record->state));
    }
    return OK;
}

MUST_CHECK static Status alter(void *context, JobRecord *record) {
    Statement *statement = context;
    TRY(require_paused(record, "altered"));
    if (strcmp(record->account, statement->query->account) != 0 &&
        kafka_changes_redirect_credentials(&record->source, &statement->ast->routine_load.source)) {
        TRY(access_require(statement->session, PRIVILEGE_ADMIN, NULL, NULL));
    }
    return define(statement, record);
}

MUST_CHECK static Status pause_job(void *context, JobRecord *record) {
    const Query *query = ((Statement *)context)->query;
    return job_record_move(record, JOB_PAUSED,
                           arena_printf(query->arena, "Paused by %s", query->account));
}

MUST_CHECK static Status resume_job(void *context, JobRecord *record) {
    (void)context;
    TRY(require_paused(record, "resumed"));
    record->counters[COUNTER_ERROR_ROWS_SINCE_RESUME] = 0;
    return job_record_move(record, JOB_NEED_SCHEDULE, "");
}

MUST_CHECK static Status stop_job(void *context, JobRecord *record) {
    const Query *query = ((Statement *)context)->query;
    return job_record_move(record, JOB_STOPPED,
                           arena_printf(query->arena, "Stopped by %s", query->account));
}

Status run_routine_load(Statement *statement) {
    static Status (*const edits[])(void *, JobRecord *) = {
        [ROUTINE_ALTER] = alter,
        [ROUTINE_PAUSE] = pause_job,
        [ROUTINE_RESUME] = resume_job,
        [ROUTINE_STOP] = stop_job,
    };
    const AstRoutineLoad *routine = &statement->ast->routine_load;
    const char *database = NULL;
    TRY(statement_database(statement, routine->job.database, &database));
    if (routine->action == ROUTINE_CREATE) {
        return create(statement, database);
    }
    JobReportList reports;
    TRY(routine_loads_find(statement, database, routine->job.name, false, &reports));
    LIST_EACH (report, &reports) {
        Status status =
            jobs_change(statement->session->engine->jobs, report->record.id,
                        statement->query->arena, (JobEdit){edits[routine->action], statement});
        /* ALL passes over the jobs whose state does not allow it. */
        TRY(routine->job.name == NULL && status == ER_WRONG_ARGUMENTS ? OK : status);
    }
    return OK;
}
