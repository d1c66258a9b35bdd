/* Finding and binding aggregate functions. */
#include "base/query.h"
#include "base/status.h"
#include "function/aggregate.h"
#include "function/aggregate/accumulator.h"
#include "function/aggregate/families.h"
#include "function/aggregate/journal.h"
#include "function/function.h"
#include "types/type.h"

#include <stdbool.h>
#include <stddef.h>
#include <string.h>
#include <strings.h>

const AggregateDef *const aggregate_tables[] = {
    basic_aggregates,      pick_aggregates,
    bit_aggregates,        moment_aggregates,
    percentile_aggregates, collection_aggregates,
    frequency_aggregates,  event_aggregates,
    sketch_aggregates,     NULL,
};

static const AggregateDef *find_aggregate(const char *name) {
    for (size_t table = 0; aggregate_tables[table] != NULL; table++) {
        for (const AggregateDef *def = aggregate_tables[table]; def->call.name != NULL; def++) {
            if (function_is_called(&def->call, name)) {
                return def;
            }
        }
    }
    return NULL;
}

bool aggregate_is_average(const char *name) {
    return strcasecmp(name, "avg") == 0;
}

bool aggregate_exists(const char *name) {
    const AggregateDef *function = find_aggregate(name);
    return function != NULL && function->call.help != NULL;
}

bool aggregate_minds_order(const char *name) {
    const AggregateDef *function = find_aggregate(name);
    return function != NULL && function->minds_order;
}

Status aggregate_bind(Query *query, const char *name, const Type *arguments, size_t argument_count,
                      AggregateSignature *out) {
    const AggregateDef *function = aggregate_is_average(name) ? NULL : find_aggregate(name);
    if (function == NULL) {
        return fail(ER_UNKNOWN_FUNCTION, "Unknown aggregate function '%s'", name);
    }
    /* One place is kept for a key to order by. */
    if (argument_count >= AGGREGATE_ARGUMENTS_MAX) {
        return function_wrong_count(name, argument_count);
    }
    GivenArgument given[AGGREGATE_ARGUMENTS_MAX];
    for (size_t index = 0; index < argument_count; index++) {
        given[index] = (GivenArgument){.type = arguments[index]};
    }
    const BoundFunction *bound = NULL;
    const char *written = strcmp(name, "sum_wide") == 0 ? "avg" : name;
    TRY(function_resolve(query, &function->call, written, given, argument_count, &bound));
    *out = (AggregateSignature){
        .function = function,
        .query = query,
        .name = function->call.name,
        .argument_count = argument_count,
        .result = bound->result,
        .zero_if_empty = function->never_null && type_is_number(bound->result),
        .never_null = function->never_null,
        .ignores_duplicates = function->ignores_duplicates,
        .combiner = function->combiner,
    };
    for (size_t index = 0; index < argument_count; index++) {
        bool is_same = type_is_text(arguments[index]) && type_is_text(bound->arguments[index]);
        out->arguments[index] = is_same ? arguments[index] : bound->arguments[index];
    }
    return OK;
}

Status aggregate_bind_ordered(Query *query, const char *name, const Type *arguments,
                              size_t argument_count, AggregateSignature *out) {
    ASSERT(argument_count > 0 && aggregate_minds_order(name));
    TRY(aggregate_bind(query, name, arguments, argument_count - 1, out));
    out->arguments[out->argument_count++] = arguments[argument_count - 1];
    out->is_ordered = true;
    return OK;
}

const Accumulator *aggregate_accumulator(const AggregateSignature *signature, bool sum_fits_word) {
    const AggregateDef *function = signature->function;
    if (function->journal != NULL) {
        return journal_accumulator(function->journal);
    }
    return function->choose != NULL ? function->choose(signature, sum_fits_word)
                                    : function->accumulator;
}
