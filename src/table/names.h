/* Changing what databases and tables are called, and whether they are in the recycle bin. */
#pragma once
#include "base/status.h"
#include "catalog/catalog.h"
#include "table/commit.h"
#include "table/store.h"
#include "table/store_state.h"

#include <stddef.h>
#include <stdint.h>

typedef struct Renaming {
    Named *named;
    const char *name;
    int64_t dropped_us;
} Renaming;

/* The callers of these three hold `names_lock`. */

void commit_put_name(Commit *commit, const Renaming *renaming);
/* One transaction, after which memory says the same. */
MUST_CHECK Status store_rename(Store *store, const Renaming *renamings, size_t count);
/* Fails if a database, or a table of `database` unless that is NULL, has the name. */
MUST_CHECK Status store_check_free_name(const Store *store, const Database *database,
                                        const char *name);

RecordKey named_key(const Named *named);
/* Reads the names of all databases and tables into a store that has none. */
MUST_CHECK Status store_read_names(Store *store);
void store_forget_names(Store *store);
void database_free(Database *database);
