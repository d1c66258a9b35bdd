/* Functions that build new strings. */
#include "base/bytes.h"
#include "base/int128.h"
#include "base/query.h"
#include "base/status.h"
#include "function/call.h"
#include "function/function.h"
#include "function/scalar/text/characters.h"
#include "kernel/scalar/search.h"
#include "types/packed/items.h"
#include "types/type.h"
#include "vector/vector.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>
#include <utf8proc.h>

typedef enum LetterCase {
    CASE_LOWER,
    CASE_UPPER,
    CASE_INITIALS,
} LetterCase;

/* Sixteen bytes at a time: both sides are padded, and most pieces are short. */
static uint8_t *append(uint8_t *out, Bytes piece) {
    if (piece.length > 32) {
        return mempcpy(out, piece.data, piece.length);
    }
    memmove(out, piece.data, 16);
    if (piece.length > 16) {
        memmove(out + 16, piece.data + 16, 16);
    }
    return out + piece.length;
}

/* Changes eight letters at once. Returns false if the text is not all ASCII. */
static bool change_ascii_case(Bytes text, LetterCase wanted, uint8_t *out) {
    const uint64_t ones = ASCII_TOP_BITS >> 7;
    uint64_t first = wanted == CASE_LOWER ? 'A' : 'a';
    uint64_t seen = 0;
    for (size_t offset = 0; offset < text.length; offset += 8) {
        size_t excess_bits = 8 * (8 - LESSER(text.length - offset, 8));
        uint64_t word = load_u64(text.data + offset) & (UINT64_MAX >> excess_bits);
        uint64_t letters =
            (word + ((0x80 - first) * ones)) & ~(word + ((0x80 - first - 26) * ones));
        seen |= word;
        word ^= (letters & ASCII_TOP_BITS) >> 2;
        memcpy(out + offset, &word, sizeof word);
    }
    return (seen & ASCII_TOP_BITS) == 0;
}

static uint8_t *change_any_case(Bytes text, LetterCase wanted, uint8_t *out) {
    bool is_in_word = false;
    while (text.length > 0) {
        int32_t code = 0;
        utf8proc_ssize_t length = utf8proc_iterate(text.data, (utf8proc_ssize_t)text.length, &code);
        if (length < 0) {
            length = 1;
            *out++ = text.data[0];
        } else {
            bool is_upper = wanted == CASE_UPPER || (wanted == CASE_INITIALS && !is_in_word);
            out += utf8proc_encode_char(is_upper ? utf8proc_toupper(code) : utf8proc_tolower(code),
                                        out);
            if (wanted == CASE_INITIALS) {
                utf8proc_category_t category = utf8proc_category(code);
                is_in_word = category >= UTF8PROC_CATEGORY_LU && category <= UTF8PROC_CATEGORY_NO;
            }
        }
        text = bytes_from(text, (size_t)length);
    }
    return out;
}

static Status eval_case(Call *call) {
    LetterCase wanted = (LetterCase)call->function->option;
    EACH_ROW (row, call) {
        Bytes text = call_text(call, 0, row);
        uint8_t *room = NULL;
        /* At worst a letter of two bytes turns into one of three. */
        TRY(call_reserve(call, text.length + (text.length / 2), &room));
        bool is_done = wanted != CASE_INITIALS && change_ascii_case(text, wanted, room);
        call_put_written(call, row,
                         is_done ? room + text.length : change_any_case(text, wanted, room));
    }
    return OK;
}

static size_t total_length(const Call *call, size_t row) {
    size_t length = 0;
    for (size_t index = 0; call_has(call, index); index++) {
        length += call_text(call, index, row).length;
    }
    return length;
}

static Status eval_concat(Call *call) {
    EACH_ROW (row, call) {
        uint8_t *out = NULL;
        TRY(call_reserve(call, total_length(call, row), &out));
        for (size_t index = 0; call_has(call, index); index++) {
            out = append(out, call_text(call, index, row));
        }
        call_put_written(call, row, out);
    }
    return OK;
}

static Status eval_concat_ws(Call *call) {
    EACH_ROW (row, call) {
        if (vector_is_null(&call->arguments[0], row)) {
            call_put_null(call, row);
            continue;
        }
        Bytes separator = call_text(call, 0, row);
        size_t separators_bytes = separator.length * call->function->argument_count;
        uint8_t *out = NULL;
        TRY(call_reserve(call, total_length(call, row) + separators_bytes, &out));
        Bytes before = bytes_before(separator, 0);
        for (size_t index = 1; call_has(call, index); index++) {
            if (!vector_is_null(&call->arguments[index], row)) {
                out = append(append(out, before), call_text(call, index, row));
                before = separator;
            }
        }
        call_put_written(call, row, out);
    }
    return OK;
}

/* concat_ws() of an ARRAY. */
static Status eval_concat_elements(Call *call) {
    EACH_ROW (row, call) {
        if (vector_is_null(&call->arguments[0], row)) {
            call_put_null(call, row);
            continue;
        }
        Items items = call_items(call, 1, row);
        items.count = vector_is_null(&call->arguments[1], row) ? 0 : items.count;
        Bytes separator = call_text(call, 0, row);
        uint8_t *out = NULL;
        TRY(call_reserve(call, items.strings.length + ((UInt128)separator.length * items.count),
                         &out));
        Bytes before = bytes_before(separator, 0);
        for (size_t index = 0; index < items.count; index++) {
            if (!items_is_null(&items, index)) {
                out = append(append(out, before), items_text(&items, index));
                before = separator;
            }
        }
        call_put_written(call, row, out);
    }
    return OK;
}

static Status bind_concat_ws(Query *query, const GivenArgument *given, BoundFunction *function) {
    if (function->argument_count == 2 && given[1].type.id == TYPE_ARRAY) {
        function->arguments[1] = type_array(query->arena, type_of(TYPE_STRING));
        function->eval = eval_concat_elements;
    }
    return OK;
}

/* Writes `length` bytes of `piece` repeated, doubling what is there. */
static uint8_t *fill(uint8_t *out, Bytes piece, size_t length) {
    size_t filled = LESSER(piece.length, length);
    memcpy(out, piece.data, filled);
    for (; filled < length; filled *= 2) {
        memcpy(out + filled, out, LESSER(filled, length - filled));
    }
    return out + length;
}

/* Also space(), which has only the count. */
static Status eval_repeat(Call *call) {
    size_t last = call->function->argument_count - 1;
    EACH_ROW (row, call) {
        Bytes piece = last > 0 ? call_text(call, 0, row) : bytes_of(" ");
        int64_t count = call_bigint(call, last, row);
        UInt128 length = (UInt128)piece.length * (uint64_t)GREATER(count, 0);
        uint8_t *room = NULL;
        TRY(call_reserve(call, length, &room));
        call_put_written(call, row, fill(room, piece, (size_t)length));
    }
    return OK;
}

static Status put_padded(Call *call, size_t row, Bytes text, Bytes padding, uint64_t missing) {
    size_t per_copy = GREATER(character_count(padding), 1);
    UInt128 length = ((UInt128)(missing / per_copy) * padding.length) +
                     characters_span(padding, missing % per_copy);
    uint8_t *out = NULL;
    TRY(call_reserve(call, length + text.length, &out));
    if (call->function->option == '<') {
        out = append(fill(out, padding, (size_t)length), text);
    } else {
        out = fill(append(out, text), padding, (size_t)length);
    }
    call_put_written(call, row, out);
    return OK;
}

static Status eval_pad(Call *call) {
    EACH_ROW (row, call) {
        Bytes text = call_text(call, 0, row);
        int64_t wanted = call_bigint(call, 1, row);
        Bytes padding = call_text(call, 2, row);
        int64_t present = (int64_t)character_count(text);
        if (wanted < 0) {
            call_put_null(call, row);
        } else if (wanted <= present) {
            call_put_part(call, row, bytes_before(text, characters_span(text, (uint64_t)wanted)));
        } else if (padding.length == 0) {
            call_put_part(call, row, padding);
        } else {
            TRY(put_padded(call, row, text, padding, (uint64_t)(wanted - present)));
        }
    }
    return OK;
}

static Status eval_reverse(Call *call) {
    EACH_ROW (row, call) {
        Bytes text = call_text(call, 0, row);
        uint8_t *out = NULL;
        TRY(call_reserve(call, text.length, &out));
        while (text.length > 0) {
            size_t start = 0;
            characters_from_end(text, 1, &start);
            out = append(out, bytes_from(text, start));
            text.length = start;
        }
        call_put_written(call, row, out);
    }
    return OK;
}

static size_t count_occurrences(Bytes text, Bytes piece) {
    size_t count = 0;
    for (const uint8_t *found; (found = search_kernels()->find(text, piece)) != NULL; count++) {
        text = bytes_from(text, (size_t)(found - text.data) + piece.length);
    }
    return count;
}

static Status eval_replace(Call *call) {
    const SearchKernels *kernels = search_kernels();
    EACH_ROW (row, call) {
        Bytes text = call_text(call, 0, row);
        Bytes old = call_text(call, 1, row);
        Bytes new = call_text(call, 2, row);
        const uint8_t *found = old.length > 0 ? kernels->find(text, old) : NULL;
        if (found == NULL) {
            call_put_part(call, row, text);
            continue;
        }
        size_t growth =
            new.length > old.length ? (new.length - old.length) * count_occurrences(text, old) : 0;
        uint8_t *out = NULL;
        TRY(call_reserve(call, text.length + growth, &out));
        for (; found != NULL; found = kernels->find(text, old)) {
            size_t offset = (size_t)(found - text.data);
            out = append(append(out, bytes_before(text, offset)), new);
            text = bytes_from(text, offset + old.length);
        }
        call_put_written(call, row, append(out, text));
    }
    return OK;
}

static Status eval_elt(Call *call) {
    EACH_ROW (row, call) {
        int64_t index = vector_is_null(&call->arguments[0], row) ? 0 : call_bigint(call, 0, row);
        if (index < 1 || !call_has(call, (size_t)index) ||
            vector_is_null(&call->arguments[index], row)) {
            call_put_null(call, row);
        } else {
            call_put_part(call, row, call_text(call, (size_t)index, row));
        }
    }
    return OK;
}

#define CHANGES_CASE(wanted) .takes = {TAKES_TEXT}, .option = (wanted), .eval = eval_case
#define PADS(side)                                                                         \
    .takes = {TAKES_TEXT, TAKES_BIGINT, TAKES_TEXT}, .option = (side), .adds_nulls = true, \
    .eval = eval_pad
#define SKIPS_NULLS .is_variadic = true, .sees_nulls = true, .adds_nulls = true

const FunctionDef string_functions[] = {
    {.name = "lower", .aliases = {"lcase"}, .help = "In lower case.", CHANGES_CASE(CASE_LOWER)},
    {.name = "upper", .aliases = {"ucase"}, .help = "In upper case.", CHANGES_CASE(CASE_UPPER)},
    {.name = "initcap",
     .help = "With each word's first letter in upper case, and the others in lower.",
     CHANGES_CASE(CASE_INITIALS)},
    {.name = "concat",
     .help = "Joined.",
     .takes = {TAKES_TEXT},
     .is_variadic = true,
     .eval = eval_concat},
    {.name = "concat_ws",
     .help = "The others, or the elements of an array, joined by the first. NULLs are skipped.",
     .takes = {TAKES_TEXT, TAKES_TEXT},
     SKIPS_NULLS,
     .eval = eval_concat_ws,
     .bind = bind_concat_ws},
    {.name = "repeat",
     .help = "So many times over.",
     .takes = {TAKES_TEXT, TAKES_BIGINT},
     .eval = eval_repeat},
    {.name = "space",
     .help = "So many spaces.",
     .takes = {TAKES_BIGINT},
     .result = TYPE_STRING,
     .eval = eval_repeat},
    {.name = "lpad", .help = "Padded on the left, or cut, to so many characters.", PADS('<')},
    {.name = "rpad", .help = "Padded on the right, or cut, to so many characters.", PADS('>')},
    {.name = "reverse",
     .help = "The characters in the opposite order.",
     .takes = {TAKES_TEXT},
     .eval = eval_reverse},
    {.name = "replace",
     .help = "With each occurrence of the second replaced by the third.",
     .takes = {TAKES_TEXT, TAKES_TEXT, TAKES_TEXT},
     .eval = eval_replace},
    {.name = "elt",
     .help = "The nth of the texts, or NULL.",
     .takes = {TAKES_BIGINT, TAKES_TEXT},
     SKIPS_NULLS,
     .result = TYPE_STRING,
     .eval = eval_elt},
    {0},
};
