/* Changing what databases and tables are called, and whether they are in the recycle bin. */
#pragma once
#include "base/status.h"
#include "catalog/catalog.h"
#include "table/commit.h"
#include "table/lock.h"
#include "table/store.h"
#include "table/store_state.h"

#include <stddef.h>
#include <stdint.h>

typedef struct Renaming {
    Named *named;
    const char *name;
    int64_t dropped_us;
} Renaming;

/* Takes `names_lock`, and in a cluster the other nodes' too. */
MUST_CHECK Status names_lock(Store *store, NodeLock *out);
void names_unlock(NodeLock *lock);

/* To the end of the scope, in a function that returns a Status. */
#define NAMES_GUARD(store)                            \
    CLEANUP(names_unlock) NodeLock names_guard = {0}; \
    TRY(names_lock(store, &names_guard))

/* The callers of these three have done so. */

void commit_put_name(Commit *commit, const Renaming *renaming);
/* One transaction, after which memory says the same. */
MUST_CHECK Status store_rename(Store *store, const Renaming *renamings, size_t count);
/* Fails if a database, or a table of `database` unless that is NULL, has the name. */
MUST_CHECK Status store_check_free_name(const Store *store, const Database *database,
                                        const char *name);

/* A table of `database`, or if that is NULL a database. It is in no namespace yet. */
Named *named_create(uint64_t id, const char *name, int64_t dropped_us, Database *database);
/* These add it to those that are found by name, and take it away, unless it has been dropped. The
 * caller holds both locks. */
void namespace_show(Namespace *space, Named *named);
void namespace_hide(Namespace *space, const Named *named);
RecordKey named_key(const Named *named);
/* Reads the names of all databases and tables into a store that has none. */
MUST_CHECK Status store_read_names(Store *store);
void store_forget_names(Store *store);
void database_free(Database *database);
