#include "server/mysql/authenticate.h"

#include "base/arena.h"
#include "base/bytes.h"
#include "base/status.h"
#include "engine/access/login.h"
#include "engine/access/password.h"
#include "server/mysql/conversation.h"
#include "server/mysql/rsa.h"
#include "server/mysql/wire.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

enum {
    MARK_MORE_DATA = 0x01,
    MARK_SWITCH = 0xfe,
    SHA2_SEND_KEY = 2,
    SHA2_ACCEPTED = 3,
    SHA2_SEND_PASSWORD = 4,
};

static Status send_more_data(Wire *wire, Bytes data) {
    uint8_t *out = NULL;
    TRY(wire_begin(wire, 1 + data.length, &out));
    return wire_end(wire, mempcpy(put_fixed(out, MARK_MORE_DATA, 1), data.data, data.length));
}

static Status await_answer(Wire *wire, Bytes *out) {
    TRY(wire_flush(wire));
    return wire_read(wire, LOGIN_BYTES_MAX, out);
}

static Status switch_method(Conversation *conversation, Proof *proof) {
    const char *method = proof->kind == PROOF_SHA2 ? SHA2_METHOD : NATIVE_METHOD;
    uint8_t *out = NULL;
    TRY(wire_begin(&conversation->wire, strlen(method) + CHALLENGE_BYTES + 3, &out));
    out = put_terminated(put_fixed(out, MARK_SWITCH, 1), method);
    TRY(wire_end(&conversation->wire, put_terminated(out, conversation->challenge)));
    return await_answer(&conversation->wire, &proof->bytes);
}

/* Without TLS the password comes masked by the challenge, and encrypted with our key. */
static Status unseal_password(Conversation *conversation, Arena *arena, Bytes *password) {
    if (password->length == 1 && password->data[0] == SHA2_SEND_KEY) {
        Bytes key;
        TRY(rsa_public_pem(arena, &key));
        TRY(send_more_data(&conversation->wire, key));
        TRY(await_answer(&conversation->wire, password));
    }
    Bytes masked;
    TRY(rsa_decrypt(arena, *password, &masked));
    uint8_t *plain = arena_allocate(arena, masked.length);
    for (size_t index = 0; index < masked.length; index++) {
        plain[index] = masked.data[index] ^ conversation->challenge[index % CHALLENGE_BYTES];
    }
    *password = bytes_at(plain, masked.length);
    return OK;
}

/* For a user whose password is known only by its native hash. */
static Status authenticate_in_full(Conversation *conversation, const char *user) {
    CLEANUP(arena_cleanup) Arena *arena = arena_create(NULL);
    Proof proof = {.kind = PROOF_PLAIN};
    TRY(send_more_data(&conversation->wire, bytes_at(&(uint8_t){SHA2_SEND_PASSWORD}, 1)));
    TRY(await_answer(&conversation->wire, &proof.bytes));
    if (conversation->wire.tls == NULL) {
        TRY(unseal_password(conversation, arena, &proof.bytes));
    }
    proof.bytes.length -= proof.bytes.length > 0 && proof.bytes.data[proof.bytes.length - 1] == 0;
    return session_log_in(conversation->session, user, &proof);
}

Status authenticate(Conversation *conversation, const Claim *claim) {
    bool names_sha2 = strcmp(claim->method, SHA2_METHOD) == 0;
    bool uses_sha2 =
        names_sha2 || !session_accepts_proof(conversation->session, claim->user, PROOF_NATIVE);
    Proof proof = {.kind = uses_sha2 ? PROOF_SHA2 : PROOF_NATIVE,
                   .bytes = claim->proof,
                   .challenge = bytes_at(conversation->challenge, CHALLENGE_BYTES)};
    /* A client whose method is not that of the greeting may hold its proof back until asked. */
    bool has_answered = uses_sha2 ? names_sha2 && proof.bytes.length == SHA256_BYTES
                                  : strcmp(claim->method, NATIVE_METHOD) == 0;
    if (!has_answered && claim->can_switch) {
        TRY(switch_method(conversation, &proof));
    }
    /* Some clients send no password as a single zero. */
    if (proof.bytes.length == 1 && proof.bytes.data[0] == 0) {
        proof.bytes.length = 0;
    }
    if (!uses_sha2 || proof.bytes.length == 0) {
        return session_log_in(conversation->session, claim->user, &proof);
    }
    if (!session_accepts_proof(conversation->session, claim->user, PROOF_SHA2)) {
        return authenticate_in_full(conversation, claim->user);
    }
    TRY(session_log_in(conversation->session, claim->user, &proof));
    return send_more_data(&conversation->wire, bytes_at(&(uint8_t){SHA2_ACCEPTED}, 1));
}
