/* SHOW and SET. */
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

/* What may follow the phrase. */
typedef enum ShowSubject {
    SUBJECT_NONE,
    SUBJECT_FROM_DATABASE, /* Optional. */
    SUBJECT_FROM_TABLE,
    SUBJECT_FROM_OPTIONAL_TABLE,
    SUBJECT_TABLE,
    SUBJECT_DATABASE,
} ShowSubject;

typedef struct ShowSyntax {
    const char *phrase;
    AstShowKind kind;
    ShowSubject subject;
} ShowSyntax;

static const ShowSyntax show_syntaxes[] = {
    {"DATABASES", SHOW_DATABASES, SUBJECT_NONE},
    {"SCHEMAS", SHOW_DATABASES, SUBJECT_NONE},
    {"TABLES", SHOW_TABLES, SUBJECT_FROM_DATABASE},
    {"TABLE STATUS", SHOW_TABLE_STATUS, SUBJECT_FROM_DATABASE},
    {"COLUMNS", SHOW_COLUMNS, SUBJECT_FROM_TABLE},
    {"FIELDS", SHOW_COLUMNS, SUBJECT_FROM_TABLE},
    {"INDEX", SHOW_INDEXES, SUBJECT_FROM_TABLE},
    {"INDEXES", SHOW_INDEXES, SUBJECT_FROM_TABLE},
    {"KEYS", SHOW_INDEXES, SUBJECT_FROM_TABLE},
    {"CREATE TABLE", SHOW_CREATE_TABLE, SUBJECT_TABLE},
    {"CREATE DATABASE", SHOW_CREATE_DATABASE, SUBJECT_DATABASE},
    {"CREATE SCHEMA", SHOW_CREATE_DATABASE, SUBJECT_DATABASE},
    {"VARIABLES", SHOW_VARIABLES, SUBJECT_NONE},
    {"STATUS", SHOW_STATUS, SUBJECT_NONE},
    {"PROCESSLIST", SHOW_PROCESSLIST, SUBJECT_NONE},
    {"WARNINGS", SHOW_WARNINGS, SUBJECT_NONE},
    {"ERRORS", SHOW_WARNINGS, SUBJECT_NONE},
    {"DATA", SHOW_DATA, SUBJECT_FROM_OPTIONAL_TABLE},
    {"CATALOGS", SHOW_CATALOGS, SUBJECT_NONE},
    {"ENGINES", SHOW_ENGINES, SUBJECT_NONE},
    {"COLLATION", SHOW_COLLATION, SUBJECT_NONE},
    {"CHARSET", SHOW_CHARSET, SUBJECT_NONE},
    {"CHARACTER SET", SHOW_CHARSET, SUBJECT_NONE},
};

static bool accept_from(Parser *parser) {
    return parser_accept(parser, "FROM") || parser_accept(parser, "IN");
}

MUST_CHECK static Status parse_show_subject(Parser *parser, ShowSubject subject, AstShow *show) {
    if (subject == SUBJECT_NONE) {
        return OK;
    }
    if (subject == SUBJECT_DATABASE) {
        return parse_database_name(parser, &show->database);
    }
    if (subject == SUBJECT_FROM_TABLE && !accept_from(parser)) {
        return parser_expected(parser, "FROM");
    }
    if (subject == SUBJECT_FROM_OPTIONAL_TABLE && !accept_from(parser)) {
        return OK;
    }
    if (subject != SUBJECT_FROM_DATABASE) {
        AstTableName table;
        TRY(parse_table_name(parser, &table));
        show->database = table.database;
        show->table = table.name;
    }
    return accept_from(parser) ? parse_database_name(parser, &show->database) : OK;
}

Status parse_show(Parser *parser, AstStatement *statement) {
    AstShow *show = &statement->show;
    statement->kind = STATEMENT_SHOW;
    show->is_full = parser_accept(parser, "FULL");
    show->is_global = !parser_accept(parser, "SESSION") && parser_accept(parser, "GLOBAL");
    for (size_t index = 0; index < COUNT_OF(show_syntaxes); index++) {
        if (!parser_accept(parser, show_syntaxes[index].phrase)) {
            continue;
        }
        show->kind = show_syntaxes[index].kind;
        TRY(parse_show_subject(parser, show_syntaxes[index].subject, show));
        if (parser_accept(parser, "LIKE")) {
            return parse_string(parser, &show->like);
        }
        return parser_accept(parser, "WHERE") ? parse_expr(parser, &show->where) : OK;
    }
    if (parser->token.kind != TOKEN_WORD) {
        return parser_expected(parser, "what to show, such as TABLES");
    }
    return parser_unsupported(parser,
                              arena_printf(parser->arena, "SHOW %s", parser->token.spelling));
}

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

Status parse_set(Parser *parser, AstStatement *statement) {
    static const MissingFeature missing[] = {{"PASSWORD", "passwords"},
                                             {"PROPERTY", "user properties"}};
    statement->kind = STATEMENT_SET;
    TRY(parser_refuse(parser, missing, COUNT_OF(missing)));
    do {
        AstAssignment assignment = {0};
        TRY(query_check(parser->query));
        TRY(parse_assignment(parser, &assignment));
        LIST_PUSH(parser->arena, &statement->assignments, assignment);
    } while (parser_accept(parser, ","));
    return OK;
}
