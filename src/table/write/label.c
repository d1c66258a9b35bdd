/* A label names a load, so that a client that is unsure of its outcome can safely send it again. */
#include "table/write/label.h"

#include "base/arena.h"
#include "base/bytes.h"
#include "base/clock.h"
#include "base/query.h"
#include "base/sorted_list.h"
#include "base/status.h"
#include "base/thread.h"
#include "catalog/catalog.h"
#include "io/codec.h"
#include "table/commit.h"
#include "table/lock.h"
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
    LABEL_BYTES_MAX = 128,
    ABORT_CHECK_MS = 5,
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

MUST_CHECK static Status claim(Store *store, const Label *wanted, bool is_running_elsewhere,
                               Label *out, bool *is_finished) {
    LOCK_GUARD(&store->catalog_lock);
    uint64_t rival_id = 0;
    TRY(store->catalog->back_end->look_up(store->catalog, MATCH_KEY,
                                          &(CatalogRecord){.key = key_of(wanted)},
                                          keep_transaction_id, &rival_id));
    *is_finished = rival_id != 0;
    const Label *running = sorted_list_find(&store->running_labels, wanted, order_labels);
    if (running != NULL || rival_id != 0) {
        return fail(ER_LABEL_EXISTS,
                    "Label [%s] has already been used, relate to txn [%" PRIu64 "]", wanted->name,
                    running != NULL ? running->transaction_id : rival_id);
    }
    if (is_running_elsewhere) {
        return fail(ER_LABEL_EXISTS, "Label [%s] has already been used, by a load on another node",
                    wanted->name);
    }
    *out = *wanted;
    sorted_list_insert(&store->running_labels, wanted, order_labels, out);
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
    LockName lock = {checksum_bytes(bytes_of(name), label.database_id), LOCK_LABEL};
    Status status = node_try_lock(store, lock, &label.lock);
    TRY(status == ER_CANT_LOCK ? OK : status);
    status = claim(store, &label, status == ER_CANT_LOCK, &transaction->label, is_finished);
    if (status != OK) {
        node_unlock(&label.lock);
    }
    return status;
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

void label_release(Store *store, Label *label) {
    if (label->name != NULL) {
        mutex_lock(&store->catalog_lock);
        sorted_list_remove(&store->running_labels, label, order_labels);
        mutex_unlock(&store->catalog_lock);
        node_unlock(&label->lock);
        label->name = NULL;
    }
}

const char *load_state_name(LoadState state) {
    static const char *const names[] = {
        [LOAD_UNKNOWN] = "UNKNOWN", [LOAD_PREPARED] = "PRECOMMITTED", [LOAD_VISIBLE] = "VISIBLE",
        [LOAD_ABORTED] = "ABORTED", [LOAD_RUNNING] = "PREPARE",
    };
    return names[state];
}

typedef struct LabelSurvey {
    const Store *store;
    Arena *arena;
    LabelFactsList *found;
    bool *is_stored; /* For each running label. */
} LabelSurvey;

/* Only the label of a prepared load never expires. */
MUST_CHECK static Status list_stored(void *context, const CatalogRecord *record) {
    const LabelSurvey *survey = context;
    bool is_visible = record->expires_us != 0;
    LabelFacts facts = {.name = arena_text(survey->arena, bytes_of(record->key.name)),
                        .state = is_visible ? LOAD_VISIBLE : LOAD_PREPARED,
                        .committed_us = is_visible ? record->expires_us - LABEL_LIFE_US : 0};
    TRY(keep_transaction_id(&facts.transaction_id, record));
    LIST_PUSH(survey->arena, survey->found, facts);
    const SortedList *running = &survey->store->running_labels;
    Label label = {.database_id = record->key.owner_id, .name = facts.name};
    if (sorted_list_find(running, &label, order_labels) != NULL) {
        survey->is_stored[sorted_list_rank(running, &label, order_labels)] = true;
    }
    return arena_check(survey->arena);
}

Status labels_list(Store *store, const char *database, LabelSearch search, Arena *arena,
                   LabelFactsList *out) {
    Label wanted = {.name = search.name};
    TRY(store_find_database(store, database, &wanted.database_id));
    LOCK_GUARD(&store->catalog_lock);
    const SortedList *running = &store->running_labels;
    LabelSurvey survey = {store, arena, out, ARENA_ARRAY(arena, bool, running->count)};
    TRY(store->catalog->back_end->look_up(
        store->catalog, search.is_prefix ? MATCH_NAME_PREFIX : MATCH_KEY,
        &(CatalogRecord){.key = key_of(&wanted)}, list_stored, &survey));
    size_t compared_bytes = strlen(search.name) + !search.is_prefix;
    for (size_t index = 0; index < running->count; index++) {
        const Label *label = running->items[index];
        if (label->database_id == wanted.database_id && !survey.is_stored[index] &&
            strncmp(label->name, search.name, compared_bytes) == 0) {
            LIST_PUSH(arena, out,
                      {arena_text(arena, bytes_of(label->name)), label->transaction_id,
                       .state = LOAD_RUNNING});
        }
    }
    return OK;
}

void transaction_allow_abort(Transaction *transaction, Query *query, uint64_t table_id) {
    LOCK_GUARD(&transaction->store->catalog_lock);
    transaction->label.abortable = query;
    transaction->label.table_id = table_id;
}

/* The caller holds `catalog_lock`. */
static const Label *running_with_id(const Store *store, uint64_t id) {
    for (size_t index = 0; index < store->running_labels.count; index++) {
        const Label *label = store->running_labels.items[index];
        if (label->transaction_id == id) {
            return label;
        }
    }
    return NULL;
}

LoadFacts label_find_abortable(Store *store, uint64_t database_id, const char *label, uint64_t id) {
    LOCK_GUARD(&store->catalog_lock);
    Label wanted = {.database_id = database_id, .name = label};
    const Label *running = label != NULL
                               ? sorted_list_find(&store->running_labels, &wanted, order_labels)
                               : running_with_id(store, id);
    if (running == NULL || running->abortable == NULL || running->database_id != database_id) {
        return (LoadFacts){.id = id};
    }
    return (LoadFacts){running->transaction_id, LOAD_RUNNING, running->table_id};
}

Status label_abort_running(Store *store, const Query *query, uint64_t id) {
    Condition never = {0};
    LOCK_GUARD(&store->catalog_lock);
    for (const Label *running = NULL; (running = running_with_id(store, id)) != NULL;) {
        query_cancel(running->abortable, ER_QUERY_INTERRUPTED);
        TRY(query_check_cancelled(query));
        condition_wait_for(&never, &store->catalog_lock, ABORT_CHECK_MS);
    }
    return OK;
}
