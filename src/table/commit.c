#include "table/commit.h"

#include "base/arena.h"
#include "base/bytes.h"
#include "base/log.h"
#include "base/memory.h"
#include "base/sorted_list.h"
#include "base/status.h"
#include "base/tally.h"
#include "base/thread.h"
#include "catalog/catalog.h"
#include "segment/segment.h"
#include "table/cluster/state.h"
#include "table/snapshot/definition.h"
#include "table/snapshot/snapshot.h"
#include "table/store.h"
#include "table/store_state.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>

enum {
    RESERVED_IDS = 1 << 16
};

Commit commit_create(Store *store) {
    return (Commit){.store = store, .arena = arena_create(NULL), .tenure = store->tenure};
}

void commit_free(Commit *commit) {
    LIST_EACH (publication, &commit->publications) {
        snapshot_release(publication->replaced);
    }
    free(commit->failure);
    arena_destroy(commit->arena);
}

static void add_change(Commit *commit, CatalogChange change) {
    CatalogRecord *record = &change.record;
    if (record->key.name != NULL) {
        record->key.name = arena_text(commit->arena, bytes_of(record->key.name));
    }
    if (record->body.length > 0) {
        record->body.data = arena_copy(commit->arena, record->body.data, record->body.length);
    }
    LIST_PUSH(commit->arena, &commit->changes, change);
}

void commit_put(Commit *commit, CatalogRecord record) {
    add_change(commit, (CatalogChange){.record = record});
}

void commit_remove(Commit *commit, RecordMatch match, CatalogRecord pattern) {
    add_change(commit, (CatalogChange){.record = pattern, .removes = true, .match = match});
}

void commit_take_away(Commit *commit, RecordKey key) {
    add_change(commit, (CatalogChange){.record.key = key, .removes = true, .must_match = true});
}

/* The store holds no reference through `newest`: it is `current`, or a queued commit has it. */
Status commit_submit(Commit *commit) {
    Store *store = commit->store;
    LOCK_GUARD(&store->lock);
    TRY(store_check_tenure(store, commit->tenure));
    LIST_EACH (publication, &commit->publications) {
        if (publication->table->newest != publication->base) {
            return fail(ER_ERROR_ON_WRITE, "The commit before this one could not be written");
        }
    }
    LIST_EACH (publication, &commit->publications) {
        publication->table->newest = publication->next;
    }
    if (store->first_queued == NULL) {
        store->first_queued = commit;
    } else {
        store->last_queued->next_queued = commit;
    }
    store->last_queued = commit;
    return OK;
}

static int order_by_segment_id(const void *id, const void *segment) {
    return order_by_leading_number(id, &segment_facts(segment)->id);
}

static void end_doubt(Store *store, bool is_undone) {
    for (size_t index = 0; index < store->doubtful.count; index++) {
        segment_set_fate(store->doubtful.items[index], is_undone ? FATE_REMOVED : FATE_KEPT);
        segment_release(store->doubtful.items[index]);
    }
    sorted_list_free(&store->doubtful);
}

void commit_forget_doubtful(Store *store) {
    end_doubt(store, false);
}

/* A commit that failed may yet be on disk, so its files stay until another has taken its place. */
static void settle_segments(Store *store, const Commit *commit, bool is_written) {
    LIST_EACH (segment, &commit->added) {
        segment_set_fate(*segment, FATE_KEPT);
        if (!is_written && !commit->keeps_added) {
            sorted_list_insert(&store->doubtful, &segment_facts(*segment)->id, order_by_segment_id,
                               segment_retain(*segment));
        }
    }
    for (size_t index = 0; is_written && index < commit->retired.count; index++) {
        segment_set_fate(commit->retired.items[index], FATE_REMOVED);
    }
}

MUST_CHECK static Status write_alone(Store *store, const Commit *first, CatalogCommit *batch,
                                     Arena *arena) {
    LOCK_GUARD(&store->catalog_lock);
    uint64_t reserved_id = store->reserved_id;
    if (store->free_id >= reserved_id) {
        reserved_id = store->free_id + RESERVED_IDS;
        CatalogRecord record = {.key.kind = RECORD_FREE_ID,
                                .body = bytes_at(&reserved_id, sizeof reserved_id)};
        LIST_PUSH(arena, &batch->changes, {.record = record});
    }
    Status status = store->catalog->back_end->commit(store->catalog, batch);
    if (status == OK) {
        store->reserved_id = reserved_id;
        end_doubt(store, true);
    }
    for (const Commit *commit = first; commit != NULL; commit = commit->next_queued) {
        settle_segments(store, commit, status == OK);
    }
    return status;
}

/* A node removes no file that a commit may have named. If none did, a sweep will find it. */
MUST_CHECK static Status write_shared(Store *store, const Commit *first, CatalogCommit *batch,
                                      Arena *arena) {
    SegmentList retired = {0};
    for (const Commit *commit = first; commit != NULL; commit = commit->next_queued) {
        LIST_EACH (segment, &commit->retired) {
            LIST_PUSH(arena, &retired, *segment);
        }
    }
    Status status = cluster_commit(store, batch, retired);
    for (const Commit *commit = first; commit != NULL; commit = commit->next_queued) {
        LIST_EACH (segment, &commit->added) {
            bool is_kept = status == OK || commit->keeps_added;
            segment_set_fate(*segment, is_kept ? FATE_KEPT : FATE_FORGOTTEN);
        }
    }
    LOCK_GUARD(&store->lock);
    store->cluster->written_position = GREATER(store->cluster->written_position, batch->position);
    cluster_let_linger(store, status == OK ? retired : (SegmentList){0});
    return status;
}

/* They are all of one tenure, as the next begins only when the queue is empty. */
MUST_CHECK static Status write_commits(Store *store, const Commit *first) {
    CLEANUP(arena_cleanup) Arena *arena = arena_create(NULL);
    CatalogCommit batch = {.node_id = first->tenure};
    size_t commit_count = 0;
    for (const Commit *commit = first; commit != NULL; commit = commit->next_queued) {
        commit_count++;
        LIST_EACH (change, &commit->changes) {
            LIST_PUSH(arena, &batch.changes, *change);
        }
    }
    Status status =
        (store->cluster != NULL ? write_shared : write_alone)(store, first, &batch, arena);
    tally_add(status == OK ? TALLY_COMMITS : TALLY_COMMIT_FAILURES, commit_count);
    LOG_VERBOSE(LOG_CATALOG, VERBOSE_STEPS, "Wrote %zu changes of %zu commits: %s",
                batch.changes.count, commit_count, status == OK ? "done" : status_message());
    return status;
}

static bool changes_schema(const Publication *publication) {
    const TableDefinition *after = publication->next->table;
    const TableDefinition *before = publication->base != NULL ? publication->base->table : after;
    return before != after && !bytes_equal(before->stored_schema, after->stored_schema);
}

static void end_commits(Commit *first, Status status) {
    for (Commit *commit = first; commit != NULL; commit = commit->next_queued) {
        LIST_EACH (publication, &commit->publications) {
            Table *table = publication->table;
            if (status == OK) {
                publication->replaced = table->current;
                table->current = snapshot_retain(publication->next);
                commit->store->definition_epoch += changes_schema(publication);
            } else {
                table->newest = table->current;
            }
        }
        if (status != OK) {
            commit->failure = HEAP_NEW(Failure);
            failure_keep(commit->failure, status);
        }
        commit->is_done = true;
    }
}

/* Is called, and returns, with the store's `lock` held. */
static void flush_queue(Store *store) {
    Commit *first = store->first_queued;
    store->first_queued = NULL;
    store->is_flushing = true;
    mutex_unlock(&store->lock);
    Status status = write_commits(store, first);
    mutex_lock(&store->lock);
    end_commits(first, status);
    if (status != OK) {
        /* Those that have come since may be built on the ones that failed. */
        end_commits(store->first_queued, status);
        store->first_queued = NULL;
    }
    if (store->cluster != NULL) {
        store->cluster->published_position = store->cluster->written_position;
    }
    store->is_flushing = false;
    condition_broadcast(&store->flushed);
}

Status commit_wait(Commit *commit) {
    Store *store = commit->store;
    LOCK_GUARD(&store->lock);
    while (!commit->is_done) {
        if (store->is_flushing) {
            condition_wait(&store->flushed, &store->lock);
        } else {
            flush_queue(store);
        }
    }
    return commit->failure == NULL ? OK : failure_raise(commit->failure);
}

Status commit_run(Commit *commit) {
    TRY(commit_submit(commit));
    return commit_wait(commit);
}
