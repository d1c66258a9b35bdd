/* One HTTP request, and the routes that answer it. */
#pragma once
#include "base/arena.h"
#include "base/bytes.h"
#include "base/status.h"
#include "base/text.h"
#include "engine/session.h"
#include "io/output.h"
#include "server/listener.h"
#include "server/site.h"
#include "sql/privilege.h"

#include <stdbool.h>
#include <stdint.h>

enum {
    PATH_PARAMETERS_MAX = 3
};

typedef struct Request {
    Arena *arena; /* Lasts as long as the request. */
    const Site *site;
    Peer *peer;
    bool has_tls;
    const char *parameters[PATH_PARAMETERS_MAX];
    const char *(*header)(void *context, const char *name);   /* NULL if it is absent. */
    const char *(*argument)(void *context, const char *name); /* Likewise, after the `?`. */
    void *header_context;
    Output body;      /* For a route with an `answer`. */
    Session *session; /* Logged in, unless the route is public. */
    void *state;      /* The route's own. */
    unsigned reply_code;
    const char *reply_type; /* NULL for JSON. */
} Request;

typedef struct Route {
    const char *method;
    const char *path;     /* Each `*` takes one segment as a parameter. */
    bool is_for_browsers; /* It fits only a request for a page. */
    /* Unless it is public, its user needs one of `privileges` on the database and the table that
     * its parameters name. With none stated, that is ADMIN_PRIV. */
    bool is_public;
    Privileges privileges;
    bool checks_privileges; /* Itself, by the rule of the SQL that does the same. */
    /* These three are optional. A `begin` that succeeds is followed by `finish` or by `abort`. */
    MUST_CHECK Status (*begin)(Request *request);
    void (*receive)(Request *request, Bytes piece);
    void (*abort)(Request *request);
    /* The body is complete, or the session's query is cancelled. Gives the JSON of the reply, which
     * lasts as long as the request. */
    const char *(*finish)(Request *request);
    const char *content_type; /* Of that reply, if it is not JSON after all. */
    /* In place of all four: appends the JSON that the reply has as its `data`. */
    MUST_CHECK Status (*answer)(Request *request, Text *data);
} Route;

/* Fills in the request's parameters. If no route fits, `*allowed` is a method that the path does
 * take, or NULL. */
const Route *route_find(const char *method, const char *path, Request *request,
                        const char **allowed);

/* request.c */

/* For a route that takes no stream. A failure sets the HTTP status. */
MUST_CHECK Status request_check_body_size(Request *request, uint64_t size_bytes);
void request_gather(Request *request, Bytes piece);
/* A member of the body, as packed JSON; empty if there is none. */
Bytes request_member(const Request *request, const char *key);
/* NULL unless that member is a string. */
const char *request_text(const Request *request, const char *key);
/* Calls the route's `finish` or its `answer`. */
const char *route_finish(const Route *route, Request *request);
/* This thread's message, in the form that clients of the route read. The route may be NULL. */
const char *route_failure(const Route *route, Arena *arena);
