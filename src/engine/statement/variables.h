/* System variables (`@@name`) and user variables (`@name`). */
#pragma once
#include "base/settings.h"
#include "base/status.h"
#include "engine/session.h"
#include "expr/expr.h"

#include <stdbool.h>

/* For a Resolver whose context is the Statement. */
MUST_CHECK Status resolve_system_variable(void *context, const char *name, bool is_global,
                                          const Expr **out);
MUST_CHECK Status resolve_user_variable(void *context, const char *name, const Expr **out);

/* The session's settings, or those that a new session starts with. */
Settings variables_settings(const Session *session, bool is_global);
/* Forgets the user variables. */
void variables_clear(Session *session);
