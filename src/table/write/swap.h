/* Records that change by compare-and-swap, alone or together with a transaction's rows. Such a
 * record has no owner, and its version is part of its key: each change takes one version away and
 * adds the next, and the catalog refuses it if another change came first. */
#pragma once
#include "base/bytes.h"
#include "base/status.h"
#include "catalog/catalog.h"
#include "table/store.h"
#include "table/write/transaction.h"

#include <stdint.h>

typedef struct RecordSwap {
    RecordKind kind;
    uint64_t id;
    uint64_t version; /* The one that it replaces, or zero for a new record. */
    int64_t expires_us;
    Bytes body;
} RecordSwap;

/* A swap that loses gives ER_WRITE_CONFLICT, and so does every commit that was to share its sync.
 * So take LOCK_RECORD and look first, and leave this to a node that has lost its lease. */

MUST_CHECK Status store_swap_record(Store *store, const RecordSwap *swap);
/* Makes it part of the commit. `swap` must last until then. */
void transaction_swap_record(Transaction *transaction, const RecordSwap *swap);

/* For a new record. */
uint64_t store_new_record_id(Store *store);
/* In the order of their ids. `visit` may not use the store. */
MUST_CHECK Status store_read_records(Store *store, RecordKind kind, CatalogVisitor visit,
                                     void *context);
MUST_CHECK Status store_read_record(Store *store, RecordKind kind, uint64_t id,
                                    CatalogVisitor visit, void *context);
/* Rises when another node has swapped any. */
uint64_t store_swap_epoch(const Store *store);
