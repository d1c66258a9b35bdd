/* PREPARE, EXECUTE and DEALLOCATE. */
#include "base/arena.h"
#include "base/status.h"
#include "sql/ast.h"
#include "sql/ast_access.h"
#include "sql/ast_statement.h"
#include "sql/grammar.h"
#include "sql/statement/access.h"

Status parse_prepare(Parser *parser, AstStatement *statement) {
    statement->prepared.kind = PREPARED_DEFINE;
    TRY(parse_name(parser, &statement->prepared.name));
    TRY(parser_expect(parser, "FROM"));
    return parse_expr(parser, &statement->prepared.text);
}

Status parse_execute(Parser *parser, AstStatement *statement) {
    statement->prepared.kind = PREPARED_EXECUTE;
    TRY(parse_name(parser, &statement->prepared.name));
    if (!parser_accept(parser, "USING")) {
        return OK;
    }
    do {
        const AstExpr *argument;
        TRY(parse_expr(parser, &argument));
        LIST_PUSH(parser->arena, &statement->prepared.arguments, argument);
    } while (parser_accept(parser, ","));
    return OK;
}

Status parse_deallocate(Parser *parser, AstStatement *statement) {
    statement->prepared.kind = PREPARED_DEALLOCATE;
    return parse_name(parser, &statement->prepared.name);
}
