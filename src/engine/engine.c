#include "engine/engine.h"

#include "base/arena.h"
#include "base/budget.h"
#include "base/clock.h"
#include "base/daemon.h"
#include "base/memory.h"
#include "base/pool.h"
#include "base/query.h"
#include "base/settings.h"
#include "base/status.h"
#include "base/thread.h"
#include "catalog/shared.h"
#include "connector/external/registry/registry.h"
#include "connector/file/root.h"
#include "engine/access/accounts.h"
#include "engine/admission.h"
#include "engine/compactor.h"
#include "engine/define/upkeep.h"
#include "engine/monitor/activity.h"
#include "engine/monitor/log_file.h"
#include "engine/node.h"
#include "engine/session.h"
#include "engine/state.h"
#include "engine/statement/routine_load.h"
#include "engine/statement/variables.h"
#include "engine/views/service.h"
#include "io/file_system.h"
#include "io/remote/disk_cache.h"
#include "io/remote/http.h"
#include "load/routine/jobs.h"
#include "table/cluster/cluster.h"
#include "table/loan.h"
#include "table/store.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdlib.h>

enum {
    DEFAULT_LIMIT_PERCENT = 80,
    /* For what no budget sees: code, stacks and small objects. */
    UNCHARGED_BYTES_MAX = 64 << 20,
    UNCHARGED_SHARE = 16,
    /* Queries always leave the page cache room for the pages that they are reading. */
    WORK_PERCENT = 85,
    ADMITTED_PERCENT = 60,
};

static void watch_sessions(void *context) {
    sessions_watch(context);
}

static void trim_memory(void *context) {
    (void)context;
    memory_trim_if_idle();
}

static void maintain_store(void *context) {
    Engine *engine = context;
    store_end_loans(engine->store, clock_wall_us());
    jobs_tidy(engine->jobs);
    if (engine_is_leader(engine)) {
        store_maintain(engine->store);
        definitions_upkeep(engine, clock_wall_us());
        views_drop_orphans(engine->views);
    }
}

static void run_schedules(void *context) {
    Engine *engine = context;
    if (engine_is_leader(engine)) {
        views_tick(engine->views, clock_wall_us());
    }
}

static const Chore chores[] = {
    {.name = "sessions", .period_ms = 10, .run = watch_sessions},
    {.name = "memory", .period_ms = 10000, .run = trim_memory},
};

static const Chore slow_chores[] = {
    {.name = "store", .period_ms = 60000, .run = maintain_store},
    {.name = "views", .period_ms = 250, .run = run_schedules},
};

static void divide_memory(Engine *engine, size_t limit_bytes) {
    size_t charged_bytes = limit_bytes - LESSER(limit_bytes / UNCHARGED_SHARE, UNCHARGED_BYTES_MAX);
    engine->process.name = "the share of --memory-limit for data";
    engine->process.limit_bytes = charged_bytes;
    engine->work.name = "the share of --memory-limit for queries";
    engine->work.limit_bytes = charged_bytes / 100 * WORK_PERCENT;
    engine->work.parent = &engine->process;
    engine->admission.capacity_bytes = engine->work.limit_bytes / 100 * ADMITTED_PERCENT;
    memory_set_resident_limit(charged_bytes);
}

static void settle_options(EngineOptions *options, Arena *arena) {
    if (options->memory_limit_bytes == 0) {
        options->memory_limit_bytes = memory_available_bytes() / 100 * DEFAULT_LIMIT_PERCENT;
    }
    if (options->thread_count == 0) {
        options->thread_count = thread_processor_count();
    }
    if (options->audit_log_directory == NULL) {
        options->audit_log_directory = arena_printf(arena, "%s/log", options->data_directory);
    }
}

MUST_CHECK static Status open_store(Engine *engine) {
    const EngineOptions *options = &engine->options;
    const FileSystem *files = options->files != NULL ? options->files : &local_file_system;
    if (options->catalog_url != NULL) {
        return node_open(engine, files);
    }
    TRY(store_open_on(files, options->data_directory, &engine->process, &engine->store));
    engine->disk_cache =
        disk_cache_create(store_spill_directory(engine->store), options->file_cache_bytes);
    return OK;
}

MUST_CHECK static Status start(Engine *engine) {
    const EngineOptions *options = &engine->options;
    engine->started_ns = clock_now_ns();
    settings_reset(&engine->defaults);
    /* Now for the sake of verbose_log, and again once the kept variables have been restored. */
    TRY(variables_override(engine, &options->variables));
    divide_memory(engine, options->memory_limit_bytes);
    TRY(file_root_open(options->file_root, options->is_private, &engine->file_root));
    engine->http_client = http_client_create();
    TRY(open_store(engine));
    engine->catalogs = external_registry_create((RegistryHost){
        .store = engine->store,
        .budget = &engine->process,
        .objects = {.client = engine->http_client, .cache = engine->disk_cache},
        .file_root = &engine->file_root,
        .connectors = options->connectors != NULL ? options->connectors : builtin_connectors});
    TRY(variables_restore(engine));
    TRY(variables_override(engine, &options->variables));
    if (!options->is_private) {
        engine->activity.audit_log = log_file_create(options->audit_log_directory, "audit.log");
        engine->activity.slow_log = log_file_create(options->audit_log_directory, "slow.log");
    }
    TRY(account_book_open(&engine->accounts, engine->store));
    TRY(pool_open(options->thread_count, &engine->pool));
    engine->compactor = compactor_open(engine);
    engine->views = views_open(engine, options->is_private);
    TRY(jobs_open(routine_load_host(engine), &engine->jobs));
    TRY(engine->node != NULL ? node_start(engine) : OK);
    TRY(daemon_start(slow_chores, COUNT_OF(slow_chores), engine, &engine->upkeep));
    return daemon_start(chores, COUNT_OF(chores), engine, &engine->daemon);
}

Status engine_open(const EngineOptions *options, Engine **out) {
    Engine *engine = HEAP_NEW(Engine);
    engine->arena = arena_create(NULL);
    engine->options = *options;
    settle_options(&engine->options, engine->arena);
    Failure failure = {0};
    failure_keep(&failure, start(engine));
    if (failure.status != OK) {
        engine_close(engine);
        return failure_raise(&failure);
    }
    *out = engine;
    return OK;
}

static void end_waits(Engine *engine) {
    node_cancel(engine->node);
    if (engine->node != NULL && engine->store != NULL) {
        store_stop(engine->store);
    }
}

void engine_stop(Engine *engine) {
    end_waits(engine);
    LOCK_GUARD(&engine->lock);
    engine->is_stopping = true;
    for (Session *session = engine->sessions; session != NULL; session = session->next) {
        if (session->query != NULL) {
            query_cancel(session->query, ER_SERVER_SHUTDOWN);
        }
    }
}

void engine_close(Engine *engine) {
    if (engine == NULL) {
        return;
    }
    ASSERT(engine->sessions == NULL);
    end_waits(engine);
    node_stop(engine->node);
    daemon_stop(engine->daemon);
    daemon_stop(engine->upkeep);
    jobs_close(engine->jobs);
    views_stop(engine->views);
    compactor_close(engine->compactor);
    views_close(engine->views);
    pool_close(engine->pool);
    account_book_close(&engine->accounts);
    external_registry_destroy(engine->catalogs);
    store_close(engine->store);
    node_close(engine->node);
    http_client_destroy(engine->http_client);
    disk_cache_destroy(engine->disk_cache);
    file_root_free(&engine->file_root);
    log_file_destroy(engine->activity.audit_log);
    log_file_destroy(engine->activity.slow_log);
    arena_destroy(engine->arena);
    free(engine);
}

Budget *engine_budget(Engine *engine) {
    return &engine->process;
}

NodeAddress endpoints_address(const Endpoints *endpoints) {
    return (NodeAddress){.host = endpoints->host,
                         .mysql_port = endpoints->mysql_port,
                         .http_port = endpoints->http_port};
}

void engine_announce(Engine *engine, Endpoints endpoints) {
    engine->endpoints = endpoints;
    engine->options.network.mysql_port = endpoints.mysql_port;
    engine->options.network.http_port = endpoints.http_port;
    store_set_address(engine->store, endpoints_address(&endpoints));
    jobs_start(engine->jobs);
}

Store *engine_store(Engine *engine) {
    return engine->store;
}
