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
#include "sql/ast.h"
#include "sql/ast_statement.h"
#include "table/entries.h"
#include "types/text_output.h"
#include "types/time_zone.h"
#include "types/type.h"
#include "types/value.h"

#include <inttypes.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdlib.h>
#include <string.h>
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
    MUST_CHECK Status (*check)(const char *value); /* Optional: the same, with no effect. */
    bool is_passing; /* It is for diagnosis, and a restart forgets it. */
} SettingHook;

/* The other modes change nothing in Doris either. */
MUST_CHECK static Status check_sql_mode(const char *modes) {
    static const char *const missing[] = {"ANSI", "PIPES_AS_CONCAT", "NO_BACKSLASH_ESCAPES"};
    while (*modes != '\0') {
        Bytes mode = bytes_at(modes, strcspn(modes, ", "));
        for (size_t index = 0; index < COUNT_OF(missing); index++) {
            if (bytes_equal_text_nocase(mode, missing[index])) {
                return fail(ER_NOT_SUPPORTED, "The sql_mode %s is not supported", missing[index]);
            }
        }
        modes += mode.length + strspn(modes + mode.length, ", ");
    }
    return OK;
}

static const SettingHook hooks[] = {
    {.offset = offsetof(Settings, time_zone), .accept = time_zone_check},
    {.offset = offsetof(Settings, sql_mode), .accept = check_sql_mode},
    {.offset = offsetof(Settings, verbose_log),
     .accept = log_configure,
     .check = log_check,
     .is_passing = true},
    {.offset = offsetof(Settings, instruction_set), .accept = cpu_limit_isa, .is_passing = true},
};

/* Or NULL. */
static const SettingHook *hook_of(const SettingDef *setting) {
    for (const SettingHook *hook = hooks; hook < hooks + COUNT_OF(hooks); hook++) {
        if (setting->access == SETTING_STORED && hook->offset == setting->offset) {
            return hook;
        }
    }
    return NULL;
}

/* Leaves `settings` as they were if it fails. */
MUST_CHECK static Status assign(Settings *settings, const SettingDef *setting, const char *text) {
    Settings changed = *settings;
    TRY(settings_set(&changed, setting, text));
    const SettingHook *hook = hook_of(setting);
    TRY(hook != NULL ? hook->accept(text) : OK);
    *settings = changed;
    return OK;
}

const char *variable_text(const Statement *statement, const SettingDef *setting, bool is_global) {
    Session *session = statement->session;
    Arena *arena = statement->query->arena;
    if (is_global || setting->is_global) {
        LOCK_GUARD(&session->engine->lock);
        return settings_get(&session->engine->defaults, setting, arena);
    }
    /* SET sees its own earlier assignments, and other statements their hints. */
    bool is_set = statement->ast->kind == STATEMENT_SET;
    return settings_get(is_set ? &session->settings : statement->query->settings, setting, arena);
}

Status resolve_system_variable(void *context, const char *name, bool is_global, const Expr **out) {
    Statement *statement = context;
    const SettingDef *setting = NULL;
    TRY(settings_find(name, &setting));
    const char *text = variable_text(statement, setting, is_global);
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
                               .type = type_copy(arena, value->type),
                               .value = value->value};
    if (type_layout(value->type) == LAYOUT_STRING && !value->value.is_null) {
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
        return is_global ? setting->initial : variable_text(statement, setting, true);
    }
    char scratch[VALUE_TEXT_BYTES];
    return value->value.is_null
               ? "NULL"
               : arena_text(arena, format_value(value->type, &value->value, scratch));
}

/* A variable with two names is kept under the first. */
static const char *kept_name(const SettingDef *setting) {
    size_t count = 0;
    const SettingDef *first = settings_all(&count);
    while (first->access != SETTING_STORED || first->offset != setting->offset) {
        first++;
    }
    return first->name;
}

MUST_CHECK static Status set_default(Engine *engine, const SettingDef *setting, const char *text) {
    const SettingHook *hook = hook_of(setting);
    LOCK_GUARD(&engine->variables_lock);
    if (hook == NULL || !hook->is_passing) {
        Entry entry = {.kind = ENTRY_GLOBAL_SETTING,
                       .name = kept_name(setting),
                       .body = bytes_of(text),
                       .is_removed = strcmp(text, setting->initial) == 0};
        TRY(store_put_entries(engine->store, &entry, 1));
        TRY(settings_set(&engine->kept, setting, text));
    }
    mutex_lock(&engine->lock);
    Status status = settings_set(&engine->defaults, setting, text);
    mutex_unlock(&engine->lock);
    return status;
}

MUST_CHECK static Status read_kept(Engine *engine, Settings *settings) {
    CLEANUP(arena_cleanup) Arena *arena = arena_create(NULL);
    EntryList entries = {0};
    TRY(store_list_entries(engine->store, ENTRY_GLOBAL_SETTING, 0, arena, &entries));
    LIST_EACH (entry, &entries) {
        const SettingDef *setting = NULL;
        if (settings_find(entry->name, &setting) != OK ||
            assign(settings, setting, arena_text(arena, entry->body)) != OK) {
            LOG_WARNING(LOG_ENGINE, "A kept variable is passed over: %s", status_message());
        }
    }
    return OK;
}

/* Only those that have changed in the catalog, so that the node keeps what its flags have set. */
MUST_CHECK static Status take_up_kept(Engine *engine) {
    CLEANUP(arena_cleanup) Arena *arena = arena_create(NULL);
    uint64_t epoch = store_entry_epoch(engine->store, ENTRY_GLOBAL_SETTING);
    Settings kept;
    settings_reset(&kept);
    TRY(read_kept(engine, &kept));
    size_t count = 0;
    const SettingDef *all = settings_all(&count);
    LOCK_GUARD(&engine->lock);
    for (const SettingDef *setting = all; setting < all + count; setting++) {
        const char *text = settings_get(&kept, setting, arena);
        if (setting->access == SETTING_STORED &&
            strcmp(text, settings_get(&engine->kept, setting, arena)) != 0) {
            TRY(settings_set(&engine->defaults, setting, text));
        }
    }
    engine->kept = kept;
    engine->variables_epoch = epoch;
    return OK;
}

Status variables_restore(Engine *engine) {
    settings_reset(&engine->kept);
    return take_up_kept(engine);
}

Status variables_follow(Engine *engine) {
    if (engine->variables_epoch == store_entry_epoch(engine->store, ENTRY_GLOBAL_SETTING)) {
        return OK;
    }
    LOCK_GUARD(&engine->variables_lock);
    return take_up_kept(engine);
}

Status variable_check(const SettingDef *setting, const char *text) {
    Settings scratch = {0};
    Status status = settings_set(&scratch, setting, text);
    if (status != OK && setting->kind == SETTING_INTEGER) {
        return fail(status, "%s: it takes a number from %" PRId64 " to %" PRId64, status_message(),
                    setting->lowest, setting->highest);
    }
    TRY(status);
    const SettingHook *hook = hook_of(setting);
    return hook != NULL && hook->check != NULL ? hook->check(text) : OK;
}

Status variables_override(Engine *engine, const VariableValues *values) {
    LOCK_GUARD(&engine->lock);
    Settings changed = engine->defaults;
    LIST_EACH (value, values) {
        TRY(assign(&changed, value->variable, value->text));
    }
    engine->defaults = changed;
    return OK;
}

/* Finds a variable that is to be set. If it only tunes Doris, warns and gives NULL. */
MUST_CHECK static Status find_target(Statement *statement, const char *name,
                                     const SettingDef **out) {
    Status status = settings_find(name, out);
    if (status == OK ? (*out)->access == SETTING_TUNING : settings_name_tunes_doris(name)) {
        statement_warn_ignored(statement, "Variable", name);
        *out = NULL;
        return OK;
    }
    return status;
}

/* As in Doris, SET GLOBAL changes this session as well as those to come. */
MUST_CHECK static Status set_system_variable(Statement *statement, const SettingDef *setting,
                                             const Expr *value, bool is_global) {
    Session *session = statement->session;
    is_global |= setting->is_global;
    const char *text = setting_text(statement, setting, value, is_global);
    Settings changed = session->settings;
    TRY(assign(&changed, setting, text));
    if (is_global && setting->access == SETTING_STORED) {
        TRY(set_default(session->engine, setting, text));
    }
    session->settings = changed;
    return OK;
}

MUST_CHECK static Status unset_all(Statement *statement, bool is_global) {
    size_t count = 0;
    const SettingDef *all = settings_all(&count);
    for (const SettingDef *setting = all; setting < all + count; setting++) {
        if (setting->access == SETTING_STORED && (is_global || !setting->is_global)) {
            TRY(set_system_variable(statement, setting, NULL, is_global));
        }
    }
    return OK;
}

MUST_CHECK static Status run_assignment(Statement *statement, const AstAssignment *assignment) {
    bool is_global = assignment->scope == VARIABLE_GLOBAL;
    if (assignment->name == NULL) {
        return unset_all(statement, is_global);
    }
    const Expr *value = NULL;
    if (assignment->value != NULL) {
        TRY(plan_constant(statement->query, &statement->resolver, assignment->value, &value));
    }
    if (assignment->scope != VARIABLE_USER) {
        const SettingDef *setting = NULL;
        TRY(find_target(statement, assignment->name, &setting));
        return setting != NULL ? set_system_variable(statement, setting, value, is_global) : OK;
    }
    if (value != NULL) {
        return set_user_variable(statement->session, assignment->name, value);
    }
    remove_user_variable(find_user_variable(statement->session, assignment->name));
    return OK;
}

Status run_set(Statement *statement) {
    LIST_EACH (assignment, &statement->ast->assignments) {
        TRY(run_assignment(statement, assignment));
    }
    return OK;
}

Status variables_apply_hints(Statement *statement) {
    if (statement->ast->hints.count == 0) {
        return OK;
    }
    Settings settings = *statement->query->settings;
    LIST_EACH (hint, &statement->ast->hints) {
        const SettingDef *setting = NULL;
        TRY(find_target(statement, hint->name, &setting));
        if (setting == NULL) {
            continue;
        }
        if (setting->is_global) {
            return fail(ER_WRONG_VALUE_FOR_VAR,
                        "Variable '%s' is for the whole server, and SET_VAR cannot set it",
                        setting->name);
        }
        TRY(assign(&settings, setting, hint->value));
    }
    query_configure(statement->query, &settings);
    return OK;
}
