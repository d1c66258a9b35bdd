#include "server/tls.h"

#include "base/buffer.h"
#include "base/bytes.h"
#include "base/library.h"
#include "base/memory.h"
#include "base/status.h"

// IWYU pragma: no_include <openssl/ssl3.h>
#include <errno.h>
#include <openssl/bio.h>
#include <openssl/err.h>
#include <openssl/prov_ssl.h>
#include <openssl/ssl.h> // IWYU pragma: keep
#include <openssl/types.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define SSL_FUNCTIONS(each)                      \
    each(TLS_server_method)                      \
    each(SSL_CTX_new)                            \
    each(SSL_CTX_free)                           \
    each(SSL_CTX_ctrl)                           \
    each(SSL_CTX_set_options)                    \
    each(SSL_CTX_set_num_tickets)                \
    each(SSL_CTX_set_default_passwd_cb_userdata) \
    each(SSL_CTX_use_certificate_chain_file)     \
    each(SSL_CTX_use_PrivateKey_file)            \
    each(SSL_CTX_check_private_key)              \
    each(SSL_new)                                \
    each(SSL_free)                               \
    each(SSL_set_bio)                            \
    each(SSL_set_accept_state)                   \
    each(SSL_read_ex)                            \
    each(SSL_write_ex)                           \
    each(SSL_get_error)                          \
    each(BIO_new)                                \
    each(BIO_s_mem)                              \
    each(BIO_ctrl_pending)                       \
    each(BIO_read_ex)                            \
    each(BIO_write_ex)                           \
    each(ERR_get_error)                          \
    each(ERR_clear_error)                        \
    each(ERR_reason_error_string)

DEFINE_LIBRARY(ssl, "libssl.so.3", SSL_FUNCTIONS);

enum {
    PEM_BYTES_MAX = 256 << 10,
    PIECE_BYTES = 64 << 10, /* Bounds what the library holds, which no budget sees. */
};

struct TlsIdentity {
    SSL_CTX *context;
    Buffer certificate;
    Buffer key;
};

struct TlsChannel {
    SSL *state; /* Owns the two queues. */
    BIO *incoming;
    BIO *outgoing;
};

static const char *take_reason(void) {
    const char *reason = ssl.ERR_reason_error_string(ssl.ERR_get_error());
    ssl.ERR_clear_error();
    return reason != NULL ? reason : "the connection has ended";
}

MUST_CHECK static Status read_pem(const char *path, Buffer *out) {
    TRY(buffer_fill_zeros(out, PEM_BYTES_MAX + 1));
    FILE *file = fopen(path, "re");
    if (file == NULL) {
        return fail(ER_FILE_NOT_FOUND, "Cannot open '%s': %s", path, strerror(errno));
    }
    size_t length = fread(out->data, 1, PEM_BYTES_MAX, file);
    fclose(file);
    if (length == 0 || length == PEM_BYTES_MAX) {
        return fail(ER_ERROR_ON_READ, "'%s' is no PEM file", path);
    }
    return OK;
}

MUST_CHECK static Status load_identity(TlsIdentity *identity, const char *certificate_path,
                                       const char *key_path) {
    TRY(read_pem(certificate_path, &identity->certificate));
    TRY(read_pem(key_path, &identity->key));
    TRY(library_load(&ssl_library));
    SSL_CTX *context = ssl.SSL_CTX_new(ssl.TLS_server_method());
    identity->context = context;
    if (context == NULL) {
        return fail(ER_OUT_OF_RESOURCES, "Cannot set up TLS: %s", take_reason());
    }
    ssl.SSL_CTX_ctrl(context, SSL_CTRL_SET_MIN_PROTO_VERSION, TLS1_2_VERSION, NULL);
    ssl.SSL_CTX_ctrl(context, SSL_CTRL_SET_SESS_CACHE_MODE, SSL_SESS_CACHE_OFF, NULL);
    ssl.SSL_CTX_set_options(context, SSL_OP_NO_RENEGOTIATION | SSL_OP_NO_TICKET);
    ssl.SSL_CTX_set_num_tickets(context, 0);
    /* With no passphrase at all, the library would prompt for one. */
    ssl.SSL_CTX_set_default_passwd_cb_userdata(context, "");
    if (ssl.SSL_CTX_use_certificate_chain_file(context, certificate_path) != 1) {
        return fail(ER_WRONG_VALUE, "'%s' holds no usable certificate: %s", certificate_path,
                    take_reason());
    }
    if (ssl.SSL_CTX_use_PrivateKey_file(context, key_path, SSL_FILETYPE_PEM) != 1 ||
        ssl.SSL_CTX_check_private_key(context) != 1) {
        return fail(ER_WRONG_VALUE, "'%s' is not the unencrypted key of '%s': %s", key_path,
                    certificate_path, take_reason());
    }
    return OK;
}

Status tls_identity_open(const char *certificate_path, const char *key_path, TlsIdentity **out) {
    TlsIdentity *identity = HEAP_NEW(TlsIdentity);
    Status status = load_identity(identity, certificate_path, key_path);
    if (status != OK) {
        tls_identity_close(identity);
        return status;
    }
    *out = identity;
    return OK;
}

void tls_identity_close(TlsIdentity *identity) {
    if (identity == NULL) {
        return;
    }
    if (identity->context != NULL) {
        ssl.SSL_CTX_free(identity->context);
    }
    buffer_free(&identity->certificate);
    buffer_free(&identity->key);
    free(identity);
}

const char *tls_certificate_pem(const TlsIdentity *identity) {
    return (const char *)identity->certificate.data;
}

const char *tls_key_pem(const TlsIdentity *identity) {
    return (const char *)identity->key.data;
}

Status tls_open(const TlsIdentity *identity, TlsChannel **out) {
    TlsChannel *channel = HEAP_NEW(TlsChannel);
    channel->state = ssl.SSL_new(identity->context);
    if (channel->state != NULL) {
        channel->incoming = ssl.BIO_new(ssl.BIO_s_mem());
        channel->outgoing = ssl.BIO_new(ssl.BIO_s_mem());
        ssl.SSL_set_bio(channel->state, channel->incoming, channel->outgoing);
        ssl.SSL_set_accept_state(channel->state);
    }
    if (channel->incoming == NULL || channel->outgoing == NULL) {
        tls_close(channel);
        return fail(ER_OUT_OF_RESOURCES, "Cannot start TLS: %s", take_reason());
    }
    *out = channel;
    return OK;
}

void tls_close(TlsChannel *channel) {
    if (channel != NULL) {
        ssl.SSL_free(channel->state);
        free(channel);
    }
}

Status tls_feed(TlsChannel *channel, Bytes received) {
    size_t count = 0;
    if (received.length > 0 &&
        ssl.BIO_write_ex(channel->incoming, received.data, received.length, &count) != 1) {
        return fail(ER_NET_READ, "Cannot read through TLS: %s", take_reason());
    }
    return OK;
}

MUST_CHECK static Status drain(TlsChannel *channel, Buffer *sealed) {
    size_t length = ssl.BIO_ctrl_pending(channel->outgoing);
    if (length > 0) {
        TRY(buffer_reserve(sealed, sealed->size + length));
        ssl.BIO_read_ex(channel->outgoing, sealed->data + sealed->size, length, &length);
        sealed->size += length;
    }
    return OK;
}

Status tls_read(TlsChannel *channel, uint8_t *room, size_t room_bytes, Buffer *sealed,
                size_t *count) {
    *count = 0;
    ssl.ERR_clear_error();
    int result = ssl.SSL_read_ex(channel->state, room, room_bytes, count);
    bool is_sound = result == 1 || ssl.SSL_get_error(channel->state, result) == SSL_ERROR_WANT_READ;
    TRY(drain(channel, sealed));
    return is_sound ? OK : fail(ER_NET_READ, "Cannot read through TLS: %s", take_reason());
}

Status tls_write(TlsChannel *channel, Bytes plain, Buffer *sealed) {
    for (size_t offset = 0, count = 0; offset < plain.length; offset += count) {
        if (ssl.SSL_write_ex(channel->state, plain.data + offset,
                             LESSER(plain.length - offset, PIECE_BYTES), &count) != 1) {
            return fail(ER_NET_WRITE, "Cannot write through TLS: %s", take_reason());
        }
        TRY(drain(channel, sealed));
    }
    return OK;
}
