#include "server/http/route.h"

#include "base/arena.h"
#include "base/bytes.h"
#include "server/http/handlers.h"
#include "sql/privilege.h"

#include <stdbool.h>
#include <stddef.h>
#include <string.h>

static const Route routes[] = {
    {"GET", "/api/*/*/_load_error_log/*", .privileges = PRIVILEGE_LOAD, .finish = report_bad_rows},
    {"PUT", "/api/*/_stream_load_2pc", .checks_privileges = true, .finish = finish_second_phase},
    {"PUT", "/api/*/*/_stream_load_2pc", .checks_privileges = true, .finish = finish_second_phase},
    {"PUT", "/api/*/*/_stream_load", .privileges = PRIVILEGE_LOAD, .begin = begin_load,
     .receive = receive_load, .abort = abort_load, .finish = finish_load},
    {"PUT", "/api/_http_stream", .checks_privileges = true, .begin = begin_sql_load,
     .receive = receive_load, .abort = abort_load, .finish = finish_load},
    {"GET", "/api/*/get_load_state", .checks_privileges = true, .answer = answer_load_state},
    {"GET", "/", .is_for_browsers = true, .is_public = true, .finish = send_console_page},
    {"GET", "/console/*/*", .is_public = true, .finish = send_console_file},
    {"POST", "/console/run", .checks_privileges = true, .answer = answer_statements},
    {"PUT", "/console/preview", .checks_privileges = true, .begin = begin_preview,
     .receive = receive_preview, .abort = abort_preview, .finish = finish_preview},
    {"GET", "/", .is_public = true, .answer = answer_greeting},
    {"GET", "/api/bootstrap", .is_public = true, .answer = answer_greeting},
    {"GET", "/api/health", .is_public = true, .answer = answer_health},
    {"GET", "/metrics", .checks_privileges = true, .finish = report_metrics,
     .content_type = "text/plain; version=0.0.4"},
    {"GET", "/api/backends", .checks_privileges = true, .answer = answer_backends},
    {"GET", "/rest/v2/manager/node/frontends", .checks_privileges = true,
     .answer = answer_frontends},
    {"GET", "/api/*/*/_schema", .checks_privileges = true, .answer = answer_schema},
    {"GET", "/api/internal/*/*/_schema", .checks_privileges = true, .answer = answer_schema},
    {"POST", "/api/*/*/_query_plan", .privileges = PRIVILEGE_SELECT, .answer = answer_query_plan},
    {"GET", "/api/enable_light_schema_change/*/*", .checks_privileges = true,
     .answer = answer_light_schema_change},
    {"POST", "/api/query/default_cluster/*", .checks_privileges = true, .answer = answer_query},
    {"POST", "/api/query/internal/*", .checks_privileges = true, .answer = answer_query},
};

static bool path_fits(const char *pattern, const char *path, Request *request) {
    size_t parameter_count = 0;
    memset((void *)request->parameters, 0, sizeof request->parameters);
    for (; *pattern != '\0'; pattern++) {
        if (*pattern == '*') {
            size_t length = strcspn(path, "/");
            request->parameters[parameter_count++] =
                arena_text(request->arena, bytes_at(path, length));
            path += length;
        } else if (*pattern != *path++) {
            return false;
        }
    }
    return *path == '\0';
}

/* Unless told otherwise, Java's own client asks for HTML and images too, and ends so. */
static bool wants_page(const Request *request) {
    const char *accepted = request->header(request->header_context, "Accept");
    return accepted != NULL && strstr(accepted, "text/html") != NULL &&
           strstr(accepted, "*/*; q=.2") == NULL;
}

const Route *route_find(const char *method, const char *path, Request *request,
                        const char **allowed) {
    *allowed = NULL;
    method = strcmp(method, "HEAD") == 0 ? "GET" : method;
    for (size_t index = 0; index < COUNT_OF(routes); index++) {
        if (path_fits(routes[index].path, path, request) &&
            (!routes[index].is_for_browsers || wants_page(request))) {
            if (strcmp(routes[index].method, method) == 0) {
                return &routes[index];
            }
            *allowed = routes[index].method;
        }
    }
    return NULL;
}
