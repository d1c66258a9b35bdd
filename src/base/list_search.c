#include "base/list_search.h"

#include "base/arena.h"

#include <stddef.h>
#include <stdint.h>

enum {
    WALKED_ITEMS_MAX = 24
};

typedef struct Slot {
    uint32_t tag;    /* The top of the hash. */
    uint32_t number; /* The item's position plus one, or zero. */
} Slot;

/* Linear probing keeps items of one hash in the order in which they came. */
typedef struct ListIndex {
    const uint8_t *items;
    ItemHash hash_item;
    size_t count;
    size_t slot_count; /* A power of two. */
    Slot *slots;
    struct ListIndex *older;
} ListIndex;

static ListIndex *find_index(ListIndexes *indexes, const uint8_t *items, ItemHash hash_item) {
    for (ListIndex *index = indexes->newest; index != NULL; index = index->older) {
        if (index->items == items && index->hash_item == hash_item) {
            return index;
        }
    }
    ListIndex *index = ARENA_NEW(indexes->arena, ListIndex);
    *index = (ListIndex){.items = items, .hash_item = hash_item, .older = indexes->newest};
    indexes->newest = index;
    return index;
}

ListSearch list_search_begin(ListIndexes *indexes, ItemHash hash_item, ListSearch search) {
    if (search.count <= WALKED_ITEMS_MAX) {
        return search;
    }
    ListIndex *index = find_index(indexes, search.items, hash_item);
    if (search.count * 2 > index->slot_count) {
        index->count = 0;
        index->slot_count = (size_t)4 << (63 - __builtin_clzll(search.count));
        index->slots = ARENA_ARRAY(indexes->arena, Slot, index->slot_count);
    }
    for (size_t mask = index->slot_count - 1; index->count < search.count; index->count++) {
        uint64_t hash = hash_item(search.items + (index->count * search.item_bytes));
        size_t place = hash & mask;
        while (index->slots[place].number != 0) {
            place = (place + 1) & mask;
        }
        index->slots[place] = (Slot){(uint32_t)(hash >> 32), (uint32_t)index->count + 1};
    }
    search.index = index;
    return search;
}

void *list_search_next(ListSearch *search) {
    const ListIndex *index = search->index;
    if (index == NULL) {
        return search->step_count < search->count
                   ? search->items + (search->step_count++ * search->item_bytes)
                   : NULL;
    }
    for (;;) {
        Slot slot = index->slots[(search->hash + search->step_count++) & (index->slot_count - 1)];
        if (slot.number == 0) {
            return NULL;
        }
        /* A longer copy of the list may have been indexed. */
        if (slot.tag == search->hash >> 32 && slot.number <= search->count) {
            return search->items + ((slot.number - 1) * search->item_bytes);
        }
    }
}
