#include "catalog/postgres/line.h"

#include "base/arena.h"
#include "base/bytes.h"
#include "base/clock.h"
#include "base/library.h"
#include "base/status.h"
#include "base/thread.h"

#include <endian.h>
#include <inttypes.h>
#include <limits.h>
#include <poll.h>
#include <postgresql/libpq-fe.h>
#include <postgresql/postgres_ext.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#define LINE_FUNCTIONS(each)   \
    each(PQconninfoParse)      \
    each(PQconninfoFree)       \
    each(PQconnectStartParams) \
    each(PQconnectPoll)        \
    each(PQstatus)             \
    each(PQsocket)             \
    each(PQsetNoticeProcessor) \
    each(PQsetnonblocking)     \
    each(PQfinish)             \
    each(PQerrorMessage)       \
    each(PQsendQueryParams)    \
    each(PQflush)              \
    each(PQconsumeInput)       \
    each(PQisBusy)             \
    each(PQgetResult)          \
    each(PQresultStatus)       \
    each(PQresultErrorField)   \
    each(PQntuples)            \
    each(PQgetvalue)           \
    each(PQgetlength)          \
    each(PQclear)

DEFINE_LIBRARY(pq, "libpq.so.5", LINE_FUNCTIONS);

enum {
    OID_BYTEA = 17,
    OID_BIGINT = 20,
    OID_BIGINT_ARRAY = 1016,
    BINARY = 1,
    POLL_MS = 100,
    ARRAY_HEAD_WORDS_MAX = 7,
};

static void add(Call *call, unsigned type, const void *value, size_t length) {
    ASSERT(call->count < PARAMETERS_MAX && length <= INT_MAX);
    call->types[call->count] = type;
    call->values[call->count] = length > 0 ? value : "";
    call->lengths[call->count++] = (int)length;
}

void call_add_number(Call *call, uint64_t number) {
    uint64_t sent = htobe64(number);
    add(call, OID_BIGINT, arena_copy(call->arena, &sent, sizeof sent), sizeof sent);
}

void call_add_bytes(Call *call, Bytes bytes) {
    add(call, OID_BYTEA, bytes.data, bytes.length);
}

static uint32_t *put_word(uint32_t *place, size_t word) {
    *place = htobe32((uint32_t)word);
    return place + 1;
}

void call_add_numbers(Call *call, const uint64_t *numbers, size_t count, size_t width) {
    uint32_t *start = ARENA_ARRAY(call->arena, uint32_t, ARRAY_HEAD_WORDS_MAX + (count * 3));
    size_t extents[] = {width > 0 ? count / width : count, width};
    size_t dimension_count = width > 0 ? 2 : 1;
    uint32_t *place = put_word(start, dimension_count);
    place = put_word(place, false); /* Whether it has a NULL. */
    place = put_word(place, OID_BIGINT);
    for (size_t dimension = 0; dimension < dimension_count; dimension++) {
        place = put_word(place, extents[dimension]);
        place = put_word(place, 1); /* The first subscript. */
    }
    for (size_t index = 0; index < count; index++) {
        place = put_word(place, sizeof *numbers);
        place = put_word(place, numbers[index] >> 32);
        place = put_word(place, numbers[index]);
    }
    add(call, OID_BIGINT_ARRAY, start, (size_t)(place - start) * sizeof *place);
}

MUST_CHECK static Status raise_error(const Line *line, const PGresult *result) {
    const char *state = pq.PQresultErrorField(result, PG_DIAG_SQLSTATE);
    const char *message = pq.PQresultErrorField(result, PG_DIAG_MESSAGE_PRIMARY);
    message = message != NULL ? message : pq.PQerrorMessage(line->handle);
    bool is_conflict = state != NULL && strcmp(state, SQL_STATE_CONFLICT) == 0;
    return fail(is_conflict ? ER_WRITE_CONFLICT : ER_FOREIGN_SOURCE, "%.*s",
                (int)strcspn(message, "\n"), message);
}

static bool is_ready(const Line *line, short events, int timeout_ms) {
    struct pollfd watched = {.fd = pq.PQsocket(line->handle), .events = events};
    return watched.fd < 0 || poll(&watched, 1, timeout_ms) > 0;
}

MUST_CHECK static Status await(const Line *line, short events) {
    int64_t started_ns = clock_now_ns();
    while (!is_ready(line, events, POLL_MS)) {
        int64_t timeout_ms = line->timeout_ms;
        if (clock_now_ns() - started_ns > timeout_ms * NS_PER_MS) {
            return fail(ER_FOREIGN_SOURCE, "it was silent for %" PRId64 " ms", timeout_ms);
        }
    }
    return OK;
}

MUST_CHECK static Status await_input(const Line *line, short events) {
    TRY(await(line, events));
    return pq.PQconsumeInput(line->handle) != 0 ? OK : raise_error(line, NULL);
}

MUST_CHECK static Status next_result(const Line *line, PGresult **out) {
    while (pq.PQisBusy(line->handle)) {
        TRY(await_input(line, POLLIN));
    }
    *out = pq.PQgetResult(line->handle);
    return OK;
}

static void clear_result(void *result) {
    pq.PQclear(result);
}

/* The rows come before the commit does, so nothing counts until the server is ready for more. */
MUST_CHECK static Status exchange(const Line *line, Call *call) {
    int formats[PARAMETERS_MAX];
    for (size_t index = 0; index < PARAMETERS_MAX; index++) {
        formats[index] = BINARY;
    }
    call->was_sent = true;
    if (!pq.PQsendQueryParams(line->handle, call->sql, call->count, call->types, call->values,
                              call->lengths, formats, BINARY)) {
        return raise_error(line, NULL);
    }
    for (int unsent; (unsent = pq.PQflush(line->handle)) != 0;) {
        TRY(unsent > 0 ? await_input(line, POLLIN | POLLOUT) : raise_error(line, NULL));
    }
    for (PGresult *result = NULL;;) {
        TRY(next_result(line, &result));
        if (result == NULL) {
            return OK;
        }
        arena_defer(call->arena, clear_result, result);
        ExecStatusType kind = pq.PQresultStatus(result);
        TRY(kind == PGRES_TUPLES_OK || kind == PGRES_COMMAND_OK ? OK : raise_error(line, result));
        call->result = result;
    }
}

static void ignore_notice(void *context, const char *message) {
    (void)context;
    (void)message;
}

/* libpq's own complaint would quote the URL, and so its password. */
MUST_CHECK static Status check_url(const char *url) {
    PQconninfoOption *options = pq.PQconninfoParse(url, NULL);
    pq.PQconninfoFree(options);
    return options != NULL ? OK : fail(ER_FOREIGN_SOURCE, "libpq does not understand its URL");
}

MUST_CHECK static Status connect_line(Line *line, Arena *arena) {
    /* The URL comes last, so that it wins. */
    const char *names[] = {"fallback_application_name", "target_session_attrs", "dbname", NULL};
    const char *values[] = {"dory", "read-write", line->url, NULL};
    TRY(library_load(&pq_library));
    TRY(check_url(line->url));
    line->handle = pq.PQconnectStartParams(names, values, true);
    pq.PQsetNoticeProcessor(line->handle, ignore_notice, NULL);
    PostgresPollingStatusType need = PGRES_POLLING_WRITING;
    while (pq.PQstatus(line->handle) != CONNECTION_BAD &&
           (need == PGRES_POLLING_WRITING || need == PGRES_POLLING_READING)) {
        TRY(await(line, need == PGRES_POLLING_READING ? POLLIN : POLLOUT));
        need = pq.PQconnectPoll(line->handle);
    }
    if (need != PGRES_POLLING_OK || pq.PQsetnonblocking(line->handle, 1) != 0) {
        return raise_error(line, NULL);
    }
    return exchange(
        line, &(Call){"SET default_transaction_isolation = 'read committed'", .arena = arena});
}

static void hang_up(Line *line) {
    if (line->handle != NULL) {
        pq.PQfinish(line->handle);
        line->handle = NULL;
    }
}

Status line_run(Line *line, Call *call) {
    LOCK_GUARD(&line->lock);
    /* All that an idle connection can be told is that it has been closed. */
    if (line->handle != NULL && is_ready(line, POLLIN, 0)) {
        hang_up(line);
    }
    Status status = line->handle == NULL ? connect_line(line, call->arena) : OK;
    status = status == OK ? exchange(line, call) : status;
    if (status != OK) {
        hang_up(line);
    }
    return status == ER_FOREIGN_SOURCE
               ? fail(status, "The catalog in PostgreSQL failed: %s", status_message())
               : status;
}

void line_hang_up(Line *line) {
    LOCK_GUARD(&line->lock);
    hang_up(line);
}

size_t call_row_count(const Call *call) {
    return (size_t)pq.PQntuples(call->result);
}

Bytes call_bytes(const Call *call, size_t row, int column) {
    return bytes_at(pq.PQgetvalue(call->result, (int)row, column),
                    (size_t)pq.PQgetlength(call->result, (int)row, column));
}

const char *call_text(const Call *call, size_t row, int column) {
    Bytes bytes = call_bytes(call, row, column);
    return bytes.length > 0 ? (const char *)bytes.data : "";
}

uint64_t call_number(const Call *call, size_t row, int column) {
    Bytes bytes = call_bytes(call, row, column);
    return bytes.length == sizeof(uint64_t) ? be64toh(load_u64(bytes.data)) : 0;
}
