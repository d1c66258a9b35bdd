/* Decides whether a request may reach its route: by where it comes from, and by who sends it. */
#pragma once
#include "base/status.h"
#include "server/http/route.h"
#include "sql/privilege.h"

#include <stdbool.h>

/* Logs the request in, unless the route is public. If it may not go on, this thread's message says
 * why, and `request->reply_code` is the HTTP status. */
bool gate_admit(Request *request, const Route *route);
/* On the database and the table that its parameters name. A refusal goes to the audit log. */
MUST_CHECK Status gate_require(Request *request, Privileges any);
/* Fails for a name in `http_hosts`, which may be NULL, that no request could match. */
MUST_CHECK Status gate_check_hosts(const char *names);
