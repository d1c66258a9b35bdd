#include "engine/node.h"

#include "base/arena.h"
#include "base/clock.h"
#include "base/daemon.h"
#include "base/log.h"
#include "base/memory.h"
#include "base/query.h"
#include "base/status.h"
#include "catalog/shared.h"
#include "connector/s3/location.h"
#include "engine/access/accounts.h"
#include "engine/engine.h"
#include "engine/state.h"
#include "engine/statement/variables.h"
#include "engine/views/service.h"
#include "io/file_system.h"
#include "io/remote/disk_cache.h"
#include "io/s3/bucket.h"
#include "io/s3/shelf.h"
#include "io/shelf.h"
#include "load/routine/jobs.h"
#include "sql/ast.h"
#include "table/cluster/cluster.h"
#include "table/lock.h"
#include "table/store.h"

#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>

enum {
    USUAL_LEASE_SECONDS = 10,
    SILENT_SECONDS_MAX = 5, /* Of the catalog, after which the node counts as unwell. */
    MS_PER_SECOND = 1000,
};

struct Node {
    Engine *engine;
    Query *storage_query; /* Every call to the object store is part of this one. */
    Location storage;
    Daemon *follower;
    Daemon *collector;
    atomic_bool is_leader;
    atomic_int_fast64_t well_until_ns;
    atomic_size_t live_count; /* Of nodes, as is the next. */
    atomic_size_t dead_count;

    /* Only the follower's thread uses these. */
    NodeLock leadership;
    uint64_t departure_count;
    uint64_t eviction_count;

    bool is_collection_failing; /* Only the collector's does this. */
};

static const Shelf *open_shelf(void *context, const Store *store, const char *folder) {
    Node *node = context;
    Engine *engine = node->engine;
    engine->disk_cache =
        disk_cache_create(store_spill_directory(store), engine->options.file_cache_bytes);
    node->storage.bucket.cache = engine->disk_cache;
    return shelf_in_bucket(&node->storage.bucket, node->storage.key, folder,
                           node->storage_query->arena);
}

MUST_CHECK static Status find_storage(Node *node) {
    StoreAccess access = {.client = node->engine->http_client, .may_use_environment = true};
    const Location *location = NULL;
    Status status = location_read(node->storage_query, access, node->engine->options.storage_url,
                                  &(AstPropertyList){0}, &location);
    if (status != OK) {
        return fail(
            status,
            "--storage takes s3://BUCKET/PREFIX, with AWS_REGION or AWS_ENDPOINT_URL and the "
            "keys in the environment. %s",
            status_message());
    }
    node->storage = *location;
    return OK;
}

Status node_open(Engine *engine, const FileSystem *files) {
    const EngineOptions *options = &engine->options;
    Node *node = HEAP_NEW(Node);
    engine->node = node;
    node->engine = engine;
    node->storage_query = query_create(&engine->process, NULL);
    TRY(find_storage(node));
    size_t lease_seconds =
        options->lease_seconds != 0 ? options->lease_seconds : USUAL_LEASE_SECONDS;
    ClusterOptions cluster = {.files = files,
                              .directory =
                                  arena_printf(engine->arena, "%s/node", options->data_directory),
                              .catalog_url = options->catalog_url,
                              .lease_ms = (int64_t)lease_seconds * MS_PER_SECOND,
                              .open_shelf = open_shelf,
                              .context = node};
    return store_join(&cluster, &engine->process, &engine->store);
}

Status engine_catch_up(Engine *engine) {
    if (engine->node == NULL) {
        return OK;
    }
    TRY(store_catch_up(engine->store));
    TRY(account_book_follow(&engine->accounts, engine->store));
    return variables_follow(engine);
}

static void note_health(Node *node, bool is_member) {
    node->well_until_ns = clock_now_ns() + (is_member ? SILENT_SECONDS_MAX * NS_PER_SECOND : 0);
}

/* Statements catch up for themselves. This is for the work that no statement waits for. */
static void follow(void *context) {
    Node *node = context;
    Engine *engine = node->engine;
    bool is_member = engine_catch_up(engine) == OK;
    note_health(node, is_member);
    uint64_t eviction_count = store_eviction_count(engine->store);
    if (eviction_count != node->eviction_count) {
        node->eviction_count = eviction_count;
        views_forget_baselines(engine->views);
    }
    if (is_member) {
        store_announce_news(engine->store);
        jobs_follow(engine->jobs);
    }
}

static void contend(void *context) {
    Node *node = context;
    Store *store = node->engine->store;
    bool was_leader = node_lock_is_held(&node->leadership);
    uint64_t departure_count = store_departure_count(store);
    node->is_leader = node_lock_keep(store, (LockName){.kind = LOCK_LEADER}, &node->leadership);
    if (node->is_leader && !was_leader) {
        LOG_NOTICE(LOG_ENGINE, "This node leads its cluster");
    }
    if (node->is_leader && (!was_leader || departure_count != node->departure_count)) {
        views_take_over(node->engine->views);
    }
    node->departure_count = departure_count;
}

static void take_census(void *context) {
    Node *node = context;
    CLEANUP(arena_cleanup) Arena *arena = arena_create(NULL);
    NodeList nodes;
    if (engine_list_nodes(node->engine, arena, &nodes) == OK) {
        size_t live_count = 0;
        LIST_EACH (other, &nodes) {
            live_count += other->is_alive;
        }
        node->live_count = live_count;
        node->dead_count = nodes.count - live_count;
    }
}

static void collect_garbage(void *context) {
    Node *node = context;
    Status status = node->is_leader ? store_collect_garbage(node->engine->store) : OK;
    if (status != OK && status != ER_SERVER_SHUTDOWN && !node->is_collection_failing) {
        LOG_WARNING(LOG_ENGINE, "Dead files stay for now: %s", status_message());
    }
    node->is_collection_failing = status != OK;
}

Status node_start(Engine *engine) {
    static const Chore following[] = {{.name = "follow", .period_ms = 100, .run = follow},
                                      {.name = "contend", .period_ms = 500, .run = contend},
                                      {.name = "census", .period_ms = 1000, .run = take_census}};
    static const Chore collecting = {.name = "garbage", .period_ms = 2000, .run = collect_garbage};
    Node *node = engine->node;
    contend(node);
    note_health(node, true);
    TRY(daemon_start(following, COUNT_OF(following), node, &node->follower));
    return daemon_start(&collecting, 1, node, &node->collector);
}

void node_cancel(Node *node) {
    if (node != NULL) {
        query_cancel(node->storage_query, ER_SERVER_SHUTDOWN);
    }
}

void node_stop(Node *node) {
    if (node != NULL) {
        daemon_stop(node->follower);
        daemon_stop(node->collector);
        node_unlock(&node->leadership);
    }
}

void node_close(Node *node) {
    if (node != NULL) {
        query_destroy(node->storage_query);
        free(node);
    }
}

bool engine_is_leader(const Engine *engine) {
    return engine->node == NULL || engine->node->is_leader;
}

Status engine_count_nodes(Engine *engine, size_t *live_count, size_t *total_count) {
    const Node *node = engine->node;
    if (node != NULL && clock_now_ns() >= node->well_until_ns) {
        return fail(ER_FOREIGN_SOURCE, "This node cannot reach its catalog");
    }
    size_t counted = node != NULL ? node->live_count : 0;
    *live_count = GREATER(counted, 1);
    *total_count = *live_count + (node != NULL ? node->dead_count : 0);
    return OK;
}

Status engine_list_nodes(Engine *engine, Arena *arena, NodeList *out) {
    *out = (NodeList){0};
    if (engine->node != NULL) {
        return store_list_nodes(engine->store, arena, out);
    }
    int64_t now_us = clock_wall_us();
    NodeFacts own = {.address = endpoints_address(&engine->endpoints),
                     .version = DORY_VERSION,
                     .started_us = now_us - ((clock_now_ns() - engine->started_ns) / NS_PER_US),
                     .heard_us = now_us,
                     .is_alive = true,
                     .holds_lock = true};
    LIST_PUSH(arena, out, own);
    return OK;
}
