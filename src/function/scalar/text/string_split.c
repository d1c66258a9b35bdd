/* Text cut into many pieces, or made of them. */
#include "base/buffer.h"
#include "base/bytes.h"
#include "base/query.h"
#include "base/status.h"
#include "function/call.h"
#include "function/function.h"
#include "function/scalar/text/characters.h"
#include "io/output.h"
#include "kernel/scalar/search.h"
#include "types/packed/items.h"
#include "types/packed/map_keys.h"
#include "types/type.h"
#include "types/value.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Takes the piece before the first `separator`, which is not empty. False if it was the last. */
static bool take_piece(Bytes *rest, Bytes separator, Bytes *piece) {
    const uint8_t *found = search_kernels()->find(*rest, separator);
    *piece = found != NULL ? bytes_before(*rest, (size_t)(found - rest->data)) : *rest;
    *rest = bytes_from(*rest, found != NULL ? piece->length + separator.length : rest->length);
    return found != NULL;
}

static Status each_split(Call *call, size_t row) {
    Bytes rest = call_text(call, 0, row);
    Bytes separator = call_text(call, 1, row);
    Run run = call_begin_array(call);
    for (bool has_more = rest.length > 0; has_more;) {
        Value piece = {0};
        if (separator.length > 0) {
            has_more = take_piece(&rest, separator, &piece.text);
        } else {
            piece.text = bytes_before(rest, characters_span(rest, 1));
            rest = bytes_from(rest, piece.text.length);
            has_more = rest.length > 0;
        }
        run_add(&run, piece);
    }
    return call_put_array(call, row, &run);
}

static Status each_count(Call *call, size_t row) {
    Bytes rest = call_text(call, 0, row);
    Bytes sought = call_text(call, 1, row);
    int64_t position = call_bigint_or(call, 2, row, 1);
    rest = bytes_from(rest, characters_span(rest, (uint64_t)position - 1));
    size_t count = 0;
    for (Bytes piece; sought.length > 0 && take_piece(&rest, sought, &piece);) {
        count++;
    }
    return call_give_integer(call, row, count);
}

static Status each_to_map(Call *call, size_t row) {
    static const _Alignas(16) char usual[2][1 + READ_PADDING] = {",", ":"};
    Bytes between_pairs = call_has(call, 1) ? call_text(call, 1, row) : bytes_of(usual[0]);
    Bytes within_pair = call_has(call, 2) ? call_text(call, 2, row) : bytes_of(usual[1]);
    if (between_pairs.length == 0 || within_pair.length == 0) {
        return fail(ER_WRONG_ARGUMENTS, "The separators of str_to_map() cannot be empty");
    }
    for (size_t field = 0; field < 2; field++) {
        Run run = run_begin(call_packer(call), LAYOUT_STRING);
        Bytes rest = call_text(call, 0, row);
        for (bool has_more = true; has_more;) {
            Value sides[2] = {0};
            has_more = take_piece(&rest, between_pairs, &sides[1].text);
            sides[1].is_null = !take_piece(&sides[1].text, within_pair, &sides[0].text);
            run_add(&run, sides[field]);
        }
        run_end(&run);
    }
    map_drop_repeated_keys(call_packer(call), call->function->result, 0);
    return call_put_packed(call, row);
}

static Status bind_to_map(Query *query, const GivenArgument *given, BoundFunction *function) {
    (void)given;
    function->result = type_map(query->arena, type_of(TYPE_STRING), type_of(TYPE_STRING));
    return OK;
}

static Status each_replace_empty(Call *call, size_t row) {
    Bytes rest = call_text(call, 0, row);
    Bytes old = call_text(call, 1, row);
    Output *out = call_output(call);
    for (bool has_more = true; has_more && out->buffer.size <= RESULT_TEXT_BYTES_MAX;) {
        Bytes piece = bytes_before(rest, characters_span(rest, 1));
        if (old.length == 0) {
            output_bytes(out, call_text(call, 2, row));
            output_bytes(out, piece);
            rest = bytes_from(rest, piece.length);
            has_more = piece.length > 0;
        } else {
            has_more = take_piece(&rest, old, &piece);
            output_bytes(out, piece);
            output_bytes(out, has_more ? call_text(call, 2, row) : (Bytes){0});
        }
    }
    return call_put_packed(call, row);
}

static Status each_make_set(Call *call, size_t row) {
    uint64_t bits = (uint64_t)call_bigint(call, 0, row);
    Bytes before = {0};
    for (size_t index = 1; call_has(call, index); index++, bits >>= 1) {
        Value value = call_value(call, index, row);
        if ((bits & 1) != 0 && !value.is_null) {
            output_bytes(call_output(call), before);
            output_bytes(call_output(call), value.text);
            before = bytes_of(",");
        }
    }
    return call_put_packed(call, row);
}

const FunctionDef string_split_functions[] = {
    {.name = "split_by_string",
     .aliases = {"split"},
     .help = "The pieces between separators, or the characters if that is empty.",
     .takes = {TAKES_TEXT, TAKES_TEXT},
     .result = TYPE_ARRAY,
     .each = each_split},
    {.name = "count_substrings",
     .help = "How often the second occurs, from a position on, without overlap.",
     .takes = {TAKES_TEXT, TAKES_TEXT, TAKES_BIGINT},
     .optional_count = 1,
     .result = TYPE_INT,
     .each = each_count},
    {.name = "str_to_map",
     .help = "The MAP that text like `a:1,b:2` spells, or with two other separators.",
     .takes = {TAKES_TEXT, TAKES_TEXT, TAKES_TEXT},
     .optional_count = 2,
     .result = TYPE_MAP,
     .each = each_to_map,
     .bind = bind_to_map},
    {.name = "replace_empty",
     .help = "As `replace`, but empty text occurs before and after every character.",
     .takes = {TAKES_TEXT, TAKES_TEXT, TAKES_TEXT},
     .each = each_replace_empty},
    {.name = "make_set",
     .help = "The texts whose bits are set, between commas. NULLs are skipped.",
     .takes = {TAKES_BIGINT, TAKES_TEXT},
     .is_variadic = true,
     .result = TYPE_STRING,
     SEES_LATER_NULLS,
     .each = each_make_set},
    {0},
};
