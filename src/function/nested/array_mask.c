/* Functions whose last argument is an array of truths, which is most often a lambda's values. */
#include "base/query.h"
#include "base/status.h"
#include "function/call.h"
#include "function/function.h"
#include "types/packed/items.h"
#include "types/type.h"
#include "types/value.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

static Items call_mask(const Call *call, size_t row) {
    return call_items(call, call->function->argument_count - 1, row);
}

/* Under a NULL lies a zero. */
static bool holds(const Items *mask, size_t index) {
    return index < mask->count && mask->values[index] != 0;
}

static size_t count_truths(const Items *mask) {
    size_t count = 0;
    for (size_t index = 0; index < mask->count; index++) {
        count += holds(mask, index);
    }
    return count;
}

static Status each_filter(Call *call, size_t row) {
    Items items = call_items(call, 0, row);
    Items mask = call_mask(call, row);
    Run run = call_begin_array(call);
    for (size_t index = 0; index < items.count; index++) {
        if (holds(&mask, index)) {
            run_add(&run, items_value(&items, index));
        }
    }
    return call_put_array(call, row, &run);
}

static Status each_exists(Call *call, size_t row) {
    Items mask = call_mask(call, row);
    Run run = call_begin_array(call);
    for (size_t index = 0; index < mask.count; index++) {
        run_add(&run, (Value){.integer = holds(&mask, index)});
    }
    return call_put_array(call, row, &run);
}

static Status each_count(Call *call, size_t row) {
    Items mask = call_mask(call, row);
    return call_give_integer(call, row, call_value(call, 0, row).is_null ? 0 : count_truths(&mask));
}

static Status each_index(Call *call, size_t row) {
    Items mask = call_mask(call, row);
    size_t count = call_value(call, 0, row).is_null ? 0 : mask.count;
    size_t position = 0;
    for (size_t index = 0; index < count; index++) {
        if (holds(&mask, index) && (position == 0 || call->function->option == '>')) {
            position = index + 1;
        }
    }
    return call_give_integer(call, row, position);
}

/* The option is the truth that decides, as with OR and AND. */
static Status each_match(Call *call, size_t row) {
    Items mask = call_mask(call, row);
    int decisive = call->function->option;
    if (items_find(&mask, 0, (Value){.integer = decisive}) < mask.count) {
        return call_give_integer(call, row, decisive);
    }
    return mask.nulls != NULL ? call_give_null(call, row) : call_give_integer(call, row, !decisive);
}

/* Cuts before each truth or, if the option is 1, after it. */
static Status each_split(Call *call, size_t row) {
    TRY(call_check_sizes(call, row, 2));
    Items items = call_items(call, 0, row);
    Items mask = call_mask(call, row);
    Run pieces = call_begin_array(call);
    for (size_t first = 0, end = 1; end <= items.count; end++) {
        if (end == items.count || holds(&mask, end - (size_t)call->function->option)) {
            Run piece = run_begin(pieces.packer, items.layout);
            run_add_items(&piece, &items, first, end - first);
            run_end(&piece);
            run_add_written(&pieces);
            first = end;
        }
    }
    return call_put_array(call, row, &pieces);
}

static Status bind_mask(Query *query, const GivenArgument *given, BoundFunction *function) {
    (void)given;
    function->arguments[function->argument_count - 1] =
        type_array(query->arena, type_of(TYPE_BOOLEAN));
    return OK;
}

/* The binder turns every proper call of these into others. */
static Status bind_without_lambda(Query *query, const GivenArgument *given,
                                  BoundFunction *function) {
    (void)query;
    (void)given;
    return fail(ER_WRONG_ARGUMENTS,
                "The first argument of %s() must be a lambda, such as x -> x > 0",
                function->def->name);
}

#define MASK .takes = {TAKES_ARRAY}, .bind = bind_mask
#define MASKED .takes = {TAKES_ARRAY, TAKES_ARRAY}, .bind = bind_mask
#define COUNTS MASK, .result = TYPE_BIGINT, .sees_nulls = true
#define MATCHES                                             \
    MASK, .result = TYPE_BOOLEAN, .adds_nulls = true, .each \
    = each_match
#define NEEDS_LAMBDA .takes = {TAKES_ARRAY}, .is_variadic = true, .bind = bind_without_lambda

const FunctionDef array_mask_functions[] = {
    {.name = "array_map",
     .help = "After a lambda: its value for each position of arrays of one size.",
     NEEDS_LAMBDA},
    {.name = "array_first",
     .help = "After a lambda: the first element for which it is true.",
     NEEDS_LAMBDA},
    {.name = "array_last",
     .help = "After a lambda: the last element for which it is true.",
     NEEDS_LAMBDA},
    {.name = "array_filter",
     .help = "The elements for which a second array, or a lambda, is true.",
     MASKED,
     .each = each_filter},
    {.name = "array_exists",
     .help = "For each element, whether it, or a lambda of it, is true.",
     MASK,
     .result = TYPE_ARRAY,
     .element = TYPE_BOOLEAN,
     .each = each_exists},
    {.name = "array_count",
     .help = "How many elements, or values of a lambda, are true.",
     COUNTS,
     .each = each_count},
    {.name = "array_first_index",
     .help = "Where the first true one is, or 0.",
     COUNTS,
     .option = '<',
     .each = each_index},
    {.name = "array_last_index",
     .help = "Where the last true one is, or 0.",
     COUNTS,
     .option = '>',
     .each = each_index},
    {.name = "array_match_any",
     .help = "The OR of the elements, or of a lambda's values.",
     MATCHES,
     .option = true},
    {.name = "array_match_all",
     .help = "The AND of the elements, or of a lambda's values.",
     MATCHES,
     .option = false},
    {.name = "array_split",
     .help = "Cut before each element for which a second array, or a lambda, is true.",
     MASKED,
     .result = TYPE_ARRAY,
     .each = each_split},
    {.name = "array_reverse_split",
     .help = "Cut after each such element.",
     MASKED,
     .result = TYPE_ARRAY,
     .option = 1,
     .each = each_split},
    {0},
};
