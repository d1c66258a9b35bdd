#include "table/name_map.h"

#include "base/memory.h"
#include "base/status.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdlib.h>
#include <string.h>

const char *name_map_name(const NameMap *map, size_t position) {
    return *(char **)map->items[position];
}

/* Sets `*position` to where the name is, or would go. */
static bool search(const NameMap *map, const char *name, size_t *position) {
    size_t first = 0;
    size_t end = map->count;
    while (first < end) {
        size_t middle = (first + end) / 2;
        if (strcmp(name_map_name(map, middle), name) < 0) {
            first = middle + 1;
        } else {
            end = middle;
        }
    }
    *position = first;
    return first < map->count && strcmp(name_map_name(map, first), name) == 0;
}

void *name_map_find(const NameMap *map, const char *name) {
    size_t position = 0;
    return search(map, name, &position) ? map->items[position] : NULL;
}

void name_map_insert(NameMap *map, void *item) {
    size_t position = 0;
    bool is_taken = search(map, *(char **)item, &position);
    ASSERT(!is_taken);
    if (map->count == map->capacity) {
        map->capacity = (map->capacity * 2) + 8;
        void **items = heap_allocate(map->capacity * sizeof *items);
        for (size_t i = 0; i < map->count; i++) {
            items[i] = map->items[i];
        }
        free(map->items);
        map->items = items;
    }
    memmove(map->items + position + 1, map->items + position,
            (map->count++ - position) * sizeof *map->items);
    map->items[position] = item;
}

void name_map_remove(NameMap *map, const char *name) {
    size_t position = 0;
    bool is_found = search(map, name, &position);
    ASSERT(is_found);
    memmove(map->items + position, map->items + position + 1,
            (--map->count - position) * sizeof *map->items);
}

void name_map_free(NameMap *map) {
    free(map->items);
    *map = (NameMap){0};
}
