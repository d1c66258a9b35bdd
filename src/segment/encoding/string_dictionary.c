#include "segment/encoding/string_dictionary.h"

#include "base/buffer.h"
#include "base/hash.h"
#include "base/status.h"
#include "types/string_view.h"
#include "vector/vector.h"

#include <stddef.h>
#include <stdint.h>
#include <string.h>

enum {
    STEP_ROWS = 256, /* Hashed together, so that their cache misses overlap. */
    TRIAL_ROWS = 32768,
    DISTINCT_PERCENT_MAX = 85,
};

typedef struct Slot {
    uint32_t hash;
    uint32_t code_after; /* The code plus one; zero in an empty slot. */
} Slot;

static const StringView EMPTY_STRING;

void string_dictionary_free(StringDictionary *dictionary) {
    buffer_free(&dictionary->entries);
    buffer_free(&dictionary->codes);
    dictionary->entry_count = 0;
}

static ALWAYS_INLINE uint32_t quick_hash(const StringView *string) {
    if (!string_is_inline(string)) {
        return (uint32_t)hash_bytes(string->pointer, string->length);
    }
    unsigned __int128 product = (unsigned __int128)(string->words[0] ^ 0x9e3779b97f4a7c15ULL) *
                                (string->words[1] ^ 0xd6e8feb86659fd93ULL);
    uint64_t folded = (uint64_t)product ^ (uint64_t)(product >> 64);
    return (uint32_t)(folded ^ (folded >> 32));
}

/* Keeps the table under half full. */
MUST_CHECK static Status reserve_slots(Buffer *table, size_t entry_count) {
    size_t old_count = table->size / sizeof(Slot);
    if (entry_count * 2 <= old_count) {
        return OK;
    }
    size_t slot_count = GREATER(old_count * 4, (size_t)STEP_ROWS * 4);
    CLEANUP(buffer_free) Buffer old = buffer_take(table);
    TRY(buffer_fill_zeros(table, slot_count * sizeof(Slot)));
    Slot *slots = (Slot *)table->data;
    for (size_t i = 0; i < old_count; i++) {
        Slot slot = ((const Slot *)old.data)[i];
        if (slot.code_after != 0) {
            size_t position = slot.hash & (slot_count - 1);
            while (slots[position].code_after != 0) {
                position = (position + 1) & (slot_count - 1);
            }
            slots[position] = slot;
        }
    }
    return OK;
}

/* There is room for `count` more entries. */
static void assign_codes(StringDictionary *dictionary, const Buffer *table,
                         const StringView *strings, size_t count, uint32_t *codes) {
    Slot *slots = (Slot *)table->data;
    size_t slot_mask = (table->size / sizeof(Slot)) - 1;
    StringView *entries = (StringView *)dictionary->entries.data;
    uint32_t hashes[STEP_ROWS];
    for (size_t i = 0; i < count; i++) {
        hashes[i] = quick_hash(&strings[i]);
        __builtin_prefetch(&slots[hashes[i] & slot_mask]);
    }
    for (size_t i = 0; i < count; i++) {
        Slot *slot = &slots[hashes[i] & slot_mask];
        while (slot->code_after != 0 &&
               (UNLIKELY(slot->hash != hashes[i]) ||
                !string_equal(&entries[slot->code_after - 1], &strings[i]))) {
            slot = &slots[(size_t)(slot - slots + 1) & slot_mask];
        }
        if (slot->code_after == 0) {
            entries[dictionary->entry_count++] = strings[i];
            *slot = (Slot){hashes[i], (uint32_t)dictionary->entry_count};
        }
        codes[i] = slot->code_after - 1;
    }
}

/* Goes through the rows as they lie in memory, which is much quicker than in key order. */
MUST_CHECK static Status collect(StringDictionary *dictionary, const Vector *vector,
                                 size_t row_count) {
    CLEANUP(buffer_free) Buffer table = {.budget = dictionary->codes.budget};
    StringView covered[STEP_ROWS];
    for (size_t first = 0; first < row_count; first += STEP_ROWS) {
        size_t count = LESSER(row_count - first, STEP_ROWS);
        size_t end = first + count;
        TRY(reserve_slots(&table, dictionary->entry_count + count));
        TRY(buffer_resize(&dictionary->entries,
                          (dictionary->entry_count + count) * sizeof(StringView)));
        const StringView *strings = (const StringView *)vector->values + first;
        if (vector->nulls != NULL) {
            for (size_t i = 0; i < count; i++) {
                covered[i] = vector->nulls[first + i] ? EMPTY_STRING : strings[i];
            }
            strings = covered;
        }
        assign_codes(dictionary, &table, strings, count,
                     (uint32_t *)dictionary->codes.data + first);
        if ((end >= TRIAL_ROWS || end == row_count) &&
            dictionary->entry_count * 100 > end * DISTINCT_PERCENT_MAX) {
            string_dictionary_free(dictionary);
            break;
        }
    }
    return OK;
}

/* Strings that are first used near one another compress well together, and have near codes. */
MUST_CHECK static Status renumber(StringDictionary *dictionary, const uint32_t *order,
                                  size_t row_count) {
    CLEANUP(buffer_free) Buffer map = {.budget = dictionary->codes.budget};
    CLEANUP(buffer_free) Buffer old = buffer_take(&dictionary->entries);
    TRY(buffer_reserve(&map, dictionary->entry_count * sizeof(uint32_t)));
    TRY(buffer_resize(&dictionary->entries, dictionary->entry_count * sizeof(StringView)));
    uint32_t *new_codes = memset(map.data, UINT8_MAX, dictionary->entry_count * sizeof(uint32_t));
    uint32_t *codes = (uint32_t *)dictionary->codes.data;
    StringView *entries = (StringView *)dictionary->entries.data;
    uint32_t next_code = 0;
    for (size_t i = 0; next_code < dictionary->entry_count; i++) {
        uint32_t code = codes[order[i]];
        if (new_codes[code] == UINT32_MAX) {
            entries[next_code] = ((const StringView *)old.data)[code];
            new_codes[code] = next_code++;
        }
    }
    for (size_t row = 0; row < row_count; row++) {
        codes[row] = new_codes[codes[row]];
    }
    return OK;
}

Status string_dictionary_build(StringDictionary *dictionary, const Vector *strings,
                               const uint32_t *order, size_t row_count) {
    TRY(buffer_resize(&dictionary->codes, row_count * sizeof(uint32_t)));
    TRY(collect(dictionary, strings, row_count));
    return order != NULL && dictionary->entry_count > 1 ? renumber(dictionary, order, row_count)
                                                        : OK;
}
