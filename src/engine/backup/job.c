#include "engine/backup/job.h"

#include "base/arena.h"
#include "base/buffer.h"
#include "base/bytes.h"
#include "base/clock.h"
#include "base/log.h"
#include "base/query.h"
#include "base/settings.h"
#include "base/status.h"
#include "base/thread.h"
#include "engine/engine.h"
#include "engine/session.h"
#include "engine/state.h"
#include "engine/statement/statement.h"
#include "io/output.h"
#include "table/entries.h"
#include "table/store.h"

#include <inttypes.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum {
    KEPT_JOBS_MAX = 10
};

static EntryKind kind_of(bool is_restore) {
    return is_restore ? ENTRY_RESTORE_JOB : ENTRY_BACKUP_JOB;
}

static const char *copy_text(Arena *arena, const char *text) {
    return arena_text(arena, bytes_of(text));
}

static BackupFacts facts_now(const BackupJob *job, Arena *arena) {
    BackupFacts facts = job->facts;
    facts.name.label = copy_text(arena, facts.name.label);
    facts.name.timestamp = copy_text(arena, facts.name.timestamp);
    facts.objects = copy_text(arena, facts.objects);
    facts.total_bytes = job->progress.total_bytes;
    facts.copied_bytes = job->progress.copied_bytes;
    facts.skipped_bytes = job->progress.skipped_bytes;
    facts.error = "";
    return facts;
}

static void write_facts(Output *output, const BackupFacts *facts) {
    output_varint(output, facts->id);
    output_counted(output, bytes_of(facts->name.label));
    output_counted(output, bytes_of(facts->name.timestamp));
    output_counted(output, bytes_of(facts->objects));
    output_signed(output, facts->timeout_seconds);
    output_signed(output, facts->created_us);
    output_signed(output, facts->finished_us);
    output_varint(output, facts->total_bytes);
    output_varint(output, facts->copied_bytes);
    output_varint(output, facts->skipped_bytes);
    output_counted(output, bytes_of(facts->error));
}

static BackupFacts read_facts(Reader *reader, Arena *arena) {
    BackupFacts facts = {.id = reader_varint(reader)};
    facts.name.label = arena_text(arena, reader_counted(reader));
    facts.name.timestamp = arena_text(arena, reader_counted(reader));
    facts.objects = arena_text(arena, reader_counted(reader));
    facts.timeout_seconds = reader_signed(reader);
    facts.created_us = reader_signed(reader);
    facts.finished_us = reader_signed(reader);
    facts.total_bytes = reader_varint(reader);
    facts.copied_bytes = reader_varint(reader);
    facts.skipped_bytes = reader_varint(reader);
    facts.error = arena_text(arena, reader_counted(reader));
    return facts;
}

MUST_CHECK static Status save(Store *store, const BackupJob *job, const Failure *outcome) {
    CLEANUP(arena_cleanup) Arena *arena = arena_create(NULL);
    CLEANUP(output_free) Output body = {0};
    BackupFacts facts = facts_now(job, arena);
    facts.finished_us = clock_wall_us();
    facts.error = outcome->message;
    write_facts(&body, &facts);
    TRY(body.status);
    Entry entry = {kind_of(job->is_restore), job->database_id, .body = buffer_bytes(&body.buffer)};
    return store_add_to_history(store, entry, facts.id, KEPT_JOBS_MAX);
}

void backup_job_set_timeout(const Statement *statement, int64_t timeout_seconds) {
    Settings settings = *statement->query->settings;
    settings.query_timeout_seconds = timeout_seconds;
    LOCK_GUARD(&statement->session->engine->lock);
    query_configure(statement->query, &settings);
}

/* The caller holds the engine's lock. Gives the link to the job, or the one that ends the list. */
static BackupJob **link_to(Engine *engine, uint64_t database_id) {
    BackupJob **link = &engine->backup_jobs;
    while (*link != NULL && (*link)->database_id != database_id) {
        link = &(*link)->next;
    }
    return link;
}

MUST_CHECK static Status enter(Engine *engine, const char *database, BackupJob *job) {
    LOCK_GUARD(&engine->lock);
    BackupJob **link = link_to(engine, job->database_id);
    if (*link != NULL) {
        return fail(ER_CANT_LOCK, "Database '%s' already has a backup or a restore under way",
                    database);
    }
    *link = job;
    return OK;
}

Status backup_job_run(Statement *statement, const char *database, BackupJob *job,
                      Status (*work)(void *context), void *context) {
    Engine *engine = statement->session->engine;
    job->facts.id = store_new_stamp(statement->store);
    job->facts.created_us = statement->query->started_wall_us;
    job->query = statement->query;
    TRY(store_find_database(statement->store, database, &job->database_id));
    TRY(enter(engine, database, job));
    Failure outcome = {0};
    failure_keep(&outcome, work(context));
    if (save(statement->store, job, &outcome) != OK) {
        LOG_WARNING(LOG_ENGINE, "Job %" PRIu64 " will not be listed: %s", job->facts.id,
                    status_message());
    }
    LOCK_GUARD(&engine->lock);
    *link_to(engine, job->database_id) = job->next;
    return failure_raise(&outcome);
}

static BackupFacts find_running(const Statement *statement, uint64_t database_id, bool is_restore) {
    LOCK_GUARD(&statement->session->engine->lock);
    const BackupJob *job = *link_to(statement->session->engine, database_id);
    return job != NULL && job->is_restore == is_restore ? facts_now(job, statement->query->arena)
                                                        : (BackupFacts){0};
}

/* A job is saved before it stops running, so in this order none is missed. */
Status backup_jobs_list(const Statement *statement, const char *database, bool are_restores,
                        BackupFactsList *out) {
    Arena *arena = statement->query->arena;
    uint64_t database_id = 0;
    EntryList entries = {0};
    TRY(store_find_database(statement->store, database, &database_id));
    BackupFacts running = find_running(statement, database_id, are_restores);
    TRY(store_list_entries(statement->store, kind_of(are_restores), database_id, arena, &entries));
    LIST_EACH (entry, &entries) {
        Reader body = reader_over(entry->body.data, entry->body.length);
        BackupFacts facts = read_facts(&body, arena);
        TRY(body.overrun ? fail(ER_TABLE_CORRUPT, "The record of a job is damaged") : OK);
        running.id = running.id == facts.id ? 0 : running.id;
        LIST_PUSH(arena, out, facts);
    }
    if (running.id != 0) {
        LIST_PUSH(arena, out, running);
    }
    return OK;
}

Status backup_job_cancel(const Statement *statement, const char *database, bool is_restore) {
    uint64_t database_id = 0;
    TRY(store_find_database(statement->store, database, &database_id));
    LOCK_GUARD(&statement->session->engine->lock);
    const BackupJob *job = *link_to(statement->session->engine, database_id);
    if (job == NULL || job->is_restore != is_restore) {
        return fail(ER_KEY_NOT_FOUND, "No %s job is currently running in database '%s'",
                    is_restore ? "restore" : "backup", database);
    }
    query_cancel(job->query, ER_QUERY_INTERRUPTED);
    return OK;
}
