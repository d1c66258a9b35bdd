/* The columns and the first rows of a file that has been dropped on the console, as http_stream()
 * would read it. Nothing is kept. */
#include "base/arena.h"
#include "base/bytes.h"
#include "base/query.h"
#include "base/status.h"
#include "base/text.h"
#include "connector/connector.h"
#include "connector/file/file_set.h"
#include "connector/file/local.h"
#include "connector/file/text/relation.h"
#include "engine/session.h"
#include "exec/execute.h"
#include "format/json_quote.h"
#include "load/columns/spool.h"
#include "load/transform.h"
#include "plan/plan.h"
#include "plan/planner.h"
#include "server/http/handlers.h"
#include "server/http/result.h"
#include "server/http/route.h"
#include "sql/ast.h"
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

/* The headers that stand for properties of http_stream(). */
static AstPropertyList read_properties(const Request *request) {
    static const char *const names[] = {"format", "skip_lines", "column_separator"};
    AstPropertyList properties = {0};
    for (size_t index = 0; index < COUNT_OF(names); index++) {
        const char *value = request->header(request->header_context, names[index]);
        if (value != NULL) {
            LIST_PUSH(request->arena, &properties, {.name = names[index], .value = value});
        }
    }
    return properties;
}

static Status resolve_file(void *file, const AstTableName *name, const Relation **out) {
    (void)name;
    *out = file;
    return OK;
}

MUST_CHECK static Status plan_first_rows(Query *query, const Relation *file, Plan **out) {
    AstTable table = {.kind = AST_TABLE_NAMED, .name.name = "file"};
    AstExpr star = {.kind = AST_STAR};
    AstExpr limit = {.kind = AST_NUMBER, .name = arena_printf(query->arena, "%d", PREVIEW_ROWS)};
    AstQuery rows = {
        .kind = AST_QUERY_SELECT, .select.from = &table, .has_limit = true, .limit = &limit};
    LIST_PUSH(query->arena, &rows.select.items, {.expr = &star});
    Resolver resolver = load_resolver(resolve_file, (void *)file);
    return plan_query(query, &resolver, &rows, out);
}

static void append_lines(Text *json, const char *name, const char *lines) {
    text_printf(json, ", \"%s\": ", name);
    json_quote(json, bytes_of(lines != NULL ? lines : ""));
}

MUST_CHECK static Status read_rows(const Preview *preview, AstPropertyList properties, Text *json) {
    Query *query = preview->query;
    TRY(failure_raise(&preview->failure));
    TRY(query_check_cancelled(query));
    const Relation *file = NULL;
    TRY(relation_of_file_set(query, file_set_of_input(query, body_spool_input(preview->spool)),
                             properties, &file));
    Plan *plan = NULL;
    TRY(plan_first_rows(query, file, &plan));
    JsonResult result = {.json = json, .rows_max = PREVIEW_ROWS, .is_verbatim = true};
    text_append(json, "{");
    json_result_begin(&result, plan->results.items, plan->results.count);
    TRY(execute_plan(plan, &(ExecuteOptions){.deliver = deliver_rows, .context = &result}));
    json_result_end(&result);
    TextPreamble preamble = relation_preamble(file);
    append_lines(json, "title", preamble.title);
    append_lines(json, "header", preamble.header);
    text_append(json, "}\n");
    return OK;
}

const char *finish_preview(Request *request) {
    Text json = {.arena = request->arena};
    const char *reply = read_rows(request->state, read_properties(request), &json) == OK
                            ? text_string(&json)
                            : route_failure(NULL, request->arena);
    session_end_query(request->session);
    return reply;
}
