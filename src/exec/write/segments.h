/* Turns rows in memory into segments: sorts them by partition and key, keeps the last of each key
 * of a UNIQUE table, and merges small segments when the writer asks. Safe from several threads. */
#pragma once
#include "base/status.h"
#include "exec/flow/operator.h"
#include "vector/vector.h"

/* `rows` has the sources of the operator's WritePlan, but for the address, as flat vectors. */
MUST_CHECK Status write_segments(Operator *op, const Batch *rows);
