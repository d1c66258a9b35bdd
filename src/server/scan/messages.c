#include "server/scan/messages.h"

#include "base/arena.h"
#include "base/bytes.h"
#include "base/status.h"
#include "format/thrift/wire.h"
#include "io/output.h"
#include "plan/plan.h"
#include "server/scan/caller.h"
#include "types/type.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* The ids of fields. */
enum {
    CALL_PARAMETERS = 1,
    OPEN_TABLETS = 4,
    OPEN_PLAN = 5,
    OPEN_BATCH_ROWS = 6,
    OPEN_IDLE_MINUTES = 11,
    OPEN_TIMEOUT_SECONDS = 12,
    NEXT_SCANNER = 1, /* The same when it is closed. */
    NEXT_OFFSET = 2,

    REPLY_RESULT = 0,
    RESULT_STATUS = 1,
    STATUS_CODE = 1,
    STATUS_MESSAGES = 2,
    OPENED_SCANNER = 2,
    OPENED_COLUMNS = 3,
    COLUMN_NAME = 1,
    COLUMN_TYPE = 2,
    BATCH_IS_END = 2,
    BATCH_STREAM = 3,
    EXCEPTION_MESSAGE = 1,
    EXCEPTION_KIND = 2,
};

/* Of TStatusCode, those that every version of the connectors knows. */
enum {
    CODE_OK = 0,
    CODE_CANCELLED = 1,
    CODE_OUT_OF_MEMORY = 5,
    CODE_INTERNAL_ERROR = 6,
    CODE_TIMEOUT = 8,
    CODE_NOT_FOUND = 31,
    CODE_INVALID_ARGUMENT = 33,
    CODE_NOT_AUTHORIZED = 38,
};

enum {
    EXCEPTION_UNKNOWN_METHOD = 1
};

/* TPrimitiveType. */
static const uint8_t primitive_types[TYPE_ID_COUNT] = {
    [TYPE_NULL] = 1,   [TYPE_BOOLEAN] = 2,         [TYPE_TINYINT] = 3,   [TYPE_SMALLINT] = 4,
    [TYPE_INT] = 5,    [TYPE_BIGINT] = 6,          [TYPE_LARGEINT] = 14, [TYPE_FLOAT] = 7,
    [TYPE_DOUBLE] = 8, [TYPE_DECIMAL] = 31,        [TYPE_DATE] = 26,     [TYPE_DATETIME] = 27,
    [TYPE_CHAR] = 13,  [TYPE_VARCHAR] = 15,        [TYPE_STRING] = 23,   [TYPE_ARRAY] = 20,
    [TYPE_MAP] = 21,   [TYPE_STRUCT] = 22,         [TYPE_JSON] = 32,     [TYPE_BITMAP] = 23,
    [TYPE_HLL] = 23,   [TYPE_QUANTILE_STATE] = 23,
};

static const WireValue *find_field(const WireValue *parameters, uint16_t id, WireType type) {
    const WireValue *field = wire_field(parameters, id);
    return field != NULL && field->type == type ? field : NULL;
}

static Bytes text_field(const WireValue *parameters, uint16_t id) {
    const WireValue *field = find_field(parameters, id, WIRE_TEXT);
    return field != NULL ? field->text : (Bytes){0};
}

static uint64_t number_field(const WireValue *parameters, uint16_t id, WireType type,
                             uint64_t absent) {
    const WireValue *field = find_field(parameters, id, type);
    return field != NULL ? field->bits : absent;
}

static ScanCall read_open(const WireValue *parameters, Arena *arena) {
    ScanCall call = {
        .method = SCAN_OPEN,
        .order.token = text_field(parameters, OPEN_PLAN),
        .order.timeout_seconds =
            (int32_t)number_field(parameters, OPEN_TIMEOUT_SECONDS, WIRE_I32, 0),
        .batch_rows = (int32_t)number_field(parameters, OPEN_BATCH_ROWS, WIRE_I32, 0),
        .idle_minutes = (int16_t)number_field(parameters, OPEN_IDLE_MINUTES, WIRE_I16, 0),
    };
    const WireValue *tablets = find_field(parameters, OPEN_TABLETS, WIRE_LIST);
    for (size_t index = 0; tablets != NULL && index < tablets->items.count; index++) {
        const WireValue *tablet = &tablets->items.items[index];
        if (tablet->type == WIRE_I64) {
            LIST_PUSH(arena, &call.order.splits, tablet->bits);
        }
    }
    return call;
}

ScanCall scan_call_read(const WireCall *call, Arena *arena) {
    const WireValue *parameters = wire_field(&call->arguments, CALL_PARAMETERS);
    if (bytes_equal(call->method, bytes_of("open_scanner"))) {
        ScanCall open = read_open(parameters, arena);
        open.order.token.data = (const uint8_t *)arena_text(arena, open.order.token);
        return open;
    }
    ScanCall other = {.scanner_id = text_field(parameters, NEXT_SCANNER),
                      .offset =
                          (int64_t)number_field(parameters, NEXT_OFFSET, WIRE_I64, UINT64_MAX)};
    other.scanner_id.data = (const uint8_t *)arena_text(arena, other.scanner_id);
    if (bytes_equal(call->method, bytes_of("get_next"))) {
        other.method = SCAN_NEXT;
    } else if (bytes_equal(call->method, bytes_of("close_scanner"))) {
        other.method = SCAN_CLOSE;
    }
    return other;
}

static int code_of(Status status) {
    switch (status) {
    case OK:
        return CODE_OK;
    case ER_QUERY_INTERRUPTED:
    case ER_SERVER_SHUTDOWN:
        return CODE_CANCELLED;
    case ER_OUT_OF_RESOURCES:
        return CODE_OUT_OF_MEMORY;
    case ER_QUERY_TIMEOUT:
    case ER_NET_READ:
        return CODE_TIMEOUT;
    case ER_NO_OPEN_CURSOR:
        return CODE_NOT_FOUND;
    case ER_WRONG_ARGUMENTS:
        return CODE_INVALID_ARGUMENT;
    case ER_ACCESS_DENIED:
    case ER_TABLE_ACCESS_DENIED:
    case ER_SECURE_TRANSPORT_REQUIRED:
        return CODE_NOT_AUTHORIZED;
    default:
        return CODE_INTERNAL_ERROR;
    }
}

/* A failure is short, and is charged to nothing, as it may be that memory has run out. */
static Output begin_result(const Caller *caller, Status status) {
    Output out = {.buffer.budget = status == OK ? caller->budget : NULL};
    wire_begin_reply(&out, &caller->call, false);
    wire_begin_field(&out, REPLY_RESULT, WIRE_STRUCT);
    wire_begin_field(&out, RESULT_STATUS, WIRE_STRUCT);
    wire_write_integer_field(&out, STATUS_CODE, WIRE_I32, code_of(status));
    if (status != OK) {
        wire_begin_list(&out, STATUS_MESSAGES, WIRE_TEXT, 1);
        wire_write_text(&out, status_message());
    }
    wire_end_struct(&out);
    return out;
}

MUST_CHECK static Status send_result(Caller *caller, Output *out) {
    wire_end_struct(out);
    wire_end_struct(out);
    return caller_send(caller, out);
}

Status reply_with_status(Caller *caller, Status status) {
    CLEANUP(output_free) Output out = begin_result(caller, status);
    return send_result(caller, &out);
}

Status reply_with_scanner(Caller *caller, const char *id, const ResultColumn *columns,
                          size_t column_count) {
    CLEANUP(output_free) Output out = begin_result(caller, OK);
    wire_write_text_field(&out, OPENED_SCANNER, id);
    wire_begin_list(&out, OPENED_COLUMNS, WIRE_STRUCT, column_count);
    for (const ResultColumn *column = columns; column < columns + column_count; column++) {
        wire_write_text_field(&out, COLUMN_NAME, column->name);
        wire_write_integer_field(&out, COLUMN_TYPE, WIRE_I32, primitive_types[column->type.id]);
        wire_end_struct(&out);
    }
    return send_result(caller, &out);
}

Status reply_with_rows(Caller *caller, Bytes arrow_stream) {
    if (arrow_stream.length > INT32_MAX) {
        return fail(ER_DATA_TOO_LONG, "A row is too large for Thrift");
    }
    CLEANUP(output_free) Output out = begin_result(caller, OK);
    wire_write_integer_field(&out, BATCH_IS_END, WIRE_BOOLEAN, arrow_stream.length == 0);
    if (arrow_stream.length > 0) {
        wire_begin_field(&out, BATCH_STREAM, WIRE_TEXT);
        wire_write_bytes(&out, arrow_stream);
    }
    return send_result(caller, &out);
}

Status reply_to_unknown_method(Caller *caller) {
    CLEANUP(output_free) Output out = {.buffer.budget = caller->budget};
    wire_begin_reply(&out, &caller->call, true);
    wire_write_text_field(&out, EXCEPTION_MESSAGE,
                          "This service has open_scanner, get_next and close_scanner");
    wire_write_integer_field(&out, EXCEPTION_KIND, WIRE_I32, EXCEPTION_UNKNOWN_METHOD);
    wire_end_struct(&out);
    return caller_send(caller, &out);
}
