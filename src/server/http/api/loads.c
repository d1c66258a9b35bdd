/* Stream Load over HTTP. */
#include "base/arena.h"
#include "base/bytes.h"
#include "base/query.h"
#include "base/status.h"
#include "base/text.h"
#include "engine/access/access.h"
#include "engine/engine.h"
#include "engine/session.h"
#include "load/error_log.h"
#include "load/statement.h"
#include "load/stream_load.h"
#include "load/two_phase.h"
#include "server/http/gate.h"
#include "server/http/handlers.h"
#include "server/http/route.h"
#include "server/site.h"
#include "sql/ast.h"
#include "sql/ast_write.h"
#include "sql/privilege.h"
#include "table/store.h"
#include "table/write/label.h"

#include <ctype.h>
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>

static StreamLoadRequest load_request(const Request *request) {
    return (StreamLoadRequest){
        .database = request->parameters[0],
        .table = request->parameters[1],
        .header = request->header,
        .context = request->header_context,
    };
}

static void append_path_segment(Text *url, const char *name) {
    text_append(url, "/");
    for (const uint8_t *next = (const uint8_t *)name; *next != '\0'; next++) {
        text_printf(url, isalnum(*next) || *next == '_' ? "%c" : "%%%02X", *next);
    }
}

/* The client knows best by what name the server is reached. */
static const char *error_url_of(const Request *request) {
    const char *host = request->header(request->header_context, "Host");
    Text url = {.arena = request->arena};
    if (host != NULL) {
        text_printf(&url, "%s://%s", request->has_tls ? "https" : "http", host);
    }
    text_append(&url, "/api");
    append_path_segment(&url, request->parameters[0]);
    append_path_segment(&url, request->parameters[1]);
    text_append(&url, "/_load_error_log/");
    return text_string(&url);
}

const char *report_bad_rows(Request *request) {
    const char *const *path = request->parameters;
    const char *report =
        error_log_find(path[0], path[1], strtoull(path[2], NULL, 10), request->arena);
    return report != NULL
               ? report
               : "{\"Status\": \"Fail\", \"Message\": \"No bad rows are kept for that load\"}\n";
}

static void start_load(Request *request, Query *query, const AstWrite *statement) {
    StreamLoadRequest load = load_request(request);
    load.statement = statement;
    load.error_url = error_url_of(request);
    request->state = stream_load_begin(engine_store(request->site->engine), query, &load);
}

Status begin_load(Request *request) {
    const char *description = arena_printf(request->arena, "Stream Load into %s.%s",
                                           request->parameters[0], request->parameters[1]);
    Query *query = NULL;
    TRY(session_begin_query(request->session, bytes_of(description), &query));
    start_load(request, query, NULL);
    return OK;
}

/* The statement names the table, as the path otherwise does. */
MUST_CHECK static Status start_statement(Request *request, Query *query) {
    const AstWrite *statement = NULL;
    TRY(load_statement_parse(query, request->header(request->header_context, "sql"), &statement));
    request->parameters[0] = statement->table.database;
    request->parameters[1] = statement->table.name;
    TRY(gate_require(request, PRIVILEGE_LOAD));
    start_load(request, query, statement);
    return OK;
}

Status begin_sql_load(Request *request) {
    Query *query = NULL;
    TRY(session_begin_query(request->session, bytes_of("Stream Load by SQL"), &query));
    Failure failure = {0};
    failure_keep(&failure, start_statement(request, query));
    if (failure.status != OK) {
        session_end_query(request->session);
    }
    return failure_raise(&failure);
}

void receive_load(Request *request, Bytes piece) {
    stream_load_write(request->state, piece);
}

static TableName loaded_table(const Request *request) {
    return (TableName){request->parameters[0], request->parameters[1]};
}

void abort_load(Request *request) {
    stream_load_abort(request->state);
    session_end_load(request->session, loaded_table(request), NULL);
}

const char *finish_load(Request *request) {
    const char *reply = arena_text(request->arena, bytes_of(stream_load_finish(request->state)));
    session_end_load(request->session, loaded_table(request), stream_load_reply(request->state));
    return reply;
}

MUST_CHECK static Status settle(Request *request, Settlement *settlement) {
    StreamLoadRequest load = load_request(request);
    Store *store = engine_store(request->site->engine);
    TRY(access_require_sight(request->session, load.database, NULL));
    TRY(settlement_find(store, request->arena, &load, settlement));
    /* Whoever may see the database may learn that a transaction is not there. */
    if (settlement->load.state != LOAD_UNKNOWN) {
        TRY(access_require(request->session, PRIVILEGE_LOAD, load.database, settlement->table));
    }
    Query *query = NULL;
    TRY(session_begin_query(request->session, bytes_of("End of a two-phase load"), &query));
    Failure failure = {0};
    failure_keep(&failure, settlement_run(store, query, settlement));
    session_end_query(request->session);
    return failure_raise(&failure);
}

const char *finish_second_phase(Request *request) {
    Settlement settlement = {0};
    Status status = settle(request, &settlement);
    return settlement_reply(&settlement, status, request->arena);
}

Status answer_load_state(Request *request, Text *data) {
    const char *database = request->parameters[0];
    const char *label = request->argument(request->header_context, "label");
    if (label == NULL || *label == '\0') {
        return fail(ER_WRONG_ARGUMENTS, "No label is given: add ?label=...");
    }
    TRY(access_require_sight(request->session, database, NULL));
    LabelFactsList labels = {0};
    TRY(labels_list(engine_store(request->site->engine), database, (LabelSearch){.name = label},
                    request->arena, &labels));
    LoadState state = labels.count > 0 ? labels.items[0].state : LOAD_UNKNOWN;
    text_printf(data, "\"%s\"", load_state_name(state));
    /* Older clients look for it outside `data`. */
    text_printf(data, ", \"state\": \"%s\"", load_state_name(state));
    return OK;
}
