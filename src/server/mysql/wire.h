/* MySQL's packets over one socket. A message of 16 MB or more takes several packets; callers see
 * only whole messages. Invariant: once it is broken, nothing more is sent. */
#pragma once
#include "base/buffer.h"
#include "base/bytes.h"
#include "base/query.h"
#include "base/status.h"
#include "server/tls.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

enum {
    WIRE_LENGTH_BYTES_MAX = 9, /* Of a length-encoded integer. */
    WIRE_SHORT_LENGTH_MAX = 250,
};

typedef struct Wire {
    int socket;
    uint8_t sequence;
    bool is_broken;
    int64_t read_timeout_seconds;
    int64_t write_timeout_seconds;
    int64_t read_deadline_ns; /* Or zero. */
    Buffer input;
    size_t consumed_bytes; /* Of `input`. */
    Buffer output;
    TlsChannel *tls; /* Or NULL. */
    Buffer sealed;   /* With TLS, what has left `output` but has not been sent. */
    /* Optional. Cancelling it ends a wait for the client to read; what is unsent stays queued. */
    const Query *query;
} Wire;

void wire_free(Wire *wire);
void wire_set_timeouts(Wire *wire, int64_t read_seconds, int64_t write_seconds);
/* For all reads together, however the bytes trickle in, until the timeouts are next set. */
void wire_limit_login(Wire *wire, int64_t seconds);
/* All that follows the last message is in TLS. */
MUST_CHECK Status wire_start_tls(Wire *wire, const TlsIdentity *identity);
/* The message lasts until the next is read. After a failure the connection must end. */
MUST_CHECK Status wire_read(Wire *wire, size_t limit_bytes, Bytes *out);

/* Gives room for a message of at most `length` bytes, which wire_end() then queues. */
MUST_CHECK Status wire_begin(Wire *wire, size_t length, uint8_t **room);
/* Sends the queue if it has grown long. */
MUST_CHECK Status wire_end(Wire *wire, const uint8_t *end);
MUST_CHECK Status wire_flush(Wire *wire);

/* These write at `out`, and return the end. */

static inline uint8_t *put_fixed(uint8_t *out, uint64_t value, size_t width_bytes) {
    return mempcpy(out, &value, width_bytes);
}

static inline uint8_t *put_length(uint8_t *out, uint64_t value) {
    if (value <= WIRE_SHORT_LENGTH_MAX) {
        return put_fixed(out, value, 1);
    }
    if (value < (1 << 16)) {
        return put_fixed(put_fixed(out, 0xfc, 1), value, 2);
    }
    if (value < (1 << 24)) {
        return put_fixed(put_fixed(out, 0xfd, 1), value, 3);
    }
    return put_fixed(put_fixed(out, 0xfe, 1), value, 8);
}

static inline uint8_t *put_counted(uint8_t *out, Bytes text) {
    return mempcpy(put_length(out, text.length), text.data, text.length);
}

/* With its closing zero. */
static inline uint8_t *put_terminated(uint8_t *out, const char *text) {
    return mempcpy(out, text, strlen(text) + 1);
}

uint64_t read_length(Reader *reader);
/* Up to a zero byte, which is skipped, or to the end. */
Bytes read_terminated(Reader *reader);
