/* AES, with keys and modes as MySQL has them. */
#include "base/bytes.h"
#include "base/int128.h"
#include "base/library.h"
#include "base/query.h"
#include "base/status.h"
#include "function/call.h"
#include "function/function.h"

#include <openssl/evp.h>
#include <openssl/types.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>

#define CIPHER_FUNCTIONS(each)      \
    each(EVP_get_cipherbyname)      \
    each(EVP_CIPHER_get_key_length) \
    each(EVP_CIPHER_CTX_new)        \
    each(EVP_CIPHER_CTX_free)       \
    each(EVP_CipherInit_ex)         \
    each(EVP_CipherUpdate)          \
    each(EVP_CipherFinal_ex)

DEFINE_LIBRARY(crypto, "libcrypto.so.3", CIPHER_FUNCTIONS);

typedef struct Cipher {
    EVP_CIPHER_CTX *context;
} Cipher;

static void release_cipher(void *object) {
    crypto.EVP_CIPHER_CTX_free(((Cipher *)object)->context);
}

MUST_CHECK static Status find_algorithm(Bytes mode, const EVP_CIPHER **out) {
    static const char *const chainings[] = {"ECB", "CBC", "CFB", "CFB1", "CFB8", "CTR", "OFB"};
    for (int bits = 128; bits <= 256; bits += 64) {
        for (size_t index = 0; index < COUNT_OF(chainings); index++) {
            char name[32];
            (void)snprintf(name, sizeof name, "AES_%d_%s", bits, chainings[index]);
            if (mode.length == 0 || bytes_equal_text_nocase(mode, name)) {
                name[strlen("AES")] = name[strlen("AES_128")] = '-';
                *out = crypto.EVP_get_cipherbyname(name);
                return *out != NULL
                           ? OK
                           : fail(ER_NOT_SUPPORTED, "This system's OpenSSL lacks %s", name);
            }
        }
    }
    return fail(ER_WRONG_ARGUMENTS, "'%.*s' is not a mode such as AES_128_ECB or AES_256_CBC",
                BYTES_FORMAT(mode));
}

/* A key is folded to the length that the mode needs. The option says whether it encrypts. */
static Status each_cipher(Call *call, size_t row) {
    Cipher *cipher = call_state(call, sizeof(Cipher), release_cipher);
    cipher->context = cipher->context != NULL ? cipher->context : crypto.EVP_CIPHER_CTX_new();
    const EVP_CIPHER *algorithm = NULL;
    TRY(find_algorithm(call_has(call, 3) ? call_text(call, 3, row) : (Bytes){0}, &algorithm));
    uint8_t key[EVP_MAX_KEY_LENGTH] = {0};
    size_t key_bytes = (size_t)crypto.EVP_CIPHER_get_key_length(algorithm);
    Bytes secret = call_text(call, 1, row);
    for (size_t index = 0; index < secret.length; index++) {
        key[index % key_bytes] ^= secret.data[index];
    }
    uint8_t vector[EVP_MAX_IV_LENGTH] = {0};
    Bytes given = call_has(call, 2) ? call_text(call, 2, row) : (Bytes){0};
    given = given.length > 0 ? given : bytes_of("DORISDORISDORIS_");
    memcpy(vector, given.data, LESSER(given.length, sizeof vector));
    if (cipher->context == NULL || !crypto.EVP_CipherInit_ex(cipher->context, algorithm, NULL, key,
                                                             vector, call->function->option)) {
        return fail(ER_NOT_SUPPORTED, "This system's OpenSSL cannot run AES");
    }
    Bytes text = call_text(call, 0, row);
    uint8_t *out = NULL;
    int lengths[2];
    TRY(call_reserve(call, (UInt128)text.length + EVP_MAX_BLOCK_LENGTH, &out));
    if (!crypto.EVP_CipherUpdate(cipher->context, out, &lengths[0], text.data, (int)text.length) ||
        !crypto.EVP_CipherFinal_ex(cipher->context, out + lengths[0], &lengths[1])) {
        return call_give_null(call, row);
    }
    call_put_written(call, row, out + lengths[0] + lengths[1]);
    return OK;
}

static Status bind_cipher(Query *query, const GivenArgument *given, BoundFunction *function) {
    (void)query;
    (void)given;
    (void)function;
    return library_load(&crypto_library);
}

#define CIPHER                                                                      \
    .takes = {TAKES_TEXT, TAKES_TEXT, TAKES_TEXT, TAKES_TEXT}, .optional_count = 2, \
    .adds_nulls = true, .each                                                       \
    = each_cipher, .bind = bind_cipher

const FunctionDef cipher_functions[] = {
    {.name = "aes_encrypt",
     .help = "Of (text, key, initial vector, mode): the encrypted bytes. The mode is AES_128_ECB "
             "by default.",
     CIPHER,
     .option = true},
    {.name = "aes_decrypt", .help = "The reverse, or NULL if the padding comes out wrong.", CIPHER},
    {0},
};
