/* The index for any keys: open addressing, filled by all slots at once. A batch is looked up by
 * hash alone, and its keys are then compared column by column. */
#include "base/arena.h"
#include "base/buffer.h"
#include "base/int128.h"
#include "base/query.h"
#include "base/status.h"
#include "exec/flow/operator.h"
#include "exec/flow/scratch.h"
#include "exec/join/join_index.h"
#include "exec/join/join_table.h"
#include "exec/join/shape.h"
#include "exec/sort/order.h"
#include "kernel/select.h"
#include "types/string_view.h"
#include "types/type.h"
#include "vector/vector.h"

#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

enum {
    /* A collision costs a mispredicted branch, so slots are plentiful while they are cheap. */
    SPARSE_SLOTS_MAX = 1 << 15,
    PREFETCH_ROWS = 16,
    TASK_ROWS = 8 * BATCH_ROWS,
    TASK_SLOTS = 1 << 18,
};

static size_t home_slot(const JoinTable *table, uint64_t hash) {
    return (size_t)(((UInt128)hash * table->slot_count) >> 64);
}

static size_t next_slot(const JoinTable *table, size_t slot) {
    return slot + 1 < table->slot_count ? slot + 1 : 0;
}

static bool has_tag(uint64_t entry, uint64_t hash) {
    return entry >> 32 == (uint32_t)hash;
}

/* Lists the rows that have no NULL in a key for which NULL matches nothing. */
static size_t select_matchable(const JoinTable *table, const Vector *keys, size_t row_count,
                               uint32_t *rows) {
    uint8_t can_match[BATCH_ROWS + READ_PADDING];
    memset(can_match, true, row_count);
    for (size_t index = 0; index < table->key_count; index++) {
        const uint8_t *nulls = table->nulls_match[index] ? NULL : keys[index].nulls;
        if (nulls != NULL && keys[index].form == VECTOR_CONSTANT) {
            row_count = nulls[0] ? 0 : row_count;
        } else if (nulls != NULL) {
            for (size_t row = 0; row < row_count; row++) {
                can_match[row] &= (uint8_t)~nulls[row];
            }
        }
    }
    return select_kernels()->from_bytes(can_match, NULL, row_count, rows);
}

#define MARK_UNEQUAL(Element)                                              \
    for (size_t index = 0; index < count; index++) {                       \
        differs[index] |= ((const Element *)probe->values)[rows[index]] != \
                          ((const Element *)build->values)[heads[index]];  \
    }

static bool values_differ(const Vector *probe, size_t row, const Vector *build, size_t head) {
    bool is_null = vector_is_null(probe, row);
    if (is_null || vector_is_null(build, head)) {
        return is_null != vector_is_null(build, head);
    }
    if (probe->layout == LAYOUT_STRING) {
        return !string_equal(vector_string(probe, row), vector_string(build, head));
    }
    return vector_compare(probe, row, build, head) != 0;
}

static void mark_unequal(const Vector *probe, const Vector *build, bool nulls_match,
                         const uint32_t *rows, const uint32_t *heads, size_t count,
                         uint8_t *differs) {
    bool is_plain = probe->form == VECTOR_FLAT &&
                    (!nulls_match || (probe->nulls == NULL && build->nulls == NULL));
    if (is_plain && probe->layout == LAYOUT_I32) {
        MARK_UNEQUAL(int32_t)
    } else if (is_plain && probe->layout == LAYOUT_I64) {
        MARK_UNEQUAL(int64_t)
    } else {
        for (size_t index = 0; index < count; index++) {
            differs[index] |= values_differ(probe, rows[index], build, heads[index]);
        }
    }
}

static bool keys_differ(const JoinTable *table, const Vector *keys, size_t row, size_t head) {
    for (size_t index = 0; index < table->key_count; index++) {
        if (values_differ(&keys[index], row, &table->keys[index], head)) {
            return true;
        }
    }
    return false;
}

typedef struct Insertion {
    JoinTable *table;
    uint32_t *next;
    Vector *keys; /* For each slot, the keys of the batch in hand. */
    atomic_bool has_duplicates;
} Insertion;

/* Returns whether the key was there already. */
static bool insert_row(const Insertion *insertion, uint32_t row, uint64_t hash) {
    const JoinTable *table = insertion->table;
    size_t slot = home_slot(table, hash);
    for (;;) {
        uint64_t entry = __atomic_load_n(&table->slots[slot], __ATOMIC_RELAXED);
        uint32_t head = (uint32_t)entry - 1;
        if (entry != 0 && (!has_tag(entry, hash) || keys_differ(table, table->keys, row, head))) {
            slot = next_slot(table, slot);
            continue;
        }
        insertion->next[row] = head;
        if (__atomic_compare_exchange_n(&table->slots[slot], &entry, (hash << 32) | (row + 1),
                                        false, __ATOMIC_RELAXED, __ATOMIC_RELAXED)) {
            return head != NO_ROW;
        }
    }
}

MUST_CHECK static Status insert_rows(void *context, size_t slot, size_t task) {
    Insertion *insertion = context;
    const JoinTable *table = insertion->table;
    size_t key_count = table->key_count;
    Vector *keys = insertion->keys + (slot * key_count);
    size_t end = LESSER((task + 1) * TASK_ROWS, table->rows.row_count);
    bool has_duplicates = false;
    for (size_t first = task * TASK_ROWS; first < end; first += BATCH_ROWS) {
        size_t row_count = LESSER(end - first, BATCH_ROWS);
        for (size_t index = 0; index < key_count; index++) {
            keys[index] = vector_from(&table->keys[index], first);
        }
        uint64_t hashes[BATCH_ROWS];
        join_hash_keys(keys, key_count, row_count, hashes);
        Selection rows;
        size_t count = select_matchable(table, keys, row_count, rows);
        for (size_t index = 0; index < count; index++) {
            uint64_t coming = hashes[rows[LESSER(index + PREFETCH_ROWS, count - 1)]];
            __builtin_prefetch(&table->slots[home_slot(table, coming)], 1);
            has_duplicates |=
                insert_row(insertion, (uint32_t)first + rows[index], hashes[rows[index]]);
        }
    }
    if (has_duplicates) {
        atomic_store(&insertion->has_duplicates, true);
    }
    return OK;
}

/* In tasks, as the first touch of a large table takes too long to go without being cancelled. */
MUST_CHECK static Status clear_slots(void *context, size_t slot, size_t task) {
    (void)slot;
    JoinTable *table = context;
    size_t count = LESSER(table->slot_count - (task * TASK_SLOTS), TASK_SLOTS);
    memset(table->slots + (task * TASK_SLOTS), 0, count * sizeof(uint64_t));
    return OK;
}

Status hash_index_build(Operator *op, JoinTable *table) {
    size_t row_count = table->rows.row_count;
    table->slot_count = GREATER(row_count * 5 / 2, LESSER(8 * row_count, SPARSE_SLOTS_MAX));
    Buffer *slots = scratch_buffer(op->arena, op->query->budget);
    TRY(buffer_resize(slots, table->slot_count * sizeof(uint64_t)));
    table->slots = (uint64_t *)slots->data;
    TRY(operator_run_tasks(op, NULL, (table->slot_count / TASK_SLOTS) + 1, clear_slots, table));
    size_t vector_count = op->execution->slot_count * table->key_count;
    Insertion insertion = {.table = table, .keys = ARENA_ARRAY(op->arena, Vector, vector_count)};
    TRY(join_allocate_rows(op, row_count, &insertion.next));
    size_t task_count = (row_count + TASK_ROWS - 1) / TASK_ROWS;
    TRY(operator_run_tasks(op, NULL, task_count, insert_rows, &insertion));
    table->next = insertion.has_duplicates ? insertion.next : NULL;
    return OK;
}

/* Keeps the rows for which some entry has their tag, and gives the head of the first such. Each
 * round looks at one slot for every row that is left. It has no branch to guess, so its cache
 * misses overlap. */
static size_t find_candidates(const JoinTable *table, const uint64_t *hashes, size_t count,
                              uint32_t *rows, uint32_t *heads) {
    const uint64_t *slots = table->slots;
    size_t slot_count = table->slot_count;
    uint32_t left[BATCH_ROWS];
    size_t places[BATCH_ROWS];
    for (size_t index = 0; index < count; index++) {
        left[index] = (uint32_t)index;
        places[index] = home_slot(table, hashes[rows[index]]);
        __builtin_prefetch(&slots[places[index]]);
    }
    for (size_t left_count = count, round_count = count; left_count > 0; round_count = left_count) {
        left_count = 0;
        for (size_t turn = 0; turn < round_count; turn++) {
            uint32_t index = left[turn];
            size_t slot = places[turn];
            uint64_t entry = slots[slot];
            heads[index] = (uint32_t)entry - 1;
            left[left_count] = index;
            places[left_count] = slot + 1 < slot_count ? slot + 1 : 0;
            left_count += (entry != 0) & !has_tag(entry, hashes[rows[index]]);
        }
    }
    size_t found_count = 0;
    for (size_t index = 0; index < count; index++) {
        uint32_t head = heads[index];
        rows[found_count] = rows[index];
        heads[found_count] = head;
        found_count += head != NO_ROW;
    }
    return found_count;
}

/* For the rare row whose tag led to another key. */
static uint32_t find_exactly(const JoinTable *table, const Vector *keys, size_t row,
                             uint64_t hash) {
    for (size_t slot = home_slot(table, hash);; slot = next_slot(table, slot)) {
        uint64_t entry = table->slots[slot];
        uint32_t head = (uint32_t)entry - 1;
        if (entry == 0 || (has_tag(entry, hash) && !keys_differ(table, keys, row, head))) {
            return head;
        }
    }
}

size_t hash_index_find(const JoinTable *table, const Batch *probe, uint32_t *rows,
                       uint32_t *heads) {
    uint64_t hashes[BATCH_ROWS];
    join_hash_keys(probe->columns, table->key_count, probe->row_count, hashes);
    size_t count = select_matchable(table, probe->columns, probe->row_count, rows);
    count = find_candidates(table, hashes, count, rows, heads);
    uint8_t differs[BATCH_ROWS];
    memset(differs, false, count);
    for (size_t index = 0; index < table->key_count; index++) {
        mark_unequal(&probe->columns[index], &table->keys[index], table->nulls_match[index], rows,
                     heads, count, differs);
    }
    if (memchr(differs, true, count) == NULL) {
        return count;
    }
    size_t found_count = 0;
    for (size_t index = 0; index < count; index++) {
        uint32_t row = rows[index];
        rows[found_count] = row;
        heads[found_count] =
            differs[index] ? find_exactly(table, probe->columns, row, hashes[row]) : heads[index];
        found_count += heads[found_count] != NO_ROW;
    }
    return found_count;
}
