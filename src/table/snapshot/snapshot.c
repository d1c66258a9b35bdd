#include "table/snapshot/snapshot.h"

#include "base/arena.h"
#include "base/clock.h"
#include "base/memory.h"
#include "base/status.h"
#include "catalog/partition.h"
#include "catalog/schema.h"
#include "segment/deletions.h"
#include "segment/segment.h"
#include "table/snapshot/definition.h"
#include "table/snapshot/router.h"
#include "table/store.h"

#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

static void retain_placed(const PlacedSegment *placed) {
    segment_retain(placed->segment);
    deletions_retain(placed->deletions);
}

static void release_placed(const PlacedSegment *placed) {
    deletions_release(placed->deletions);
    segment_release(placed->segment);
}

void storage_add(StorageFacts *total, const StorageFacts *part) {
    total->row_count += part->row_count;
    total->deleted_rows += part->deleted_rows;
    total->stored_bytes += part->stored_bytes;
    total->rowset_count += part->rowset_count;
    total->segment_count += part->segment_count;
    total->changed_us = GREATER(total->changed_us, part->changed_us);
}

static Partition *partition_create(uint64_t version, int64_t changed_us, size_t capacity) {
    Partition *partition = heap_allocate(sizeof *partition + (capacity * sizeof(PlacedSegment)));
    partition->reference_count = 1;
    partition->version = version;
    partition->storage.changed_us = changed_us;
    return partition;
}

static void partition_append(Partition *partition, const PlacedSegment *original) {
    PlacedSegment *placed = &partition->segments[partition->segment_count++];
    *placed = *original;
    retain_placed(placed);
    placed->first_row = partition->storage.row_count + partition->storage.deleted_rows;
    partition->marker_count += placed->marker_count;
    StorageFacts facts = {
        .row_count = placed_live_count(placed),
        .deleted_rows = deletions_count(placed->deletions),
        .stored_bytes = segment_facts(placed->segment)->size_bytes,
        .rowset_count = placed == partition->segments || placed[-1].version != placed->version,
        .segment_count = 1,
    };
    storage_add(&partition->storage, &facts);
}

static void partition_release(Partition *partition) {
    if (--partition->reference_count > 0) {
        return;
    }
    for (size_t position = 0; position < partition->segment_count; position++) {
        release_placed(&partition->segments[position]);
    }
    free(partition->overlaps);
    free(partition);
}

Snapshot *snapshot_derive(const Snapshot *base, TableDefinition *table, SegmentHome *home) {
    size_t count = table->partition_count;
    Snapshot *snapshot =
        heap_allocate(sizeof *snapshot + (count * (sizeof(Partition *) + sizeof(uint64_t))));
    snapshot->reference_count = 1;
    snapshot->table = definition_retain(table);
    snapshot->home = home;
    snapshot->partitions = (Partition **)(snapshot + 1);
    snapshot->first_addresses = (uint64_t *)(snapshot->partitions + count);
    for (uint32_t number = 0; number < count; number++) {
        uint32_t before = base != NULL ? number : NO_PARTITION;
        if (base != NULL && base->table != table) {
            before = definition_find_id(base->table, table->partitions[number].id);
        }
        if (before == NO_PARTITION) {
            snapshot->partitions[number] = partition_create(1, clock_wall_us(), 0);
        } else {
            snapshot->partitions[number] = base->partitions[before];
            snapshot->partitions[number]->reference_count++;
        }
    }
    return snapshot;
}

void snapshot_share_partition(Snapshot *snapshot, uint32_t number, Partition *partition) {
    partition->reference_count++;
    partition_release(snapshot->partitions[number]);
    snapshot->partitions[number] = partition;
}

void snapshot_seal(Snapshot *snapshot) {
    uint64_t address = 0;
    snapshot->storage = (StorageFacts){0};
    for (size_t number = 0; number < snapshot->table->partition_count; number++) {
        const StorageFacts *facts = &snapshot->partitions[number]->storage;
        snapshot->first_addresses[number] = address;
        address += facts->row_count + facts->deleted_rows;
        if (number < snapshot->table->live_count) {
            storage_add(&snapshot->storage, facts);
        }
    }
}

Snapshot *snapshot_retain(Snapshot *snapshot) {
    snapshot->reference_count++;
    return snapshot;
}

void snapshot_release(Snapshot *snapshot) {
    if (snapshot == NULL || --snapshot->reference_count > 0) {
        return;
    }
    arena_destroy(snapshot->arena);
    for (size_t number = 0; number < snapshot->table->partition_count; number++) {
        partition_release(snapshot->partitions[number]);
    }
    definition_release(snapshot->table);
    free(snapshot);
}

void snapshot_cleanup(Snapshot **snapshot) {
    snapshot_release(*snapshot);
}

static void unpin(void *snapshot) {
    snapshot_release(snapshot);
}

Snapshot *snapshot_pin(Snapshot *snapshot, Arena *arena) {
    arena_defer(arena, unpin, snapshot);
    return snapshot_retain(snapshot);
}

void snapshot_list_segments(const Snapshot *snapshot, Arena *arena, SegmentList *out) {
    for (size_t number = 0; number < snapshot->table->partition_count; number++) {
        const Partition *partition = snapshot->partitions[number];
        for (size_t position = 0; position < partition->segment_count; position++) {
            LIST_PUSH(arena, out, partition->segments[position].segment);
        }
    }
}

uint64_t snapshot_table_id(const Snapshot *snapshot) {
    return snapshot->table->id;
}

const TableSchema *snapshot_schema(const Snapshot *snapshot) {
    return &snapshot->table->schema;
}

StorageFacts snapshot_storage(const Snapshot *snapshot) {
    return snapshot->storage;
}

size_t snapshot_partition_count(const Snapshot *snapshot) {
    return snapshot->table->partition_count;
}

PartitionFacts snapshot_partition(const Snapshot *snapshot, size_t index) {
    const Partition *partition = snapshot->partitions[index];
    return (PartitionFacts){&snapshot->table->partitions[index], partition->version,
                            partition->storage};
}

TableDraft snapshot_draft(const Snapshot *snapshot, Arena *arena) {
    const TableDefinition *table = snapshot->table;
    size_t count = table->partition_count;
    PartitionDef *partitions = arena_copy(arena, table->partitions, count * sizeof *partitions);
    return (TableDraft){table->schema, {partitions, count, count}, table->view_record};
}

PartitionEdit partition_edit(Snapshot *snapshot, uint32_t number) {
    const Partition *partition = snapshot->partitions[number];
    PartitionEdit edit = {.snapshot = snapshot,
                          .number = number,
                          .version = partition->version,
                          .changed_us = partition->storage.changed_us,
                          .arena = arena_create(NULL)};
    partition_edit_splice(&edit, 0, 0, partition->segments, partition->segment_count);
    return edit;
}

void partition_edit_free(PartitionEdit *edit) {
    LIST_EACH (placed, &edit->segments) {
        release_placed(placed);
    }
    arena_destroy(edit->arena);
}

void partition_edit_advance(PartitionEdit *edit) {
    edit->version++;
    edit->changed_us = clock_wall_us();
}

void partition_edit_splice(PartitionEdit *edit, size_t position, size_t removed_count,
                           const PlacedSegment *added, size_t added_count) {
    size_t count = edit->segments.count - removed_count + added_count;
    if (count >= edit->segments.capacity) {
        edit->segments.capacity = count + (count / 4) + 2;
        edit->segments.items = arena_extend(edit->arena, edit->segments.items, edit->segments.count,
                                            edit->segments.capacity, sizeof *added);
    }
    PlacedSegment *place = edit->segments.items + position;
    for (size_t index = 0; index < removed_count; index++) {
        release_placed(&place[index]);
    }
    memmove(place + added_count, place + removed_count,
            (count - position - added_count) * sizeof *place);
    for (size_t index = 0; index < added_count; index++) {
        place[index] = added[index];
        retain_placed(&place[index]);
    }
    edit->segments.count = count;
}

Deletions *partition_edit_deletions(PartitionEdit *edit, size_t position) {
    PlacedSegment *placed = &edit->segments.items[position];
    Deletions *shared = placed->deletions;
    if (shared == NULL || shared->reference_count > 1) {
        placed->deletions =
            deletions_derive(edit->snapshot->home, placed_row_count(placed), shared);
        deletions_release(shared);
    }
    return placed->deletions;
}

void partition_edit_apply(const PartitionEdit *edit) {
    Partition *partition = partition_create(edit->version, edit->changed_us, edit->segments.count);
    LIST_EACH (placed, &edit->segments) {
        if (placed_live_count(placed) > 0) {
            partition_append(partition, placed);
        }
    }
    partition_release(edit->snapshot->partitions[edit->number]);
    edit->snapshot->partitions[edit->number] = partition;
}
