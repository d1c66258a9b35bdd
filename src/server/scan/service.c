/* A scanner belongs to its connection, which has one at a time. The query runs on the connection's
 * thread, and whenever it has a batch ready it stops to answer calls until one asks for that. */
#include "server/scan/service.h"

#include "base/arena.h"
#include "base/buffer.h"
#include "base/bytes.h"
#include "base/log.h"
#include "base/status.h"
#include "engine/engine.h"
#include "engine/scan/scan.h"
#include "engine/session.h"
#include "format/arrow/write/writer.h"
#include "io/output.h"
#include "plan/plan.h"
#include "server/listener.h"
#include "server/scan/caller.h"
#include "server/scan/messages.h"
#include "server/site.h"
#include "types/type.h"
#include "vector/vector.h"

#include <inttypes.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>

enum {
    SCANNERS_MAX = 256,
    USUAL_BATCH_ROWS = 4096,
    BATCH_ROWS_MAX = 65536,
    SECONDS_PER_MINUTE = 60,
    USUAL_IDLE_MINUTES = 15,
    IDLE_MINUTES_MAX = 60,
};

static atomic_size_t running_scanner_count;

typedef struct Scanner {
    Caller *caller;
    Arena *arena;
    Session *session;
    const char *id;
    size_t batch_rows;
    ArrowWriter *writer;
    uint64_t sent_rows;
    bool owes_reply; /* To the caller's last call. */
    bool is_closed;
} Scanner;

MUST_CHECK static Status refuse_call(Caller *caller, const ScanCall *call) {
    if (call->method == SCAN_UNKNOWN) {
        return reply_to_unknown_method(caller);
    }
    return reply_with_status(
        caller, call->method == SCAN_OPEN
                    ? fail(ER_WRONG_ARGUMENTS, "This connection has a scanner: close that first")
                    : fail(ER_NO_OPEN_CURSOR, "This connection has no such scanner"));
}

/* Answers calls until one asks for the next rows, or closes the scanner, which fails. */
MUST_CHECK static Status await_demand(Scanner *scanner) {
    Caller *caller = scanner->caller;
    while (!scanner->owes_reply) {
        TRY(caller_read_call(caller));
        ScanCall call = scan_call_read(&caller->call, caller->arena);
        if ((call.method != SCAN_NEXT && call.method != SCAN_CLOSE) ||
            !bytes_equal(call.scanner_id, bytes_of(scanner->id))) {
            TRY(refuse_call(caller, &call));
        } else if (call.method == SCAN_CLOSE) {
            scanner->is_closed = true;
            TRY(reply_with_status(caller, OK));
            return fail(ER_QUERY_INTERRUPTED, "The client has closed the scanner");
        } else if (call.offset != -1 && (uint64_t)call.offset != scanner->sent_rows) {
            /* It has lost a batch, or would get one twice. */
            TRY(reply_with_status(caller, fail(ER_WRONG_ARGUMENTS,
                                               "The offset is %" PRIu64 ", not %" PRId64,
                                               scanner->sent_rows, call.offset)));
        } else {
            scanner->owes_reply = true;
        }
    }
    return OK;
}

MUST_CHECK static Status send_batch(Scanner *scanner) {
    size_t row_count = arrow_writer_row_count(scanner->writer);
    CLEANUP(output_free) Output stream = {.buffer.budget = scanner->caller->budget};
    TRY(arrow_writer_flush(scanner->writer, &stream));
    TRY(await_demand(scanner));
    TRY(reply_with_rows(scanner->caller, buffer_bytes(&stream.buffer)));
    scanner->owes_reply = false;
    scanner->sent_rows += row_count;
    return OK;
}

MUST_CHECK static Status on_columns(void *context, const ResultColumn *columns, size_t count) {
    Scanner *scanner = context;
    TypeField *fields = ARENA_ARRAY(scanner->arena, TypeField, count);
    for (size_t index = 0; index < count; index++) {
        fields[index] = (TypeField){columns[index].name, columns[index].type};
    }
    scanner->caller->query = session_query(scanner->session);
    TRY(reply_with_scanner(scanner->caller, scanner->id, columns, count));
    scanner->owes_reply = false;
    scanner->writer = arrow_writer_open(fields, count, scanner->batch_rows, scanner->arena);
    return OK;
}

MUST_CHECK static Status on_rows(void *context, const Batch *batch) {
    Scanner *scanner = context;
    for (size_t row = 0; row < batch->row_count;) {
        TRY(arrow_writer_add(scanner->writer, batch, &row));
        TRY(arrow_writer_is_full(scanner->writer) ? send_batch(scanner) : OK);
    }
    return OK;
}

MUST_CHECK static Status on_complete(void *context, const Completion *completion) {
    (void)completion;
    Scanner *scanner = context;
    return arrow_writer_row_count(scanner->writer) > 0 ? send_batch(scanner) : OK;
}

MUST_CHECK static Status run_query(Scanner *scanner, const Site *site, Peer *peer,
                                   const ScanOrder *order) {
    if (site->requires_tls) {
        return fail(ER_SECURE_TRANSPORT_REQUIRED, SCANS_LACK_TLS);
    }
    Client client = {.host = peer->host,
                     .address = peer->address,
                     .has_left = peer_has_left,
                     .disconnect = peer_disconnect,
                     .context = peer};
    TRY(session_open(site->engine, &client, &scanner->session));
    CLEANUP(arena_cleanup) Arena *arena = arena_create(scanner->caller->budget);
    scanner->arena = arena;
    Status status =
        running_scanner_count++ < SCANNERS_MAX
            ? scan_run(scanner->session, order,
                       &(Responder){on_columns, on_rows, on_complete, scanner})
            : fail(ER_CON_COUNT_ERROR, "Too many scanners are open: the limit is %d", SCANNERS_MAX);
    running_scanner_count--;
    scanner->caller->query = NULL;
    session_close(scanner->session);
    return status;
}

/* Gives the same answer until the scanner is closed: connectors ask again after a failure, and must
 * never be told that a failed scan has ended. */
MUST_CHECK static Status report_outcome(Scanner *scanner, Status outcome, const char *message) {
    while (!scanner->is_closed && !scanner->caller->is_broken) {
        Status status = await_demand(scanner);
        if (status != OK) {
            return scanner->is_closed ? OK : status;
        }
        TRY(outcome == OK ? reply_with_rows(scanner->caller, (Bytes){0})
                          : reply_with_status(scanner->caller, fail(outcome, "%s", message)));
        scanner->owes_reply = false;
    }
    return OK;
}

MUST_CHECK static Status serve_scanner(Caller *caller, const Site *site, Peer *peer,
                                       const ScanCall *call, const char *id, Arena *arena) {
    int64_t rows = call->batch_rows > 0 ? call->batch_rows : USUAL_BATCH_ROWS;
    int64_t minutes = call->idle_minutes > 0 ? call->idle_minutes : USUAL_IDLE_MINUTES;
    caller->idle_seconds = LESSER(minutes, IDLE_MINUTES_MAX) * SECONDS_PER_MINUTE;
    Scanner scanner = {.caller = caller,
                       .id = id,
                       .batch_rows = (size_t)LESSER(rows, BATCH_ROWS_MAX),
                       .owes_reply = true};
    Status outcome = run_query(&scanner, site, peer, &call->order);
    Status status = OK;
    if (scanner.writer != NULL) {
        const char *message = arena_text(arena, bytes_of(outcome != OK ? status_message() : ""));
        status = report_outcome(&scanner, outcome, message);
    } else if (!caller->is_broken) {
        status = reply_with_status(caller, outcome);
    }
    caller->idle_seconds = SECONDS_PER_MINUTE;
    return status;
}

MUST_CHECK static Status converse(Caller *caller, const Site *site, Peer *peer) {
    for (size_t number = 1; !caller->is_broken; number++) {
        TRY(caller_read_call(caller));
        CLEANUP(arena_cleanup) Arena *arena = arena_create(caller->budget);
        ScanCall call = scan_call_read(&caller->call, arena);
        TRY(call.method == SCAN_OPEN ? serve_scanner(caller, site, peer, &call,
                                                     arena_printf(arena, "%zu", number), arena)
                                     : refuse_call(caller, &call));
    }
    return OK;
}

void scan_serve(const Site *site, Peer *peer) {
    CLEANUP(caller_close)
    Caller caller = {.socket = peer->socket,
                     .budget = engine_budget(site->engine),
                     .idle_seconds = SECONDS_PER_MINUTE};
    if (converse(&caller, site, peer) != OK) {
        LOG_VERBOSE(LOG_SERVER, VERBOSE_EVENTS, "Scans for %s have ended: %s", peer->address,
                    status_message());
    }
}
