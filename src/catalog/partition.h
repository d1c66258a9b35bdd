/* Which rows of a table belong together. */
#pragma once
#include "base/arena.h"
#include "base/status.h"
#include "base/text.h"
#include "catalog/schema.h"
#include "types/type.h"
#include "types/value.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum {
    PARTITION_COLUMNS_MAX = 16,
    PARTITIONS_MAX = 100000, /* In one table. */
};

/* A value for each partition column. NULL is below every value, so it also stands for the MINVALUE
 * of a range. The columns from `finite_count` on are MAXVALUE. */
typedef struct PartitionKey {
    const Value *values;
    size_t finite_count;
} PartitionKey;

/* These numbers are stored. */
typedef enum PartitionState {
    PARTITION_LIVE,
    PARTITION_TEMPORARY,
    PARTITION_DROPPED, /* It is in the recycle bin. */
    PARTITION_STATE_COUNT,
} PartitionState;

typedef struct PartitionDef {
    uint64_t id; /* Zero until the store gives it one. */
    const char *name;
    PartitionState state;
    /* RANGE: the first key that it holds, and the first that it does not. LIST: those that it
     * holds, or none if it takes what no other does. Otherwise none. */
    const PartitionKey *keys;
    size_t key_count;
    int64_t dropped_us; /* The store keeps this. */
} PartitionDef;
typedef LIST(PartitionDef) PartitionDefList;

/* The partition columns of a schema, in the form that is quick to use. */
typedef struct PartitionScheme {
    Partitioning partitioning;
    size_t column_count;
    size_t positions[PARTITION_COLUMNS_MAX];
    Type types[PARTITION_COLUMNS_MAX];
    Layout layouts[PARTITION_COLUMNS_MAX];
} PartitionScheme;

PartitionScheme partition_scheme(const TableSchema *schema);
int partition_key_compare(const PartitionScheme *scheme, PartitionKey left, PartitionKey right);
/* As DDL spells it: ("2024-01-01", NULL, MAXVALUE). */
void partition_key_format(const PartitionScheme *scheme, PartitionKey key, Text *out);
/* Whether they hold the same keys, listed in the same order. */
bool partition_same_keys(const PartitionScheme *scheme, const PartitionDef *left,
                         const PartitionDef *right);
/* The same, and they have the same name and state. */
bool partition_same_definition(const PartitionScheme *scheme, const PartitionDef *left,
                               const PartitionDef *right);
/* A copy that borrows nothing. */
PartitionDef partition_copy(const PartitionScheme *scheme, const PartitionDef *original,
                            Arena *arena);
/* The partition that an automatic scheme makes for a key. */
MUST_CHECK Status partition_for_key(const PartitionScheme *scheme, PartitionKey key, Arena *arena,
                                    PartitionDef *out);

/* UNIT_NONE if there is none. Names ignore case. */
TimeUnit time_unit_named(const char *name);
/* In lower case. */
const char *time_unit_name(TimeUnit unit);
/* Both take microseconds since 1970. Weeks start on Monday. */
int64_t time_unit_floor(TimeUnit unit, int64_t moment_us);
/* A day that the month lacks becomes its last. */
int64_t time_unit_add(TimeUnit unit, int64_t moment_us, int64_t count);
