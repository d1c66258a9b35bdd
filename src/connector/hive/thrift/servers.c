#include "connector/hive/thrift/servers.h"

#include "base/arena.h"
#include "base/buffer.h"
#include "base/bytes.h"
#include "base/clock.h"
#include "base/memory.h"
#include "base/query.h"
#include "base/status.h"
#include "base/text.h"
#include "connector/external/call.h"
#include "connector/external/pool.h"
#include "connector/hive/metastore.h"
#include "format/thrift/wire.h"
#include "io/output.h"
#include "io/remote/socket.h"
#include "sql/ast.h"
#include "types/text_input.h"

#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <unistd.h>

#define SCHEME "thrift://"
#define HOST_LETTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789.-_"

enum {
    USUAL_PORT = 9083,
    CONNECTIONS_MAX = 16,
    CONNECTION_LIFETIME_MS = 30 * 60 * 1000,
    RECEIVE_BYTES = 32 << 10,
};

typedef struct Server {
    const char *uri;
    const char *host;
    uint16_t port;
} Server;

struct ThriftServers {
    LIST(Server) list;
    atomic_size_t favourite; /* The last to have answered a new connection. */
    const char *user;        /* Or NULL. */
    int64_t timeout_ms;
    ConnectionPool *pool;
};

typedef struct Connection {
    const Server *server;
    int descriptor;
    Patience patience; /* These three are of the call in hand. */
    int64_t asked_ns;
    uint64_t received_bytes;
    uint8_t received[RECEIVE_BYTES];
} Connection;

static void close_connection(void *object) {
    Connection *connection = object;
    close(connection->descriptor);
    free(connection);
}

static bool read_uri(const char *uri, Arena *arena, Server *out) {
    if (strncasecmp(uri, SCHEME, strlen(SCHEME)) != 0) {
        return false;
    }
    const char *host = uri + strlen(SCHEME);
    bool has_brackets = *host == '[';
    host += has_brackets;
    size_t length = strspn(host, has_brackets ? HOST_LETTERS ":" : HOST_LETTERS);
    if (length == 0 || (has_brackets && host[length] != ']')) {
        return false;
    }
    char *rest = (char *)host + length + has_brackets;
    long port = *rest == ':' ? strtol(rest + 1, &rest, 10) : USUAL_PORT;
    *out = (Server){uri, arena_text(arena, bytes_at(host, length)), (uint16_t)port};
    return port > 0 && port <= UINT16_MAX && rest[*rest == '/'] == '\0';
}

MUST_CHECK static Status read_uris(const char *uris, Arena *arena, ThriftServers *servers) {
    while (uris != NULL && *(uris += strspn(uris, ", ")) != '\0') {
        size_t length = strcspn(uris, ",");
        Server server;
        if (!read_uri(arena_text(arena, text_without_spaces(bytes_at(uris, length))), arena,
                      &server)) {
            return fail(ER_WRONG_ARGUMENTS, "the property \"hive.metastore.uris\" must be like "
                                            "thrift://host:9083, with commas between several");
        }
        LIST_PUSH(arena, &servers->list, server);
        uris += length;
    }
    return servers->list.count > 0
               ? OK
               : fail(ER_WRONG_ARGUMENTS, "it needs the property \"hive.metastore.uris\"");
}

MUST_CHECK static Status check_security(AstPropertyList properties) {
    const char *kind = external_property(properties, "hive.metastore.authentication.type");
    bool uses_sasl = false;
    bool uses_tls = false;
    TRY(external_property_truth(properties, "hive.metastore.sasl.enabled", &uses_sasl));
    TRY(external_property_truth(properties, "hive.metastore.use.SSL", &uses_tls));
    if (uses_sasl || (kind != NULL && strcasecmp(kind, "kerberos") == 0)) {
        return fail(ER_NOT_SUPPORTED, "a metastore behind Kerberos or SASL is not supported");
    }
    return uses_tls ? fail(ER_NOT_SUPPORTED, "a metastore behind TLS is not supported") : OK;
}

Status thrift_servers_open(Arena *arena, AstPropertyList properties, ThriftServers **out) {
    ThriftServers *servers = ARENA_NEW(arena, ThriftServers);
    TRY(read_uris(external_property(properties, "hive.metastore.uris"), arena, servers));
    TRY(check_security(properties));
    TRY(metastore_read_timeout(properties, &servers->timeout_ms));
    const char *user = external_property(properties, "hive.metastore.username");
    servers->user = user != NULL ? user : external_property(properties, "hadoop.username");
    servers->pool = connection_pool_create(arena, (PoolRules){.size_max = CONNECTIONS_MAX,
                                                              .wait_ms = servers->timeout_ms,
                                                              .lifetime_ms = CONNECTION_LIFETIME_MS,
                                                              .close = close_connection});
    *out = servers;
    return OK;
}

static Status receive(void *context, Bytes *out) {
    Connection *connection = context;
    *out = bytes_at(connection->received, sizeof connection->received);
    TRY(socket_receive(connection->patience, connection->descriptor, connection->received,
                       &out->length));
    connection->received_bytes += out->length;
    return pace_check(connection->patience.timeout_ms, connection->asked_ns,
                      connection->received_bytes);
}

MUST_CHECK static Status exchange(const ThriftServers *servers, Connection *connection,
                                  ThriftCall *call) {
    connection->patience = (Patience){call->query, servers->timeout_ms};
    call->server = connection->server->uri;
    TRY(socket_send(connection->patience, connection->descriptor, call->message));
    connection->asked_ns = clock_now_ns();
    connection->received_bytes = 0;
    return wire_read_reply((WireSource){receive, connection}, call->method, call->arena,
                           &call->reply);
}

/* A metastore may check rights by this name. One that has no use for it may say so. */
MUST_CHECK static Status introduce(const ThriftServers *servers, Connection *connection,
                                   ThriftCall call) {
    CLEANUP(output_free) Output message = {0};
    call.method = "set_ugi";
    wire_begin_call(&message, call.method);
    wire_write_text_field(&message, 1, servers->user);
    wire_begin_list(&message, 2, WIRE_TEXT, 0);
    wire_end_struct(&message);
    TRY(message.status);
    call.message = buffer_bytes(&message.buffer);
    return exchange(servers, connection, &call);
}

MUST_CHECK static Status call_afresh(const ThriftServers *servers, const Server *server,
                                     Lease *lease, ThriftCall *call) {
    lease_discard(lease);
    int descriptor = -1;
    TRY(socket_connect((Patience){call->query, servers->timeout_ms}, server->host, server->port,
                       &descriptor));
    Connection *connection = HEAP_NEW(Connection);
    connection->server = server;
    connection->descriptor = descriptor;
    lease->connection = connection;
    TRY(servers->user != NULL ? introduce(servers, connection, *call) : OK);
    return exchange(servers, connection, call);
}

/* Another connection would do no better. */
static bool is_final(const ThriftCall *call, Status status) {
    return status == OK || status == ER_OUT_OF_RESOURCES || call->query->cancelled != OK;
}

MUST_CHECK static Status call_in_turn(ThriftServers *servers, Lease *lease, ThriftCall *call) {
    Status status = OK;
    if (lease->connection != NULL) {
        status = exchange(servers, lease->connection, call);
        if (is_final(call, status)) {
            return status;
        }
    }
    Text faults = {.arena = call->arena};
    size_t first = servers->favourite;
    for (size_t turn = 0; turn < servers->list.count; turn++) {
        size_t index = (first + turn) % servers->list.count;
        const Server *server = &servers->list.items[index];
        status = call_afresh(servers, server, lease, call);
        if (is_final(call, status)) {
            servers->favourite = index;
            return status;
        }
        text_printf(&faults, "%s%s: %s", turn > 0 ? "; " : "", server->uri, status_message());
    }
    return fail(status, "cannot use the metastore at %s", text_string(&faults));
}

Status thrift_servers_call(ThriftServers *servers, ThriftCall *call) {
    CLEANUP(lease_end) Lease lease = {0};
    TRY(lease_take(servers->pool, call->query, &lease));
    TRY(call_in_turn(servers, &lease, call));
    lease.is_reusable = true;
    return OK;
}

Status thrift_blame(const ThriftCall *call, Status status) {
    return status == OK ? OK
                        : fail(status, "the metastore at %s: %s", call->server, status_message());
}
