#include "table/snapshot/builder.h"

#include "base/arena.h"
#include "base/bytes.h"
#include "base/sorted_list.h"
#include "base/status.h"
#include "catalog/catalog.h"
#include "catalog/change_codec.h"
#include "catalog/partition.h"
#include "catalog/schema.h"
#include "catalog/schema_codec.h"
#include "io/output.h"
#include "segment/deletions.h"
#include "segment/segment.h"
#include "table/snapshot/definition.h"
#include "table/snapshot/router.h"
#include "table/snapshot/snapshot.h"
#include "table/store.h"
#include "types/type.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#define NOT_IN_BASE SIZE_MAX

typedef struct ReadSegment {
    uint64_t id;
    struct ReadPartition *partition; /* NULL once it has been removed. */
    PlacedSegment placed;
    size_t base_position;
    size_t copy_position; /* Among those of a decoded snapshot, from 1, or else 0. */
} ReadSegment;

typedef struct ReadPartition {
    uint64_t id;
    PartitionDef definition;
    bool is_defined; /* Its segments may come before its own record does. */
    uint64_t version;
    int64_t changed_us;
    LIST(const ReadSegment *) segments; /* Filled at the end. */
} ReadPartition;

typedef struct SegmentPlace {
    uint64_t segment_id;
    uint64_t partition_id;
} SegmentPlace;

struct SnapshotBuilder {
    SegmentHome *home;
    Arena *arena;
    uint64_t table_id;
    const char *name;
    const Snapshot *base;
    LIST(SegmentPlace) places; /* Of all the base's segments, by id, once one has been sought. */
    bool has_schema;
    bool is_redefined;
    TableDraft draft;
    PartitionScheme scheme;
    SortedList partitions; /* Only those that a change has touched, with all their segments. */
    SortedList segments;
    bool repeats_segment; /* Two partitions claim one. */
    bool is_copy;
    size_t copied_count;
    BuiltSnapshot built;
};

static void builder_free(void *context) {
    SnapshotBuilder *builder = context;
    snapshot_release(builder->built.snapshot);
    for (size_t index = 0; index < builder->segments.count; index++) {
        const ReadSegment *segment = builder->segments.items[index];
        deletions_release(segment->placed.deletions);
        segment_release(segment->placed.segment);
    }
    sorted_list_free(&builder->segments);
    sorted_list_free(&builder->partitions);
}

static ReadSegment *add_segment(SnapshotBuilder *builder, ReadSegment model) {
    ReadSegment *segment = arena_copy(builder->arena, &model, sizeof model);
    sorted_list_insert(&builder->segments, &segment->id, order_by_leading_number, segment);
    return segment;
}

static ReadPartition *touch_partition(SnapshotBuilder *builder, uint64_t id) {
    ReadPartition *partition = sorted_list_find(&builder->partitions, &id, order_by_leading_number);
    if (partition != NULL) {
        return partition;
    }
    partition = ARENA_NEW(builder->arena, ReadPartition);
    partition->id = id;
    sorted_list_insert(&builder->partitions, &id, order_by_leading_number, partition);
    const Snapshot *base = builder->base;
    uint32_t number = base != NULL ? definition_find_id(base->table, id) : NO_PARTITION;
    if (number == NO_PARTITION) {
        return partition;
    }
    const Partition *stored = base->partitions[number];
    *partition =
        (ReadPartition){id, base->table->partitions[number], .is_defined = true,
                        .version = stored->version, .changed_us = stored->storage.changed_us};
    for (size_t position = 0; position < stored->segment_count; position++) {
        PlacedSegment placed = stored->segments[position];
        uint64_t segment_id = segment_facts(placed.segment)->id;
        if (sorted_list_find(&builder->segments, &segment_id, order_by_leading_number) != NULL) {
            builder->repeats_segment = true;
            continue;
        }
        deletions_retain(placed.deletions);
        segment_retain(placed.segment);
        add_segment(builder,
                    (ReadSegment){segment_id, partition, placed, .base_position = position});
    }
    return partition;
}

static void list_places(SnapshotBuilder *builder) {
    const Snapshot *base = builder->base;
    LIST_PUSH(builder->arena, &builder->places, {0}); /* So that it is never empty again. */
    for (size_t number = 0; number < base->table->partition_count; number++) {
        const Partition *partition = base->partitions[number];
        for (size_t position = 0; position < partition->segment_count; position++) {
            LIST_PUSH(builder->arena, &builder->places,
                      {segment_facts(partition->segments[position].segment)->id,
                       base->table->partitions[number].id});
        }
    }
    qsort(builder->places.items, builder->places.count, sizeof(SegmentPlace),
          order_by_leading_number);
}

/* NULL if neither the base nor a change has had it. */
static ReadSegment *touch_segment(SnapshotBuilder *builder, uint64_t id) {
    ReadSegment *segment = sorted_list_find(&builder->segments, &id, order_by_leading_number);
    if (segment != NULL || builder->base == NULL) {
        return segment;
    }
    if (builder->places.count == 0) {
        list_places(builder);
    }
    const SegmentPlace *place = bsearch(&id, builder->places.items, builder->places.count,
                                        sizeof *place, order_by_leading_number);
    if (place != NULL) {
        touch_partition(builder, place->partition_id);
    }
    return sorted_list_find(&builder->segments, &id, order_by_leading_number);
}

SnapshotBuilder *snapshot_builder_open(SegmentHome *home, uint64_t table_id, const char *name,
                                       const Snapshot *base, Arena *arena) {
    SnapshotBuilder *builder = ARENA_NEW(arena, SnapshotBuilder);
    *builder = (SnapshotBuilder){home, arena, table_id, name, .base = base};
    arena_defer(arena, builder_free, builder);
    if (base != NULL) {
        const TableDefinition *table = base->table;
        builder->has_schema = true;
        builder->draft = (TableDraft){table->schema, .view_record = table->view_record};
        builder->scheme = table->scheme;
        builder->is_redefined = table->scheme.partitioning.kind == PARTITION_BY_NOTHING &&
                                table->partition_count > 0 &&
                                strcmp(table->partitions[0].name, name) != 0;
    }
    return builder;
}

static void note_change(ReadPartition *partition, uint64_t version, int64_t changed_us) {
    partition->version = GREATER(partition->version, version);
    partition->changed_us = GREATER(partition->changed_us, changed_us);
}

static void read_partition(SnapshotBuilder *builder, uint64_t id, Reader *body) {
    uint64_t version = reader_varint(body);
    int64_t changed_us = reader_signed(body);
    PartitionDef definition = partition_decode(body, &builder->scheme, builder->arena);
    body->overrun |= !builder->has_schema;
    if (body->overrun) {
        return;
    }
    definition.id = id;
    if (builder->scheme.partitioning.kind == PARTITION_BY_NOTHING) {
        definition.name = builder->name;
    }
    ReadPartition *partition = touch_partition(builder, id);
    builder->is_redefined =
        builder->is_redefined || !partition->is_defined ||
        !partition_same_definition(&builder->scheme, &partition->definition, &definition);
    partition->definition = definition;
    partition->is_defined = true;
    note_change(partition, version, changed_us);
}

static void read_segment(SnapshotBuilder *builder, const RecordKey *key, Reader *body) {
    ReadPartition *partition = touch_partition(builder, reader_varint(body));
    PlacedSegment placed = {.version = reader_varint(body)};
    placed.ordinal = (uint32_t)reader_varint(body);
    int64_t changed_us = reader_signed(body);
    placed.may_repeat_keys = reader_u8(body) != 0;
    placed.marker_count = reader_varint(body);
    SegmentFacts facts = {.id = key->id, .row_count = reader_varint(body)};
    facts.size_bytes = reader_varint(body);
    facts.fingerprint = reader_u64le(body);
    facts.image = reader_slice(body, key->kind == RECORD_IMAGE_SEGMENT ? facts.size_bytes : 0);
    ReadSegment *segment = sorted_list_find(&builder->segments, &key->id, order_by_leading_number);
    body->overrun |= facts.row_count > INT32_MAX || (segment != NULL && segment->partition != NULL);
    if (body->overrun) {
        return;
    }
    if (segment == NULL) {
        segment = add_segment(builder, (ReadSegment){key->id, .base_position = NOT_IN_BASE});
        segment->placed.segment = segment_open(builder->home, &facts);
    }
    placed.segment = segment->placed.segment;
    segment->placed = placed;
    segment->partition = partition;
    segment->copy_position = builder->is_copy ? ++builder->copied_count : 0;
    note_change(partition, placed.version, changed_us);
}

MUST_CHECK static Status read_deletions(SnapshotBuilder *builder, const RecordKey *key,
                                        Reader *body) {
    ReadSegment *segment = touch_segment(builder, key->id);
    if (segment == NULL || segment->partition == NULL) {
        body->overrun = true;
        return OK;
    }
    PlacedSegment *placed = &segment->placed;
    Deletions *shared = placed->deletions;
    if (shared == NULL || shared->reference_count > 1) {
        placed->deletions = deletions_derive(builder->home, placed_row_count(placed), shared);
        placed->deletions->record_count = shared != NULL ? shared->record_count : 0;
        deletions_release(shared);
    }
    placed->deletions->record_count++;
    note_change(segment->partition, key->version, reader_signed(body));
    return deletions_decode(reader_slice(body, reader_remaining(body)), placed->deletions);
}

MUST_CHECK static Status fail_as_damaged(const SnapshotBuilder *builder) {
    return fail(ER_TABLE_CORRUPT, "A record of table [%s] is damaged", builder->name);
}

/* Keys that have been read have the layouts of the old scheme, so if those change, as the refresh
 * of a view can bring about, the table has to be started anew. */
MUST_CHECK static Status read_schema(SnapshotBuilder *builder, Bytes stored) {
    TRY(schema_decode(stored, builder->arena, &builder->draft.schema));
    PartitionScheme old = builder->scheme;
    builder->scheme = partition_scheme(&builder->draft.schema);
    bool keeps_keys =
        !builder->has_schema ||
        (old.partitioning.kind == builder->scheme.partitioning.kind &&
         old.column_count == builder->scheme.column_count &&
         memcmp(old.layouts, builder->scheme.layouts, old.column_count * sizeof *old.layouts) == 0);
    builder->has_schema = true;
    builder->is_redefined = true;
    return keeps_keys ? OK : fail_as_damaged(builder);
}

Status snapshot_builder_visit(void *context, const CatalogRecord *record) {
    SnapshotBuilder *builder = context;
    Reader body = reader_over(record->body.data, record->body.length);
    switch (record->key.kind) {
    case RECORD_SCHEMA:
        return read_schema(builder, record->body);
    case RECORD_VIEW:
        builder->draft.view_record =
            bytes_at(arena_text(builder->arena, record->body), record->body.length);
        builder->is_redefined = true;
        return OK;
    case RECORD_PARTITION:
        read_partition(builder, record->key.id, &body);
        break;
    case RECORD_FILE_SEGMENT:
    case RECORD_IMAGE_SEGMENT:
        read_segment(builder, &record->key, &body);
        break;
    case RECORD_DELETIONS:
        TRY(read_deletions(builder, &record->key, &body));
        break;
    case RECORD_AUTO_INCREMENT:
        builder->built.next_number = reader_signed(&body);
        break;
    default:
        return OK;
    }
    return body.overrun || reader_remaining(&body) > 0 ? fail_as_damaged(builder) : OK;
}

/* This and the next accept NULL. */
static void remove_deletions(ReadSegment *segment) {
    if (segment != NULL) {
        deletions_release(segment->placed.deletions);
        segment->placed.deletions = NULL;
    }
}

static void remove_segment(ReadSegment *segment) {
    remove_deletions(segment);
    if (segment != NULL) {
        segment->partition = NULL;
    }
}

static void remove_partition(SnapshotBuilder *builder, ReadPartition *partition) {
    *partition = (ReadPartition){.id = partition->id};
    builder->is_redefined = true;
}

static void remove_everything(SnapshotBuilder *builder) {
    const Snapshot *base = builder->base;
    for (size_t number = 0; base != NULL && number < base->table->partition_count; number++) {
        touch_partition(builder, base->table->partitions[number].id);
    }
    for (size_t index = 0; index < builder->partitions.count; index++) {
        remove_partition(builder, builder->partitions.items[index]);
    }
    for (size_t index = 0; index < builder->segments.count; index++) {
        remove_segment(builder->segments.items[index]);
    }
    builder->has_schema = false;
    builder->draft.view_record = (Bytes){0};
}

Status snapshot_builder_apply(SnapshotBuilder *builder, const CatalogChange *change) {
    const RecordKey *key = &change->record.key;
    if (!change->removes) {
        return snapshot_builder_visit(builder, &change->record);
    }
    if (change->match == MATCH_OWNER) {
        remove_everything(builder);
    } else if (key->kind == RECORD_PARTITION) {
        remove_partition(builder, touch_partition(builder, key->id));
    } else if (key->kind == RECORD_FILE_SEGMENT || key->kind == RECORD_IMAGE_SEGMENT) {
        remove_segment(touch_segment(builder, key->id));
    } else if (key->kind == RECORD_DELETIONS) {
        remove_deletions(touch_segment(builder, key->id));
    }
    return OK;
}

Status snapshot_builder_decode(SnapshotBuilder *builder, Bytes stored) {
    remove_everything(builder);
    builder->is_copy = true;
    Reader reader = reader_over(stored.data, stored.length);
    while (reader_remaining(&reader) > 0) {
        CatalogChange change = change_decode(&reader, builder->arena);
        TRY(reader.overrun ? fail_as_damaged(builder) : snapshot_builder_apply(builder, &change));
    }
    return OK;
}

MUST_CHECK static Status define(SnapshotBuilder *builder, TableDefinition **out)
{
    const Snapshot *base = builder->base;
    if (base != NULL && !builder->is_redefined) {
        *out = definition_retain(base->table);
        return OK;
    }
    PartitionDefList *definitions = &builder->draft.partitions;
    for (size_t number = 0; base != NULL && number < base->table->partition_count; number++) {
        const PartitionDef *kept = &base->table->partitions[number];
        if (sorted_list_find(&builder->partitions, &kept->id, order_by_leading_number) == NULL) {
            LIST_PUSH(builder->arena, definitions, *kept);
        }
    }
    for (size_t index = 0; index < builder->partitions.count; index++) {
        const ReadPartition *partition = builder->partitions.items[index];
        if (partition->is_defined) {
            LIST_PUSH(builder->arena, definitions, partition->definition);
        }
    }
    if (builder->scheme.partitioning.kind == PARTITION_BY_NOTHING && definitions->count > 0) {
        definitions->items[0].name = builder->name;
    }
    return definition_create(builder->table_id, &builder->draft, builder->home->budget, out);
}

MUST_CHECK static Status deal_out_segments(SnapshotBuilder *builder) {
    for (size_t index = 0; index < builder->segments.count; index++) {
        const ReadSegment *segment = builder->segments.items[index];
        bool is_kept = segment->partition != NULL;
        bool is_new = segment->base_position == NOT_IN_BASE;
        if (is_kept) {
            TRY(segment->partition->is_defined ? OK : fail_as_damaged(builder));
            LIST_PUSH(builder->arena, &segment->partition->segments, segment);
        }
        if (is_kept == is_new) {
            LIST_PUSH(builder->arena, is_new ? &builder->built.added : &builder->built.retired,
                      segment->placed.segment);
        }
    }
    return OK;
}

/* A copy keeps the order of its original, so that an address means the same row in both. Otherwise
 * those of the base keep theirs, which the change feed relies on. */
static int compare_segments(const void *left_item, const void *right_item) {
    const ReadSegment *left = *(const ReadSegment *const *)left_item;
    const ReadSegment *right = *(const ReadSegment *const *)right_item;
    if (left->copy_position != right->copy_position) {
        return left->copy_position < right->copy_position ? -1 : 1;
    }
    if (left->placed.version != right->placed.version) {
        return left->placed.version < right->placed.version ? -1 : 1;
    }
    if (left->placed.ordinal != right->placed.ordinal) {
        return left->placed.ordinal < right->placed.ordinal ? -1 : 1;
    }
    if (left->base_position != right->base_position) {
        return left->base_position < right->base_position ? -1 : 1;
    }
    return order_by_leading_number(&left->id, &right->id);
}

static void fill_partition(Snapshot *snapshot, const ReadPartition *partition) {
    CLEANUP(partition_edit_free)
    PartitionEdit edit =
        partition_edit(snapshot, definition_find_id(snapshot->table, partition->id));
    edit.version = partition->version;
    edit.changed_us = partition->changed_us;
    if (partition->segments.count > 1) {
        qsort(partition->segments.items, partition->segments.count, sizeof(ReadSegment *),
              compare_segments);
    }
    partition_edit_splice(&edit, 0, edit.segments.count, NULL, 0);
    LIST_EACH (segment, &partition->segments) {
        partition_edit_splice(&edit, edit.segments.count, 0, &(*segment)->placed, 1);
    }
    partition_edit_apply(&edit);
}

Status snapshot_builder_finish(SnapshotBuilder *builder, BuiltSnapshot *out) {
    TRY(builder->repeats_segment ? fail_as_damaged(builder) : OK);
    if (!builder->has_schema) {
        return fail(ER_TABLE_CORRUPT, "The catalog has no schema for table [%s]", builder->name);
    }
    TableDefinition *definition = NULL;
    TRY(define(builder, &definition));
    Snapshot *snapshot = snapshot_derive(builder->base, definition, builder->home);
    definition_release(definition);
    builder->built.snapshot = snapshot;
    TRY(deal_out_segments(builder));
    for (size_t index = 0; index < builder->partitions.count; index++) {
        const ReadPartition *partition = builder->partitions.items[index];
        if (partition->is_defined) {
            fill_partition(snapshot, partition);
        }
    }
    snapshot_seal(snapshot);
    *out = builder->built;
    return OK;
}
