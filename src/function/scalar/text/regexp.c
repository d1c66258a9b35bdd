/* Regular expressions, compiled to machine code by PCRE2 and set up to act as RE2's do: a dot takes
 * a newline, and $ is only the very end.
 *
 * PCRE2 backtracks, and its own limit on steps starts afresh at each byte of the text. So a short
 * text gets few steps for each byte. A long text, or one that runs out of them, goes to a slower
 * build of the pattern that reports every step, and so can be counted as a whole and cancelled. */
#include "base/buffer.h"
#include "base/bytes.h"
#include "base/query.h"
#include "base/status.h"
#include "function/call.h"
#include "function/function.h"
#include "function/scalar/text/characters.h"
#include "types/type.h"
#include "types/value.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#define PCRE2_CODE_UNIT_WIDTH 8
#include "io/output.h"
#include "types/packed/items.h"

#include <pcre2.h>

enum {
    JIT_STACK_FIRST_BYTES = 32 << 10,
    JIT_STACK_BYTES_MAX = 8 << 20,
    HEAP_KILOBYTES_MAX =
        32 << 10, /* In the place of that stack, for a pattern that is interpreted. */
    UNWATCHED_BYTES_MAX = 16 << 10,
    UNWATCHED_STEPS_MAX = 20000000,
    LARGE_PATTERN_STEPS_MAX = 1000000, /* At each byte, for one that cannot be watched. */
    /* Work is counted in bytes passed over. */
    WORK_OF_STEP = 16,
    WORK_MAX = 1 << 30,
    WORK_PER_BYTE_MAX = 256, /* On top of that. */
};

typedef struct Program {
    pcre2_code *code;
    bool is_native;
} Program;

typedef struct Matcher {
    Buffer source;
    Program for_unicode;
    /* Optional. The same pattern over single bytes, which runs faster on text that has no others.
     */
    Program for_ascii;
    Program watched; /* Built when it is first needed. */
    bool is_too_large_to_watch;
    pcre2_match_data *match;
    pcre2_match_context *context;
    pcre2_jit_stack *stack;
    Buffer result;

    /* The row in hand. */
    const Query *query;
    bool is_watching;
    int64_t work_left;
    size_t position; /* At the latest step that was reported. */
    const Program *program;
    Bytes subject;
    const size_t *offsets; /* Where each group of the latest match starts and ends. */
    size_t group_count;    /* Zero if there was no match. */
} Matcher;

static void forget_pattern(Matcher *matcher) {
    pcre2_code_free(matcher->for_unicode.code);
    pcre2_code_free(matcher->for_ascii.code);
    pcre2_code_free(matcher->watched.code);
    pcre2_match_data_free(matcher->match);
    matcher->for_unicode = matcher->for_ascii = matcher->watched = (Program){0};
    matcher->is_too_large_to_watch = false;
    matcher->match = NULL;
}

static void release_matcher(void *object) {
    Matcher *matcher = object;
    forget_pattern(matcher);
    pcre2_match_context_free(matcher->context);
    pcre2_jit_stack_free(matcher->stack);
    buffer_free(&matcher->source);
    buffer_free(&matcher->result);
}

static Status regexp_failure(Bytes pattern, int code) {
    PCRE2_UCHAR reason[120];
    pcre2_get_error_message(code, reason, sizeof reason);
    pattern.length = LESSER(pattern.length, 200);
    return fail(ER_REGEXP, "Cannot use the regular expression '%.*s': %s", BYTES_FORMAT(pattern),
                code == PCRE2_ERROR_MATCHLIMIT ? "it takes too much work on one value"
                                               : (const char *)reason);
}

#define FOR_UNICODE (PCRE2_UTF | PCRE2_MATCH_INVALID_UTF)

static Status compile(Bytes pattern, uint32_t options, pcre2_code **out) {
    options |= PCRE2_DOTALL | PCRE2_DOLLAR_ENDONLY | PCRE2_NEVER_BACKSLASH_C;
    int code = 0;
    size_t offset = 0;
    *out = pcre2_compile(pattern.data, pattern.length, options, &code, &offset, NULL);
    return *out != NULL ? OK : regexp_failure(pattern, code);
}

static int count_step(pcre2_callout_block *step, void *context) {
    Matcher *matcher = context;
    size_t position = step->current_position;
    size_t distance = GREATER(position, matcher->position) - LESSER(position, matcher->position);
    matcher->position = position;
    matcher->work_left -= WORK_OF_STEP + (int64_t)distance;
    return matcher->work_left < 0 || query_check_cancelled(matcher->query) != OK
               ? PCRE2_ERROR_MATCHLIMIT
               : 0;
}

/* False if it has started already. */
static bool start_watching(Matcher *matcher) {
    Program *watched = &matcher->watched;
    if (matcher->is_watching) {
        return false;
    }
    if (watched->code == NULL && !matcher->is_too_large_to_watch) {
        matcher->is_too_large_to_watch =
            compile(buffer_bytes(&matcher->source), FOR_UNICODE | PCRE2_AUTO_CALLOUT,
                    &watched->code) != OK;
        watched->is_native =
            watched->code != NULL && pcre2_jit_compile(watched->code, PCRE2_JIT_COMPLETE) == 0;
    }
    matcher->is_watching = true;
    matcher->program = watched->code != NULL ? watched : matcher->program;
    pcre2_set_match_limit(matcher->context,
                          watched->code != NULL ? UINT32_MAX : LARGE_PATTERN_STEPS_MAX);
    return true;
}

static Status learn_pattern(Matcher *matcher, Bytes pattern, bool is_reused) {
    forget_pattern(matcher);
    matcher->source.size = 0;
    TRY(buffer_append(&matcher->source, pattern.data, pattern.length));
    TRY(compile(pattern, FOR_UNICODE, &matcher->for_unicode.code));
    if (is_reused) {
        matcher->for_unicode.is_native =
            pcre2_jit_compile(matcher->for_unicode.code, PCRE2_JIT_COMPLETE) == 0;
        if (character_count(pattern) == pattern.length &&
            compile(pattern, PCRE2_NEVER_UTF, &matcher->for_ascii.code) == OK) {
            matcher->for_ascii.is_native =
                pcre2_jit_compile(matcher->for_ascii.code, PCRE2_JIT_COMPLETE) == 0;
        }
    }
    matcher->match = pcre2_match_data_create_from_pattern(matcher->for_unicode.code, NULL);
    matcher->context =
        matcher->context != NULL ? matcher->context : pcre2_match_context_create(NULL);
    if (matcher->match == NULL || matcher->context == NULL) {
        forget_pattern(matcher);
        return regexp_failure(pattern, PCRE2_ERROR_NOMEMORY);
    }
    pcre2_set_heap_limit(matcher->context, HEAP_KILOBYTES_MAX);
    pcre2_set_callout(matcher->context, count_step, matcher);
    matcher->offsets = pcre2_get_ovector_pointer(matcher->match);
    return OK;
}

/* Readies the pattern and the subject of a row. */
static Status start_row(Call *call, size_t row, Matcher **out) {
    Matcher *matcher = call_state(call, sizeof(Matcher), release_matcher);
    *out = matcher;
    Bytes pattern = call_text(call, 1, row);
    if (matcher->match == NULL || !bytes_equal(pattern, buffer_bytes(&matcher->source))) {
        matcher->source.budget = matcher->result.budget = call->query->budget;
        TRY(learn_pattern(matcher, pattern, call_is_constant(call, 1)));
    }
    matcher->subject = call_text(call, 0, row);
    bool is_ascii = matcher->for_ascii.code != NULL &&
                    character_count(matcher->subject) == matcher->subject.length;
    matcher->program = is_ascii ? &matcher->for_ascii : &matcher->for_unicode;
    size_t length = matcher->subject.length;
    matcher->query = call->query;
    matcher->is_watching = false;
    matcher->position = 0;
    matcher->work_left = WORK_MAX + ((int64_t)length * WORK_PER_BYTE_MAX);
    pcre2_set_match_limit(matcher->context,
                          UNWATCHED_STEPS_MAX /
                              (1 + (uint32_t)LESSER(length, UNWATCHED_BYTES_MAX)));
    if (length > UNWATCHED_BYTES_MAX) {
        start_watching(matcher);
    }
    return query_check_cancelled(call->query);
}

static bool enlarge_stack(Matcher *matcher) {
    if (matcher->stack != NULL) {
        return false;
    }
    matcher->stack = pcre2_jit_stack_create(JIT_STACK_FIRST_BYTES, JIT_STACK_BYTES_MAX, NULL);
    pcre2_jit_stack_assign(matcher->context, NULL, matcher->stack);
    return matcher->stack != NULL;
}

static Status search(Matcher *matcher, size_t from) {
    int outcome = 0;
    do {
        const Program *program = matcher->program;
        outcome = (program->is_native ? pcre2_jit_match : pcre2_match)(
            program->code, matcher->subject.data, matcher->subject.length, from, 0, matcher->match,
            matcher->context);
    } while ((outcome == PCRE2_ERROR_JIT_STACKLIMIT && enlarge_stack(matcher)) ||
             (outcome == PCRE2_ERROR_MATCHLIMIT && start_watching(matcher)));
    matcher->group_count = (size_t)GREATER(outcome, 0);
    if (outcome >= PCRE2_ERROR_NOMATCH) {
        return OK;
    }
    TRY(query_check_cancelled(matcher->query));
    return regexp_failure(buffer_bytes(&matcher->source), outcome);
}

/* Empty if it took no part in the match. */
static Bytes group(const Matcher *matcher, uint64_t number) {
    const size_t *offsets = matcher->offsets;
    if (number >= matcher->group_count || offsets[2 * number] >= offsets[(2 * number) + 1]) {
        return bytes_before(matcher->subject, 0);
    }
    return bytes_from(bytes_before(matcher->subject, offsets[(2 * number) + 1]),
                      offsets[2 * number]);
}

static Status eval_regexp(Call *call) {
    EACH_ROW (row, call) {
        Matcher *matcher = NULL;
        TRY(start_row(call, row, &matcher));
        TRY(search(matcher, 0));
        call_put_integer(call, row, matcher->group_count > 0);
    }
    return OK;
}

static Status eval_extract(Call *call) {
    EACH_ROW (row, call) {
        Matcher *matcher = NULL;
        TRY(start_row(call, row, &matcher));
        TRY(search(matcher, 0));
        uint64_t number = (uint64_t)call_bigint(call, 2, row);
        if (call->function->adds_nulls && number >= matcher->group_count) {
            call_put_null(call, row);
        } else {
            call_put_part(call, row, group(matcher, number));
        }
    }
    return OK;
}

/* Searches on from the latest match, which is there. */
static Status search_again(Matcher *matcher) {
    size_t from = matcher->offsets[1];
    if (from <= matcher->offsets[0]) {
        from = matcher->offsets[0];
        if (from >= matcher->subject.length) {
            matcher->group_count = 0;
            return OK;
        }
        from += characters_span(bytes_from(matcher->subject, from), 1);
    }
    return search(matcher, from);
}

static Status each_count(Call *call, size_t row) {
    Matcher *matcher = NULL;
    TRY(start_row(call, row, &matcher));
    TRY(search(matcher, 0));
    size_t count = 0;
    while (matcher->group_count > 0) {
        count += group(matcher, 0).length > 0;
        TRY(search_again(matcher));
    }
    return call_give_integer(call, row, count);
}

/* Doris gives the list as text, with single quotes. */
static Status each_extract_all(Call *call, size_t row) {
    Matcher *matcher = NULL;
    Output *out = call_output(call);
    TRY(start_row(call, row, &matcher));
    TRY(search(matcher, 0));
    while (matcher->group_count > 0) {
        if (matcher->group_count > 1 && group(matcher, 0).length > 0) {
            output_bytes(out, bytes_of(out->buffer.size == 0 ? "['" : "','"));
            output_bytes(out, group(matcher, 1));
        }
        TRY(search_again(matcher));
    }
    output_bytes(out, bytes_of(out->buffer.size == 0 ? "" : "']"));
    return call_put_packed(call, row);
}

static Status each_split(Call *call, size_t row) {
    Matcher *matcher = NULL;
    TRY(start_row(call, row, &matcher));
    TRY(search(matcher, 0));
    Bytes subject = matcher->subject;
    Run run = call_begin_array(call);
    size_t start = 0;
    for (int64_t room = call_bigint_or(call, 2, row, -1); matcher->group_count > 0 && room != 1;) {
        const size_t *ends = matcher->offsets;
        if (ends[0] >= start && ends[1] > start && ends[0] < subject.length) {
            run_add(&run, (Value){.text = bytes_from(bytes_before(subject, ends[0]), start)});
            start = ends[1];
            room -= room > 0;
        }
        TRY(search_again(matcher));
    }
    if (subject.length > 0) {
        run_add(&run, (Value){.text = bytes_from(subject, start)});
    }
    return call_put_array(call, row, &run);
}

/* Takes the next piece off a replacement: a group such as \1, or a run of plain text. */
static Bytes next_piece(const Matcher *matcher, Bytes *replacement) {
    Bytes piece = *replacement;
    if (piece.length >= 2 && piece.data[0] == '\\') {
        *replacement = bytes_from(piece, 2);
        unsigned number = piece.data[1] - (unsigned)'0';
        return number <= 9 ? group(matcher, number) : bytes_at(piece.data + 1, 1);
    }
    const uint8_t *escape = memchr(piece.data + 1, '\\', piece.length - 1);
    piece.length = escape != NULL ? (size_t)(escape - piece.data) : piece.length;
    *replacement = bytes_from(*replacement, piece.length);
    return piece;
}

static Status append_piece(Matcher *matcher, Bytes piece) {
    if (matcher->result.size + piece.length > RESULT_TEXT_BYTES_MAX) {
        return fail(ER_DATA_TOO_LONG, "The result of regexp_replace would be longer than %d bytes",
                    RESULT_TEXT_BYTES_MAX);
    }
    return buffer_append(&matcher->result, piece.data, piece.length);
}

/* Starts from the first match. An empty match just after another is not replaced. */
static Status replace_matches(Matcher *matcher, Bytes replacement, bool is_first_only) {
    Bytes subject = matcher->subject;
    size_t copied = 0;
    matcher->result.size = 0;
    for (bool is_first = true; matcher->group_count > 0; is_first = false) {
        size_t start = GREATER(matcher->offsets[0], copied);
        size_t end = GREATER(matcher->offsets[1], start);
        if (is_first || end > copied) {
            TRY(append_piece(matcher, bytes_at(subject.data + copied, start - copied)));
            for (Bytes rest = replacement; rest.length > 0;) {
                TRY(append_piece(matcher, next_piece(matcher, &rest)));
            }
            copied = end;
        }
        if (is_first_only || end == subject.length) {
            break;
        }
        TRY(search(matcher,
                   end > start ? end : end + characters_span(bytes_from(subject, end), 1)));
    }
    return append_piece(matcher, bytes_from(subject, copied));
}

static Status eval_replace(Call *call) {
    EACH_ROW (row, call) {
        Matcher *matcher = NULL;
        TRY(start_row(call, row, &matcher));
        TRY(search(matcher, 0));
        if (matcher->group_count == 0) {
            call_put_part(call, row, matcher->subject);
            continue;
        }
        /* Text that is replaced whole by one piece need not be copied. */
        Bytes rest = call_text(call, 2, row);
        Bytes first = rest.length > 0 ? next_piece(matcher, &rest) : rest;
        if (rest.length == 0 && group(matcher, 0).length == matcher->subject.length) {
            call_put_part(call, row, first);
            continue;
        }
        TRY(replace_matches(matcher, call_text(call, 2, row), call->function->option == 1));
        TRY(call_put_copy(call, row, buffer_bytes(&matcher->result)));
    }
    return OK;
}

/* A bad pattern is an error even if no row comes. */
static Status bind_pattern(Query *query, const GivenArgument *given, BoundFunction *function) {
    (void)query;
    (void)function;
    if (given[1].constant != NULL && type_is_text(given[1].type)) {
        pcre2_code *code = NULL;
        TRY(compile(given[1].constant->text, FOR_UNICODE, &code));
        pcre2_code_free(code);
    }
    return OK;
}

#define EXTRACTS \
    .takes = {TAKES_TEXT, TAKES_TEXT, TAKES_BIGINT}, .eval = eval_extract, .bind = bind_pattern
#define REPLACES \
    .takes = {TAKES_TEXT, TAKES_TEXT, TAKES_TEXT}, .eval = eval_replace, .bind = bind_pattern

const FunctionDef regexp_functions[] = {
    {.name = "regexp",
     .aliases = {"rlike", "regexp_like"},
     .help = "Whether a regular expression matches some part.",
     .symbol = "REGEXP",
     .takes = {TAKES_TEXT, TAKES_TEXT},
     .result = TYPE_BOOLEAN,
     .eval = eval_regexp,
     .bind = bind_pattern},
    {.name = "regexp_extract",
     .help = "A group of the first match, 0 being all of it. Empty if there is none.",
     EXTRACTS},
    {.name = "regexp_extract_or_null",
     .help = "The same, but NULL if there is none.",
     EXTRACTS,
     .adds_nulls = true},
    {.name = "regexp_replace",
     .help = "With every match replaced. `\\1` to `\\9` stand for groups.",
     REPLACES},
    {.name = "regexp_replace_one", .help = "With the first match replaced.", REPLACES, .option = 1},
    {.name = "regexp_extract_all",
     .help = "The first group of every match, as text like `['a','b']`.",
     .takes = {TAKES_TEXT, TAKES_TEXT},
     .each = each_extract_all,
     .bind = bind_pattern},
    {.name = "regexp_count",
     .help = "How many matches are not empty.",
     .takes = {TAKES_TEXT, TAKES_TEXT},
     .result = TYPE_INT,
     .each = each_count,
     .bind = bind_pattern},
    {.name = "split_by_regexp",
     .help = "The pieces between matches, up to a limit if one is given.",
     .takes = {TAKES_TEXT, TAKES_TEXT, TAKES_BIGINT},
     .optional_count = 1,
     .result = TYPE_ARRAY,
     .each = each_split,
     .bind = bind_pattern},
    {0},
};
