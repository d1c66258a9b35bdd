/* Runs the console's statements in one session, until one fails. The body is
 * {"statements": [...], "database": ...}. The reply has an outcome for each that was tried, so the
 * page can show how far a script came. */
#include "base/arena.h"
#include "base/bytes.h"
#include "base/clock.h"
#include "base/status.h"
#include "base/text.h"
#include "engine/session.h"
#include "engine/warnings.h"
#include "format/json_quote.h"
#include "plan/plan.h"
#include "server/http/handlers.h"
#include "server/http/result.h"
#include "server/http/route.h"
#include "server/listener.h"
#include "types/packed/items.h"
#include "types/packed/json.h"
#include "vector/vector.h"

#include <inttypes.h>
#include <stdbool.h>
#include <stddef.h>

enum {
    SHOWN_ROWS_MAX = 200000
};

typedef struct Answer {
    JsonResult result;
    uint64_t affected_rows;
} Answer;

MUST_CHECK static Status on_columns(void *context, const ResultColumn *columns, size_t count) {
    json_result_begin(&((Answer *)context)->result, columns, count);
    return OK;
}

/* A query stops once it has given all that can be shown. */
MUST_CHECK static Status on_rows(void *context, const Batch *batch) {
    JsonResult *result = &((Answer *)context)->result;
    TRY(json_result_add(result, batch));
    return result->is_cut ? fail(ER_QUERY_INTERRUPTED, "The console shows no more rows") : OK;
}

MUST_CHECK static Status on_complete(void *context, const Completion *completion) {
    Answer *answer = context;
    answer->affected_rows = completion->affected_rows;
    return completion->has_more ? fail(ER_WRONG_ARGUMENTS, "What followed the ';' was not run")
                                : OK;
}

static void append_warnings(const Session *session, Text *data) {
    const char *separator = "";
    text_append(data, ", \"warnings\": [");
    LIST_EACH (warning, &session_warnings(session)->kept) {
        if (!warning->is_error) {
            text_append(data, separator);
            json_quote(data, bytes_of(warning->message));
            separator = ", ";
        }
    }
    text_append(data, "]");
}

/* Returns whether the next may run. */
static bool run_statement(Request *request, Bytes sql, Text *data) {
    Answer answer = {.result = {.json = data, .rows_max = SHOWN_ROWS_MAX, .is_verbatim = true}};
    text_append(data, "{");
    size_t start = data->length;
    int64_t started_ns = clock_now_ns();
    Status status = session_execute(request->session, sql,
                                    &(Responder){on_columns, on_rows, on_complete, &answer});
    bool is_cut = answer.result.is_cut;
    if (status != OK && !is_cut) {
        data->length = start;
        text_printf(data, "\"code\": %d, \"error\": ", (int)status);
        json_quote(data, bytes_of(status_message()));
    } else if (answer.result.columns != NULL) {
        json_result_end(&answer.result);
        text_printf(data, ", \"isCut\": %s", is_cut ? "true" : "false");
    } else {
        text_printf(data, "\"affectedRows\": %" PRIu64, answer.affected_rows);
    }
    append_warnings(request->session, data);
    text_printf(data, ", \"ms\": %.3f}", (double)(clock_now_ns() - started_ns) / NS_PER_MS);
    return status == OK || is_cut;
}

MUST_CHECK static Status read_statements(const Request *request, Items *out) {
    Bytes given = request_member(request, "statements");
    bool is_valid = json_kind(given) == JSON_KIND_ARRAY;
    *out = is_valid ? json_items(given) : (Items){0};
    for (size_t index = 0; index < out->count; index++) {
        is_valid &= json_kind(items_text(out, index)) == JSON_KIND_STRING;
    }
    return is_valid ? OK : fail(ER_WRONG_ARGUMENTS, "[statements] must be a list of strings");
}

Status answer_statements(Request *request, Text *data) {
    Items statements;
    TRY(read_statements(request, &statements));
    const char *database = request_text(request, "database");
    TRY(database != NULL ? session_use(request->session, database) : OK);
    text_append(data, "{\"outcomes\": [");
    bool goes_on = true;
    for (size_t index = 0; index < statements.count && goes_on; index++) {
        TRY(arena_check(request->arena));
        text_append(data, index > 0 ? ", " : "");
        goes_on = run_statement(request, json_payload(items_text(&statements, index)), data) &&
                  !peer_has_left(request->peer);
    }
    database = session_database(request->session);
    text_append(data, "], \"database\": ");
    json_quote(data, bytes_of(database != NULL ? database : ""));
    text_printf(data, ", \"isRolledBack\": %s}",
                session_is_in_transaction(request->session) ? "true" : "false");
    return OK;
}
