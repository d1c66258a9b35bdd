/* SET_VAR hints. The lexer skips them as comments, so they are sought between its tokens. */
#include "base/arena.h"
#include "base/bytes.h"
#include "base/query.h"
#include "base/status.h"
#include "sql/ast.h"
#include "sql/ast_definition.h"
#include "sql/ast_statement.h"
#include "sql/grammar.h"
#include "sql/lexer.h"
#include "sql/statement_grammar.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

/* Reads what follows `SET_VAR (`. A name with no value turns a variable on. */
MUST_CHECK static Status parse_hint_assignments(Parser *parser, AstPropertyList *out) {
    do {
        AstProperty assignment = {.value = "true"};
        TRY(query_check(parser->query));
        TRY(parse_name_or_string(parser, &assignment.name));
        if (parser_accept(parser, "=")) {
            const char *sign = parser_accept(parser, "-") ? "-" : "";
            TokenKind kind = parser->token.kind;
            if (kind != TOKEN_WORD && kind != TOKEN_NUMBER && kind != TOKEN_STRING) {
                return parser_expected(parser, "a value in the SET_VAR hint");
            }
            assignment.value = arena_printf(parser->arena, "%s%s", sign, parser_take_text(parser));
        }
        LIST_PUSH(parser->arena, out, assignment);
    } while (parser_accept(parser, ","));
    return parser_expect(parser, ")");
}

/* Other hints only steer Doris's planner. */
MUST_CHECK static Status parse_hint(const Parser *outer, Bytes hint, AstPropertyList *out) {
    Parser parser = {.query = outer->query, .arena = outer->arena, .lexer = lexer_over(hint)};
    parser.token = lexer_next(&parser.lexer);
    while (parser.token.kind != TOKEN_END && parser.token.kind != TOKEN_UNCLOSED) {
        if (parser_accept(&parser, "SET_VAR (")) {
            TRY(parse_hint_assignments(&parser, out));
        } else {
            parser_advance(&parser);
        }
    }
    return OK;
}

/* A gap holds only spaces and comments. */
MUST_CHECK static Status parse_gap(const Parser *parser, const uint8_t *next, const uint8_t *end,
                                   AstPropertyList *out) {
    while (end - next >= 2) {
        bool is_block = next[0] == '/' && next[1] == '*';
        if (!is_block && next[0] != '-' && next[0] != '#') {
            next++;
            continue;
        }
        const char *closer = is_block ? "*/" : "\n";
        const uint8_t *body = next + 1 + is_block;
        const uint8_t *close = memmem(body, (size_t)(end - body), closer, strlen(closer));
        if (close == NULL) {
            break;
        }
        if (is_block && *body == '+') {
            TRY(parse_hint(parser, bytes_at(body + 1, (size_t)(close - body - 1)), out));
        }
        next = close + strlen(closer);
    }
    return OK;
}

Status parse_hints(const Parser *parser, Bytes text, AstPropertyList *out) {
    if (memmem(text.data, text.length, "/*+", strlen("/*+")) == NULL) {
        return OK;
    }
    Lexer lexer = lexer_over(text);
    const uint8_t *gap = text.data;
    for (Token token = lexer_next(&lexer); token.kind != TOKEN_END && token.kind != TOKEN_UNCLOSED;
         token = lexer_next(&lexer)) {
        TRY(parse_gap(parser, gap, token.text.data, out));
        gap = token.text.data + token.text.length;
    }
    return OK;
}
