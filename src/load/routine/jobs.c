#include "load/routine/jobs.h"

#include "base/arena.h"
#include "base/bytes.h"
#include "base/clock.h"
#include "base/log.h"
#include "base/memory.h"
#include "base/sorted_list.h"
#include "base/status.h"
#include "base/thread.h"
#include "catalog/catalog.h"
#include "catalog/schema.h"
#include "load/routine/job.h"
#include "load/routine/kafka/settings.h"
#include "load/routine/record.h"
#include "load/routine/runner.h"
#include "table/cluster/cluster.h"
#include "table/lock.h"
#include "table/store.h"
#include "table/write/swap.h"

#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

enum {
    CHANGE_TRIES_MAX = 100,
    LEASE_RETRY_MS = 1000,
};

typedef struct Member {
    uint64_t id;
    Job *job;
    Thread *thread; /* Or NULL. */
    atomic_bool has_thread_ended;
    atomic_uint_fast64_t tenure; /* Of the lease that its thread runs under, or zero. */
} Member;

struct Jobs {
    JobHost host;
    Mutex lock; /* Guards the rest. Held through a change, and taken before any lock of a job. */
    SortedList members;
    bool is_started;
    uint64_t epoch; /* Of the swaps, when the records were last read. */
};

typedef struct Reading {
    Arena *arena;
    LIST(CatalogRecord) records;
} Reading;

static void add_member(Jobs *jobs, Job *job) {
    Member *member = HEAP_NEW(Member);
    member->id = job_id(job);
    member->job = job;
    sorted_list_insert(&jobs->members, &member->id, order_by_leading_number, member);
}

static void remove_member(Jobs *jobs, Member *member) {
    sorted_list_remove(&jobs->members, &member->id, order_by_leading_number);
    thread_join(member->thread);
    job_close(member->job);
    free(member);
}

MUST_CHECK static Status keep_record(void *context, const CatalogRecord *record) {
    Reading *reading = context;
    Bytes body = bytes_at(arena_text(reading->arena, record->body), record->body.length);
    RecordKey key = {.id = record->key.id, .version = record->key.version};
    LIST_PUSH(reading->arena, &reading->records, {.key = key, .body = body});
    return OK;
}

MUST_CHECK static Status take_record(Jobs *jobs, const CatalogRecord *record) {
    const RecordKey *key = &record->key;
    const Member *member = sorted_list_find(&jobs->members, &key->id, order_by_leading_number);
    if (member != NULL) {
        return job_adopt(member->job, record);
    }
    Job *job = NULL;
    TRY(job_open(&jobs->host, key->id, key->version, record->body, &job));
    add_member(jobs, job);
    return OK;
}

/* A job may be newer than all that this node knows, which would make its table seem dropped. */
MUST_CHECK static Status read_records(Jobs *jobs) {
    Store *store = jobs->host.store;
    uint64_t epoch = store_swap_epoch(store);
    CLEANUP(arena_cleanup) Arena *arena = arena_create(NULL);
    Reading reading = {.arena = arena};
    TRY(store_read_records(store, RECORD_ROUTINE_LOAD, keep_record, &reading));
    TRY(store_catch_up(store));
    LIST_EACH (record, &reading.records) {
        TRY(take_record(jobs, record));
    }
    jobs->epoch = epoch;
    return OK;
}

Status jobs_open(JobHost host, Jobs **out) {
    Jobs *jobs = HEAP_NEW(Jobs);
    jobs->host = host;
    Status status = read_records(jobs);
    if (status != OK) {
        jobs_close(jobs);
        return status;
    }
    *out = jobs;
    return OK;
}

void jobs_close(Jobs *jobs) {
    if (jobs == NULL) {
        return;
    }
    for (size_t index = 0; index < jobs->members.count; index++) {
        job_interrupt(((Member *)jobs->members.items[index])->job, true);
    }
    while (jobs->members.count > 0) {
        remove_member(jobs, jobs->members.items[jobs->members.count - 1]);
    }
    sorted_list_free(&jobs->members);
    free(jobs);
}

/* A finished job has no more use for its secrets. */
static void forget_secrets(JobRecord *record) {
    LIST_EACH (setting, &record->source.settings) {
        setting->value = kafka_setting_shown(*setting);
    }
}

MUST_CHECK static Status change(Job *job, Arena *arena, JobEdit edit) {
    Status status = ER_WRITE_CONFLICT;
    for (size_t tries = 0; status == ER_WRITE_CONFLICT && tries < CHANGE_TRIES_MAX; tries++) {
        JobRecord record = job_read(job, arena);
        TRY(edit.edit(edit.context, &record));
        if (job_state_is_final(record.state)) {
            forget_secrets(&record);
        }
        /* First, so as not to queue behind a commit that waits for its table. */
        job_interrupt(job, false);
        status = job_save(job, &record, NULL, NULL);
        job_interrupt(job, false);
    }
    return status;
}

Status jobs_change(Jobs *jobs, uint64_t id, Arena *arena, JobEdit edit) {
    LOCK_GUARD(&jobs->lock);
    const Member *member = sorted_list_find(&jobs->members, &id, order_by_leading_number);
    return member != NULL ? change(member->job, arena, edit)
                          : fail(ER_WRONG_ARGUMENTS, "The routine load job is gone");
}

MUST_CHECK static Status cancel(void *context, JobRecord *record) {
    (void)context;
    return job_record_move(record, JOB_CANCELLED,
                           record->table_id != 0 ? "The table was dropped"
                                                 : "The database was dropped");
}

/* The job's thread and a statement may both notice, and then one finds it cancelled already. */
static void cancel_if_orphaned(Job *job, const JobRecord *record, Arena *arena) {
    TableName target;
    if (job_state_is_final(record->state) ||
        job_target(job_host(job)->store, record, arena, &target) == OK) {
        return;
    }
    Status status = change(job, arena, (JobEdit){.edit = cancel});
    if (status != OK && status != ER_WRONG_ARGUMENTS) {
        LOG_WARNING(LOG_LOAD, "Cannot cancel routine load job [%s]: %s", record->name,
                    status_message());
    }
}

static bool keep_lease(Member *member, NodeLock *lease) {
    Store *store = job_host(member->job)->store;
    bool is_held = node_lock_keep(store, (LockName){member->id, LOCK_JOB}, lease);
    member->tenure = lease->tenure;
    return is_held && job_follow(member->job) == OK;
}

static void run_member(void *context) {
    Member *member = context;
    JobRetries retries = {0};
    NodeLock lease = {0};
    for (bool is_finished = false; !is_finished && job_begin_run(member->job);) {
        CLEANUP(arena_cleanup) Arena *arena = arena_create(NULL);
        bool is_leased = keep_lease(member, &lease);
        JobRecord record = job_read(member->job, arena);
        is_finished = job_state_is_final(record.state);
        if (!is_finished && !is_leased) {
            Status interrupted = job_sleep(member->job, LEASE_RETRY_MS);
            (void)interrupted;
        } else if (!is_finished) {
            job_run(member->job, &record, arena, &retries);
            record = job_read(member->job, arena);
            cancel_if_orphaned(member->job, &record, arena);
        }
    }
    node_unlock(&lease);
    atomic_store(&member->has_thread_ended, true);
}

/* A thread that cannot be started now is tried again at the next call. */
static void tidy_member(Jobs *jobs, Member *member) {
    CLEANUP(arena_cleanup) Arena *arena = arena_create(NULL);
    JobRecord record = job_read(member->job, arena);
    if (atomic_exchange(&member->has_thread_ended, false)) {
        thread_join(member->thread);
        member->thread = NULL;
    }
    if (job_state_is_final(record.state)) {
        if (clock_wall_us() > record.ended_us + FINISHED_JOB_LIFE_US) {
            remove_member(jobs, member);
        }
        return;
    }
    cancel_if_orphaned(member->job, &record, arena);
    if (jobs->is_started && member->thread == NULL &&
        thread_start("dory-job", run_member, member, &member->thread) != OK) {
        job_note_remark(member->job, status_message());
    }
}

static void tidy(Jobs *jobs) {
    for (size_t index = jobs->members.count; index > 0; index--) {
        tidy_member(jobs, jobs->members.items[index - 1]);
    }
}

void jobs_tidy(Jobs *jobs) {
    LOCK_GUARD(&jobs->lock);
    tidy(jobs);
}

/* A node that has joined again has a new epoch too, and the threads of its lost leases must stop.
 */
MUST_CHECK static Status follow(Jobs *jobs) {
    Store *store = jobs->host.store;
    if (jobs->epoch == store_swap_epoch(store)) {
        return OK;
    }
    for (size_t index = 0; index < jobs->members.count; index++) {
        const Member *member = jobs->members.items[index];
        NodeLock lease = {.store = store, .tenure = member->tenure};
        if (lease.tenure != 0 && !node_lock_is_held(&lease)) {
            job_interrupt(member->job, false);
        }
    }
    TRY(read_records(jobs));
    tidy(jobs);
    return OK;
}

void jobs_follow(Jobs *jobs) {
    LOCK_GUARD(&jobs->lock);
    if (follow(jobs) != OK) {
        LOG_VERBOSE(LOG_LOAD, VERBOSE_EVENTS, "The jobs are out of date: %s", status_message());
    }
}

void jobs_start(Jobs *jobs) {
    LOCK_GUARD(&jobs->lock);
    jobs->is_started = true;
    tidy(jobs);
}

MUST_CHECK static Status check_room(const Jobs *jobs, const JobRecord *record) {
    size_t unfinished_count = 0;
    for (size_t index = 0; index < jobs->members.count; index++) {
        CLEANUP(arena_cleanup) Arena *arena = arena_create(NULL);
        JobRecord other = job_read(((Member *)jobs->members.items[index])->job, arena);
        if (job_state_is_final(other.state)) {
            continue;
        }
        if (other.database_id == record->database_id && strcmp(other.name, record->name) == 0) {
            return fail(ER_WRONG_ARGUMENTS, "Routine load job [%s] already exists", record->name);
        }
        unfinished_count++;
    }
    if (unfinished_count >= UNFINISHED_JOBS_MAX) {
        return fail(ER_OUT_OF_RESOURCES, "There may be at most %d unfinished routine load jobs",
                    UNFINISHED_JOBS_MAX);
    }
    return OK;
}

Status jobs_add(Jobs *jobs, JobRecord *record) {
    CLEANUP(store_unlock) StoreLock lock = {0};
    TRY(store_lock(jobs->host.store, (LockName){.kind = LOCK_RECORD}, NULL, &lock));
    LOCK_GUARD(&jobs->lock);
    TRY(follow(jobs));
    tidy(jobs);
    TRY(check_room(jobs, record));
    record->id = store_new_record_id(jobs->host.store);
    Job *job = NULL;
    TRY(job_open(&jobs->host, record->id, 0, (Bytes){0}, &job));
    Status status = job_save(job, record, NULL, NULL);
    if (status != OK) {
        job_close(job);
        return status;
    }
    add_member(jobs, job);
    tidy(jobs);
    return OK;
}

Status jobs_list(Jobs *jobs, uint64_t database_id, Arena *arena, JobReportList *out) {
    LOCK_GUARD(&jobs->lock);
    TRY(follow(jobs));
    tidy(jobs);
    *out = (JobReportList){0};
    for (size_t index = 0; index < jobs->members.count; index++) {
        JobReport report = job_report(((Member *)jobs->members.items[index])->job, arena);
        if (report.record.database_id == database_id) {
            LIST_PUSH(arena, out, report);
        }
    }
    return OK;
}
