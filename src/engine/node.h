/* An engine as one node of a cluster. Alone, it is its own leader and has nothing to take in. */
#pragma once
#include "base/arena.h"
#include "base/status.h"
#include "catalog/shared.h"
#include "engine/engine.h"
#include "io/file_system.h"

#include <stdbool.h>
#include <stddef.h>

typedef struct Node Node;

/* Gives the engine its node, its store and its disk cache. */
MUST_CHECK Status node_open(Engine *engine, const FileSystem *files);
/* Begins its periodic work, once the engine is whole. */
MUST_CHECK Status node_start(Engine *engine);
/* Ends the waits for the object store. Accepts NULL, as do the next two. */
void node_cancel(Node *node);
/* Ends its periodic work. */
void node_stop(Node *node);
/* After the store has been closed. */
void node_close(Node *node);

/* Takes in all that other nodes have done, to tables, accounts and variables. */
MUST_CHECK Status engine_catch_up(Engine *engine);
/* Whether it is the one that runs schedules and other upkeep. */
bool engine_is_leader(const Engine *engine);
/* As last seen, so it never waits. Fails while the node cannot reach its catalog. */
MUST_CHECK Status engine_count_nodes(Engine *engine, size_t *live_count, size_t *total_count);
/* Alone, it lists itself. A host is NULL if nothing listens. */
MUST_CHECK Status engine_list_nodes(Engine *engine, Arena *arena, NodeList *out);
