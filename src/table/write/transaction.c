#include "table/write/transaction.h"

#include "base/arena.h"
#include "base/current_query.h"
#include "base/log.h"
#include "base/query.h"
#include "base/sorted_list.h"
#include "base/status.h"
#include "base/thread.h"
#include "catalog/catalog.h"
#include "table/commit.h"
#include "table/lock.h"
#include "table/names.h"
#include "table/snapshot/records.h"
#include "table/snapshot/snapshot.h"
#include "table/store.h"
#include "table/store_state.h"
#include "table/write/staging.h"
#include "table/write/state.h"
#include "table/write/writer.h"

#include <inttypes.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

Transaction *transaction_open(Store *store) {
    Arena *arena = arena_create(NULL);
    Transaction *transaction = ARENA_NEW(arena, Transaction);
    transaction->store = store;
    transaction->arena = arena;
    transaction->id = store_new_id(store);
    transaction->tenure = store->tenure;
    transaction->staging.store = store;
    return transaction;
}

static void close_deferred(void *transaction) {
    transaction_close(transaction);
}

Transaction *transaction_open_for(Store *store, Query *query) {
    Transaction *transaction = transaction_open(store);
    arena_defer(query->arena, close_deferred, transaction);
    return transaction;
}

static void end_turns(Transaction *transaction) {
    for (size_t index = 0; index < transaction->works.count; index++) {
        TableWork *work = transaction->works.items[index];
        if (work->has_turn) {
            table_end_turn(transaction->store, work->table);
            work->has_turn = false;
        }
    }
}

static void unlock_tables(Transaction *transaction) {
    end_turns(transaction);
    for (size_t index = 0; index < transaction->works.count; index++) {
        node_unlock(&((TableWork *)transaction->works.items[index])->lock);
    }
}

void transaction_close(Transaction *transaction) {
    if (transaction == NULL) {
        return;
    }
    unlock_tables(transaction);
    staging_free(&transaction->staging);
    for (size_t index = 0; index < transaction->works.count; index++) {
        TableWork *work = transaction->works.items[index];
        LIST_EACH (writer, &work->writers) {
            table_writer_free(*writer);
        }
        snapshot_release(work->base);
        snapshot_release(work->defined);
        snapshot_release(work->next);
        table_release(work->table);
    }
    label_release(transaction->store, &transaction->label);
    sorted_list_free(&transaction->works);
    arena_destroy(transaction->arena);
}

void transaction_cleanup(Transaction **transaction) {
    transaction_close(*transaction);
}

uint64_t transaction_id(const Transaction *transaction) {
    return transaction->id;
}

bool transaction_has_written(const Transaction *transaction, uint64_t table_id) {
    const TableWork *work =
        sorted_list_find(&transaction->works, &table_id, order_by_leading_number);
    for (size_t index = 0; work != NULL && index < work->writers.count; index++) {
        if (work->writers.items[index]->statement_count > 0) {
            return true;
        }
    }
    return false;
}

Status transaction_work(Transaction *transaction, uint64_t table_id, TableWork **out) {
    *out = sorted_list_find(&transaction->works, &table_id, order_by_leading_number);
    if (*out != NULL) {
        return OK;
    }
    TableWork *work = ARENA_NEW(transaction->arena, TableWork);
    work->id = table_id;
    TRY(store_open_table_id(transaction->store, table_id, &work->table));
    sorted_list_insert(&transaction->works, &table_id, order_by_leading_number, work);
    *out = work;
    return OK;
}

MUST_CHECK static Status check_reachable(Store *store, const Table *table) {
    LOCK_GUARD(&store->lock);
    if (!table_is_reachable(table)) {
        return fail(ER_NO_SUCH_TABLE, "Table [%s] was dropped during the write", table->named.name);
    }
    return OK;
}

/* A statement that will read the table must not see rows that may yet be lost. A view that is
 * dropped once it has been locked fails no write to its table, and is purged afterwards. */
MUST_CHECK static Status begin_turn(Store *store, const Query *query, TableWork *work,
                                    bool is_read) {
    if (work->has_turn) {
        return work->table->is_materialized ? OK : check_reachable(store, work->table);
    }
    TRY(table_lock(store, work->table, query, &work->lock));
    Status status = table_load(store, work->table);
    status = status == OK ? check_reachable(store, work->table) : status;
    if (status != OK) {
        table_end_turn(store, work->table);
        node_unlock(&work->lock);
        return status;
    }
    work->has_turn = true;
    work->base = table_newest(store, work->table, is_read);
    return OK;
}

Status transaction_lock_table(Transaction *transaction, const Query *query, TableName name,
                              Snapshot **out) {
    CLEANUP(table_cleanup) Table *table = NULL;
    TRY(store_open_table(transaction->store, name, &table));
    return transaction_lock_id(transaction, query, table->named.id, out);
}

/* One that could not be locked, as a view that was just dropped, has nothing to commit. */
static void forget_work(Transaction *transaction, TableWork *work) {
    if (!work->has_turn && work->writers.count == 0) {
        sorted_list_remove(&transaction->works, &work->id, order_by_leading_number);
        table_release(work->table);
    }
}

Status transaction_lock_id(Transaction *transaction, const Query *query, uint64_t table_id,
                           Snapshot **out) {
    TableWork *work = NULL;
    TRY(transaction_work(transaction, table_id, &work));
    Status status = begin_turn(transaction->store, query, work, true);
    if (status != OK) {
        forget_work(transaction, work);
        return status;
    }
    *out = work->base;
    return OK;
}

MUST_CHECK static Status make_next(Store *store, const Query *query, TableWork *work) {
    if (work->new_name.name == NULL) {
        TRY(begin_turn(store, query, work, false));
    }
    const Snapshot *start = work->defined != NULL ? work->defined : work->base;
    work->next = snapshot_derive(start, start->table, &store->home);
    LIST_EACH (writer, &work->writers) {
        TRY((*writer)->statement_count > 0 ? table_writer_apply(*writer, query, work) : OK);
    }
    snapshot_seal(work->next);
    return OK;
}

MUST_CHECK static Status make_all_next(Transaction *transaction, const Query *query) {
    for (size_t index = 0; index < transaction->works.count; index++) {
        TableWork *work = transaction->works.items[index];
        TRY(work->next == NULL ? make_next(transaction->store, query, work) : OK);
    }
    return OK;
}

/* What follows a table was made after it, so its work comes later in the list. */
MUST_CHECK static Status let_follower_join(Transaction *transaction) {
    const CommitFollower *follower = &transaction->store->follower;
    for (size_t index = 0; follower->join != NULL && index < transaction->works.count; index++) {
        const TableWork *work = transaction->works.items[index];
        if (work->rowset_count > 0 && work->base != NULL) {
            TRY(follower->join(follower->context, transaction, work->next));
        }
    }
    return OK;
}

MUST_CHECK static Status prepare(Transaction *transaction, const Query *query, Commit *commit) {
    TRY(staging_sync(&transaction->staging));
    TRY(make_all_next(transaction, query));
    TRY(let_follower_join(transaction));
    TRY(make_all_next(transaction, query));
    TRY(staging_sync(&transaction->staging)); /* A partial update writes its segments again. */
    for (size_t index = 0; index < transaction->works.count; index++) {
        TableWork *work = transaction->works.items[index];
        TRY(commit_publish(commit, work->table, work->base, work->next));
    }
    commit_put_label(commit, &transaction->label);
    if (transaction->amend != NULL) {
        transaction->amend(transaction->amend_context, commit);
    }
    return query != NULL ? query_check_cancelled(query) : OK;
}

MUST_CHECK static Status commit_new_tables(const Transaction *transaction, Commit *commit) {
    Store *store = transaction->store;
    LIST(Table *) tables = {0};
    NAMES_GUARD(store);
    for (size_t index = 0; index < transaction->works.count; index++) {
        const TableWork *work = transaction->works.items[index];
        Named *named = &work->table->named;
        if (work->new_name.name != NULL) {
            TRY(store_database_named(store, work->new_name.database, &named->database));
            TRY(store_check_free_name(store, named->database, named->name));
            commit_put_name(commit, &(Renaming){.named = named, .name = named->name});
            LIST_PUSH(commit->arena, &tables, work->table);
        }
    }
    TRY(commit_run(commit));
    LIST_EACH (table, &tables) {
        (*table)->reference_count++;
        namespace_add(store, &(*table)->named.database->tables, &(*table)->named);
    }
    return OK;
}

/* A write that changes nothing may owe that to a commit before it, as when its sequence value is
 * too low, so it waits for those all the same. */
static bool needs_commit(Transaction *transaction, const Commit *commit) {
    LOCK_GUARD(&transaction->store->lock);
    for (size_t index = 0; index < transaction->works.count; index++) {
        const TableWork *work = transaction->works.items[index];
        if (work->base != work->table->current) {
            return true;
        }
    }
    return commit->changes.count > 0;
}

MUST_CHECK static Status submit(Transaction *transaction, Commit *commit) {
    for (size_t index = 0; index < transaction->works.count; index++) {
        if (((const TableWork *)transaction->works.items[index])->new_name.name != NULL) {
            return commit_new_tables(transaction, commit);
        }
    }
    if (!needs_commit(transaction, commit)) {
        return store_check_tenure(transaction->store, commit->tenure);
    }
    TRY(commit_submit(commit));
    end_turns(transaction);
    return commit_wait(commit);
}

static void announce(const Transaction *transaction, const Query *query) {
    const Store *store = transaction->store;
    for (size_t index = 0; index < transaction->works.count; index++) {
        const TableWork *work = transaction->works.items[index];
        LOG_VERBOSE(LOG_TABLE, VERBOSE_EVENTS,
                    "Transaction %" PRIu64 " left table %" PRIu64 " with %zu segments",
                    transaction->id, work->id, work->next->storage.segment_count);
        if (store->follower.hear != NULL) {
            store->follower.hear(store->follower.context, work->base, work->next);
        }
        if (store->listener != NULL && work->rowset_count > 0) {
            store->listener(store->listener_context, query, work->id, work->rowset_count);
        }
    }
}

Status transaction_commit(Transaction *transaction, const Query *query) {
    CURRENT_QUERY(query);
    CLEANUP(commit_free) Commit commit = commit_create(transaction->store);
    commit.tenure = transaction->tenure;
    Status status = prepare(transaction, query, &commit);
    if (status == OK) {
        status = submit(transaction, &commit);
    }
    unlock_tables(transaction);
    if (status != OK) {
        label_release(transaction->store, &transaction->label);
        return status;
    }
    announce(transaction, query);
    return OK;
}
