#include "engine/define/partition/editor.h"

#include "base/arena.h"
#include "base/hash.h"
#include "base/query.h"
#include "base/status.h"
#include "catalog/partition.h"
#include "engine/define/names.h"
#include "table/store.h"
#include "types/value.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdlib.h>
#include <string.h>

enum {
    SLOTS_MIN = 16
};

static bool has_name(const PartitionDef *partition) {
    return partition->name != NULL && partition->state != PARTITION_DROPPED;
}

static size_t first_slot(const PartitionEditor *editor, const char *name) {
    return hash_bytes(name, strlen(name)) & (editor->slot_count - 1);
}

static void fill_slot(PartitionEditor *editor, size_t position) {
    size_t slot = first_slot(editor, editor->partitions->items[position].name);
    while (editor->slots[slot] != 0) {
        slot = (slot + 1) & (editor->slot_count - 1);
    }
    editor->slots[slot] = position + 1;
    editor->used_slots++;
}

static void index_names(PartitionEditor *editor) {
    editor->slot_count = SLOTS_MIN;
    while (editor->slot_count < editor->partitions->count * 4) {
        editor->slot_count *= 2;
    }
    editor->slots = ARENA_ARRAY(editor->query->arena, size_t, editor->slot_count);
    editor->used_slots = 0;
    for (size_t position = 0; position < editor->partitions->count; position++) {
        if (has_name(&editor->partitions->items[position])) {
            fill_slot(editor, position);
        }
    }
}

PartitionEditor partitions_edit(Query *query, TableDraft *draft) {
    return (PartitionEditor){.query = query,
                             .partitions = &draft->partitions,
                             .scheme = partition_scheme(&draft->schema)};
}

void partitions_finish(PartitionEditor *editor) {
    size_t kept_count = 0;
    LIST_EACH (partition, editor->partitions) {
        if (partition->name != NULL) {
            editor->partitions->items[kept_count++] = *partition;
        }
    }
    editor->partitions->count = kept_count;
    editor->slot_count = 0;
}

PartitionDef *partitions_find(PartitionEditor *editor, const char *name) {
    if (editor->used_slots * 2 >= editor->slot_count) {
        index_names(editor);
    }
    for (size_t slot = first_slot(editor, name); editor->slots[slot] != 0;
         slot = (slot + 1) & (editor->slot_count - 1)) {
        PartitionDef *partition = &editor->partitions->items[editor->slots[slot] - 1];
        if (has_name(partition) && strcmp(partition->name, name) == 0) {
            return partition;
        }
    }
    return NULL;
}

Status partitions_require(PartitionEditor *editor, const char *name, PartitionState state,
                          PartitionDef **out) {
    *out = partitions_find(editor, name);
    if (*out == NULL || (*out)->state != state) {
        return fail(ER_UNKNOWN_PARTITION, "Unknown %spartition '%s': it does not exist",
                    state == PARTITION_TEMPORARY ? "temporary " : "", name);
    }
    return OK;
}

MUST_CHECK static Status check_free(PartitionEditor *editor, const char *name,
                                    const PartitionDef *taker) {
    TRY(name_check(NAME_OF_PARTITION, name));
    const PartitionDef *holder = partitions_find(editor, name);
    if (holder != NULL && holder != taker) {
        return fail(ER_SAME_NAME_PARTITION, "Duplicate partition name '%s': it already exists",
                    name);
    }
    return OK;
}

Status partitions_add_new(PartitionEditor *editor, PartitionDef partition) {
    TRY(check_free(editor, partition.name, NULL));
    if (editor->partitions->count >= PARTITIONS_MAX) {
        return fail(ER_TOO_MANY_PARTITIONS, "Too many partitions: a table may have %d",
                    PARTITIONS_MAX);
    }
    LIST_PUSH(editor->query->arena, editor->partitions, partition);
    fill_slot(editor, editor->partitions->count - 1);
    PartitionKey *highest = &editor->highest[partition.state];
    if (highest->values != NULL &&
        partition_key_compare(&editor->scheme, partition.keys[1], *highest) > 0) {
        *highest = partition.keys[1];
    }
    return query_check(editor->query);
}

Status partitions_relabel(PartitionEditor *editor, PartitionDef *partition, const char *name,
                          PartitionState state) {
    TRY(check_free(editor, name, partition));
    if (state != partition->state) {
        editor->highest[state].values = NULL;
        editor->highest[partition->state].values = NULL;
    }
    partition->name = name;
    partition->state = state;
    fill_slot(editor, (size_t)(partition - editor->partitions->items));
    return OK;
}

void partitions_drop(PartitionEditor *editor, PartitionDef *partition, bool is_forced) {
    editor->highest[partition->state].values = NULL;
    if (is_forced || partition->state != PARTITION_LIVE) {
        partition->name = NULL;
    }
    partition->state = PARTITION_DROPPED;
}

/* `limit` may be NULL. */
static PartitionKey search_end(const PartitionEditor *editor, PartitionState state,
                               const PartitionKey *limit) {
    const PartitionScheme *scheme = &editor->scheme;
    Value *nulls = ARENA_ARRAY(editor->query->arena, Value, scheme->column_count);
    for (size_t column = 0; column < scheme->column_count; column++) {
        nulls[column].is_null = true;
    }
    PartitionKey best = {.values = nulls, .finite_count = scheme->column_count};
    LIST_EACH (partition, editor->partitions) {
        if (partition->state == state &&
            partition_key_compare(scheme, partition->keys[1], best) > 0 &&
            (limit == NULL || partition_key_compare(scheme, partition->keys[1], *limit) < 0)) {
            best = partition->keys[1];
        }
    }
    return best;
}

PartitionKey partitions_end_below(PartitionEditor *editor, PartitionState state,
                                  PartitionKey limit) {
    PartitionKey *highest = &editor->highest[state];
    if (highest->values == NULL) {
        *highest = search_end(editor, state, NULL);
    }
    bool is_on_top = partition_key_compare(&editor->scheme, *highest, limit) < 0;
    return is_on_top ? *highest : search_end(editor, state, &limit);
}

static int compare_starts(const void *left, const void *right, void *scheme) {
    return partition_key_compare(scheme, (*(const PartitionDef *const *)left)->keys[0],
                                 (*(const PartitionDef *const *)right)->keys[0]);
}

PartitionPointers partitions_live_ranges(const PartitionEditor *editor) {
    PartitionPointers ranges = {0};
    LIST_EACH (partition, editor->partitions) {
        if (partition->state == PARTITION_LIVE) {
            LIST_PUSH(editor->query->arena, &ranges, partition);
        }
    }
    if (ranges.count > 1) {
        qsort_r((void *)ranges.items, ranges.count, sizeof(const PartitionDef *), compare_starts,
                (void *)&editor->scheme);
    }
    return ranges;
}

PartitionDef partition_of_range(Arena *arena, const char *name, Int128 lower, Int128 upper) {
    Value *values = ARENA_ARRAY(arena, Value, 2);
    PartitionKey *keys = ARENA_ARRAY(arena, PartitionKey, 2);
    values[0].integer = lower;
    values[1].integer = upper;
    keys[0] = (PartitionKey){.values = &values[0], .finite_count = 1};
    keys[1] = (PartitionKey){.values = &values[1], .finite_count = 1};
    return (PartitionDef){.name = name, .keys = keys, .key_count = 2};
}
