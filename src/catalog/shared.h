/* What a catalog has besides its records when several nodes share it. Every function is one
 * statement, so a node that stops at any point holds up no other for longer than its lease. They
 * are safe from any thread, beside the one that uses the catalog.
 *
 * A node is a member under an id that is never used again. Its locks and its right to commit end
 * with that id: when it leaves, joins anew, or is evicted for not renewing its lease. */
#pragma once
#include "base/arena.h"
#include "base/budget.h"
#include "base/status.h"
#include "catalog/catalog.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum {
    NODES_MAX = 256,
    /* A segment's id is its writer's, followed by a count of so many bits. */
    SEGMENT_COUNT_BITS = 34,
};

/* Makes its tables if the database has none. */
MUST_CHECK Status catalog_open_postgres(const char *url, int64_t lease_ms, Budget *budget,
                                        Catalog **out);

/* Membership. */

typedef struct Membership {
    uint64_t node_id;
    uint32_t slot;    /* Below NODES_MAX, and no other member's. */
    bool was_evicted; /* Its former id was gone, so the files that it had pinned may be. */
    const char *cluster_name;
    bool is_cluster_new; /* Nothing has been committed yet. */
} Membership;

typedef struct NodeAddress {
    const char *host;
    uint16_t mysql_port;
    uint16_t http_port;
} NodeAddress;

typedef struct Heartbeat {
    uint64_t node_id;
    NodeAddress address;
    uint64_t position; /* It has taken in the commits up to this one. */
    IdList pinned;     /* The files that those have retired, and that it may still read. */
} Heartbeat;

typedef struct NodeFacts {
    uint64_t id;
    uint32_t slot;
    NodeAddress address;
    const char *version;
    int64_t started_us;
    int64_t heard_us;
    uint64_t position;
    bool is_alive;
    bool holds_lock; /* The one that was asked about. */
} NodeFacts;
typedef LIST(NodeFacts) NodeList;

/* Once it returns, a commit under `former_id`, which may be zero, has happened or never will. */
MUST_CHECK Status shared_join(Catalog *catalog, uint64_t former_id, Arena *arena, Membership *out);
/* The first to be named is kept, and any other is refused. */
MUST_CHECK Status shared_claim_storage(Catalog *catalog, const char *place);
/* From now on no call waits long for an answer. */
void shared_hurry(Catalog *catalog);
MUST_CHECK Status shared_leave(Catalog *catalog, uint64_t node_id);
/* Renews the lease, and evicts the nodes that have not. `*departures` rises whenever an id ends. */
MUST_CHECK Status shared_beat(Catalog *catalog, const Heartbeat *heartbeat, uint64_t *departures);
/* Those that have said where they are, by slot. */
MUST_CHECK Status shared_list_nodes(Catalog *catalog, uint32_t lock_kind, Arena *arena,
                                    NodeList *out);

/* Following the others. */

typedef struct NewsRequest {
    uint64_t node_id;
    uint64_t position;
    bool wants_names; /* In the place of the changes. */
    IdList owners;
} NewsRequest;

/* All of it is as of one commit. */
typedef struct News {
    uint64_t position;
    uint64_t own_position; /* Of the reader's newest commit since the one asked for, or zero. */
    uint64_t last_id;
    ChangeList changes; /* What other nodes have committed since the position asked for. */
    ChangeList names;   /* The records of databases and tables, and those of views with no body. */
    ChangeList owned;   /* The records of the owners, in the order of their keys. */
} News;

MUST_CHECK Status shared_read(Catalog *catalog, const NewsRequest *request, Arena *arena,
                              News *out);

/* Locks. */

typedef struct SharedLock {
    uint64_t node_id;
    uint32_t kind;
    uint64_t id;
} SharedLock;

/* It does not wait. A node that `will_retry` is next in line for as long as it keeps asking. */
MUST_CHECK Status shared_lock(Catalog *catalog, SharedLock lock, bool will_retry, bool *is_taken);
MUST_CHECK Status shared_unlock(Catalog *catalog, SharedLock lock);

/* As table_take_numbers(). They are durable once a commit of the same member is. */
MUST_CHECK Status shared_take_numbers(Catalog *catalog, uint64_t table_id, int64_t least,
                                      size_t count, int64_t *first);

/* Garbage. */

/* Some files that have been dead for `grace_ms` and that no member can read. It also trims the
 * changes that all members have taken in. */
MUST_CHECK Status shared_list_garbage(Catalog *catalog, int64_t grace_ms, Arena *arena,
                                      IdList *out);
MUST_CHECK Status shared_forget_garbage(Catalog *catalog, IdList removed);
/* Marks as dead those of the files that no record names and whose writers are no longer members. */
MUST_CHECK Status shared_mark_orphans(Catalog *catalog, IdList files);
