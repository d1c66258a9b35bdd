/* Functions that read JSON. A JSON null is a value, and not SQL's NULL. */
#include "base/buffer.h"
#include "base/bytes.h"
#include "base/int128.h"
#include "base/query.h"
#include "base/status.h"
#include "function/call.h"
#include "function/cast.h"
#include "function/function.h"
#include "function/json/path.h"
#include "function/workspace.h"
#include "io/output.h"
#include "types/packed/items.h"
#include "types/packed/json.h"
#include "types/text_input.h"
#include "types/type.h"
#include "types/value.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* What the paths from argument `first` on lead to, or the whole if there are none. Where there may
 * be several values, they are gathered into an array in the spare packer. */
MUST_CHECK static Status follow_paths(Call *call, size_t row, size_t first, Value *out) {
    Workspace *workspace = call->state->workspace;
    *out = call_value(call, 0, row);
    if (!call_has(call, first)) {
        return OK;
    }
    bool gathers = call_has(call, first + 1);
    workspace->entries.size = 0;
    for (size_t index = first; call_has(call, index); index++) {
        JsonPath path;
        TRY(json_path_parse(workspace, call_text(call, index, row), &path));
        TRY(json_path_select(workspace, &path, out->text));
        gathers |= path.has_wildcard;
    }
    size_t count = workspace_entry_count(workspace);
    if (count == 0 || !gathers) {
        *out = count == 0 ? (Value){.is_null = true} : workspace_entries(workspace)[0].key;
        return OK;
    }
    packer_clear(&workspace->spare);
    Run run = json_begin(&workspace->spare, JSON_KIND_ARRAY);
    for (size_t index = 0; index < count; index++) {
        run_add(&run, workspace_entries(workspace)[index].key);
    }
    run_end(&run);
    TRY(packer_status(&workspace->spare));
    out->text = buffer_bytes(&workspace->spare.bytes.buffer);
    return json_check_depth(out->text);
}

static Status each_extract(Call *call, size_t row) {
    Type type = call->function->result;
    Value value;
    TRY(follow_paths(call, row, 1, &value));
    if (value.is_null || type.id == TYPE_JSON) {
        return call_put_value(call, row, &value);
    }
    if (!type_is_text(type)) {
        return cast_json_value(call->query, value.text, type, &value)
                   ? call_put_value(call, row, &value)
                   : call_give_null(call, row);
    }
    if (json_kind(value.text) == JSON_KIND_STRING) {
        return call_put_copy(call, row, json_payload(value.text));
    }
    json_format(call_output(call), value.text);
    return call_put_packed(call, row);
}

static Status each_element(Call *call, size_t row) {
    Bytes json = call_text(call, 0, row);
    Items items = json_items(json);
    Leg leg = {.kind = type_is_text(call_type(call, 1)) ? LEG_KEY : LEG_INDEX};
    if (leg.kind == LEG_KEY) {
        leg.key = call_text(call, 1, row);
    } else {
        leg.index = call_bigint(call, 1, row);
    }
    return call_put_item(call, row, items_value(&items, json_leg_position(&leg, json, &items)));
}

static Status bind_element(Query *query, const GivenArgument *given, BoundFunction *function) {
    (void)query;
    function->arguments[1] = type_of(type_is_text(given[1].type) ? TYPE_STRING : TYPE_BIGINT);
    return OK;
}

static Status each_exists(Call *call, size_t row) {
    Value value;
    TRY(follow_paths(call, row, 1, &value));
    return call_give_integer(call, row, !value.is_null);
}

static Status each_is_null(Call *call, size_t row) {
    Value value;
    TRY(follow_paths(call, row, 1, &value));
    return value.is_null ? call_give_null(call, row)
                         : call_give_integer(call, row, json_kind(value.text) == JSON_KIND_NULL);
}

static Status each_length(Call *call, size_t row) {
    Value value;
    TRY(follow_paths(call, row, 1, &value));
    if (value.is_null) {
        return call_give_null(call, row);
    }
    JsonKind kind = json_kind(value.text);
    size_t count = json_items(value.text).count / (kind == JSON_KIND_OBJECT ? 2 : 1);
    return call_give_integer(call, row, kind >= JSON_KIND_ARRAY ? count : 1);
}

static Status each_keys(Call *call, size_t row) {
    Value value;
    TRY(follow_paths(call, row, 1, &value));
    if (value.is_null || json_kind(value.text) != JSON_KIND_OBJECT) {
        return call_give_null(call, row);
    }
    Items members = json_items(value.text);
    Run run = call_begin_array(call);
    for (size_t index = 0; index < members.count; index += 2) {
        run_add(&run, items_value(&members, index));
    }
    return call_put_array(call, row, &run);
}

static const char *number_type(Bytes digits) {
    Int128 number = 0;
    if (!parse_integer(digits, false, &number)) {
        return "double";
    }
    if (number == (int32_t)number) {
        return "int";
    }
    return number == (int64_t)number ? "bigint" : "largeint";
}

static Status each_type(Call *call, size_t row) {
    static const char *const names[] = {"null", "bool", "bool", NULL, "string", "array", "object"};
    Value value;
    TRY(follow_paths(call, row, 1, &value));
    if (value.is_null) {
        return call_give_null(call, row);
    }
    const char *name = names[json_kind(value.text)];
    return call_put_copy(call, row,
                         bytes_of(name != NULL ? name : number_type(json_payload(value.text))));
}

static bool contains(const Query *query, Bytes target, Bytes candidate) {
    JsonKind kind = json_kind(target);
    Items items = json_items(target);
    Items wanted = json_items(candidate);
    if (kind == JSON_KIND_ARRAY) {
        bool is_list = json_kind(candidate) == JSON_KIND_ARRAY;
        bool has_all = true;
        for (size_t sought = 0; has_all && sought < (is_list ? wanted.count : 1); sought++) {
            has_all = false;
            for (size_t index = 0;
                 !has_all && index < items.count && query_check_cancelled(query) == OK; index++) {
                has_all = contains(query, items_text(&items, index),
                                   is_list ? items_text(&wanted, sought) : candidate);
            }
        }
        return has_all;
    }
    bool has_all = kind == json_kind(candidate);
    for (size_t sought = 1; has_all && kind == JSON_KIND_OBJECT && sought < wanted.count;
         sought += 2) {
        size_t index = json_find_member(&items, items_text(&wanted, sought - 1));
        has_all = index > 0 && query_check_cancelled(query) == OK &&
                  contains(query, items_text(&items, index), items_text(&wanted, sought));
    }
    return has_all &&
           (kind == JSON_KIND_OBJECT || bytes_equal(json_payload(target), json_payload(candidate)));
}

static Status each_contains(Call *call, size_t row) {
    Value value;
    TRY(follow_paths(call, row, 2, &value));
    if (value.is_null) {
        return call_give_null(call, row);
    }
    call_put_integer(call, row, contains(call->query, value.text, call_text(call, 1, row)));
    return query_check_cancelled(call->query);
}

/* These are casts. They are what the explode_json functions unnest. */
static Status bind_unpacking(Query *query, const GivenArgument *given, BoundFunction *function) {
    (void)given;
    if (function->result.id == TYPE_MAP) {
        function->result = type_map(query->arena, type_of(TYPE_STRING), type_of(TYPE_JSON));
    }
    function->arguments[0] = function->result;
    return OK;
}

#define AT_PATH .takes = {TAKES_JSON, TAKES_TEXT}, .adds_nulls = true
#define EXTRACTS(type)               \
    AT_PATH, .result = (type), .each \
    = each_extract
#define UNPACKS(type) \
    .takes = {TAKES_JSON}, .result = TYPE_ARRAY, .element = (type), .bind = bind_unpacking

const FunctionDef json_functions[] = {
    {.name = "json_extract",
     .aliases = {"jsonb_extract"},
     .help = "`j -> path`: the value there. Several paths, or a wildcard, give an array.",
     EXTRACTS(TYPE_JSON),
     .is_variadic = true},
    {.name = "json_extract_string",
     .aliases = {"get_json_string", "jsonb_extract_string", "json_extract_no_quotes"},
     .help = "`j ->> path`: the value as text, a string without its quotes.",
     EXTRACTS(TYPE_STRING)},
    {.name = "json_extract_int",
     .aliases = {"get_json_int", "jsonb_extract_int"},
     .help = "The value as an INT, or NULL.",
     EXTRACTS(TYPE_INT)},
    {.name = "json_extract_bigint",
     .aliases = {"get_json_bigint", "jsonb_extract_bigint"},
     .help = "The value as a BIGINT, or NULL.",
     EXTRACTS(TYPE_BIGINT)},
    {.name = "json_extract_largeint",
     .aliases = {"jsonb_extract_largeint"},
     .help = "The value as a LARGEINT, or NULL.",
     EXTRACTS(TYPE_LARGEINT)},
    {.name = "json_extract_double",
     .aliases = {"get_json_double", "jsonb_extract_double"},
     .help = "The value as a DOUBLE, or NULL.",
     EXTRACTS(TYPE_DOUBLE)},
    {.name = "json_extract_bool",
     .aliases = {"jsonb_extract_bool"},
     .help = "The value as a BOOLEAN, or NULL.",
     EXTRACTS(TYPE_BOOLEAN)},
    {.name = "json_extract_isnull",
     .aliases = {"jsonb_extract_isnull"},
     .help = "Whether the value is JSON's null.",
     AT_PATH,
     .result = TYPE_BOOLEAN,
     .each = each_is_null},
    {.name = "element_at",
     .help = "`j[key]` or `j[n]`: a member, or an element counted from 0.",
     .takes = {TAKES_JSON, TAKES_ANY},
     .adds_nulls = true,
     .each = each_element,
     .bind = bind_element},
    {.name = "json_exists_path",
     .aliases = {"jsonb_exists_path"},
     .help = "Whether the path leads to a value.",
     .takes = {TAKES_JSON, TAKES_TEXT},
     .result = TYPE_BOOLEAN,
     .each = each_exists},
    {.name = "json_length",
     .help = "How many elements or members it has, and 1 for anything else.",
     AT_PATH,
     .optional_count = 1,
     .result = TYPE_INT,
     .each = each_length},
    {.name = "json_keys",
     .aliases = {"jsonb_keys"},
     .help = "The keys of an object.",
     AT_PATH,
     .optional_count = 1,
     .result = TYPE_ARRAY,
     .element = TYPE_STRING,
     .each = each_keys},
    {.name = "json_type",
     .aliases = {"jsonb_type"},
     .help = "One of object, array, string, int, bigint, largeint, double, bool and null.",
     AT_PATH,
     .optional_count = 1,
     .result = TYPE_STRING,
     .each = each_type},
    {.name = "json_contains",
     .help = "Whether the first, or its value at a path, holds all that the second has.",
     .takes = {TAKES_JSON, TAKES_JSON, TAKES_TEXT},
     .optional_count = 1,
     .result = TYPE_BOOLEAN,
     .adds_nulls = true,
     .each = each_contains},
    {.name = "json_to_array_int", UNPACKS(TYPE_BIGINT)},
    {.name = "json_to_array_double", UNPACKS(TYPE_DOUBLE)},
    {.name = "json_to_array_string", UNPACKS(TYPE_STRING)},
    {.name = "json_to_array_json", UNPACKS(TYPE_JSON)},
    {.name = "json_to_map", .takes = {TAKES_JSON}, .result = TYPE_MAP, .bind = bind_unpacking},
    {0},
};
