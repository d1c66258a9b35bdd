#include "sql/parser.h"

#include "base/arena.h"
#include "base/bytes.h"
#include "base/query.h"
#include "base/status.h"
#include "sql/ast.h"
#include "sql/ast_definition.h"
#include "sql/ast_statement.h"
#include "sql/grammar.h"
#include "sql/lexer.h"
#include "sql/statement/access.h"
#include "sql/statement/backup.h"
#include "sql/statement_grammar.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef struct StatementSyntax {
    const char *phrase;
    AstStatementKind kind;  /* Unless `parse` changes it. */
    StatementParser *parse; /* NULL if the phrase is all of it. */
} StatementSyntax;

static const MissingFeature missing_statements[] = {
    {"REFRESH", NULL}, {"LOAD", NULL},  {"EXPORT", NULL},
    {"ADMIN", NULL},   {"MERGE", NULL}, {"CANCEL", NULL},
};

/* After CREATE, ALTER or DROP. */
static const MissingFeature missing_objects[] = {
    {"UNIQUE INDEX", "unique indexes (use UNIQUE KEY)"},
    {"EXTERNAL", "external tables"},
    {"TEMPORARY", "temporary tables"},
    {"ROW POLICY", "row policies"},
    {"FUNCTION", "user-defined functions"},
    {"ALIAS FUNCTION", "user-defined functions"},
    {"GLOBAL", "user-defined functions"},
    {"PROCEDURE", "procedures"},
    {"JOB", "jobs"},
    {"RESOURCE", "resources"},
    {"WORKLOAD", "workload groups"},
    {"STORAGE", "storage policies and vaults"},
    {"SYSTEM", "ALTER SYSTEM"},
};

MUST_CHECK static Status parse_body(Parser *parser, AstStatement *statement);

bool parser_sees_query_start(const Parser *parser) {
    return parser_sees_query(parser) || parser_sees(parser, "(");
}

static bool sees_write(const Parser *parser) {
    return parser_sees(parser, "INSERT") || parser_sees(parser, "UPDATE") ||
           parser_sees(parser, "DELETE");
}

MUST_CHECK static Status parse_use(Parser *parser, AstStatement *statement) {
    return parse_database_name(parser, &statement->database.name);
}

/* Dump tools send these, and Doris ignores them too. */
MUST_CHECK static Status parse_lock(Parser *parser, AstStatement *statement) {
    statement->ignored = "LOCK TABLES";
    do {
        AstTableName table;
        TRY(parse_table_name(parser, &table));
        if (!parser_accept(parser, "READ LOCAL") && !parser_accept(parser, "READ")) {
            TRY(parser_expect(parser, "WRITE"));
        }
    } while (parser_accept(parser, ","));
    return OK;
}

MUST_CHECK static Status parse_begin(Parser *parser, AstStatement *statement) {
    if (parser_accept(parser, "WITH LABEL")) {
        return parse_name_or_string(parser, &statement->label);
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

/* The partitions and the type only narrow the work, so the whole table serves for them. */
MUST_CHECK static Status parse_compact(Parser *parser, AstStatement *statement) {
    TRY(parse_table_name(parser, &statement->table));
    if (parser_accept(parser, "PARTITION")) {
        AstNameList partitions = {0};
        const char *partition;
        TRY(parser_sees(parser, "(") ? parse_name_list(parser, &partitions)
                                     : parse_name(parser, &partition));
    }
    const char *type;
    return parser_accept(parser, "WHERE TYPE =") ? parse_string(parser, &type) : OK;
}

MUST_CHECK static Status parse_describe_source(Parser *parser, AstStatement *statement) {
    AstQuery *query = ARENA_NEW(parser->arena, AstQuery);
    query->kind = AST_QUERY_SELECT;
    AstSelectItem star = {.expr = ast_new(parser, AST_STAR, parser->token.position)};
    LIST_PUSH(parser->arena, &query->select.items, star);
    statement->kind = STATEMENT_DESCRIBE_SOURCE;
    statement->query = query;
    Parser start = *parser;
    TRY(parse_from(parser, &query->select.from));
    return query->select.from->kind == AST_TABLE_FUNCTION
               ? OK
               : parser_expected(&start, "a table function");
}

/* After a query. */
MUST_CHECK static Status parse_export(Parser *parser, AstStatement *statement) {
    AstExport export = {.query = statement->query, .format = "csv"};
    TRY(parse_string(parser, &export.target));
    TRY(parser_accept(parser, "FORMAT AS") ? parse_name_or_string(parser, &export.format) : OK);
    TRY(parser_accept(parser, "PROPERTIES") ? parse_properties(parser, &export.properties) : OK);
    statement->kind = STATEMENT_EXPORT;
    statement->export = export;
    return OK;
}

/* EXPLAIN and DESC mean the same, and either may be given a table. */
MUST_CHECK static Status parse_explain(Parser *parser, AstStatement *statement) {
    bool is_function = parser_sees(parser, "FUNCTION") && parser_peek(parser).kind == TOKEN_WORD;
    if ((is_function && parser_accept(parser, "FUNCTION")) || parser->token.kind == TOKEN_STRING) {
        return parse_describe_source(parser, statement);
    }
    bool is_analyze = parser_accept(parser, "ANALYZE");
    bool has_option = parser_accept(parser, "VERBOSE") || is_analyze;
    if (!has_option && parser_sees_name(parser) && !sees_write(parser)) {
        return parse_describe(parser, statement);
    }
    if (!parser_sees_query_start(parser) && !sees_write(parser)) {
        return parser_expected(parser, "a query, a write or a table");
    }
    AstStatement *explained = ARENA_NEW(parser->arena, AstStatement);
    statement->explain = (AstExplain){.statement = explained, .is_analyze = is_analyze};
    return parse_body(parser, explained);
}

static const StatementSyntax statement_syntaxes[] = {
    {"ADMIN COMPACT TABLE", STATEMENT_COMPACT, parse_compact},
    {"ADMIN SET FRONTEND CONFIG", STATEMENT_SET_CONFIG, parse_set_config},
    {"ADMIN SET ALL FRONTENDS CONFIG", STATEMENT_SET_CONFIG, parse_set_config},
    {"ADMIN SET CONFIG", STATEMENT_SET_CONFIG, parse_set_config},
    {"ADMIN SHOW FRONTEND CONFIG", STATEMENT_SHOW_CONFIG, parse_show_config},
    {"ADMIN SHOW CONFIG", STATEMENT_SHOW_CONFIG, parse_show_config},
    {"SHOW FRONTEND CONFIG", STATEMENT_SHOW_CONFIG, parse_show_config},
    {"SHOW CONFIG", STATEMENT_SHOW_CONFIG, parse_show_config},
    {"CREATE DATABASE", STATEMENT_CREATE_DATABASE, parse_create_database},
    {"CREATE SCHEMA", STATEMENT_CREATE_DATABASE, parse_create_database},
    {"ALTER DATABASE", STATEMENT_ALTER_DATABASE, parse_alter_database},
    {"DROP DATABASE", STATEMENT_DROP_DATABASE, parse_drop_database},
    {"DROP SCHEMA", STATEMENT_DROP_DATABASE, parse_drop_database},
    {"CREATE TABLE", STATEMENT_CREATE_TABLE, parse_create_table},
    {"ALTER TABLE", STATEMENT_ALTER_TABLE, parse_alter_table},
    {"DROP TABLE", STATEMENT_DROP_TABLE, parse_drop_table},
    {"TRUNCATE", STATEMENT_TRUNCATE, parse_truncate},
    {"CREATE INDEX", STATEMENT_ALTER_TABLE, parse_create_index},
    {"BUILD INDEX", STATEMENT_ALTER_TABLE, parse_build_index},
    {"DROP INDEX", STATEMENT_ALTER_TABLE, parse_drop_index},
    {"CREATE VIEW", STATEMENT_DEFINE_VIEW, parse_create_view},
    {"CREATE OR REPLACE VIEW", STATEMENT_DEFINE_VIEW, parse_replace_view},
    {"ALTER VIEW", STATEMENT_DEFINE_VIEW, parse_alter_view},
    {"DROP VIEW", STATEMENT_DROP_TABLE, parse_drop_view},
    {"CREATE ROUTINE LOAD", STATEMENT_ROUTINE_LOAD, parse_create_routine_load},
    {"ALTER ROUTINE LOAD", STATEMENT_ROUTINE_LOAD, parse_alter_routine_load},
    {"PAUSE MATERIALIZED VIEW JOB ON", STATEMENT_MATERIALIZED, parse_pause_view},
    {"RESUME MATERIALIZED VIEW JOB ON", STATEMENT_MATERIALIZED, parse_resume_view},
    {"PAUSE", STATEMENT_ROUTINE_LOAD, parse_pause},
    {"RESUME", STATEMENT_ROUTINE_LOAD, parse_resume},
    {"STOP", STATEMENT_ROUTINE_LOAD, parse_stop},
    {"CREATE MATERIALIZED VIEW", STATEMENT_MATERIALIZED, parse_create_materialized},
    {"ALTER MATERIALIZED VIEW", STATEMENT_MATERIALIZED, parse_alter_materialized},
    {"DROP MATERIALIZED VIEW", STATEMENT_MATERIALIZED, parse_drop_materialized},
    {"REFRESH MATERIALIZED VIEW", STATEMENT_MATERIALIZED, parse_refresh},
    {"EXPLAIN REFRESH MATERIALIZED VIEW", STATEMENT_MATERIALIZED, parse_explain_refresh},
    {"CANCEL MATERIALIZED VIEW TASK", STATEMENT_MATERIALIZED, parse_cancel_task},
    {"CANCEL ALTER TABLE MATERIALIZED VIEW FROM", STATEMENT_MATERIALIZED, parse_cancel_build},
    {"CANCEL ALTER TABLE ROLLUP FROM", STATEMENT_MATERIALIZED, parse_cancel_build},
    {"RECOVER", STATEMENT_RECOVER, parse_recover},
    {"DROP CATALOG RECYCLE BIN", STATEMENT_PURGE, parse_purge},
    {"CREATE CATALOG", STATEMENT_CATALOG, parse_create_catalog},
    {"ALTER CATALOG", STATEMENT_CATALOG, parse_alter_catalog},
    {"DROP CATALOG", STATEMENT_CATALOG, parse_drop_catalog},
    {"REFRESH CATALOG", STATEMENT_CATALOG, parse_refresh_catalog},
    {"REFRESH DATABASE", STATEMENT_CATALOG, parse_refresh_database},
    {"REFRESH TABLE", STATEMENT_CATALOG, parse_refresh_table},
    {"ANALYZE", STATEMENT_ANALYZE, parse_analyze},
    {"USE", STATEMENT_USE, parse_use},
    {"SWITCH", STATEMENT_CATALOG, parse_switch},
    {"SYNC", STATEMENT_NOTHING, NULL},
    {"LOCK TABLES", STATEMENT_NOTHING, parse_lock},
    {"UNLOCK TABLES", STATEMENT_NOTHING, NULL},
    {"SHOW", STATEMENT_SHOW, parse_show_statement},
    {"SET", STATEMENT_SET, parse_set_statement},
    {"UNSET", STATEMENT_SET, parse_unset},
    {"BEGIN", STATEMENT_BEGIN, parse_begin},
    {"START TRANSACTION", STATEMENT_BEGIN, parse_begin},
    {"COMMIT", STATEMENT_COMMIT, parse_end},
    {"ROLLBACK", STATEMENT_ROLLBACK, parse_end},
    {"PREPARE", STATEMENT_PREPARED, parse_prepare},
    {"EXECUTE", STATEMENT_PREPARED, parse_execute},
    {"DEALLOCATE PREPARE", STATEMENT_PREPARED, parse_deallocate},
    {"DROP PREPARE", STATEMENT_PREPARED, parse_deallocate},
    {"KILL", STATEMENT_KILL, parse_kill},
    {"EXPLAIN", STATEMENT_EXPLAIN, parse_explain},
    {"DESCRIBE", STATEMENT_EXPLAIN, parse_explain},
    {"DESC", STATEMENT_EXPLAIN, parse_explain},
};

/* WITH may lead a write as well as a query. */
MUST_CHECK static Status parse_led_by_with(Parser *parser, AstStatement *statement) {
    AstQuery with;
    TRY(parse_with(parser, &with));
    if (sees_write(parser)) {
        return parse_write(parser, &with, statement);
    }
    statement->kind = STATEMENT_QUERY;
    TRY(parse_query(parser, &statement->query));
    statement->query = ast_query_with(parser, &with, statement->query);
    return OK;
}

MUST_CHECK static Status parse_by_keyword(Parser *parser, AstStatement *statement) {
    if (parser_sees(parser, "WITH")) {
        return parse_led_by_with(parser, statement);
    }
    if (sees_write(parser)) {
        return parse_write(parser, NULL, statement);
    }
    if (parser_sees_query_start(parser)) {
        statement->kind = STATEMENT_QUERY;
        return parse_query(parser, &statement->query);
    }
    if (parser_sees_access(parser)) {
        return parse_access(parser, statement);
    }
    if (parser_sees_backup(parser)) {
        return parse_backup(parser, statement);
    }
    for (size_t index = 0; index < COUNT_OF(statement_syntaxes); index++) {
        const StatementSyntax *syntax = &statement_syntaxes[index];
        if (parser_accept(parser, syntax->phrase)) {
            statement->kind = syntax->kind;
            return syntax->parse != NULL ? syntax->parse(parser, statement) : OK;
        }
    }
    if (parser_accept(parser, "CREATE") || parser_accept(parser, "ALTER") ||
        parser_accept(parser, "DROP")) {
        TRY(parser_refuse(parser, missing_objects, COUNT_OF(missing_objects)));
        return parser_expected(parser, "TABLE, VIEW, INDEX or DATABASE");
    }
    TRY(parser_refuse(parser, missing_statements, COUNT_OF(missing_statements)));
    return parser_expected(parser, "a statement");
}

static Status parse_body(Parser *parser, AstStatement *statement) {
    const uint8_t *start = parser->token.text.data;
    TRY(parse_by_keyword(parser, statement));
    if (statement->kind == STATEMENT_QUERY && parser_accept(parser, "INTO OUTFILE")) {
        TRY(parse_export(parser, statement));
    }
    statement->text = bytes_at(start, (size_t)(parser->consumed_end - start));
    return OK;
}

static void skip_semicolons(Parser *parser) {
    while (parser_sees(parser, ";")) {
        parser_advance(parser);
    }
}

Status parse_statement(Query *query, Lexer *lexer, const AstStatement **out) {
    Parser parser = {
        .query = query, .arena = query->arena, .catalog = query->catalog, .lexer = *lexer};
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
    statement->hints = parser.setting_hints;
    statement->parameter_count = parser.parameter_count;
    *lexer = parser.lexer;
    skip_semicolons(&parser);
    statement->has_more = parser.token.kind != TOKEN_END;
    *out = statement;
    return OK;
}

Status parse_type_text(Query *query, const char *text, Type *out) {
    Parser parser = {.query = query, .arena = query->arena, .lexer = lexer_over(bytes_of(text))};
    parser.token = lexer_next(&parser.lexer);
    TRY(parse_column_type(&parser, out));
    return parser.token.kind == TOKEN_END ? OK : parser_expected(&parser, "the end of the type");
}
