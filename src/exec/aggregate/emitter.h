/* The last step of an aggregation: turns group rows into batches, on any slot. */
#pragma once
#include "base/status.h"
#include "exec/aggregate/front.h"
#include "exec/aggregate/group_row.h"
#include "exec/aggregate/key_layout.h"
#include "exec/flow/operator.h"

#include <stddef.h>

typedef struct Emitter Emitter;

/* `front` may be NULL. */
Emitter *emitter_create(Operator *op, const GroupRow *shape, const Front *front);
/* Takes at most BATCH_ROWS finished groups, and may overwrite their rows. */
MUST_CHECK Status emitter_push(Emitter *emitter, size_t slot, KeyRows groups);
