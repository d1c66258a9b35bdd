#include "server/http/gate.h"

#include "base/arena.h"
#include "base/bytes.h"
#include "base/status.h"
#include "base/text.h"
#include "engine/access/access.h"
#include "engine/access/login.h"
#include "engine/access/password.h"
#include "engine/monitor/activity.h"
#include "engine/session.h"
#include "server/http/route.h"
#include "server/listener.h"
#include "server/site.h"
#include "sql/privilege.h"
#include "types/text_input.h"

#include <arpa/inet.h>
#include <microhttpd.h>
#include <netinet/in.h>
#include <stdbool.h>
#include <stdint.h>
#include <string.h>
#include <strings.h>
#include <sys/socket.h>

/* The name in a Host header, with no port, brackets or final dot. */
static const char *host_name(const char *host, Arena *arena) {
    Bytes name = *host == '[' ? bytes_at(host + 1, strcspn(host + 1, "]"))
                              : bytes_at(host, strcspn(host, ":"));
    name.length -= name.length > 0 && name.data[name.length - 1] == '.';
    return arena_text(arena, name);
}

static bool is_among(const char *name, const char *names) {
    while (names != NULL && *(names += strspn(names, ", ")) != '\0') {
        size_t length = strcspn(names, ", ");
        if (length == strlen(name) && strncasecmp(name, names, length) == 0) {
            return true;
        }
        names += length;
    }
    return false;
}

Status gate_check_hosts(const char *names) {
    CLEANUP(arena_cleanup) Arena *arena = arena_create(NULL);
    while (names != NULL && *(names += strspn(names, ", ")) != '\0') {
        size_t length = strcspn(names, ", ");
        const char *name = arena_text(arena, bytes_at(names, length));
        struct in6_addr address;
        bool is_bare = strcmp(host_name(name, arena), name) == 0 && strpbrk(name, "/*") == NULL;
        if (!is_bare && inet_pton(AF_INET6, name, &address) != 1) {
            return fail(ER_WRONG_VALUE,
                        "http_hosts: '%s' can never match. Give a name alone, with no scheme, "
                        "port, wildcard or final dot",
                        name);
        }
        names += length;
    }
    return OK;
}

/* Whoever owns a name can point it at 127.0.0.1, and a browser then takes this server for part of
 * that site. Nobody can do so with an address, or with a name under `localhost`. A server that
 * listens beyond loopback cannot know its names, and has a password for root instead. */
static bool answers_to(const Site *site, const char *name) {
    const char *last_dot = strrchr(name, '.');
    struct in6_addr address;
    return (!site->is_loopback && site->http_hosts == NULL) ||
           strcasecmp(last_dot != NULL ? last_dot + 1 : name, "localhost") == 0 ||
           inet_pton(AF_INET, name, &address) == 1 || inet_pton(AF_INET6, name, &address) == 1 ||
           is_among(name, site->http_hosts);
}

/* A browser sends the password that it has kept even when another site's page makes the request. */
static bool is_from_another_site(const Request *request) {
    const char *origin = request->header(request->header_context, "Origin");
    const char *host = request->header(request->header_context, "Host");
    const char *scheme_end = origin != NULL ? strstr(origin, "://") : NULL;
    return origin != NULL && (scheme_end == NULL || host == NULL ||
                              strcasecmp(scheme_end + strlen("://"), host) != 0);
}

MUST_CHECK static Status check_source(const Request *request, const Route *route) {
    const char *host = request->header(request->header_context, "Host");
    const char *name = host != NULL ? host_name(host, request->arena) : NULL;
    if (name != NULL && !answers_to(request->site, name)) {
        return fail(ER_ACCESS_DENIED,
                    "This server does not answer to the name '%.200s': use localhost or its "
                    "address, or start it with --http-hosts",
                    name);
    }
    if (is_from_another_site(request)) {
        return fail(ER_ACCESS_DENIED, "Pages of other sites may not make requests here");
    }
    /* The console would ask for a password, and send it in the clear. */
    bool leads_to_password = !route->is_public || route->is_for_browsers;
    if (request->site->requires_tls && !request->has_tls && leads_to_password) {
        return fail(ER_ACCESS_DENIED, "This server takes only requests with TLS: use https://");
    }
    return OK;
}

MUST_CHECK static Status log_in(Request *request, const Route *route) {
    static const char scheme[] = "Basic ";
    const char *header = request->header(request->header_context, "Authorization");
    char *user = NULL;
    const char *end = NULL;
    if (header != NULL && strncasecmp(header, scheme, strlen(scheme)) == 0) {
        user = arena_allocate(request->arena, strlen(header));
        end = (const char *)decode_base64(text_without_spaces(bytes_of(header + strlen(scheme))),
                                          (uint8_t *)user);
    }
    char *colon = end != NULL ? strchr(user, ':') : NULL;
    if (colon == NULL) {
        return fail(ER_ACCESS_DENIED, "Basic authentication is needed, as with curl -u root:");
    }
    *colon = '\0';
    Client client = {.address = request->peer->address,
                     .host = request->peer->host,
                     .has_left = route->answer != NULL ? peer_has_left : NULL,
                     .disconnect = peer_disconnect,
                     .context = request->peer};
    TRY(session_open(request->site->engine, &client, &request->session));
    Proof proof = {.kind = PROOF_PLAIN, .bytes = bytes_at(colon + 1, (size_t)(end - colon - 1))};
    return session_log_in(request->session, user, &proof);
}

Status gate_require(Request *request, Privileges any) {
    Status status =
        access_require(request->session, any, request->parameters[0], request->parameters[1]);
    return status != OK ? activity_note_denied_request(request->session, status) : OK;
}

bool gate_admit(Request *request, const Route *route) {
    if (check_source(request, route) != OK) {
        request->reply_code = MHD_HTTP_FORBIDDEN;
        return false;
    }
    if (route->is_public) {
        return true;
    }
    Status status = log_in(request, route);
    if (status != OK) {
        bool is_denied = status == ER_ACCESS_DENIED || status == ER_ACCOUNT_LOCKED;
        request->reply_code = is_denied ? MHD_HTTP_UNAUTHORIZED : MHD_HTTP_SERVICE_UNAVAILABLE;
        return false;
    }
    /* The status stays 200, as from Doris: loaders look for a failure in the body, and some pass
     * over other statuses. */
    return route->checks_privileges ||
           gate_require(request, route->privileges != 0 ? route->privileges : PRIVILEGE_ADMIN) ==
               OK;
}
