/* Scans for other engines, such as Spark. A user has a query of one table cut into splits, and gets
 * a token. Whoever bears that may read any split on any node, as that user, and from the snapshot
 * that was current then. The splits have no row in common, and together they are the answer. */
#pragma once
#include "base/arena.h"
#include "base/bytes.h"
#include "base/status.h"
#include "engine/session.h"
#include "table/store.h"

#include <stddef.h>
#include <stdint.h>

typedef struct ScanOffer {
    const char *token;
    size_t split_count; /* At least one. They are numbered from 1. */
    uint64_t table_id;
} ScanOffer;

typedef struct ScanOrder {
    Bytes token;
    LIST(uint64_t) splits;
    int64_t timeout_seconds; /* Zero for that of any query. */
} ScanOrder;

/* `sql` may only filter the rows of `table`, and compute columns from each. */
MUST_CHECK Status scan_offer(Session *session, TableName table, Bytes sql, size_t node_count,
                             Arena *arena, ScanOffer *out);
/* For a session that has no user. The responder gets the columns before any row is read, and they
 * last only for that call. */
MUST_CHECK Status scan_run(Session *session, const ScanOrder *order, const Responder *responder);
