/* The network services over one engine. */
#pragma once
#include "base/status.h"
#include "engine/engine.h"

typedef struct Server Server;

/* Tries the address, the names and the TLS files, and serves nothing. */
MUST_CHECK Status server_check_options(const NetworkOptions *options);
/* Refuses to listen beyond loopback while root has no password. */
MUST_CHECK Status server_open(Engine *engine, const NetworkOptions *options, Server **out);
/* Stops the services, then the engine's work, and waits until every session has closed. */
void server_close(Server *server);
