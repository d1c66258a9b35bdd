/* A label names a load, so that a client that is unsure of its outcome can safely send it again. */
#include "base/arena.h"
#include "base/bytes.h"
#include "base/clock.h"
#include "base/sorted_list.h"
#include "base/status.h"
#include "base/thread.h"
#include "catalog/catalog.h"
#include "table/commit.h"
#include "table/store.h"
#include "table/store_state.h"
#include "table/write/state.h"
#include "table/write/transaction.h"

#include <inttypes.h>
#include <stdbool.h>
#include <stddef.h>
#include <string.h>

#define LABEL_LIFE_US (INT64_C(3) * 24 * 3600 * 1000000)

enum {
    LABEL_BYTES_MAX = 128
};

static int order_labels(const void *key, const void *item) {
    int order = order_by_leading_number(key, item);
    return order != 0 ? order : strcmp(((const Label *)key)->name, ((const Label *)item)->name);
}

static RecordKey key_of(const Label *label) {
    return (RecordKey){.owner_id = label->database_id, .kind = RECORD_LABEL, .name = label->name};
}

MUST_CHECK static Status check_spelling(const char *name) {
    static const char allowed[] =
        "-_:0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz";
    size_t length = strlen(name);
    if (length == 0 || length > LABEL_BYTES_MAX || strspn(name, allowed) != length) {
        return fail(ER_WRONG_ARGUMENTS,
                    "Label [%.200s] is not valid: use 1 to %d letters, digits, '-', '_' and ':'",
                    name, LABEL_BYTES_MAX);
    }
    return OK;
}

MUST_CHECK static Status keep_transaction_id(void *id, const CatalogRecord *record) {
    Reader body = reader_over(record->body.data, record->body.length);
    *(uint64_t *)id = reader_u64le(&body);
    return OK;
}

Status transaction_claim_label(Transaction *transaction, const char *database, const char *name,
                               bool *is_finished) {
    Store *store = transaction->store;
    Label label = {.name = arena_text(transaction->arena, bytes_of(name)),
                   .transaction_id = transaction->id};
    ASSERT(transaction->label.name == NULL);
    TRY(check_spelling(name));
    TRY(store_find_database(store, database, &label.database_id));
    LOCK_GUARD(&store->catalog_lock);
    uint64_t rival_id = 0;
    TRY(store->catalog->back_end->look_up(store->catalog, MATCH_KEY,
                                          &(CatalogRecord){.key = key_of(&label)},
                                          keep_transaction_id, &rival_id));
    *is_finished = rival_id != 0;
    const Label *running = sorted_list_find(&store->running_labels, &label, order_labels);
    if (running != NULL || rival_id != 0) {
        return fail(ER_LABEL_EXISTS,
                    "Label [%s] has already been used, relate to txn [%" PRIu64 "]", name,
                    running != NULL ? running->transaction_id : rival_id);
    }
    transaction->label = label;
    sorted_list_insert(&store->running_labels, &label, order_labels, &transaction->label);
    return OK;
}

void commit_put_label(Commit *commit, const Label *label) {
    if (label->name != NULL) {
        commit_put(commit, (CatalogRecord){
                               .key = key_of(label),
                               .expires_us = clock_wall_us() + LABEL_LIFE_US,
                               .body = bytes_at(&label->transaction_id, sizeof(uint64_t)),
                           });
    }
}

void label_release(Store *store, const Label *label) {
    if (label->name != NULL) {
        LOCK_GUARD(&store->catalog_lock);
        sorted_list_remove(&store->running_labels, label, order_labels);
    }
}
