/* What the services of one server share. */
#pragma once
#include "engine/engine.h"
#include "server/http/buffers.h"
#include "server/tls.h"

#include <stdbool.h>

typedef struct Site {
    Engine *engine;
    Endpoints endpoints;
    TlsIdentity *tls; /* Or NULL. */
    bool requires_tls;
    bool is_loopback;       /* It listens only there. */
    const char *http_hosts; /* Further names for a request's Host, with commas between; or NULL. */
    BufferShares *http_buffers;
} Site;
