/* The definitions of partitions. */
#include "base/arena.h"
#include "base/query.h"
#include "base/status.h"
#include "sql/ast_definition.h"
#include "sql/grammar.h"
#include "sql/lexer.h"
#include "sql/statement_grammar.h"

#include <stdbool.h>
#include <stddef.h>

MUST_CHECK static Status parse_bound(Parser *parser, AstTuple *tuple) {
    AstBound bound = {.is_maximum =
                          parser_accept(parser, "MAXVALUE") || parser_accept(parser, "MAX_VALUE")};
    bool is_bare = bound.is_maximum || parser_accept(parser, "NULL") ||
                   parser_accept(parser, "MINVALUE") || parser_accept(parser, "MIN_VALUE");
    const char *sign = !is_bare && parser_accept(parser, "-") ? "-" : "";
    if (is_bare) {
        bound.text = NULL;
    } else if (parser->token.kind == TOKEN_NUMBER || parser_sees(parser, "TRUE") ||
               parser_sees(parser, "FALSE")) {
        bound.text = arena_printf(parser->arena, "%s%s", sign, parser_take_text(parser));
    } else if (*sign != '\0') {
        return parser_expected(parser, "a number");
    } else {
        TRY(parse_string(parser, &bound.text));
    }
    LIST_PUSH(parser->arena, tuple, bound);
    return query_check(parser->query);
}

/* One value, or several in parentheses. */
MUST_CHECK static Status parse_tuple(Parser *parser, AstPartitionDef *partition) {
    AstTuple tuple = {0};
    bool is_enclosed = parser_accept(parser, "(");
    do {
        TRY(parse_bound(parser, &tuple));
    } while (is_enclosed && parser_accept(parser, ","));
    LIST_PUSH(parser->arena, &partition->tuples, tuple);
    return is_enclosed ? parser_expect(parser, ")") : OK;
}

MUST_CHECK static Status parse_values(Parser *parser, AstPartitionDef *partition) {
    if (parser_accept(parser, "LESS THAN")) {
        partition->form = AST_PARTITION_LESS_THAN;
        return parse_tuple(parser, partition);
    }
    if (parser_accept(parser, "[")) {
        partition->form = AST_PARTITION_BETWEEN;
        TRY(parse_tuple(parser, partition));
        TRY(parser_expect(parser, ","));
        TRY(parse_tuple(parser, partition));
        return parser_expect(parser, ")");
    }
    if (parser_accept(parser, "IN ( )")) {
        return OK;
    }
    if (!parser_accept(parser, "IN (")) {
        return parser_expected(parser, "LESS THAN, IN or '['");
    }
    do {
        TRY(parse_tuple(parser, partition));
    } while (parser_accept(parser, ","));
    return parser_expect(parser, ")");
}

Status parse_partition_def(Parser *parser, AstPartitionDef *out) {
    *out = (AstPartitionDef){.form = AST_PARTITION_IN,
                             .if_not_exists = parser_accept(parser, "IF NOT EXISTS")};
    TRY(parse_name(parser, &out->name));
    if (parser_accept(parser, "VALUES")) {
        TRY(parse_values(parser, out));
    }
    return parser_sees(parser, "(") ? parse_properties(parser, &out->properties) : OK;
}

Status parse_partition_series(Parser *parser, AstPartitionDef *out) {
    *out = (AstPartitionDef){.form = AST_PARTITION_SERIES};
    TRY(parse_tuple(parser, out));
    TRY(parser_expect(parser, "TO"));
    TRY(parse_tuple(parser, out));
    TRY(parser_expect(parser, "INTERVAL"));
    TRY(parse_unsigned(parser, &out->step));
    bool has_unit = parser->token.kind == TOKEN_WORD && !parser_sees(parser, "PROPERTIES");
    return has_unit ? parse_time_unit(parser, &out->unit) : OK;
}

/* A column, or date_trunc() of one, with its arguments in either order. */
MUST_CHECK static Status parse_partition_column(Parser *parser, AstPartitionBy *by) {
    const char *name;
    if (!parser_accept(parser, "DATE_TRUNC (")) {
        TRY(parse_name(parser, &name));
        LIST_PUSH(parser->arena, &by->columns, name);
        return parser_sees(parser, "(")
                   ? parser_unsupported(parser, "partitions by any function but date_trunc")
                   : query_check(parser->query);
    }
    bool unit_is_first = parser->token.kind == TOKEN_STRING;
    TRY(unit_is_first ? parse_string(parser, &by->unit) : parse_name(parser, &name));
    TRY(parser_expect(parser, ","));
    TRY(unit_is_first ? parse_name(parser, &name) : parse_string(parser, &by->unit));
    LIST_PUSH(parser->arena, &by->columns, name);
    by->is_automatic = true;
    return parser_expect(parser, ")");
}

MUST_CHECK static Status parse_partition_list(Parser *parser, AstPartitionBy *by) {
    do {
        AstPartitionDef partition;
        TRY(query_check(parser->query));
        if (parser_accept(parser, "FROM")) {
            TRY(parse_partition_series(parser, &partition));
        } else {
            TRY(parser_expect(parser, "PARTITION"));
            TRY(parse_partition_def(parser, &partition));
        }
        LIST_PUSH(parser->arena, &by->partitions, partition);
    } while (parser_accept(parser, ","));
    return parser_expect(parser, ")");
}

Status parse_partition_by(Parser *parser, AstPartitionBy *out) {
    out->is_list = !parser_accept(parser, "RANGE") && parser_accept(parser, "LIST");
    /* Doris 2.1 wrote date_trunc() with no parentheses around it. */
    bool is_enclosed = !parser_sees(parser, "DATE_TRUNC (");
    if (is_enclosed) {
        TRY(parser_expect(parser, "("));
    }
    do {
        TRY(parse_partition_column(parser, out));
    } while (is_enclosed && parser_accept(parser, ","));
    if (is_enclosed) {
        TRY(parser_expect(parser, ")"));
    }
    if (parser_accept(parser, "( )") || !parser_accept(parser, "(")) {
        return OK;
    }
    return parse_partition_list(parser, out);
}
