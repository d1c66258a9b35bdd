#include "load/routine/job.h"

#include "base/arena.h"
#include "base/buffer.h"
#include "base/bytes.h"
#include "base/clock.h"
#include "base/memory.h"
#include "base/query.h"
#include "base/status.h"
#include "base/thread.h"
#include "catalog/catalog.h"
#include "io/output.h"
#include "load/routine/record.h"
#include "table/lock.h"
#include "table/store.h"
#include "table/write/swap.h"
#include "table/write/transaction.h"

#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef struct KeptErrorLog {
    Arena *arena; /* NULL for a place that has not been used. */
    ErrorLogName name;
} KeptErrorLog;

struct Job {
    uint64_t id;
    const JobHost *host;
    atomic_uint_fast64_t epoch; /* Of the swaps, when its record was last read. */

    Mutex lock; /* Guards the rest. Never held across I/O. */
    uint64_t version;
    Buffer body;
    uint64_t aborted_count; /* An aborted batch saves nothing, so this rides on the next save. */
    Condition interrupted;
    bool is_interrupted;
    bool must_end;
    Interruptible *watched;
    Position *ends;
    size_t end_count;
    char remark[STATUS_MESSAGE_BYTES];
    uint64_t transaction_id;
    int64_t batch_started_us;
    KeptErrorLog error_logs[ERROR_LOGS_MAX]; /* The newest is last. */
};

Status job_open(const JobHost *host, uint64_t id, uint64_t version, Bytes body, Job **out) {
    CLEANUP(arena_cleanup) Arena *arena = arena_create(NULL);
    CLEANUP(buffer_free) Buffer copy = {0};
    JobRecord record = {0};
    if (version > 0) {
        TRY(job_record_decode(body, arena, &record));
        TRY(buffer_append(&copy, body.data, body.length));
    }
    *out = HEAP_NEW(Job);
    **out = (Job){.id = id,
                  .host = host,
                  .version = version,
                  .body = buffer_take(&copy),
                  .aborted_count = record.counters[COUNTER_ABORTED_TASKS]};
    return OK;
}

void job_close(Job *job) {
    for (size_t index = 0; index < ERROR_LOGS_MAX; index++) {
        arena_destroy(job->error_logs[index].arena);
    }
    buffer_free(&job->body);
    free(job->ends);
    free(job);
}

const JobHost *job_host(const Job *job) {
    return job->host;
}

uint64_t job_id(const Job *job) {
    return job->id;
}

static JobRecord decode(const Job *job, Arena *arena) {
    JobRecord record;
    Status status = job_record_decode(buffer_bytes(&job->body), arena, &record);
    ASSERT(status == OK);
    record.id = job->id;
    record.version = job->version;
    record.counters[COUNTER_ABORTED_TASKS] = job->aborted_count;
    return record;
}

JobRecord job_read(Job *job, Arena *arena) {
    LOCK_GUARD(&job->lock);
    return decode(job, arena);
}

static ErrorLogName copy_name(ErrorLogName name, Arena *arena) {
    name.table.database = arena_text(arena, bytes_of(name.table.database));
    name.table.name = arena_text(arena, bytes_of(name.table.name));
    return name;
}

JobReport job_report(Job *job, Arena *arena) {
    LOCK_GUARD(&job->lock);
    JobReport report = {
        .record = decode(job, arena),
        .remark = arena_text(arena, bytes_of(job->remark)),
        .transaction_id = job->transaction_id,
        .batch_started_us = job->batch_started_us,
    };
    for (size_t index = 0; index < job->end_count; index++) {
        LIST_PUSH(arena, &report.ends, job->ends[index]);
    }
    for (size_t index = 0; index < ERROR_LOGS_MAX; index++) {
        if (job->error_logs[index].arena != NULL) {
            LIST_PUSH(arena, &report.error_logs, copy_name(job->error_logs[index].name, arena));
        }
    }
    return report;
}

MUST_CHECK static Status encode_next(Job *job, JobRecord *record, Output *body) {
    LOCK_GUARD(&job->lock);
    if (record->version != job->version) {
        return fail(ER_WRITE_CONFLICT, "Routine load job [%s] was changed meanwhile", record->name);
    }
    record->counters[COUNTER_ABORTED_TASKS] = job->aborted_count;
    job_record_encode(record, body);
    return body->status;
}

static bool install(Job *job, uint64_t version, Buffer *body) {
    LOCK_GUARD(&job->lock);
    if (version <= job->version) {
        return false;
    }
    buffer_free(&job->body);
    job->body = buffer_take(body);
    job->version = version;
    return true;
}

Status job_adopt(Job *job, const CatalogRecord *stored) {
    CLEANUP(arena_cleanup) Arena *arena = arena_create(NULL);
    CLEANUP(buffer_free) Buffer body = {0};
    JobRecord record;
    TRY(job_record_decode(stored->body, arena, &record));
    TRY(buffer_append(&body, stored->body.data, stored->body.length));
    if (install(job, stored->key.version, &body)) {
        mutex_lock(&job->lock);
        job->aborted_count = record.counters[COUNTER_ABORTED_TASKS];
        mutex_unlock(&job->lock);
        job_interrupt(job, false);
    }
    return OK;
}

MUST_CHECK static Status visit_own(void *job, const CatalogRecord *record) {
    return job_adopt(job, record);
}

Status job_follow(Job *job) {
    Store *store = job->host->store;
    uint64_t epoch = store_swap_epoch(store);
    TRY(epoch != job->epoch ? store_read_record(store, RECORD_ROUTINE_LOAD, job->id, visit_own, job)
                            : OK);
    job->epoch = epoch;
    return OK;
}

Status job_save(Job *job, JobRecord *record, Transaction *transaction, const Query *query) {
    CLEANUP(store_unlock) StoreLock lock = {0};
    TRY(store_lock(job->host->store, (LockName){job->id, LOCK_RECORD}, query, &lock));
    TRY(job_follow(job));
    CLEANUP(output_free) Output body = {0};
    TRY(encode_next(job, record, &body));
    RecordSwap swap = {
        .kind = RECORD_ROUTINE_LOAD,
        .id = job->id,
        .version = record->version,
        .expires_us = record->ended_us != 0 ? record->ended_us + FINISHED_JOB_LIFE_US : 0,
        .body = buffer_bytes(&body.buffer),
    };
    if (transaction != NULL) {
        transaction_swap_record(transaction, &swap);
        TRY(transaction_commit(transaction, query));
    } else {
        TRY(store_swap_record(job->host->store, &swap));
    }
    install(job, ++record->version, &body.buffer);
    return OK;
}

Status job_target(Store *store, const JobRecord *record, Arena *arena, TableName *out) {
    *out = (TableName){0};
    return record->table_id != 0
               ? store_table_name(store, record->table_id, arena, out)
               : store_database_name(store, record->database_id, arena, &out->database);
}

void job_interrupt(Job *job, bool is_final) {
    LOCK_GUARD(&job->lock);
    job->is_interrupted = true;
    job->must_end |= is_final;
    for (Interruptible *watched = job->watched; watched != NULL; watched = watched->next) {
        watched->interrupt(watched->object);
    }
    condition_signal(&job->interrupted);
}

bool job_begin_run(Job *job) {
    LOCK_GUARD(&job->lock);
    job->is_interrupted = job->must_end;
    return !job->must_end;
}

Status job_sleep(Job *job, int64_t duration_ms) {
    LOCK_GUARD(&job->lock);
    while (!job->is_interrupted && duration_ms > 0 &&
           condition_wait_for(&job->interrupted, &job->lock, duration_ms)) {
    }
    return job->is_interrupted ? fail(ER_QUERY_INTERRUPTED, "The job was interrupted") : OK;
}

void job_watch(Job *job, Interruptible *watched) {
    LOCK_GUARD(&job->lock);
    watched->next = job->watched;
    job->watched = watched;
    if (job->is_interrupted) {
        watched->interrupt(watched->object);
    }
}

static void cancel_query(void *query) {
    query_cancel(query, ER_QUERY_INTERRUPTED);
}

void job_watch_query(Job *job, Query *query, Interruptible *watched) {
    *watched = (Interruptible){.interrupt = cancel_query, .object = query};
    job_watch(job, watched);
}

void job_unwatch(Job *job, Interruptible *watched) {
    LOCK_GUARD(&job->lock);
    Interruptible **link = &job->watched;
    while (*link != NULL && *link != watched) {
        link = &(*link)->next;
    }
    if (*link != NULL) {
        *link = watched->next;
    }
}

void job_note_ends(Job *job, const PositionList *ends) {
    LOCK_GUARD(&job->lock);
    free(job->ends);
    job->ends = heap_allocate((ends->count + 1) * sizeof(Position));
    job->end_count = 0;
    LIST_EACH (end, ends) {
        job->ends[job->end_count++] = *end;
    }
}

void job_note_remark(Job *job, const char *remark) {
    LOCK_GUARD(&job->lock);
    snprintf(job->remark, sizeof job->remark, "%s", remark);
}

void job_note_error_log(Job *job, ErrorLogName name) {
    LOCK_GUARD(&job->lock);
    KeptErrorLog *logs = job->error_logs;
    arena_destroy(logs[0].arena);
    memmove(logs, logs + 1, (ERROR_LOGS_MAX - 1) * sizeof *logs);
    Arena *arena = arena_create(NULL);
    logs[ERROR_LOGS_MAX - 1] = (KeptErrorLog){arena, copy_name(name, arena)};
}

void job_note_batch_begun(Job *job, uint64_t transaction_id) {
    LOCK_GUARD(&job->lock);
    job->transaction_id = transaction_id;
    job->batch_started_us = clock_wall_us();
}

void job_note_batch_ended(Job *job, bool has_committed) {
    LOCK_GUARD(&job->lock);
    job->transaction_id = 0;
    job->aborted_count += !has_committed;
}
