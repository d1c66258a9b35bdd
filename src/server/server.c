#include "server/server.h"

#include "base/log.h"
#include "base/memory.h"
#include "base/status.h"
#include "engine/access/login.h"
#include "engine/engine.h"
#include "server/http/buffers.h"
#include "server/http/gate.h"
#include "server/http/service.h"
#include "server/listener.h"
#include "server/mysql/service.h"
#include "server/site.h"
#include "server/tls.h"

#include <bits/local_lim.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

struct Server {
    Site site;
    char host[HOST_NAME_MAX + 1]; /* As clients are told it. */
    BufferShares http_buffers;
    Listener *mysql;
    Listener *http;
};

Status server_check_options(const NetworkOptions *options) {
    TRY(gate_check_hosts(options->http_hosts));
    Interface interface;
    TRY(interface_find(options->host, &interface));
    /* Any free port shows that the address is this machine's, even while a server runs. */
    Listener *listener = NULL;
    TRY(listener_open(&interface, 0, &listener));
    listener_close(listener);
    TlsIdentity *tls = NULL;
    if (options->tls_certificate_path != NULL) {
        TRY(tls_identity_open(options->tls_certificate_path, options->tls_key_path, &tls));
    }
    tls_identity_close(tls);
    return OK;
}

static Status start_services(Server *server, const NetworkOptions *options) {
    TRY(gate_check_hosts(options->http_hosts));
    Interface interface;
    TRY(interface_find(options->host, &interface));
    if (!interface.is_loopback && !engine_insist_on_root_password(server->site.engine)) {
        return fail(ER_ACCESS_DENIED,
                    "Dory does not listen on %s, beyond loopback, while root has no password. Set "
                    "one first: dory sql --data DIR -e \"SET PASSWORD = PASSWORD('...')\"",
                    options->host);
    }
    server->site.is_loopback = interface.is_loopback;
    if (options->tls_certificate_path != NULL) {
        TRY(tls_identity_open(options->tls_certificate_path, options->tls_key_path,
                              &server->site.tls));
    }
    TRY(listener_open(&interface, options->mysql_port, &server->mysql));
    TRY(listener_open(&interface, options->http_port, &server->http));
    if (!interface.is_any || gethostname(server->host, HOST_NAME_MAX) != 0) {
        snprintf(server->host, sizeof server->host, "%s", interface.host);
    }
    server->site.endpoints = (Endpoints){.host = server->host,
                                         .mysql_port = listener_port(server->mysql),
                                         .http_port = listener_port(server->http),
                                         .requires_tls = options->requires_tls};
    engine_announce(server->site.engine, server->site.endpoints);
    /* HTTP goes last, so that a health check vouches for both. */
    TRY(listener_start(server->mysql, mysql_service(&server->site)));
    TRY(listener_start(server->http, http_service(&server->site)));
    LOG_NOTICE(LOG_SERVER, "Dory " DORY_VERSION " serves MySQL on %s and HTTP on %s",
               listener_address(server->mysql), listener_address(server->http));
    return OK;
}

Status server_open(Engine *engine, const NetworkOptions *options, Server **out) {
    Server *server = HEAP_NEW(Server);
    server->site = (Site){.engine = engine,
                          .requires_tls = options->requires_tls,
                          .http_hosts = options->http_hosts,
                          .http_buffers = &server->http_buffers};
    buffer_shares_init(&server->http_buffers, engine_budget(engine));
    Status status = start_services(server, options);
    if (status != OK) {
        server_close(server);
        return status;
    }
    *out = server;
    return OK;
}

void server_close(Server *server) {
    listener_stop(server->http);
    listener_stop(server->mysql);
    engine_stop(server->site.engine);
    listener_close(server->http);
    listener_close(server->mysql);
    tls_identity_close(server->site.tls);
    free(server);
}
