/* Connectors ask where the nodes are, and which of them to read each split of a scan from. Every
 * node is both a frontend and a backend. */
#include "base/arena.h"
#include "base/bytes.h"
#include "base/status.h"
#include "base/text.h"
#include "catalog/shared.h"
#include "engine/engine.h"
#include "engine/node.h"
#include "engine/scan/scan.h"
#include "format/json_quote.h"
#include "server/http/handlers.h"
#include "server/http/route.h"
#include "server/scan/service.h"
#include "server/site.h"
#include "table/store.h"
#include "types/packed/json.h"

#include <microhttpd.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

/* The address by which this client came works for it, even through a tunnel or a mapped port. */
static void take_address_from(const Request *request, NodeAddress *out) {
    const char *address = request->header(request->header_context, "Host");
    const char *colon = address != NULL ? strrchr(address, ':') : NULL;
    char *end = NULL;
    unsigned long port = colon != NULL ? strtoul(colon + 1, &end, 10) : 0;
    if (port > 0 && port <= UINT16_MAX && *end == '\0') {
        out->host = arena_text(request->arena, bytes_at(address, (size_t)(colon - address)));
        out->http_port = (uint16_t)port;
    }
}

/* There is at least one. */
MUST_CHECK static Status list_live_nodes(const Request *request, NodeList *out) {
    NodeList all;
    TRY(engine_list_nodes(request->site->engine, request->arena, &all));
    *out = (NodeList){0};
    LIST_EACH (node, &all) {
        if (node->is_alive && node->address.host != NULL) {
            LIST_PUSH(request->arena, out, *node);
        }
    }
    if (out->count == 0) {
        LIST_PUSH(request->arena, out, {.address = endpoints_address(&request->site->endpoints)});
    }
    if (out->count == 1) {
        take_address_from(request, &out->items->address);
    }
    return OK;
}

Status answer_greeting(Request *request, Text *data) {
    (void)request;
    text_append(data, "{\"product\": \"Dory\"}");
    return OK;
}

Status answer_health(Request *request, Text *data) {
    size_t live_count = 0;
    size_t total_count = 0;
    Status status = engine_count_nodes(request->site->engine, &live_count, &total_count);
    if (status != OK) {
        request->reply_code = MHD_HTTP_SERVICE_UNAVAILABLE;
        return status;
    }
    text_printf(data, "{\"online_backend_num\": %zu, \"total_backend_num\": %zu}", live_count,
                total_count);
    return OK;
}

Status answer_backends(Request *request, Text *data) {
    NodeList nodes;
    TRY(list_live_nodes(request, &nodes));
    text_append(data, "{\"backends\": [");
    LIST_EACH (node, &nodes) {
        text_append(data, node > nodes.items ? ", {\"ip\": " : "{\"ip\": ");
        json_quote(data, bytes_of(node->address.host));
        text_printf(data, ", \"http_port\": %u, \"is_alive\": true}", node->address.http_port);
    }
    text_append(data, "]}");
    return OK;
}

Status answer_frontends(Request *request, Text *data) {
    NodeList nodes;
    TRY(list_live_nodes(request, &nodes));
    text_append(data, "{\"columnNames\": [\"Name\", \"Host\", \"HttpPort\", \"QueryPort\", "
                      "\"ArrowFlightSqlPort\", \"Role\", \"IsMaster\", \"Alive\"], \"rows\": [");
    LIST_EACH (node, &nodes) {
        text_append(data, node > nodes.items ? ", [\"dory" : "[\"dory");
        if (node->slot > 0) {
            text_printf(data, "-%u", node->slot + 1);
        }
        text_append(data, "\", ");
        json_quote(data, bytes_of(node->address.host));
        text_printf(data, ", \"%u\", \"%u\", \"-1\", \"FOLLOWER\", \"%s\", \"true\"]",
                    node->address.http_port, node->address.mysql_port,
                    node->holds_lock ? "true" : "false");
    }
    text_append(data, "]}");
    return OK;
}

Status answer_query_plan(Request *request, Text *data) {
    Bytes sql = request_member(request, "sql");
    if (json_kind(sql) != JSON_KIND_STRING) {
        return fail(ER_WRONG_ARGUMENTS, "The body must be such as {\"sql\": \"SELECT * FROM t\"}");
    }
    if (request->site->requires_tls) {
        return fail(ER_SECURE_TRANSPORT_REQUIRED, SCANS_LACK_TLS);
    }
    NodeList nodes;
    ScanOffer offer;
    TRY(list_live_nodes(request, &nodes));
    TRY(scan_offer(request->session, (TableName){request->parameters[0], request->parameters[1]},
                   json_payload(sql), nodes.count, request->arena, &offer));
    text_printf(data, "{\"status\": 200, \"opaqued_query_plan\": \"%s\", \"partitions\": {",
                offer.token);
    for (size_t split = 1; split <= offer.split_count; split++) {
        /* Neighbours go to one node, and to the same each time, which has their pages cached. */
        size_t turn = offer.table_id + ((split - 1) * nodes.count / offer.split_count);
        const NodeAddress *address = &nodes.items[turn % nodes.count].address;
        text_printf(data, "%s\"%zu\": {\"routings\": [", split > 1 ? ", " : "", split);
        json_quote(data, bytes_of(arena_printf(request->arena, "%s:%u", address->host,
                                               address->http_port)));
        text_append(data, "], \"version\": 1, \"versionHash\": 0, \"schemaHash\": 0}");
    }
    text_append(data, "}}");
    return OK;
}
