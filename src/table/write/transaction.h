/* Changes to any number of tables, which become visible together or not at all. Rows are written
 * beforehand, with no lock. The commit then takes each table's turn, applies them to its newest
 * snapshot, and queues the difference. One thread uses a transaction at a time, and it may outlive
 * the queries that write to it. */
#pragma once
#include "base/query.h"
#include "base/status.h"
#include "table/store.h"

#include <stdbool.h>
#include <stdint.h>

typedef struct Transaction Transaction;

Transaction *transaction_open(Store *store);
/* The same, to be closed when the query ends. */
Transaction *transaction_open_for(Store *store, Query *query);
/* Unless it has committed, its files are removed and its label is free again. Accepts NULL. */
void transaction_close(Transaction *transaction);
/* For `CLEANUP(transaction_cleanup) Transaction *transaction`. */
void transaction_cleanup(Transaction **transaction);
uint64_t transaction_id(const Transaction *transaction);
bool transaction_has_written(const Transaction *transaction, uint64_t table_id);

/* ER_LABEL_EXISTS if the database knows it from another; `*is_finished` then says whether that has
 * committed. */
MUST_CHECK Status transaction_claim_label(Transaction *transaction, const char *database,
                                          const char *label, bool *is_finished);

/* Each of the next three gives the snapshot to write to, which lasts as long as the transaction. */

/* Keeps all other commits from the table until this one ends, so that it cannot conflict. A
 * transaction that does this writes to no other table. */
MUST_CHECK Status transaction_lock_table(Transaction *transaction, const Query *query,
                                         TableName name, Snapshot **out);
/* The name is taken only by the commit. */
MUST_CHECK Status transaction_create_table(Transaction *transaction, TableName name,
                                           const TableDraft *draft, Snapshot **out);
/* Locks the table and edits it. If its segments cannot serve the new schema, `*out` has none and
 * `*rewritten` is the table as it was, for the caller to copy; otherwise that is NULL. */
MUST_CHECK Status transaction_alter_table(Transaction *transaction, Query *query, TableName name,
                                          TableEdit edit, Snapshot **out, Snapshot **rewritten);
/* Locking and altering by id, for a table that may be renamed meanwhile. */
MUST_CHECK Status transaction_lock_id(Transaction *transaction, const Query *query,
                                      uint64_t table_id, Snapshot **out);
MUST_CHECK Status transaction_alter_id(Transaction *transaction, Query *query, uint64_t table_id,
                                       TableEdit edit, Snapshot **out, Snapshot **rewritten);

/* When this returns OK it is on disk. ER_WRITE_CONFLICT if it can be tried again from the start,
 * because the schema or the rows that it changes have changed. It cannot be used afterwards. */
MUST_CHECK Status transaction_commit(Transaction *transaction, const Query *query);
