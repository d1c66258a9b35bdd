#include "exec/aggregate/group_table.h"

#include "base/arena.h"
#include "base/budget.h"
#include "base/buffer.h"
#include "base/status.h"
#include "exec/aggregate/group_row.h"
#include "exec/aggregate/key_layout.h"
#include "kernel/words.h"
#include "types/string_view.h"
#include "vector/string_heap.h"
#include "vector/vector.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

enum {
    SLOTS_MIN = 16,
    GROUPS_MAX = 1 << 29,
    /* A collision costs a mispredicted branch, so slots are plentiful while they are cheap. */
    SPARSE_SLOTS_MAX = 1 << 17,
};

void group_table_free(GroupTable *table) {
    buffer_free(&table->rows);
    buffer_free(&table->slots);
    string_heap_free(&table->heap);
    table->count = 0;
}

static void release(void *object) {
    group_table_free(object);
}

GroupTable *group_table_create(Arena *arena, Budget *budget, const GroupRow *shape) {
    GroupTable *table = ARENA_NEW(arena, GroupTable);
    *table = (GroupTable){
        .shape = shape, .rows.budget = budget, .slots.budget = budget, .heap.budget = budget};
    arena_defer(arena, release, table);
    return table;
}

static size_t slots_bytes_for(size_t group_count) {
    size_t wanted = GREATER(2 * group_count, LESSER(8 * group_count, SPARSE_SLOTS_MAX));
    size_t count = SLOTS_MIN;
    while (count < wanted) {
        count *= 2;
    }
    return count * sizeof(uint32_t);
}

Status group_table_reset(GroupTable *table, size_t expected_count) {
    table->count = 0;
    table->rows.size = 0;
    string_heap_clear(&table->heap);
    return buffer_fill_zeros(&table->slots, slots_bytes_for(expected_count));
}

KeyRows group_table_rows(const GroupTable *table, size_t first) {
    size_t stride = table->shape->word_count;
    return (KeyRows){.words = (uint64_t *)table->rows.data + (first * stride),
                     .stride = stride,
                     .count = LESSER(table->count - first, BATCH_ROWS)};
}

size_t group_table_used_bytes(const GroupTable *table) {
    return table->rows.size + (2 * table->count * sizeof(uint32_t));
}

static uint32_t slot_mask(const GroupTable *table) {
    return (uint32_t)(table->slots.size / sizeof(uint32_t)) - 1;
}

/* The lowest bits of a hash pick the slot and the highest the partition, so these lie between. */
static uint32_t tag_of(uint64_t hash, uint32_t mask) {
    return (uint32_t)(hash >> 24) & ~mask;
}

MUST_CHECK static Status rehash(GroupTable *table, size_t group_count) {
    if (group_count > GROUPS_MAX) {
        return fail(ER_OUT_OF_RESOURCES, "An aggregation has too many groups in one partition");
    }
    TRY(buffer_fill_zeros(&table->slots, slots_bytes_for(group_count)));
    uint32_t *slots = (uint32_t *)table->slots.data;
    uint32_t mask = slot_mask(table);
    for (size_t first = 0; first < table->count; first += BATCH_ROWS) {
        uint64_t hashes[BATCH_ROWS];
        KeyRows rows = group_table_rows(table, first);
        keys_hash(&table->shape->keys, rows, hashes);
        for (size_t row = 0; row < rows.count; row++) {
            uint32_t slot = (uint32_t)hashes[row] & mask;
            while (slots[slot] != 0) {
                slot = (slot + 1) & mask;
            }
            slots[slot] = tag_of(hashes[row], mask) | (uint32_t)(first + row + 1);
        }
    }
    return OK;
}

/* Compares the first `plain_words` as they are, and the rest of `word_count` as strings. */
static ALWAYS_INLINE bool keys_equal(const uint64_t *left, const uint64_t *right,
                                     size_t plain_words, size_t word_count) {
    uint64_t difference = 0;
    for (size_t word = 0; word < plain_words; word++) {
        difference |= left[word] ^ right[word];
    }
    for (size_t word = plain_words; word < word_count && difference == 0; word += 2) {
        difference =
            !string_equal((const StringView *)(left + word), (const StringView *)(right + word));
    }
    return difference == 0;
}

/* What a batch of lookups needs. Only the plain words of the keys are compared. */
typedef struct Lookup {
    GroupTable *table;
    KeyRows keys;
    const uint64_t *hashes;
    uint32_t *numbers;
} Lookup;

/* Settles the keys that lie in their first slot, and lists the others. It has no branch to guess,
 * so its cache misses overlap. */
static ALWAYS_INLINE size_t find_at_home(Lookup lookup, size_t plain_words,
                                         uint32_t *restrict others) {
    const uint32_t *slots = (const uint32_t *)lookup.table->slots.data;
    const uint64_t *rows = (const uint64_t *)lookup.table->rows.data;
    uint32_t mask = slot_mask(lookup.table);
    size_t stride = lookup.table->shape->word_count;
    size_t other_count = 0;
    for (size_t index = 0; index < lookup.keys.count; index++) {
        uint64_t hash = lookup.hashes[index];
        uint32_t number = (slots[hash & mask] ^ tag_of(hash, mask)) - 1;
        bool has_tag = number < mask;
        number &= -(uint32_t)has_tag;
        const uint64_t *key = lookup.keys.words + (index * lookup.keys.stride);
        lookup.numbers[index] = number;
        others[other_count] = (uint32_t)index;
        other_count +=
            !(has_tag & keys_equal(rows + (number * stride), key, plain_words, plain_words));
    }
    return other_count;
}

/* Finds or adds the listed keys, comparing their first `compared_words`. */
static ALWAYS_INLINE void find_anywhere(Lookup lookup, const uint32_t *list, size_t list_count,
                                        size_t plain_words, size_t compared_words,
                                        size_t word_count) {
    uint32_t *slots = (uint32_t *)lookup.table->slots.data;
    uint64_t *rows = (uint64_t *)lookup.table->rows.data;
    uint32_t mask = slot_mask(lookup.table);
    size_t stride = lookup.table->shape->word_count;
    uint32_t count = (uint32_t)lookup.table->count;
    for (size_t place = 0; place < list_count; place++) {
        size_t index = list[place];
        const uint64_t *key = lookup.keys.words + (index * lookup.keys.stride);
        uint32_t tag = tag_of(lookup.hashes[index], mask);
        for (uint32_t slot = (uint32_t)lookup.hashes[index] & mask;; slot = (slot + 1) & mask) {
            uint32_t number = (slots[slot] ^ tag) - 1;
            if (slots[slot] == 0) {
                memcpy(rows + (count * stride), key, word_count * sizeof *key);
                lookup.numbers[index] = count++;
                slots[slot] = tag | count;
                break;
            }
            if (number < mask &&
                keys_equal(rows + (number * stride), key, plain_words, compared_words)) {
                lookup.numbers[index] = number;
                break;
            }
        }
    }
    lookup.table->count = count;
}

static ALWAYS_INLINE void find_keys(Lookup lookup, size_t plain_words, size_t word_count) {
    uint32_t others[BATCH_ROWS];
    size_t count = find_at_home(lookup, plain_words, others);
    find_anywhere(lookup, others, count, plain_words, plain_words, word_count);
}

/* Gives the common shapes of key a loop of their own. */
static void find_by_shape(Lookup lookup) {
    const KeyLayout *layout = &lookup.table->shape->keys;
    if (layout->word_count == 1) {
        find_keys(lookup, 1, 1);
    } else if (layout->word_count == 2) {
        find_keys(lookup, 2, 2);
    } else if (layout->word_count == 3 && layout->string_count == 1) {
        find_keys(lookup, 1, 3);
    } else if (layout->word_count == 4 && layout->string_count == 1) {
        find_keys(lookup, 2, 4);
    } else {
        find_keys(lookup, layout->plain_words, layout->word_count);
    }
}

static const StringView *stored_string(Lookup lookup, size_t index, size_t word) {
    size_t stride = lookup.table->shape->word_count;
    return (const StringView *)((const uint64_t *)lookup.table->rows.data +
                                (lookup.numbers[index] * stride) + word);
}

static const StringView *sought_string(Lookup lookup, size_t index, size_t word) {
    return (const StringView *)(lookup.keys.words + (index * lookup.keys.stride) + word);
}

/* Keys were matched on their hash, so the strings at `word` are all but sure to be equal. Checking
 * them afterwards lets their bytes be fetched ahead. */
static void verify_strings(Lookup lookup, size_t word) {
    const KeyLayout *layout = &lookup.table->shape->keys;
    uint32_t unsure[BATCH_ROWS];
    size_t count = 0;
    for (size_t index = 0; index < lookup.keys.count; index++) {
        unsure[count] = (uint32_t)index;
        count += !keys_equal(stored_string(lookup, index, word)->words,
                             sought_string(lookup, index, word)->words, 2, 2);
    }
    for (size_t place = 0; place < count; place++) {
        size_t coming = unsure[LESSER(place + STRING_PREFETCH_ROWS, count - 1)];
        string_prefetch(stored_string(lookup, coming, word));
        string_prefetch(sought_string(lookup, coming, word));
        if (UNLIKELY(!string_equal(stored_string(lookup, unsure[place], word),
                                   sought_string(lookup, unsure[place], word)))) {
            find_anywhere(lookup, &unsure[place], 1, layout->plain_words, layout->word_count,
                          layout->word_count);
        }
    }
}

MUST_CHECK static Status complete_rows(GroupTable *table, KeyRows added) {
    const KeyLayout *keys = &table->shape->keys;
    for (size_t word = keys->word_count; word < added.stride; word++) {
        for (size_t row = 0; row < added.count; row++) {
            added.words[(row * added.stride) + word] = 0;
        }
    }
    for (size_t word = keys->plain_words; word < keys->word_count && !table->borrows_strings;
         word += 2) {
        TRY(string_heap_keep_all(&table->heap, (StringView *)(added.words + word),
                                 added.stride * sizeof(uint64_t), added.count));
    }
    return OK;
}

Status group_table_find(GroupTable *table, KeyRows keys, const uint64_t *hashes,
                        uint32_t *numbers) {
    size_t old_count = table->count;
    size_t most_count = old_count + keys.count;
    size_t row_bytes = table->shape->word_count * sizeof(uint64_t);
    TRY(buffer_reserve(&table->rows, most_count * row_bytes));
    if (slots_bytes_for(most_count) > table->slots.size) {
        TRY(rehash(table, most_count));
    }
    Lookup lookup = {.table = table, .keys = keys, .hashes = hashes, .numbers = numbers};
    find_by_shape(lookup);
    const KeyLayout *layout = &table->shape->keys;
    for (size_t word = layout->plain_words; word < layout->word_count; word += 2) {
        verify_strings(lookup, word);
    }
    table->rows.size = table->count * row_bytes;
    return complete_rows(table, group_table_rows(table, old_count));
}

void group_table_address(const GroupTable *table, const uint32_t *numbers, size_t count,
                         uint8_t **out) {
    word_kernels()->address(table->rows.data, table->shape->word_count * sizeof(uint64_t), numbers,
                            count, out);
}

Status group_table_merge(GroupTable *table, KeyRows rows) {
    uint64_t hashes[BATCH_ROWS];
    uint32_t numbers[BATCH_ROWS];
    keys_hash(&table->shape->keys, rows, hashes);
    TRY(group_table_find(table, rows, hashes, numbers));
    if (table->shape->states.count == 0) {
        return OK;
    }
    uint8_t *groups[BATCH_ROWS];
    group_table_address(table, numbers, rows.count, groups);
    return group_row_combine(table->shape, rows, groups,
                             table->borrows_strings ? NULL : &table->heap);
}
