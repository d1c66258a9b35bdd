#include "engine/statement/variables.h"

#include "base/arena.h"
#include "base/bytes.h"
#include "base/log.h"
#include "base/query.h"
#include "base/settings.h"
#include "base/status.h"
#include "base/thread.h"
#include "engine/engine.h"
#include "engine/session.h"
#include "engine/state.h"
#include "engine/statement/statement.h"
#include "expr/expr.h"
#include "kernel/isa.h"
#include "plan/planner.h"
#include "sql/ast_statement.h"
#include "types/text_output.h"
#include "types/time_zone.h"
#include "types/type.h"
#include "types/value.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>
#include <strings.h>

/* It lies in its own arena. */
typedef struct UserVariable {
    struct UserVariable *next;
    Arena *arena;
    const char *name;
    Type type;
    Value value;
} UserVariable;

/* The settings that a lower room has to hear of. */
typedef struct SettingHook {
    size_t offset;
    MUST_CHECK Status (*accept)(const char *value);
} SettingHook;

static const SettingHook hooks[] = {
    {.offset = offsetof(Settings, time_zone), .accept = time_zone_check},
    {.offset = offsetof(Settings, verbose_log), .accept = log_configure},
    {.offset = offsetof(Settings, instruction_set), .accept = cpu_limit_isa},
};

Settings variables_settings(const Session *session, bool is_global) {
    LOCK_GUARD(&session->engine->lock);
    return is_global ? session->engine->defaults : session->settings;
}

Status resolve_system_variable(void *context, const char *name, bool is_global, const Expr **out) {
    Statement *statement = context;
    const SettingDef *setting = NULL;
    TRY(settings_find(name, &setting));
    Settings settings = variables_settings(statement->session, is_global);
    const char *text = settings_get(&settings, setting, statement->query->arena);
    if (setting->kind == SETTING_TEXT) {
        Type type = {.id = TYPE_VARCHAR, .length = SETTING_TEXT_BYTES};
        *out = expr_constant(statement->query, type, (Value){.text = bytes_of(text)});
    } else if (setting->kind == SETTING_RATIO) {
        *out = expr_constant(statement->query, type_of(TYPE_DOUBLE),
                             (Value){.real = strtod(text, NULL)});
    } else {
        *out = expr_constant(statement->query, type_of(TYPE_BIGINT),
                             (Value){.integer = strtoll(text, NULL, 10)});
    }
    return OK;
}

static UserVariable **find_user_variable(Session *session, const char *name) {
    UserVariable **link = &session->variables;
    while (*link != NULL && strcasecmp((*link)->name, name) != 0) {
        link = &(*link)->next;
    }
    return link;
}

Status resolve_user_variable(void *context, const char *name, const Expr **out) {
    Statement *statement = context;
    const UserVariable *variable = *find_user_variable(statement->session, name);
    *out = variable != NULL ? expr_constant(statement->query, variable->type, variable->value)
                            : expr_null(statement->query, type_of(TYPE_NULL));
    return OK;
}

static void remove_user_variable(UserVariable **link) {
    UserVariable *variable = *link;
    if (variable != NULL) {
        *link = variable->next;
        arena_destroy(variable->arena);
    }
}

void variables_clear(Session *session) {
    while (session->variables != NULL) {
        remove_user_variable(&session->variables);
    }
}

MUST_CHECK static Status set_user_variable(Session *session, const char *name, const Expr *value) {
    CLEANUP(arena_cleanup) Arena *arena = arena_create(&session->engine->work);
    UserVariable *variable = ARENA_NEW(arena, UserVariable);
    *variable = (UserVariable){.arena = arena,
                               .name = arena_text(arena, bytes_of(name)),
                               .type = value->type,
                               .value = value->value};
    if (type_is_text(value->type) && !value->value.is_null) {
        variable->value.text.data = (const uint8_t *)arena_text(arena, value->value.text);
    }
    TRY(arena_check(arena));
    arena = NULL;
    remove_user_variable(find_user_variable(session, name));
    variable->next = session->variables;
    session->variables = variable;
    return OK;
}

/* `value` is NULL for DEFAULT. */
static const char *setting_text(const Statement *statement, const SettingDef *setting,
                                const Expr *value, bool is_global) {
    Arena *arena = statement->query->arena;
    if (value == NULL) {
        Settings defaults = variables_settings(statement->session, true);
        return is_global ? setting->initial : settings_get(&defaults, setting, arena);
    }
    char scratch[VALUE_TEXT_BYTES];
    return value->value.is_null
               ? "NULL"
               : arena_text(arena, format_value(value->type, &value->value, scratch));
}

/* As in Doris, SET GLOBAL changes this session as well as those to come. */
MUST_CHECK static Status set_system_variable(Statement *statement, const char *name,
                                             const Expr *value, bool is_global) {
    Session *session = statement->session;
    const SettingDef *setting = NULL;
    TRY(settings_find(name, &setting));
    is_global |= setting->is_global;
    const char *text = setting_text(statement, setting, value, is_global);
    Settings changed = session->settings;
    TRY(settings_set(&changed, setting, text));
    for (const SettingHook *hook = hooks; hook < hooks + COUNT_OF(hooks); hook++) {
        if (setting->access == SETTING_STORED && hook->offset == setting->offset) {
            TRY(hook->accept(text));
        }
    }
    session->settings = changed;
    LOCK_GUARD(&session->engine->lock);
    return is_global ? settings_set(&session->engine->defaults, setting, text) : OK;
}

Status run_set(Statement *statement) {
    LIST_EACH (assignment, &statement->ast->assignments) {
        const Expr *value = NULL;
        if (assignment->value != NULL) {
            TRY(plan_constant(statement->query, &statement->resolver, assignment->value, &value));
        }
        if (assignment->scope != VARIABLE_USER) {
            TRY(set_system_variable(statement, assignment->name, value,
                                    assignment->scope == VARIABLE_GLOBAL));
        } else if (value != NULL) {
            TRY(set_user_variable(statement->session, assignment->name, value));
        } else {
            remove_user_variable(find_user_variable(statement->session, assignment->name));
        }
    }
    return OK;
}
