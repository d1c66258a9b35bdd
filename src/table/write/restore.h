/* Puts the tables of a backup into a database, all in one commit. Their files are copied first,
 * with no lock, and every page is verified and given its new segment's id. */
#pragma once
#include "base/arena.h"
#include "base/query.h"
#include "base/status.h"
#include "catalog/schema.h"
#include "table/archive/archive.h"
#include "table/store.h"

#include <stdbool.h>

typedef struct RestoredTable {
    ArchivedTable archived; /* Under the name that it is to have. */
    TableSchema schema;     /* Its own, perhaps with other properties. */
} RestoredTable;

/* A table that exists must have the same columns. Its partitions are replaced by those that have
 * their names, and it keeps the others unless `drops_other_partitions`. A view is replaced. */
typedef struct Restoration {
    const char *database;
    LIST(RestoredTable) tables;
    const Repository *repository;
    bool drops_other_partitions;
    bool lacks_rows; /* Then it would only empty a table that exists, and so fails. */
    CopyProgress *progress;
} Restoration;

MUST_CHECK Status store_restore(Store *store, Query *query, const Restoration *restoration);
