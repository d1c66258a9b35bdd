/* The HTTP API. Each connection drives a libmicrohttpd instance of its own from its own thread, so
 * a route may block, and the library starts no thread. */
#pragma once
#include "server/listener.h"
#include "server/site.h"

Service http_service(Site *site);
