#include "server/mysql/handshake.h"

#include "base/arena.h"
#include "base/bytes.h"
#include "base/settings.h"
#include "base/status.h"
#include "engine/session.h"
#include "server/mysql/reply.h"
#include "server/mysql/wire.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>
#include <unistd.h>

typedef enum Capability {
    CLIENT_LONG_PASSWORD = 1 << 0,
    CLIENT_FOUND_ROWS = 1 << 1,
    CLIENT_LONG_FLAG = 1 << 2,
    CLIENT_CONNECT_WITH_DB = 1 << 3,
    CLIENT_PROTOCOL_41 = 1 << 9,
    CLIENT_TRANSACTIONS = 1 << 13,
    CLIENT_SECURE_CONNECTION = 1 << 15,
    CLIENT_MULTI_STATEMENTS = 1 << 16,
    CLIENT_MULTI_RESULTS = 1 << 17,
    CLIENT_PLUGIN_AUTH = 1 << 19,
    CLIENT_LONG_AUTH_DATA = 1 << 21,
} Capability;

enum {
    OFFERED = CLIENT_LONG_PASSWORD | CLIENT_FOUND_ROWS | CLIENT_LONG_FLAG | CLIENT_CONNECT_WITH_DB |
              CLIENT_PROTOCOL_41 | CLIENT_TRANSACTIONS | CLIENT_SECURE_CONNECTION |
              CLIENT_MULTI_STATEMENTS | CLIENT_MULTI_RESULTS | CLIENT_PLUGIN_AUTH |
              CLIENT_LONG_AUTH_DATA,
    PROTOCOL_VERSION = 10,
    GREETING_BYTES_MAX = 256,
    CHALLENGE_BYTES = 20,
    CHALLENGE_HEAD_BYTES = 8,
    ANSWER_BYTES_MAX = 64 << 10,
    ANSWER_UNUSED_BYTES = 28, /* A packet limit, a collation and filler. */
    TIMEOUT_SECONDS = 10,
};

static Status greet(Wire *wire, const Session *session) {
    char challenge[CHALLENGE_BYTES + 1] = {0};
    if (getentropy(challenge, CHALLENGE_BYTES) != 0) {
        return fail(ER_UNKNOWN, "The system has no source of random numbers");
    }
    for (size_t index = 0; index < CHALLENGE_BYTES; index++) {
        challenge[index] = (char)('0' + (challenge[index] & 63));
    }
    const SettingDef *version = NULL;
    TRY(settings_find("version", &version));
    uint8_t *out = NULL;
    TRY(wire_begin(wire, GREETING_BYTES_MAX, &out));
    out = put_fixed(out, PROTOCOL_VERSION, 1);
    out = put_terminated(out, version->initial);
    out = put_fixed(out, session_id(session), 4);
    out = put_fixed(mempcpy(out, challenge, CHALLENGE_HEAD_BYTES), 0, 1);
    out = put_fixed(out, OFFERED, 2);
    out = put_fixed(out, COLLATION_UTF8MB4, 1);
    out = put_fixed(out, session_settings(session)->autocommit ? SERVER_AUTOCOMMIT : 0, 2);
    out = put_fixed(out, OFFERED >> 16, 2);
    out = put_fixed(out, sizeof challenge, 1);
    out = put_fixed(put_fixed(out, 0, 8), 0, 2); /* Reserved. */
    out = put_terminated(out, challenge + CHALLENGE_HEAD_BYTES);
    TRY(wire_end(wire, put_terminated(out, "mysql_native_password")));
    return wire_flush(wire);
}

Status handshake_run(Wire *wire, Session *session, bool *allows_several_statements) {
    wire_set_timeouts(wire, TIMEOUT_SECONDS, TIMEOUT_SECONDS);
    TRY(greet(wire, session));
    Bytes answer;
    TRY(wire_read(wire, ANSWER_BYTES_MAX, &answer));
    Reader reader = reader_over(answer.data, answer.length);
    uint32_t wanted = reader_u32le(&reader);
    reader_slice(&reader, ANSWER_UNUSED_BYTES);
    Bytes user = read_terminated(&reader);
    Bytes proof = reader_slice(&reader, (wanted & CLIENT_LONG_AUTH_DATA) != 0 ? read_length(&reader)
                                                                              : reader_u8(&reader));
    Bytes database =
        (wanted & CLIENT_CONNECT_WITH_DB) != 0 ? read_terminated(&reader) : bytes_of("");
    if (reader.overrun || (wanted & CLIENT_PROTOCOL_41) == 0) {
        return fail(ER_HANDSHAKE_ERROR, "Bad handshake: Dory speaks protocol 4.1, without TLS");
    }
    *allows_several_statements = (wanted & CLIENT_MULTI_STATEMENTS) != 0;
    CLEANUP(arena_cleanup) Arena *arena = arena_create(NULL);
    /* Some methods send no password as a single zero. */
    bool has_password = proof.length > 1 || (proof.length == 1 && proof.data[0] != 0);
    TRY(session_log_in(session, arena_text(arena, user), has_password));
    return database.length > 0 ? session_use(session, arena_text(arena, database)) : OK;
}
