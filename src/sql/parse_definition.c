/* CREATE, DROP and TRUNCATE. */
#include "base/arena.h"
#include "base/query.h"
#include "base/status.h"
#include "sql/ast.h"
#include "sql/ast_statement.h"
#include "sql/grammar.h"
#include "sql/lexer.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <strings.h>

enum {
    BUCKETS_DEFAULT = 10
};

static const MissingFeature missing_objects[] = {
    {"VIEW", "views"},
    {"OR REPLACE", "views"},
    {"MATERIALIZED VIEW", "materialized views"},
    {"INDEX", "indexes"},
    {"CATALOG", "external catalogs"},
    {"EXTERNAL", "external tables"},
    {"TEMPORARY", "temporary tables"},
    {"USER", "users and roles"},
    {"ROLE", "users and roles"},
    {"ROUTINE LOAD", NULL},
    {"FUNCTION", "user-defined functions"},
    {"JOB", "jobs"},
};

static const MissingFeature missing_column_options[] = {
    {"SUM", "AGGREGATE KEY tables"},
    {"MIN", "AGGREGATE KEY tables"},
    {"MAX", "AGGREGATE KEY tables"},
    {"REPLACE", "AGGREGATE KEY tables"},
    {"REPLACE_IF_NOT_NULL", "AGGREGATE KEY tables"},
    {"AUTO_INCREMENT", NULL},
    {"AS", "generated columns"},
    {"GENERATED", "generated columns"},
    {"ON UPDATE", NULL},
    {"PRIMARY KEY", "UNIQUE KEY tables"},
};

static const MissingFeature missing_table_clauses[] = {
    {"UNIQUE KEY", "UNIQUE KEY tables"},
    {"AGGREGATE KEY", "AGGREGATE KEY tables"},
    {"PARTITION BY", "partitions"},
    {"AUTO PARTITION", "partitions"},
    {"CLUSTER BY", NULL},
    {"ROLLUP", NULL},
    {"AS", "CREATE TABLE AS SELECT"},
    {"SELECT", "CREATE TABLE AS SELECT"},
};

MUST_CHECK static Status parse_default(Parser *parser, AstColumnDef *column) {
    if (parser_accept(parser, "NULL")) {
        column->default_kind = AST_DEFAULT_NULL;
    } else if (parser_accept(parser, "CURRENT_DATE")) {
        column->default_kind = AST_DEFAULT_CURRENT_DATE;
    } else if (parser_accept(parser, "CURRENT_TIMESTAMP")) {
        column->default_kind = AST_DEFAULT_CURRENT_TIMESTAMP;
        /* The column's own precision decides. */
        uint64_t precision;
        if (!parser_accept(parser, "( )") && parser_accept(parser, "(")) {
            TRY(parse_unsigned(parser, &precision));
            TRY(parser_expect(parser, ")"));
        }
    } else {
        column->default_kind = AST_DEFAULT_TEXT;
        const char *sign = parser_accept(parser, "-") ? "-" : "";
        if (parser->token.kind != TOKEN_NUMBER && sign[0] != 0) {
            return parser_expected(parser, "a number");
        }
        if (parser->token.kind != TOKEN_NUMBER && !parser_sees(parser, "TRUE") &&
            !parser_sees(parser, "FALSE")) {
            return parse_string(parser, &column->default_text);
        }
        column->default_text = arena_printf(parser->arena, "%s%s", sign, parser_take_text(parser));
    }
    return OK;
}

MUST_CHECK static Status parse_column_def(Parser *parser, AstColumnDef *column) {
    column->is_nullable = true;
    TRY(parse_name(parser, &column->name));
    TRY(parse_column_type(parser, &column->type));
    for (;;) {
        if (parser_accept(parser, "NOT NULL")) {
            column->is_nullable = false;
        } else if (parser_accept(parser, "NULL")) {
            column->is_nullable = true;
        } else if (parser_accept(parser, "DEFAULT")) {
            TRY(parse_default(parser, column));
        } else if (parser_accept(parser, "COMMENT")) {
            TRY(parse_string(parser, &column->comment));
        } else {
            return parser_refuse(parser, missing_column_options, COUNT_OF(missing_column_options));
        }
    }
}

/* `INDEX name (` starts an index, and `index INT` a column. */
static bool sees_index(const Parser *parser) {
    if (!parser_sees(parser, "INDEX")) {
        return false;
    }
    Parser ahead = *parser;
    AstColumnDef column;
    return parse_column_def(&ahead, &column) != OK;
}

MUST_CHECK static Status parse_column_defs(Parser *parser, AstCreateTable *create) {
    TRY(parser_expect(parser, "("));
    do {
        if (sees_index(parser)) {
            return parser_unsupported(parser, "indexes");
        }
        AstColumnDef column = {0};
        TRY(query_check(parser->query));
        TRY(parse_column_def(parser, &column));
        LIST_PUSH(parser->arena, &create->columns, column);
    } while (parser_accept(parser, ",") && !parser_sees(parser, ")"));
    return parser_expect(parser, ")");
}

MUST_CHECK static Status parse_distribution(Parser *parser, AstCreateTable *create) {
    create->has_distribution = true;
    if (parser_accept(parser, "HASH")) {
        TRY(parse_name_list(parser, &create->bucket_columns));
    } else if (!parser_accept(parser, "RANDOM")) {
        return parser_expected(parser, "HASH or RANDOM");
    }
    if (parser_accept(parser, "BUCKETS AUTO")) {
        create->bucket_count = 0;
    } else if (parser_accept(parser, "BUCKETS")) {
        Parser start = *parser;
        uint64_t count;
        TRY(parse_unsigned(parser, &count));
        if (count == 0 || count > INT32_MAX) {
            return parser_expected(&start, "a number of buckets above zero");
        }
        create->bucket_count = (uint32_t)count;
    }
    return OK;
}

MUST_CHECK static Status parse_engine(Parser *parser) {
    const char *engine;
    parser_accept(parser, "=");
    Parser start = *parser;
    TRY(parse_name_or_string(parser, &engine));
    return strcasecmp(engine, "olap") == 0 ? OK : parser_unsupported(&start, "engines but OLAP");
}

MUST_CHECK static Status parse_table_clauses(Parser *parser, AstCreateTable *create) {
    for (;;) {
        if (parser_accept(parser, "ENGINE")) {
            TRY(parse_engine(parser));
        } else if (create->key_columns.count == 0 && parser_accept(parser, "DUPLICATE KEY")) {
            TRY(parse_name_list(parser, &create->key_columns));
        } else if (parser_accept(parser, "COMMENT")) {
            parser_accept(parser, "=");
            TRY(parse_string(parser, &create->comment));
        } else if (!create->has_distribution && parser_accept(parser, "DISTRIBUTED BY")) {
            TRY(parse_distribution(parser, create));
        } else if (parser_accept(parser, "PROPERTIES")) {
            TRY(parse_properties(parser, &create->properties));
        } else {
            return parser_refuse(parser, missing_table_clauses, COUNT_OF(missing_table_clauses));
        }
    }
}

MUST_CHECK static Status parse_create_table(Parser *parser, AstCreateTable *create) {
    create->if_not_exists = parser_accept(parser, "IF NOT EXISTS");
    create->bucket_count = BUCKETS_DEFAULT;
    TRY(parse_table_name(parser, &create->table));
    if (parser_accept(parser, "LIKE")) {
        return parse_table_name(parser, &create->like);
    }
    if (!parser_sees(parser, "(")) {
        TRY(parse_table_clauses(parser, create));
        return parser_expected(parser, "a list of columns");
    }
    TRY(parse_column_defs(parser, create));
    return parse_table_clauses(parser, create);
}

static bool accept_database(Parser *parser) {
    return parser_accept(parser, "DATABASE") || parser_accept(parser, "SCHEMA");
}

MUST_CHECK static Status expect_table(Parser *parser) {
    TRY(parser_refuse(parser, missing_objects, COUNT_OF(missing_objects)));
    return parser_accept(parser, "TABLE") ? OK : parser_expected(parser, "TABLE or DATABASE");
}

Status parse_create(Parser *parser, AstStatement *statement) {
    if (accept_database(parser)) {
        AstDatabase *database = &statement->database;
        statement->kind = STATEMENT_CREATE_DATABASE;
        database->is_conditional = parser_accept(parser, "IF NOT EXISTS");
        TRY(parse_database_name(parser, &database->name));
        return parser_accept(parser, "PROPERTIES") ? parse_properties(parser, &database->properties)
                                                   : OK;
    }
    statement->kind = STATEMENT_CREATE_TABLE;
    TRY(expect_table(parser));
    return parse_create_table(parser, &statement->create_table);
}

Status parse_drop(Parser *parser, AstStatement *statement) {
    if (accept_database(parser)) {
        statement->kind = STATEMENT_DROP_DATABASE;
        statement->database.is_conditional = parser_accept(parser, "IF EXISTS");
        TRY(parse_database_name(parser, &statement->database.name));
    } else {
        statement->kind = STATEMENT_DROP_TABLE;
        TRY(expect_table(parser));
        statement->drop_table.if_exists = parser_accept(parser, "IF EXISTS");
        TRY(parse_table_name(parser, &statement->drop_table.table));
    }
    parser_accept(parser, "FORCE");
    return OK;
}

Status parse_truncate(Parser *parser, AstStatement *statement) {
    statement->kind = STATEMENT_TRUNCATE;
    parser_accept(parser, "TABLE");
    TRY(parse_table_name(parser, &statement->drop_table.table));
    if (parser_sees(parser, "PARTITION") || parser_sees(parser, "PARTITIONS")) {
        return parser_unsupported(parser, "partitions");
    }
    parser_accept(parser, "FORCE");
    return OK;
}
