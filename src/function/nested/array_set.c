/* Arrays as sets. Elements stay in the order in which they first come, and NULL is one of them. */
#include "base/status.h"
#include "function/call.h"
#include "function/function.h"
#include "function/workspace.h"
#include "types/packed/items.h"
#include "types/packed/value_set.h"
#include "types/type.h"
#include "types/value.h"

#include <stdbool.h>
#include <stddef.h>

typedef enum SetOperation {
    SET_UNION,
    SET_INTERSECTION,
    SET_DIFFERENCE,
} SetOperation;

/* Gathers the distinct elements. A member's tally is zero if the operation drops it. */
MUST_CHECK static Status apply_operation(Call *call, size_t row, ValueSet *set) {
    SetOperation operation = (SetOperation)call->function->option;
    value_set_clear(set, type_layout(type_element(call_type(call, 0))));
    for (size_t argument = 0; call_has(call, argument); argument++) {
        Items items = call_items(call, argument, row);
        for (size_t index = 0; index < items.count; index++) {
            Member *member;
            if (argument == 0 || operation == SET_UNION) {
                TRY(value_set_add(set, items_value(&items, index), &member));
                member->tally = 1;
                continue;
            }
            member = value_set_find(set, items_value(&items, index));
            if (member != NULL && member->tally == argument) {
                member->tally = operation == SET_INTERSECTION ? argument + 1 : 0;
            }
        }
    }
    for (size_t index = 0; operation == SET_INTERSECTION && index < set->count; index++) {
        Member *member = &value_set_members(set)[index];
        member->tally = member->tally == call->function->argument_count;
    }
    return OK;
}

static Status each_operation(Call *call, size_t row) {
    ValueSet *set = &call->state->workspace->set;
    TRY(apply_operation(call, row, set));
    Run run = call_begin_array(call);
    for (size_t index = 0; index < set->count; index++) {
        if (value_set_members(set)[index].tally != 0) {
            run_add(&run, value_set_members(set)[index].value);
        }
    }
    return call_put_array(call, row, &run);
}

static Status each_overlap(Call *call, size_t row) {
    ValueSet *set = &call->state->workspace->set;
    TRY(apply_operation(call, row, set));
    bool overlaps = false;
    for (size_t index = 0; index < set->count; index++) {
        overlaps |= value_set_members(set)[index].tally != 0;
    }
    return call_give_integer(call, row, overlaps);
}

static Status each_enumerate(Call *call, size_t row) {
    ValueSet *set = &call->state->workspace->set;
    Items items = call_items(call, 0, row);
    value_set_clear(set, items.layout);
    Run run = call_begin_array(call);
    for (size_t index = 0; index < items.count; index++) {
        Member *member;
        TRY(value_set_add(set, items_value(&items, index), &member));
        run_add(&run, (Value){.integer = ++member->tally});
    }
    return call_put_array(call, row, &run);
}

#define TWO_SETS .takes = {TAKES_ARRAY, TAKES_LIKE_ARRAY}, .compares = true

const FunctionDef array_set_functions[] = {
    {.name = "array_distinct",
     .help = "Each element once.",
     .takes = {TAKES_ARRAY},
     .compares = true,
     .each = each_operation},
    {.name = "array_union",
     .help = "The distinct elements of them all.",
     TWO_SETS,
     .is_variadic = true,
     .each = each_operation},
    {.name = "array_intersect",
     .help = "The distinct elements that they all have.",
     TWO_SETS,
     .is_variadic = true,
     .option = SET_INTERSECTION,
     .each = each_operation},
    {.name = "array_except",
     .help = "The distinct elements of the first that the second lacks.",
     TWO_SETS,
     .option = SET_DIFFERENCE,
     .each = each_operation},
    {.name = "arrays_overlap",
     .help = "Whether they share an element.",
     TWO_SETS,
     .result = TYPE_BOOLEAN,
     .option = SET_INTERSECTION,
     .each = each_overlap},
    {.name = "array_enumerate_uniq",
     .help = "For each element, how often it has occurred so far.",
     .takes = {TAKES_ARRAY},
     .compares = true,
     .result = TYPE_ARRAY,
     .element = TYPE_BIGINT,
     .each = each_enumerate},
    {0},
};
