#include "table/writer.h"

#include "base/arena.h"
#include "base/bytes.h"
#include "base/clock.h"
#include "base/log.h"
#include "base/query.h"
#include "base/status.h"
#include "base/thread.h"
#include "catalog/catalog.h"
#include "table/merge.h"
#include "table/name_map.h"
#include "table/snapshot.h"
#include "table/staging.h"
#include "table/store.h"
#include "table/store_state.h"
#include "vector/vector.h"

#include <inttypes.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

enum {
    LABEL_BYTES_MAX = 128
};

struct TableWriter {
    /* Its name among the store's running labels, or NULL if it holds none. */
    const char *claim;
    const char *label;
    uint64_t transaction_id;
    Query *query;
    Snapshot *table;
    Staging staging;
};

MUST_CHECK static Status check_label(const char *label) {
    static const char allowed[] =
        "-_:0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz";
    size_t length = strlen(label);
    if (length == 0 || length > LABEL_BYTES_MAX || strspn(label, allowed) != length) {
        return fail(ER_WRONG_ARGUMENTS,
                    "Label [%.200s] is not valid: use 1 to %d letters, digits, '-', '_' and ':'",
                    label, LABEL_BYTES_MAX);
    }
    return OK;
}

/* Gives zero if no commit has the label. */
MUST_CHECK static Status find_transaction(Store *store, const Snapshot *table, const char *label,
                                          uint64_t *out) {
    CatalogRecord key = {.owner_id = table->table->database_id, .name = label};
    *out = 0;
    return store_look_up(store, LOOKUP_LABEL, key, catalog_keep_id, out);
}

bool table_label_is_committed(Store *store, const Snapshot *table, const char *label) {
    LOCK_GUARD(&store->commit_lock);
    uint64_t transaction_id = 0;
    return find_transaction(store, table, label, &transaction_id) == OK && transaction_id != 0;
}

MUST_CHECK static Status claim_label(TableWriter *writer) {
    Store *store = writer->staging.store;
    const char *claim = arena_printf(writer->query->arena, "%" PRIu64 "/%s",
                                     writer->table->table->database_id, writer->label);
    LOCK_GUARD(&store->commit_lock);
    uint64_t transaction_id = 0;
    TRY(find_transaction(store, writer->table, writer->label, &transaction_id));
    const TableWriter *rival = name_map_find(&store->running_labels, claim);
    if (transaction_id != 0 || rival != NULL) {
        return fail(ER_LABEL_EXISTS,
                    "Label [%s] has already been used, relate to txn [%" PRIu64 "]", writer->label,
                    rival != NULL ? rival->transaction_id : transaction_id);
    }
    writer->claim = claim;
    name_map_insert(&store->running_labels, writer);
    return OK;
}

static void close_writer(void *object) {
    TableWriter *writer = object;
    Store *store = writer->staging.store;
    staging_free(&writer->staging);
    if (writer->claim != NULL) {
        LOCK_GUARD(&store->commit_lock);
        name_map_remove(&store->running_labels, writer->claim);
    }
}

Status table_writer_open(Store *store, Query *query, Snapshot *table, const char *label,
                         TableWriter **out) {
    TableWriter *writer = ARENA_NEW(query->arena, TableWriter);
    writer->transaction_id = store_new_id(store);
    writer->query = query;
    writer->table = table;
    writer->staging = staging_create(store, query, table->table);
    arena_defer(query->arena, close_writer, writer);
    if (label != NULL) {
        TRY(check_label(label));
        writer->label = arena_text(query->arena, bytes_of(label));
        TRY(claim_label(writer));
    }
    *out = writer;
    return OK;
}

Status table_writer_add(TableWriter *writer, const Batch *rows, const uint32_t *order) {
    return staging_add(&writer->staging, rows, order);
}

MUST_CHECK static Status commit(TableWriter *writer) {
    Staging *staging = &writer->staging;
    LOCK_GUARD(&staging->store->commit_lock);
    TRY(query_check_cancelled(writer->query));
    Table *table = NULL;
    TRY(store_find_again(staging->store, staging->table, &table));
    ChangeList changes = {0};
    if (writer->label != NULL) {
        CatalogRecord record = {
            .id = writer->transaction_id,
            .owner_id = staging->table->database_id,
            .name = writer->label,
            .time_us = clock_wall_us(),
        };
        LIST_PUSH(staging->arena, &changes, {CHANGE_ADD_LABEL, record});
    } else if (staging->segments.count == 0) {
        return OK;
    }
    return staging_commit(staging, table, (SegmentList){0}, &changes);
}

Status table_writer_commit(TableWriter *writer) {
    Staging *staging = &writer->staging;
    ASSERT(!staging->may_be_committed);
    TRY(staging_sync(staging));
    TRY(commit(writer));
    LOG_VERBOSE(LOG_TABLE, VERBOSE_EVENTS, "Transaction %" PRIu64 " added %zu segments to %s.%s",
                writer->transaction_id, staging->segments.count, staging->table->database,
                staging->table->name);
    merge_small_segments(staging->store, writer->query, staging->table);
    return OK;
}

uint64_t table_writer_transaction_id(const TableWriter *writer) {
    return writer->transaction_id;
}
