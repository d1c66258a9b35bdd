#include "engine/statement/statement.h"

#include "base/arena.h"
#include "base/status.h"
#include "connector/builtin.h"
#include "connector/connector.h"
#include "engine/engine.h"
#include "engine/session.h"
#include "engine/state.h"
#include "engine/statement/names.h"
#include "engine/statement/variables.h"
#include "sql/ast.h"
#include "sql/ast_statement.h"
#include "table/store.h"

#include <stdbool.h>
#include <stddef.h>
#include <string.h>

Status statement_database(const Statement *statement, const char *named, const char **out) {
    *out = named != NULL ? named : statement->query->database;
    return *out != NULL ? OK : fail(ER_NO_DB, "No database selected");
}

Status statement_pin(Statement *statement, AstTableName name, PinnedTable *out) {
    *out = (PinnedTable){.name = name.name};
    TRY(statement_database(statement, name.database, &out->database));
    LIST_EACH (table, &statement->tables) {
        if (strcmp(table->database, out->database) == 0 && strcmp(table->name, name.name) == 0) {
            *out = *table;
            return OK;
        }
    }
    TRY(store_pin(statement->store, statement->query, out->database, name.name, &out->snapshot));
    out->relation = relation_of_table(statement->query, name.name, out->snapshot);
    LIST_PUSH(statement->query->arena, &statement->tables, *out);
    return OK;
}

MUST_CHECK static Status resolve_relation(void *context, const AstTableName *name,
                                          const Relation **out) {
    PinnedTable table;
    TRY(statement_pin(context, *name, &table));
    *out = table.relation;
    return OK;
}

MUST_CHECK static Status run_create_database(Statement *statement) {
    const AstDatabase *database = &statement->ast->database;
    TRY(name_check(NAME_OF_DATABASE, database->name));
    return store_create_database(statement->store, database->name, database->is_conditional);
}

MUST_CHECK static Status run_drop_database(Statement *statement) {
    const AstDatabase *database = &statement->ast->database;
    TRY(store_drop_database(statement->store, database->name, database->is_conditional));
    const char *current = statement->query->database;
    if (current != NULL && strcmp(current, database->name) == 0) {
        session_forget_database(statement->session);
    }
    return OK;
}

MUST_CHECK static Status run_use(Statement *statement) {
    return session_use(statement->session, statement->ast->database.name);
}

MUST_CHECK static Status run_drop_table(Statement *statement) {
    const AstDropTable *drop = &statement->ast->drop_table;
    const char *database = NULL;
    TRY(statement_database(statement, drop->table.database, &database));
    return store_drop_table(statement->store, database, drop->table.name, drop->if_exists);
}

MUST_CHECK static Status run_truncate(Statement *statement) {
    const AstTableName *table = &statement->ast->drop_table.table;
    const char *database = NULL;
    TRY(statement_database(statement, table->database, &database));
    return store_truncate_table(statement->store, database, table->name);
}

/* Each statement commits by itself. Drivers send these all the same, so they are accepted, but a
 * ROLLBACK that has something to undo does not pretend that it did. */
MUST_CHECK static Status run_transaction_mark(Statement *statement) {
    Session *session = statement->session;
    bool has_written = session->has_written;
    session->is_in_transaction = statement->ast->kind == STATEMENT_BEGIN;
    session->has_written = false;
    if (statement->ast->kind == STATEMENT_ROLLBACK && has_written) {
        return fail(ER_NOT_SUPPORTED,
                    "ROLLBACK cannot undo the INSERTs since BEGIN: each has committed by itself");
    }
    return OK;
}

MUST_CHECK static Status run_compact(Statement *statement) {
    (void)statement;
    return fail(ER_NOT_SUPPORTED, "Dory does not support compaction yet");
}

MUST_CHECK static Status run_kill(Statement *statement) {
    const AstKill *kill = &statement->ast->kill;
    return sessions_kill(statement->session->engine, kill->connection_id, kill->is_query_only);
}

Status statement_run(Session *session, const AstStatement *ast, const Responder *responder) {
    static Status (*const runners[])(Statement *) = {
        [STATEMENT_QUERY] = run_query,
        [STATEMENT_WRITE] = run_insert,
        [STATEMENT_CREATE_DATABASE] = run_create_database,
        [STATEMENT_DROP_DATABASE] = run_drop_database,
        [STATEMENT_USE] = run_use,
        [STATEMENT_CREATE_TABLE] = run_create_table,
        [STATEMENT_DROP_TABLE] = run_drop_table,
        [STATEMENT_TRUNCATE] = run_truncate,
        [STATEMENT_SHOW] = run_show,
        [STATEMENT_SET] = run_set,
        [STATEMENT_BEGIN] = run_transaction_mark,
        [STATEMENT_COMMIT] = run_transaction_mark,
        [STATEMENT_ROLLBACK] = run_transaction_mark,
        [STATEMENT_COMPACT] = run_compact,
        [STATEMENT_KILL] = run_kill,
        [STATEMENT_EXPLAIN] = run_explain,
    };
    Statement statement = {.session = session,
                           .store = session->engine->store,
                           .query = session->query,
                           .ast = ast,
                           .responder = responder,
                           .resolver = {.relation = resolve_relation,
                                        .system_variable = resolve_system_variable,
                                        .user_variable = resolve_user_variable,
                                        .context = &statement},
                           .completion.has_more = ast->has_more};
    TRY(runners[ast->kind](&statement));
    return responder->complete(responder->context, &statement.completion);
}
