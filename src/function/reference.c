#include "function/reference.h"

#include "base/arena.h"
#include "base/status.h"
#include "base/text.h"
#include "function/aggregate.h"
#include "function/aggregate/families.h"
#include "function/families.h"
#include "function/function.h"

#include <stdbool.h>
#include <stddef.h>
#include <string.h>

static const char aggregates_title[] = "Aggregates";

typedef struct Listed {
    const char *title;
    const FunctionDef *def;
} Listed;

typedef LIST(Listed) ListedList;

static ListedList list_functions(Arena *arena) {
    ListedList list = {0};
    for (const FunctionFamily *family = function_families; family->title != NULL; family++) {
        for (const FunctionDef *def = family->functions; def->name != NULL; def++) {
            if (def->help != NULL) {
                LIST_PUSH(arena, &list, (Listed){family->title, def});
            }
        }
    }
    for (size_t table = 0; aggregate_tables[table] != NULL; table++) {
        for (const AggregateDef *def = aggregate_tables[table]; def->call.name != NULL; def++) {
            if (def->call.help != NULL) {
                LIST_PUSH(arena, &list, (Listed){aggregates_title, &def->call});
            }
        }
    }
    return list;
}

static void add_name(Arena *arena, FunctionNameList *names, FunctionName added) {
    LIST_EACH (known, names) {
        if (strcmp(known->name, added.name) == 0) {
            return;
        }
    }
    LIST_PUSH(arena, names, added);
}

FunctionNameList function_names(Arena *arena) {
    FunctionNameList names = {0};
    ListedList list = list_functions(arena);
    LIST_EACH (listed, &list) {
        const FunctionDef *def = listed->def;
        const char *kind = listed->title == aggregates_title ? "aggregate" : "scalar";
        add_name(arena, &names, (FunctionName){def->name, kind});
        for (size_t index = 0; index < COUNT_OF(def->aliases) && def->aliases[index] != NULL;
             index++) {
            add_name(arena, &names, (FunctionName){def->aliases[index], kind});
        }
    }
    return names;
}

static void write_call(Text *out, const FunctionDef *def) {
    static const char *const words[] = {
        [TAKES_ANY] = "scalar",        [TAKES_VALUE] = "any",
        [TAKES_BOOLEAN] = "boolean",   [TAKES_BIGINT] = "integer",
        [TAKES_INTEGER] = "integer",   [TAKES_DOUBLE] = "double",
        [TAKES_NUMBER] = "number",     [TAKES_TEXT] = "text",
        [TAKES_DATE] = "date",         [TAKES_DATETIME] = "datetime",
        [TAKES_TEMPORAL] = "datetime", [TAKES_ARRAY] = "array",
        [TAKES_LIKE_ARRAY] = "array",  [TAKES_ELEMENT] = "element",
        [TAKES_MAP] = "map",           [TAKES_STRUCT] = "struct",
        [TAKES_JSON] = "json",         [TAKES_BITMAP] = "bitmap",
        [TAKES_HLL] = "hll",           [TAKES_QUANTILE_STATE] = "quantile_state",
    };
    size_t count = function_parameter_count(def);
    text_printf(out, "`%s(", def->name);
    for (size_t index = 0; index < count; index++) {
        bool is_optional = index + def->optional_count >= count;
        text_printf(out, "%s%s%s", index > 0 ? ", " : "", words[def->takes[index]],
                    is_optional ? "?" : "");
    }
    text_append(out, def->is_variadic ? "...)`" : ")`");
}

static void write_row(Text *out, const FunctionDef *def) {
    text_append(out, "| ");
    write_call(out, def);
    text_printf(out, " | %s |", def->help);
    if (def->symbol != NULL) {
        text_printf(out, " `%s%s`", strcmp(def->symbol, "|") == 0 ? "\\" : "", def->symbol);
    }
    for (size_t index = 0; index < COUNT_OF(def->aliases) && def->aliases[index] != NULL; index++) {
        text_printf(out, " `%s`", def->aliases[index]);
    }
    text_append(out, " |\n");
}

const char *function_reference(Arena *arena) {
    Text out = {.arena = arena};
    text_append(&out, "# Function reference\n\n"
                      "Generated from the registry; [functions.md](functions.md) says how, and "
                      "gives the rules that all\n"
                      "functions share. An argument is cast to the kind shown. One with `?` may be "
                      "left out, and one\n"
                      "with `...` may repeat.\n");
    const char *title = "";
    ListedList list = list_functions(arena);
    LIST_EACH (listed, &list) {
        if (strcmp(listed->title, title) != 0) {
            title = listed->title;
            text_printf(&out, "\n## %s\n\n| call | gives | also written |\n| --- | --- | --- |\n",
                        title);
        }
        write_row(&out, listed->def);
    }
    return text_string(&out);
}
