/* Aggregates that gather their inputs into text, an ARRAY or a MAP. */
#include "base/bytes.h"
#include "base/query.h"
#include "base/status.h"
#include "function/aggregate.h"
#include "function/aggregate/families.h"
#include "function/aggregate/journal.h"
#include "function/function.h"
#include "function/workspace.h"
#include "io/output.h"
#include "types/packed/items.h"
#include "types/packed/value_set.h"
#include "types/type.h"
#include "types/value.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum {
    KEEPS_DISTINCT = 1,
    KEEPS_COMMON = 2,
};

static bool has_second(const Group *group) {
    return group->signature->argument_count - group->signature->is_ordered > 1;
}

static Run begin_array(const Group *group) {
    Layout layout = type_layout(type_element(group->signature->result));
    value_set_clear(&group->workspace->set, layout);
    return run_begin(&group->workspace->packer, layout);
}

MUST_CHECK static Status finish_concat(Group *group, Value *out) {
    (void)out;
    Output *text = &group->workspace->packer.bytes;
    Bytes separator = has_second(group) ? group->values[1].text : bytes_of(",");
    for (bool is_first = true; group_next(group); is_first = false) {
        output_bytes(text, is_first ? bytes_of("") : separator);
        output_bytes(text, group->values[0].text);
    }
    return OK;
}

MUST_CHECK static Status finish_list(Group *group, Value *out) {
    (void)out;
    bool is_limited = has_second(group) && group->values[1].integer >= 0;
    uint64_t room = is_limited ? (uint64_t)group->values[1].integer : UINT64_MAX;
    Run run = begin_array(group);
    while (room > 0 && group_next(group)) {
        Member *member = &(Member){0};
        if (signature_option(group->signature) == KEEPS_DISTINCT) {
            TRY(value_set_add(&group->workspace->set, group->values[0], &member));
        }
        if (member->tally++ == 0) {
            run_add(&run, group->values[0]);
            room--;
        }
    }
    run_end(&run);
    return OK;
}

/* A member's tally is the number of arrays that have it, as long as all so far do. */
MUST_CHECK static Status finish_arrays(Group *group, Value *out) {
    (void)out;
    ValueSet *set = &group->workspace->set;
    Run run = begin_array(group);
    uint64_t array_count = 0;
    for (; group_next(group); array_count++) {
        Items items = nested_items(group->signature->result, group->values[0].text, 0);
        for (size_t index = 0; index < items.count; index++) {
            Member *member;
            TRY(value_set_add(set, items_value(&items, index), &member));
            member->tally += member->tally == array_count;
        }
    }
    bool keeps_all = signature_option(group->signature) != KEEPS_COMMON;
    for (size_t index = 0; index < set->count; index++) {
        const Member *member = &value_set_members(set)[index];
        if (keeps_all || member->tally == array_count) {
            run_add(&run, member->value);
        }
    }
    run_end(&run);
    return OK;
}

/* A key keeps the first value that it came with. */
MUST_CHECK static Status finish_map(Group *group, Value *out) {
    (void)out;
    Bytes records = group->records;
    for (size_t field = 0; field < 2; field++) {
        const Type *types = group->signature->arguments;
        value_set_clear(&group->workspace->set, type_layout(types[0]));
        Run run = run_begin(&group->workspace->packer, type_layout(types[field]));
        for (group->records = records; group_next(group);) {
            Member *member;
            TRY(value_set_add(&group->workspace->set, group->values[0], &member));
            if (member->tally++ == 0) {
                run_add(&run, group->values[field]);
            }
        }
        run_end(&run);
    }
    return OK;
}

static Status bind_map(Query *query, const GivenArgument *given, BoundFunction *function) {
    function->result = type_map(query->arena, given[0].type, given[1].type);
    return OK;
}

static const Journal texts = {.settings = SETTING(1), .finish = finish_concat};
static const Journal list = {.settings = SETTING(1), .finish = finish_list};
static const Journal list_with_nulls = {.sees_nulls = true, .finish = finish_list};
static const Journal distinct = {.settings = SETTING(1), .is_tallied = true, .finish = finish_list};
static const Journal arrays = {.is_tallied = true, .finish = finish_arrays};
static const Journal pairs = {.sees_nulls = true, .is_tallied = true, .finish = finish_map};

#define GATHERS .never_null = true, .minds_order = true

const AggregateDef collection_aggregates[] = {
    {{.name = "group_concat",
      .help = "The values joined by a separator, which is a comma by default.",
      .takes = {TAKES_TEXT, TAKES_TEXT},
      .optional_count = 1},
     .minds_order = true,
     .journal = &texts},
    {{.name = "collect_list",
      .aliases = {"group_array"},
      .help = "The values that are not NULL, up to a limit if one is given.",
      .takes = {TAKES_VALUE, TAKES_BIGINT},
      .optional_count = 1,
      .result = TYPE_ARRAY},
     GATHERS,
     .journal = &list},
    {{.name = "array_agg",
      .help = "The values, NULLs included.",
      .takes = {TAKES_VALUE},
      .result = TYPE_ARRAY},
     GATHERS,
     .journal = &list_with_nulls},
    {{.name = "collect_set",
      .aliases = {"group_uniq_array"},
      .help = "The distinct values that are not NULL, up to a limit if one is given.",
      .takes = {TAKES_VALUE, TAKES_BIGINT},
      .optional_count = 1,
      .compares = true,
      .result = TYPE_ARRAY,
      .option = KEEPS_DISTINCT},
     GATHERS,
     .journal = &distinct},
    {{.name = "group_array_union",
      .help = "The distinct elements of all the arrays.",
      .takes = {TAKES_ARRAY},
      .compares = true},
     GATHERS,
     .journal = &arrays},
    {{.name = "group_array_intersect",
      .help = "The distinct elements that every array has.",
      .takes = {TAKES_ARRAY},
      .compares = true,
      .option = KEEPS_COMMON},
     GATHERS,
     .journal = &arrays},
    {{.name = "map_agg",
      .help = "A MAP from each key to the first value that it comes with.",
      .takes = {TAKES_ANY, TAKES_VALUE},
      .result = TYPE_MAP,
      .bind = bind_map},
     GATHERS,
     .journal = &pairs},
    {.call.name = NULL},
};
