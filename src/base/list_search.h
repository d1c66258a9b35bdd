/* Finds items in a LIST by their hashes, so that a search for each item of a long list does not
 * take quadratic time. A short list is just walked. A long one gets a hash index, which follows it
 * as it grows; an item whose hash changes after a search may be missed by later ones. */
#pragma once
#include "base/arena.h"

#include <stddef.h>
#include <stdint.h>

typedef uint64_t (*ItemHash)(const void *item);

/* The indexes of any number of lists, which last as long as `arena`. Start with that and zeros. */
typedef struct ListIndexes {
    Arena *arena;
    struct ListIndex *newest;
} ListIndexes;

typedef struct ListSearch {
    uint8_t *items;
    size_t count;
    size_t item_bytes;
    uint64_t hash;
    const struct ListIndex *index; /* NULL if the list is walked. */
    size_t step_count;
} ListSearch;

#define LIST_SEARCH(indexes, list, hash_item, wanted_hash)                           \
    list_search_begin(indexes, hash_item,                                            \
                      (ListSearch){.items = (uint8_t *)(list)->items,                \
                                   .count = (list)->count,                           \
                                   .item_bytes = sizeof(__typeof__(*(list)->items)), \
                                   .hash = (wanted_hash)})

/* `item` points at each that has the hash, in their order, and perhaps at others. */
#define SEARCH_EACH(Item, item, search) \
    for (Item *item = list_search_next(search); item != NULL; item = list_search_next(search))

ListSearch list_search_begin(ListIndexes *indexes, ItemHash hash_item, ListSearch search);
/* NULL at the end. */
void *list_search_next(ListSearch *search);
