/* Functions that give a part of their argument, and so copy nothing. */
#include "base/bytes.h"
#include "base/query.h"
#include "base/status.h"
#include "function/call.h"
#include "function/function.h"
#include "function/scalar/text/characters.h"
#include "kernel/scalar/search.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

enum {
    TRIM_START = 1,
    TRIM_END = 2,
};

static Bytes first_characters(Bytes text, int64_t count) {
    return bytes_before(text, count > 0 ? characters_span(text, (uint64_t)count) : 0);
}

static Status eval_substring(Call *call) {
    EACH_ROW (row, call) {
        Bytes text = call_text(call, 0, row);
        int64_t position = call_bigint(call, 1, row);
        size_t start = 0;
        if (position > 0) {
            start = characters_span(text, (uint64_t)position - 1);
        } else if (!characters_from_end(text, -(uint64_t)position, &start)) {
            start = text.length;
        }
        int64_t count = call_bigint_or(call, 2, row, INT64_MAX);
        call_put_part(call, row, first_characters(bytes_from(text, start), count));
    }
    return OK;
}

static Status eval_left(Call *call) {
    EACH_ROW (row, call) {
        call_put_part(call, row,
                      first_characters(call_text(call, 0, row), call_bigint(call, 1, row)));
    }
    return OK;
}

static Status eval_right(Call *call) {
    EACH_ROW (row, call) {
        Bytes text = call_text(call, 0, row);
        int64_t count = call_bigint(call, 1, row);
        size_t start = 0;
        characters_from_end(text, (uint64_t)GREATER(count, 0), &start);
        call_put_part(call, row, bytes_from(text, start));
    }
    return OK;
}

static bool holds_at(Bytes text, size_t offset, Bytes piece) {
    return text.data[offset] == piece.data[0] &&
           memcmp(text.data + offset, piece.data, piece.length) == 0;
}

static Status eval_trim(Call *call) {
    int sides = call->function->option;
    EACH_ROW (row, call) {
        Bytes text = call_text(call, 0, row);
        Bytes piece = call_has(call, 1) ? call_text(call, 1, row) : bytes_of(" ");
        while (piece.length > 0 && text.length >= piece.length) {
            if ((sides & TRIM_START) != 0 && holds_at(text, 0, piece)) {
                text = bytes_from(text, piece.length);
            } else if ((sides & TRIM_END) != 0 &&
                       holds_at(text, text.length - piece.length, piece)) {
                text.length -= piece.length;
            } else {
                break;
            }
        }
        call_put_part(call, row, text);
    }
    return OK;
}

/* Takes the first field off `*rest`, or the last. False if no separator is left, and then the field
 * is all of it. `separator` is not empty. Gives up if the query is cancelled. */
static bool take_field(const Query *query, Bytes *rest, Bytes separator, bool is_from_end,
                       Bytes *field) {
    *field = *rest;
    if (!is_from_end) {
        const uint8_t *found = search_kernels()->find(*rest, separator);
        if (found != NULL) {
            field->length = (size_t)(found - rest->data);
            *rest = bytes_from(*rest, field->length + separator.length);
        }
        return found != NULL;
    }
    for (size_t end = rest->length; end >= separator.length && query->cancelled == OK; end--) {
        if (holds_at(*rest, end - separator.length, separator)) {
            *field = bytes_from(*rest, end);
            rest->length = end - separator.length;
            return true;
        }
    }
    return false;
}

/* Finds field number `index`, counted from the end if it is negative. If there are too few, gives
 * the farthest and returns false. */
static bool find_field(const Query *query, Bytes text, Bytes separator, int64_t index,
                       Bytes *field) {
    uint64_t wanted = index < 0 ? -(uint64_t)index : (uint64_t)index;
    uint64_t seen = 1;
    while (take_field(query, &text, separator, index < 0, field) && seen < wanted) {
        seen++;
    }
    return seen == wanted;
}

static Status eval_split_part(Call *call) {
    EACH_ROW (row, call) {
        Bytes text = call_text(call, 0, row);
        Bytes separator = call_text(call, 1, row);
        int64_t index = call_bigint(call, 2, row);
        Bytes field = bytes_before(text, 0);
        bool is_found = index != 0;
        if (is_found && separator.length > 0) {
            is_found = find_field(call->query, text, separator, index, &field) &&
                       field.length < text.length;
        }
        if (is_found) {
            call_put_part(call, row, field);
        } else {
            call_put_null(call, row);
        }
    }
    return query_check_cancelled(call->query);
}

static Status eval_substring_index(Call *call) {
    EACH_ROW (row, call) {
        Bytes text = call_text(call, 0, row);
        Bytes separator = call_text(call, 1, row);
        int64_t index = call_bigint(call, 2, row);
        Bytes field;
        if (index == 0 || separator.length == 0) {
            text.length = 0;
        } else if (find_field(call->query, text, separator, index, &field)) {
            size_t start = (size_t)(field.data - text.data);
            text = index < 0 ? bytes_from(text, start) : bytes_before(text, start + field.length);
        }
        call_put_part(call, row, text);
    }
    return query_check_cancelled(call->query);
}

#define TEXT_AND_COUNT .takes = {TAKES_TEXT, TAKES_BIGINT}
#define FIELDS .takes = {TAKES_TEXT, TAKES_TEXT, TAKES_BIGINT}
#define TRIMS(sides) \
    .takes = {TAKES_TEXT, TAKES_TEXT}, .optional_count = 1, .option = (sides), .eval = eval_trim

const FunctionDef substring_functions[] = {
    {.name = "substring",
     .aliases = {"substr", "mid"},
     .help = "So many characters from a position, which counts from the end if negative.",
     .takes = {TAKES_TEXT, TAKES_BIGINT, TAKES_BIGINT},
     .optional_count = 1,
     .eval = eval_substring},
    {.name = "left",
     .aliases = {"strleft"},
     .help = "The first so many characters.",
     TEXT_AND_COUNT,
     .eval = eval_left},
    {.name = "right",
     .aliases = {"strright"},
     .help = "The last so many characters.",
     TEXT_AND_COUNT,
     .eval = eval_right},
    {.name = "trim",
     .help = "Without spaces, or whole copies of the second, at both ends.",
     TRIMS(TRIM_START | TRIM_END)},
    {.name = "ltrim", .help = "The same, at the start.", TRIMS(TRIM_START)},
    {.name = "rtrim", .help = "The same, at the end.", TRIMS(TRIM_END)},
    {.name = "split_part",
     .help = "The nth piece between separators. NULL if there is none, or no separator.",
     FIELDS,
     .adds_nulls = true,
     .eval = eval_split_part},
    {.name = "substring_index",
     .help = "What lies before the nth separator, or after it if n is negative.",
     FIELDS,
     .eval = eval_substring_index},
    {0},
};
