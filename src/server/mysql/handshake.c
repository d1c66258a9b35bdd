#include "server/mysql/handshake.h"

#include "base/arena.h"
#include "base/bytes.h"
#include "base/settings.h"
#include "base/status.h"
#include "engine/session.h"
#include "server/mysql/authenticate.h"
#include "server/mysql/columns.h"
#include "server/mysql/conversation.h"
#include "server/mysql/reply.h"
#include "server/mysql/wire.h"
#include "server/site.h"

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
    CLIENT_TLS = 1 << 11,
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
    CHALLENGE_HEAD_BYTES = 8,
    ANSWER_UNUSED_BYTES = 28, /* A packet limit, a collation and filler. */
    TIMEOUT_SECONDS = 10,
};

static Status greet(Conversation *conversation) {
    char *challenge = conversation->challenge;
    if (getentropy(challenge, CHALLENGE_BYTES) != 0) {
        return fail(ER_UNKNOWN, "The system has no source of random numbers");
    }
    for (size_t index = 0; index < CHALLENGE_BYTES; index++) {
        challenge[index] = (char)('0' + (challenge[index] & 63));
    }
    const SettingDef *version = NULL;
    TRY(settings_find("version", &version));
    uint32_t offered = OFFERED | (conversation->site->tls != NULL ? CLIENT_TLS : 0);
    Wire *wire = &conversation->wire;
    uint8_t *out = NULL;
    TRY(wire_begin(wire, GREETING_BYTES_MAX, &out));
    out = put_fixed(out, PROTOCOL_VERSION, 1);
    out = put_terminated(out, version->initial);
    out = put_fixed(out, session_id(conversation->session), 4);
    out = put_fixed(mempcpy(out, challenge, CHALLENGE_HEAD_BYTES), 0, 1);
    out = put_fixed(out, offered, 2);
    out = put_fixed(out, COLLATION_UTF8MB4, 1);
    out = put_fixed(out, conversation_state(conversation).flags, 2);
    out = put_fixed(out, offered >> 16, 2);
    out = put_fixed(out, CHALLENGE_BYTES + 1, 1);
    out = put_fixed(put_fixed(out, 0, 8), 0, 2); /* Reserved. */
    out = put_terminated(out, challenge + CHALLENGE_HEAD_BYTES);
    TRY(wire_end(wire, put_terminated(out, NATIVE_METHOD)));
    return wire_flush(wire);
}

static Status read_answer(Conversation *conversation, Reader *out) {
    Bytes answer;
    TRY(wire_read(&conversation->wire, LOGIN_BYTES_MAX, &answer));
    *out = reader_over(answer.data, answer.length);
    conversation->capabilities = reader_u32le(out);
    reader_slice(out, ANSWER_UNUSED_BYTES);
    if (out->overrun || (conversation->capabilities & CLIENT_PROTOCOL_41) == 0) {
        return fail(ER_HANDSHAKE_ERROR, "Bad handshake: Dory speaks protocol 4.1");
    }
    return OK;
}

/* `request` stands at the name of the method. It does not outlast the next read. */
static Status log_in(Conversation *conversation, Reader *request, Bytes user, Bytes proof,
                     Bytes database) {
    bool names_method = (conversation->capabilities & CLIENT_PLUGIN_AUTH) != 0;
    Bytes method = names_method ? read_terminated(request) : bytes_of(NATIVE_METHOD);
    if (request->overrun) {
        return fail(ER_HANDSHAKE_ERROR, "Bad handshake: the login is cut short");
    }
    CLEANUP(arena_cleanup) Arena *arena = arena_create(NULL);
    const char *database_name = arena_text(arena, database);
    Claim claim = {.user = arena_text(arena, user),
                   .method = arena_text(arena, method),
                   .proof = proof,
                   .can_switch = names_method};
    TRY(authenticate(conversation, &claim));
    return *database_name != '\0' ? session_use(conversation->session, database_name) : OK;
}

Status handshake_run(Conversation *conversation) {
    const Site *site = conversation->site;
    wire_limit_login(&conversation->wire, TIMEOUT_SECONDS);
    TRY(greet(conversation));
    Reader reader;
    TRY(read_answer(conversation, &reader));
    if ((conversation->capabilities & CLIENT_TLS) != 0 && reader_remaining(&reader) == 0) {
        if (site->tls == NULL) {
            return fail(ER_HANDSHAKE_ERROR, "Bad handshake: this server has no TLS certificate");
        }
        TRY(wire_start_tls(&conversation->wire, site->tls));
        TRY(read_answer(conversation, &reader));
    } else if (site->requires_tls) {
        return fail(ER_SECURE_TRANSPORT_REQUIRED, "This server takes only connections with TLS");
    }
    uint32_t wanted = conversation->capabilities;
    conversation->allows_several_statements = (wanted & CLIENT_MULTI_STATEMENTS) != 0;
    Bytes user = read_terminated(&reader);
    Bytes proof = reader_slice(&reader, (wanted & CLIENT_LONG_AUTH_DATA) != 0 ? read_length(&reader)
                                                                              : reader_u8(&reader));
    Bytes database =
        (wanted & CLIENT_CONNECT_WITH_DB) != 0 ? read_terminated(&reader) : bytes_of("");
    return log_in(conversation, &reader, user, proof, database);
}

Status handshake_change_user(Conversation *conversation, Reader *request) {
    wire_limit_login(&conversation->wire, TIMEOUT_SECONDS);
    Bytes user = read_terminated(request);
    Bytes proof = reader_slice(request, reader_u8(request));
    Bytes database = read_terminated(request);
    reader_slice(request, LESSER(reader_remaining(request), 2)); /* A collation. */
    return log_in(conversation, request, user, proof, database);
}
