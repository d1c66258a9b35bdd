#include "server/mysql/wire.h"

#include "base/buffer.h"
#include "base/bytes.h"
#include "base/clock.h"
#include "base/log.h"
#include "base/query.h"
#include "base/status.h"
#include "server/tls.h"

#include <errno.h>
#include <poll.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/time.h>

enum {
    HEADER_BYTES = 4,
    PACKET_BYTES_MAX = 0xffffff,
    READ_BYTES = 4 << 10,
    TLS_RECORD_BYTES = 16 << 10,
    FLUSH_BYTES = 64 << 10,
    CANCEL_CHECK_MS = 20,
    KEPT_BYTES_MAX = 256 << 10, /* A buffer that has grown past this is freed once it is empty. */
};

void wire_free(Wire *wire) {
    buffer_free(&wire->input);
    buffer_free(&wire->output);
    buffer_free(&wire->sealed);
    tls_close(wire->tls);
}

void wire_set_timeouts(Wire *wire, int64_t read_seconds, int64_t write_seconds) {
    if (read_seconds != wire->read_timeout_seconds) {
        setsockopt(wire->socket, SOL_SOCKET, SO_RCVTIMEO, &(struct timeval){.tv_sec = read_seconds},
                   sizeof(struct timeval));
    }
    wire->read_timeout_seconds = read_seconds;
    wire->write_timeout_seconds = write_seconds;
    wire->read_deadline_ns = 0;
}

void wire_limit_login(Wire *wire, int64_t seconds) {
    wire_set_timeouts(wire, seconds, seconds);
    wire->read_deadline_ns = clock_now_ns() + (seconds * NS_PER_SECOND);
}

static bool arrives_in_time(const Wire *wire) {
    int64_t left_ms = (wire->read_deadline_ns - clock_now_ns()) / NS_PER_MS;
    struct pollfd watched = {.fd = wire->socket, .events = POLLIN};
    return left_ms > 0 && poll(&watched, 1, (int)left_ms) != 0;
}

static Status read_socket(Wire *wire, uint8_t *room, size_t room_bytes, size_t *out) {
    if (wire->read_deadline_ns != 0 && !arrives_in_time(wire)) {
        return fail(ER_HANDSHAKE_ERROR, "Bad handshake: the login takes too long");
    }
    ssize_t count = 0;
    do {
        count = recv(wire->socket, room, room_bytes, 0);
    } while (count < 0 && errno == EINTR);
    if (count <= 0) {
        return fail(ER_NET_READ, "Cannot read from the client: %s",
                    count == 0 ? "it has left" : strerror(errno));
    }
    *out = (size_t)count;
    return OK;
}

static Status read_tls(Wire *wire, uint8_t *room, size_t room_bytes, size_t *out) {
    for (;;) {
        Status status = tls_read(wire->tls, room, room_bytes, &wire->sealed, out);
        /* After a failure this sends the alert that says why. */
        TRY(wire_flush(wire));
        if (status != OK || *out > 0) {
            return status;
        }
        uint8_t record[TLS_RECORD_BYTES];
        size_t count = 0;
        TRY(read_socket(wire, record, sizeof record, &count));
        TRY(tls_feed(wire->tls, bytes_at(record, count)));
    }
}

/* Grows with what arrives, never with what a header promises. */
static Status receive(Wire *wire, size_t wanted_bytes) {
    Buffer *input = &wire->input;
    while (input->size < wanted_bytes) {
        TRY(buffer_reserve(input, input->size + READ_BYTES));
        size_t count = 0;
        Status status = (wire->tls != NULL ? read_tls : read_socket)(
            wire, input->data + input->size, input->capacity - input->size, &count);
        if (status == ER_HANDSHAKE_ERROR && wire->tls == NULL) {
            return status;
        }
        if (status != OK) {
            wire->is_broken = true;
            return ER_NET_READ;
        }
        input->size += count;
    }
    return OK;
}

Status wire_start_tls(Wire *wire, const TlsIdentity *identity) {
    TRY(tls_open(identity, &wire->tls));
    wire->sealed.budget = wire->output.budget;
    /* The client does not wait, so its first record may have been read already. */
    Bytes early =
        bytes_at(wire->input.data + wire->consumed_bytes, wire->input.size - wire->consumed_bytes);
    wire->input.size = wire->consumed_bytes;
    return tls_feed(wire->tls, early);
}

static void remove_bytes(Buffer *buffer, size_t offset, size_t length) {
    if (length > 0) {
        buffer->size -= length;
        memmove(buffer->data + offset, buffer->data + offset + length, buffer->size - offset);
    }
    if (buffer->size == 0 && buffer->capacity > KEPT_BYTES_MAX) {
        buffer_free(buffer);
    }
}

/* Gives the length of the packet. */
static size_t read_header(Wire *wire, size_t offset) {
    uint32_t header = load_u32(wire->input.data + offset);
    wire->sequence = (uint8_t)((header >> 24) + 1);
    return header & PACKET_BYTES_MAX;
}

static Status skip_bytes(Wire *wire, size_t length) {
    while (length > 0) {
        TRY(receive(wire, 1));
        size_t skipped = LESSER(length, wire->input.size);
        remove_bytes(&wire->input, 0, skipped);
        length -= skipped;
    }
    return OK;
}

/* A client listens for an error only once it has sent its whole message. */
static Status skip_message(Wire *wire, size_t packet_end, size_t packet_bytes) {
    TRY(skip_bytes(wire, packet_end));
    while (packet_bytes == PACKET_BYTES_MAX) {
        TRY(receive(wire, HEADER_BYTES));
        packet_bytes = read_header(wire, 0);
        TRY(skip_bytes(wire, HEADER_BYTES + packet_bytes));
    }
    return OK;
}

Status wire_read(Wire *wire, size_t limit_bytes, Bytes *out) {
    remove_bytes(&wire->input, 0, wire->consumed_bytes);
    size_t length = 0;
    size_t packet_bytes = 0;
    do {
        /* The first header stays, and later ones are cut out to join the packets. */
        size_t header_offset = length > 0 ? HEADER_BYTES + length : 0;
        TRY(receive(wire, header_offset + HEADER_BYTES));
        packet_bytes = read_header(wire, header_offset);
        remove_bytes(&wire->input, header_offset, length > 0 ? HEADER_BYTES : 0);
        length += packet_bytes;
        if (length > limit_bytes) {
            return fail(ER_NET_PACKET_TOO_LARGE, "Got a packet bigger than the limit of %zu bytes",
                        limit_bytes);
        }
        size_t next_header_bytes = packet_bytes == PACKET_BYTES_MAX ? HEADER_BYTES : 0;
        Status status = receive(wire, HEADER_BYTES + length + next_header_bytes);
        if (status == ER_OUT_OF_RESOURCES) {
            TRY(skip_message(wire, HEADER_BYTES + length, packet_bytes));
        }
        TRY(status);
    } while (packet_bytes == PACKET_BYTES_MAX);
    LOG_VERBOSE(LOG_SERVER, VERBOSE_DETAIL, "Read a message of %zu bytes", length);
    wire->consumed_bytes = HEADER_BYTES + length;
    *out = bytes_at(wire->input.data + HEADER_BYTES, length);
    return OK;
}

Status wire_begin(Wire *wire, size_t length, uint8_t **room) {
    size_t headers_bytes = HEADER_BYTES * ((length / PACKET_BYTES_MAX) + 1);
    TRY(buffer_reserve(&wire->output, wire->output.size + headers_bytes + length));
    *room = wire->output.data + wire->output.size + HEADER_BYTES;
    return OK;
}

Status wire_end(Wire *wire, const uint8_t *end) {
    uint8_t *header = wire->output.data + wire->output.size;
    size_t length = (size_t)(end - header) - HEADER_BYTES;
    for (; UNLIKELY(length >= PACKET_BYTES_MAX); length -= PACKET_BYTES_MAX) {
        header =
            put_fixed(header, PACKET_BYTES_MAX | ((uint32_t)wire->sequence++ << 24), HEADER_BYTES);
        header += PACKET_BYTES_MAX;
        memmove(header + HEADER_BYTES, header, length - PACKET_BYTES_MAX);
    }
    header = put_fixed(header, length | ((uint32_t)wire->sequence++ << 24), HEADER_BYTES);
    wire->output.size = (size_t)(header - wire->output.data) + length;
    return wire->output.size >= FLUSH_BYTES ? wire_flush(wire) : OK;
}

/* Breaks the wire if the client takes too long. */
static Status await_room(Wire *wire) {
    struct pollfd watched = {.fd = wire->socket, .events = POLLOUT};
    int64_t deadline_ns = clock_now_ns() + (wire->write_timeout_seconds * NS_PER_SECOND);
    while (clock_now_ns() < deadline_ns) {
        if (poll(&watched, 1, CANCEL_CHECK_MS) > 0) {
            return OK;
        }
        if (wire->query != NULL) {
            TRY(query_check_cancelled(wire->query));
        }
    }
    wire->is_broken = true;
    return OK;
}

static Status send_queue(Wire *wire, Buffer *output) {
    Status status = OK;
    size_t sent = 0;
    while (sent < output->size && !wire->is_broken && status == OK) {
        ssize_t count = send(wire->socket, output->data + sent, output->size - sent,
                             MSG_NOSIGNAL | MSG_DONTWAIT);
        if (count >= 0) {
            sent += (size_t)count;
        } else if (errno == EAGAIN) {
            status = await_room(wire);
        } else {
            wire->is_broken = errno != EINTR;
        }
    }
    remove_bytes(output, 0, wire->is_broken ? output->size : sent);
    return wire->is_broken ? fail(ER_NET_WRITE, "The client has left or has stopped reading")
                           : status;
}

Status wire_flush(Wire *wire) {
    if (wire->tls == NULL) {
        return send_queue(wire, &wire->output);
    }
    /* A part of a message that is sealed cannot be taken back. */
    wire->is_broken =
        wire->is_broken || tls_write(wire->tls, buffer_bytes(&wire->output), &wire->sealed) != OK;
    remove_bytes(&wire->output, 0, wire->output.size);
    return send_queue(wire, &wire->sealed);
}

uint64_t read_length(Reader *reader) {
    uint8_t first = reader_u8(reader);
    switch (first) {
    case 0xfc:
        return reader_u16le(reader);
    case 0xfd: {
        uint64_t low = reader_u16le(reader);
        return low | ((uint64_t)reader_u8(reader) << 16);
    }
    case 0xfe:
        return reader_u64le(reader);
    default:
        return first;
    }
}

Bytes read_terminated(Reader *reader) {
    const char *start = (const char *)reader->bytes.data + reader->offset;
    Bytes text = reader_slice(reader, strnlen(start, reader_remaining(reader)));
    reader_slice(reader, reader_remaining(reader) > 0);
    return text;
}
