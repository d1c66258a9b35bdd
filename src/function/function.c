#include "function/function.h"

#include "base/arena.h"
#include "base/int128.h"
#include "base/query.h"
#include "base/settings.h"
#include "base/status.h"
#include "function/cast.h"
#include "function/scalar/tables.h"
#include "types/text_input.h"
#include "types/type.h"
#include "types/value.h"

#include <stdbool.h>
#include <stddef.h>
#include <strings.h>

const FunctionDef *const function_tables[] = {
    arithmetic_functions, math_functions,      rounding_functions,
    substring_functions,  string_functions,    string_search_functions,
    encoding_functions,   digest_functions,    like_functions,
    regexp_functions,     date_part_functions, date_arithmetic_functions,
    clock_functions,      system_functions,    NULL,
};

static bool is_called(const FunctionDef *def, const char *name) {
    for (size_t index = 0; index < COUNT_OF(def->aliases) && def->aliases[index] != NULL; index++) {
        if (strcasecmp(def->aliases[index], name) == 0) {
            return true;
        }
    }
    return strcasecmp(def->name, name) == 0;
}

static const FunctionDef *find_function(const char *name) {
    for (size_t table = 0; function_tables[table] != NULL; table++) {
        for (const FunctionDef *def = function_tables[table]; def->name != NULL; def++) {
            if (is_called(def, name)) {
                return def;
            }
        }
    }
    return NULL;
}

size_t function_parameter_count(const FunctionDef *def) {
    size_t count = 0;
    while (count < PARAMETERS_MAX && def->takes[count] != TAKES_NOTHING) {
        count++;
    }
    return count;
}

Type given_temporal_type(const Query *query, const GivenArgument *given) {
    Type type = given->type;
    Value value;
    if (type_is_temporal(type)) {
        return type;
    }
    if (!type_is_text(type)) {
        return type_datetime(0);
    }
    if (given->constant != NULL &&
        parse_temporal_literal(given->constant->text, query->settings->time_zone, &type, &value)) {
        return type;
    }
    return type_datetime(DATETIME_SCALE_MAX);
}

static Type parameter_type(const Query *query, Parameter parameter, const GivenArgument *given) {
    Type type = given->type;
    bool is_tiny = type.id == TYPE_NULL || type.id == TYPE_BOOLEAN;
    switch (parameter) {
    case TAKES_BOOLEAN:
        return type_of(TYPE_BOOLEAN);
    case TAKES_BIGINT:
        return type_of(TYPE_BIGINT);
    case TAKES_INTEGER:
        return type_is_integer(type) ? type : type_of(is_tiny ? TYPE_TINYINT : TYPE_BIGINT);
    case TAKES_DOUBLE:
        return type_of(TYPE_DOUBLE);
    case TAKES_NUMBER:
        if (type_is_integer(type) || type.id == TYPE_DECIMAL) {
            return type;
        }
        if (type_is_temporal(type)) {
            return type_of(TYPE_BIGINT);
        }
        return type_of(is_tiny ? TYPE_TINYINT : TYPE_DOUBLE);
    case TAKES_TEXT:
        return type_of(TYPE_STRING);
    case TAKES_DATE:
        return type_of(TYPE_DATE);
    case TAKES_DATETIME:
        return type_datetime(given_temporal_type(query, given).scale);
    case TAKES_TEMPORAL:
        return given_temporal_type(query, given);
    default:
        return type;
    }
}

BoundFunction *function_instance(Query *query, const FunctionDef *def, const Type *arguments,
                                 size_t argument_count, Type result) {
    BoundFunction *function = ARENA_NEW(query->arena, BoundFunction);
    *function = (BoundFunction){
        .def = def,
        .argument_count = argument_count,
        .arguments = arena_copy(query->arena, arguments, argument_count * sizeof(Type)),
        .result = result,
        .option = def->option,
        .adds_nulls = def->adds_nulls,
        .is_cheap = def->is_cheap,
        .eval = def->eval,
    };
    return function;
}

Status function_wrong_count(const char *name, size_t argument_count) {
    return fail(ER_WRONG_PARAMETER_COUNT, "The function %s cannot take %zu argument%s", name,
                argument_count, argument_count == 1 ? "" : "s");
}

Status function_bind(Query *query, const char *name, const GivenArgument *given,
                     size_t argument_count, const BoundFunction **out) {
    const FunctionDef *def = find_function(name);
    if (def == NULL) {
        return fail(ER_UNKNOWN_FUNCTION, "Unknown function '%s'", name);
    }
    size_t count = function_parameter_count(def);
    if (argument_count + def->optional_count < count ||
        (argument_count > count && !def->is_variadic)) {
        return function_wrong_count(name, argument_count);
    }
    Type *types = ARENA_ARRAY(query->arena, Type, argument_count);
    for (size_t index = 0; index < argument_count; index++) {
        types[index] = parameter_type(query, def->takes[LESSER(index, count - 1)], &given[index]);
    }
    Type result = def->result == TYPE_NULL ? types[0] : type_of(def->result);
    BoundFunction *function = function_instance(query, def, types, argument_count, result);
    *out = function;
    return def->bind != NULL ? def->bind(query, given, function) : OK;
}

bool given_integer(const GivenArgument *given, Int128 *out) {
    if (given->constant == NULL || !type_is_integer(given->type)) {
        return false;
    }
    *out = given->constant->integer;
    return true;
}

Status function_unify_arguments(Query *query, const GivenArgument *given, BoundFunction *function,
                                Type *common) {
    bool has_temporal = false;
    for (size_t index = 0; index < function->argument_count; index++) {
        has_temporal |= type_is_temporal(given[index].type);
    }
    *common = type_of(TYPE_NULL);
    for (size_t index = 0; index < function->argument_count; index++) {
        Type type = given[index].type;
        if (has_temporal && type_is_text(type)) {
            type = given_temporal_type(query, &given[index]);
        }
        TRY(type_common(query, *common, type, common));
    }
    for (size_t index = 0; index < function->argument_count; index++) {
        function->arguments[index] = *common;
    }
    return OK;
}
