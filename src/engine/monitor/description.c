#include "engine/monitor/description.h"

#include "base/arena.h"
#include "base/bytes.h"
#include "base/status.h"
#include "base/text.h"
#include "sql/lexer.h"
#include "sql/secrets.h"
#include "types/utf8.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

enum {
    DESCRIBED_BYTES_MAX = 64 << 10,
    HINT_BYTES_MAX = 4 << 10, /* Of all together, as a hint may be padding too. */
};

static bool begins_with(Bytes text, const char *start) {
    return text.length >= strlen(start) && memcmp(text.data, start, strlen(start)) == 0;
}

/* Of the comment that `gap` begins with, and otherwise 1. */
static size_t comment_length(Bytes gap) {
    bool is_block = begins_with(gap, "/*") && !begins_with(gap, "/*!");
    if (!is_block && !begins_with(gap, "#") && !begins_with(gap, "--")) {
        return begins_with(gap, "*/") ? 2 : 1;
    }
    const char *close = is_block ? "*/" : "\n";
    size_t opening = is_block ? 2 : 1;
    const uint8_t *end = memmem(gap.data + opening, gap.length - opening, close, strlen(close));
    return end != NULL ? (size_t)(end - gap.data) + strlen(close) : gap.length;
}

/* `gap` is what lies between two tokens. */
static void append_hints(Text *out, Bytes gap, size_t *hint_bytes) {
    while (gap.length > 0) {
        size_t length = comment_length(gap);
        if (begins_with(gap, "/*+") && *hint_bytes + length <= HINT_BYTES_MAX) {
            text_append(out, " ");
            text_append_bytes(out, bytes_at(gap.data, length));
            *hint_bytes += length;
        }
        gap = bytes_at(gap.data + length, gap.length - length);
    }
}

/* Stops once it has more than can be shown. */
static Bytes condense(Arena *arena, Bytes sql) {
    Text out = {.arena = arena};
    Lexer lexer = lexer_over(sql);
    const uint8_t *previous_end = sql.data;
    size_t hint_bytes = 0;
    for (Token token = lexer_next(&lexer);
         token.kind != TOKEN_END && out.length <= DESCRIBED_BYTES_MAX; token = lexer_next(&lexer)) {
        Bytes gap = bytes_at(previous_end, (size_t)(token.text.data - previous_end));
        append_hints(&out, gap, &hint_bytes);
        text_append(&out, gap.length > 0 && out.length > 0 ? " " : "");
        text_append_bytes(
            &out, bytes_at(token.text.data, LESSER(token.text.length, DESCRIBED_BYTES_MAX + 1)));
        previous_end = token.text.data + token.text.length;
    }
    return out.length > 0 ? bytes_at(out.data, out.length) : bytes_of("");
}

Description description_of(Arena *arena, Bytes sql) {
    Bytes brief = sql.length > DESCRIBED_BYTES_MAX ? condense(arena, sql) : sql;
    bool is_cut = brief.length > DESCRIBED_BYTES_MAX;
    Bytes kept = is_cut ? utf8_cut(brief, DESCRIBED_BYTES_MAX) : brief;
    Description description = {.text = sql_without_secrets(arena, kept)};
    description.has_secret = description.text.data != kept.data;
    if (is_cut) {
        Text marked = {.arena = arena};
        text_append_bytes(&marked, description.text);
        text_printf(&marked, " /* cut from %zu bytes */", sql.length);
        description.text = bytes_at(marked.data, marked.length);
    }
    return description;
}
