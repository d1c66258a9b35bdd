/* Runs compactions in the background. Small jobs have a thread of their own, so that a large one
 * never lets a stream of small commits pile up. Neither thread starts before it has work. */
#pragma once
#include "base/query.h"
#include "base/status.h"
#include "engine/engine.h"

#include <stdint.h>

typedef struct Compactor Compactor;

/* Listens to the engine's store from now on. */
Compactor *compactor_open(Engine *engine);
/* Cancels what is running. Accepts NULL. */
void compactor_close(Compactor *compactor);
/* Merges each partition of the table as far as it can be, on this thread. */
MUST_CHECK Status compactor_compact_fully(Compactor *compactor, Query *query, uint64_t table_id);
