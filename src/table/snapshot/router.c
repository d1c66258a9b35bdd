#include "table/snapshot/router.h"

#include "base/arena.h"
#include "base/int128.h"
#include "base/status.h"
#include "base/text.h"
#include "catalog/partition.h"
#include "catalog/schema.h"
#include "types/type.h"
#include "types/value.h"
#include "vector/vector.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>

static bool has_ranges(const PartitionScheme *scheme) {
    return scheme->partitioning.kind == PARTITION_BY_RANGE;
}

int partition_key_place(const PartitionScheme *scheme, PartitionKey key, const PartitionKey *keys) {
    int order = partition_key_compare(scheme, key, keys[0]);
    if (order <= 0 || !has_ranges(scheme)) {
        return order;
    }
    return partition_key_compare(scheme, key, keys[1]) >= 0;
}

static int compare_routes(const void *left, const void *right, void *scheme) {
    return partition_key_compare(scheme, ((const KeyRoute *)left)->keys[0],
                                 ((const KeyRoute *)right)->keys[0]);
}

MUST_CHECK static Status add_routes(Router *router, const PartitionDef *partitions, uint32_t number,
                                    Arena *arena) {
    const PartitionDef *partition = &partitions[number];
    if (has_ranges(router->scheme)) {
        if (partition_key_compare(router->scheme, partition->keys[0], partition->keys[1]) >= 0) {
            return fail(ER_RANGE_NOT_INCREASING, "The range of partition [%s] is empty",
                        partition->name);
        }
        LIST_PUSH(arena, &router->routes, {partition->keys, number});
        return OK;
    }
    if (partition->key_count == 0 && router->fallback != NO_PARTITION) {
        return fail(ER_PARTITION_WRONG_VALUES, "Partitions [%s] and [%s] are both the default one",
                    partitions[router->fallback].name, partition->name);
    }
    router->fallback = partition->key_count == 0 ? number : router->fallback;
    for (size_t index = 0; index < partition->key_count; index++) {
        LIST_PUSH(arena, &router->routes, {&partition->keys[index], number});
    }
    return OK;
}

MUST_CHECK static Status check_overlaps(const Router *router, const PartitionDef *partitions,
                                        Arena *arena) {
    for (size_t index = 1; index < router->routes.count; index++) {
        const KeyRoute *route = &router->routes.items[index];
        if (partition_key_place(router->scheme, route->keys[0], route[-1].keys) == 0) {
            Text key = {.arena = arena};
            partition_key_format(router->scheme, route->keys[0], &key);
            return fail(ER_PARTITION_WRONG_VALUES, "Partitions [%s] and [%s] overlap: both hold %s",
                        partitions[route[-1].partition].name, partitions[route->partition].name,
                        text_string(&key));
        }
    }
    return OK;
}

/* One above the highest integer for MAXVALUE, and one below the lowest for NULL. */
static Int128 integer_of(PartitionKey key) {
    if (key.finite_count == 0) {
        return (Int128)INT64_MAX + 1;
    }
    return key.values[0].is_null ? (Int128)INT64_MIN - 1 : key.values[0].integer;
}

static void list_integers(Router *router, Arena *arena) {
    int64_t *lows = ARENA_ARRAY(arena, int64_t, router->routes.count);
    int64_t *highs = ARENA_ARRAY(arena, int64_t, router->routes.count);
    for (size_t index = 0; index < router->routes.count; index++) {
        const PartitionKey *keys = router->routes.items[index].keys;
        Int128 low = integer_of(keys[0]);
        Int128 high = has_ranges(router->scheme) ? integer_of(keys[1]) - 1 : low;
        if (high < INT64_MIN || low > INT64_MAX) {
            return;
        }
        lows[index] = (int64_t)GREATER(low, INT64_MIN);
        highs[index] = (int64_t)LESSER(high, INT64_MAX);
    }
    router->lows = lows;
    router->highs = highs;
}

Status router_build(const PartitionScheme *scheme, const PartitionDef *partitions, size_t first,
                    size_t end, Arena *arena, Router *out) {
    *out = (Router){.scheme = scheme, .fallback = NO_PARTITION};
    for (size_t number = first; number < end; number++) {
        TRY(add_routes(out, partitions, (uint32_t)number, arena));
    }
    if (out->routes.count == 0) {
        return OK;
    }
    qsort_r(out->routes.items, out->routes.count, sizeof(KeyRoute), compare_routes, (void *)scheme);
    if (scheme->column_count == 1 && scheme->layouts[0] <= LAYOUT_I64) {
        list_integers(out, arena);
    }
    return check_overlaps(out, partitions, arena);
}

/* Or NULL. */
static const KeyRoute *find_route(const Router *router, PartitionKey key) {
    size_t first = 0;
    size_t end = router->routes.count;
    while (first < end) {
        size_t middle = (first + end) / 2;
        int place = partition_key_place(router->scheme, key, router->routes.items[middle].keys);
        if (place == 0) {
            return &router->routes.items[middle];
        }
        first = place > 0 ? middle + 1 : first;
        end = place < 0 ? middle : end;
    }
    return NULL;
}

uint32_t router_find(const Router *router, PartitionKey key) {
    const KeyRoute *route = find_route(router, key);
    return route != NULL ? route->partition : router->fallback;
}

static uint32_t find_integer(const Router *router, int64_t value) {
    size_t first = 0;
    for (size_t count = router->routes.count; count > 1; count -= count / 2) {
        first += router->lows[first + (count / 2)] <= value ? count / 2 : 0;
    }
    bool is_in = router->lows[first] <= value && value <= router->highs[first];
    return is_in ? router->routes.items[first].partition : router->fallback;
}

PartitionKey partition_key_of_row(const PartitionScheme *scheme, const Vector *columns, size_t row,
                                  Value *values) {
    for (size_t column = 0; column < scheme->column_count; column++) {
        values[column] = vector_value(&columns[scheme->positions[column]], row);
    }
    return (PartitionKey){values, scheme->column_count};
}

void router_find_rows(const Router *router, const Vector *columns, size_t row_count,
                      uint32_t *out) {
    const Vector *leading = &columns[router->scheme->positions[0]];
    const KeyRoute *last = NULL;
    for (size_t row = 0; row < row_count; row++) {
        if (router->lows != NULL && !vector_is_null(leading, row)) {
            out[row] = find_integer(router, (int64_t)vector_integer(leading, row));
            continue;
        }
        Value values[PARTITION_COLUMNS_MAX];
        PartitionKey key = partition_key_of_row(router->scheme, columns, row, values);
        if (last == NULL || partition_key_place(router->scheme, key, last->keys) != 0) {
            last = find_route(router, key);
        }
        out[row] = last != NULL ? last->partition : router->fallback;
    }
}
