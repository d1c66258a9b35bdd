#include "server/mysql/rsa.h"

#include "base/arena.h"
#include "base/bytes.h"
#include "base/library.h"
#include "base/status.h"
#include "base/thread.h"

#include <openssl/bio.h>
#include <openssl/evp.h>
#include <openssl/pem.h>
#include <openssl/rsa.h>
#include <openssl/types.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define CRYPTO_FUNCTIONS(each)         \
    each(EVP_PKEY_Q_keygen)            \
    each(EVP_PKEY_CTX_new)             \
    each(EVP_PKEY_CTX_free)            \
    each(EVP_PKEY_CTX_set_rsa_padding) \
    each(EVP_PKEY_decrypt_init)        \
    each(EVP_PKEY_decrypt)             \
    each(PEM_write_bio_PUBKEY)         \
    each(BIO_new)                      \
    each(BIO_s_mem)                    \
    each(BIO_read_ex)                  \
    each(BIO_free)

DEFINE_LIBRARY(crypto, "libcrypto.so.3", CRYPTO_FUNCTIONS);

enum {
    KEY_BITS = 2048,
    PEM_BYTES_MAX = 1024,
};

MUST_CHECK static Status find_key(EVP_PKEY **out) {
    static Mutex lock; /* Guards `key`. Nothing is taken under it. */
    static EVP_PKEY *key;
    TRY(library_load(&crypto_library));
    LOCK_GUARD(&lock);
    if (key == NULL) {
        key = crypto.EVP_PKEY_Q_keygen(NULL, NULL, "RSA", (size_t)KEY_BITS);
    }
    *out = key;
    return key != NULL ? OK : fail(ER_UNKNOWN, "libcrypto cannot make an RSA key");
}

Status rsa_public_pem(Arena *arena, Bytes *out) {
    EVP_PKEY *key = NULL;
    TRY(find_key(&key));
    uint8_t *pem = arena_allocate(arena, PEM_BYTES_MAX);
    size_t length = 0;
    BIO *text = crypto.BIO_new(crypto.BIO_s_mem());
    bool is_written = text != NULL && crypto.PEM_write_bio_PUBKEY(text, key) == 1 &&
                      crypto.BIO_read_ex(text, pem, PEM_BYTES_MAX, &length) == 1;
    crypto.BIO_free(text);
    *out = bytes_at(pem, length);
    return is_written ? OK : fail(ER_UNKNOWN, "libcrypto cannot write an RSA key");
}

Status rsa_decrypt(Arena *arena, Bytes sealed, Bytes *out) {
    EVP_PKEY *key = NULL;
    TRY(find_key(&key));
    size_t length = KEY_BITS / 8;
    uint8_t *plain = arena_allocate(arena, length);
    EVP_PKEY_CTX *context = crypto.EVP_PKEY_CTX_new(key, NULL);
    bool is_read =
        context != NULL && crypto.EVP_PKEY_decrypt_init(context) == 1 &&
        crypto.EVP_PKEY_CTX_set_rsa_padding(context, RSA_PKCS1_OAEP_PADDING) > 0 &&
        crypto.EVP_PKEY_decrypt(context, plain, &length, sealed.data, sealed.length) == 1;
    crypto.EVP_PKEY_CTX_free(context);
    *out = bytes_at(plain, is_read ? length : 0);
    return OK;
}
