/* Statements that write a table's own rows again: a change of schema, and ADMIN COMPACT. */
#include "base/query.h"
#include "base/status.h"
#include "catalog/partition.h"
#include "catalog/schema.h"
#include "engine/compactor.h"
#include "engine/engine.h"
#include "engine/session.h"
#include "engine/state.h"
#include "engine/statement/statement.h"
#include "engine/statement/write.h"
#include "exec/execute.h"
#include "plan/plan.h"
#include "plan/write/nodes.h"
#include "plan/write/planner.h"
#include "sql/ast_statement.h"
#include "table/snapshot/definition.h"
#include "table/snapshot/router.h"
#include "table/snapshot/slice.h"
#include "table/snapshot/snapshot.h"
#include "table/store.h"
#include "table/write/transaction.h"
#include "table/write/writer.h"

#include <stddef.h>
#include <stdint.h>

typedef struct Rewrite {
    Statement *statement;
    TableSlice source;
    WriteTarget target;
} Rewrite;

MUST_CHECK static Status rewrite_partition(void *context) {
    Rewrite *rewrite = context;
    Plan *plan = NULL;
    TRY(plan_rewrite(rewrite->statement->query, rewrite->source, &rewrite->target, &plan));
    TRY(statement_execute(rewrite->statement, plan, &(ExecuteOptions){0}));
    table_writer_finish(plan->root->write.writer);
    return OK;
}

/* Partitions in the recycle bin are rewritten too, so that they can still be recovered. Readers go
 * on with the old snapshot meanwhile, and writers wait. */
Status statement_alter_table(Statement *statement, TableName name, TableEdit edit) {
    Query *query = statement->query;
    Transaction *transaction = transaction_open_for(statement->store, query);
    Snapshot *next = NULL;
    Snapshot *old = NULL;
    TRY(transaction_alter_table(transaction, query, name, edit, &next, &old));
    for (uint32_t number = 0; old != NULL && number < snapshot_partition_count(next); number++) {
        uint32_t before = definition_find_id(old->table, next->table->partitions[number].id);
        if (before == NO_PARTITION || old->partitions[before]->segment_count == 0) {
            continue;
        }
        Rewrite rewrite = {
            .statement = statement,
            .source = {.snapshot = old, .partitions = &before, .partition_count = 1},
            .target = {transaction, name.name, .options = {WRITE_REWRITE, {next, &number, 1}}},
        };
        TRY(query_run_scoped(query, rewrite_partition, &rewrite));
    }
    return transaction_commit(transaction, query);
}

Status statement_settle_columns(Statement *statement, TableSchema *schema) {
    return plan_settle_columns(statement->query, schema);
}

Status run_compact(Statement *statement) {
    PinnedTable table;
    TRY(statement_pin(statement, statement->ast->table, &table));
    return compactor_compact_fully(statement->session->engine->compactor, statement->query,
                                   snapshot_table_id(table.snapshot));
}
