/* Hints: comments that open with a plus sign. The lexer skips them like any other, so they are
 * looked for between two tokens. Those that steer Doris's optimizer are passed over. */
#include "base/arena.h"
#include "base/bytes.h"
#include "base/query.h"
#include "base/status.h"
#include "sql/ast.h"
#include "sql/grammar.h"
#include "sql/lexer.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

/* A name with no value is set to true. */
MUST_CHECK static Status parse_setting(Parser *hint, AstProperty *out) {
    *out = (AstProperty){.value = "true"};
    TRY(parse_name_or_string(hint, &out->name));
    if (!parser_accept(hint, "=")) {
        return OK;
    }
    bool is_negative = parser_accept(hint, "-");
    if (hint->token.kind != TOKEN_NUMBER && hint->token.kind != TOKEN_WORD) {
        return parse_string(hint, &out->value);
    }
    out->value = arena_printf(hint->arena, "%s%s", is_negative ? "-" : "", parser_take_text(hint));
    return OK;
}

MUST_CHECK static Status parse_hint(Parser *parser, Bytes text) {
    Parser hint = {.query = parser->query, .arena = parser->arena, .lexer = lexer_over(text)};
    hint.token = lexer_next(&hint.lexer);
    while (hint.token.kind != TOKEN_END) {
        if (!parser_accept(&hint, "SET_VAR (")) {
            parser_advance(&hint);
            continue;
        }
        while (!parser_accept(&hint, ")")) {
            AstProperty setting;
            TRY(query_check(parser->query));
            TRY(parse_setting(&hint, &setting));
            LIST_PUSH(parser->arena, &parser->setting_hints, setting);
            parser_accept(&hint, ",");
        }
    }
    return OK;
}

/* Where `closer` next stands, or `end`. */
static const uint8_t *find(const uint8_t *from, const uint8_t *end, const char *closer) {
    const uint8_t *found = memmem(from, (size_t)(end - from), closer, strlen(closer));
    return found != NULL ? found : end;
}

Status parse_hints(Parser *parser) {
    const uint8_t *end = parser->token.text.data;
    for (const uint8_t *at = parser->consumed_end; end - at > 3; at++) {
        if (*at == '#' || *at == '-') {
            at = find(at, end - 1, "\n");
        } else if (at[0] == '/' && at[1] == '*') {
            const uint8_t *body = at + 2;
            at = LESSER(find(body, end, "*/"), end - 1);
            Status status =
                *body == '+' ? parse_hint(parser, bytes_at(body, (size_t)(at - body))) : OK;
            if (status != OK) {
                return fail(status, "In a SET_VAR hint: %s", status_message());
            }
        }
    }
    return OK;
}
