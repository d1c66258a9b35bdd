/* Functions that measure strings and look for things in them. Positions count characters from 1. */
#include "base/bytes.h"
#include "base/int128.h"
#include "base/query.h"
#include "base/status.h"
#include "function/call.h"
#include "function/function.h"
#include "function/scalar/text/characters.h"
#include "kernel/scalar/search.h"
#include "types/string_view.h"
#include "types/type.h"
#include "types/value.h"
#include "vector/vector.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

static Status eval_length(Call *call) {
    const StringView *strings = call->arguments[0].values;
    int32_t *lengths = call->out;
    for (size_t row = 0; row < call->row_count; row++) {
        lengths[row] = (int32_t)strings[row].length;
    }
    return OK;
}

static Status eval_bit_length(Call *call) {
    EACH_ROW (row, call) {
        call_put_integer(call, row, (Int128)call_text(call, 0, row).length * 8);
    }
    return OK;
}

static Status eval_char_length(Call *call) {
    const SearchKernels *kernels = search_kernels();
    EACH_ROW (row, call) {
        call_put_integer(call, row, kernels->count_characters(call_text(call, 0, row)));
    }
    return OK;
}

static Status eval_ascii(Call *call) {
    EACH_ROW (row, call) {
        call_put_integer(call, row, CALL_ARGUMENT(StringView, call, 0, row).prefix[0]);
    }
    return OK;
}

static Status eval_emptiness(Call *call) {
    EACH_ROW (row, call) {
        bool is_empty =
            vector_is_null(&call->arguments[0], row) || call_text(call, 0, row).length == 0;
        call_put_integer(call, row, is_empty == call->function->option);
    }
    return OK;
}

/* The option says which argument is searched. */
static Status eval_locate(Call *call) {
    const SearchKernels *kernels = search_kernels();
    size_t searched = (size_t)call->function->option;
    EACH_ROW (row, call) {
        Bytes text = call_text(call, searched, row);
        int64_t from = call_bigint_or(call, 2, row, 1);
        const uint8_t *found = NULL;
        if (from == 1 || (from > 1 && (uint64_t)from - 1 <= kernels->count_characters(text))) {
            Bytes rest = bytes_from(text, characters_span(text, (uint64_t)from - 1));
            found = kernels->find(rest, call_text(call, 1 - searched, row));
        }
        size_t position = 0;
        if (found != NULL) {
            position =
                kernels->count_characters(bytes_before(text, (size_t)(found - text.data))) + 1;
        }
        call_put_integer(call, row, position);
    }
    return OK;
}

static Status eval_has_end(Call *call) {
    bool is_suffix = call->function->option == '>';
    EACH_ROW (row, call) {
        Bytes text = call_text(call, 0, row);
        Bytes end = call_text(call, 1, row);
        bool holds = text.length >= end.length &&
                     memcmp(text.data + (is_suffix ? text.length - end.length : 0), end.data,
                            end.length) == 0;
        call_put_integer(call, row, holds);
    }
    return OK;
}

static Status eval_strcmp(Call *call) {
    EACH_ROW (row, call) {
        int order = bytes_compare(call_text(call, 0, row), call_text(call, 1, row));
        call_put_integer(call, row, (order > 0) - (order < 0));
    }
    return OK;
}

static int32_t position_in_set(Bytes wanted, Bytes set) {
    size_t start = 0;
    for (int32_t position = 1; start <= set.length && set.length > 0; position++) {
        const uint8_t *comma = memchr(set.data + start, ',', set.length - start);
        size_t end = comma != NULL ? (size_t)(comma - set.data) : set.length;
        if (bytes_equal(wanted, bytes_at(set.data + start, end - start))) {
            return position;
        }
        start = end + 1;
    }
    return 0;
}

static Status eval_find_in_set(Call *call) {
    EACH_ROW (row, call) {
        call_put_integer(call, row,
                         position_in_set(call_text(call, 0, row), call_text(call, 1, row)));
    }
    return OK;
}

static size_t position_among_arguments(const Call *call, size_t row) {
    Value wanted = vector_value(&call->arguments[0], row);
    for (size_t index = 1; !wanted.is_null && call_has(call, index); index++) {
        Value next = vector_value(&call->arguments[index], row);
        if (!next.is_null && value_compare(call->arguments[0].layout, &wanted, &next) == 0) {
            return index;
        }
    }
    return 0;
}

static Status eval_field(Call *call) {
    EACH_ROW (row, call) {
        call_put_integer(call, row, position_among_arguments(call, row));
    }
    return OK;
}

static Status bind_field(Query *query, const GivenArgument *given, BoundFunction *function) {
    Type common;
    return function_unify_arguments(query, given, function, &common);
}

#define ONE_TEXT .takes = {TAKES_TEXT}
#define TWO_TEXTS .takes = {TAKES_TEXT, TAKES_TEXT}
#define COUNTS .result = TYPE_INT, .highest = INT32_MAX
#define TESTS_EMPTINESS \
    ONE_TEXT, .result = TYPE_BOOLEAN, .sees_nulls = true, .is_cheap = true, .eval = eval_emptiness

const FunctionDef string_search_functions[] = {
    {.name = "length",
     .aliases = {"octet_length"},
     .help = "How many bytes it has.",
     ONE_TEXT,
     COUNTS,
     .is_cheap = true,
     .eval = eval_length},
    {.name = "bit_length",
     .help = "How many bits it has.",
     ONE_TEXT,
     .result = TYPE_BIGINT,
     .eval = eval_bit_length},
    {.name = "char_length",
     .aliases = {"character_length"},
     .help = "How many characters it has.",
     ONE_TEXT,
     COUNTS,
     .eval = eval_char_length},
    {.name = "ascii",
     .help = "The first byte.",
     ONE_TEXT,
     .result = TYPE_INT,
     .highest = 255,
     .eval = eval_ascii},
    {.name = "null_or_empty",
     .help = "Whether it is NULL or empty.",
     TESTS_EMPTINESS,
     .option = true},
    {.name = "not_null_or_empty",
     .help = "Whether it is neither NULL nor empty.",
     TESTS_EMPTINESS,
     .option = false},
    {.name = "locate",
     .help = "Where the first starts in the second, from a position on. 0 if nowhere.",
     .takes = {TAKES_TEXT, TAKES_TEXT, TAKES_BIGINT},
     .optional_count = 1,
     COUNTS,
     .option = 1,
     .eval = eval_locate},
    {.name = "instr",
     .help = "Where the second starts in the first. 0 if nowhere.",
     TWO_TEXTS,
     COUNTS,
     .option = 0,
     .eval = eval_locate},
    {.name = "starts_with",
     .help = "Whether the first starts with the second.",
     TWO_TEXTS,
     .result = TYPE_BOOLEAN,
     .option = '<',
     .eval = eval_has_end},
    {.name = "ends_with",
     .help = "Whether the first ends with the second.",
     TWO_TEXTS,
     .result = TYPE_BOOLEAN,
     .option = '>',
     .eval = eval_has_end},
    {.name = "strcmp",
     .help = "-1, 0 or 1, by bytes.",
     TWO_TEXTS,
     .result = TYPE_TINYINT,
     .eval = eval_strcmp},
    {.name = "find_in_set",
     .help = "The place of the first in a list with commas. 0 if it has none.",
     TWO_TEXTS,
     COUNTS,
     .eval = eval_find_in_set},
    {.name = "field",
     .help = "The place of the first among the others. 0 if it has none.",
     .takes = {TAKES_ANY, TAKES_ANY},
     .is_variadic = true,
     COUNTS,
     .sees_nulls = true,
     .eval = eval_field,
     .bind = bind_field},
    {0},
};
