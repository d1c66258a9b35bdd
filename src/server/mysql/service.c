#include "server/mysql/service.h"

#include "base/arena.h"
#include "base/budget.h"
#include "base/bytes.h"
#include "base/log.h"
#include "base/query.h"
#include "base/settings.h"
#include "base/status.h"
#include "engine/engine.h"
#include "engine/session.h"
#include "plan/plan.h"
#include "server/listener.h"
#include "server/mysql/handshake.h"
#include "server/mysql/reply.h"
#include "server/mysql/wire.h"
#include "sql/lexer.h"
#include "table/store.h"
#include "vector/vector.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

typedef enum Command {
    COM_QUIT = 1,
    COM_INIT_DB = 2,
    COM_QUERY = 3,
    COM_FIELD_LIST = 4,
    COM_PING = 14,
    COM_STMT_PREPARE = 22,
    COM_STMT_SEND_LONG_DATA = 24,
    COM_STMT_CLOSE = 25,
    COM_SET_OPTION = 27,
    COM_RESET_CONNECTION = 31,
} Command;

enum {
    COMMAND_BYTES_MAX = 1 << 30
};

typedef struct Conversation {
    Wire wire;
    Engine *engine;
    Session *session;
    bool allows_several_statements;
    bool has_quit;
    const ResultColumn *columns; /* Of the result set under way, if there is one. */
} Conversation;

static uint16_t server_flags(const Conversation *conversation) {
    return session_settings(conversation->session)->autocommit ? SERVER_AUTOCOMMIT : 0;
}

static Status send_columns(void *context, const ResultColumn *columns, size_t column_count) {
    Conversation *conversation = context;
    conversation->columns = columns;
    return reply_columns(&conversation->wire, columns, column_count, server_flags(conversation));
}

static Status send_rows(void *context, const Batch *batch) {
    Conversation *conversation = context;
    /* A client that stops reading must not keep a cancelled query, and its memory, alive. */
    conversation->wire.query = session_query(conversation->session);
    Status status = reply_rows(&conversation->wire, conversation->columns, batch);
    conversation->wire.query = NULL;
    return status;
}

static Status send_completion(void *context, const Completion *completion) {
    Conversation *conversation = context;
    Wire *wire = &conversation->wire;
    uint16_t flags = server_flags(conversation) | (completion->has_more ? SERVER_MORE_RESULTS : 0);
    bool has_rows = conversation->columns != NULL;
    conversation->columns = NULL;
    TRY(has_rows ? reply_end(wire, flags)
                 : reply_ok(wire, completion->affected_rows, flags, completion->info));
    /* The client need not wait while the statement cleans up. */
    return wire_flush(wire);
}

static bool has_several_statements(Bytes sql) {
    if (sql.length == 0 || memchr(sql.data, ';', sql.length - 1) == NULL) {
        return false;
    }
    Lexer lexer = lexer_over(sql);
    bool has_ended = false;
    for (Token token = lexer_next(&lexer); token.kind != TOKEN_END && token.kind != TOKEN_UNCLOSED;
         token = lexer_next(&lexer)) {
        bool is_end = token.kind == TOKEN_SYMBOL && token.spelling[0] == ';';
        if (has_ended && !is_end) {
            return true;
        }
        has_ended = is_end;
    }
    return false;
}

static Status run_query(Conversation *conversation, Bytes sql) {
    if (!conversation->allows_several_statements && has_several_statements(sql)) {
        return fail(ER_PARSE, "Send one statement at a time, or connect with the client's option "
                              "for multiple statements");
    }
    conversation->columns = NULL;
    Responder responder = {.columns = send_columns,
                           .rows = send_rows,
                           .complete = send_completion,
                           .context = conversation};
    return session_execute(conversation->session, sql, &responder);
}

static Status use_database(Conversation *conversation, Bytes name) {
    CLEANUP(arena_cleanup) Arena *arena = arena_create(NULL);
    return session_use(conversation->session, arena_text(arena, name));
}

static Status send_fields(Conversation *conversation, Query *query, Bytes name) {
    if (query->database == NULL) {
        return fail(ER_NO_DB, "No database selected");
    }
    Snapshot *table = NULL;
    TRY(store_pin(engine_store(conversation->engine), query,
                  (TableName){query->database, arena_text(query->arena, name)}, &table));
    return reply_fields(&conversation->wire, snapshot_schema(table), server_flags(conversation));
}

/* The stock clients complete column names from this. */
static Status list_fields(Conversation *conversation, Reader *request) {
    Bytes table = read_terminated(request);
    Bytes pattern = read_terminated(request);
    if (pattern.length > 0 && !bytes_equal(pattern, bytes_of("%"))) {
        return fail(ER_NOT_SUPPORTED, "A field list takes no pattern: use SHOW COLUMNS ... LIKE");
    }
    Query *query = NULL;
    TRY(session_begin_query(conversation->session, bytes_of("Field list"), &query));
    Status status = send_fields(conversation, query, table);
    session_end_query(conversation->session);
    return status;
}

/* Queues the reply, unless it is an error. */
static Status run_command(Conversation *conversation, Bytes message) {
    Reader reader = reader_over(message.data, message.length);
    uint8_t command = reader_u8(&reader);
    switch (command) {
    case COM_QUERY:
        return run_query(conversation, reader_slice(&reader, reader_remaining(&reader)));
    case COM_QUIT:
        conversation->has_quit = true;
        return OK;
    case COM_INIT_DB:
        TRY(use_database(conversation, read_terminated(&reader)));
        break;
    case COM_FIELD_LIST:
        return list_fields(conversation, &reader);
    case COM_RESET_CONNECTION:
        session_reset(conversation->session);
        break;
    case COM_PING:
        break;
    case COM_SET_OPTION:
        conversation->allows_several_statements = reader_u16le(&reader) == 0;
        return reply_end(&conversation->wire, server_flags(conversation));
    case COM_STMT_PREPARE:
        return fail(ER_NOT_SUPPORTED, "Server-side prepared statements are not supported");
    case COM_STMT_SEND_LONG_DATA:
    case COM_STMT_CLOSE:
        return OK; /* These never get a reply. */
    default:
        return fail(ER_UNKNOWN_COMMAND, "Unknown command %d", command);
    }
    return reply_ok(&conversation->wire, 0, server_flags(conversation), NULL);
}

/* A failure here ends the connection. */
static Status converse(Conversation *conversation, Peer *peer) {
    Wire *wire = &conversation->wire;
    Client client = {.address = peer->address,
                     .has_left = peer_has_left,
                     .disconnect = peer_disconnect,
                     .context = peer};
    TRY(session_open(conversation->engine, &client, &conversation->session));
    TRY(handshake_run(wire, conversation->session, &conversation->allows_several_statements));
    TRY(reply_ok(wire, 0, server_flags(conversation), NULL));
    while (!conversation->has_quit) {
        TRY(wire_flush(wire));
        const Settings *settings = session_settings(conversation->session);
        wire_set_timeouts(wire, settings->wait_timeout_seconds,
                          settings->net_write_timeout_seconds);
        Bytes message;
        TRY(wire_read(wire, COMMAND_BYTES_MAX, &message));
        Status status = run_command(conversation, message);
        if (status != OK) {
            TRY(reply_error(wire, status));
        }
    }
    return OK;
}

/* Closes the wire, with a last word if `reason` is a failure. */
static void part(Wire *wire, const Peer *peer, Status reason) {
    LOG_VERBOSE(LOG_SERVER, VERBOSE_EVENTS, "Closing %s: %s", peer->address,
                reason != OK ? status_message() : "it has quit");
    if (reason != OK && !wire->is_broken &&
        (reply_error(wire, reason) != OK || wire_flush(wire) != OK)) {
        LOG_VERBOSE(LOG_SERVER, VERBOSE_STEPS, "%s could not be told why", peer->address);
    }
    wire_free(wire);
}

static void serve(void *engine, Peer *peer) {
    Budget *budget = engine_budget(engine);
    Conversation conversation = {
        .wire = {.socket = peer->socket, .input.budget = budget, .output.budget = budget},
        .engine = engine};
    part(&conversation.wire, peer, converse(&conversation, peer));
    session_close(conversation.session);
}

static void refuse(Peer *peer, Status reason) {
    part(&(Wire){.socket = peer->socket}, peer, reason);
}

Service mysql_service(Engine *engine) {
    return (Service){.name = "mysql", .serve = serve, .refuse = refuse, .context = engine};
}
