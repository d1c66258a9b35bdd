/* A writer's life, and what it keeps besides segments: partitions and numbers. */
#include "table/write/writer.h"

#include "base/arena.h"
#include "base/buffer.h"
#include "base/query.h"
#include "base/sorted_list.h"
#include "base/status.h"
#include "base/thread.h"
#include "catalog/partition.h"
#include "catalog/schema.h"
#include "segment/segment.h"
#include "table/snapshot/definition.h"
#include "table/snapshot/router.h"
#include "table/snapshot/slice.h"
#include "table/snapshot/snapshot.h"
#include "table/store.h"
#include "table/store_state.h"
#include "table/write/numbers.h"
#include "table/write/state.h"
#include "table/write/transaction.h"
#include "types/value.h"
#include "vector/vector.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

enum {
    NEW_PARTITIONS_MAX = 20000 /* In one write: more are likely to come from a wrong column. */
};

/* Finds a new partition by a key that it holds. */
typedef struct KeySearch {
    const PartitionScheme *scheme;
    PartitionKey key;
} KeySearch;

static TableWriter *create_writer(Transaction *transaction, Table *table,
                                  const WriteOptions *options) {
    Arena *arena = arena_create(transaction->store->home.budget);
    TableWriter *writer = ARENA_NEW(arena, TableWriter);
    *writer = (TableWriter){.transaction = transaction,
                            .table = table,
                            .snapshot = snapshot_retain(options->target.snapshot),
                            .options = *options,
                            .arena = arena};
    const TableSchema *schema = snapshot_schema(writer->snapshot);
    if (options->target.partitions != NULL) {
        writer->options.target.partitions = arena_copy(
            arena, options->target.partitions, options->target.partition_count * sizeof(uint32_t));
    }
    if (options->given_columns != NULL) {
        writer->options.given_columns =
            arena_copy(arena, options->given_columns, schema->column_count);
    }
    writer->column_ids = ARENA_ARRAY(arena, uint32_t, schema->column_count + 1);
    for (size_t position = 0; position < schema->column_count; position++) {
        writer->column_ids[position] = schema->columns[position].id;
    }
    writer->column_ids[schema->column_count] = ARRIVAL_COLUMN_ID;
    if (options->claims != CLAIM_NOTHING) {
        claims_open(writer);
    }
    return writer;
}

static bool have_same_items(const void *left, const void *right, size_t size_bytes) {
    return left == NULL || right == NULL ? left == right : memcmp(left, right, size_bytes) == 0;
}

/* A partial update that deletes a key must be applied before the next, which starts it anew. A
 * statement that claims rows has addresses that hold only in its own snapshot. */
static bool can_be_joined(const WriteOptions *options) {
    const TableSchema *schema = snapshot_schema(options->target.snapshot);
    return options->mode == WRITE_APPEND && options->claims == CLAIM_NOTHING &&
           !options->is_flexible &&
           (options->given_columns == NULL ||
            !options->given_columns[schema_delete_sign(schema) - schema->columns]);
}

/* Inserts of one kind in a long transaction share a writer, so that their segments are merged. */
static bool can_go_on(const TableWriter *writer, const WriteOptions *options) {
    const WriteOptions *own = &writer->options;
    return writer->query == NULL && can_be_joined(own) && can_be_joined(options) &&
           writer->snapshot->table == options->target.snapshot->table &&
           own->refuses_new_keys == options->refuses_new_keys &&
           own->target.partition_count == options->target.partition_count &&
           have_same_items(own->target.partitions, options->target.partitions,
                           own->target.partition_count * sizeof(uint32_t)) &&
           have_same_items(own->given_columns, options->given_columns,
                           table_writer_schema(writer)->column_count * sizeof(bool));
}

static void drop_segments(StagedRowset *rowset, size_t kept_count) {
    while (rowset->segments.count > kept_count) {
        StagedSegment *staged = &rowset->segments.items[--rowset->segments.count];
        segment_release(staged->segment);
        buffer_free(&staged->origins);
    }
}

static void end_statement(void *object) {
    TableWriter *writer = object;
    for (size_t index = 0; index < writer->rowsets.count; index++) {
        StagedRowset *rowset = writer->rowsets.items[index];
        drop_segments(rowset, rowset->finished_count);
    }
    writer->query = NULL;
}

Status table_writer_open(Transaction *transaction, Query *query, const WriteOptions *options,
                         TableWriter **out) {
    TableWork *work = NULL;
    TRY(transaction_work(transaction, snapshot_table_id(options->target.snapshot), &work));
    size_t count = work->writers.count;
    if (count == 0 || !can_go_on(work->writers.items[count - 1], options)) {
        LIST_PUSH(transaction->arena, &work->writers,
                  create_writer(transaction, work->table, options));
    }
    *out = work->writers.items[work->writers.count - 1];
    (*out)->query = query;
    arena_defer(query->arena, end_statement, *out);
    return OK;
}

void table_writer_finish(TableWriter *writer) {
    for (size_t index = 0; index < writer->rowsets.count; index++) {
        StagedRowset *rowset = writer->rowsets.items[index];
        rowset->finished_count = rowset->segments.count;
    }
    writer->statement_count++;
}

void table_writer_free(TableWriter *writer) {
    for (size_t index = 0; index < writer->rowsets.count; index++) {
        drop_segments(writer->rowsets.items[index], 0);
    }
    if (writer->options.claims != CLAIM_NOTHING) {
        claims_close(writer);
    }
    sorted_list_free(&writer->rowsets);
    sorted_list_free(&writer->new_partitions);
    snapshot_release(writer->snapshot);
    arena_destroy(writer->arena);
}

const WriteOptions *table_writer_options(const TableWriter *writer) {
    return &writer->options;
}

const TableSchema *table_writer_schema(const TableWriter *writer) {
    return snapshot_schema(writer->snapshot);
}

uint64_t table_writer_statement_count(const TableWriter *writer) {
    return writer->statement_count;
}

const PartitionDef *table_writer_partition(const TableWriter *writer, uint32_t number) {
    const TableDefinition *table = writer->snapshot->table;
    if (number < table->partition_count) {
        return &table->partitions[number];
    }
    return &writer->new_by_number.items[number - table->partition_count]->definition;
}

static int order_by_key(const void *key, const void *item) {
    const KeySearch *search = key;
    return partition_key_place(search->scheme, search->key,
                               ((const NewPartition *)item)->definition.keys);
}

MUST_CHECK static Status add_partition(TableWriter *writer, const KeySearch *search,
                                       NewPartition **out) {
    if (writer->new_by_number.count == NEW_PARTITIONS_MAX) {
        return fail(ER_TOO_MANY_PARTITIONS, "One write may make at most %d automatic partitions",
                    NEW_PARTITIONS_MAX);
    }
    NewPartition *partition = ARENA_NEW(writer->arena, NewPartition);
    TRY(partition_for_key(search->scheme, search->key, writer->arena, &partition->definition));
    partition->number =
        (uint32_t)(snapshot_partition_count(writer->snapshot) + writer->new_by_number.count);
    LIST_PUSH(writer->arena, &writer->new_by_number, partition);
    sorted_list_insert(&writer->new_partitions, search, order_by_key, partition);
    *out = partition;
    return OK;
}

MUST_CHECK static Status route_to_new(TableWriter *writer, const Vector *columns, size_t row_count,
                                      uint32_t *out) {
    KeySearch search = {.scheme = &writer->snapshot->table->scheme};
    NewPartition *last = NULL;
    LOCK_GUARD(&writer->lock);
    for (size_t row = 0; row < row_count; row++) {
        if (out[row] != NO_PARTITION) {
            continue;
        }
        Value values[PARTITION_COLUMNS_MAX];
        search.key = partition_key_of_row(search.scheme, columns, row, values);
        if (values[0].is_null && search.scheme->partitioning.kind == PARTITION_BY_RANGE) {
            continue;
        }
        if (last == NULL || order_by_key(&search, last) != 0) {
            last = sorted_list_find(&writer->new_partitions, &search, order_by_key);
        }
        if (last == NULL) {
            TRY(add_partition(writer, &search, &last));
        }
        out[row] = last->number;
    }
    return OK;
}

Status table_writer_route(TableWriter *writer, const Vector *columns, size_t row_count,
                          uint32_t *out) {
    const TableDefinition *table = writer->snapshot->table;
    const TableSlice *target = &writer->options.target;
    if (table->scheme.column_count == 0 || writer->options.mode >= WRITE_REWRITE) {
        for (size_t row = 0; row < row_count; row++) {
            out[row] = slice_partition(target, 0);
        }
        return OK;
    }
    if (target->partitions != NULL) {
        router_find_rows(&table->routers[table->partitions[target->partitions[0]].state], columns,
                         row_count, out);
        for (size_t row = 0; row < row_count; row++) {
            out[row] = slice_has_partition(target, out[row]) ? out[row] : NO_PARTITION;
        }
        return OK;
    }
    router_find_rows(&table->routers[PARTITION_LIVE], columns, row_count, out);
    bool creates = writer->options.creates_partitions && table->scheme.partitioning.is_automatic;
    return creates ? route_to_new(writer, columns, row_count, out) : OK;
}

/* Each commit stores the counter as it then stands, so no committed number comes again. */
Status table_writer_take_numbers(TableWriter *writer, int64_t highest_given, size_t count,
                                 int64_t *first) {
    int64_t start = table_writer_schema(writer)->auto_increment_start;
    int64_t above_given = highest_given < INT64_MAX ? highest_given + 1 : highest_given;
    return table_take_numbers(writer->transaction->store, writer->table,
                              GREATER(start, above_given), count, first);
}
