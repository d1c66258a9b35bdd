#include "table/write/swap.h"

#include "base/status.h"
#include "catalog/catalog.h"
#include "table/cluster/state.h" // IWYU pragma: keep
#include "table/commit.h"
#include "table/store.h"
#include "table/store_state.h"
#include "table/write/state.h" // IWYU pragma: keep
#include "table/write/transaction.h"

#include <stddef.h>
#include <stdint.h>

static void put_swap(const void *context, Commit *commit) {
    const RecordSwap *swap = context;
    RecordKey key = {.kind = swap->kind, .id = swap->id, .version = swap->version};
    if (swap->version > 0) {
        commit_take_away(commit, key);
    }
    key.version++;
    commit_put(commit,
               (CatalogRecord){.key = key, .expires_us = swap->expires_us, .body = swap->body});
}

Status store_swap_record(Store *store, const RecordSwap *swap) {
    CLEANUP(commit_free) Commit commit = commit_create(store);
    put_swap(swap, &commit);
    return commit_run(&commit);
}

void transaction_swap_record(Transaction *transaction, const RecordSwap *swap) {
    ASSERT(transaction->amend == NULL);
    transaction->amend = put_swap;
    transaction->amend_context = swap;
}

uint64_t store_new_record_id(Store *store) {
    return store_new_id(store);
}

Status store_read_records(Store *store, RecordKind kind, CatalogVisitor visit, void *context) {
    return store_look_up(store, MATCH_KIND, (RecordKey){.kind = kind}, visit, context);
}

Status store_read_record(Store *store, RecordKind kind, uint64_t id, CatalogVisitor visit,
                         void *context) {
    return store_look_up(store, MATCH_ID, (RecordKey){.kind = kind, .id = id}, visit, context);
}

uint64_t store_swap_epoch(const Store *store) {
    return store->cluster != NULL ? store->cluster->swap_epoch : 0;
}
