#include "engine/monitor/series.h"

#include "base/arena.h"
#include "base/clock.h"
#include "base/status.h"
#include "engine/access/access.h"
#include "engine/engine.h"
#include "engine/figures.h"
#include "engine/monitor/activity.h"
#include "engine/session.h"
#include "engine/state.h"
#include "load/routine/job.h"
#include "load/routine/jobs.h"
#include "load/routine/record.h"
#include "sql/privilege.h"
#include "table/store.h"

#include <stdatomic.h>
#include <stddef.h>
#include <stdint.h>

typedef enum SeriesId {
    STATEMENT_DURATION,
    LOAD_DURATION,
    TABLES,
    STORED_BYTES,
    STORED_ROWS,
    DELETED_ROWS,
    SEGMENTS,
    MOST_ROWSETS,
    JOB_LAG,
    JOB_IS_PAUSED,
    JOB_ROWS,
    JOB_ERROR_ROWS,
    JOB_BYTES,
    SERIES_COUNT,
} SeriesId;

/* clang-format off */
static const Series definitions[SERIES_COUNT] = {
    [STATEMENT_DURATION] = {.name = "statement_duration_seconds", .kind = FIGURE_HISTOGRAM,
                            .help = "How long SQL statements took."},
    [LOAD_DURATION] = {.name = "stream_load_duration_seconds", .kind = FIGURE_HISTOGRAM,
                       .help = "How long Stream Loads took."},
    [TABLES] = {.name = "tables", .help = "Tables and views."},
    [STORED_BYTES] = {.name = "stored_bytes", .help = "The size of the tables."},
    [STORED_ROWS] = {.name = "stored_rows", .help = "Rows in the tables."},
    [DELETED_ROWS] = {.name = "deleted_rows", .help = "Deleted rows that still take space."},
    [SEGMENTS] = {.name = "segments", .help = "Segments of the tables."},
    [MOST_ROWSETS] = {.name = "partition_rowsets_max",
                      .help = "The most rowsets of a partition, which compaction keeps low."},
    [JOB_LAG] = {.name = "routine_load_lag_messages", .help = "Messages that are yet to be loaded."},
    [JOB_IS_PAUSED] = {.name = "routine_load_paused", .help = "1 if the job is paused."},
    [JOB_ROWS] = {.name = "routine_load_rows", .kind = FIGURE_TOTAL,
                  .help = "Rows that the job has loaded."},
    [JOB_ERROR_ROWS] = {.name = "routine_load_filtered_rows", .kind = FIGURE_TOTAL,
                        .help = "Bad rows that the job has left out."},
    [JOB_BYTES] = {.name = "routine_load_bytes", .kind = FIGURE_TOTAL,
                   .help = "Bytes that the job has received."},
};
/* clang-format on */

static void add_durations(const Durations *durations, Arena *arena, Series *out) {
    uint64_t count = 0;
    for (size_t bucket = 0; bucket <= DURATION_BOUND_COUNT; bucket++) {
        count += atomic_load(&durations->counts[bucket]);
        const char *bound =
            bucket < DURATION_BOUND_COUNT
                ? arena_printf(arena, "%g", (double)duration_bounds_ms[bucket] / 1000)
                : "+Inf";
        LIST_PUSH(arena, &out->samples,
                  {.suffix = "_bucket", .bound = bound, .value = (double)count});
    }
    double seconds = (double)atomic_load(&durations->total_ns) / NS_PER_SECOND;
    LIST_PUSH(arena, &out->samples, {.suffix = "_sum", .value = seconds});
    LIST_PUSH(arena, &out->samples, {.suffix = "_count", .value = (double)count});
}

static void add_table(const Snapshot *snapshot, uint64_t *values) {
    StorageFacts storage = snapshot_storage(snapshot);
    values[TABLES]++;
    values[STORED_BYTES] += storage.stored_bytes;
    values[STORED_ROWS] += storage.row_count;
    values[DELETED_ROWS] += storage.deleted_rows;
    values[SEGMENTS] += storage.segment_count;
    for (size_t index = 0; index < snapshot_partition_count(snapshot); index++) {
        size_t rowset_count = snapshot_partition(snapshot, index).storage.rowset_count;
        values[MOST_ROWSETS] = GREATER(values[MOST_ROWSETS], rowset_count);
    }
}

/* What is dropped meanwhile, or cannot be read, is passed over. */
static void add_storage(Store *store, const char *database, Arena *arena, Series *all) {
    NameList names = {0};
    if (store_list_tables(store, database, arena, &names) != OK) {
        return;
    }
    uint64_t values[SERIES_COUNT] = {0};
    LIST_EACH (name, &names) {
        Snapshot *snapshot = NULL;
        if (store_retain(store, (TableName){database, *name}, &snapshot) == OK) {
            add_table(snapshot, values);
            snapshot_release(snapshot);
        }
    }
    for (SeriesId id = TABLES; id <= MOST_ROWSETS; id++) {
        LIST_PUSH(arena, &all[id].samples, {.database = database, .value = (double)values[id]});
    }
}

static uint64_t lag_of(const JobReport *report) {
    uint64_t lag = 0;
    LIST_EACH (position, &report->record.source.positions) {
        const Position *end = positions_find(&report->ends, position->partition);
        if (end != NULL && position->offset >= 0 && end->offset > position->offset) {
            lag += (uint64_t)(end->offset - position->offset);
        }
    }
    return lag;
}

static void add_jobs(Engine *engine, const char *database, Arena *arena, Series *all) {
    uint64_t database_id = 0;
    JobReportList reports;
    if (store_find_database(engine->store, database, &database_id) != OK ||
        jobs_list(engine->jobs, database_id, arena, &reports) != OK) {
        return;
    }
    LIST_EACH (report, &reports) {
        const JobRecord *record = &report->record;
        const uint64_t *counters = record->counters;
        if (job_state_is_final(record->state)) {
            continue;
        }
        const uint64_t values[SERIES_COUNT] = {
            [JOB_LAG] = lag_of(report),
            [JOB_IS_PAUSED] = record->state == JOB_PAUSED,
            [JOB_ROWS] = counters[COUNTER_TOTAL_ROWS] - counters[COUNTER_ERROR_ROWS] -
                         counters[COUNTER_UNSELECTED_ROWS],
            [JOB_ERROR_ROWS] = counters[COUNTER_ERROR_ROWS],
            [JOB_BYTES] = counters[COUNTER_RECEIVED_BYTES],
        };
        for (SeriesId id = JOB_LAG; id <= JOB_BYTES; id++) {
            LIST_PUSH(arena, &all[id].samples,
                      {.database = database, .job = record->name, .value = (double)values[id]});
        }
    }
}

SeriesList session_series(const Session *session, Arena *arena) {
    Engine *engine = session->engine;
    Series *all = arena_copy(arena, definitions, sizeof definitions);
    const Durations *durations = engine->activity.durations;
    add_durations(&durations[ACTIVITY_STATEMENT], arena, &all[STATEMENT_DURATION]);
    add_durations(&durations[ACTIVITY_LOAD], arena, &all[LOAD_DURATION]);
    NameList databases = store_list_databases(engine->store, arena);
    LIST_EACH (database, &databases) {
        if (access_has(session, PRIVILEGES_ON_DATA, *database, NULL)) {
            add_storage(engine->store, *database, arena, all);
            add_jobs(engine, *database, arena, all);
        }
    }
    return (SeriesList){.items = all, .count = SERIES_COUNT};
}
