#include "function/workspace.h"

#include "base/budget.h"
#include "base/buffer.h"
#include "base/bytes.h"
#include "base/query.h"
#include "base/status.h"
#include "types/packed/items.h"
#include "types/packed/order.h"
#include "types/packed/value_set.h"
#include "types/real_order.h"
#include "types/type.h"
#include "types/value.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

Workspace workspace_create(const Query *query) {
    Budget *budget = query->budget;
    return (Workspace){.query = query,
                       .packer = packer_create(budget),
                       .spare = packer_create(budget),
                       .set = value_set_create(budget),
                       .entries.budget = budget,
                       .scratch.budget = budget};
}

void workspace_free(Workspace *workspace) {
    packer_free(&workspace->packer);
    packer_free(&workspace->spare);
    value_set_free(&workspace->set);
    buffer_free(&workspace->entries);
    buffer_free(&workspace->scratch);
}

Status workspace_add_entry(Workspace *workspace, Value key, size_t position) {
    return buffer_append(&workspace->entries, &(Entry){.key = key, .position = position},
                         sizeof(Entry));
}

static uint64_t prefix_of(Type type, Layout layout, const Value *key) {
    if (key->is_null || type_is_nested(type)) {
        return 0;
    }
    if (layout_is_float(layout)) {
        return real_to_ordered(key->real);
    }
    if (layout_is_integer(layout)) {
        return (uint64_t)GREATER(LESSER(key->integer, INT64_MAX), INT64_MIN) ^ SIGN_BIT;
    }
    uint64_t prefix = 0;
    for (size_t index = 0; index < sizeof prefix; index++) {
        prefix = (prefix << 8) | (index < key->text.length ? key->text.data[index] : 0);
    }
    return prefix;
}

static int order_entries(Type type, const Entry *left, const Entry *right) {
    if (left->prefix != right->prefix) {
        return left->prefix < right->prefix ? -1 : 1;
    }
    return value_order(type, &left->key, &right->key);
}

/* Merges the sorted stretches before and after `middle`. */
static void merge(Type type, int direction, const Entry *entries, size_t middle, size_t count,
                  Entry *out) {
    size_t left = 0;
    size_t right = middle;
    for (size_t index = 0; index < count; index++) {
        bool takes_left = right == count ||
                          (left < middle &&
                           order_entries(type, &entries[left], &entries[right]) * direction <= 0);
        out[index] = entries[takes_left ? left++ : right++];
    }
}

Status workspace_sort(Workspace *workspace, Type type, bool is_descending) {
    size_t count = workspace_entry_count(workspace);
    TRY(buffer_resize(&workspace->scratch, workspace->entries.size));
    Layout layout = type_layout(type);
    for (size_t index = 0; index < count; index++) {
        Entry *entry = &workspace_entries(workspace)[index];
        entry->prefix = prefix_of(type, layout, &entry->key);
    }
    for (size_t width = 1; width < count; width *= 2) {
        TRY(query_check_cancelled(workspace->query));
        for (size_t first = 0; first < count; first += 2 * width) {
            merge(type, is_descending ? -1 : 1, workspace_entries(workspace) + first,
                  LESSER(width, count - first), LESSER(2 * width, count - first),
                  (Entry *)workspace->scratch.data + first);
        }
        Buffer sorted = workspace->scratch;
        workspace->scratch = workspace->entries;
        workspace->entries = sorted;
    }
    return OK;
}
