/* Things kept in order of their names. Each begins with a `char *name`. All zeros is an empty map.
 */
#pragma once
#include <stddef.h>

typedef struct NameMap {
    void **items;
    size_t count;
    size_t capacity;
} NameMap;

/* Or NULL. */
void *name_map_find(const NameMap *map, const char *name);
/* Its name must be new. */
void name_map_insert(NameMap *map, void *item);
void name_map_remove(NameMap *map, const char *name);
const char *name_map_name(const NameMap *map, size_t position);
/* Leaves the items alone. */
void name_map_free(NameMap *map);
