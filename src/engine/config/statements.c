#include "engine/config/statements.h"

#include "base/arena.h"
#include "base/bytes.h"
#include "base/query.h"
#include "base/status.h"
#include "engine/config/config.h"
#include "engine/engine.h"
#include "engine/session.h"
#include "engine/state.h"
#include "engine/statement/listing.h"
#include "engine/statement/statement.h"
#include "engine/statement/variables.h"
#include "sql/ast.h"
#include "sql/ast_statement.h"

#include <fnmatch.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

static int order_by_name(const void *left, const void *right) {
    return strcmp(((const ConfigItem *)left)->name, ((const ConfigItem *)right)->name);
}

static const char *value_of(const Statement *statement, const ConfigItem *item) {
    if (item->variable == NULL) {
        return config_option_text(item, &statement->session->engine->options,
                                  statement->query->arena);
    }
    const char *text = variable_text(statement, item->variable, true);
    if (item->kind == OPTION_SWITCH) {
        return strcmp(text, "0") == 0 ? "false" : "true";
    }
    return text;
}

Status run_show_config(Statement *statement) {
    static const char *const type_names[] = {
        [OPTION_TEXT] = "String", [OPTION_URL] = "String", [OPTION_SWITCH] = "boolean",
        [OPTION_PORT] = "int",    [OPTION_COUNT] = "long", [OPTION_SIZE] = "long"};
    ConfigItems items = config_items(statement->query->arena);
    qsort(items.items, items.count, sizeof *items.items, order_by_name);
    Listing listing = listing_create(statement, "Key,Value,Type,IsMutable,MasterOnly,Comment");
    LIST_EACH (item, &items) {
        listing_add(&listing, item->name);
        listing_add(&listing, value_of(statement, item));
        listing_add(&listing, type_names[item->kind]);
        listing_add(&listing, item->variable != NULL ? "true" : "false");
        listing_add(&listing, "false");
        listing_add(&listing, item->help);
    }
    return listing_answer(&listing, statement->ast->config.condition);
}

/* Scripts that set up a Doris cluster name these, and none of them can change an answer. */
static bool only_tunes_doris(const char *name) {
    static const char *const families[] = {"*balance*",
                                           "*clone*",
                                           "*colocate*",
                                           "*replica*",
                                           "*tablet*",
                                           "dynamic_partition_check_interval_seconds",
                                           "enable_feature_binlog",
                                           "max_routine_load_task_*",
                                           "max_running_txn_num_per_db"};
    for (size_t index = 0; index < COUNT_OF(families); index++) {
        if (fnmatch(families[index], name, FNM_CASEFOLD) == 0) {
            return true;
        }
    }
    return false;
}

Status run_set_config(Statement *statement) {
    Arena *arena = statement->query->arena;
    VariableValues values = {0};
    LIST_EACH (property, &statement->ast->config.properties) {
        const ConfigItem *item = config_find(bytes_of(property->name), arena);
        if (item == NULL && only_tunes_doris(property->name)) {
            statement_warn_ignored(statement, "Config", property->name);
            continue;
        }
        if (item == NULL) {
            return fail(ER_UNKNOWN_SYSTEM_VARIABLE,
                        "Config '%s' does not exist: SHOW FRONTEND CONFIG lists those that do",
                        property->name);
        }
        if (item->variable == NULL) {
            return fail(ER_READ_ONLY_VAR,
                        "Config '%s' is not mutable: change it in the config file, and restart",
                        item->name);
        }
        TRY(variable_check(item->variable, property->value));
        LIST_PUSH(arena, &values, {item->variable, property->value});
    }
    return variables_override(statement->session->engine, &values);
}
