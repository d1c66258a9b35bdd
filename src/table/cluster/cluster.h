/* A store that is one node of a cluster. Its memory is a cache of the shared catalog, which it
 * brings up to date from the log of the other nodes' commits; docs/cluster.md has the design.
 * Every function is safe from any thread, and does nothing for a store that stands alone. */
#pragma once
#include "base/arena.h"
#include "base/budget.h"
#include "base/status.h"
#include "catalog/shared.h"
#include "io/file_system.h"
#include "io/shelf.h"
#include "table/store.h"

#include <stdbool.h>
#include <stdint.h>

typedef struct ClusterOptions {
    const FileSystem *files;
    const char *directory; /* For what the node keeps to itself, all of which it can do without. */
    const char *catalog_url;
    int64_t lease_ms;
    /* The shelf in `folder` of the shared storage. It must last as long as the store. */
    const Shelf *(*open_shelf)(void *context, const Store *store, const char *folder);
    void *context;
} ClusterOptions;

/* As store_open(). */
MUST_CHECK Status store_join(const ClusterOptions *options, Budget *budget, Store **out);
bool store_is_shared(const Store *store);

/* Takes in every commit that was acknowledged before the call, on any node. If the node has lost
 * its lease or the catalog, it joins again. */
MUST_CHECK Status store_catch_up(Store *store);
/* Tells the listener and the follower of what has been taken in. For one thread. */
void store_announce_news(Store *store);
/* Rises when a node, even this one, may have left work undone. */
uint64_t store_departure_count(const Store *store);
/* Rises when files that this node had pinned may have been removed. */
uint64_t store_eviction_count(const Store *store);
/* For one thread of a cluster's leader. Removes the files that no node can read any more. */
MUST_CHECK Status store_collect_garbage(Store *store);

/* Copies it. From now on the node is listed. */
void store_set_address(Store *store, NodeAddress address);
/* For a cluster alone. The one that `holds_lock` is the leader. */
MUST_CHECK Status store_list_nodes(Store *store, Arena *arena, NodeList *out);
/* This node's among them. */
uint32_t store_node_slot(const Store *store);
