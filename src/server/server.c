#include "server/server.h"

#include "base/log.h"
#include "base/memory.h"
#include "base/status.h"
#include "engine/engine.h"
#include "server/http/service.h"
#include "server/listener.h"
#include "server/mysql/service.h"

#include <stdlib.h>

struct Server {
    Engine *engine;
    Listener *mysql;
    Listener *http;
};

static Status start_services(Server *server, const ServerOptions *options) {
    TRY(listener_open(options->host, options->mysql_port, &server->mysql));
    TRY(listener_open(options->host, options->http_port, &server->http));
    /* HTTP goes last, so that a health check vouches for both. */
    TRY(listener_start(server->mysql, mysql_service(server->engine)));
    TRY(listener_start(server->http, http_service(server->engine)));
    LOG_NOTICE(LOG_SERVER, "Dory " DORY_VERSION " serves MySQL on %s and HTTP on %s",
               listener_address(server->mysql), listener_address(server->http));
    return OK;
}

Status server_open(Engine *engine, const ServerOptions *options, Server **out) {
    Server *server = HEAP_NEW(Server);
    server->engine = engine;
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
    engine_stop(server->engine);
    listener_close(server->http);
    listener_close(server->mysql);
    free(server);
}
