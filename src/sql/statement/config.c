/* SHOW FRONTEND CONFIG and ADMIN SET FRONTEND CONFIG. */
#include "base/bytes.h"
#include "base/status.h"
#include "sql/ast.h"
#include "sql/ast_statement.h"
#include "sql/grammar.h"
#include "sql/lexer.h"
#include "sql/statement_grammar.h"

#include <stddef.h>

Status parse_show_config(Parser *parser, AstStatement *statement) {
    if (parser_accept(parser, "WHERE")) {
        return parse_expr(parser, &statement->config.condition);
    }
    if (!parser_accept(parser, "LIKE")) {
        return OK;
    }
    AstExpr *key = ast_new(parser, AST_COLUMN, parser->token.position);
    AstExpr *pattern = ast_new(parser, AST_STRING, parser->token.position);
    const char *text = NULL;
    TRY(parse_string(parser, &text));
    key->name = "Key";
    pattern->string = bytes_of(text);
    statement->config.condition =
        ast_call(parser, "like", key, ast_call(parser, "lower", pattern, NULL));
    return OK;
}

Status parse_set_config(Parser *parser, AstStatement *statement) {
    TRY(parse_properties(parser, &statement->config.properties));
    parser_accept(parser, "ALL");
    return OK;
}
