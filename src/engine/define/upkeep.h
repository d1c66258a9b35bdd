/* What happens to definitions as time passes. */
#pragma once
#include "engine/engine.h"

#include <stdint.h>

/* Adds and drops dynamic partitions, and empties the recycle bin of what has expired, as of
 * `now_us`. A failure is logged, and left for the next round. */
void definitions_upkeep(Engine *engine, int64_t now_us);
