/* The routes that take a short JSON body, and wrap their answer as a Doris frontend does. */
#include "base/arena.h"
#include "base/buffer.h"
#include "base/bytes.h"
#include "base/status.h"
#include "base/text.h"
#include "engine/engine.h"
#include "format/json_quote.h"
#include "io/output.h"
#include "server/http/route.h"
#include "server/site.h"
#include "types/packed/items.h"
#include "types/packed/json.h"

#include <microhttpd.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum {
    BODY_BYTES_MAX = 16 << 20
};

Status request_check_body_size(Request *request, uint64_t size_bytes) {
    if (size_bytes <= BODY_BYTES_MAX) {
        return OK;
    }
    request->reply_code = MHD_HTTP_CONTENT_TOO_LARGE;
    return fail(ER_WRONG_ARGUMENTS, "The body may have %d MB", BODY_BYTES_MAX >> 20);
}

void request_gather(Request *request, Bytes piece) {
    request->body.buffer.budget = engine_budget(request->site->engine);
    if (request->body.buffer.size <= BODY_BYTES_MAX) {
        output_bytes(&request->body, piece);
    }
}

/* Replaces the text by its packed form. */
MUST_CHECK static Status parse_body(Request *request) {
    Buffer *body = &request->body.buffer;
    if (request->body.status != OK) {
        return fail(request->body.status, "There is no memory for the body of the request");
    }
    TRY(request_check_body_size(request, body->size));
    if (body->size == 0) {
        return OK;
    }
    CLEANUP(packer_free) Packer packer = packer_create(body->budget);
    bool is_json = json_parse(&packer, buffer_bytes(body));
    TRY(packer_status(&packer));
    if (!is_json || json_kind(buffer_bytes(&packer.bytes.buffer)) != JSON_KIND_OBJECT) {
        return fail(ER_WRONG_ARGUMENTS, "The body is not a JSON object");
    }
    buffer_free(body);
    *body = buffer_take(&packer.bytes.buffer);
    return OK;
}

Bytes request_member(const Request *request, const char *key) {
    Items members = json_items(buffer_bytes(&request->body.buffer));
    size_t position = json_find_member(&members, bytes_of(key));
    return position > 0 ? items_text(&members, position) : (Bytes){0};
}

const char *request_text(const Request *request, const char *key) {
    Bytes member = request_member(request, key);
    return json_kind(member) == JSON_KIND_STRING ? arena_text(request->arena, json_payload(member))
                                                 : NULL;
}

const char *route_failure(const Route *route, Arena *arena) {
    bool is_wrapped = route != NULL && route->answer != NULL;
    Text json = {.arena = arena};
    text_append(&json, is_wrapped ? "{\"msg\": \"Error\", \"code\": 1, \"count\": 0, \"data\": "
                                  : "{\"Status\": \"Fail\", \"Message\": ");
    json_quote(&json, bytes_of(status_message()));
    text_append(&json, "}\n");
    return text_string(&json);
}

const char *route_finish(const Route *route, Request *request) {
    if (route->answer == NULL) {
        return route->finish(request);
    }
    Text json = {.arena = request->arena};
    text_append(&json, "{\"msg\": \"success\", \"code\": 0, \"data\": ");
    if (parse_body(request) != OK || route->answer(request, &json) != OK) {
        return route_failure(route, request->arena);
    }
    text_append(&json, ", \"count\": 0}\n");
    return text_string(&json);
}
