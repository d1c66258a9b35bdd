#include "engine/session.h"

#include "base/arena.h"
#include "base/budget.h"
#include "base/bytes.h"
#include "base/clock.h"
#include "base/current_query.h"
#include "base/log.h"
#include "base/memory.h"
#include "base/query.h"
#include "base/settings.h"
#include "base/status.h"
#include "base/thread.h"
#include "connector/external/registry/reach.h"
#include "engine/access/access.h"
#include "engine/access/accounts.h"
#include "engine/engine.h"
#include "engine/monitor/activity.h"
#include "engine/monitor/description.h"
#include "engine/node.h"
#include "engine/state.h"
#include "engine/statement/statement.h"
#include "engine/statement/transaction.h"
#include "engine/statement/variables.h"
#include "engine/warnings.h"
#include "load/reply.h"
#include "plan/plan.h"
#include "sql/ast_statement.h"
#include "sql/lexer.h"
#include "sql/parser.h"
#include "sql/secrets.h"
#include "table/store.h"
#include "vector/vector.h"

#include <inttypes.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

enum {
    LOGGED_BYTES_MAX = 1000
};

MUST_CHECK static Status refuse_if_stopping(const Engine *engine) {
    return engine->is_stopping ? fail(ER_SERVER_SHUTDOWN, "Server shutdown in progress") : OK;
}

Status session_open(Engine *engine, const Client *client, Session **out) {
    Status left_to_the_login = engine_catch_up(engine);
    (void)left_to_the_login;
    LOCK_GUARD(&engine->lock);
    TRY(refuse_if_stopping(engine));
    Session *session = HEAP_NEW(Session);
    *session = (Session){.engine = engine,
                         .id = ++engine->last_session_id,
                         .client = *client,
                         .settings = engine->defaults,
                         .next = engine->sessions,
                         .since_ns = clock_now_ns()};
    session->client.host = heap_copy_text(client->host);
    session->client.address = heap_copy_text(client->address);
    engine->sessions = session;
    *out = session;
    return OK;
}

void session_close(Session *session) {
    if (session == NULL) {
        return;
    }
    mutex_lock(&session->engine->lock);
    Session **link = &session->engine->sessions;
    while (*link != session) {
        link = &(*link)->next;
    }
    *link = session->next;
    mutex_unlock(&session->engine->lock);
    ASSERT(session->query == NULL);
    session_roll_back(session);
    variables_clear(session);
    warnings_clear(&session->warnings);
    prepared_clear(session);
    session_forget_place(session);
    accounts_release(&session->identity.accounts);
    free((void *)session->client.host);
    free((void *)session->client.address);
    free(session);
}

uint32_t session_id(const Session *session) {
    return session->id;
}

void session_set_identity(Session *session, Identity identity) {
    CLEANUP(accounts_release) Accounts *former = session->identity.accounts;
    LOCK_GUARD(&session->engine->lock);
    session->identity = identity;
}

const Settings *session_settings(const Session *session) {
    return &session->settings;
}

const Warnings *session_warnings(const Session *session) {
    return &session->warnings;
}

void session_reset(Session *session) {
    prepared_clear(session);
    warnings_clear(&session->warnings);
    variables_clear(session);
    session_roll_back(session);
    LOCK_GUARD(&session->engine->lock);
    session->settings = session->engine->defaults;
}

static void describe(Session *session, Bytes sql) {
    Description description = description_of(session->query->arena, sql);
    session->outcome.has_secret |= description.has_secret;
    LOCK_GUARD(&session->engine->lock);
    session->description = description.text;
}

Status session_begin_query(Session *session, Bytes description, Query **out) {
    TRY(engine_catch_up(session->engine));
    TRY(access_refresh(session));
    Engine *engine = session->engine;
    const Principal *user = session->identity.user;
    Query *query = query_create(&engine->work, &session->settings);
    query->account = principal_text(user, query->arena);
    query->user = arena_printf(query->arena, "'%s'@'%s'", user->name, session->client.host);
    query->pool = engine->pool;
    query->spill_directory = store_spill_directory(engine->store);
    query->connection_id = session->id;
    if (session->database != NULL) {
        query->database = arena_text(query->arena, bytes_of(session->database));
    }
    if (session->catalog != NULL) {
        query->catalog = arena_text(query->arena, bytes_of(session->catalog));
    }
    external_attach(query, engine->catalogs);
    LOCK_GUARD(&engine->lock);
    if (engine->is_stopping) {
        query_destroy(query);
        return refuse_if_stopping(engine);
    }
    engine->statement_count++;
    session->outcome.is_audited = engine->defaults.enable_audit_log;
    session->query = query;
    session->description = description;
    session->since_ns = clock_now_ns();
    *out = query;
    return OK;
}

const Query *session_query(const Session *session) {
    return session->query;
}

void session_end_query(Session *session) {
    Query *query = session->query;
    activity_note(session);
    session->outcome = (Outcome){0};
    mutex_lock(&session->engine->lock);
    session->query = NULL;
    session->description = (Bytes){0};
    session->since_ns = clock_now_ns();
    mutex_unlock(&session->engine->lock);
    query_destroy(query);
}

void session_end_load(Session *session, TableName table, const LoadReply *reply) {
    const LoadReply abandoned = {.status = "Fail", .message = "The body never ended"};
    reply = reply != NULL ? reply : &abandoned;
    bool has_failed = strcmp(reply->status, "Success") != 0;
    session->outcome = (Outcome){.kind = ACTIVITY_LOAD,
                                 .is_audited = session->outcome.is_audited,
                                 .has_failed = has_failed,
                                 .error = has_failed ? reply->message : NULL,
                                 .written_rows = reply->loaded_rows,
                                 .table = table,
                                 .label = reply->label,
                                 .filtered_rows = reply->filtered_rows,
                                 .body_bytes = reply->body_bytes};
    session_end_query(session);
}

Status session_note_statement(Session *session, Status status) {
    Outcome *outcome = &session->outcome;
    outcome->kind = ACTIVITY_STATEMENT;
    outcome->has_failed = status != OK;
    outcome->code = status;
    outcome->error =
        status != OK ? arena_text(session->query->arena, bytes_of(status_message())) : NULL;
    return status;
}

/* A syntax error quotes the text near it, which must not give a password away. */
static Status withhold_quote(Status status) {
    const char *message = status_message();
    const char *quote = strstr(message, " near '");
    const char *rest = quote;
    for (const char *next = quote; next != NULL; next = strstr(next + 1, "': expected")) {
        rest = next;
    }
    return quote == NULL ? status
                         : fail(status, "%.*s%s", (int)(quote - message), message,
                                rest != quote ? rest + 1 : "");
}

Status session_parse(Session *session, Lexer *lexer, const AstStatement **out) {
    Bytes rest = bytes_at(lexer->text.data + lexer->offset, lexer->text.length - lexer->offset);
    Status status = parse_statement(session->query, lexer, out);
    if (status != OK) {
        warnings_clear(&session->warnings);
        describe(session, rest);
        Bytes safe = sql_without_secrets(session->query->arena, lexer->text);
        bool has_secret = safe.data != lexer->text.data;
        return session_note_statement(session, has_secret ? withhold_quote(status) : status);
    }
    describe(session, (*out)->text);
    Bytes text = session->description;
    LOG_VERBOSE(LOG_ENGINE, VERBOSE_EVENTS, "connection %" PRIu32 ": %.*s", session->id,
                (int)LESSER(text.length, LOGGED_BYTES_MAX), (const char *)text.data);
    return OK;
}

MUST_CHECK static Status check_and_run(Session *session, const AstStatement *ast,
                                       const Responder *responder) {
    CURRENT_QUERY(session->query);
    Status status = access_check_statement(session, ast);
    if (status != OK) {
        warnings_clear(&session->warnings);
        return status;
    }
    bool may_repeat = !session_is_in_transaction(session);
    status = statement_run(session, ast, responder);
    if (status == ER_TABLE_DEF_CHANGED && may_repeat) {
        /* That is found while planning, so nothing has been sent or changed. */
        external_attach(session->query, session->engine->catalogs);
        status = statement_run(session, ast, responder);
    }
    return status;
}

/* Passes an answer on, and counts its rows. */
typedef struct RowCounter {
    const Responder *responder;
    uint64_t returned_rows;
    uint64_t written_rows;
} RowCounter;

static Status pass_columns(void *context, const ResultColumn *columns, size_t column_count) {
    const Responder *responder = ((RowCounter *)context)->responder;
    return responder->columns(responder->context, columns, column_count);
}

static Status count_rows(void *context, const Batch *batch) {
    RowCounter *counter = context;
    counter->returned_rows += batch->row_count;
    return counter->responder->rows(counter->responder->context, batch);
}

static Status count_completion(void *context, const Completion *completion) {
    RowCounter *counter = context;
    counter->written_rows = completion->affected_rows;
    return counter->responder->complete(counter->responder->context, completion);
}

Status session_run(Session *session, const AstStatement *ast, const Responder *responder) {
    if (responder->rows == NULL) {
        return check_and_run(session, ast, responder);
    }
    RowCounter counter = {.responder = responder};
    Responder counting = {.columns = pass_columns,
                          .rows = count_rows,
                          .complete = count_completion,
                          .context = &counter};
    Status status = check_and_run(session, ast, &counting);
    session->outcome.returned_rows = counter.returned_rows;
    session->outcome.written_rows = counter.written_rows;
    return session_note_statement(session, status);
}

MUST_CHECK static Status run_next(Session *session, Lexer *lexer, const Responder *responder,
                                  bool *has_more) {
    const AstStatement *ast = NULL;
    TRY(session_parse(session, lexer, &ast));
    *has_more = ast->has_more;
    return session_run(session, ast, responder);
}

Status session_execute(Session *session, Bytes sql, const Responder *responder) {
    Lexer lexer = lexer_over(sql);
    for (bool has_more = true; has_more;) {
        Query *query = NULL;
        TRY(session_begin_query(session, bytes_of(""), &query));
        Status status = run_next(session, &lexer, responder, &has_more);
        session_end_query(session);
        TRY(warnings_note_failure(&session->warnings, status));
    }
    return OK;
}

void session_cancel(Session *session) {
    LOCK_GUARD(&session->engine->lock);
    if (session->query != NULL) {
        query_cancel(session->query, ER_QUERY_INTERRUPTED);
    }
}

Progress session_progress(Session *session) {
    LOCK_GUARD(&session->engine->lock);
    const Query *query = session->query;
    if (query == NULL) {
        return (Progress){0};
    }
    return (Progress){.scanned_rows = atomic_load(&query->scanned_rows),
                      .memory_bytes = atomic_load(&query->budget->used_bytes)};
}

void sessions_watch(Engine *engine) {
    LOCK_GUARD(&engine->lock);
    int64_t now_ns = clock_now_ns();
    for (Session *session = engine->sessions; session != NULL; session = session->next) {
        Query *query = session->query;
        const Client *client = &session->client;
        if (query == NULL) {
            continue;
        }
        if (now_ns - session->since_ns >= query->timeout_ns) {
            query_cancel(query, ER_QUERY_TIMEOUT);
        } else if (client->has_left != NULL && client->has_left(client->context)) {
            query_cancel(query, ER_QUERY_INTERRUPTED);
        }
    }
}

const char *session_server_summary(const Session *session, Arena *arena) {
    Engine *engine = session->engine;
    LOCK_GUARD(&engine->lock);
    size_t session_count = 0;
    for (const Session *other = engine->sessions; other != NULL; other = other->next) {
        session_count++;
    }
    return arena_printf(arena, "Uptime: %" PRId64 "  Threads: %zu  Questions: %" PRIu64,
                        (clock_now_ns() - engine->started_ns) / NS_PER_SECOND, session_count,
                        engine->statement_count);
}

Status session_kill(Session *killer, uint64_t id, bool is_query_only) {
    TRY(access_refresh(killer));
    Engine *engine = killer->engine;
    LOCK_GUARD(&engine->lock);
    Session *session = engine->sessions;
    while (session != NULL && session->id != id) {
        session = session->next;
    }
    if (session == NULL) {
        return fail(ER_NO_SUCH_THREAD, "Unknown thread id: %" PRIu64, id);
    }
    if (!access_sees_session(killer, session)) {
        return fail(ER_KILL_DENIED, "Thread %" PRIu64 " is another user's: it takes ADMIN_PRIV",
                    id);
    }
    if (session->query != NULL) {
        query_cancel(session->query, ER_QUERY_INTERRUPTED);
    }
    if (!is_query_only && session->client.disconnect != NULL) {
        session->client.disconnect(session->client.context);
    }
    return OK;
}
