#include "base/sorted_list.h"

#include "base/bytes.h"
#include "base/memory.h"
#include "base/status.h"

#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

size_t sorted_list_rank(const SortedList *list, const void *key, KeyOrder *order) {
    size_t first = 0;
    size_t end = list->count;
    while (first < end) {
        size_t middle = (first + end) / 2;
        if (order(key, list->items[middle]) > 0) {
            first = middle + 1;
        } else {
            end = middle;
        }
    }
    return first;
}

void *sorted_list_find(const SortedList *list, const void *key, KeyOrder *order) {
    size_t rank = sorted_list_rank(list, key, order);
    return rank < list->count && order(key, list->items[rank]) == 0 ? list->items[rank] : NULL;
}

void sorted_list_insert(SortedList *list, const void *key, KeyOrder *order, void *item) {
    size_t rank = sorted_list_rank(list, key, order);
    ASSERT(rank == list->count || order(key, list->items[rank]) != 0);
    if (list->count == list->capacity) {
        list->capacity = (list->capacity * 2) + 8;
        void **items = heap_allocate(list->capacity * sizeof *items);
        for (size_t index = 0; index < list->count; index++) {
            items[index] = list->items[index];
        }
        free(list->items);
        list->items = items;
    }
    memmove(list->items + rank + 1, list->items + rank, (list->count++ - rank) * sizeof(void *));
    list->items[rank] = item;
}

void sorted_list_remove(SortedList *list, const void *key, KeyOrder *order) {
    size_t rank = sorted_list_rank(list, key, order);
    ASSERT(rank < list->count && order(key, list->items[rank]) == 0);
    memmove(list->items + rank, list->items + rank + 1, (--list->count - rank) * sizeof(void *));
}

void sorted_list_free(SortedList *list) {
    free(list->items);
    *list = (SortedList){0};
}

int order_by_address(const void *key, const void *item) {
    return ((uintptr_t)key > (uintptr_t)item) - ((uintptr_t)key < (uintptr_t)item);
}

int order_by_leading_number(const void *key, const void *item) {
    return (load_u64(key) > load_u64(item)) - (load_u64(key) < load_u64(item));
}

static int compare_texts(const void *left, const void *right) {
    return strcmp(*(const char *const *)left, *(const char *const *)right);
}

size_t sort_distinct_texts(const char **texts, size_t count) {
    if (count < 2) {
        return count;
    }
    qsort((void *)texts, count, sizeof *texts, compare_texts);
    size_t kept_count = 1;
    for (size_t index = 1; index < count; index++) {
        if (strcmp(texts[kept_count - 1], texts[index]) != 0) {
            texts[kept_count++] = texts[index];
        }
    }
    return kept_count;
}
