#include "engine/statement/statement.h"

#include "base/arena.h"
#include "base/database_name.h"
#include "base/query.h"
#include "base/status.h"
#include "connector/connector.h"
#include "connector/external/relation.h"
#include "connector/table/relation.h"
#include "engine/access/access.h"
#include "engine/access/statements.h"
#include "engine/backup/statements.h"
#include "engine/catalogs/statements.h"
#include "engine/config/statements.h"
#include "engine/define/define.h"
#include "engine/describe/show.h"
#include "engine/describe/system_table.h"
#include "engine/engine.h"
#include "engine/session.h"
#include "engine/state.h"
#include "engine/statement/files.h"
#include "engine/statement/routine_load.h"
#include "engine/statement/transaction.h"
#include "engine/statement/variables.h"
#include "engine/statement/write.h"
#include "engine/views/statements.h"
#include "engine/warnings.h"
#include "sql/ast.h"
#include "sql/ast_definition.h"
#include "sql/ast_show.h"
#include "sql/ast_statement.h"
#include "sql/privilege.h"
#include "table/snapshot/slice.h"
#include "table/store.h"

#include <stdarg.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>

Status statement_database(const Statement *statement, const char *named, const char **out) {
    *out = named != NULL ? named : statement->query->database;
    return *out != NULL ? OK : fail(ER_NO_DB, "No database selected");
}

MUST_CHECK static Status pin_whole(Statement *statement, AstTableName name, PinnedTable *out) {
    *out = (PinnedTable){.name = name.name};
    TRY(statement_database(statement, name.database, &out->database));
    TRY(catalog_check_writable(statement, out->database));
    if (is_system_database(out->database)) {
        return fail(ER_DBACCESS_DENIED, "Access denied: the database '%s' can only be queried",
                    out->database);
    }
    LIST_EACH (table, &statement->tables) {
        if (strcmp(table->database, out->database) == 0 && strcmp(table->name, name.name) == 0) {
            *out = *table;
            return OK;
        }
    }
    TRY(store_pin(statement->store, statement->query, (TableName){out->database, name.name},
                  &out->snapshot));
    out->relation = relation_of_table(statement->query, name.name, out->snapshot);
    LIST_PUSH(statement->query->arena, &statement->tables, *out);
    return OK;
}

Status statement_pin(Statement *statement, AstTableName name, PinnedTable *out) {
    const AstNameList *names = &name.partitions.names;
    TRY(pin_whole(statement, name, out));
    if (names->count > 0) {
        TableSlice slice;
        TRY(slice_by_names(out->snapshot, names->items, names->count, name.partitions.is_temporary,
                           statement->query->arena, &slice));
        out->relation = relation_of_slice(statement->query, name.name, slice);
    }
    return OK;
}

void statement_warn(Statement *statement, Status code, const char *format, ...) {
    char message[STATUS_MESSAGE_BYTES];
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    warnings_add(&statement->session->warnings, (Warning){.code = code, .message = message});
}

void statement_warn_ignored(Statement *statement, const char *kind, const char *name) {
    statement_warn(statement, ER_OPTION_IGNORED, "%s '%s' is accepted, but has no effect in Dory",
                   kind, name);
}

/* What a view reads was checked against the privileges of whoever defined it. */
MUST_CHECK static Status resolve_in_view(void *context, const Relation *view,
                                         const AstTableName *name, const Relation **out) {
    (void)view;
    Statement *statement = context;
    const char *database = NULL;
    TRY(statement_database(statement, name->database, &database));
    if (is_system_database(database)) {
        AstShow *everything = ARENA_NEW(statement->query->arena, AstShow);
        everything->catalog = database_catalog(statement->query->arena, database);
        const SystemTable *rows = NULL;
        TRY(system_table_find((TableName){database, name->name}, &rows));
        *out = system_relation(statement, rows, everything);
        return OK;
    }
    if (database_is_external(database)) {
        AstTableName whole = *name;
        whole.database = database;
        return relation_of_external_table(statement->query, whole, out);
    }
    PinnedTable table;
    TRY(statement_pin(statement, *name, &table));
    *out = table.relation;
    return OK;
}

MUST_CHECK static Status resolve_relation(void *context, const AstTableName *name,
                                          const Relation **out) {
    Statement *statement = context;
    const char *database = NULL;
    TRY(statement_database(statement, name->database, &database));
    TRY(access_require(statement->session, PRIVILEGE_SELECT, database, name->name));
    return resolve_in_view(statement, NULL, name, out);
}

MUST_CHECK static Status run_use(Statement *statement) {
    return session_enter(statement->session, statement->ast->database.name);
}

MUST_CHECK static Status run_nothing(Statement *statement) {
    if (statement->ast->ignored != NULL) {
        statement_warn_ignored(statement, "Statement", statement->ast->ignored);
    }
    return OK;
}

MUST_CHECK static Status run_kill(Statement *statement) {
    const AstKill *kill = &statement->ast->kill;
    return session_kill(statement->session, kill->connection_id, kill->is_query_only);
}

Status statement_run(Session *session, const AstStatement *ast, const Responder *responder) {
    static Status (*const runners[])(Statement *) = {
        [STATEMENT_QUERY] = run_query,
        [STATEMENT_WRITE] = run_write_statement,
        [STATEMENT_EXPORT] = run_export,
        [STATEMENT_DESCRIBE_SOURCE] = run_describe_source,
        [STATEMENT_CREATE_DATABASE] = run_create_database,
        [STATEMENT_ALTER_DATABASE] = run_alter_database,
        [STATEMENT_DROP_DATABASE] = run_drop_database,
        [STATEMENT_CATALOG] = run_catalog,
        [STATEMENT_USE] = run_use,
        [STATEMENT_CREATE_TABLE] = run_create_table,
        [STATEMENT_ALTER_TABLE] = run_alter_table,
        [STATEMENT_DROP_TABLE] = run_drop_table,
        [STATEMENT_TRUNCATE] = run_truncate,
        [STATEMENT_DEFINE_VIEW] = run_define_view,
        [STATEMENT_MATERIALIZED] = run_materialized,
        [STATEMENT_RECOVER] = run_recover,
        [STATEMENT_PURGE] = run_purge,
        [STATEMENT_ROUTINE_LOAD] = run_routine_load,
        [STATEMENT_ANALYZE] = run_analyze,
        [STATEMENT_SHOW] = run_show,
        [STATEMENT_SET] = run_set,
        [STATEMENT_SHOW_CONFIG] = run_show_config,
        [STATEMENT_SET_CONFIG] = run_set_config,
        [STATEMENT_BEGIN] = run_transaction_statement,
        [STATEMENT_COMMIT] = run_transaction_statement,
        [STATEMENT_ROLLBACK] = run_transaction_statement,
        [STATEMENT_COMPACT] = run_compact,
        [STATEMENT_KILL] = run_kill,
        [STATEMENT_EXPLAIN] = run_explain,
        [STATEMENT_ACCESS] = run_access,
        [STATEMENT_BACKUP] = run_backup,
        [STATEMENT_PREPARED] = run_prepared,
        [STATEMENT_NOTHING] = run_nothing,
    };
    Statement statement = {.session = session,
                           .store = session->engine->store,
                           .query = session->query,
                           .ast = ast,
                           .responder = responder,
                           .resolver = {.relation = resolve_relation,
                                        .relation_in_view = resolve_in_view,
                                        .parameter = resolve_parameter,
                                        .table_function = resolve_table_function,
                                        .system_variable = resolve_system_variable,
                                        .user_variable = resolve_user_variable,
                                        .use_views = resolve_views,
                                        .context = &statement},
                           .completion.has_more = ast->has_more};
    bool shows_warnings = ast->kind == STATEMENT_SHOW &&
                          (ast->show.kind == SHOW_WARNINGS || ast->show.kind == SHOW_ERRORS);
    if (!shows_warnings) {
        warnings_clear(&session->warnings);
    }
    TRY(variables_apply_hints(&statement));
    TRY(runners[ast->kind](&statement));
    /* A driver that fetches warnings whenever there are some would otherwise never stop. */
    statement.completion.warning_count =
        shows_warnings ? 0 : (uint16_t)session->warnings.kept.count;
    return responder->complete(responder->context, &statement.completion);
}
