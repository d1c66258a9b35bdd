#include "table/loan.h"

#include "base/arena.h"
#include "base/budget.h"
#include "base/buffer.h"
#include "base/bytes.h"
#include "base/clock.h"
#include "base/sorted_list.h"
#include "base/status.h"
#include "base/thread.h"
#include "catalog/catalog.h"
#include "io/output.h"
#include "segment/segment.h"
#include "table/cluster/state.h"
#include "table/commit.h"
#include "table/snapshot/builder.h"
#include "table/snapshot/records.h"
#include "table/snapshot/snapshot.h"
#include "table/store.h"
#include "table/store_state.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum {
    MEMORY_SHARE_DIVISOR = 16,
    US_PER_MS = 1000,
};

typedef struct HeldLoan {
    uint64_t id;
    int64_t expires_us;
    Loan loan;
    Arena *arena; /* Holds this. */
} HeldLoan;

typedef struct LoanSearch {
    Arena *arena;
    Bytes body;
} LoanSearch;

static Loan copy_loan(Loan loan, Arena *arena) {
    return (Loan){snapshot_pin(loan.snapshot, arena),
                  bytes_at(arena_text(arena, loan.note), loan.note.length)};
}

MUST_CHECK static Status tell_other_nodes(Store *store, const HeldLoan *held) {
    CLEANUP(output_free) Output body = {.buffer.budget = store->home.budget};
    output_varint(&body, snapshot_table_id(held->loan.snapshot));
    output_counted(&body, held->loan.note);
    TRY(snapshot_encode(held->loan.snapshot, &body));
    CLEANUP(commit_free) Commit commit = commit_create(store);
    RecordKey key = {.kind = RECORD_LOAN, .id = held->id};
    commit_put(&commit, (CatalogRecord){key, held->expires_us, buffer_bytes(&body.buffer)});
    return commit_run(&commit);
}

/* Lenders that race may pass the limits by one loan each. */
MUST_CHECK static Status check_room(Store *store, size_t note_bytes) {
    LOCK_GUARD(&store->lock);
    if (store->loans.count >= LOANS_MAX) {
        return fail(ER_OUT_OF_RESOURCES, "At most %d snapshots can be held for outside readers",
                    LOANS_MAX);
    }
    for (size_t index = 0; index < store->loans.count; index++) {
        const HeldLoan *held = store->loans.items[index];
        note_bytes += held->loan.note.length;
    }
    size_t limit_bytes = budget_limit(store->home.budget) / MEMORY_SHARE_DIVISOR;
    if (note_bytes > limit_bytes) {
        return fail(ER_OUT_OF_RESOURCES, "The queries held for outside readers may have %zu MB",
                    limit_bytes >> 20);
    }
    return OK;
}

Status store_lend(Store *store, Loan loan, int64_t life_us, uint64_t *id) {
    store_end_loans(store, clock_wall_us());
    TRY(check_room(store, loan.note.length));
    CLEANUP(arena_cleanup) Arena *arena = arena_create(store->home.budget);
    HeldLoan *held = ARENA_NEW(arena, HeldLoan);
    *held =
        (HeldLoan){store_new_id(store), clock_wall_us() + life_us, copy_loan(loan, arena), arena};
    TRY(arena_check(arena));
    TRY(store->cluster != NULL ? tell_other_nodes(store, held) : OK);
    LOCK_GUARD(&store->lock);
    sorted_list_insert(&store->loans, &held->id, order_by_leading_number, held);
    *id = held->id;
    arena = NULL;
    return OK;
}

static bool borrow_own(Store *store, uint64_t id, Arena *arena, Loan *out) {
    LOCK_GUARD(&store->lock);
    const HeldLoan *held = sorted_list_find(&store->loans, &id, order_by_leading_number);
    if (held == NULL || held->expires_us <= clock_wall_us()) {
        return false;
    }
    *out = copy_loan(held->loan, arena);
    return true;
}

MUST_CHECK static Status keep_body(void *context, const CatalogRecord *record) {
    LoanSearch *search = context;
    if (record->expires_us > clock_wall_us()) {
        search->body = bytes_at(arena_text(search->arena, record->body), record->body.length);
    }
    return OK;
}

/* It shares the segments that the table still has, and so their cached pages. */
MUST_CHECK static Status rebuild(Store *store, Bytes stored, Arena *arena, Loan *out) {
    Reader body = reader_over(stored.data, stored.length);
    uint64_t table_id = reader_varint(&body);
    out->note = reader_counted(&body);
    TableName name;
    CLEANUP(snapshot_cleanup) Snapshot *present = NULL;
    TRY(store_table_name(store, table_id, arena, &name));
    TRY(store_retain_by_id(store, table_id, &present));
    SnapshotBuilder *builder = snapshot_builder_open(&store->home, table_id, name.name,
                                                     snapshot_pin(present, arena), arena);
    BuiltSnapshot built;
    TRY(snapshot_builder_decode(builder, reader_slice(&body, reader_remaining(&body))));
    TRY(snapshot_builder_finish(builder, &built));
    out->snapshot = built.snapshot;
    LOCK_GUARD(&store->lock);
    cluster_count_images(store, built.added);
    cluster_let_linger(store, built.added);
    return OK;
}

Status store_borrow(Store *store, uint64_t id, Arena *arena, Loan *out) {
    if (borrow_own(store, id, arena, out)) {
        return OK;
    }
    LoanSearch search = {.arena = arena};
    RecordKey key = {.kind = RECORD_LOAN, .id = id};
    TRY(store->cluster != NULL ? store_look_up(store, MATCH_KEY, key, keep_body, &search) : OK);
    if (search.body.length == 0) {
        return fail(ER_KEY_NOT_FOUND, "The snapshot is no longer held");
    }
    return rebuild(store, search.body, arena, out);
}

static void free_arena(void *arena) {
    arena_destroy(arena);
}

void store_end_loans(Store *store, int64_t now_us) {
    /* Another node that has just borrowed one tells of its pins only with its next heartbeat. */
    int64_t notice_us = store->cluster != NULL ? store->cluster->lease_ms * US_PER_MS : 0;
    CLEANUP(arena_cleanup) Arena *ended = arena_create(NULL); /* Freed once the lock is. */
    LOCK_GUARD(&store->lock);
    for (size_t index = store->loans.count; index-- > 0;) {
        HeldLoan *held = store->loans.items[index];
        if (held->expires_us + notice_us <= now_us) {
            sorted_list_remove(&store->loans, &held->id, order_by_leading_number);
            arena_defer(ended, free_arena, held->arena);
        }
    }
}
