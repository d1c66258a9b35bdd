/* Finding and ordering the elements of arrays. Here NULL equals NULL. */
#include "base/buffer.h"
#include "base/query.h"
#include "base/status.h"
#include "function/call.h"
#include "function/function.h"
#include "function/workspace.h"
#include "types/packed/items.h"
#include "types/packed/order.h"
#include "types/type.h"
#include "types/value.h"

#include <stdbool.h>
#include <stddef.h>

static Status each_position(Call *call, size_t row) {
    Items items = call_items(call, 0, row);
    size_t index = items_find(&items, 0, call_value(call, 1, row));
    size_t found = call->function->result.id == TYPE_BOOLEAN ? 1 : index + 1;
    return call_give_integer(call, row, index < items.count ? found : 0);
}

static Status each_count(Call *call, size_t row) {
    Items items = call_items(call, 0, row);
    Value sought = call_value(call, 1, row);
    size_t count = 0;
    for (size_t index = items_find(&items, 0, sought); index < items.count;
         index = items_find(&items, index + 1, sought)) {
        count++;
    }
    return call_give_integer(call, row, count);
}

static Status each_remove(Call *call, size_t row) {
    Items items = call_items(call, 0, row);
    Run run = call_begin_array(call);
    for (size_t first = 0, found = 0; first < items.count; first = found + 1) {
        found = items_find(&items, first, call_value(call, 1, row));
        run_add_items(&run, &items, first, found - first);
    }
    return call_put_array(call, row, &run);
}

static int order_items(const Call *call, const Items *left, size_t left_index, const Items *right,
                       size_t right_index) {
    Value first = items_value(left, left_index);
    Value second = items_value(right, right_index);
    return value_order(type_element(call_type(call, 0)), &first, &second);
}

static Status each_compact(Call *call, size_t row) {
    Items items = call_items(call, 0, row);
    Run run = call_begin_array(call);
    for (size_t index = 0; index < items.count; index++) {
        if (index == 0 || order_items(call, &items, index - 1, &items, index) != 0) {
            run_add(&run, items_value(&items, index));
        }
    }
    return call_put_array(call, row, &run);
}

static Status each_contains_all(Call *call, size_t row) {
    Items items = call_items(call, 0, row);
    Items sought = call_items(call, 1, row);
    size_t matched = 0;
    for (size_t first = 0; matched < sought.count && first + sought.count <= items.count; first++) {
        TRY(query_check_cancelled(call->query));
        matched = 0;
        while (matched < sought.count &&
               order_items(call, &items, first + matched, &sought, matched) == 0) {
            matched++;
        }
    }
    return call_give_integer(call, row, matched == sought.count);
}

static Status each_extreme(Call *call, size_t row) {
    Items items = call_items(call, 0, row);
    Value best = {.is_null = true};
    for (size_t index = 0; index < items.count; index++) {
        Value item = items_value(&items, index);
        if (!item.is_null &&
            (best.is_null ||
             value_order(call->function->result, &item, &best) * call->function->option > 0)) {
            best = item;
        }
    }
    return call_put_item(call, row, best);
}

/* The last argument has the keys. If that is NULL, the order stays. */
static Status each_sort(Call *call, size_t row) {
    Workspace *workspace = call->state->workspace;
    size_t last = call->function->argument_count - 1;
    if (call_value(call, last, row).is_null) {
        return call_put_item(call, row, call_value(call, 0, row));
    }
    TRY(call_check_sizes(call, row, last + 1));
    Items keys = call_items(call, last, row);
    workspace->entries.size = 0;
    for (size_t index = 0; index < keys.count; index++) {
        TRY(workspace_add_entry(workspace, items_value(&keys, index), index));
    }
    TRY(workspace_sort(workspace, type_element(call_type(call, last)), call->function->option < 0));
    Items items = call_items(call, 0, row);
    Run run = call_begin_array(call);
    for (size_t index = 0; index < items.count; index++) {
        run_add(&run, items_value(&items, workspace_entries(workspace)[index].position));
    }
    return call_put_array(call, row, &run);
}

static Status bind_sort_by(Query *query, const GivenArgument *given, BoundFunction *function) {
    return type_is_comparable(given[1].type)
               ? OK
               : function_wrong_type(query, function->def->name, given[1].type);
}

#define ONE_ARRAY .takes = {TAKES_ARRAY}, .compares = true
#define SEEKS .takes = {TAKES_ARRAY, TAKES_ELEMENT}, .compares = true, SEES_LATER_NULLS
#define EXTREME                                                 \
    ONE_ARRAY, .gives_element = true, .adds_nulls = true, .each \
    = each_extreme

const FunctionDef array_search_functions[] = {
    {.name = "array_contains",
     .help = "Whether it has the element, which may be NULL.",
     SEEKS,
     .result = TYPE_BOOLEAN,
     .each = each_position},
    {.name = "array_position",
     .help = "Where the element first is, or 0.",
     SEEKS,
     .result = TYPE_BIGINT,
     .each = each_position},
    {.name = "countequal",
     .help = "How often it has the element.",
     SEEKS,
     .result = TYPE_BIGINT,
     .each = each_count},
    {.name = "array_remove", .help = "Without any such element.", SEEKS, .each = each_remove},
    {.name = "array_compact",
     .help = "Without elements that equal the one before.",
     ONE_ARRAY,
     .each = each_compact},
    {.name = "array_contains_all",
     .help = "Whether the second occurs in the first, unbroken and in order.",
     .takes = {TAKES_ARRAY, TAKES_LIKE_ARRAY},
     .compares = true,
     .result = TYPE_BOOLEAN,
     .each = each_contains_all},
    {.name = "array_min", .help = "The least element that is not NULL.", EXTREME, .option = -1},
    {.name = "array_max", .help = "The greatest element that is not NULL.", EXTREME, .option = 1},
    {.name = "array_sort", .help = "In rising order, NULLs first.", ONE_ARRAY, .each = each_sort},
    {.name = "array_reverse_sort",
     .help = "In falling order, NULLs last.",
     ONE_ARRAY,
     .option = -1,
     .each = each_sort},
    {.name = "array_sortby",
     .help = "In the order of a second array, or of a lambda's values.",
     .takes = {TAKES_ARRAY, TAKES_ARRAY},
     SEES_LATER_NULLS,
     .each = each_sort,
     .bind = bind_sort_by},
    {0},
};
