#include "engine/compactor.h"

#include "base/budget.h"
#include "base/clock.h"
#include "base/log.h"
#include "base/memory.h"
#include "base/query.h"
#include "base/settings.h"
#include "base/sorted_list.h"
#include "base/status.h"
#include "base/tally.h"
#include "base/thread.h"
#include "catalog/partition.h"
#include "catalog/schema.h"
#include "engine/engine.h"
#include "engine/state.h"
#include "exec/execute.h"
#include "plan/plan.h"
#include "plan/write/nodes.h"
#include "plan/write/planner.h"
#include "table/cluster/cluster.h"
#include "table/compaction.h"
#include "table/lock.h"
#include "table/snapshot/definition.h"
#include "table/snapshot/router.h"
#include "table/snapshot/slice.h"
#include "table/snapshot/snapshot.h"
#include "table/store.h"
#include "table/write/transaction.h"
#include "table/write/writer.h"

#include <inttypes.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>
#include <strings.h>

#define NEVER INT64_MAX

enum {
    SMALL_JOB_ROWS = 1 << 16,
    LARGE_JOB_ROWS = 1 << 23,
    FULL_JOB_ROWS = 1 << 28,
    LIMIT_BYTES_PER_JOB_ROW = 64, /* A job keeps four bytes for each row, and spills the rest. */
    MEMORY_SHARE = 4,             /* Of the limit, for one job. */
    GATHER_MS = 10,               /* After a commit, for more to come. */
    REST_MS = 10000,              /* With no commit for so long, a table is at rest. */
    RETRY_MS = 10000,
    LEASE_RETRY_MS = 1000, /* While another node compacts the table. */
    /* A writer that leaves a partition with more rowsets than this waits for the small jobs. */
    BACKLOG_ROWSETS = 128,
    CANCEL_CHECK_MS = 20,
    FULL_RETRIES_MAX = 3,
};

typedef enum LaneKind {
    LANE_SMALL,
    LANE_LARGE,
    LANE_COUNT,
} LaneKind;

/* A table that has had commits. These are the times at which each lane is to look at it. */
typedef struct Watch {
    uint64_t table_id;
    int64_t due_ns[LANE_COUNT];
    int64_t rest_ns[LANE_COUNT];
    int64_t retry_ns[LANE_COUNT]; /* After a failure, not before this. */
    size_t sweeper_count;
} Watch;

typedef struct Lane {
    Compactor *compactor;
    LaneKind kind;
    Thread *thread;
    Condition woken;
    int64_t wake_ns; /* While it sleeps. */
    uint64_t sweep_count;
    /* Its job, if `query` is set: the rowsets that the other lane must leave alone. */
    Query *query;
    uint64_t partition_id;
    uint64_t first_version;
    uint64_t last_version;
} Lane;

struct Compactor {
    Engine *engine;
    Mutex lock; /* Guards the rest. Taken before the engine's and the store's. */
    SortedList watches;
    Lane lanes[LANE_COUNT];
    Condition swept;
    bool is_stopping;
};

typedef struct Job {
    Store *store;
    Query *query;
    TableSlice slice;
    uint32_t partition; /* Where the search for it began, and then where it lies. */
} Job;

static uint64_t rows_for_limit(const Engine *engine, uint64_t most_rows) {
    return LESSER(most_rows, budget_limit(&engine->work) / LIMIT_BYTES_PER_JOB_ROW);
}

MUST_CHECK static Status run_job(void *context) {
    const Job *job = context;
    Transaction *transaction = transaction_open_for(job->store, job->query);
    Plan *plan = NULL;
    LOG_VERBOSE(LOG_ENGINE, VERBOSE_EVENTS, "Compacting %zu segments of table %" PRIu64,
                job->slice.segment_count, snapshot_table_id(job->slice.snapshot));
    TRY(plan_compaction(job->query, transaction, job->slice, &plan));
    TRY(execute_plan(plan, &(ExecuteOptions){0}));
    table_writer_finish(plan->root->write.writer);
    TRY(transaction_commit(transaction, job->query));
    tally_add(TALLY_COMPACTIONS, 1);
    return OK;
}

static uint64_t partition_id_of(const Job *job) {
    return snapshot_partition(job->slice.snapshot, job->partition).definition->id;
}

/* Returns whether the partition has work for the lane. The small lane takes what is newer than the
 * other's job, and the large lane what is older. */
static bool choose_in_partition(const Lane *lane, Urge urge, Job *job) {
    const Compactor *compactor = lane->compactor;
    bool is_small = lane->kind == LANE_SMALL;
    const Lane *other = &compactor->lanes[is_small ? LANE_LARGE : LANE_SMALL];
    CompactionRule rule = {
        .urge = urge,
        .rows_max = is_small ? SMALL_JOB_ROWS : rows_for_limit(compactor->engine, LARGE_JOB_ROWS),
        .rows_min = is_small ? 0 : SMALL_JOB_ROWS + 1,
        .version_max = UINT64_MAX,
    };
    if (other->query != NULL && other->partition_id == partition_id_of(job)) {
        rule.version_min = is_small ? other->last_version + 1 : 0;
        rule.version_max = is_small ? UINT64_MAX : other->first_version - 1;
    }
    return compaction_choose(&rule, &job->slice);
}

static Query *create_query(const Lane *lane) {
    Engine *engine = lane->compactor->engine;
    LOCK_GUARD(&engine->lock);
    if (engine->defaults.disable_auto_compaction) {
        return NULL;
    }
    Settings settings;
    settings_reset(&settings);
    settings.exec_mem_limit_bytes = (int64_t)(budget_limit(&engine->work) / MEMORY_SHARE);
    Query *query = query_create(&engine->work, &settings);
    query->pool = lane->kind == LANE_LARGE ? engine->pool : NULL;
    query->spill_directory = store_spill_directory(engine->store);
    return query;
}

static bool is_exempt(const Snapshot *snapshot) {
    const char *value = schema_property(snapshot_schema(snapshot), "disable_auto_compaction");
    return value != NULL && strcasecmp(value, "true") == 0;
}

/* Under the lock, so that the snapshot has what the other lane has finished. */
static bool begin_job(Lane *lane, uint64_t table_id, Urge urge, Job *job) {
    Snapshot *snapshot = NULL;
    if (lane->compactor->is_stopping || store_retain_by_id(job->store, table_id, &snapshot) != OK) {
        return false;
    }
    job->slice = (TableSlice){snapshot, &job->partition, .partition_count = 1};
    size_t count = is_exempt(snapshot) ? 0 : snapshot->table->named_count;
    while (job->partition < count && !choose_in_partition(lane, urge, job)) {
        job->partition++;
    }
    lane->query = job->partition < count ? create_query(lane) : NULL;
    if (lane->query == NULL) {
        snapshot_release(snapshot);
        return false;
    }
    const PlacedSegment *input =
        &snapshot->partitions[job->partition]->segments[job->slice.first_segment];
    job->query = lane->query;
    lane->partition_id = partition_id_of(job);
    lane->first_version = input[0].version;
    lane->last_version = input[job->slice.segment_count - 1].version;
    return true;
}

static void schedule(Lane *lane, Watch *watch, int64_t when_ns) {
    int64_t *due_ns = &watch->due_ns[lane->kind];
    *due_ns = LESSER(*due_ns, when_ns);
    if (*due_ns < lane->wake_ns) {
        lane->wake_ns = *due_ns;
        condition_signal(&lane->woken);
    }
}

/* A node that has only now been given the lease has seen newer commits, so it chooses again. */
MUST_CHECK static Status run_leased(Job *job, NodeLock *lease) {
    if (node_lock_is_held(lease) || !store_is_shared(job->store)) {
        return query_run_scoped(job->query, run_job, job);
    }
    node_unlock(lease);
    LockName name = {snapshot_table_id(job->slice.snapshot), LOCK_COMPACTION};
    return node_try_lock(job->store, name, lease);
}

/* Is called, and returns, with the lock held. */
static void sweep(Lane *lane, Watch *watch, Urge urge, NodeLock *lease) {
    Compactor *compactor = lane->compactor;
    Job job = {.store = compactor->engine->store};
    while (begin_job(lane, watch->table_id, urge, &job)) {
        mutex_unlock(&compactor->lock);
        Status status = run_leased(&job, lease);
        snapshot_release(job.slice.snapshot);
        mutex_lock(&compactor->lock);
        query_destroy(lane->query);
        lane->query = NULL;
        lane->sweep_count++;
        condition_broadcast(&compactor->swept);
        if (status == OK) {
            schedule(&compactor->lanes[LANE_LARGE - lane->kind], watch,
                     clock_now_ns() + (GATHER_MS * NS_PER_MS));
        } else if (status == ER_WRITE_CONFLICT) {
            job.partition++; /* The commit that got in its way has asked for another sweep. */
        } else if (status == ER_CANT_LOCK) {
            watch->retry_ns[lane->kind] = clock_now_ns() + (LEASE_RETRY_MS * NS_PER_MS);
            *(urge == URGE_SETTLE ? &watch->rest_ns[lane->kind] : &watch->due_ns[lane->kind]) = 0;
            return;
        } else if (status != ER_NO_SUCH_TABLE && !compactor->is_stopping) {
            tally_add(TALLY_COMPACTION_FAILURES, 1);
            LOG_WARNING(LOG_ENGINE, "A compaction failed, and will be tried again: %s",
                        status_message());
            watch->retry_ns[lane->kind] = clock_now_ns() + (RETRY_MS * NS_PER_MS);
            watch->due_ns[lane->kind] = 0;
            return;
        }
    }
}

static int64_t next_look_ns(const Watch *watch, LaneKind kind) {
    return GREATER(LESSER(watch->due_ns[kind], watch->rest_ns[kind]), watch->retry_ns[kind]);
}

/* Or NULL. */
static Watch *most_overdue(const Lane *lane) {
    Watch *first = NULL;
    for (size_t index = 0; index < lane->compactor->watches.count; index++) {
        Watch *watch = lane->compactor->watches.items[index];
        if (first == NULL || next_look_ns(watch, lane->kind) < next_look_ns(first, lane->kind)) {
            first = watch;
        }
    }
    return first;
}

static void forget_if_done(Compactor *compactor, Watch *watch) {
    if (next_look_ns(watch, LANE_SMALL) == NEVER && next_look_ns(watch, LANE_LARGE) == NEVER &&
        watch->sweeper_count == 0) {
        sorted_list_remove(&compactor->watches, &watch->table_id, order_by_leading_number);
        free(watch);
    }
}

/* A node hears of tables that it has not read, and every writer needs the lock. */
static void load_table(Compactor *compactor, uint64_t table_id) {
    Store *store = compactor->engine->store;
    Snapshot *snapshot = NULL;
    if (store_is_shared(store)) {
        mutex_unlock(&compactor->lock);
        snapshot_release(store_retain_by_id(store, table_id, &snapshot) == OK ? snapshot : NULL);
        mutex_lock(&compactor->lock);
    }
}

static void look_at(Lane *lane, Watch *watch, int64_t now_ns) {
    bool is_at_rest = watch->rest_ns[lane->kind] <= now_ns;
    watch->due_ns[lane->kind] = NEVER;
    watch->rest_ns[lane->kind] = is_at_rest ? NEVER : watch->rest_ns[lane->kind];
    watch->sweeper_count++;
    NodeLock lease = {0};
    load_table(lane->compactor, watch->table_id);
    sweep(lane, watch, is_at_rest ? URGE_SETTLE : URGE_ROUTINE, &lease);
    if (lease.store != NULL) {
        mutex_unlock(&lane->compactor->lock);
        node_unlock(&lease);
        mutex_lock(&lane->compactor->lock);
    }
    watch->sweeper_count--;
    lane->sweep_count++;
    condition_broadcast(&lane->compactor->swept);
    forget_if_done(lane->compactor, watch);
}

static void run_lane(void *context) {
    Lane *lane = context;
    Compactor *compactor = lane->compactor;
    LOCK_GUARD(&compactor->lock);
    while (!compactor->is_stopping) {
        Watch *watch = most_overdue(lane);
        int64_t now_ns = clock_now_ns();
        lane->wake_ns = watch != NULL ? next_look_ns(watch, lane->kind) : NEVER;
        if (lane->wake_ns <= now_ns) {
            look_at(lane, watch, now_ns);
        } else if (lane->wake_ns == NEVER) {
            condition_wait(&lane->woken, &compactor->lock);
        } else {
            condition_wait_for(&lane->woken, &compactor->lock,
                               ((lane->wake_ns - now_ns) / NS_PER_MS) + 1);
        }
    }
}

static Watch *watch_of(Compactor *compactor, uint64_t table_id) {
    Watch *watch = sorted_list_find(&compactor->watches, &table_id, order_by_leading_number);
    if (watch == NULL) {
        watch = HEAP_NEW(Watch);
        *watch = (Watch){.table_id = table_id, .due_ns = {NEVER, NEVER}};
        sorted_list_insert(&compactor->watches, &table_id, order_by_leading_number, watch);
    }
    return watch;
}

/* Back-pressure. It ends with the small lane's next job, or when that finds none. */
static void wait_for_small_lane(Compactor *compactor, const Query *query) {
    const Lane *lane = &compactor->lanes[LANE_SMALL];
    uint64_t sweep_count = lane->sweep_count;
    while (lane->sweep_count == sweep_count && query_check_cancelled(query) == OK) {
        condition_wait_for(&compactor->swept, &compactor->lock, CANCEL_CHECK_MS);
    }
}

static void hear_commit(void *context, const Query *query, uint64_t table_id, size_t rowset_count) {
    Compactor *compactor = context;
    int64_t now_ns = clock_now_ns();
    bool has_backlog = rowset_count > BACKLOG_ROWSETS;
    LOCK_GUARD(&compactor->lock);
    Watch *watch = watch_of(compactor, table_id);
    for (Lane *lane = compactor->lanes; lane < compactor->lanes + LANE_COUNT; lane++) {
        watch->rest_ns[lane->kind] = now_ns + (REST_MS * NS_PER_MS);
        schedule(lane, watch, has_backlog ? now_ns : now_ns + (GATHER_MS * NS_PER_MS));
        if (lane->thread == NULL &&
            thread_start("dory-compact", run_lane, lane, &lane->thread) != OK) {
            LOG_WARNING(LOG_ENGINE, "Compaction cannot start: %s", status_message());
            return;
        }
    }
    if (has_backlog && watch->retry_ns[LANE_SMALL] < now_ns) {
        wait_for_small_lane(compactor, query);
    }
}

Compactor *compactor_open(Engine *engine) {
    Compactor *compactor = HEAP_NEW(Compactor);
    compactor->engine = engine;
    for (LaneKind kind = 0; kind < LANE_COUNT; kind++) {
        compactor->lanes[kind] = (Lane){.compactor = compactor, .kind = kind};
    }
    store_set_listener(engine->store, hear_commit, compactor);
    return compactor;
}

void compactor_close(Compactor *compactor) {
    if (compactor == NULL) {
        return;
    }
    mutex_lock(&compactor->lock);
    compactor->is_stopping = true;
    for (Lane *lane = compactor->lanes; lane < compactor->lanes + LANE_COUNT; lane++) {
        if (lane->query != NULL) {
            query_cancel(lane->query, ER_SERVER_SHUTDOWN);
        }
        condition_signal(&lane->woken);
    }
    mutex_unlock(&compactor->lock);
    for (LaneKind kind = 0; kind < LANE_COUNT; kind++) {
        thread_join(compactor->lanes[kind].thread);
    }
    for (size_t index = 0; index < compactor->watches.count; index++) {
        free(compactor->watches.items[index]);
    }
    sorted_list_free(&compactor->watches);
    free(compactor);
}

/* It ends however busy the table is: rowsets that come meanwhile are left alone, and a job that
 * loses a race with another, or finds newly deleted rows, is repeated only a few times. */
MUST_CHECK static Status compact_partition(Job *job, uint64_t table_id, PartitionFacts facts,
                                           uint64_t rows_max) {
    CompactionRule rule = {.urge = URGE_FULL, .rows_max = rows_max, .version_max = facts.version};
    for (size_t round = 0; round < facts.storage.segment_count + FULL_RETRIES_MAX; round++) {
        CLEANUP(snapshot_cleanup) Snapshot *snapshot = NULL;
        TRY(store_retain_by_id(job->store, table_id, &snapshot));
        job->partition = definition_find_id(snapshot->table, facts.definition->id);
        job->slice = (TableSlice){snapshot, &job->partition, .partition_count = 1};
        if (job->partition == NO_PARTITION || !compaction_choose(&rule, &job->slice)) {
            break;
        }
        Status status = query_run_scoped(job->query, run_job, job);
        TRY(status == ER_WRITE_CONFLICT ? OK : status);
    }
    return OK;
}

Status compactor_compact_fully(Compactor *compactor, Query *query, uint64_t table_id) {
    Job job = {.store = compactor->engine->store, .query = query};
    CLEANUP(snapshot_cleanup) Snapshot *snapshot = NULL;
    TRY(store_retain_by_id(job.store, table_id, &snapshot));
    for (size_t number = 0; number < snapshot->table->named_count; number++) {
        TRY(compact_partition(&job, table_id, snapshot_partition(snapshot, number),
                              rows_for_limit(compactor->engine, FULL_JOB_ROWS)));
    }
    return OK;
}
