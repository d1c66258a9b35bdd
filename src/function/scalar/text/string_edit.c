/* Text changed character by character. */
#include "base/buffer.h"
#include "base/bytes.h"
#include "base/query.h"
#include "base/status.h"
#include "function/call.h"
#include "function/function.h"
#include "function/scalar/text/characters.h"
#include "function/workspace.h"
#include "io/output.h"
#include "types/type.h"
#include "types/value.h"

#include <ctype.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

static Bytes take_character(Bytes *text) {
    Bytes character = bytes_before(*text, characters_span(*text, 1));
    *text = bytes_from(*text, character.length);
    return character;
}

/* Counts from 0. SIZE_MAX if `text` lacks it. */
static size_t find_character(Bytes text, Bytes character) {
    for (size_t place = 0; text.length > 0; place++) {
        if (bytes_equal(take_character(&text), character)) {
            return place;
        }
    }
    return SIZE_MAX;
}

static Status each_translate(Call *call, size_t row) {
    for (Bytes rest = call_text(call, 0, row); rest.length > 0;) {
        TRY(query_check_cancelled(call->query));
        Bytes character = take_character(&rest);
        size_t place = find_character(call_text(call, 1, row), character);
        if (place != SIZE_MAX) {
            Bytes targets = call_text(call, 2, row);
            targets = bytes_from(targets, characters_span(targets, place));
            character = take_character(&targets);
        }
        output_bytes(call_output(call), character);
    }
    return call_put_packed(call, row);
}

/* `skipped` characters stay, and the next `count` give way to `inserted`. */
MUST_CHECK static Status put_spliced(Call *call, size_t row, uint64_t skipped, uint64_t count,
                                     Bytes inserted) {
    Bytes text = call_text(call, 0, row);
    Bytes rest = bytes_from(text, characters_span(text, skipped));
    output_bytes(call_output(call), bytes_before(text, text.length - rest.length));
    output_bytes(call_output(call), inserted);
    output_bytes(call_output(call), bytes_from(rest, characters_span(rest, count)));
    return call_put_packed(call, row);
}

static Status each_overlay(Call *call, size_t row) {
    uint64_t skipped = (uint64_t)call_bigint(call, 1, row) - 1;
    if (skipped >= character_count(call_text(call, 0, row))) {
        return call_put_item(call, row, call_value(call, 0, row));
    }
    return put_spliced(call, row, skipped, (uint64_t)call_bigint(call, 2, row),
                       call_text(call, 3, row));
}

static Status each_sub_replace(Call *call, size_t row) {
    Bytes inserted = call_text(call, 1, row);
    uint64_t skipped = (uint64_t)call_bigint(call, 2, row);
    int64_t count = call_bigint_or(call, 3, row, (int64_t)character_count(inserted));
    if (count < 0 || skipped >= character_count(call_text(call, 0, row))) {
        return call_give_null(call, row);
    }
    return put_spliced(call, row, skipped, (uint64_t)count, inserted);
}

static Status each_trim_set(Call *call, size_t row) {
    static const _Alignas(16) char space[1 + READ_PADDING] = " ";
    Bytes set = call_has(call, 1) ? call_text(call, 1, row) : bytes_of(space);
    Bytes text = call_text(call, 0, row);
    for (Bytes rest = text; call->function->option != '>' && rest.length > 0 &&
                            find_character(set, take_character(&rest)) != SIZE_MAX;) {
        TRY(query_check_cancelled(call->query));
        text = rest;
    }
    for (size_t last = 0; call->function->option != '<' && characters_from_end(text, 1, &last) &&
                          find_character(set, bytes_from(text, last)) != SIZE_MAX;) {
        TRY(query_check_cancelled(call->query));
        text.length = last;
    }
    call_put_part(call, row, text);
    return OK;
}

/* `masks` stand for upper-case letters, lower-case letters and digits. */
MUST_CHECK static Status put_masked(Call *call, size_t row, size_t start, size_t end,
                                    const uint8_t masks[3]) {
    Bytes text = call_text(call, 0, row);
    uint8_t *out = NULL;
    TRY(call_reserve(call, text.length, &out));
    for (size_t index = 0; index < text.length; index++) {
        uint8_t byte = text.data[index];
        bool is_masked = index >= start && index < end && isalnum(byte);
        *out++ = is_masked ? masks[(islower(byte) != 0) + (2 * (isdigit(byte) != 0))] : byte;
    }
    call_put_written(call, row, out);
    return OK;
}

static Status each_mask(Call *call, size_t row) {
    uint8_t masks[] = {'X', 'x', 'n'};
    for (size_t index = 1; call_has(call, index); index++) {
        Bytes mask = call_text(call, index, row);
        masks[index - 1] = mask.length > 0 ? mask.data[0] : masks[index - 1];
    }
    return put_masked(call, row, 0, SIZE_MAX, masks);
}

static Status each_mask_part(Call *call, size_t row) {
    static const uint8_t masks[] = {'X', 'x', 'n'};
    Bytes text = call_text(call, 0, row);
    int64_t count = call_bigint_or(call, 1, row, INT64_MAX);
    if (count < 0) {
        return fail(ER_WRONG_ARGUMENTS, "The count of %s() cannot be negative",
                    call->function->def->name);
    }
    if (call->function->option == '<') {
        return put_masked(call, row, 0, characters_span(text, (uint64_t)count), masks);
    }
    size_t start = 0;
    characters_from_end(text, (uint64_t)count, &start);
    return put_masked(call, row, start, SIZE_MAX, masks);
}

static Status each_mask_digits(Call *call, size_t row) {
    Bytes text = call_text(call, 0, row);
    size_t tail = 0;
    characters_from_end(text, 4, &tail);
    output_bytes(call_output(call), bytes_before(text, characters_span(text, 3)));
    output_bytes(call_output(call), bytes_of("****"));
    output_bytes(call_output(call), bytes_from(text, tail));
    return call_put_packed(call, row);
}

static Status each_end_with(Call *call, size_t row) {
    Bytes text = call_text(call, 0, row);
    Bytes ending = call_text(call, 1, row);
    if (character_count(ending) != 1) {
        return call_give_null(call, row);
    }
    output_bytes(call_output(call), text);
    if (text.length < ending.length ||
        !bytes_equal(bytes_from(text, text.length - ending.length), ending)) {
        output_bytes(call_output(call), ending);
    }
    return call_put_packed(call, row);
}

static Status each_quote(Call *call, size_t row) {
    Bytes text = call_text(call, 0, row);
    output_u8(call_output(call), '\'');
    for (size_t index = 0; index < text.length; index++) {
        if (text.data[index] == '\'' || text.data[index] == '\\') {
            output_u8(call_output(call), '\\');
        }
        output_u8(call_output(call), text.data[index]);
    }
    output_u8(call_output(call), '\'');
    return call_put_packed(call, row);
}

static Status each_char(Call *call, size_t row) {
    for (size_t index = 0; call_has(call, index); index++) {
        Value value = call_value(call, index, row);
        uint32_t bytes = (uint32_t)value.integer;
        for (int shift = 24; shift >= 0 && !value.is_null; shift -= 8) {
            if (bytes >> shift != 0 || shift == 0) {
                output_u8(call_output(call), (uint8_t)(bytes >> shift));
            }
        }
    }
    return call_put_packed(call, row);
}

static Status each_ord(Call *call, size_t row) {
    Bytes text = call_text(call, 0, row);
    Bytes character = take_character(&text);
    uint32_t number = 0;
    for (size_t index = 0; index < character.length; index++) {
        number = (number << 8) | character.data[index];
    }
    return call_give_integer(call, row, number);
}

static Status each_soundex(Call *call, size_t row) {
    /* A vowel parts two equal codes; H and W do not. */
    static const char codes[] = "0123012-02245501262301-202";
    Bytes text = call_text(call, 0, row);
    char sound[] = "0000";
    size_t length = 0;
    char last = 0;
    for (size_t index = 0; index < text.length && length < strlen(sound); index++) {
        if (!isalpha(text.data[index])) {
            continue;
        }
        char code = codes[toupper(text.data[index]) - 'A'];
        if (length == 0 || (code > '0' && code != last)) {
            sound[length] = (char)(length == 0 ? toupper(text.data[index]) : code);
            length++;
        }
        last = (char)(code != '-' ? code : last);
    }
    return call_put_copy(call, row, bytes_of(length > 0 ? sound : ""));
}

static Status each_levenshtein(Call *call, size_t row) {
    Bytes across = call_text(call, 1, row);
    Buffer *scratch = &call->state->workspace->scratch;
    TRY(buffer_resize(scratch, (across.length + 1) * sizeof(uint32_t)));
    uint32_t *costs = (uint32_t *)scratch->data;
    size_t width = 0;
    costs[0] = 0;
    for (Bytes rest = across; rest.length > 0; take_character(&rest)) {
        width++;
        costs[width] = (uint32_t)width;
    }
    for (Bytes down = call_text(call, 0, row); down.length > 0;) {
        TRY(query_check_cancelled(call->query));
        Bytes character = take_character(&down);
        Bytes rest = across;
        uint32_t diagonal = costs[0]++;
        for (size_t place = 1; place <= width; place++) {
            uint32_t swapped = diagonal + !bytes_equal(character, take_character(&rest));
            diagonal = costs[place];
            costs[place] = LESSER(swapped, LESSER(diagonal, costs[place - 1]) + 1);
        }
    }
    return call_give_integer(call, row, costs[width]);
}

#define TRIMS                                                     \
    .takes = {TAKES_TEXT, TAKES_TEXT}, .optional_count = 1, .each \
    = each_trim_set
#define MASKS                                                       \
    .takes = {TAKES_TEXT, TAKES_BIGINT}, .optional_count = 1, .each \
    = each_mask_part

const FunctionDef string_edit_functions[] = {
    {.name = "translate",
     .help = "With each character of the second swapped for the one at its place in the third, or "
             "dropped.",
     .takes = {TAKES_TEXT, TAKES_TEXT, TAKES_TEXT},
     .each = each_translate},
    {.name = "overlay",
     .aliases = {"insert"},
     .help = "With so many characters from a position replaced by other text.",
     .takes = {TAKES_TEXT, TAKES_BIGINT, TAKES_BIGINT, TAKES_TEXT},
     .each = each_overlay},
    {.name = "sub_replace",
     .help = "Of (text, new, start from 0, length): with that part replaced.",
     .takes = {TAKES_TEXT, TAKES_TEXT, TAKES_BIGINT, TAKES_BIGINT},
     .optional_count = 1,
     .adds_nulls = true,
     .each = each_sub_replace},
    {.name = "trim_in", .help = "Without any of the second's characters at both ends.", TRIMS},
    {.name = "ltrim_in", .help = "The same, at the start.", TRIMS, .option = '<'},
    {.name = "rtrim_in", .help = "The same, at the end.", TRIMS, .option = '>'},
    {.name = "mask",
     .help = "With X, x and n, or three other characters, for upper case, lower case and digits.",
     .takes = {TAKES_TEXT, TAKES_TEXT, TAKES_TEXT, TAKES_TEXT},
     .optional_count = 3,
     .each = each_mask},
    {.name = "mask_first_n", .help = "With the first n characters masked.", MASKS, .option = '<'},
    {.name = "mask_last_n", .help = "With the last n characters masked.", MASKS, .option = '>'},
    {.name = "digital_masking",
     .help = "The first three characters, four stars, and the last four.",
     .takes = {TAKES_TEXT},
     .each = each_mask_digits},
    {.name = "append_trailing_char_if_absent",
     .help = "Ending in the given character.",
     .takes = {TAKES_TEXT, TAKES_TEXT},
     .adds_nulls = true,
     .each = each_end_with},
    {.name = "quote", .help = "As an SQL literal.", .takes = {TAKES_TEXT}, .each = each_quote},
    {.name = "char",
     .help = "The bytes of each number. NULLs are skipped.",
     .takes = {TAKES_BIGINT},
     .is_variadic = true,
     .result = TYPE_STRING,
     .sees_nulls = true,
     .each = each_char},
    {.name = "ord",
     .help = "The bytes of the first character, as one number.",
     .takes = {TAKES_TEXT},
     .result = TYPE_BIGINT,
     .each = each_ord},
    {.name = "soundex",
     .help = "The American Soundex code.",
     .takes = {TAKES_TEXT},
     .each = each_soundex},
    {.name = "levenshtein",
     .help = "The fewest characters to add, drop or change to get from one to the other.",
     .takes = {TAKES_TEXT, TAKES_TEXT},
     .result = TYPE_INT,
     .each = each_levenshtein},
    {0},
};
