/* SET and UNSET. */
#include "base/arena.h"
#include "base/bytes.h"
#include "base/query.h"
#include "base/status.h"
#include "sql/ast.h"
#include "sql/ast_statement.h"
#include "sql/grammar.h"
#include "sql/lexer.h"
#include "sql/statement_grammar.h"

#include <stdbool.h>
#include <stddef.h>

static const AstExpr *string_literal(Parser *parser, const char *text) {
    AstExpr *string = ast_new(parser, AST_STRING, parser->token.position);
    string->string = bytes_of(text);
    return string;
}

MUST_CHECK static Status parse_transaction_option(Parser *parser, AstAssignment *assignment) {
    static const struct {
        const char *phrase;
        const char *variable;
        const char *value;
    } options[] = {
        {"READ ONLY", "transaction_read_only", "1"},
        {"READ WRITE", "transaction_read_only", "0"},
        {"ISOLATION LEVEL READ UNCOMMITTED", "transaction_isolation", "READ-UNCOMMITTED"},
        {"ISOLATION LEVEL READ COMMITTED", "transaction_isolation", "READ-COMMITTED"},
        {"ISOLATION LEVEL REPEATABLE READ", "transaction_isolation", "REPEATABLE-READ"},
        {"ISOLATION LEVEL SERIALIZABLE", "transaction_isolation", "SERIALIZABLE"},
    };
    for (size_t index = 0; index < COUNT_OF(options); index++) {
        if (parser_accept(parser, options[index].phrase)) {
            assignment->name = options[index].variable;
            assignment->value = string_literal(parser, options[index].value);
            return OK;
        }
    }
    return parser_expected(parser, "ISOLATION LEVEL, READ ONLY or READ WRITE");
}

MUST_CHECK static Status parse_character_set(Parser *parser, AstAssignment *assignment) {
    const char *name;
    assignment->name = "character_set_client";
    if (!parser_accept(parser, "DEFAULT")) {
        TRY(parse_name_or_string(parser, &name));
        assignment->value = string_literal(parser, name);
    }
    return parser_accept(parser, "COLLATE") ? parse_name_or_string(parser, &name) : OK;
}

/* Sizes such as 2G are words too. */
MUST_CHECK static Status parse_assigned_value(Parser *parser, AstAssignment *assignment) {
    if (!parser_accept(parser, ":=")) {
        TRY(parser_expect(parser, "="));
    }
    if (parser_accept(parser, "DEFAULT")) {
        return OK;
    }
    if (parser_sees(parser, "ON")) {
        assignment->value = string_literal(parser, parser_take_text(parser));
        return OK;
    }
    TRY(parse_expr(parser, &assignment->value));
    if (assignment->scope != VARIABLE_USER && assignment->value->kind == AST_COLUMN &&
        assignment->value->qualifier.name == NULL) {
        assignment->value = string_literal(parser, assignment->value->name);
    }
    return OK;
}

MUST_CHECK static Status parse_assignment(Parser *parser, AstAssignment *assignment) {
    if (parser_accept(parser, "NAMES") || parser_accept(parser, "CHARSET") ||
        parser_accept(parser, "CHARACTER SET")) {
        return parse_character_set(parser, assignment);
    }
    if (parser_accept(parser, "@")) {
        assignment->scope = VARIABLE_USER;
        TRY(parse_name_or_string(parser, &assignment->name));
        return parse_assigned_value(parser, assignment);
    }
    bool is_global = false;
    if (parser_accept(parser, "@@")) {
        TRY(parse_system_variable(parser, &assignment->name, &is_global));
    } else if (!parser_accept(parser, "SESSION") && !parser_accept(parser, "LOCAL")) {
        is_global = parser_accept(parser, "GLOBAL");
    }
    assignment->scope = is_global ? VARIABLE_GLOBAL : VARIABLE_SESSION;
    if (assignment->name == NULL) {
        if (parser_accept(parser, "TRANSACTION") || parser_sees(parser, "READ") ||
            parser_sees(parser, "ISOLATION LEVEL")) {
            return parse_transaction_option(parser, assignment);
        }
        TRY(parse_name(parser, &assignment->name));
    }
    return parse_assigned_value(parser, assignment);
}

Status parse_set_statement(Parser *parser, AstStatement *statement) {
    static const MissingFeature missing[] = {{"PASSWORD", "passwords"},
                                             {"PROPERTY", "user properties"}};
    TRY(parser_refuse(parser, missing, COUNT_OF(missing)));
    do {
        AstAssignment assignment = {0};
        TRY(query_check(parser->query));
        TRY(parse_assignment(parser, &assignment));
        LIST_PUSH(parser->arena, &statement->assignments, assignment);
    } while (parser_accept(parser, ","));
    return OK;
}

Status parse_unset(Parser *parser, AstStatement *statement) {
    bool is_global = !parser_accept(parser, "SESSION") && !parser_accept(parser, "LOCAL") &&
                     parser_accept(parser, "GLOBAL");
    AstAssignment assignment = {.scope = is_global ? VARIABLE_GLOBAL : VARIABLE_SESSION};
    TRY(parser_expect(parser, "VARIABLE"));
    if (!parser_accept(parser, "ALL")) {
        TRY(parse_name(parser, &assignment.name));
    }
    LIST_PUSH(parser->arena, &statement->assignments, assignment);
    return OK;
}
