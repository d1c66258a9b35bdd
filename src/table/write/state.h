/* The insides of transactions and writers, shared by the files of this folder alone. */
#pragma once
#include "base/arena.h"
#include "base/buffer.h"
#include "base/query.h"
#include "base/sorted_list.h"
#include "base/status.h"
#include "base/thread.h"
#include "catalog/partition.h"
#include "segment/deletions.h"
#include "segment/segment.h"
#include "table/commit.h"
#include "table/lock.h"
#include "table/snapshot/definition.h"
#include "table/snapshot/snapshot.h"
#include "table/store.h"
#include "table/store_state.h"
#include "table/write/staging.h"
#include "table/write/transaction.h"
#include "table/write/writer.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define ARRIVAL_COLUMN_ID UINT32_MAX

typedef struct StagedSegment {
    Segment *segment;
    uint64_t marker_count;
    Buffer origins; /* For TAG_ORIGIN: a uint32_t for each row, counted from the target's first. */
} StagedSegment;

/* What a writer has for one partition. A segment's id within the rowset is its place here. */
typedef struct StagedRowset {
    uint64_t partition;
    LIST(StagedSegment) segments;
    size_t finished_count; /* Those of finished statements. */
    size_t new_count;      /* Since the last segment compaction began. */
    bool is_merging;
} StagedRowset;

/* An automatic partition that the commit is to add. */
typedef struct NewPartition {
    PartitionDef definition;
    uint32_t number; /* After those of the writer's snapshot. */
} NewPartition;

typedef struct ClaimedRows {
    uint64_t first_address;
    uint32_t partition;
    const PlacedSegment *placed;
    Deletions *rows;
} ClaimedRows;

typedef struct Move Move;

struct TableWriter {
    Transaction *transaction;
    Table *table;
    Snapshot *snapshot;
    WriteOptions options;
    uint32_t *column_ids; /* With that of the arrival. */
    const Query *query;   /* NULL between statements. */
    uint64_t statement_count;

    /* If it claims rows: the compactions since it began. Only the holder of the table's turn uses
     * these, and it adds to another's under the store's `lock`. */
    Arena *move_arena;
    LIST(Move *) moves;
    size_t move_bytes;

    Mutex lock;   /* Guards the rest. Never held across I/O. */
    Arena *arena; /* Holds this. */
    SortedList rowsets;
    SortedList new_partitions; /* By key. */
    LIST(NewPartition *) new_by_number;
    SortedList claims;
};

/* All that a transaction does to one table. */
typedef struct TableWork {
    uint64_t id;
    Table *table;
    bool has_turn;
    NodeLock lock;
    Snapshot *base;     /* The newest snapshot when the turn began. NULL for a new table. */
    Snapshot *defined;  /* What a CREATE or an ALTER has made of it, or NULL. */
    Snapshot *next;     /* While the commit makes it, and after. */
    TableName new_name; /* For a new table. */
    LIST(TableWriter *) writers;
    size_t rowset_count; /* The most in any partition that it has changed. */
} TableWork;

typedef struct Label {
    uint64_t database_id;
    const char *name; /* NULL if there is none. */
    uint64_t transaction_id;
    NodeLock lock;
    Query *abortable; /* If it is set, so is the next. The store's `catalog_lock` guards both. */
    uint64_t table_id;
} Label;

struct Transaction {
    Store *store;
    Arena *arena; /* Holds this. */
    uint64_t id;
    uint64_t tenure; /* When it was opened. */
    Label label;
    SortedList works; /* By the table's id. */
    Staging staging;
    /* If it is set, adds to the commit once all else is in it. */
    void (*amend)(const void *context, Commit *commit);
    const void *amend_context;
};

MUST_CHECK Status transaction_work(Transaction *transaction, uint64_t table_id, TableWork **out);
void table_writer_free(TableWriter *writer);
const PartitionDef *table_writer_partition(const TableWriter *writer, uint32_t number);

/* Claimed rows: claims.c. */

void claims_open(TableWriter *writer);
void claims_close(TableWriter *writer);
/* Tells the table's other writers where a compaction with TAG_ORIGIN has put its rows. */
void claims_note_move(const TableWriter *compaction);
/* Applies the writer's claims from `first` up to `end`, which are those on the edit's partition. */
MUST_CHECK Status claims_apply(const TableWriter *writer, size_t first, size_t end,
                               PartitionEdit *edit);
/* Adds one if there is none. */
StagedRowset *table_writer_rowset(TableWriter *writer, uint64_t partition);
/* The partition that now stands for one that was written to: itself, or one that holds the same
 * keys, as after a TRUNCATE, or when another write has made the same automatic one. */
uint32_t definition_find_again(const TableDefinition *table, const PartitionDef *written);

/* Labels: label.c. */
void commit_put_label(Commit *commit, const Label *label);
/* Leaves none. */
void label_release(Store *store, Label *label);

/* Definitions: define.c. */

/* A new table, which takes over the caller's reference to its first snapshot. */
TableWork *transaction_add_table(Transaction *transaction, TableName name, Snapshot *defined);
/* The next snapshot of `base`, which may be NULL, under `draft`, whose new parts it gives ids. */
MUST_CHECK Status snapshot_redefine(Store *store, uint64_t table_id, const Snapshot *base,
                                    TableDraft *draft, Snapshot **out);

/* A list's default partition: default_partition.c. */

/* Whether `after` has a partition for a key that `before` left to its default one. */
bool default_partition_may_shrink(const TableDefinition *before, const TableDefinition *after);
/* Fails if the change from `base` to `next` would let a key stand in two partitions. */
MUST_CHECK Status default_partition_check(const Query *query, const Snapshot *base,
                                          const Snapshot *next);

/* Applies a writer to `work->next`: apply.c and apply_compaction.c. */
MUST_CHECK Status table_writer_apply(const TableWriter *writer, const Query *query,
                                     TableWork *work);
MUST_CHECK Status compaction_apply(const TableWriter *writer, TableWork *work);
