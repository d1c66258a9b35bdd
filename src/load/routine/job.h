/* What a job's own thread shares with the statements that show and change it.
 *
 * Whoever changes a job reads its record, edits the copy and saves it, which fails if another was
 * saved in between. That is all that keeps a stale batch from committing. Interrupting the thread
 * only spares it the rest of the work. */
#pragma once
#include "base/arena.h"
#include "base/budget.h"
#include "base/bytes.h"
#include "base/query.h"
#include "base/status.h"
#include "catalog/catalog.h"
#include "load/routine/record.h"
#include "table/store.h"
#include "table/write/transaction.h"

#include <stdbool.h>
#include <stdint.h>

#define FINISHED_JOB_LIFE_US (INT64_C(3) * 24 * 3600 * 1000000)

enum {
    ERROR_LOGS_MAX = 3
};

/* What jobs need of the engine. */
typedef struct JobHost {
    Store *store;
    Budget *budget;
    /* One that has the pool and the server's settings. Safe from any thread. */
    Query *(*create_query)(void *context);
    void *context;
} JobHost;

typedef struct Job Job;

/* The arguments of error_log_find(). */
typedef struct ErrorLogName {
    TableName table;
    uint64_t transaction_id;
} ErrorLogName;

/* A job's record, and what its thread knows besides. */
typedef struct JobReport {
    JobRecord record;
    PositionList ends;
    const char *remark;      /* The last trouble that did not pause it. */
    uint64_t transaction_id; /* Of the batch in hand, or zero. */
    int64_t batch_started_us;
    LIST(ErrorLogName) error_logs;
} JobReport;

/* With no body, it is yet to be saved for the first time. */
MUST_CHECK Status job_open(const JobHost *host, uint64_t id, uint64_t version, Bytes body,
                           Job **out);
void job_close(Job *job);
const JobHost *job_host(const Job *job);
uint64_t job_id(const Job *job);

JobRecord job_read(Job *job, Arena *arena);
JobReport job_report(Job *job, Arena *arena);
/* Stores the record, in the commit of `transaction` if that is not NULL, and moves its version on.
 * ER_WRITE_CONFLICT if it is not the newest. */
MUST_CHECK Status job_save(Job *job, JobRecord *record, Transaction *transaction,
                           const Query *query);
/* Takes a record that another node has saved, if it is newer, and interrupts the thread. */
MUST_CHECK Status job_adopt(Job *job, const CatalogRecord *stored);
/* The same for the one in the catalog, if another node may have changed it. */
MUST_CHECK Status job_follow(Job *job);
/* The names that the job's database and table have now. Fails if either has been dropped. */
MUST_CHECK Status job_target(Store *store, const JobRecord *record, Arena *arena, TableName *out);

/* Makes the thread drop what it is doing and read the record again or, if `is_final`, end. */
void job_interrupt(Job *job, bool is_final);

/* The rest is for the job's thread. */

/* Something that the thread may wait on. */
typedef struct Interruptible {
    void (*interrupt)(void *object);
    void *object;
    struct Interruptible *next;
} Interruptible;

/* Takes note of the interruptions so far. False if the thread is to end. */
bool job_begin_run(Job *job);
/* Waits, and fails as soon as the thread is interrupted. */
MUST_CHECK Status job_sleep(Job *job, int64_t duration_ms);
void job_watch(Job *job, Interruptible *watched);
void job_watch_query(Job *job, Query *query, Interruptible *watched);
/* Accepts one that is not watched. */
void job_unwatch(Job *job, Interruptible *watched);

/* These copy what they are given, for job_report(). */
void job_note_ends(Job *job, const PositionList *ends);
void job_note_remark(Job *job, const char *remark);
void job_note_error_log(Job *job, ErrorLogName name);
void job_note_batch_begun(Job *job, uint64_t transaction_id);
void job_note_batch_ended(Job *job, bool has_committed);
