/* The clauses of ALTER TABLE that change partitions. */
#include "base/arena.h"
#include "base/query.h"
#include "base/status.h"
#include "catalog/partition.h"
#include "catalog/schema.h"
#include "engine/define/alter/alteration.h"
#include "engine/define/partition/editor.h"
#include "engine/define/schema/properties.h"
#include "sql/ast.h"
#include "sql/ast_definition.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdlib.h>

typedef LIST(PartitionDef *) PartitionChoice;
typedef LIST(PartitionKey) KeyList;

static PartitionState state_of(const AstAlterClause *clause) {
    return clause->is_temporary ? PARTITION_TEMPORARY : PARTITION_LIVE;
}

Status alter_add_partition(Alteration *alteration, const AstAlterClause *clause) {
    TRY(properties_pass_over(alteration->statement, &clause->partition.properties));
    return partitions_add_defined(&alteration->partitions, &clause->partition, state_of(clause));
}

Status alter_drop_partition(Alteration *alteration, const AstAlterClause *clause) {
    PartitionDef *partition = NULL;
    Status status =
        partitions_require(&alteration->partitions, clause->name, state_of(clause), &partition);
    if (status != OK) {
        return clause->is_conditional ? OK : status;
    }
    partitions_drop(&alteration->partitions, partition, clause->is_forced);
    return OK;
}

Status alter_rename_partition(Alteration *alteration, const AstAlterClause *clause) {
    PartitionDef *partition = NULL;
    TRY(partitions_require(&alteration->partitions, clause->name, PARTITION_LIVE, &partition));
    return partitions_relabel(&alteration->partitions, partition, clause->new_name, PARTITION_LIVE);
}

MUST_CHECK static Status choose(PartitionEditor *editor, const AstNameList *names,
                                PartitionState state, PartitionChoice *out) {
    bool *is_chosen = ARENA_ARRAY(editor->query->arena, bool, editor->partitions->count);
    LIST_EACH (name, names) {
        PartitionDef *partition = NULL;
        TRY(partitions_require(editor, *name, state, &partition));
        if (is_chosen[partition - editor->partitions->items]) {
            return fail(ER_SAME_NAME_PARTITION, "Partition '%s' is named twice", *name);
        }
        is_chosen[partition - editor->partitions->items] = true;
        LIST_PUSH(editor->query->arena, out, partition);
    }
    return OK;
}

Status alter_modify_partition(Alteration *alteration, const AstAlterClause *clause) {
    PartitionChoice chosen = {0};
    return choose(&alteration->partitions, &clause->names, state_of(clause), &chosen);
}

static int compare_keys(const void *left, const void *right, void *scheme) {
    return partition_key_compare(scheme, *(const PartitionKey *)left, *(const PartitionKey *)right);
}

/* What the partitions hold between them, in a form that does not depend on how they divide it: the
 * listed keys in order, or the ends of the ranges without those at which two ranges meet. */
static KeyList coverage(const PartitionEditor *editor, const PartitionChoice *chosen,
                        bool *takes_the_rest) {
    const PartitionScheme *scheme = &editor->scheme;
    KeyList keys = {0};
    LIST_EACH (partition, chosen) {
        *takes_the_rest |= (*partition)->key_count == 0;
        for (size_t index = 0; index < (*partition)->key_count; index++) {
            LIST_PUSH(editor->query->arena, &keys, (*partition)->keys[index]);
        }
    }
    if (keys.count > 1) {
        qsort_r(keys.items, keys.count, sizeof *keys.items, compare_keys, (void *)scheme);
    }
    size_t kept_count = 0;
    LIST_EACH (key, &keys) {
        if (kept_count > 0 &&
            partition_key_compare(scheme, keys.items[kept_count - 1], *key) == 0) {
            kept_count -= scheme->partitioning.kind == PARTITION_BY_RANGE;
        } else {
            keys.items[kept_count++] = *key;
        }
    }
    keys.count = kept_count;
    return keys;
}

static bool cover_the_same(const PartitionEditor *editor, const PartitionChoice *older,
                           const PartitionChoice *newer) {
    bool takes_the_rest[2] = {false, false};
    KeyList before = coverage(editor, older, &takes_the_rest[0]);
    KeyList after = coverage(editor, newer, &takes_the_rest[1]);
    bool is_same = before.count == after.count && takes_the_rest[0] == takes_the_rest[1];
    for (size_t index = 0; is_same && index < before.count; index++) {
        is_same =
            partition_key_compare(&editor->scheme, before.items[index], after.items[index]) == 0;
    }
    return is_same;
}

Status alter_replace_partition(Alteration *alteration, const AstAlterClause *clause) {
    PartitionEditor *editor = &alteration->partitions;
    bool is_strict = true;
    bool takes_new_names = false;
    const Switch switches[] = {{"strict_range", &is_strict},
                               {"use_temp_partition_name", &takes_new_names}};
    TRY(properties_read_switches(&clause->properties, switches, COUNT_OF(switches)));
    PartitionChoice older = {0};
    PartitionChoice newer = {0};
    TRY(choose(editor, &clause->names, PARTITION_LIVE, &older));
    TRY(choose(editor, &clause->replacements, PARTITION_TEMPORARY, &newer));
    bool is_list = editor->scheme.partitioning.kind == PARTITION_BY_LIST;
    if ((is_strict || is_list) && !cover_the_same(editor, &older, &newer)) {
        return fail(ER_PARTITION_WRONG_VALUES,
                    "The temporary partitions do not match the %s of those that they replace",
                    is_list ? "values" : "range (see the property strict_range)");
    }
    bool keeps_names = !takes_new_names && older.count == newer.count;
    for (size_t index = 0; index < GREATER(older.count, newer.count); index++) {
        const char *name = keeps_names ? older.items[index]->name : NULL;
        if (index < older.count) {
            partitions_drop(editor, older.items[index], clause->is_forced);
        }
        if (index < newer.count) {
            PartitionDef *partition = newer.items[index];
            TRY(partitions_relabel(editor, partition, keeps_names ? name : partition->name,
                                   PARTITION_LIVE));
        }
    }
    return OK;
}
