/* INSERT, UPDATE and DELETE. */
#include "base/status.h"
#include "sql/ast.h"
#include "sql/ast_statement.h"
#include "sql/ast_write.h"
#include "sql/grammar.h"
#include "sql/statement_grammar.h"

#include <stddef.h>

MUST_CHECK static Status parse_insert(Parser *parser, AstInsert *insert) {
    static const MissingFeature missing[] = {{"OVERWRITE", "INSERT OVERWRITE"},
                                             {"PARTITION", "partitions"},
                                             {"TEMPORARY PARTITION", "partitions"}};
    TRY(parser_refuse(parser, missing, COUNT_OF(missing)));
    TRY(parser_expect(parser, "INTO"));
    TRY(parse_table_name(parser, &insert->table));
    TRY(parser_refuse(parser, missing, COUNT_OF(missing)));
    if (parser_accept(parser, "WITH LABEL")) {
        TRY(parse_name_or_string(parser, &insert->label));
    }
    Parser ahead = *parser;
    if (parser_accept(&ahead, "(") && !parser_sees_query_start(&ahead)) {
        TRY(parse_name_list(parser, &insert->columns));
    }
    if (!parser_sees_query_start(parser)) {
        return parser_expected(parser, "VALUES or a query");
    }
    return parse_query(parser, &insert->source);
}

Status parse_write(Parser *parser, const AstQuery *with, AstStatement *statement) {
    static const MissingFeature missing[] = {{"UPDATE", NULL}, {"DELETE", NULL}};
    AstInsert *insert = &statement->write.insert;
    statement->kind = STATEMENT_WRITE;
    TRY(parser_refuse(parser, missing, COUNT_OF(missing)));
    TRY(parser_expect(parser, "INSERT"));
    TRY(parse_insert(parser, insert));
    if (with != NULL) {
        insert->source = ast_query_with(parser, with, insert->source);
    }
    return OK;
}
