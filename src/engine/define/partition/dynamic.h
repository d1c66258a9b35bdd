/* Partitions that come and go with the clock: those of the `dynamic_partition.*` properties, and
 * of `partition.retention_count`. */
#pragma once
#include "base/arena.h"
#include "base/query.h"
#include "base/status.h"
#include "catalog/schema.h"
#include "table/store.h"
#include "types/time_zone.h"

#include <stdbool.h>
#include <stdint.h>

/* The first moment of a span that is never dropped, and its last. */
typedef struct ReservedPeriod {
    int64_t first_us;
    int64_t last_us;
} ReservedPeriod;

typedef struct DynamicRule {
    bool is_stated; /* The table has some such property. */
    bool is_enabled;
    TimeUnit unit;
    TimeZone zone;
    const char *prefix;
    /* These three count units from the present one. */
    int64_t first_kept;
    int64_t first_made;
    int64_t last_made;
    int64_t start_day; /* Of a week or a month, from 1. */
    LIST(ReservedPeriod) reserved;
    int64_t retention_count; /* How many past partitions stay; zero for all. */
} DynamicRule;

/* dynamic_rule.c. Fails if the properties are not whole and valid. */
MUST_CHECK Status dynamic_rule_read(const Query *query, const TableSchema *schema,
                                    DynamicRule *out);
/* Gives a table with such properties those that it leaves to be assumed. */
void dynamic_rule_complete(const Query *query, TableSchema *schema);

/* Adds and drops what its properties ask for, as of the query's start. */
MUST_CHECK Status dynamic_partitions_update(Query *query, TableDraft *draft);
