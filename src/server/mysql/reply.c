#include "server/mysql/reply.h"

#include "base/bytes.h"
#include "base/status.h"
#include "server/mysql/wire.h"

#include <stddef.h>
#include <stdint.h>
#include <string.h>

enum {
    MARK_END = 0xfe,
    MARK_ERROR = 0xff,
    SQL_STATE_BYTES = 5,
};

#define ERRORS(...)     \
    (const Status[]) {  \
        __VA_ARGS__, OK \
    }

/* Every other error has HY000. */
static const struct {
    const char *state;
    const Status *errors;
} sql_states[] = {
    {"08004", ERRORS(ER_CON_COUNT_ERROR)},
    {"08S01", ERRORS(ER_HANDSHAKE_ERROR, ER_UNKNOWN_COMMAND, ER_SERVER_SHUTDOWN,
                     ER_NET_PACKET_TOO_LARGE, ER_NET_READ, ER_NET_WRITE)},
    {"21000", ERRORS(ER_OPERAND_COLUMNS, ER_SUBQUERY_ROWS, ER_WRONG_NUMBER_OF_COLUMNS)},
    {"21S01", ERRORS(ER_WRONG_VALUE_COUNT)},
    {"22001", ERRORS(ER_DATA_TOO_LONG)},
    {"22003", ERRORS(ER_OUT_OF_RANGE)},
    {"22007", ERRORS(ER_WRONG_VALUE)},
    {"23000", ERRORS(ER_BAD_NULL, ER_AMBIGUOUS_FIELD, ER_DUP_ENTRY)},
    {"25000", ERRORS(ER_NOT_IN_TRANSACTION)},
    {"28000", ERRORS(ER_ACCESS_DENIED)},
    {"3D000", ERRORS(ER_NO_DB)},
    {"40001", ERRORS(ER_WRITE_CONFLICT)},
    {"42000",
     ERRORS(ER_BAD_DB, ER_PARSE, ER_EMPTY_QUERY, ER_NONUNIQ_TABLE, ER_NOT_SUPPORTED, ER_REGEXP,
            ER_UNKNOWN_FUNCTION, ER_WRONG_FIELD_WITH_GROUP, ER_WRONG_PARAMETER_COUNT,
            ER_WRONG_VALUE_FOR_VAR, ER_DBACCESS_DENIED, ER_TABLE_ACCESS_DENIED,
            ER_SPECIFIC_ACCESS_DENIED, ER_NONEXISTING_GRANT, ER_TOO_MANY_STATEMENTS, ER_DUP_KEYNAME,
            ER_WRONG_FIELD_SPEC, ER_INVALID_DEFAULT, ER_KEY_COLUMN_DOES_NOT_EXIST,
            ER_TOO_BIG_FIELDLENGTH, ER_WRONG_AUTO_KEY, ER_CANT_DROP_FIELD_OR_KEY, ER_WRONG_DB_NAME,
            ER_WRONG_TABLE_NAME, ER_FIELD_SPECIFIED_TWICE, ER_WRONG_COLUMN_NAME,
            ER_WRONG_KEY_COLUMN, ER_TOO_BIG_PRECISION)},
    {"42S01", ERRORS(ER_TABLE_EXISTS)},
    {"42S02", ERRORS(ER_BAD_TABLE, ER_NO_SUCH_TABLE)},
    {"42S21", ERRORS(ER_DUP_FIELDNAME)},
    {"42S22", ERRORS(ER_BAD_FIELD)},
    {"0A000", ERRORS(ER_ALTER_NOT_SUPPORTED)},
    {"70100", ERRORS(ER_QUERY_INTERRUPTED)},
};

static const char *sql_state(Status error) {
    for (size_t index = 0; index < COUNT_OF(sql_states); index++) {
        for (const Status *listed = sql_states[index].errors; *listed != OK; listed++) {
            if (*listed == error) {
                return sql_states[index].state;
            }
        }
    }
    return "HY000";
}

Status reply_ok(Wire *wire, uint64_t affected_rows, SessionState state, const char *info) {
    Bytes text = bytes_of(info != NULL ? info : "");
    uint8_t *out = NULL;
    TRY(wire_begin(wire, REPLY_FIXED_BYTES + text.length, &out));
    out = put_fixed(out, MARK_OK, 1);
    out = put_length(out, affected_rows);
    out = put_length(out, 0); /* The last generated id. */
    out = put_fixed(out, state.flags, 2);
    out = put_fixed(out, state.warning_count, 2);
    return wire_end(wire, text.length > 0 ? put_counted(out, text) : out);
}

Status reply_error(Wire *wire, Status error) {
    Bytes message = bytes_of(status_message());
    uint8_t *out = NULL;
    TRY(wire_begin(wire, REPLY_FIXED_BYTES + message.length, &out));
    out = put_fixed(out, MARK_ERROR, 1);
    out = put_fixed(out, error, 2);
    out = put_fixed(out, '#', 1);
    out = mempcpy(out, sql_state(error), SQL_STATE_BYTES);
    return wire_end(wire, mempcpy(out, message.data, message.length));
}

Status reply_end(Wire *wire, SessionState state) {
    uint8_t *out = NULL;
    TRY(wire_begin(wire, REPLY_FIXED_BYTES, &out));
    out = put_fixed(out, MARK_END, 1);
    out = put_fixed(out, state.warning_count, 2);
    return wire_end(wire, put_fixed(out, state.flags, 2));
}
