#include "exec/window/leaders.h"

#include "base/arena.h"
#include "base/budget.h"
#include "base/buffer.h"
#include "base/query.h"
#include "base/status.h"
#include "exec/flow/operator.h"
#include "exec/flow/per_slot.h"
#include "exec/flow/scratch.h"
#include "exec/join/shape.h"
#include "exec/rows/row_store.h"
#include "exec/sort/order.h"
#include "expr/expr.h"
#include "plan/plan.h"
#include "types/type.h"
#include "vector/column.h"
#include "vector/vector.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum {
    TABLE_BYTES_MAX = 8 << 20,
    MEMORY_SHARE = 32, /* Of the limit, for all the tables. */
    PREFETCH_ROWS = 16,
    /* Once its table is full, a slot gives up unless it drops one row in so many. */
    WORTHWHILE_ROWS = 4,
};

typedef struct Entry {
    uint64_t hash;
    uint32_t key_row;
    uint32_t count;      /* Zero if the entry is free. */
    uint64_t prefixes[]; /* A heap, with the worst on top. */
} Entry;

typedef struct Leaders {
    Query *query;
    ExprList columns;
    Ordering partition; /* Among the columns. */
    Ordering keys;      /* The same, once they have been put side by side. */
    Layout *layouts;    /* Of those. */
    OrderKey order;
    size_t wanted_count;
    size_t entry_bytes;
    size_t entry_count; /* A power of two. */
    Consumer next;
    PerSlot *slots;
} Leaders;

typedef struct LeaderState {
    Buffer *table;
    RowStore keys; /* Of each entry. */
    Vector *vectors;
    Column *scratch;
    bool has_given_up;
    bool is_full;
    size_t seen_count; /* Since it became full, as is the next. */
    size_t kept_count;
} LeaderState;

MUST_CHECK static Status open_state(void *owner, size_t slot, Arena *arena, void *out) {
    (void)slot;
    const Leaders *leaders = owner;
    Budget *budget = leaders->query->budget;
    LeaderState *state = out;
    state->table = scratch_buffer(arena, budget);
    state->keys = row_store_create(arena, budget, leaders->layouts, leaders->keys.count);
    state->vectors =
        ARENA_ARRAY(arena, Vector, GREATER(leaders->columns.count, leaders->keys.count));
    state->scratch = scratch_columns(arena, budget, NULL, leaders->columns.count);
    return buffer_fill_zeros(state->table, leaders->entry_count * leaders->entry_bytes);
}

static Entry *entry_at(const Leaders *leaders, const LeaderState *state, uint64_t place) {
    return (Entry *)(state->table->data +
                     ((place & (leaders->entry_count - 1)) * leaders->entry_bytes));
}

/* Leaves `*out` NULL if the row's partition is not in the table, and cannot be put there. */
MUST_CHECK static Status find_entry(const Leaders *leaders, LeaderState *state, uint32_t row,
                                    uint64_t hash, Entry **out) {
    Entry *entry = entry_at(leaders, state, hash);
    for (uint64_t place = hash; entry->count != 0 && entry->hash != hash;) {
        entry = entry_at(leaders, state, ++place);
    }
    if (entry->count != 0) {
        bool is_same = ordering_compare(leaders->keys, state->vectors, row, state->keys.vectors,
                                        entry->key_row) == 0;
        *out = is_same ? entry : NULL;
        return OK;
    }
    *out = NULL;
    if (!state->is_full) {
        *entry = (Entry){.hash = hash, .key_row = (uint32_t)state->keys.row_count};
        TRY(row_store_append(&state->keys, state->vectors, &row, 1));
        state->is_full = row_store_batch(&state->keys).row_count >= leaders->entry_count / 2 ||
                         row_store_used_bytes(&state->keys) > state->table->size + BATCH_ROWS;
        *out = entry;
    }
    return OK;
}

/* Returns false if the entry has enough better ones. */
static bool offer(Entry *entry, size_t wanted_count, uint64_t prefix) {
    uint64_t *heap = entry->prefixes;
    size_t place = 0;
    if (entry->count < wanted_count) {
        for (place = entry->count++; place > 0 && heap[(place - 1) / 2] < prefix;
             place = (place - 1) / 2) {
            heap[place] = heap[(place - 1) / 2];
        }
    } else if (prefix > heap[0]) {
        return false;
    } else {
        for (size_t child = 1; child < wanted_count; child = (2 * place) + 1) {
            child += child + 1 < wanted_count && heap[child + 1] > heap[child];
            if (heap[child] <= prefix) {
                break;
            }
            heap[place] = heap[child];
            place = child;
        }
    }
    heap[place] = prefix;
    return true;
}

MUST_CHECK static Status select_leaders(const Leaders *leaders, LeaderState *state,
                                        const Batch *batch, uint32_t *kept, size_t *kept_count) {
    uint64_t hashes[BATCH_ROWS + PREFETCH_ROWS] = {0};
    uint64_t prefixes[BATCH_ROWS];
    for (size_t key = 0; key < leaders->keys.count; key++) {
        state->vectors[key] = batch->columns[leaders->partition.keys[key].position];
    }
    join_hash_keys(state->vectors, leaders->keys.count, batch->row_count, hashes);
    order_prefixes(leaders->order, &batch->columns[leaders->order.position], batch->row_count,
                   prefixes);
    for (uint32_t row = 0; row < batch->row_count; row++) {
        __builtin_prefetch(entry_at(leaders, state, hashes[row + PREFETCH_ROWS]));
        Entry *entry;
        TRY(find_entry(leaders, state, row, hashes[row], &entry));
        kept[*kept_count] = row;
        *kept_count += entry == NULL || offer(entry, leaders->wanted_count, prefixes[row]);
    }
    return OK;
}

MUST_CHECK static Status sift_batch(void *context, size_t slot, const Batch *batch) {
    const Leaders *leaders = context;
    TRY(per_slot_enter(leaders->slots, slot));
    LeaderState *state = leaders->slots->states[slot];
    if (state->has_given_up) {
        return leaders->next.consume(leaders->next.context, slot, batch);
    }
    Selection rows;
    Batch kept = {.columns = state->vectors, .column_count = batch->column_count};
    TRY(select_leaders(leaders, state, batch, rows, &kept.row_count));
    if (state->is_full) {
        state->seen_count += batch->row_count;
        state->kept_count += kept.row_count;
        state->has_given_up =
            state->seen_count > leaders->entry_count * leaders->wanted_count &&
            (state->seen_count - state->kept_count) * WORTHWHILE_ROWS < state->seen_count;
    }
    for (size_t index = 0; index < batch->column_count; index++) {
        TRY(vector_gather(&batch->columns[index], rows, kept.row_count, &state->scratch[index],
                          &state->vectors[index]));
    }
    return kept.row_count == 0 ? OK : leaders->next.consume(leaders->next.context, slot, &kept);
}

Consumer leaders_consumer(Operator *op, ExprList columns, Ordering ordering,
                          size_t partition_key_count, size_t wanted_count, Consumer next) {
    size_t most_bytes =
        LESSER(budget_limit(op->query->budget) / MEMORY_SHARE / op->execution->slot_count,
               TABLE_BYTES_MAX);
    double row_count = operator_child(op, 0)->estimated_rows;
    Leaders *leaders = ARENA_NEW(op->arena, Leaders);
    OrderKey *keys = ARENA_ARRAY(op->arena, OrderKey, partition_key_count);
    *leaders = (Leaders){.query = op->query,
                         .columns = columns,
                         .partition = {ordering.keys, partition_key_count},
                         .keys = {keys, partition_key_count},
                         .layouts = ARENA_ARRAY(op->arena, Layout, partition_key_count),
                         .order = ordering.keys[partition_key_count],
                         .wanted_count = wanted_count,
                         .entry_bytes = sizeof(Entry) + (wanted_count * sizeof(uint64_t)),
                         .entry_count = 2,
                         .next = next,
                         .slots = per_slot_create(op, sizeof(LeaderState), open_state, leaders)};
    while (partition_key_count > 0 &&
           2 * leaders->entry_count * leaders->entry_bytes <= most_bytes &&
           (double)(leaders->entry_count * wanted_count) < GREATER(row_count, BATCH_ROWS)) {
        leaders->entry_count *= 2;
    }
    for (size_t key = 0; key < partition_key_count; key++) {
        keys[key].position = key;
        leaders->layouts[key] = type_layout(columns.items[ordering.keys[key].position]->type);
    }
    return (Consumer){.consume = sift_batch, .context = leaders};
}
