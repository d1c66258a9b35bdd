#include "server/scan/caller.h"

#include "base/arena.h"
#include "base/buffer.h"
#include "base/bytes.h"
#include "base/clock.h"
#include "base/query.h"
#include "base/status.h"
#include "format/thrift/wire.h"
#include "io/output.h"

#include <errno.h>
#include <poll.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/socket.h>

enum {
    CALL_SECONDS_MAX = 60, /* From its first byte to its last. */
    CANCEL_CHECK_MS = 50,
};

void caller_close(Caller *caller) {
    arena_destroy(caller->arena);
}

static void allow_seconds(Caller *caller, int64_t seconds) {
    caller->deadline_ns = clock_now_ns() + (seconds * NS_PER_SECOND);
}

MUST_CHECK static Status await(const Caller *caller, short events) {
    for (;;) {
        TRY(caller->query != NULL ? query_check_cancelled(caller->query) : OK);
        int64_t left_ms = (caller->deadline_ns - clock_now_ns()) / NS_PER_MS;
        if (left_ms <= 0) {
            return fail(ER_NET_READ, "The client of the scan has been silent for too long");
        }
        int wait_ms = (int)(caller->query != NULL ? LESSER(left_ms, CANCEL_CHECK_MS) : left_ms);
        if (poll(&(struct pollfd){.fd = caller->socket, .events = events}, 1, wait_ms) > 0) {
            return OK;
        }
    }
}

MUST_CHECK static Status check_transfer(Caller *caller, ssize_t count) {
    if (count > 0 || (count < 0 && (errno == EAGAIN || errno == EINTR))) {
        return OK;
    }
    caller->is_broken = true;
    return fail(ER_NET_READ, "The client of the scan has left");
}

MUST_CHECK static Status fill(Caller *caller) {
    while (caller->unread.length == 0) {
        TRY(await(caller, POLLIN));
        ssize_t count =
            recv(caller->socket, caller->received, sizeof caller->received, MSG_DONTWAIT);
        TRY(check_transfer(caller, count));
        caller->unread = bytes_at(caller->received, (size_t)GREATER(count, 0));
    }
    return OK;
}

MUST_CHECK static Status receive(void *context, Bytes *out) {
    Caller *caller = context;
    TRY(fill(caller));
    *out = caller->unread;
    caller->unread.length = 0;
    return OK;
}

Status caller_read_call(Caller *caller) {
    allow_seconds(caller, caller->idle_seconds);
    TRY(fill(caller));
    allow_seconds(caller, CALL_SECONDS_MAX);
    arena_destroy(caller->arena);
    caller->arena = arena_create(caller->budget);
    Status status = wire_read_call((WireSource){receive, caller}, caller->arena, &caller->call,
                                   &caller->unread);
    caller->is_broken |= status != OK;
    return status;
}

MUST_CHECK static Status send_all(Caller *caller, Bytes rest) {
    allow_seconds(caller, caller->idle_seconds);
    for (;;) {
        ssize_t count = send(caller->socket, rest.data, rest.length, MSG_DONTWAIT | MSG_NOSIGNAL);
        TRY(check_transfer(caller, count));
        size_t sent = (size_t)GREATER(count, 0);
        if (sent == rest.length) {
            return OK;
        }
        rest = bytes_at(rest.data + sent, rest.length - sent);
        TRY(await(caller, POLLOUT));
    }
}

Status caller_send(Caller *caller, const Output *message) {
    TRY(message->status);
    Status status = send_all(caller, buffer_bytes(&message->buffer));
    caller->is_broken |= status != OK;
    return status;
}
