/* The network services over one engine. */
#pragma once
#include "base/status.h"
#include "engine/engine.h"

#include <stdbool.h>
#include <stdint.h>

/* For a port of zero the system picks one, and the log says which. */
typedef struct ServerOptions {
    const char *host;
    uint16_t mysql_port;
    uint16_t http_port;
    const char *tls_certificate_path; /* Both paths, or neither. */
    const char *tls_key_path;
    bool requires_tls;
} ServerOptions;

typedef struct Server Server;

/* Refuses to listen beyond loopback while root has no password. */
MUST_CHECK Status server_open(Engine *engine, const ServerOptions *options, Server **out);
/* Stops the services, then the engine's work, and waits until every session has closed. */
void server_close(Server *server);
