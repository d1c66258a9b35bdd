/* All Routine Load jobs of a store. Each that is unfinished has a thread, once they are started.
 * In a cluster that waits on every node, and runs on the one that has the job's lease.
 * Every function is safe from any thread. */
#pragma once
#include "base/arena.h"
#include "base/status.h"
#include "load/routine/job.h"
#include "load/routine/record.h"

#include <stdint.h>

enum {
    UNFINISHED_JOBS_MAX = 256
};

typedef struct Jobs Jobs;
typedef LIST(JobReport) JobReportList;

MUST_CHECK Status jobs_open(JobHost host, Jobs **out);
/* Until this is called, jobs can be made and changed, but read nothing. */
void jobs_start(Jobs *jobs);
/* Abandons the batches in hand. Accepts NULL. */
void jobs_close(Jobs *jobs);
/* Cancels the jobs whose tables are gone, and forgets those that finished long ago. */
void jobs_tidy(Jobs *jobs);
/* Takes in what other nodes have done to them. */
void jobs_follow(Jobs *jobs);

/* Gives it an id. Fails if an unfinished job of its database has its name. */
MUST_CHECK Status jobs_add(Jobs *jobs, JobRecord *record);
/* The oldest first. */
MUST_CHECK Status jobs_list(Jobs *jobs, uint64_t database_id, Arena *arena, JobReportList *out);

typedef struct JobEdit {
    /* It may be called again, with a newer record. */
    MUST_CHECK Status (*edit)(void *context, JobRecord *record);
    void *context;
} JobEdit;

/* Once this returns, no batch that began before it can commit. */
MUST_CHECK Status jobs_change(Jobs *jobs, uint64_t id, Arena *arena, JobEdit edit);
