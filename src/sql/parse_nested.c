/* The syntax of nested values. All but lambdas are rewritten as plain calls. */
#include "base/arena.h"
#include "base/bytes.h"
#include "base/status.h"
#include "sql/ast.h"
#include "sql/grammar.h"
#include "sql/lexer.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

Status parse_collection(Parser *parser, AstExpr *expr) {
    bool is_map = parser_sees(parser, "{");
    const char *closer = is_map ? "}" : "]";
    parser_advance(parser);
    expr->kind = AST_CALL;
    expr->name = is_map ? "map" : "array";
    for (bool more = !parser_sees(parser, closer); more; more = parser_accept(parser, ",")) {
        TRY(parse_operand(parser, expr));
        if (is_map) {
            TRY(parser_expect(parser, ":"));
            TRY(parse_operand(parser, expr));
        }
    }
    return parser_expect(parser, closer);
}

/* After the opening bracket. As in Doris, the second number of a slice is its length. */
MUST_CHECK static Status parse_subscript(Parser *parser, AstExpr *call) {
    TRY(parse_operand(parser, call));
    if (parser_accept(parser, ":")) {
        call->name = "array_slice";
        if (!parser_sees(parser, "]")) {
            TRY(parse_operand(parser, call));
        }
    }
    return parser_expect(parser, "]");
}

MUST_CHECK static Status parse_field(Parser *parser, AstExpr *call) {
    AstExpr *field = ast_new(parser, AST_STRING, parser->token.position);
    const char *name;
    TRY(parse_any_name(parser, &name));
    field->string = bytes_of(name);
    ast_add_operand(parser, call, field);
    return OK;
}

MUST_CHECK static Status parse_json_path(Parser *parser, AstExpr *call) {
    if (parser->token.kind != TOKEN_STRING) {
        return parser_expected(parser, "a JSON path in quotes");
    }
    const AstExpr *path;
    TRY(parse_primary(parser, &path));
    ast_add_operand(parser, call, path);
    return OK;
}

Status parse_accessors(Parser *parser, const AstExpr **expr) {
    static const struct {
        const char *symbol;
        const char *function;
        MUST_CHECK Status (*parse)(Parser *parser, AstExpr *call);
    } accessors[] = {
        {"[", "element_at", parse_subscript},
        {".", "struct_element", parse_field},
        {"->", "json_extract", parse_json_path},
        {"->>", "json_extract_string", parse_json_path},
    };
    size_t index = 0;
    while (index < COUNT_OF(accessors)) {
        if (!parser_accept(parser, accessors[index].symbol)) {
            index++;
            continue;
        }
        AstExpr *call = ast_call(parser, accessors[index].function, *expr, NULL);
        *expr = call;
        TRY(accessors[index].parse(parser, call));
        TRY(parser_check_depth(parser, call->depth));
        index = 0;
    }
    return OK;
}

static bool is_json_path(const Token *token) {
    const uint8_t *text = token->text.data;
    return token->kind == TOKEN_STRING && text[1] == '$' &&
           (token->text.length == 3 || memchr(".[*", text[2], 3) != NULL);
}

/* `x -> '$.a'` reads a path in a JSON column, and any other arrow here makes a lambda. */
static bool sees_lambda(const Parser *parser) {
    Parser ahead = *parser;
    bool is_list = parser_accept(&ahead, "(");
    do {
        if (!parser_sees_name(&ahead)) {
            return false;
        }
        parser_advance(&ahead);
    } while (is_list && parser_accept(&ahead, ","));
    return parser_accept(&ahead, is_list ? ") ->" : "->") && !is_json_path(&ahead.token);
}

Status parse_argument(Parser *parser, AstExpr *call) {
    if (!sees_lambda(parser)) {
        return parse_operand(parser, call);
    }
    AstExpr *lambda = ast_new(parser, AST_LAMBDA, parser->token.position);
    if (parser_sees(parser, "(")) {
        TRY(parse_name_list(parser, &lambda->parameters));
    } else {
        LIST_PUSH(parser->arena, &lambda->parameters, parser_take_text(parser));
    }
    TRY(parser_expect(parser, "->"));
    TRY(parse_operand(parser, lambda));
    ast_add_operand(parser, call, lambda);
    return parser_check_depth(parser, call->depth);
}
