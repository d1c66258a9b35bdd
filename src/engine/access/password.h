/* Passwords as they are kept, and the checks of what a client sends to prove that it knows one.
 * libcrypto is loaded only once a password is not empty. */
#pragma once
#include "base/bytes.h"
#include "base/status.h"

#include <stdbool.h>
#include <stdint.h>

enum {
    SHA1_BYTES = 20,
    SHA256_BYTES = 32,
};

/* The hash of the hash of a password, for each method that it may be used with. With neither, the
 * password is empty. */
typedef struct Verifier {
    bool has_native;
    bool has_sha2;
    uint8_t native[SHA1_BYTES];
    uint8_t sha2[SHA256_BYTES];
} Verifier;

typedef enum ProofKind {
    PROOF_PLAIN,  /* The password itself. */
    PROOF_NATIVE, /* mysql_native_password's answer to `challenge`. */
    PROOF_SHA2,   /* caching_sha2_password's. */
} ProofKind;

/* Of any kind, no bytes stand for the empty password. */
typedef struct Proof {
    ProofKind kind;
    Bytes bytes;
    Bytes challenge;
} Proof;

static inline bool verifier_is_empty(const Verifier *verifier) {
    return !verifier->has_native && !verifier->has_sha2;
}

MUST_CHECK Status verifier_from_password(Bytes password, Verifier *out);
/* From MySQL's form: a star and 40 hexadecimal digits, or nothing. */
MUST_CHECK Status verifier_from_hash(const char *hash, Verifier *out);
/* Its time does not depend on where a wrong proof differs. */
MUST_CHECK Status verifier_check(const Verifier *verifier, const Proof *proof, bool *is_right);
