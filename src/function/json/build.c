/* Functions that make JSON, or a changed copy of it. */
#include "base/buffer.h"
#include "base/bytes.h"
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
#include "types/type.h"
#include "types/value.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef enum Change {
    CHANGE_ADDS = 1,
    CHANGE_REPLACES = 2,
    CHANGE_REMOVES = 4,
} Change;

MUST_CHECK static Status put_json(Call *call, size_t row) {
    TRY(call_put_packed(call, row));
    return json_check_depth(buffer_bytes(&call_output(call)->buffer));
}

static void write_argument(const Call *call, size_t index, size_t row, Packer *packer) {
    Value value = call_value(call, index, row);
    json_write_value(packer, call_type(call, index), &value);
}

/* The option says whether bad text is an error. If not, it gives the second argument. */
static Status each_parse(Call *call, size_t row) {
    Bytes text = call_text(call, 0, row);
    if (json_parse(call_packer(call), text)) {
        return call_put_packed(call, row);
    }
    if (call->function->option) {
        return cast_refusal(text, call->function->result);
    }
    if (call_has(call, 1)) {
        return call_put_item(call, row, call_value(call, 1, row));
    }
    if (call->function->def->optional_count == 0) {
        return call_give_null(call, row);
    }
    json_parse(call_packer(call), bytes_of("{}"));
    return call_put_packed(call, row);
}

static Status each_valid(Call *call, size_t row) {
    call_put_integer(call, row,
                     call_type(call, 0).id == TYPE_JSON ||
                         json_parse(call_packer(call), call_text(call, 0, row)));
    return packer_status(call_packer(call));
}

/* JSON that is parsed already stays so. */
static Status bind_text_or_json(Query *query, const GivenArgument *given, BoundFunction *function) {
    (void)query;
    if (given[0].type.id == TYPE_JSON) {
        function->arguments[0] = given[0].type;
        function->eval = function->result.id == TYPE_JSON && function->argument_count == 1
                             ? NULL
                             : function->eval;
    }
    return OK;
}

static Status each_convert(Call *call, size_t row) {
    write_argument(call, 0, row, call_packer(call));
    return put_json(call, row);
}

/* The option says whether NULLs are left out. */
static Status each_array(Call *call, size_t row) {
    Run run = json_begin(call_packer(call), JSON_KIND_ARRAY);
    for (size_t index = 0; call_has(call, index); index++) {
        if (!call->function->option || !call_value(call, index, row).is_null) {
            write_argument(call, index, row, run.packer);
            run_add_written(&run);
        }
    }
    run_end(&run);
    return put_json(call, row);
}

static Status each_object(Call *call, size_t row) {
    Run run = json_begin(call_packer(call), JSON_KIND_OBJECT);
    for (size_t index = 0; call_has(call, index); index += 2) {
        Value key = call_value(call, index, row);
        if (key.is_null) {
            return fail(ER_WRONG_ARGUMENTS, "A key of json_object() cannot be NULL");
        }
        run_add(&run, key);
        write_argument(call, index + 1, row, run.packer);
        run_add_written(&run);
    }
    run_end(&run);
    return put_json(call, row);
}

/* The arguments end with pairs of text and a value. */
static Status bind_pairs(Query *query, const GivenArgument *given, BoundFunction *function) {
    (void)query;
    (void)given;
    size_t first = function->def->takes[0] == TAKES_JSON;
    if ((function->argument_count - first) % 2 != 0) {
        return function_wrong_count(function->def->name, function->argument_count);
    }
    for (size_t index = first; index < function->argument_count; index += 2) {
        function->arguments[index] = type_of(TYPE_STRING);
    }
    return OK;
}

typedef struct Edit {
    const Call *call;
    size_t row;
    size_t value_index; /* Of the argument to put in. */
    Packer *packer;
    const Leg *end;
} Edit;

static void write_edited(const Edit *edit, const Leg *leg, Bytes json);

static void add_value(const Edit *edit, const Run *run) {
    write_argument(edit->call, edit->value_index, edit->row, edit->packer);
    run_add_written(run);
}

static void write_edited_items(const Edit *edit, const Leg *leg, Bytes json) {
    int change = edit->call->function->option;
    bool is_last = leg + 1 == edit->end;
    size_t key_count = leg->kind == LEG_KEY;
    Items items = json_items(json);
    size_t position = json_leg_position(leg, json, &items);
    Run run = json_begin(edit->packer, json_kind(json));
    if (position == items.count) {
        run_add_items(&run, &items, 0, items.count);
        if (is_last && (change & CHANGE_ADDS) != 0) {
            if (key_count > 0) {
                run_add(&run, (Value){.text = leg->key});
            }
            add_value(edit, &run);
        }
    } else {
        bool removes = is_last && change == CHANGE_REMOVES;
        run_add_items(&run, &items, 0, position - (removes ? key_count : 0));
        if (!removes) {
            write_edited(edit, leg + 1, items_text(&items, position));
            run_add_written(&run);
        }
        run_add_items(&run, &items, position + 1, items.count - position - 1);
    }
    run_end(&run);
}

static void write_edited(const Edit *edit, const Leg *leg, Bytes json) {
    int change = edit->call->function->option;
    if (leg == edit->end && (change & CHANGE_REPLACES) != 0) {
        write_argument(edit->call, edit->value_index, edit->row, edit->packer);
    } else if (leg != edit->end &&
               json_kind(json) == (leg->kind == LEG_KEY ? JSON_KIND_OBJECT : JSON_KIND_ARRAY)) {
        write_edited_items(edit, leg, json);
    } else if (leg != edit->end && leg->kind == LEG_INDEX && leg->index == 0) {
        write_edited(edit, leg + 1, json);
    } else if (leg + 1 == edit->end && leg->kind == LEG_INDEX && (change & CHANGE_ADDS) != 0) {
        Run run = json_begin(edit->packer, JSON_KIND_ARRAY);
        run_add(&run, (Value){.text = json});
        add_value(edit, &run);
        run_end(&run);
    } else {
        output_bytes(&edit->packer->bytes, json);
    }
}

/* Each path is followed in what the one before it left. */
static Status each_edit(Call *call, size_t row) {
    Workspace *workspace = call->state->workspace;
    Bytes json = call_text(call, 0, row);
    size_t step = call->function->option == CHANGE_REMOVES ? 1 : 2;
    for (size_t index = 1, turn = 0; call_has(call, index); index += step, turn++) {
        JsonPath path;
        if (call_value(call, index, row).is_null) {
            return call_give_null(call, row);
        }
        TRY(json_path_parse(workspace, call_text(call, index, row), &path));
        if (path.has_wildcard) {
            return fail(ER_WRONG_ARGUMENTS, "A path of %s() cannot have a wildcard",
                        call->function->def->name);
        }
        Edit edit = {.call = call,
                     .row = row,
                     .value_index = index + 1,
                     .packer = turn % 2 == 0 ? &workspace->packer : &workspace->spare,
                     .end = path.legs + path.leg_count};
        packer_clear(edit.packer);
        write_edited(&edit, path.legs, json);
        TRY(packer_status(edit.packer));
        json = buffer_bytes(&edit.packer->bytes.buffer);
        TRY(json_check_depth(json));
    }
    return call_put_copy(call, row, json);
}

static Status each_quote(Call *call, size_t row) {
    json_format_string(call_output(call), call_text(call, 0, row));
    return call_put_packed(call, row);
}

static Status each_unquote(Call *call, size_t row) {
    Bytes text = call_text(call, 0, row);
    if (call_type(call, 0).id == TYPE_JSON) {
        if (json_kind(text) == JSON_KIND_STRING) {
            return call_put_copy(call, row, json_payload(text));
        }
        json_format(call_output(call), text);
    } else if (text.length < 2 || text.data[0] != '"' || text.data[text.length - 1] != '"') {
        output_bytes(call_output(call), text);
    } else if (!json_unescape(call_output(call), bytes_at(text.data + 1, text.length - 2))) {
        return cast_refusal(text, type_of(TYPE_JSON));
    }
    return call_put_packed(call, row);
}

#define PARSES                 \
    .result = TYPE_JSON, .each \
    = each_parse
#define BUILDS                                                                             \
    .takes = {TAKES_VALUE}, .optional_count = 1, .is_variadic = true, .result = TYPE_JSON, \
    .sees_nulls = true
#define EDITS                                                                                    \
    .takes = {TAKES_JSON, TAKES_TEXT, TAKES_VALUE}, .is_variadic = true, SEES_LATER_NULLS, .each \
    = each_edit, .bind = bind_pairs

const FunctionDef json_build_functions[] = {
    {.name = "json_parse",
     .aliases = {"jsonb_parse"},
     .help = "The JSON that text spells. Bad text is an error.",
     .takes = {TAKES_TEXT},
     PARSES,
     .option = true,
     .bind = bind_text_or_json},
    {.name = "json_parse_error_to_null",
     .aliases = {"jsonb_parse_error_to_null"},
     .help = "The same, but bad text gives NULL.",
     .takes = {TAKES_TEXT},
     PARSES,
     .adds_nulls = true,
     .bind = bind_text_or_json},
    {.name = "json_parse_error_to_value",
     .aliases = {"jsonb_parse_error_to_value"},
     .help = "The same, but bad text gives the second argument, or `{}`.",
     .takes = {TAKES_TEXT, TAKES_JSON},
     .optional_count = 1,
     PARSES,
     SEES_LATER_NULLS},
    {.name = "json_valid",
     .aliases = {"jsonb_valid"},
     .help = "Whether the text is JSON.",
     .takes = {TAKES_TEXT},
     .result = TYPE_INT,
     .each = each_valid,
     .bind = bind_text_or_json},
    {.name = "to_json",
     .help = "Any value as JSON. Text becomes a string, and is not parsed.",
     .takes = {TAKES_VALUE},
     .result = TYPE_JSON,
     .each = each_convert},
    {.name = "json_array",
     .aliases = {"jsonb_array"},
     .help = "The array of its arguments.",
     BUILDS,
     .each = each_array},
    {.name = "json_array_ignore_null",
     .help = "The array of those that are not NULL.",
     BUILDS,
     .option = true,
     .each = each_array},
    {.name = "json_object",
     .aliases = {"jsonb_object"},
     .help = "From keys and values by turns.",
     BUILDS,
     .each = each_object,
     .bind = bind_pairs},
    {.name = "json_set",
     .aliases = {"jsonb_set"},
     .help = "With a value put at each path.",
     EDITS,
     .option = CHANGE_ADDS | CHANGE_REPLACES},
    {.name = "json_insert",
     .aliases = {"jsonb_insert"},
     .help = "With a value put at each path that has none.",
     EDITS,
     .option = CHANGE_ADDS},
    {.name = "json_replace",
     .aliases = {"jsonb_replace"},
     .help = "With a value put at each path that has one.",
     EDITS,
     .option = CHANGE_REPLACES},
    {.name = "json_remove",
     .help = "Without the values at the paths.",
     .takes = {TAKES_JSON, TAKES_TEXT},
     .is_variadic = true,
     .option = CHANGE_REMOVES,
     .each = each_edit},
    {.name = "json_quote",
     .help = "Text as a JSON string, with quotes and escapes.",
     .takes = {TAKES_TEXT},
     .each = each_quote},
    {.name = "json_unquote",
     .help = "The text of a JSON string. Anything else stays as it is.",
     .takes = {TAKES_TEXT},
     .result = TYPE_STRING,
     .each = each_unquote,
     .bind = bind_text_or_json},
    {0},
};
