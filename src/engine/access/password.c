#include "engine/access/password.h"

#include "base/bytes.h"
#include "base/library.h"
#include "base/status.h"

#include <openssl/crypto.h>
#include <openssl/evp.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#define CRYPTO_FUNCTIONS(each) \
    each(EVP_Q_digest)         \
    each(CRYPTO_memcmp)

DEFINE_LIBRARY(crypto, "libcrypto.so.3", CRYPTO_FUNCTIONS);

enum {
    CHALLENGE_BYTES_MAX = 32
};

/* The length of the hash chooses the algorithm. */
MUST_CHECK static Status digest(Bytes input, size_t hash_bytes, uint8_t *out) {
    TRY(library_load(&crypto_library));
    const char *name = hash_bytes == SHA1_BYTES ? "SHA1" : "SHA256";
    if (crypto.EVP_Q_digest(NULL, name, NULL, input.data, input.length, out, NULL) != 1) {
        return fail(ER_NOT_SUPPORTED, "libcrypto cannot compute %s", name);
    }
    return OK;
}

MUST_CHECK static Status digest_twice(Bytes password, size_t hash_bytes, uint8_t *out) {
    uint8_t first[SHA256_BYTES];
    TRY(digest(password, hash_bytes, first));
    return digest(bytes_at(first, hash_bytes), hash_bytes, out);
}

Status verifier_from_password(Bytes password, Verifier *out) {
    *out = (Verifier){.has_native = password.length > 0, .has_sha2 = password.length > 0};
    if (password.length == 0) {
        return OK;
    }
    TRY(digest_twice(password, SHA1_BYTES, out->native));
    return digest_twice(password, SHA256_BYTES, out->sha2);
}

Status verifier_from_hash(const char *hash, Verifier *out) {
    *out = (Verifier){.has_native = *hash != '\0'};
    if (*hash == '\0') {
        return OK;
    }
    size_t digit_count = strspn(hash + 1, "0123456789abcdefABCDEF");
    if (*hash != '*' || digit_count != (size_t)2 * SHA1_BYTES || hash[1 + digit_count] != '\0') {
        return fail(ER_PASSWORD_FORMAT,
                    "A password's hash is a star and 40 hexadecimal digits. Give a password itself "
                    "with IDENTIFIED BY '...' or SET PASSWORD = PASSWORD('...')");
    }
    for (size_t index = 0; index < SHA1_BYTES; index++) {
        char pair[] = {hash[1 + (2 * index)], hash[2 + (2 * index)], '\0'};
        out->native[index] = (uint8_t)strtoul(pair, NULL, 16);
    }
    return OK;
}

/* An answer is the password's hash, masked by a hash of the challenge and of `kept`. Gives the hash
 * of what lies under the mask. */
MUST_CHECK static Status unmask(const Proof *proof, Bytes kept, uint8_t *out) {
    ASSERT(proof->challenge.length <= CHALLENGE_BYTES_MAX);
    Bytes first = proof->kind == PROOF_NATIVE ? proof->challenge : kept;
    Bytes second = proof->kind == PROOF_NATIVE ? kept : proof->challenge;
    uint8_t joined[CHALLENGE_BYTES_MAX + SHA256_BYTES];
    memcpy(mempcpy(joined, first.data, first.length), second.data, second.length);
    uint8_t hash[SHA256_BYTES];
    TRY(digest(bytes_at(joined, first.length + second.length), kept.length, hash));
    for (size_t index = 0; index < kept.length; index++) {
        hash[index] ^= proof->bytes.data[index];
    }
    return digest(bytes_at(hash, kept.length), kept.length, out);
}

Status verifier_check(const Verifier *verifier, const Proof *proof, bool *is_right) {
    *is_right = proof->bytes.length == 0 && verifier_is_empty(verifier);
    bool is_plain = proof->kind == PROOF_PLAIN;
    bool uses_sha2 = is_plain ? verifier->has_sha2 : proof->kind == PROOF_SHA2;
    Bytes kept =
        uses_sha2 ? bytes_at(verifier->sha2, SHA256_BYTES) : bytes_at(verifier->native, SHA1_BYTES);
    if (proof->bytes.length == 0 || (!is_plain && proof->bytes.length != kept.length)) {
        return OK;
    }
    uint8_t claimed[SHA256_BYTES];
    TRY(is_plain ? digest_twice(proof->bytes, kept.length, claimed) : unmask(proof, kept, claimed));
    *is_right = crypto.CRYPTO_memcmp(claimed, kept.data, kept.length) == 0 &&
                (uses_sha2 ? verifier->has_sha2 : verifier->has_native);
    return OK;
}
