#include "sql/parser.h"

#include "base/arena.h"
#include "base/bytes.h"
#include "base/query.h"
#include "base/status.h"
#include "sql/ast.h"
#include "sql/ast_statement.h"
#include "sql/grammar.h"
#include "sql/lexer.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef struct StatementSyntax {
    const char *phrase;
    AstStatementKind kind; /* Unless `parse` changes it. */
    MUST_CHECK Status (*parse)(Parser *parser, AstStatement *statement);
} StatementSyntax;

static const MissingFeature missing_statements[] = {
    {"UPDATE", NULL},  {"DELETE", NULL},  {"ALTER", NULL},   {"GRANT", NULL},
    {"REVOKE", NULL},  {"RECOVER", NULL}, {"REFRESH", NULL}, {"ANALYZE", NULL},
    {"LOAD", NULL},    {"EXPORT", NULL},  {"SWITCH", NULL},  {"ADMIN", NULL},
    {"PREPARE", NULL}, {"MERGE", NULL},   {"BACKUP", NULL},  {"RESTORE", NULL},
};

MUST_CHECK static Status parse_body(Parser *parser, AstStatement *statement);

static bool sees_query_start(const Parser *parser) {
    return parser_sees_query(parser) || parser_sees(parser, "(");
}

MUST_CHECK static Status parse_insert(Parser *parser, AstStatement *statement) {
    static const MissingFeature missing[] = {{"OVERWRITE", "INSERT OVERWRITE"},
                                             {"PARTITION", "partitions"},
                                             {"TEMPORARY PARTITION", "partitions"}};
    AstInsert *insert = &statement->insert;
    TRY(parser_refuse(parser, missing, COUNT_OF(missing)));
    TRY(parser_expect(parser, "INTO"));
    TRY(parse_table_name(parser, &insert->table));
    TRY(parser_refuse(parser, missing, COUNT_OF(missing)));
    if (parser_accept(parser, "WITH LABEL")) {
        TRY(parse_name_or_string(parser, &insert->label));
    }
    Parser ahead = *parser;
    if (parser_accept(&ahead, "(") && !sees_query_start(&ahead)) {
        TRY(parse_name_list(parser, &insert->columns));
    }
    if (!sees_query_start(parser)) {
        return parser_expected(parser, "VALUES or a query");
    }
    return parse_query(parser, &insert->source);
}

MUST_CHECK static Status parse_use(Parser *parser, AstStatement *statement) {
    return parse_database_name(parser, &statement->database.name);
}

MUST_CHECK static Status parse_begin(Parser *parser, AstStatement *statement) {
    (void)statement;
    if (parser_accept(parser, "WITH LABEL")) {
        const char *label;
        return parse_name_or_string(parser, &label);
    }
    while (parser_accept(parser, "WORK") || parser_accept(parser, "READ ONLY") ||
           parser_accept(parser, "READ WRITE") ||
           parser_accept(parser, "WITH CONSISTENT SNAPSHOT")) {
        parser_accept(parser, ",");
    }
    return OK;
}

MUST_CHECK static Status parse_end(Parser *parser, AstStatement *statement) {
    (void)statement;
    parser_accept(parser, "WORK");
    return OK;
}

MUST_CHECK static Status parse_kill(Parser *parser, AstStatement *statement) {
    statement->kill.is_query_only =
        !parser_accept(parser, "CONNECTION") && parser_accept(parser, "QUERY");
    return parse_unsigned(parser, &statement->kill.connection_id);
}

/* EXPLAIN and DESC mean the same, and either may be given a table. */
MUST_CHECK static Status parse_explain(Parser *parser, AstStatement *statement) {
    bool is_analyze = parser_accept(parser, "ANALYZE");
    bool has_option = parser_accept(parser, "VERBOSE") || is_analyze;
    if (!has_option && parser_sees_name(parser)) {
        AstTableName table;
        TRY(parse_table_name(parser, &table));
        statement->kind = STATEMENT_SHOW;
        statement->show = (AstShow){.kind = SHOW_COLUMNS,
                                    .is_describe = true,
                                    .database = table.database,
                                    .table = table.name};
        return OK;
    }
    if (!sees_query_start(parser) && !parser_sees(parser, "INSERT")) {
        return parser_expected(parser, "a query, an INSERT or a table");
    }
    AstStatement *explained = ARENA_NEW(parser->arena, AstStatement);
    statement->explain = (AstExplain){.statement = explained, .is_analyze = is_analyze};
    return parse_body(parser, explained);
}

static const StatementSyntax statement_syntaxes[] = {
    {"INSERT", STATEMENT_INSERT, parse_insert},
    {"CREATE", STATEMENT_CREATE_TABLE, parse_create},
    {"DROP", STATEMENT_DROP_TABLE, parse_drop},
    {"TRUNCATE", STATEMENT_TRUNCATE, parse_truncate},
    {"USE", STATEMENT_USE, parse_use},
    {"SHOW", STATEMENT_SHOW, parse_show},
    {"SET", STATEMENT_SET, parse_set},
    {"BEGIN", STATEMENT_BEGIN, parse_begin},
    {"START TRANSACTION", STATEMENT_BEGIN, parse_begin},
    {"COMMIT", STATEMENT_COMMIT, parse_end},
    {"ROLLBACK", STATEMENT_ROLLBACK, parse_end},
    {"KILL", STATEMENT_KILL, parse_kill},
    {"EXPLAIN", STATEMENT_EXPLAIN, parse_explain},
    {"DESCRIBE", STATEMENT_EXPLAIN, parse_explain},
    {"DESC", STATEMENT_EXPLAIN, parse_explain},
};

/* WITH may lead an INSERT as well as a query. */
MUST_CHECK static Status parse_led_by_with(Parser *parser, AstStatement *statement) {
    AstQuery with;
    TRY(parse_with(parser, &with));
    bool is_insert = parser_accept(parser, "INSERT");
    const AstQuery **query = is_insert ? &statement->insert.source : &statement->query;
    statement->kind = is_insert ? STATEMENT_INSERT : STATEMENT_QUERY;
    TRY(is_insert ? parse_insert(parser, statement) : parse_query(parser, query));
    *query = ast_query_with(parser, &with, *query);
    return OK;
}

MUST_CHECK static Status parse_by_keyword(Parser *parser, AstStatement *statement) {
    if (parser_sees(parser, "WITH")) {
        return parse_led_by_with(parser, statement);
    }
    if (sees_query_start(parser)) {
        statement->kind = STATEMENT_QUERY;
        return parse_query(parser, &statement->query);
    }
    for (size_t index = 0; index < COUNT_OF(statement_syntaxes); index++) {
        if (parser_accept(parser, statement_syntaxes[index].phrase)) {
            statement->kind = statement_syntaxes[index].kind;
            return statement_syntaxes[index].parse(parser, statement);
        }
    }
    TRY(parser_refuse(parser, missing_statements, COUNT_OF(missing_statements)));
    return parser_expected(parser, "a statement");
}

static Status parse_body(Parser *parser, AstStatement *statement) {
    const uint8_t *start = parser->token.text.data;
    TRY(parse_by_keyword(parser, statement));
    statement->text = bytes_at(start, (size_t)(parser->consumed_end - start));
    return OK;
}

static void skip_semicolons(Parser *parser) {
    while (parser_sees(parser, ";")) {
        parser_advance(parser);
    }
}

Status parse_statement(Query *query, Lexer *lexer, const AstStatement **out) {
    Parser parser = {.query = query, .arena = query->arena, .lexer = *lexer};
    parser.token = lexer_next(&parser.lexer);
    skip_semicolons(&parser);
    if (parser.token.kind == TOKEN_END) {
        return fail(ER_EMPTY_QUERY, "Query was empty");
    }
    AstStatement *statement = ARENA_NEW(query->arena, AstStatement);
    TRY(parse_body(&parser, statement));
    if (parser.token.kind != TOKEN_END && !parser_sees(&parser, ";")) {
        return parser_expected(&parser, "the end of the statement");
    }
    *lexer = parser.lexer;
    skip_semicolons(&parser);
    statement->has_more = parser.token.kind != TOKEN_END;
    *out = statement;
    return OK;
}
