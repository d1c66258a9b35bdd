#include "io/remote/socket.h"

#include "base/arena.h"
#include "base/bytes.h"
#include "base/clock.h"
#include "base/query.h"
#include "base/status.h"

#include <errno.h>
#include <inttypes.h>
#include <netdb.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <stdbool.h>
#include <stdint.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

enum {
    POLL_MS = 10,
    TIMEOUTS_OF_GRACE = 3,
};

Status pace_check(int64_t timeout_ms, int64_t started_ns, uint64_t moved_bytes) {
    int64_t elapsed_ms = (clock_now_ns() - started_ns) / NS_PER_MS;
    if (elapsed_ms - (TIMEOUTS_OF_GRACE * timeout_ms) <= (int64_t)moved_bytes) {
        return OK;
    }
    return fail(ER_FOREIGN_SOURCE, "it is too slow: %" PRIu64 " bytes in %" PRId64 " ms",
                moved_bytes, elapsed_ms);
}

/* Most clouds use a link-local address, and Alibaba one of its own. */
static bool is_metadata_v4(const uint8_t *bytes) {
    static const uint8_t alibaba[] = {100, 100, 100, 200};
    return (bytes[0] == 169 && bytes[1] == 254) || memcmp(bytes, alibaba, sizeof alibaba) == 0;
}

bool address_serves_instance_metadata(const struct sockaddr *address) {
    static const uint8_t amazon[] = {0xfd, 0x00, 0x0e, 0xc2};
    static const uint8_t google[] = {0xfd, 0x20, 0x00, 0xce};
    if (address->sa_family == AF_INET) {
        return is_metadata_v4((const uint8_t *)&((const struct sockaddr_in *)address)->sin_addr);
    }
    const struct in6_addr *six = &((const struct sockaddr_in6 *)address)->sin6_addr;
    if (IN6_IS_ADDR_V4MAPPED(six)) {
        return is_metadata_v4(six->s6_addr + 12);
    }
    return IN6_IS_ADDR_LINKLOCAL(six) || memcmp(six->s6_addr, amazon, sizeof amazon) == 0 ||
           memcmp(six->s6_addr, google, sizeof google) == 0;
}

static void free_addresses(void *addresses) {
    freeaddrinfo(addresses);
}

Status socket_resolve(const char *host, uint16_t port, Arena *arena, const struct addrinfo **out) {
    struct addrinfo *addresses = NULL;
    int error = getaddrinfo(host, arena_printf(arena, "%u", port),
                            &(struct addrinfo){.ai_socktype = SOCK_STREAM}, &addresses);
    if (error != 0) {
        return fail(ER_FOREIGN_SOURCE, "its name is not found: %s", gai_strerror(error));
    }
    arena_defer(arena, free_addresses, addresses);
    for (const struct addrinfo *next = addresses; next != NULL; next = next->ai_next) {
        if (address_serves_instance_metadata(next->ai_addr)) {
            return fail(ER_SPECIFIC_ACCESS_DENIED, "it is an instance metadata address");
        }
    }
    *out = addresses;
    return OK;
}

Status socket_await(Patience patience, int descriptor, short *events) {
    int64_t deadline_ns = clock_now_ns() + (patience.timeout_ms * NS_PER_MS);
    struct pollfd watched = {.fd = descriptor, .events = *events};
    do {
        TRY(query_check_cancelled(patience.query));
        if (poll(&watched, 1, POLL_MS) > 0) {
            *events = watched.revents;
            return OK;
        }
    } while (clock_now_ns() < deadline_ns);
    return fail(ER_FOREIGN_SOURCE, "it was silent for %" PRId64 " ms", patience.timeout_ms);
}

MUST_CHECK static Status fail_with(int error) {
    return fail(ER_FOREIGN_SOURCE, "%s", strerror(error));
}

MUST_CHECK static Status reach(Patience patience, int descriptor, const struct addrinfo *address) {
    if (connect(descriptor, address->ai_addr, address->ai_addrlen) != 0 && errno != EINPROGRESS) {
        return fail_with(errno);
    }
    TRY(socket_await(patience, descriptor, &(short){POLLOUT}));
    int error = 0;
    getsockopt(descriptor, SOL_SOCKET, SO_ERROR, &error, &(socklen_t){sizeof error});
    setsockopt(descriptor, IPPROTO_TCP, TCP_NODELAY, &(int){1}, sizeof(int));
    return error == 0 ? OK : fail_with(error);
}

Status socket_connect(Patience patience, const char *host, uint16_t port, int *out) {
    CLEANUP(arena_cleanup) Arena *arena = arena_create(NULL);
    const struct addrinfo *address = NULL;
    Status status = socket_resolve(host, port, arena, &address);
    for (; address != NULL; address = address->ai_next) {
        *out = socket(address->ai_family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
        status = *out >= 0 ? reach(patience, *out, address) : fail_with(errno);
        if (status == OK) {
            return OK;
        }
        if (*out >= 0) {
            close(*out);
        }
    }
    *out = -1;
    return status;
}

Status socket_send(Patience patience, int descriptor, Bytes bytes) {
    while (bytes.length > 0) {
        TRY(socket_await(patience, descriptor, &(short){POLLOUT}));
        ssize_t sent = send(descriptor, bytes.data, bytes.length, MSG_NOSIGNAL);
        if (sent < 0 && errno != EAGAIN && errno != EINTR) {
            return fail_with(errno);
        }
        bytes = sent > 0 ? bytes_at(bytes.data + sent, bytes.length - (size_t)sent) : bytes;
    }
    return OK;
}

Status socket_receive(Patience patience, int descriptor, void *out, size_t *length) {
    for (;;) {
        TRY(socket_await(patience, descriptor, &(short){POLLIN}));
        ssize_t received = recv(descriptor, out, *length, 0);
        if (received > 0) {
            *length = (size_t)received;
            return OK;
        }
        if (received == 0) {
            return fail(ER_FOREIGN_SOURCE, "it closed the connection");
        }
        if (errno != EAGAIN && errno != EINTR) {
            return fail_with(errno);
        }
    }
}
