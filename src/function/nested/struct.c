/* Functions of structs. The names of fields are in lower case. */
#include "base/arena.h"
#include "base/bytes.h"
#include "base/int128.h"
#include "base/query.h"
#include "base/status.h"
#include "function/call.h"
#include "function/function.h"
#include "types/packed/items.h"
#include "types/type.h"
#include "types/value.h"
#include "vector/vector.h"

#include <ctype.h>
#include <stdbool.h>
#include <stddef.h>
#include <string.h>

/* The option is how many arguments make a field; its value is the last of them. */
static Status each_struct(Call *call, size_t row) {
    size_t step = (size_t)call->function->option;
    for (size_t index = step - 1; call_has(call, index); index += step) {
        packer_add_field(call_packer(call), call->arguments[index].layout,
                         call_value(call, index, row));
    }
    return call_put_packed(call, row);
}

MUST_CHECK static Status read_name(Query *query, const GivenArgument *given,
                                   const TypeField *earlier, size_t earlier_count,
                                   const char **out) {
    if (given->constant == NULL || !type_is_text(given->type) ||
        given->constant->text.length == 0) {
        return fail(ER_WRONG_ARGUMENTS, "The name of a field must be constant text");
    }
    char *name = arena_text(query->arena, given->constant->text);
    for (char *letter = name; *letter != '\0'; letter++) {
        *letter = (char)tolower((unsigned char)*letter);
    }
    for (size_t field = 0; field < earlier_count; field++) {
        if (strcmp(earlier[field].name, name) == 0) {
            return fail(ER_DUP_FIELDNAME, "A STRUCT has two fields named '%s'", name);
        }
    }
    *out = name;
    return OK;
}

static Status bind_struct(Query *query, const GivenArgument *given, BoundFunction *function) {
    size_t step = (size_t)function->option;
    size_t count = function->argument_count / step;
    if (function->argument_count % step != 0) {
        return function_wrong_count(function->def->name, function->argument_count);
    }
    TypeField *fields = ARENA_ARRAY(query->arena, TypeField, count);
    for (size_t field = 0; field < count; field++, given += step) {
        fields[field] =
            (TypeField){arena_printf(query->arena, "col%zu", field + 1), given[step - 1].type};
        TRY(step == 2 ? read_name(query, given, fields, field, &fields[field].name) : OK);
    }
    function->result = type_struct(fields, count);
    return OK;
}

static Status eval_field(Call *call) {
    EACH_ROW (row, call) {
        Items items = nested_items(call_type(call, 0), call_text(call, 0, row),
                                   (size_t)call->function->option);
        TRY(call_put_item(call, row, items_value(&items, 0)));
    }
    return OK;
}

static Status bind_field(Query *query, const GivenArgument *given, BoundFunction *function) {
    Type type = given[0].type;
    Int128 position = 0;
    if (given[1].constant == NULL) {
        return fail(ER_WRONG_ARGUMENTS, "A field must be chosen by a constant name or position");
    }
    given_integer(&given[1], &position);
    for (size_t field = 0; type_is_text(given[1].type) && field < type.length; field++) {
        if (bytes_equal_text_nocase(given[1].constant->text, type.fields[field].name)) {
            position = field + 1;
        }
    }
    if (position < 1 || position > type.length) {
        return fail(ER_BAD_FIELD, "There is no such field in %s", type_name(type, query->arena));
    }
    function->option = (int)position - 1;
    function->result = type.fields[function->option].type;
    return OK;
}

#define BUILDS                                                            \
    .is_variadic = true, .result = TYPE_STRUCT, .sees_nulls = true, .each \
    = each_struct, .bind = bind_struct

const FunctionDef struct_functions[] = {
    {.name = "struct",
     .help = "With fields named `col1`, `col2` and so on.",
     .takes = {TAKES_VALUE},
     BUILDS,
     .option = 1},
    {.name = "named_struct",
     .help = "From names and values by turns.",
     .takes = {TAKES_VALUE, TAKES_VALUE},
     BUILDS,
     .option = 2},
    {.name = "struct_element",
     .aliases = {"element_at"},
     .help = "`s.f`: a field, by name or position.",
     .takes = {TAKES_STRUCT, TAKES_ANY},
     .adds_nulls = true,
     .eval = eval_field,
     .bind = bind_field},
    {0},
};
