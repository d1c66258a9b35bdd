/* Changes the partitions of a draft. No step costs more than a constant on average, so a statement
 * may take many. Overlaps are left for the store to find. */
#pragma once
#include "base/arena.h"
#include "base/int128.h"
#include "base/query.h"
#include "base/status.h"
#include "catalog/partition.h"
#include "sql/ast_definition.h"
#include "table/store.h"

#include <stdbool.h>
#include <stddef.h>

typedef struct PartitionEditor {
    Query *query;
    PartitionDefList *partitions; /* One that has been removed has no name, until the end. */
    PartitionScheme scheme;
    size_t *slots; /* Hashes names to positions plus one. Some may be out of date. */
    size_t slot_count;
    size_t used_slots;
    /* For each state, the highest end of a range; its `values` are NULL while it is unknown. */
    PartitionKey highest[PARTITION_STATE_COUNT];
} PartitionEditor;

typedef LIST(const PartitionDef *) PartitionPointers;

PartitionEditor partitions_edit(Query *query, TableDraft *draft);
/* Must come before the draft is used. The editor stays good. */
void partitions_finish(PartitionEditor *editor);

/* A live or temporary one, or NULL. Adding a partition moves the others. */
PartitionDef *partitions_find(PartitionEditor *editor, const char *name);
MUST_CHECK Status partitions_require(PartitionEditor *editor, const char *name,
                                     PartitionState state, PartitionDef **out);
MUST_CHECK Status partitions_add_new(PartitionEditor *editor, PartitionDef partition);
/* Gives it a name that must be free, and the state. */
MUST_CHECK Status partitions_relabel(PartitionEditor *editor, PartitionDef *partition,
                                     const char *name, PartitionState state);
/* A live one goes to the recycle bin, unless `is_forced`. */
void partitions_drop(PartitionEditor *editor, PartitionDef *partition, bool is_forced);

/* For RANGE: where the highest range that ends before `limit` ends, or else MINVALUE. */
PartitionKey partitions_end_below(PartitionEditor *editor, PartitionState state,
                                  PartitionKey limit);
/* For RANGE: the live ones, in ascending order. */
PartitionPointers partitions_live_ranges(const PartitionEditor *editor);
/* A range of one column. */
PartitionDef partition_of_range(Arena *arena, const char *name, Int128 lower, Int128 upper);

/* syntax.c: adds the one partition, or the series. */
MUST_CHECK Status partitions_add_defined(PartitionEditor *editor, const AstPartitionDef *ast,
                                         PartitionState state);
