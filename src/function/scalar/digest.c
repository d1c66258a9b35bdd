/* Checksums and cryptographic hashes. */
#include "base/bytes.h"
#include "base/int128.h"
#include "base/library.h"
#include "base/query.h"
#include "base/status.h"
#include "function/call.h"
#include "function/function.h"
#include "function/scalar/encoding.h"
#include "types/type.h"

#include <openssl/evp.h>
#include <openssl/types.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define CRYPTO_FUNCTIONS(each) \
    each(EVP_MD_fetch)         \
    each(EVP_MD_free)          \
    each(EVP_MD_CTX_new)       \
    each(EVP_MD_CTX_free)      \
    each(EVP_DigestInit_ex2)   \
    each(EVP_DigestUpdate)     \
    each(EVP_DigestFinal_ex)

DEFINE_LIBRARY(crypto, "libcrypto.so.3", CRYPTO_FUNCTIONS);

/* A function's option is the `bits` of its algorithm. */
static const struct {
    int bits;
    const char *name;
} algorithms[] = {{128, "MD5"},    {160, "SHA1"},   {224, "SHA224"},
                  {256, "SHA256"}, {384, "SHA384"}, {512, "SHA512"}};

typedef struct Digester {
    EVP_MD *algorithm;
    EVP_MD_CTX *context;
} Digester;

static const char *algorithm_name(Int128 bits) {
    for (size_t index = 0; index < COUNT_OF(algorithms); index++) {
        if (algorithms[index].bits == bits) {
            return algorithms[index].name;
        }
    }
    return NULL;
}

static void release_digester(void *object) {
    Digester *digester = object;
    crypto.EVP_MD_CTX_free(digester->context);
    crypto.EVP_MD_free(digester->algorithm);
}

static bool digest_arguments(const Call *call, size_t row, Digester *digester) {
    bool is_done = true;
    for (size_t index = 0; is_done && call_has(call, index) && type_is_text(call_type(call, index));
         index++) {
        Bytes text = call_text(call, index, row);
        is_done = crypto.EVP_DigestUpdate(digester->context, text.data, text.length);
    }
    return is_done;
}

static Status eval_digest(Call *call) {
    const char *name = algorithm_name(call->function->option);
    Digester *digester = call_state(call, sizeof(Digester), release_digester);
    if (digester->context == NULL && digester->algorithm == NULL) {
        digester->algorithm = crypto.EVP_MD_fetch(NULL, name, NULL);
        digester->context = crypto.EVP_MD_CTX_new();
    }
    EACH_ROW (row, call) {
        uint8_t digest[EVP_MAX_MD_SIZE];
        unsigned length = 0;
        if (digester->context == NULL || digester->algorithm == NULL ||
            !crypto.EVP_DigestInit_ex2(digester->context, digester->algorithm, NULL) ||
            !digest_arguments(call, row, digester) ||
            !crypto.EVP_DigestFinal_ex(digester->context, digest, &length)) {
            return fail(ER_NOT_SUPPORTED, "This system's OpenSSL cannot compute %s", name);
        }
        uint8_t *room = NULL;
        TRY(call_reserve(call, (UInt128)length * 2, &room));
        call_put_written(call, row, encode_hex(bytes_at(digest, length), false, room));
    }
    return OK;
}

static Status bind_digest(Query *query, const GivenArgument *given, BoundFunction *function) {
    (void)query;
    if (function->option == 0) {
        Int128 bits = 0;
        if (!given_integer(&given[1], &bits) || bits < 224 || algorithm_name(bits) == NULL) {
            return fail(ER_WRONG_ARGUMENTS, "The length for sha2 must be 224, 256, 384 or 512");
        }
        function->option = (int)bits;
    }
    return library_load(&crypto_library);
}

static Status eval_crc32(Call *call) {
    uint32_t *table = call_state(call, 256 * sizeof(uint32_t), NULL);
    for (uint32_t byte = 0; table[255] == 0; byte++) {
        table[byte] = byte;
        for (int bit = 0; bit < 8; bit++) {
            table[byte] = (table[byte] >> 1) ^ ((table[byte] & 1) * 0xedb88320);
        }
    }
    EACH_ROW (row, call) {
        Bytes text = call_text(call, 0, row);
        uint32_t remainder = UINT32_MAX;
        for (size_t index = 0; index < text.length; index++) {
            remainder = (remainder >> 8) ^ table[(remainder ^ text.data[index]) & 0xff];
        }
        call_put_integer(call, row, ~remainder);
    }
    return OK;
}

#define DIGEST .eval = eval_digest, .bind = bind_digest

const FunctionDef digest_functions[] = {
    {.name = "md5",
     .help = "The MD5 digest, in hexadecimal.",
     .takes = {TAKES_TEXT},
     .option = 128,
     DIGEST},
    {.name = "md5sum",
     .help = "The `md5` of the arguments, joined.",
     .takes = {TAKES_TEXT},
     .is_variadic = true,
     .option = 128,
     DIGEST},
    {.name = "sha1",
     .aliases = {"sha"},
     .help = "The SHA-1 digest, in hexadecimal.",
     .takes = {TAKES_TEXT},
     .option = 160,
     DIGEST},
    {.name = "sha2",
     .help = "The SHA-2 digest of 224, 256, 384 or 512 bits, in hexadecimal.",
     .takes = {TAKES_TEXT, TAKES_BIGINT},
     DIGEST},
    {.name = "crc32",
     .help = "The CRC-32 checksum.",
     .takes = {TAKES_TEXT},
     .result = TYPE_BIGINT,
     .eval = eval_crc32},
    {0},
};
