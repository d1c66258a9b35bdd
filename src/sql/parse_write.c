/* INSERT, UPDATE and DELETE. */
#include "base/arena.h"
#include "base/status.h"
#include "sql/ast.h"
#include "sql/ast_statement.h"
#include "sql/ast_write.h"
#include "sql/grammar.h"
#include "sql/lexer.h"
#include "sql/statement_grammar.h"

#include <stddef.h>

MUST_CHECK static Status parse_insert(Parser *parser, AstWrite *write) {
    write->overwrites = parser_accept(parser, "OVERWRITE");
    TRY(write->overwrites ? OK : parser_expect(parser, "INTO"));
    parser_accept(parser, "TABLE");
    TRY(parse_table_name(parser, &write->table));
    write->finds_partitions = write->overwrites && parser_accept(parser, "PARTITION ( * )");
    TRY(write->finds_partitions ? OK : parse_partitions(parser, &write->table.partitions));
    if (parser_accept(parser, "WITH LABEL")) {
        TRY(parse_name_or_string(parser, &write->label));
    }
    Parser ahead = *parser;
    if (parser_accept(&ahead, "(") && !parser_sees_query_start(&ahead)) {
        TRY(parse_name_list(parser, &write->columns));
    }
    if (!parser_sees_query_start(parser)) {
        return parser_expected(parser, "VALUES or a query");
    }
    return parse_query(parser, &write->source);
}

MUST_CHECK static Status parse_target(Parser *parser, AstWrite *write, AstQuery *rows) {
    AstTable *table = ARENA_NEW(parser->arena, AstTable);
    table->kind = AST_TABLE_NAMED;
    table->position = parser->token.position;
    TRY(parse_table_name(parser, &write->table));
    TRY(parse_partitions(parser, &write->table.partitions));
    if (parser_accept(parser, "AS") || (parser_sees_alias(parser) && !parser_sees(parser, "SET") &&
                                        !parser_sees(parser, "USING"))) {
        TRY(parse_name(parser, &write->alias));
    }
    table->name = write->table;
    table->alias = write->alias;
    rows->select.from = table;
    return OK;
}

MUST_CHECK static Status parse_changes(Parser *parser, AstWrite *write) {
    TRY(parser_expect(parser, "SET"));
    do {
        Parser start = *parser;
        AstColumnChange change;
        TRY(parse_primary(parser, &change.column));
        if (change.column->kind != AST_COLUMN) {
            return parser_expected(&start, "a column");
        }
        TRY(parser_expect(parser, "="));
        TRY(parse_expr(parser, &change.value));
        LIST_PUSH(parser->arena, &write->changes, change);
    } while (parser_accept(parser, ","));
    return OK;
}

MUST_CHECK static Status parse_other_tables(Parser *parser, AstQuery *rows) {
    AstTable *table = ARENA_NEW(parser->arena, AstTable);
    table->kind = AST_TABLE_JOIN;
    table->position = parser->token.position;
    table->join = (AstJoin){.kind = AST_JOIN_INNER, .left = rows->select.from};
    TRY(parse_from(parser, &table->join.right));
    table->depth = table->join.right->depth + 1;
    rows->select.from = table;
    return OK;
}

/* From the table of an UPDATE or a DELETE on. */
MUST_CHECK static Status parse_change(Parser *parser, AstWrite *write) {
    AstQuery *rows = ARENA_NEW(parser->arena, AstQuery);
    rows->kind = AST_QUERY_SELECT;
    rows->position = parser->token.position;
    write->source = rows;
    TRY(parse_target(parser, write, rows));
    TRY(write->kind == AST_UPDATE ? parse_changes(parser, write) : OK);
    if (parser_accept(parser, write->kind == AST_UPDATE ? "FROM" : "USING")) {
        TRY(parse_other_tables(parser, rows));
    }
    if (parser_accept(parser, "WHERE")) {
        TRY(parse_expr(parser, &rows->select.where));
    }
    return parse_order_and_limit(parser, rows);
}

Status parse_write(Parser *parser, const AstQuery *with, AstStatement *statement) {
    AstWrite *write = &statement->write;
    statement->kind = STATEMENT_WRITE;
    if (parser_accept(parser, "UPDATE")) {
        write->kind = AST_UPDATE;
    } else if (parser_accept(parser, "DELETE")) {
        write->kind = AST_DELETE;
    } else {
        TRY(parser_expect(parser, "INSERT"));
    }
    TRY(parse_hints(parser));
    TRY(write->kind == AST_DELETE ? parser_expect(parser, "FROM") : OK);
    TRY(write->kind == AST_INSERT ? parse_insert(parser, write) : parse_change(parser, write));
    if (with != NULL && write->kind == AST_INSERT) {
        write->source = ast_query_with(parser, with, write->source);
    } else if (with != NULL) {
        ((AstQuery *)write->source)->common_tables = with->common_tables;
    }
    return OK;
}
