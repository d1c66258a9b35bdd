#include "server/listener.h"

#include "base/clock.h"
#include "base/log.h"
#include "base/memory.h"
#include "base/status.h"
#include "base/thread.h"

#include <errno.h>
#include <netdb.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/eventfd.h>
#include <sys/socket.h>
#include <unistd.h>

enum {
    FAREWELL_MS = 250,
    ACCEPT_RETRY_MS = 100, /* After running out of descriptors or memory. */
};

typedef struct Connection {
    Peer peer;
    Listener *listener;
    Thread *thread;
    atomic_bool is_done;
    struct Connection *next;
} Connection;

struct Listener {
    int socket;
    int wake_event;
    char address[ADDRESS_TEXT_BYTES];
    uint16_t port;
    Service service;
    Thread *thread;
    atomic_bool is_stopping;
    Connection *connections; /* Only `thread` touches the list. */
    size_t connection_count;
};

bool peer_has_left(void *peer) {
    struct pollfd watched = {.fd = ((Peer *)peer)->socket, .events = POLLRDHUP};
    return poll(&watched, 1, 0) > 0;
}

void peer_disconnect(void *peer) {
    shutdown(((Peer *)peer)->socket, SHUT_RDWR);
}

/* An IPv4 address that has come through an IPv6 socket is given in its own form. */
static void describe_host(const struct sockaddr_storage *address, char out[HOST_TEXT_BYTES]) {
    static const char mapped[] = "::ffff:";
    char host[HOST_TEXT_BYTES] = "?";
    getnameinfo((const struct sockaddr *)address, sizeof *address, host, sizeof host, NULL, 0,
                NI_NUMERICHOST);
    bool is_mapped = strncmp(host, mapped, strlen(mapped)) == 0 && strchr(host, '.') != NULL;
    snprintf(out, HOST_TEXT_BYTES, "%s", host + (is_mapped ? strlen(mapped) : 0));
}

static void describe_address(const struct sockaddr_storage *address, char out[ADDRESS_TEXT_BYTES]) {
    char host[HOST_TEXT_BYTES];
    describe_host(address, host);
    char port[8] = "?";
    getnameinfo((const struct sockaddr *)address, sizeof *address, NULL, 0, port, sizeof port,
                NI_NUMERICSERV);
    snprintf(out, ADDRESS_TEXT_BYTES, strchr(host, ':') != NULL ? "[%s]:%s" : "%s:%s", host, port);
}

static void turn_on(int socket, int level, int option) {
    setsockopt(socket, level, option, &(int){1}, sizeof(int));
}

static void run_connection(void *context) {
    Connection *connection = context;
    Listener *listener = connection->listener;
    const Service *service = &listener->service;
    LOG_VERBOSE(LOG_SERVER, VERBOSE_EVENTS, "%s connection from %s", service->name,
                connection->peer.address);
    service->serve(service->context, &connection->peer);
    atomic_store(&connection->is_done, true);
    eventfd_write(listener->wake_event, 1);
}

static Status admit(Listener *listener, Connection *connection) {
    if (listener->connection_count >= CONNECTIONS_MAX) {
        return fail(ER_CON_COUNT_ERROR, "Too many connections: the limit is %d", CONNECTIONS_MAX);
    }
    turn_on(connection->peer.socket, IPPROTO_TCP, TCP_NODELAY);
    turn_on(connection->peer.socket, SOL_SOCKET, SO_KEEPALIVE);
    connection->listener = listener;
    TRY(thread_start(listener->service.name, run_connection, connection, &connection->thread));
    connection->next = listener->connections;
    listener->connections = connection;
    listener->connection_count++;
    return OK;
}

/* Returns false if the process lacks the means to accept just now. */
static bool accept_one(Listener *listener) {
    struct sockaddr_storage address = {0};
    socklen_t length = sizeof address;
    int socket = accept4(listener->socket, (struct sockaddr *)&address, &length, SOCK_CLOEXEC);
    if (socket < 0) {
        return errno != EMFILE && errno != ENFILE && errno != ENOBUFS && errno != ENOMEM;
    }
    Connection *connection = HEAP_NEW(Connection);
    connection->peer.socket = socket;
    describe_host(&address, connection->peer.host);
    describe_address(&address, connection->peer.address);
    Status status = admit(listener, connection);
    if (status != OK) {
        LOG_WARNING(LOG_SERVER, "Refused %s: %s", connection->peer.address, status_message());
        listener->service.refuse(&connection->peer, status);
        close(socket);
        free(connection);
    }
    return true;
}

/* Waits for an event or a timeout, and clears away the connections that have ended. Returns whether
 * `socket`, which may be -1, has a connection to accept. */
static bool await(Listener *listener, int socket, int timeout_ms) {
    struct pollfd watched[] = {{.fd = listener->wake_event, .events = POLLIN},
                               {.fd = socket, .events = POLLIN}};
    poll(watched, COUNT_OF(watched), timeout_ms);
    if (watched[0].revents != 0) {
        eventfd_read(listener->wake_event, &(eventfd_t){0});
    }
    for (Connection **link = &listener->connections; *link != NULL;) {
        Connection *connection = *link;
        if (!atomic_load(&connection->is_done)) {
            link = &connection->next;
            continue;
        }
        *link = connection->next;
        listener->connection_count--;
        close(connection->peer.socket);
        thread_join(connection->thread);
        free(connection);
    }
    return watched[1].revents != 0;
}

static void shut_connections(const Listener *listener, int how) {
    for (const Connection *connection = listener->connections; connection != NULL;
         connection = connection->next) {
        shutdown(connection->peer.socket, how);
    }
}

static void run_listener(void *context) {
    Listener *listener = context;
    while (!atomic_load(&listener->is_stopping)) {
        if (await(listener, listener->socket, -1) && !accept_one(listener)) {
            await(listener, -1, ACCEPT_RETRY_MS);
        }
    }
    shut_connections(listener, SHUT_RD);
    int64_t deadline_ns = clock_now_ns() + (FAREWELL_MS * NS_PER_MS);
    while (listener->connections != NULL && clock_now_ns() < deadline_ns) {
        await(listener, -1, FAREWELL_MS / 10);
    }
    shut_connections(listener, SHUT_RDWR);
    while (listener->connections != NULL) {
        await(listener, -1, -1);
    }
}

static Status resolve(const char *host, uint16_t port, struct sockaddr_storage *address,
                      socklen_t *length) {
    char service[8];
    snprintf(service, sizeof service, "%d", port);
    struct addrinfo hints = {.ai_socktype = SOCK_STREAM, .ai_flags = AI_NUMERICSERV};
    struct addrinfo *found = NULL;
    int error = getaddrinfo(host, service, &hints, &found);
    if (error != 0) {
        return fail(ER_IPSOCK, "Cannot listen on '%s': %s", host, gai_strerror(error));
    }
    *address = (struct sockaddr_storage){0};
    *length = found->ai_addrlen;
    memcpy(address, found->ai_addr, *length);
    freeaddrinfo(found);
    return OK;
}

Status interface_find(const char *name, Interface *out) {
    struct sockaddr_storage address;
    socklen_t length = 0;
    TRY(resolve(name, 0, &address, &length));
    describe_host(&address, out->host);
    out->is_loopback = strncmp(out->host, "127.", 4) == 0 || strcmp(out->host, "::1") == 0;
    out->is_any = strcmp(out->host, "0.0.0.0") == 0 || strcmp(out->host, "::") == 0;
    return OK;
}

static Status bind_socket(Listener *listener, const char *host, uint16_t port) {
    struct sockaddr_storage address;
    socklen_t length = 0;
    TRY(resolve(host, port, &address, &length));
    listener->wake_event = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
    listener->socket = socket(address.ss_family, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    if (listener->socket >= 0) {
        turn_on(listener->socket, SOL_SOCKET, SO_REUSEADDR);
    }
    if (listener->wake_event < 0 || listener->socket < 0 ||
        bind(listener->socket, (struct sockaddr *)&address, length) != 0 ||
        listen(listener->socket, CONNECTIONS_MAX) != 0 ||
        getsockname(listener->socket, (struct sockaddr *)&address, &length) != 0) {
        return fail(ER_IPSOCK, "Cannot listen on %s, port %d: %s", host, port, strerror(errno));
    }
    describe_address(&address, listener->address);
    listener->port = (uint16_t)strtoul(strrchr(listener->address, ':') + 1, NULL, 10);
    return OK;
}

Status listener_open(const Interface *interface, uint16_t port, Listener **out) {
    Listener *listener = HEAP_NEW(Listener);
    listener->socket = -1;
    listener->wake_event = -1;
    Status status = bind_socket(listener, interface->host, port);
    if (status != OK) {
        listener_close(listener);
        return status;
    }
    *out = listener;
    return OK;
}

Status listener_start(Listener *listener, Service service) {
    listener->service = service;
    return thread_start("listener", run_listener, listener, &listener->thread);
}

uint16_t listener_port(const Listener *listener) {
    return listener->port;
}

const char *listener_address(const Listener *listener) {
    return listener->address;
}

void listener_stop(Listener *listener) {
    if (listener != NULL && listener->thread != NULL) {
        atomic_store(&listener->is_stopping, true);
        shutdown(listener->socket, SHUT_RDWR);
        eventfd_write(listener->wake_event, 1);
    }
}

void listener_close(Listener *listener) {
    if (listener == NULL) {
        return;
    }
    listener_stop(listener);
    thread_join(listener->thread);
    if (listener->socket >= 0) {
        close(listener->socket);
    }
    if (listener->wake_event >= 0) {
        close(listener->wake_event);
    }
    free(listener);
}
