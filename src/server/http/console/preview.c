/* The columns and the first rows of a file that has been dropped on the console, as http_stream()
 * would read it. Nothing is kept. */
#include "base/arena.h"
#include "base/bytes.h"
#include "base/query.h"
#include "base/status.h"
#include "base/text.h"
#include "engine/session.h"
#include "exec/execute.h"
#include "load/columns/spool.h"
#include "load/statement.h"
#include "plan/plan.h"
#include "server/http/handlers.h"
#include "server/http/result.h"
#include "server/http/route.h"
#include "vector/vector.h"

#include <stdbool.h>
#include <stddef.h>

enum {
    PREVIEW_ROWS = 20
};

typedef struct Preview {
    Query *query;
    BodySpool *spool;
    Failure failure;
} Preview;

Status begin_preview(Request *request) {
    Preview *preview = ARENA_NEW(request->arena, Preview);
    TRY(session_begin_query(request->session, bytes_of("Preview of a file"), &preview->query));
    preview->spool = body_spool_create(preview->query);
    request->state = preview;
    return OK;
}

void receive_preview(Request *request, Bytes piece) {
    Preview *preview = request->state;
    if (preview->failure.status == OK) {
        failure_keep(&preview->failure, body_spool_write(preview->spool, piece));
    }
}

void abort_preview(Request *request) {
    session_end_query(request->session);
}

MUST_CHECK static Status deliver_rows(void *result, const Batch *batch) {
    return json_result_add(result, batch);
}

MUST_CHECK static Status read_rows(const Preview *preview, const char *format, Text *json) {
    TRY(failure_raise(&preview->failure));
    TRY(query_check_cancelled(preview->query));
    Plan *plan = NULL;
    TRY(load_preview_plan(preview->query, body_spool_input(preview->spool), format, PREVIEW_ROWS,
                          &plan));
    JsonResult result = {.json = json, .rows_max = PREVIEW_ROWS, .is_verbatim = true};
    text_append(json, "{");
    json_result_begin(&result, plan->results.items, plan->results.count);
    TRY(execute_plan(plan, &(ExecuteOptions){.deliver = deliver_rows, .context = &result}));
    json_result_end(&result);
    text_append(json, "}\n");
    return OK;
}

const char *finish_preview(Request *request) {
    Text json = {.arena = request->arena};
    const char *format = request->header(request->header_context, "format");
    const char *reply = read_rows(request->state, format, &json) == OK
                            ? text_string(&json)
                            : route_failure(NULL, request->arena);
    session_end_query(request->session);
    return reply;
}
