/* What the routes do. */
#pragma once
#include "base/bytes.h"
#include "base/status.h"
#include "base/text.h"
#include "server/http/route.h"

/* Stream Load: api/loads.c. */
MUST_CHECK Status begin_load(Request *request);
MUST_CHECK Status begin_sql_load(Request *request);
void receive_load(Request *request, Bytes piece);
void abort_load(Request *request);
const char *finish_load(Request *request);
const char *finish_second_phase(Request *request);
const char *report_bad_rows(Request *request);
MUST_CHECK Status answer_load_state(Request *request, Text *data);

/* The nodes, and the splits of a scan among them: api/nodes.c. */
MUST_CHECK Status answer_greeting(Request *request, Text *data);
MUST_CHECK Status answer_health(Request *request, Text *data);
MUST_CHECK Status answer_backends(Request *request, Text *data);
MUST_CHECK Status answer_frontends(Request *request, Text *data);
MUST_CHECK Status answer_query_plan(Request *request, Text *data);

/* The server's figures: metrics.c. */
const char *report_metrics(Request *request);

/* Tables: api/schema.c. */
MUST_CHECK Status answer_schema(Request *request, Text *data);
MUST_CHECK Status answer_light_schema_change(Request *request, Text *data);

/* SQL: api/query.c. */
MUST_CHECK Status answer_query(Request *request, Text *data);

/* The web console: console/files.c, console/statements.c and console/preview.c. */
const char *send_console_page(Request *request);
const char *send_console_file(Request *request);
MUST_CHECK Status answer_statements(Request *request, Text *data);
MUST_CHECK Status begin_preview(Request *request);
void receive_preview(Request *request, Bytes piece);
void abort_preview(Request *request);
const char *finish_preview(Request *request);
