/* TLS 1.2 and later, as a filter between buffers: the caller does all the I/O. libssl is loaded
 * only by a server that has a certificate. */
#pragma once
#include "base/buffer.h"
#include "base/bytes.h"
#include "base/status.h"

#include <stddef.h>
#include <stdint.h>

/* A certificate chain and its key. Shared by all threads. */
typedef struct TlsIdentity TlsIdentity;
/* The server's end of one connection. */
typedef struct TlsChannel TlsChannel;

/* Reads two PEM files, and checks that they belong together. */
MUST_CHECK Status tls_identity_open(const char *certificate_path, const char *key_path,
                                    TlsIdentity **out);
/* Accepts NULL. */
void tls_identity_close(TlsIdentity *identity);
const char *tls_certificate_pem(const TlsIdentity *identity);
const char *tls_key_pem(const TlsIdentity *identity);

MUST_CHECK Status tls_open(const TlsIdentity *identity, TlsChannel **out);
/* Accepts NULL. */
void tls_close(TlsChannel *channel);
/* Takes bytes that came from the peer. */
MUST_CHECK Status tls_feed(TlsChannel *channel, Bytes received);
/* Gives a `count` of zero if it must be fed first. Appends what the peer must be sent, as during
 * the handshake, to `sealed`. */
MUST_CHECK Status tls_read(TlsChannel *channel, uint8_t *room, size_t room_bytes, Buffer *sealed,
                           size_t *count);
MUST_CHECK Status tls_write(TlsChannel *channel, Bytes plain, Buffer *sealed);
