/* json_search, which goes from values back to their paths. */
#include "base/buffer.h"
#include "base/bytes.h"
#include "base/query.h"
#include "base/status.h"
#include "function/call.h"
#include "function/function.h"
#include "function/scalar/text/like.h"
#include "function/workspace.h"
#include "io/output.h"
#include "types/packed/items.h"
#include "types/packed/json.h"
#include "types/text_output.h"
#include "types/type.h"
#include "types/value.h"

#include <ctype.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef struct Search {
    const LikePattern *pattern;
    bool wants_all;
    Output *path; /* Of the value in hand. */
    Run found;
    size_t found_count;
} Search;

static void write_leg(Output *path, JsonKind kind, const Items *items, size_t index) {
    if (kind == JSON_KIND_ARRAY) {
        char text[VALUE_TEXT_BYTES] = "[";
        char *end = format_digits(index, 1, text + 1);
        *end++ = ']';
        output_bytes(path, bytes_at(text, (size_t)(end - text)));
        return;
    }
    Bytes key = items_text(items, index - 1);
    bool is_plain = key.length > 0;
    for (size_t place = 0; place < key.length; place++) {
        is_plain &=
            isalnum(key.data[place]) || key.data[place] == '_' || key.data[place] > INT8_MAX;
    }
    output_u8(path, '.');
    (is_plain ? output_bytes : json_format_string)(path, key);
}

static void search_in(Search *search, Bytes json) {
    JsonKind kind = json_kind(json);
    if (kind == JSON_KIND_STRING && like_matches(search->pattern, json_payload(json))) {
        Value path = {.text = buffer_bytes(&search->path->buffer)};
        json_write_value(search->found.packer, type_of(TYPE_STRING), &path);
        run_add_written(&search->found);
        search->found_count++;
    }
    Items items = json_items(json);
    size_t step = kind == JSON_KIND_OBJECT ? 2 : 1;
    size_t path_bytes = search->path->buffer.size;
    for (size_t index = step - 1;
         index < items.count && (search->wants_all || search->found_count == 0); index += step) {
        write_leg(search->path, kind, &items, index);
        search_in(search, items_text(&items, index));
        search->path->buffer.size = path_bytes;
    }
}

static Status each_search(Call *call, size_t row) {
    Bytes mode = call_text(call, 1, row);
    Search search = {.wants_all = bytes_equal_text_nocase(mode, "all"),
                     .path = &call->state->workspace->spare.bytes};
    if (!search.wants_all && !bytes_equal_text_nocase(mode, "one")) {
        return fail(ER_WRONG_ARGUMENTS, "The second argument of json_search() is 'one' or 'all'");
    }
    TRY(like_compile(call, call_text(call, 2, row), &search.pattern));
    search.path->buffer.size = 0;
    output_u8(search.path, '$');
    search.found = json_begin(call_packer(call), JSON_KIND_ARRAY);
    search_in(&search, call_text(call, 0, row));
    run_end(&search.found);
    TRY(query_check_cancelled(call->query));
    TRY(search.path->status);
    TRY(packer_status(call_packer(call)));
    if (search.found_count > 1) {
        return call_put_packed(call, row);
    }
    Items paths = json_items(buffer_bytes(&call_output(call)->buffer));
    Value only = items_value(&paths, 0);
    return call_put_value(call, row, &only);
}

const FunctionDef json_search_functions[] = {
    {.name = "json_search",
     .help = "Of (json, 'one' or 'all', pattern): the path of a string that is LIKE the pattern, "
             "or an array of several.",
     .takes = {TAKES_JSON, TAKES_TEXT, TAKES_TEXT},
     .adds_nulls = true,
     .each = each_search},
    {0},
};
