#include "server/http/service.h"

#include "base/arena.h"
#include "base/bytes.h"
#include "base/clock.h"
#include "base/library.h"
#include "base/log.h"
#include "base/query.h"
#include "base/status.h"
#include "engine/engine.h"
#include "engine/session.h"
#include "format/thrift/wire.h"
#include "io/output.h"
#include "server/http/buffers.h"
#include "server/http/gate.h"
#include "server/http/route.h"
#include "server/listener.h"
#include "server/scan/service.h"
#include "server/site.h"
#include "server/tls.h"

#include <fcntl.h>
#include <microhttpd.h>
#include <netinet/in.h>
#include <poll.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>

/* It brings GnuTLS with it, which takes longer to load than all the rest of start-up. */
#define HTTP_FUNCTIONS(each)              \
    each(MHD_start_daemon)                \
    each(MHD_stop_daemon)                 \
    each(MHD_add_connection)              \
    each(MHD_get_connection_info)         \
    each(MHD_run_wait)                    \
    each(MHD_lookup_connection_value)     \
    each(MHD_create_response_from_buffer) \
    each(MHD_add_response_header)         \
    each(MHD_queue_response)              \
    each(MHD_destroy_response)

DEFINE_LIBRARY(http, "libmicrohttpd.so.12", HTTP_FUNCTIONS);

enum {
    /* The library writes to all of a connection's buffer once it has sent a reply, so only this
     * many stay open for another request. A connection that has yet to ask has no buffer. */
    KEPT_CONNECTIONS_MAX = 64,
    HEADER_SECONDS_MAX = 60,  /* From the connection or its last reply, until all have come. */
    SILENT_SECONDS_MAX = 900, /* Within a body or a reply. */
    LINGER_MS = 2000,
    CANCEL_CHECK_MS = 20,
    TLS_HANDSHAKE_RECORD = 0x16,
};

/* A page from here loads nothing from elsewhere, runs no inline code, cannot turn text into markup,
 * and is in no other site's frame. */
static const char CONTENT_POLICY[] =
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; "
    "base-uri 'none'; form-action 'none'; frame-ancestors 'none'; "
    "require-trusted-types-for 'script'";

static atomic_size_t kept_connection_count;

typedef struct Conversation {
    const Site *site;
    Peer *peer;
    bool has_tls;
    bool is_closed;
    bool is_kept; /* It counts toward KEPT_CONNECTIONS_MAX. */
    BufferGrant buffer;
    int64_t header_deadline_ns;
    Request request;    /* Its arena is NULL between requests. */
    const Route *route; /* From its `begin` until its `finish`. */
    /* The reply to a request that is turned down or cancelled, kept while its body is read and
     * dropped. */
    const char *refusal;
    const char *allowed_method;
} Conversation;

static const char *find_header(void *connection, const char *name) {
    return http.MHD_lookup_connection_value(connection, MHD_HEADER_KIND, name);
}

static const char *find_argument(void *connection, const char *name) {
    return http.MHD_lookup_connection_value(connection, MHD_GET_ARGUMENT_KIND, name);
}

static bool try_to_keep(Conversation *conversation) {
    size_t count = atomic_load(&kept_connection_count);
    while (conversation->buffer.may_stay && !conversation->is_kept &&
           count < KEPT_CONNECTIONS_MAX) {
        conversation->is_kept =
            atomic_compare_exchange_weak(&kept_connection_count, &count, count + 1);
    }
    return conversation->is_kept;
}

/* `body` lasts as long as the request. */
static enum MHD_Result respond(Conversation *conversation, struct MHD_Connection *connection,
                               const char *body) {
    const Request *request = &conversation->request;
    unsigned code = request->reply_code;
    /* A script asks for the password itself, where a challenge would open the browser's dialog. */
    bool challenges =
        code == MHD_HTTP_UNAUTHORIZED && find_header(connection, "X-Requested-With") == NULL;
    const char *headers[][2] = {
        {"Content-Type", request->reply_type != NULL ? request->reply_type : "application/json"},
        {"Content-Security-Policy", request->reply_type != NULL ? CONTENT_POLICY : NULL},
        {"X-Content-Type-Options", "nosniff"},
        {"Cache-Control", "no-store"},
        {"WWW-Authenticate", challenges ? "Basic realm=\"Dory\"" : NULL},
        {"Allow", code == MHD_HTTP_METHOD_NOT_ALLOWED ? conversation->allowed_method : NULL},
        {"Connection", try_to_keep(conversation) ? NULL : "close"},
    };
    struct MHD_Response *response =
        http.MHD_create_response_from_buffer(strlen(body), (void *)body, MHD_RESPMEM_PERSISTENT);
    if (response == NULL) {
        return MHD_NO;
    }
    for (size_t index = 0; index < COUNT_OF(headers); index++) {
        if (headers[index][1] != NULL) {
            http.MHD_add_response_header(response, headers[index][0], headers[index][1]);
        }
    }
    enum MHD_Result result = http.MHD_queue_response(connection, code, response);
    http.MHD_destroy_response(response);
    return result;
}

/* As far as its headers tell. */
static bool is_within_limits(Request *request, const Route *route,
                             struct MHD_Connection *connection) {
    if (http.MHD_get_connection_info(connection, MHD_CONNECTION_INFO_REQUEST_HEADER_SIZE)
            ->header_size > HEADER_BYTES_MAX) {
        status_set_message("The headers may have %d KB", HEADER_BYTES_MAX >> 10);
        request->reply_code = MHD_HTTP_REQUEST_HEADER_FIELDS_TOO_LARGE;
        return false;
    }
    const char *length = find_header(connection, "Content-Length");
    return route == NULL || route->receive != NULL || length == NULL ||
           request_check_body_size(request, strtoull(length, NULL, 10)) == OK;
}

/* Unless the route has begun, this thread's message says why. */
static bool begin_route(Conversation *conversation, const Route *route, const char *method,
                        const char *path) {
    Request *request = &conversation->request;
    if (route == NULL && conversation->allowed_method != NULL) {
        status_set_message("%s takes %s, not %s", path, conversation->allowed_method, method);
        request->reply_code = MHD_HTTP_METHOD_NOT_ALLOWED;
        return false;
    }
    if (route == NULL) {
        status_set_message("There is nothing at %s", path);
        request->reply_code = MHD_HTTP_NOT_FOUND;
        return false;
    }
    return gate_admit(request, route) && (route->begin == NULL || route->begin(request) == OK);
}

static void await_headers(Conversation *conversation) {
    conversation->header_deadline_ns = clock_now_ns() + (HEADER_SECONDS_MAX * NS_PER_SECOND);
}

static void end_request(Conversation *conversation) {
    Request *request = &conversation->request;
    if (conversation->route != NULL && conversation->route->abort != NULL) {
        conversation->route->abort(request);
    }
    conversation->route = NULL;
    session_close(request->session);
    output_free(&request->body);
    arena_destroy(request->arena);
    *request = (Request){0};
    await_headers(conversation);
}

static enum MHD_Result on_headers(Conversation *conversation, struct MHD_Connection *connection,
                                  const char *method, const char *path) {
    LOG_VERBOSE(LOG_SERVER, VERBOSE_EVENTS, "%s %s from %s", method, path,
                conversation->peer->address);
    Request *request = &conversation->request;
    *request = (Request){
        .arena = arena_create(engine_budget(conversation->site->engine)),
        .site = conversation->site,
        .peer = conversation->peer,
        .has_tls = conversation->has_tls,
        .header = find_header,
        .argument = find_argument,
        .header_context = connection,
        .reply_code = MHD_HTTP_OK,
    };
    const Route *route = route_find(method, path, request, &conversation->allowed_method);
    bool is_too_large = !is_within_limits(request, route, connection);
    if (!is_too_large && begin_route(conversation, route, method, path)) {
        conversation->route = route;
        return MHD_YES;
    }
    conversation->refusal = route_failure(route, request->arena);
    /* An early reply ends the connection, and a client that is still sending may not see it. */
    if (!is_too_large && find_header(connection, "Expect") == NULL) {
        return MHD_YES;
    }
    return respond(conversation, connection, conversation->refusal);
}

/* Called once with the headers, once for each piece of the body, and once at its end. */
static enum MHD_Result on_request(void *context, struct MHD_Connection *connection,
                                  const char *path, const char *method, const char *version,
                                  const char *piece, size_t *piece_bytes, void **mark) {
    (void)version;
    Conversation *conversation = context;
    if (*mark == NULL) {
        *mark = conversation;
        return on_headers(conversation, connection, method, path);
    }
    const Route *route = conversation->route;
    if (*piece_bytes > 0) {
        if (route != NULL && route->receive != NULL) {
            route->receive(&conversation->request, bytes_at(piece, *piece_bytes));
        } else if (route != NULL && route->answer != NULL && !route->is_public) {
            request_gather(&conversation->request, bytes_at(piece, *piece_bytes));
        }
        *piece_bytes = 0;
        return MHD_YES;
    }
    if (route == NULL) {
        return respond(conversation, connection, conversation->refusal);
    }
    conversation->route = NULL;
    conversation->request.reply_type = route->content_type;
    return respond(conversation, connection, route_finish(route, &conversation->request));
}

static void on_request_end(void *conversation, struct MHD_Connection *connection, void **mark,
                           enum MHD_RequestTerminationCode reason) {
    (void)connection;
    (void)reason;
    *mark = NULL;
    end_request(conversation);
}

static void on_connection(void *conversation, struct MHD_Connection *connection, void **mark,
                          enum MHD_ConnectionNotificationCode event) {
    (void)connection;
    (void)mark;
    ((Conversation *)conversation)->is_closed = event == MHD_CONNECTION_NOTIFY_CLOSED;
}

/* The query that waits for more of the body, or NULL. */
static const Query *receiving_query(const Conversation *conversation) {
    const Session *session = conversation->request.session;
    return conversation->route != NULL && session != NULL ? session_query(session) : NULL;
}

/* A client that stops sending must not keep a cancelled load's label, memory and files. */
static void give_up_if_cancelled(Conversation *conversation) {
    const Route *route = conversation->route;
    const Query *query = receiving_query(conversation);
    if (query != NULL && query_check_cancelled(query) != OK) {
        conversation->route = NULL;
        conversation->refusal = route->finish(&conversation->request);
    }
}

static int ms_until(int64_t deadline_ns) {
    return (int)GREATER((deadline_ns - clock_now_ns() + NS_PER_MS - 1) / NS_PER_MS, 0);
}

/* How long to wait for the client: -1 for as long as the library will, and 0 to give up. */
static int patience_ms(const Conversation *conversation) {
    if (conversation->request.arena == NULL) {
        return ms_until(conversation->header_deadline_ns);
    }
    return receiving_query(conversation) != NULL ? CANCEL_CHECK_MS : -1;
}

static void drive(Conversation *conversation, struct MHD_Daemon *daemon) {
    int socket = conversation->peer->socket;
    bool has_ended = false;
    for (int wait_ms = patience_ms(conversation);
         wait_ms != 0 && http.MHD_run_wait(daemon, wait_ms) == MHD_YES && !conversation->is_closed;
         wait_ms = patience_ms(conversation)) {
        give_up_if_cancelled(conversation);
        /* The library waits for edges, and misses an end of input that comes together with the
         * last bytes. A shutdown makes one more edge. */
        if (!has_ended && recv(socket, &(char){0}, 1, MSG_PEEK | MSG_DONTWAIT) == 0) {
            has_ended = true;
            shutdown(socket, SHUT_RD);
        }
    }
}

/* Like recv(), but waits no longer than until the deadline. */
static ssize_t receive_by(int socket, int64_t deadline_ns, void *bytes, size_t length, int flags) {
    int wait_ms = ms_until(deadline_ns);
    return wait_ms > 0 && poll(&(struct pollfd){.fd = socket, .events = POLLIN}, 1, wait_ms) > 0
               ? recv(socket, bytes, length, flags | MSG_DONTWAIT)
               : -1;
}

/* To close a socket that has unread bytes resets it, and the client would lose a refusal. */
static void linger(int socket) {
    int64_t deadline_ns = clock_now_ns() + (LINGER_MS * NS_PER_MS);
    uint8_t dropped[4096];
    while (receive_by(socket, deadline_ns, dropped, sizeof dropped, 0) > 0) {
    }
}

/* Leaves a header with the kernel until it has ended or proves long, so a slow client holds no
 * buffer. Returns whether it is long. */
static bool await_short_header(const Conversation *conversation) {
    int socket = conversation->peer->socket;
    uint8_t start[SHORT_HEADER_BYTES];
    size_t length = 0;
    bool has_ended = false;
    while (!has_ended && length < sizeof start) {
        setsockopt(socket, SOL_SOCKET, SO_RCVLOWAT, &(int){(int)length + 1}, sizeof(int));
        ssize_t count =
            receive_by(socket, conversation->header_deadline_ns, start, sizeof start, MSG_PEEK);
        if (count <= (ssize_t)length) {
            break;
        }
        length = (size_t)count;
        has_ended =
            memmem(start, length, "\n\r\n", 3) != NULL || memmem(start, length, "\n\n", 2) != NULL;
    }
    setsockopt(socket, SOL_SOCKET, SO_RCVLOWAT, &(int){1}, sizeof(int));
    return !has_ended && length == sizeof start;
}

static Status converse(Conversation *conversation) {
    uint8_t first = 0;
    await_headers(conversation);
    if (receive_by(conversation->peer->socket, conversation->header_deadline_ns, &first, 1,
                   MSG_PEEK) != 1) {
        return OK;
    }
    /* One port serves scans, HTTP and HTTPS, as the first byte tells them apart. */
    if (first == WIRE_FIRST_BYTE) {
        scan_serve(conversation->site, conversation->peer);
        return OK;
    }
    TRY(library_load(&http_library));
    const TlsIdentity *tls = conversation->site->tls;
    conversation->has_tls = tls != NULL && first == TLS_HANDSHAKE_RECORD;
    bool begins_method = first >= 'A' && first <= 'Z';
    bool has_long_header = begins_method && await_short_header(conversation);
    TRY(buffer_grant_take(conversation->site->http_buffers, has_long_header,
                          &conversation->buffer));
    struct MHD_OptionItem tls_options[4] = {{.option = MHD_OPTION_END}};
    if (conversation->has_tls) {
        tls_options[0] = (struct MHD_OptionItem){.option = MHD_OPTION_HTTPS_MEM_CERT,
                                                 .ptr_value = (void *)tls_certificate_pem(tls)};
        tls_options[1] = (struct MHD_OptionItem){.option = MHD_OPTION_HTTPS_MEM_KEY,
                                                 .ptr_value = (void *)tls_key_pem(tls)};
        tls_options[2] = (struct MHD_OptionItem){.option = MHD_OPTION_HTTPS_PRIORITIES,
                                                 .ptr_value = "NORMAL:-VERS-TLS1.0:-VERS-TLS1.1"};
    }
    struct MHD_Daemon *daemon = http.MHD_start_daemon(
        MHD_USE_NO_LISTEN_SOCKET | MHD_USE_EPOLL | (conversation->has_tls ? MHD_USE_TLS : 0), 0,
        NULL, NULL, on_request, conversation, MHD_OPTION_NOTIFY_COMPLETED, on_request_end,
        conversation, MHD_OPTION_NOTIFY_CONNECTION, on_connection, conversation,
        MHD_OPTION_CONNECTION_MEMORY_LIMIT, conversation->buffer.size_bytes,
        MHD_OPTION_CONNECTION_TIMEOUT, (unsigned)SILENT_SECONDS_MAX, MHD_OPTION_ARRAY, tls_options,
        MHD_OPTION_END);
    if (daemon == NULL) {
        return fail(ER_OUT_OF_RESOURCES, "libmicrohttpd did not start");
    }
    /* The library closes the socket that it is given. It has no use for the address. */
    int socket = fcntl(conversation->peer->socket, F_DUPFD_CLOEXEC, 0);
    struct sockaddr_in address = {.sin_family = AF_INET};
    bool is_added =
        socket >= 0 && http.MHD_add_connection(daemon, socket, (struct sockaddr *)&address,
                                               sizeof address) == MHD_YES;
    if (is_added) {
        drive(conversation, daemon);
    }
    http.MHD_stop_daemon(daemon);
    end_request(conversation);
    atomic_fetch_sub(&kept_connection_count, conversation->is_kept);
    return is_added ? OK : fail(ER_OUT_OF_RESOURCES, "Out of file descriptors or memory");
}

static void refuse(Peer *peer, Status reason) {
    (void)reason;
    CLEANUP(arena_cleanup) Arena *arena = arena_create(NULL);
    const char *body = route_failure(NULL, arena);
    const char *reply =
        arena_printf(arena,
                     "HTTP/1.1 503 Service Unavailable\r\nContent-Type: application/json\r\n"
                     "Content-Length: %zu\r\nConnection: close\r\n\r\n%s",
                     strlen(body), body);
    send(peer->socket, reply, strlen(reply), MSG_NOSIGNAL | MSG_DONTWAIT);
}

static void serve(void *site, Peer *peer) {
    Conversation conversation = {.site = site, .peer = peer};
    Status status = converse(&conversation);
    buffer_grant_release(&conversation.buffer);
    if (status != OK) {
        LOG_WARNING(LOG_SERVER, "Cannot serve HTTP to %s: %s", peer->address, status_message());
        refuse(peer, status);
    }
    if (status != OK || conversation.is_closed) {
        linger(peer->socket);
    }
}

Service http_service(Site *site) {
    return (Service){.name = "http", .serve = serve, .refuse = refuse, .context = site};
}
