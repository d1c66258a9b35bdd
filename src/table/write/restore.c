#include "table/write/restore.h"

#include "base/arena.h"
#include "base/bytes.h"
#include "base/clock.h"
#include "base/query.h"
#include "base/sorted_list.h"
#include "base/status.h"
#include "catalog/partition.h"
#include "catalog/schema.h"
#include "catalog/schema_codec.h"
#include "segment/segment.h"
#include "segment/stored.h"
#include "table/archive/archive.h"
#include "table/snapshot/definition.h"
#include "table/snapshot/router.h"
#include "table/snapshot/snapshot.h"
#include "table/store.h"
#include "table/store_state.h"
#include "table/write/numbers.h"
#include "table/write/staging.h"
#include "table/write/state.h"
#include "table/write/transaction.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

typedef struct Target {
    uint64_t id;
    bool exists;
    const RestoredTable *table;
    Snapshot *copy; /* The backup's rows in new segments and partitions. */
} Target;

typedef struct Restorer {
    const Restoration *restoration;
    Query *query;
    Transaction *transaction;
} Restorer;

MUST_CHECK static Status check_columns(const RestoredTable *table, const Snapshot *existing) {
    const TableSchema *schema = snapshot_schema(existing);
    if (schema_is_materialized(schema) || !schema_stores_alike(schema, &table->schema)) {
        return fail(ER_TABLE_EXISTS,
                    "Table [%s] exists with other columns or keys than in the backup: drop it, or "
                    "restore it AS another name",
                    table->archived.name);
    }
    return OK;
}

/* What would fail the commit is better found before the copying. */
MUST_CHECK static Status find_target(const Restorer *restorer, Target *target) {
    Store *store = restorer->transaction->store;
    TableName name = {restorer->restoration->database, target->table->archived.name};
    CLEANUP(snapshot_cleanup) Snapshot *existing = NULL;
    Status status = store_retain(store, name, &existing);
    TRY(status == ER_NO_SUCH_TABLE ? OK : status);
    target->exists = status == OK;
    target->id = target->exists ? snapshot_table_id(existing) : store_new_id(store);
    if (target->exists && restorer->restoration->lacks_rows) {
        return fail(ER_TABLE_EXISTS, "Table [%s] exists, and the backup has no rows to give it",
                    name.name);
    }
    return target->exists ? check_columns(target->table, existing) : OK;
}

MUST_CHECK static Status define(const Restorer *restorer, uint64_t id, const TableDraft *draft,
                                const Snapshot *base, Snapshot **out)
{
    SegmentHome *home = &restorer->transaction->store->home;
    TableDefinition *definition = NULL;
    TRY(definition_create(id, draft, home->budget, &definition));
    *out = snapshot_derive(base, definition, home);
    definition_release(definition);
    return OK;
}

MUST_CHECK static Status copy_partition(const Restorer *restorer, const Partition *original,
                                        PartitionEdit *edit) {
    const Restoration *restoration = restorer->restoration;
    edit->version = original->version;
    for (size_t position = 0; position < original->segment_count; position++) {
        PlacedSegment placed = original->segments[position];
        const SegmentFacts *facts = segment_facts(placed.segment);
        StoredSegment stored = repository_segment(restoration->repository, facts);
        TRY(staging_copy(&restorer->transaction->staging, restorer->query, &stored,
                         &placed.segment));
        partition_edit_splice(edit, position, 0, &placed, 1);
        segment_release(placed.segment);
        restoration->progress->copied_bytes += facts->image.length == 0 ? facts->size_bytes : 0;
    }
    partition_edit_apply(edit);
    return OK;
}

MUST_CHECK static Status copy_table(const Restorer *restorer, Target *target) {
    const ArchivedTable *archived = &target->table->archived;
    Arena *arena = restorer->query->arena;
    TableDraft draft = snapshot_draft(archived->snapshot, arena);
    draft.schema = target->table->schema;
    LIST_EACH (partition, &draft.partitions) {
        partition->id = store_new_id(restorer->transaction->store);
        if (draft.schema.partitioning.kind == PARTITION_BY_NOTHING) {
            partition->name = archived->name;
        }
    }
    CLEANUP(snapshot_cleanup) Snapshot *copy = NULL;
    TRY(define(restorer, target->id, &draft, NULL, &copy));
    for (size_t index = 0; index < draft.partitions.count; index++) {
        CLEANUP(partition_edit_free)
        PartitionEdit edit =
            partition_edit(copy, definition_find_id(copy->table, draft.partitions.items[index].id));
        TRY(copy_partition(restorer, archived->snapshot->partitions[index], &edit));
    }
    snapshot_seal(copy);
    target->copy = snapshot_pin(copy, arena);
    return OK;
}

/* A list's default partition holds the keys that no other did at the time, so it cannot be mixed
 * with the partitions of another time. */
MUST_CHECK static Status check_default(const Target *target, const TableDefinition *base,
                                       size_t kept_count, size_t replaced_count) {
    const TableDefinition *copy = target->copy->table;
    bool brings_default = copy->routers[PARTITION_LIVE].fallback != NO_PARTITION;
    bool shrinks_default =
        base->routers[PARTITION_LIVE].fallback != NO_PARTITION && replaced_count < copy->live_count;
    if (kept_count > 0 && (brings_default || shrinks_default)) {
        return fail(ER_TABLE_EXISTS,
                    "Table [%s] has a default partition, so it cannot keep partitions that are not "
                    "restored: set \"clean_partitions\", or restore it AS another name",
                    target->table->archived.name);
    }
    return OK;
}

static bool is_replaced(const TableDefinition *copy, const PartitionDef *partition) {
    uint32_t number = definition_find_name(copy, partition->name);
    return partition->state == PARTITION_LIVE &&
           (copy->scheme.partitioning.kind == PARTITION_BY_NOTHING ||
            (number != NO_PARTITION &&
             strcmp(copy->partitions[number].name, partition->name) == 0 &&
             partition_same_keys(&copy->scheme, &copy->partitions[number], partition)));
}

MUST_CHECK static Status mix_partitions(const Restorer *restorer, const Target *target,
                                        const TableDefinition *base, TableDraft *draft) {
    size_t kept_count = 0;
    size_t replaced_count = 0;
    for (size_t number = 0; number < base->partition_count; number++) {
        PartitionDef partition = base->partitions[number];
        if (is_replaced(target->copy->table, &partition)) {
            replaced_count++;
            continue;
        }
        if (partition.state == PARTITION_LIVE && restorer->restoration->drops_other_partitions) {
            partition.state = PARTITION_DROPPED;
            partition.dropped_us = clock_wall_us();
        }
        kept_count += partition.state == PARTITION_LIVE;
        LIST_PUSH(restorer->query->arena, &draft->partitions, partition);
    }
    return check_default(target, base, kept_count, replaced_count);
}

MUST_CHECK static Status graft(const Restorer *restorer, const Target *target, TableWork **out) {
    const Snapshot *copy = target->copy;
    Snapshot *base = NULL;
    TRY(transaction_lock_id(restorer->transaction, restorer->query, target->id, &base));
    TRY(transaction_work(restorer->transaction, target->id, out));
    TRY(check_columns(target->table, base));
    TableDraft draft = snapshot_draft(copy, restorer->query->arena);
    if (draft.schema.model != MODEL_VIEW) {
        draft.schema = base->table->schema;
        /* The segments may have columns that were dropped, whose ids must not come again. */
        draft.schema.last_column_id =
            GREATER(draft.schema.last_column_id, copy->table->schema.last_column_id);
    }
    TRY(mix_partitions(restorer, target, base->table, &draft));
    TRY(define(restorer, target->id, &draft, base, &(*out)->defined));
    Snapshot *defined = (*out)->defined;
    for (size_t number = 0; number < copy->table->partition_count; number++) {
        snapshot_share_partition(
            defined, definition_find_id(defined->table, copy->table->partitions[number].id),
            copy->partitions[number]);
    }
    snapshot_seal(defined);
    return OK;
}

MUST_CHECK static Status place(const Restorer *restorer, const Target *target) {
    const ArchivedTable *archived = &target->table->archived;
    TableWork *work = NULL;
    if (target->exists) {
        TRY(graft(restorer, target, &work));
    } else {
        TableName name = {restorer->restoration->database, archived->name};
        work = transaction_add_table(restorer->transaction, name, snapshot_retain(target->copy));
    }
    return table_skip_numbers(restorer->transaction->store, work->table, archived->next_number);
}

Status store_restore(Store *store, Query *query, const Restoration *restoration) {
    CLEANUP(transaction_cleanup) Transaction *transaction = transaction_open(store);
    Restorer restorer = {restoration, query, transaction};
    size_t count = restoration->tables.count;
    Target *targets = ARENA_ARRAY(query->arena, Target, count);
    for (size_t index = 0; index < count; index++) {
        targets[index].table = &restoration->tables.items[index];
        TRY(find_target(&restorer, &targets[index]));
        restoration->progress->total_bytes +=
            snapshot_file_bytes(targets[index].table->archived.snapshot);
    }
    for (size_t index = 0; index < count; index++) {
        TRY(copy_table(&restorer, &targets[index]));
    }
    TRY(staging_sync(&transaction->staging));
    qsort(targets, count, sizeof *targets, order_by_leading_number); /* As turns are taken. */
    for (size_t index = 0; index < count; index++) {
        TRY(place(&restorer, &targets[index]));
    }
    return transaction_commit(transaction, query);
}
