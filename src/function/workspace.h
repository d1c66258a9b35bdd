/* Scratch space for functions that work on one whole value at a time. */
#pragma once
#include "base/buffer.h"
#include "base/query.h"
#include "base/status.h"
#include "types/packed/items.h"
#include "types/packed/value_set.h"
#include "types/type.h"
#include "types/value.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Something to sort: its key, and where the rest of it is. */
typedef struct Entry {
    Value key;
    size_t position;
    uint64_t prefix; /* The sort's own. Where two differ, their keys are in the same order. */
} Entry;

typedef struct Workspace {
    const Query *query;
    Packer packer; /* For the result. */
    Packer spare;
    ValueSet set;
    Buffer entries;
    Buffer scratch;
} Workspace;

Workspace workspace_create(const Query *query);
void workspace_free(Workspace *workspace);

static inline Entry *workspace_entries(const Workspace *workspace) {
    return (Entry *)workspace->entries.data;
}

static inline size_t workspace_entry_count(const Workspace *workspace) {
    return workspace->entries.size / sizeof(Entry);
}

MUST_CHECK Status workspace_add_entry(Workspace *workspace, Value key, size_t position);
/* Sorts the entries, keeping equal ones in order. NULL is the least key. Uses `scratch`. */
MUST_CHECK Status workspace_sort(Workspace *workspace, Type type, bool is_descending);
