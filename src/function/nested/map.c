/* Functions of maps. Entries stay in the order they were given. */
#include "base/bytes.h"
#include "base/query.h"
#include "base/status.h"
#include "function/call.h"
#include "function/function.h"
#include "io/output.h"
#include "types/packed/items.h"
#include "types/packed/map_keys.h"
#include "types/type.h"
#include "types/value.h"

#include <stdbool.h>
#include <stddef.h>

static Items call_field(const Call *call, size_t index, size_t row, size_t field) {
    return nested_items(call_type(call, index), call_text(call, index, row), field);
}

MUST_CHECK static Status put_map(Call *call, size_t row) {
    map_drop_repeated_keys(call_packer(call), call->function->result, 0);
    return call_put_packed(call, row);
}

MUST_CHECK static Status give_map_type(Query *query, BoundFunction *function, Type key,
                                       Type value) {
    function->result = type_map(query->arena, key, value);
    return type_is_packed(key) ? fail(ER_NOT_SUPPORTED, "The keys of a MAP cannot be of type %s",
                                      type_name(key, query->arena))
                               : OK;
}

static Status each_map(Call *call, size_t row) {
    for (size_t field = 0; field < 2; field++) {
        Run run =
            run_begin(call_packer(call), type_layout(call->function->result.fields[field].type));
        for (size_t index = field; call_has(call, index); index += 2) {
            run_add(&run, call_value(call, index, row));
        }
        run_end(&run);
    }
    return put_map(call, row);
}

static Status bind_map(Query *query, const GivenArgument *given, BoundFunction *function) {
    size_t count = function->argument_count;
    if (count % 2 != 0) {
        return function_wrong_count("map", count);
    }
    Type sides[] = {type_of(TYPE_NULL), type_of(TYPE_NULL)};
    for (size_t side = 0; side < 2 && count > 0; side++) {
        TRY(given_common_type(query, given + side, count - side, 2, &sides[side]));
    }
    for (size_t index = 0; index < count; index++) {
        function->arguments[index] = sides[index % 2];
    }
    return give_map_type(query, function, sides[0], sides[1]);
}

/* A map is the bytes of the array of its keys, and then those of the array of its values. */
static Status each_from_arrays(Call *call, size_t row) {
    TRY(call_check_sizes(call, row, 2));
    output_bytes(call_output(call), call_text(call, 0, row));
    output_bytes(call_output(call), call_text(call, 1, row));
    return put_map(call, row);
}

static Status bind_from_arrays(Query *query, const GivenArgument *given, BoundFunction *function) {
    (void)given;
    return give_map_type(query, function, type_element(function->arguments[0]),
                         type_element(function->arguments[1]));
}

static Status each_side(Call *call, size_t row) {
    Bytes map = call_text(call, 0, row);
    Bytes values = map;
    items_take(&values, type_layout(call_type(call, 0).fields[0].type));
    Bytes keys = bytes_at(map.data, map.length - values.length);
    return call_put_item(call, row, (Value){.text = call->function->option == 0 ? keys : values});
}

static Status bind_side(Query *query, const GivenArgument *given, BoundFunction *function) {
    (void)given;
    function->result =
        type_array(query->arena, function->arguments[0].fields[function->option].type);
    return OK;
}

static Status each_element(Call *call, size_t row) {
    Items keys = call_field(call, 0, row, 0);
    Items values = call_field(call, 0, row, 1);
    size_t index = items_find(&keys, 0, call_value(call, 1, row));
    return call_put_item(call, row, items_value(&values, index));
}

static Status each_contains(Call *call, size_t row) {
    Items items = call_field(call, 0, row, (size_t)call->function->option);
    return call_give_integer(call, row,
                             items_find(&items, 0, call_value(call, 1, row)) < items.count);
}

/* Brings the second argument, and the side of the map that the option names, to one type. */
static Status bind_search(Query *query, const GivenArgument *given, BoundFunction *function) {
    const TypeField *fields = function->arguments[0].fields;
    Type sides[] = {fields[0].type, fields[1].type};
    Type *side = &sides[function->option];
    GivenArgument pair[] = {{.type = *side}, given[1]};
    TRY(given_common_type(query, pair, COUNT_OF(pair), 1, side));
    if (!type_is_comparable(*side) || type_is_packed(sides[0])) {
        return function_wrong_type(query, function->def->name, *side);
    }
    function->arguments[0] = type_map(query->arena, sides[0], sides[1]);
    function->arguments[1] = *side;
    function->result = function->def->result == TYPE_BOOLEAN ? function->result : sides[1];
    return OK;
}

static Status each_entries(Call *call, size_t row) {
    Items sides[] = {call_field(call, 0, row, 0), call_field(call, 0, row, 1)};
    Run run = call_begin_array(call);
    for (size_t index = 0; index < sides[0].count; index++) {
        packer_add_field(run.packer, sides[0].layout, items_value(&sides[0], index));
        packer_add_field(run.packer, sides[1].layout, items_value(&sides[1], index));
        run_add_written(&run);
    }
    return call_put_array(call, row, &run);
}

static Status bind_entries(Query *query, const GivenArgument *given, BoundFunction *function) {
    (void)given;
    function->result = type_array(query->arena, type_struct(function->arguments[0].fields, 2));
    return OK;
}

static Status each_concat(Call *call, size_t row) {
    for (size_t field = 0; field < 2; field++) {
        Run run =
            run_begin(call_packer(call), type_layout(call->function->result.fields[field].type));
        for (size_t index = 0; call_has(call, index); index++) {
            Items items = call_field(call, index, row, field);
            run_add_items(&run, &items, 0, items.count);
        }
        run_end(&run);
    }
    return put_map(call, row);
}

static Status bind_concat(Query *query, const GivenArgument *given, BoundFunction *function) {
    Type first = function->arguments[0];
    TRY(function_unify_arguments(query, given, function, &function->result));
    function->result = function->result.id == TYPE_NULL ? first : function->result;
    return OK;
}

#define SEEKS .takes = {TAKES_MAP, TAKES_VALUE}, SEES_LATER_NULLS, .bind = bind_search
#define SIDE                                          \
    .takes = {TAKES_MAP}, .result = TYPE_ARRAY, .each \
    = each_side, .bind = bind_side

const FunctionDef map_functions[] = {
    {.name = "map",
     .help = "From keys and values by turns: `{k: v}`. Of equal keys the last stays.",
     .takes = {TAKES_VALUE},
     .optional_count = 1,
     .is_variadic = true,
     .result = TYPE_MAP,
     .sees_nulls = true,
     .each = each_map,
     .bind = bind_map},
    {.name = "map_from_arrays",
     .help = "From an array of keys and one of values.",
     .takes = {TAKES_ARRAY, TAKES_ARRAY},
     .result = TYPE_MAP,
     .each = each_from_arrays,
     .bind = bind_from_arrays},
    {.name = "element_at",
     .help = "`m[key]`: the key's value, or NULL.",
     SEEKS,
     .each = each_element},
    {.name = "map_keys", .help = "The keys.", SIDE},
    {.name = "map_values", .help = "The values.", SIDE, .option = 1},
    {.name = "map_entries",
     .help = "A STRUCT of `key` and `value` for each entry.",
     .takes = {TAKES_MAP},
     .result = TYPE_ARRAY,
     .each = each_entries,
     .bind = bind_entries},
    {.name = "map_contains_key",
     .help = "Whether it has the key, which may be NULL.",
     SEEKS,
     .result = TYPE_BOOLEAN,
     .each = each_contains},
    {.name = "map_contains_value",
     .help = "Whether it has the value, which may be NULL.",
     SEEKS,
     .result = TYPE_BOOLEAN,
     .option = 1,
     .each = each_contains},
    {.name = "map_concat",
     .help = "The entries of them all. Of equal keys the last stays.",
     .takes = {TAKES_MAP},
     .is_variadic = true,
     .each = each_concat,
     .bind = bind_concat},
    {0},
};
