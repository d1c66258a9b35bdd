#include "engine/figures.h"

#include "base/arena.h"
#include "base/budget.h"
#include "base/clock.h"
#include "base/counter.h"
#include "base/status.h"
#include "base/tally.h"
#include "base/thread.h"
#include "connector/external/cache.h"
#include "connector/external/interface.h"
#include "connector/external/registry/registry.h"
#include "engine/engine.h"
#include "engine/monitor/activity.h"
#include "engine/session.h"
#include "engine/state.h"
#include "table/store.h"

#include <stdatomic.h>
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/statvfs.h>

/* clang-format off */
static const struct {
    const char *name;
    const char *help;
} tallies[TALLY_COUNT] = {
    [TALLY_AUDIT_LINES_LOST] = {"Audit_lines_lost", "Lines that could not be written to a log."},
    [TALLY_COMMITS] = {"Commits", "Commits to the catalog, of every kind."},
    [TALLY_COMMIT_FAILURES] = {"Commit_errors", "Commits that the catalog could not store."},
    [TALLY_COMPACTIONS] = {"Compactions", "Merges of rowsets."},
    [TALLY_COMPACTION_FAILURES] = {"Compaction_errors", "Background merges that failed."},
    [TALLY_LOADED_ROWS] = {"Stream_load_rows", "Rows that Stream Loads have loaded."},
    [TALLY_LOAD_BYTES] = {"Stream_load_bytes", "Bytes that Stream Loads have received."},
    [TALLY_LOAD_FILTERED_ROWS] = {"Stream_load_filtered_rows", "Bad rows in Stream Loads."},
    [TALLY_LOGIN_FAILURES] = {"Login_errors", "Logins that were refused."},
    [TALLY_RETURNED_ROWS] = {"Rows_returned", "Rows that statements have sent to clients."},
    [TALLY_SCANNED_ROWS] = {"Rows_scanned", "Rows that statements have scanned."},
    [TALLY_SLOW_QUERIES] = {"Slow_queries", "Statements that took qe_slow_log_ms or more."},
    [TALLY_VIEW_REFRESHES] = {"View_refreshes", "Refreshes of materialized views that succeeded."},
    [TALLY_VIEW_REFRESH_FAILURES] = {"View_refresh_errors", "Refreshes that failed."},
    [TALLY_WRITTEN_ROWS] = {"Rows_written", "Rows that statements have added, changed or deleted."},
};
/* clang-format on */

static void add_all(const Figure *figures, size_t count, Arena *arena, Figures *out) {
    for (size_t index = 0; index < count; index++) {
        LIST_PUSH(arena, out, figures[index]);
    }
}

static void add_connectors(const Engine *engine, Arena *arena, Figures *out) {
    const ExternalConnector *const *all = external_registry_host(engine->catalogs)->connectors;
    for (const ExternalConnector *const *connector = all; *connector != NULL; connector++) {
        LIST_EACH (metric, &(*connector)->metrics) {
            LIST_PUSH(arena, out,
                      {metric->name, FIGURE_TOTAL, metric->value, "Counted by a connector."});
        }
    }
}

static void add_memory(Engine *engine, Arena *arena, Figures *out) {
    MetadataCounts metadata = metadata_cache_counts(external_registry_cache(engine->catalogs));
    const Figure figures[] = {
        {"Memory_cache_bytes", FIGURE_LEVEL, store_cache_bytes(engine->store), "The page cache."},
        {"Memory_limit_bytes", FIGURE_LEVEL, engine->process.limit_bytes,
         "The share of the memory limit for data."},
        {"Memory_peak_bytes", FIGURE_LEVEL, atomic_load(&engine->process.peak_bytes),
         "The most of that share that has been in use."},
        {"Memory_query_bytes", FIGURE_LEVEL, atomic_load(&engine->work.used_bytes),
         "Memory that queries and loads hold."},
        {"Metadata_cache_bytes", FIGURE_LEVEL, metadata.size_bytes,
         "The size of what is cached of external catalogs."},
        {"Metadata_cache_entries", FIGURE_LEVEL, metadata.entry_count,
         "Entries in the metadata cache."},
        {"Metadata_cache_hits", FIGURE_TOTAL, metadata.hits, "Answers from the metadata cache."},
        {"Metadata_cache_loads", FIGURE_TOTAL, metadata.loads, "Misses of the metadata cache."},
    };
    add_all(figures, COUNT_OF(figures), arena, out);
}

static void add_sessions(Engine *engine, Arena *arena, Figures *out) {
    LOCK_GUARD(&engine->lock);
    size_t session_count = 0;
    size_t running_count = 0;
    for (const Session *session = engine->sessions; session != NULL; session = session->next) {
        session_count++;
        running_count += session->query != NULL;
    }
    const Figure figures[] = {
        {"Connections", FIGURE_TOTAL, engine->last_session_id,
         "MySQL connections, and HTTP requests with a login."},
        {"Questions", FIGURE_TOTAL, engine->statement_count, "Statements and loads begun."},
        {"Threads_connected", FIGURE_LEVEL, session_count, "Open sessions."},
        {"Threads_running", FIGURE_LEVEL, running_count, "Sessions with a statement or a load."},
    };
    add_all(figures, COUNT_OF(figures), arena, out);
}

static void add_activity(const Engine *engine, Arena *arena, Figures *out) {
    const Durations *durations = engine->activity.durations;
    int64_t uptime_seconds = (clock_now_ns() - engine->started_ns) / NS_PER_SECOND;
    const Figure figures[] = {
        {"Statement_errors", FIGURE_TOTAL, durations[ACTIVITY_STATEMENT].failure_count,
         "SQL statements that failed."},
        {"Stream_load_errors", FIGURE_TOTAL, durations[ACTIVITY_LOAD].failure_count,
         "Stream Loads that failed."},
        {"Uptime", FIGURE_SECONDS, (uint64_t)uptime_seconds, "Since the server started."},
    };
    add_all(figures, COUNT_OF(figures), arena, out);
    for (Tally tally = 0; tally < TALLY_COUNT; tally++) {
        LIST_PUSH(arena, out,
                  {tallies[tally].name, FIGURE_TOTAL, tally_read(tally), tallies[tally].help});
    }
}

static void add_disk(const Engine *engine, Arena *arena, Figures *out) {
    struct statvfs disk;
    if (statvfs(engine->options.data_directory, &disk) == 0) {
        LIST_PUSH(arena, out,
                  {"Disk_free_bytes", FIGURE_LEVEL, (uint64_t)disk.f_bavail * disk.f_frsize,
                   "Room on the disk of the data directory."});
    }
}

static int order_by_name(const void *left, const void *right) {
    return strcmp(((const Figure *)left)->name, ((const Figure *)right)->name);
}

Figures engine_figures(Engine *engine, Arena *arena) {
    Figures figures = {0};
    add_activity(engine, arena, &figures);
    add_connectors(engine, arena, &figures);
    add_disk(engine, arena, &figures);
    add_memory(engine, arena, &figures);
    add_sessions(engine, arena, &figures);
    qsort(figures.items, figures.count, sizeof *figures.items, order_by_name);
    return figures;
}
