#include "table/snapshot/records.h"

#include "base/arena.h"
#include "base/buffer.h"
#include "base/bytes.h"
#include "base/status.h"
#include "catalog/catalog.h"
#include "catalog/change_codec.h"
#include "catalog/partition.h"
#include "catalog/schema.h"
#include "catalog/schema_codec.h"
#include "io/output.h"
#include "segment/deletions.h"
#include "segment/encoding/integers.h"
#include "segment/segment.h"
#include "table/commit.h"
#include "table/snapshot/definition.h"
#include "table/snapshot/router.h"
#include "table/snapshot/snapshot.h"
#include "table/store.h"
#include "table/store_state.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum {
    /* A segment's deletions are written anew as one record once they are in more records than this,
     * and one more for so many rows. That costs each commit about as much as that many rows. */
    DELETION_RECORDS_MAX = 64,
    ROWS_PER_DELETION_RECORD = 64,
};

typedef struct Difference {
    Commit *commit;
    const TableDefinition *table;
    bool is_copy; /* The records are not for the catalog, so nothing may count them. */
    Encoder body; /* Of the record being made. */
} Difference;

static void difference_free(Difference *difference) {
    encoder_free(&difference->body);
}

static CatalogRecord record_of(const Difference *difference, RecordKind kind, uint64_t id) {
    return (CatalogRecord){.key = {.owner_id = difference->table->id, .kind = kind, .id = id}};
}

MUST_CHECK static Status put(Difference *difference, CatalogRecord record) {
    Output *body = &difference->body.output;
    TRY(body->status);
    record.body = buffer_bytes(&body->buffer);
    commit_put(difference->commit, record);
    body->buffer.size = 0;
    return OK;
}

static CatalogRecord segment_record(const Difference *difference, const PlacedSegment *placed) {
    const SegmentFacts *facts = segment_facts(placed->segment);
    return record_of(difference,
                     facts->image.length > 0 ? RECORD_IMAGE_SEGMENT : RECORD_FILE_SEGMENT,
                     facts->id);
}

static void remove_deletions(const Difference *difference, const PlacedSegment *placed) {
    if (placed->deletions != NULL) {
        uint64_t id = segment_facts(placed->segment)->id;
        commit_remove(difference->commit, MATCH_ID, record_of(difference, RECORD_DELETIONS, id));
    }
}

static void retire_segment(const Difference *difference, const PlacedSegment *placed) {
    Commit *commit = difference->commit;
    commit_remove(commit, MATCH_KEY, segment_record(difference, placed));
    remove_deletions(difference, placed);
    LIST_PUSH(commit->arena, &commit->retired, placed->segment);
}

/* `before` is NULL for a new segment. */
MUST_CHECK static Status put_deletions(Difference *difference, const Partition *partition,
                                       const PlacedSegment *before, const PlacedSegment *after) {
    const Deletions *base = before != NULL ? before->deletions : NULL;
    if (after->deletions == base) {
        return OK;
    }
    bool is_of_many = before == NULL && after->version < partition->version;
    if (base != NULL && base->record_count >= DELETION_RECORDS_MAX + (base->deleted_count /
                                                                      ROWS_PER_DELETION_RECORD)) {
        remove_deletions(difference, before);
        base = NULL;
        is_of_many = true;
    }
    if (!difference->is_copy) {
        after->deletions->record_count = base != NULL ? base->record_count + 1 : 1;
    }
    output_signed(&difference->body.output, partition->storage.changed_us);
    TRY(deletions_encode(&difference->body, after->deletions, base));
    CatalogRecord record =
        record_of(difference, RECORD_DELETIONS, segment_facts(after->segment)->id);
    record.key.version = partition->version;
    record.key.name = is_of_many ? DELETIONS_OF_MANY_COMMITS : NULL;
    return put(difference, record);
}

MUST_CHECK static Status add_segment(Difference *difference, uint64_t partition_id,
                                     const Partition *partition, const PlacedSegment *placed) {
    const SegmentFacts *facts = segment_facts(placed->segment);
    Output *body = &difference->body.output;
    output_varint(body, partition_id);
    output_varint(body, placed->version);
    output_varint(body, placed->ordinal);
    output_signed(body, partition->storage.changed_us);
    output_u8(body, placed->may_repeat_keys);
    output_varint(body, placed->marker_count);
    output_varint(body, facts->row_count);
    output_varint(body, facts->size_bytes);
    output_u64le(body, facts->fingerprint);
    output_bytes(body, facts->image);
    TRY(put(difference, segment_record(difference, placed)));
    LIST_PUSH(difference->commit->arena, &difference->commit->added, placed->segment);
    return put_deletions(difference, partition, NULL, placed);
}

MUST_CHECK static Status put_partition(Difference *difference, const PartitionDef *definition,
                                       const Partition *partition) {
    const PartitionScheme *scheme = &difference->table->scheme;
    PartitionDef stored = *definition;
    stored.name = scheme->partitioning.kind == PARTITION_BY_NOTHING ? "" : stored.name;
    Output *body = &difference->body.output;
    output_varint(body, partition->version);
    output_signed(body, partition->storage.changed_us);
    partition_encode(body, scheme, &stored);
    return put(difference, record_of(difference, RECORD_PARTITION, definition->id));
}

/* Where the segment is among those from `first` on, or the count of them all. */
static size_t find_segment(const Partition *partition, size_t first, const PlacedSegment *placed) {
    for (size_t position = first; position < partition->segment_count &&
                                  partition->segments[position].version <= placed->version;
         position++) {
        if (partition->segments[position].segment == placed->segment) {
            return position;
        }
    }
    return partition->segment_count;
}

/* The segments that both have are in the same order in both. */
MUST_CHECK static Status compare_segments(Difference *difference, uint64_t partition_id,
                                          const Partition *before, const Partition *after,
                                          bool *has_retired) {
    size_t next = 0;
    for (size_t position = 0; position < after->segment_count; position++) {
        const PlacedSegment *placed = &after->segments[position];
        size_t found = find_segment(before, next, placed);
        if (found == before->segment_count) {
            TRY(add_segment(difference, partition_id, after, placed));
            continue;
        }
        for (; next < found; next++) {
            retire_segment(difference, &before->segments[next]);
            *has_retired = true;
        }
        TRY(put_deletions(difference, after, &before->segments[next++], placed));
    }
    for (; next < before->segment_count; next++) {
        retire_segment(difference, &before->segments[next]);
        *has_retired = true;
    }
    return OK;
}

/* A partition's version is the highest that any of its records has, so its own record is written
 * only when it is defined anew, or when others go. */
MUST_CHECK static Status compare_partition(Difference *difference, const Snapshot *base,
                                           const Snapshot *next, uint32_t number) {
    static const Partition empty;
    const PartitionDef *definition = &next->table->partitions[number];
    uint32_t old_number = base != NULL ? number : NO_PARTITION;
    if (base != NULL && base->table != next->table) {
        old_number = definition_find_id(base->table, definition->id);
    }
    const Partition *before = old_number == NO_PARTITION ? &empty : base->partitions[old_number];
    const Partition *after = next->partitions[number];
    bool needs_record = old_number == NO_PARTITION ||
                        !partition_same_definition(
                            &next->table->scheme, &base->table->partitions[old_number], definition);
    if (before != after) {
        size_t change_count = difference->commit->changes.count;
        TRY(compare_segments(difference, definition->id, before, after, &needs_record));
        needs_record |= difference->commit->changes.count == change_count;
    }
    return needs_record ? put_partition(difference, definition, after) : OK;
}

static void remove_partitions(const Difference *difference, const Snapshot *base) {
    for (size_t number = 0; number < base->table->partition_count; number++) {
        uint64_t id = base->table->partitions[number].id;
        if (definition_find_id(difference->table, id) != NO_PARTITION) {
            continue;
        }
        commit_remove(difference->commit, MATCH_KEY, record_of(difference, RECORD_PARTITION, id));
        for (size_t position = 0; position < base->partitions[number]->segment_count; position++) {
            retire_segment(difference, &base->partitions[number]->segments[position]);
        }
    }
}

static bool needs_upkeep(const TableDefinition *table) {
    return table->partition_count > table->named_count ||
           schema_property(&table->schema, "dynamic_partition.time_unit") != NULL ||
           schema_property(&table->schema, "partition.retention_count") != NULL;
}

static void compare_upkeep(const Difference *difference, const Snapshot *base) {
    bool was_upkept = base != NULL && needs_upkeep(base->table);
    if (needs_upkeep(difference->table) && !was_upkept) {
        commit_put(difference->commit, record_of(difference, RECORD_UPKEEP, 0));
    } else if (was_upkept && !needs_upkeep(difference->table)) {
        commit_remove(difference->commit, MATCH_KEY, record_of(difference, RECORD_UPKEEP, 0));
    }
}

MUST_CHECK static Status compare_snapshots(Difference *difference, const Snapshot *base,
                                           const Snapshot *next) {
    if (base == NULL || !bytes_equal(base->table->stored_schema, next->table->stored_schema)) {
        output_bytes(&difference->body.output, next->table->stored_schema);
        TRY(put(difference, record_of(difference, RECORD_SCHEMA, 0)));
    }
    if (!bytes_equal(base != NULL ? base->table->view_record : (Bytes){0},
                     next->table->view_record)) {
        output_bytes(&difference->body.output, next->table->view_record);
        TRY(put(difference, record_of(difference, RECORD_VIEW, 0)));
    }
    if (base != NULL && base->table != next->table) {
        remove_partitions(difference, base);
    }
    if (base == NULL || base->table != next->table) {
        compare_upkeep(difference, base);
    }
    for (uint32_t number = 0; number < next->table->partition_count; number++) {
        if (base == NULL || base->table != next->table ||
            base->partitions[number] != next->partitions[number]) {
            TRY(compare_partition(difference, base, next, number));
        }
    }
    return OK;
}

Status snapshot_encode(const Snapshot *snapshot, Output *output) {
    CLEANUP(commit_free) Commit commit = {.arena = arena_create(NULL)};
    CLEANUP(difference_free) Difference difference = {&commit, snapshot->table, .is_copy = true};
    TRY(compare_snapshots(&difference, NULL, snapshot));
    LIST_EACH (change, &commit.changes) {
        change_encode(output, change);
    }
    return output->status;
}

Status commit_publish(Commit *commit, Table *table, const Snapshot *base, Snapshot *next) {
    CLEANUP(difference_free) Difference difference = {.commit = commit, .table = next->table};
    size_t change_count = commit->changes.count;
    TRY(compare_snapshots(&difference, base, next));
    if (commit->changes.count == change_count) {
        return OK;
    }
    if (table->next_number != 0) {
        output_signed(&difference.body.output, table->next_number);
        TRY(put(&difference, record_of(&difference, RECORD_AUTO_INCREMENT, 0)));
    }
    LIST_PUSH(commit->arena, &commit->publications, {.table = table, .base = base, .next = next});
    return OK;
}
