/* Makes long loads wait when the process's memory would not hold them all, which in turn holds
 * their clients back. They queue apart from queries, because a load lasts as long as its client
 * likes and no query should wait for that. */
#pragma once
#include "base/query.h"
#include "base/status.h"

#include <stdbool.h>
#include <stdint.h>

/* Whether memory is so short that a load of this size must wait before it fills even one chunk. */
bool load_turn_is_due(const Query *query, uint64_t body_bytes);
/* Waits until there is room, or the query is cancelled. */
MUST_CHECK Status load_turn_take(const Query *query);
/* Once for each successful load_turn_take(). */
void load_turn_end(void);
