/* CREATE and ALTER: from a draft to the snapshot that has its definition. */
#include "base/arena.h"
#include "base/bytes.h"
#include "base/clock.h"
#include "base/query.h"
#include "base/sorted_list.h"
#include "base/status.h"
#include "catalog/partition.h"
#include "catalog/schema.h"
#include "segment/segment.h"
#include "table/snapshot/definition.h"
#include "table/snapshot/snapshot.h"
#include "table/store.h"
#include "table/store_state.h"
#include "table/write/state.h"
#include "table/write/transaction.h"
#include "types/value.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

static void number_columns(TableSchema *schema, const TableSchema *before, Arena *arena) {
    ColumnDef *columns = arena_copy(arena, schema->columns, schema->column_count * sizeof *columns);
    schema->columns = columns;
    schema->last_column_id = before != NULL ? before->last_column_id : 0;
    schema->created_us = before != NULL ? before->created_us : clock_wall_us();
    for (ColumnDef *column = columns; column < columns + schema->column_count; column++) {
        if (column->id == 0 || before == NULL) {
            column->id = ++schema->last_column_id;
        }
    }
    bool is_rewritten = before != NULL && !schema_keeps_segments(before, schema);
    schema->generation = before != NULL ? before->generation + is_rewritten : 0;
    /* A rewrite stores every column, and the value that stood in for one may be of its old type. */
    for (size_t position = 0; is_rewritten && position < schema->column_count; position++) {
        columns[position].original = (Value){.is_null = true};
    }
}

Status snapshot_redefine(Store *store, uint64_t table_id, const Snapshot *base, TableDraft *draft,
                         Snapshot **out) {
    CLEANUP(arena_cleanup) Arena *arena = arena_create(NULL);
    TableDraft numbered = *draft;
    number_columns(&numbered.schema, base != NULL ? snapshot_schema(base) : NULL, arena);
    LIST_EACH (partition, &draft->partitions) {
        if (partition->id == 0 || base == NULL) {
            partition->id = store_new_id(store);
        }
        if (partition->state != PARTITION_DROPPED) {
            partition->dropped_us = 0;
        } else if (partition->dropped_us == 0) {
            partition->dropped_us = clock_wall_us();
        }
    }
    TableDefinition *definition = NULL;
    TRY(definition_create(table_id, &numbered, store->home.budget, &definition));
    *out = snapshot_derive(base, definition, &store->home);
    definition_release(definition);
    return OK;
}

TableWork *transaction_add_table(Transaction *transaction, TableName name, Snapshot *defined) {
    TableWork *work = ARENA_NEW(transaction->arena, TableWork);
    work->id = snapshot_table_id(defined);
    work->defined = defined;
    work->table = table_create(work->id, name.name);
    work->table->is_materialized = schema_is_materialized(snapshot_schema(defined));
    work->new_name.database = arena_text(transaction->arena, bytes_of(name.database));
    work->new_name.name = work->table->named.name;
    sorted_list_insert(&transaction->works, &work->id, order_by_leading_number, work);
    return work;
}

Status transaction_create_table(Transaction *transaction, TableName name, const TableDraft *draft,
                                Snapshot **out) {
    ASSERT(transaction->works.count == 0);
    Arena *arena = transaction->arena;
    TableDraft copy = {.schema = draft->schema, .view_record = draft->view_record};
    if (draft->schema.partitioning.kind != PARTITION_BY_NOTHING) {
        LIST_EACH (partition, &draft->partitions) {
            LIST_PUSH(arena, &copy.partitions, *partition);
        }
    } else if (draft->schema.model != MODEL_VIEW) {
        LIST_PUSH(arena, &copy.partitions, {.name = name.name});
    }
    TRY(snapshot_redefine(transaction->store, store_new_id(transaction->store), NULL, &copy, out));
    snapshot_seal(*out);
    transaction_add_table(transaction, name, *out);
    return OK;
}

static void empty_partitions(Snapshot *snapshot) {
    for (uint32_t number = 0; number < snapshot_partition_count(snapshot); number++) {
        CLEANUP(partition_edit_free) PartitionEdit edit = partition_edit(snapshot, number);
        partition_edit_splice(&edit, 0, edit.segments.count, NULL, 0);
        partition_edit_apply(&edit);
    }
}

Status transaction_alter_table(Transaction *transaction, Query *query, TableName name,
                               TableEdit edit, Snapshot **out, Snapshot **rewritten) {
    Snapshot *base = NULL;
    TRY(transaction_lock_table(transaction, query, name, &base));
    return transaction_alter_id(transaction, query, snapshot_table_id(base), edit, out, rewritten);
}

Status transaction_alter_id(Transaction *transaction, Query *query, uint64_t table_id,
                            TableEdit edit, Snapshot **out, Snapshot **rewritten) {
    Snapshot *base = NULL;
    TableWork *work = NULL;
    TRY(transaction_lock_id(transaction, query, table_id, &base));
    TRY(transaction_work(transaction, table_id, &work));
    TableDraft draft = snapshot_draft(base, query->arena);
    TRY(edit.edit(edit.context, query, &draft));
    TRY(snapshot_redefine(transaction->store, work->id, base, &draft, &work->defined));
    TRY(default_partition_check(query, base, work->defined));
    *rewritten = NULL;
    if (snapshot_schema(work->defined)->generation != snapshot_schema(base)->generation &&
        snapshot_partition_count(base) > 0) {
        *rewritten = base;
        empty_partitions(work->defined);
    }
    snapshot_seal(work->defined);
    *out = work->defined;
    return OK;
}

Status store_create_table(Store *store, TableName name, const TableDraft *draft,
                          bool if_not_exists) {
    CLEANUP(transaction_cleanup) Transaction *transaction = transaction_open(store);
    Snapshot *snapshot = NULL;
    TRY(transaction_create_table(transaction, name, draft, &snapshot));
    Status status = transaction_commit(transaction, NULL);
    return status == ER_TABLE_EXISTS && if_not_exists ? OK : status;
}

Status store_alter_table(Store *store, Query *query, TableName name, TableEdit edit) {
    CLEANUP(transaction_cleanup) Transaction *transaction = transaction_open(store);
    Snapshot *snapshot = NULL;
    Snapshot *rewritten = NULL;
    TRY(transaction_alter_table(transaction, query, name, edit, &snapshot, &rewritten));
    if (rewritten != NULL) {
        return fail(ER_NOT_SUPPORTED, "That change would rewrite table [%s]", name.name);
    }
    return transaction_commit(transaction, query);
}
