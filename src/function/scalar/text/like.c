/* LIKE. The literal pieces of a pattern are found by a vector search, which settles most patterns.
 * For the rest it weeds out rows, and a walk through the pattern decides the few that are left. */
#include "function/scalar/text/like.h"

#include "base/buffer.h"
#include "base/bytes.h"
#include "base/query.h"
#include "base/status.h"
#include "function/call.h"
#include "function/function.h"
#include "function/scalar/text/characters.h"
#include "kernel/scalar/search.h"
#include "types/string_view.h"
#include "types/type.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* A symbol is a literal byte or one of these. */
enum {
    ANY_CHARACTER = 256,
    ANY_TEXT,
};

struct LikePattern {
    const Query *query;
    Buffer memory;
    const uint16_t *symbols;
    size_t symbol_count;
    PiecePattern pieces;
    bool needs_walk; /* Having the pieces is not enough. */
};

static void release_pattern(void *object) {
    buffer_free(&((LikePattern *)object)->memory);
}

/* As in Doris, the escape character is itself unless a wildcard or another one follows. */
static size_t read_symbols(Bytes text, int escape, uint16_t *symbols) {
    size_t count = 0;
    for (size_t index = 0; index < text.length; index++) {
        uint8_t byte = text.data[index];
        int next = index + 1 < text.length ? text.data[index + 1] : -1;
        if (byte == escape && (next == '%' || next == '_' || next == escape)) {
            symbols[count++] = text.data[++index];
        } else if (byte == '%') {
            symbols[count++] = ANY_TEXT;
        } else {
            symbols[count++] = byte == '_' ? ANY_CHARACTER : byte;
        }
    }
    return count;
}

static void find_pieces(LikePattern *pattern, Bytes *pieces, uint8_t *literals) {
    pattern->pieces = (PiecePattern){.pieces = pieces};
    pattern->needs_walk = false;
    size_t start = 0;
    for (size_t index = 0; index < pattern->symbol_count; index++) {
        uint16_t symbol = pattern->symbols[index];
        literals[index] = (uint8_t)symbol;
        if (symbol < ANY_CHARACTER) {
            continue;
        }
        if (start == 0) {
            pattern->pieces.prefix = bytes_at(literals, index);
        } else if (index > start) {
            pieces[pattern->pieces.piece_count++] = bytes_at(literals + start, index - start);
        }
        pattern->needs_walk |= symbol == ANY_CHARACTER;
        start = index + 1;
    }
    pattern->pieces.suffix = bytes_at(literals + start, pattern->symbol_count - start);
    pattern->needs_walk |= start == 0;
}

static Status compile(const Call *call, Bytes text, Bytes escape, LikePattern *pattern) {
    if (escape.length > 1) {
        return fail(ER_WRONG_ARGUMENTS, "The ESCAPE of LIKE must be one ASCII character");
    }
    size_t pieces_max = text.length / 2;
    pattern->query = call->query;
    pattern->memory.budget = call->query->budget;
    TRY(buffer_reserve(&pattern->memory, (pieces_max * sizeof(Bytes)) + (text.length * 3)));
    Bytes *pieces = (Bytes *)pattern->memory.data;
    uint16_t *symbols = (uint16_t *)(pieces + pieces_max);
    pattern->symbols = symbols;
    pattern->symbol_count =
        read_symbols(text, escape.length > 0 ? escape.data[0] : ANY_TEXT, symbols);
    find_pieces(pattern, pieces, (uint8_t *)(symbols + text.length));
    return OK;
}

/* On a mismatch only the latest % takes one more character; an earlier one has nothing to gain. */
static bool walk(const LikePattern *pattern, Bytes text) {
    size_t next = 0;
    size_t retry_symbol = 0;
    Bytes retry_text = {0};
    while (next < pattern->symbol_count || text.length > 0) {
        int symbol = next < pattern->symbol_count ? pattern->symbols[next++] : -1;
        if (symbol == ANY_TEXT) {
            if (next == pattern->symbol_count) {
                return true;
            }
            retry_symbol = next;
            retry_text = text;
        } else if (text.length > 0 && (symbol == ANY_CHARACTER || symbol == text.data[0])) {
            text = bytes_from(text, symbol == ANY_CHARACTER ? characters_span(text, 1) : 1);
        } else if (retry_text.length > 0 && pattern->query->cancelled == OK) {
            text = retry_text = bytes_from(retry_text, characters_span(retry_text, 1));
            next = retry_symbol;
        } else {
            return false;
        }
    }
    return true;
}

static void match(const LikePattern *pattern, const StringView *strings, size_t row_count,
                  uint8_t *out) {
    search_kernels()->match(strings, row_count, &pattern->pieces, out);
    for (size_t row = 0; pattern->needs_walk && row < row_count; row++) {
        out[row] = out[row] && walk(pattern, string_bytes(&strings[row]));
    }
}

Status like_compile(Call *call, Bytes text, const LikePattern **out) {
    LikePattern *pattern = call_state(call, sizeof(LikePattern), release_pattern);
    *out = pattern;
    return compile(call, text, bytes_of("\\"), pattern);
}

bool like_matches(const LikePattern *pattern, Bytes text) {
    return walk(pattern, text);
}

static Status eval_like(Call *call) {
    LikePattern *pattern = call_state(call, sizeof(LikePattern), release_pattern);
    uint8_t *out = call->out;
    bool is_fixed = call_is_constant(call, 1) && (!call_has(call, 2) || call_is_constant(call, 2));
    EACH_ROW (row, call) {
        Bytes escape = call_has(call, 2) ? call_text(call, 2, row) : bytes_of("\\");
        TRY(compile(call, call_text(call, 1, row), escape, pattern));
        size_t run = is_fixed ? call->row_count - row : 1;
        match(pattern, &CALL_ARGUMENT(StringView, call, 0, row), run, &out[row]);
        row += run - 1;
    }
    return query_check_cancelled(call->query); /* A walk may have given up. */
}

const FunctionDef like_functions[] = {
    {.name = "like",
     .help = "Whether it matches a pattern of `%` and `_`, with an optional escape character.",
     .symbol = "LIKE",
     .takes = {TAKES_TEXT, TAKES_TEXT, TAKES_TEXT},
     .optional_count = 1,
     .result = TYPE_BOOLEAN,
     .eval = eval_like},
    {0},
};
