/* A snapshot as catalog records. Whatever changes a table only makes its next snapshot; what to
 * write, and which files are then no longer needed, follows from the difference. */
#pragma once
#include "base/status.h"
#include "io/output.h"
#include "table/commit.h"
#include "table/store.h"
#include "table/store_state.h"

/* The name of a record of deletions whose rows may have gone at any version up to its own. */
#define DELETIONS_OF_MANY_COMMITS "*"

/* Has the commit take the table from `base`, or from nothing if that is NULL, to `next`. */
MUST_CHECK Status commit_publish(Commit *commit, Table *table, const Snapshot *base,
                                 Snapshot *next);
/* The records that would make it from nothing. */
MUST_CHECK Status snapshot_encode(const Snapshot *snapshot, Output *output);
