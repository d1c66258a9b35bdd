/* Connectors ask where the nodes of the cluster are. This process is all of them. */
#include "base/arena.h"
#include "base/bytes.h"
#include "base/status.h"
#include "base/text.h"
#include "engine/engine.h"
#include "format/json_quote.h"
#include "server/http/handlers.h"
#include "server/http/route.h"
#include "server/site.h"

#include <stdint.h>
#include <stdlib.h>
#include <string.h>

/* The address by which this client came works for it, even through a tunnel or a mapped port. */
static Endpoints endpoints_for(const Request *request) {
    Endpoints endpoints = request->site->endpoints;
    const char *address = request->header(request->header_context, "Host");
    const char *colon = address != NULL ? strrchr(address, ':') : NULL;
    char *end = NULL;
    unsigned long port = colon != NULL ? strtoul(colon + 1, &end, 10) : 0;
    if (port > 0 && port <= UINT16_MAX && *end == '\0') {
        endpoints.host = arena_text(request->arena, bytes_at(address, (size_t)(colon - address)));
        endpoints.http_port = (uint16_t)port;
    }
    return endpoints;
}

Status answer_greeting(Request *request, Text *data) {
    (void)request;
    text_append(data, "{\"product\": \"Dory\"}");
    return OK;
}

Status answer_health(Request *request, Text *data) {
    (void)request;
    text_append(data, "{\"online_backend_num\": 1, \"total_backend_num\": 1}");
    return OK;
}

Status answer_backends(Request *request, Text *data) {
    Endpoints endpoints = endpoints_for(request);
    text_append(data, "{\"backends\": [{\"ip\": ");
    json_quote(data, bytes_of(endpoints.host));
    text_printf(data, ", \"http_port\": %u, \"is_alive\": true}]}", endpoints.http_port);
    return OK;
}

Status answer_frontends(Request *request, Text *data) {
    Endpoints endpoints = endpoints_for(request);
    text_append(data, "{\"columnNames\": [\"Name\", \"Host\", \"HttpPort\", \"QueryPort\", "
                      "\"ArrowFlightSqlPort\", \"Role\", \"IsMaster\", \"Alive\"], "
                      "\"rows\": [[\"dory\", ");
    json_quote(data, bytes_of(endpoints.host));
    text_printf(data, ", \"%u\", \"%u\", \"-1\", \"FOLLOWER\", \"true\", \"true\"]]}",
                endpoints.http_port, endpoints.mysql_port);
    return OK;
}
