/* Finds the partition of a row. A router never changes once it is built. */
#pragma once
#include "base/arena.h"
#include "base/status.h"
#include "catalog/partition.h"
#include "types/value.h"
#include "vector/vector.h"

#include <stddef.h>
#include <stdint.h>

#define NO_PARTITION UINT32_MAX

/* A range of keys, or one key of a list. */
typedef struct KeyRoute {
    const PartitionKey *keys;
    uint32_t partition;
} KeyRoute;

typedef struct Router {
    const PartitionScheme *scheme;
    LIST(KeyRoute) routes; /* In order. */
    uint32_t fallback;     /* For keys that no route has. */
    /* If keys are single integers: the first and the last of each route. Otherwise NULL. */
    const int64_t *lows;
    const int64_t *highs;
} Router;

/* For the partitions from `first` up to `end`, which it borrows. Fails if any overlap. */
MUST_CHECK Status router_build(const PartitionScheme *scheme, const PartitionDef *partitions,
                               size_t first, size_t end, Arena *arena, Router *out);
uint32_t router_find(const Router *router, PartitionKey key);
/* `columns` has a vector for each column of the table. */
void router_find_rows(const Router *router, const Vector *columns, size_t row_count, uint32_t *out);

/* `values` has room for PARTITION_COLUMNS_MAX. */
PartitionKey partition_key_of_row(const PartitionScheme *scheme, const Vector *columns, size_t row,
                                  Value *values);
/* Below zero if `key` comes before the range or the listed key at `keys`, and zero if it is in. */
int partition_key_place(const PartitionScheme *scheme, PartitionKey key, const PartitionKey *keys);
