#include "exec/aggregate/front.h"

#include "base/arena.h"
#include "base/buffer.h"
#include "base/status.h"
#include "exec/aggregate/group_table.h"
#include "exec/aggregate/key_layout.h"
#include "exec/flow/hints.h"
#include "exec/flow/operator.h"
#include "exec/sort/order.h"
#include "plan/plan.h"
#include "vector/column.h"
#include "vector/vector.h"

#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum {
    WANTED_GROUPS_MAX = 4096,
    /* With fewer groups than this, all of them are cheap. */
    EXPECTED_GROUPS_MIN = 1024,
};

struct Front {
    const KeyLayout *layout;
    size_t wanted_count;
    bool is_ordered;
    SortKey column;
    OrderKey key;
    _Atomic uint64_t bound;
};

Front *front_create(Operator *op, const KeyLayout *layout) {
    const Hints *hints = &op->hints;
    const AggregatePlan *plan = &op->node->aggregate;
    if (hints->first_rows == 0 || hints->first_rows > WANTED_GROUPS_MAX ||
        op->node->estimated_rows < EXPECTED_GROUPS_MIN) {
        return NULL;
    }
    SortKey column = hints->bound.key;
    size_t position = 0;
    while (hints->bound.prefix != NULL && position < plan->keys.count &&
           plan->keys.items[position].id != column.column) {
        position++;
    }
    if (position == plan->keys.count) {
        return NULL;
    }
    Front *front = ARENA_NEW(op->arena, Front);
    *front = (Front){.layout = layout,
                     .wanted_count = hints->first_rows,
                     .is_ordered = hints->bound.prefix != NULL,
                     .column = column,
                     .key = {position, column.is_descending, column.nulls_first},
                     .bound = UINT64_MAX};
    return front;
}

OrderBound front_bound(const Front *front) {
    return (OrderBound){.key = front->column, .prefix = front->is_ordered ? &front->bound : NULL};
}

Status front_select_inputs(const Front *front, const Vector *keys, KeyRows words, Column *scratch,
                           uint32_t *rows, size_t *count) {
    uint64_t ranks[BATCH_ROWS];
    if (front->is_ordered) {
        order_prefixes(front->key, &keys[front->key.position], words.count, ranks);
    } else {
        TRY(keys_encode(front->layout, keys, scratch, words, ranks));
    }
    *count = order_select_within(ranks, words.count, atomic_load(&front->bound), rows);
    return OK;
}

MUST_CHECK static Status rank_groups(const Front *front, KeyRows groups, Column *scratch,
                                     uint64_t *ranks) {
    if (!front->is_ordered) {
        keys_hash(front->layout, groups, ranks);
        return OK;
    }
    const KeyField *field = &front->layout->fields[front->key.position];
    scratch->layout = field->layout;
    TRY(keys_decode(field, groups, scratch));
    Vector key = column_vector(scratch);
    order_prefixes(front->key, &key, groups.count, ranks);
    return OK;
}

Status front_select_groups(const Front *front, KeyRows groups, Column *scratch, uint32_t *rows,
                           size_t *count) {
    uint64_t ranks[BATCH_ROWS];
    TRY(rank_groups(front, groups, scratch, ranks));
    *count = order_select_within(ranks, groups.count, atomic_load(&front->bound), rows);
    return OK;
}

Status front_tighten(Front *front, const GroupTable *table, Column *scratch, size_t *last_count) {
    *last_count = LESSER(*last_count, table->count);
    if (table->count < (*last_count * 3 / 2) + front->wanted_count) {
        return OK;
    }
    *last_count = table->count;
    /* The newest groups are those that passed the tightest bound, and a few keep this cheap. */
    size_t count = LESSER(table->count, (4 * front->wanted_count) + BATCH_ROWS);
    CLEANUP(buffer_free) Buffer memory = {.budget = table->rows.budget};
    TRY(buffer_resize(&memory, count * sizeof(uint64_t)));
    uint64_t *ranks = (uint64_t *)memory.data;
    for (size_t done = 0; done < count; done += BATCH_ROWS) {
        KeyRows groups = group_table_rows(table, table->count - count + done);
        TRY(rank_groups(front, groups, scratch, ranks + done));
    }
    order_lower_bound(&front->bound, order_nth_prefix(ranks, count, front->wanted_count - 1));
    return OK;
}
