/* Runs the probe side of a join against a table that is in memory. */
#pragma once
#include "base/status.h"
#include "exec/flow/operator.h"
#include "exec/join/join_table.h"

typedef struct Prober Prober;

MUST_CHECK Status prober_create(Operator *op, const JoinTable *table, Prober **out);
/* Takes the batches of the shape's probe side. */
Consumer prober_consumer(Prober *prober);
/* Once they have all come: emits the build rows that the join keeps by themselves. */
MUST_CHECK Status prober_finish(Prober *prober);
