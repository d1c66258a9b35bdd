#include "server/http/console/files.h"

#include "base/arena.h"
#include "base/status.h"
#include "server/http/handlers.h"
#include "server/http/route.h"

#include <microhttpd.h>
#include <stddef.h>
#include <string.h>

static const char *content_type(const char *path) {
    static const char *const types[][2] = {
        {".html", "text/html; charset=utf-8"},
        {".css", "text/css; charset=utf-8"},
        {".js", "text/javascript; charset=utf-8"},
        {".svg", "image/svg+xml"},
    };
    for (size_t index = 0; index < COUNT_OF(types); index++) {
        if (strcmp(strrchr(path, '.'), types[index][0]) == 0) {
            return types[index][1];
        }
    }
    return "text/plain; charset=utf-8";
}

static const char *send_file(Request *request, const char *path) {
    for (const ConsoleFile *file = console_files; file->path != NULL; file++) {
        if (strcmp(file->path, path) == 0) {
            request->reply_type = content_type(path);
            return file->text;
        }
    }
    status_set_message("The console has no file %s", path);
    request->reply_code = MHD_HTTP_NOT_FOUND;
    return route_failure(NULL, request->arena);
}

const char *send_console_page(Request *request) {
    return send_file(request, "app/index.html");
}

const char *send_console_file(Request *request) {
    return send_file(request, arena_printf(request->arena, "%s/%s", request->parameters[0],
                                           request->parameters[1]));
}
