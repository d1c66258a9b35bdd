/* SQL over HTTP. The answer is that of the last statement, and is held whole. */
#include "base/bytes.h"
#include "base/clock.h"
#include "base/int128.h"
#include "base/status.h"
#include "base/text.h"
#include "engine/session.h"
#include "plan/plan.h"
#include "server/http/handlers.h"
#include "server/http/result.h"
#include "server/http/route.h"
#include "types/packed/json.h"
#include "types/text_input.h"
#include "vector/vector.h"

#include <inttypes.h>
#include <stdbool.h>
#include <stddef.h>

typedef struct Answer {
    JsonResult result;
    size_t start; /* In its JSON. */
} Answer;

MUST_CHECK static Status on_columns(void *context, const ResultColumn *columns, size_t count) {
    Answer *answer = context;
    answer->result.json->length = answer->start;
    text_append(answer->result.json, "{\"type\": \"result_set\", ");
    json_result_begin(&answer->result, columns, count);
    return OK;
}

MUST_CHECK static Status on_rows(void *context, const Batch *batch) {
    Answer *answer = context;
    TRY(json_result_add(&answer->result, batch));
    if (answer->result.json->length > ANSWER_BYTES_MAX) {
        return fail(ER_OUT_OF_RESOURCES,
                    "An answer over HTTP may have %d MB: add a LIMIT, or use the MySQL protocol",
                    ANSWER_BYTES_MAX >> 20);
    }
    return OK;
}

MUST_CHECK static Status on_complete(void *context, const Completion *completion) {
    (void)completion;
    Answer *answer = context;
    if (answer->result.columns != NULL) {
        json_result_end(&answer->result);
    } else {
        answer->result.json->length = answer->start;
        text_append(answer->result.json, "{\"type\": \"exec_status\", \"status\": {}");
    }
    return OK;
}

MUST_CHECK static Status read_limit(const Request *request, uint64_t *out) {
    Bytes given = request_member(request, "limit");
    Int128 limit = 0;
    if (json_kind(given) != JSON_KIND_NULL &&
        (!parse_integer(json_payload(given), false, &limit) || limit < 0 || limit > INT64_MAX)) {
        return fail(ER_WRONG_ARGUMENTS, "[limit] must be a number of rows");
    }
    *out = limit > 0 ? (uint64_t)limit : UINT64_MAX;
    return OK;
}

Status answer_query(Request *request, Text *data) {
    const char *sql = request_text(request, "stmt");
    if (sql == NULL) {
        return fail(ER_WRONG_ARGUMENTS, "The body must be such as {\"stmt\": \"SELECT 1\"}");
    }
    Answer answer = {.result.json = data, .start = data->length};
    TRY(read_limit(request, &answer.result.rows_max));
    TRY(session_use(request->session, request->parameters[0]));
    int64_t started_ns = clock_now_ns();
    TRY(session_execute(request->session, json_payload(request_member(request, "stmt")),
                        &(Responder){on_columns, on_rows, on_complete, &answer}));
    if (session_is_in_transaction(request->session)) {
        return fail(ER_WRONG_ARGUMENTS, "The request ended before its COMMIT, and was rolled back");
    }
    text_printf(data, ", \"time\": %" PRId64 "}", (clock_now_ns() - started_ns) / NS_PER_MS);
    return OK;
}
