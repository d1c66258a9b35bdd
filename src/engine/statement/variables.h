/* System variables (`@@name`) and user variables (`@name`). */
#pragma once
#include "base/settings.h"
#include "base/status.h"
#include "engine/engine.h"
#include "engine/session.h"
#include "engine/statement/statement.h"
#include "expr/expr.h"

#include <stdbool.h>

/* For a Resolver whose context is the Statement. */
MUST_CHECK Status resolve_system_variable(void *context, const char *name, bool is_global,
                                          const Expr **out);
MUST_CHECK Status resolve_user_variable(void *context, const char *name, const Expr **out);

/* As settings_get() gives it: the statement's value, or the one that a new session starts with. */
const char *variable_text(const Statement *statement, const SettingDef *setting, bool is_global);
/* Gives the statement's query the values of its SET_VAR hints. */
MUST_CHECK Status variables_apply_hints(Statement *statement);
/* Takes up what SET GLOBAL has kept. For an engine that is starting. */
MUST_CHECK Status variables_restore(Engine *engine);
/* The same, if another node has changed any. */
MUST_CHECK Status variables_follow(Engine *engine);
/* Whether a variable of the whole process could take that value. Changes nothing. */
MUST_CHECK Status variable_check(const SettingDef *setting, const char *text);
/* Sets variables of the whole process, until it ends. */
MUST_CHECK Status variables_override(Engine *engine, const VariableValues *values);
/* Forgets the user variables. */
void variables_clear(Session *session);
