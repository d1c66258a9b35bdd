/* What other nodes have done to the names of databases and tables. Callers hold `names_lock`. */
#pragma once
#include "base/arena.h"
#include "catalog/catalog.h"
#include "table/store.h"

#include <stdint.h>

typedef struct NameChange {
    uint64_t id;
    uint64_t database_id; /* Zero for a database. */
    const char *name;     /* NULL if it has been purged. */
    int64_t dropped_us;
} NameChange;
typedef LIST(NameChange) NameChangeList;

NameChange name_change_read(const CatalogChange *change, Arena *arena);
/* Adds the purging of all that memory has and `records` lack. */
void names_list_missing(const Store *store, const ChangeList *records, Arena *arena,
                        NameChangeList *out);
/* The caller holds `lock` too. What has been purged is freed with `arena`. */
void names_replay(Store *store, const NameChangeList *changes, Arena *arena);
