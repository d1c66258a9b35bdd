/* Pointers kept in the order of their keys, which are distinct. All zeros is an empty list. Adding
 * at the end is quick, and anywhere else moves the pointers that follow. */
#pragma once
#include <stddef.h>

typedef struct SortedList {
    void **items;
    size_t count;
    size_t capacity;
} SortedList;

/* Below zero if `key` comes before that of `item`. */
typedef int KeyOrder(const void *key, const void *item);

/* How many items come before `key`. */
size_t sorted_list_rank(const SortedList *list, const void *key, KeyOrder *order);
/* Or NULL. */
void *sorted_list_find(const SortedList *list, const void *key, KeyOrder *order);
void sorted_list_insert(SortedList *list, const void *key, KeyOrder *order, void *item);
void sorted_list_remove(SortedList *list, const void *key, KeyOrder *order);
/* Leaves the items alone. */
void sorted_list_free(SortedList *list);

/* For items that begin with their key, which is a uint64_t. */
int order_by_leading_number(const void *key, const void *item);
/* For items that are their own keys. */
int order_by_address(const void *key, const void *item);

/* By their bytes. Returns how many are left, as it keeps one of those that are equal. */
size_t sort_distinct_texts(const char **texts, size_t count);
