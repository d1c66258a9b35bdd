/* The HTTP API. Each connection drives a libmicrohttpd instance of its own from its own thread, so
 * a route may block, and the library starts no thread. */
#pragma once
#include "engine/engine.h"
#include "server/listener.h"

Service http_service(Engine *engine);
