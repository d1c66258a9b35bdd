/* The definitions of columns and indexes. */
#include "base/arena.h"
#include "base/bytes.h"
#include "base/query.h"
#include "base/status.h"
#include "sql/ast.h"
#include "sql/ast_definition.h"
#include "sql/grammar.h"
#include "sql/lexer.h"
#include "sql/statement_grammar.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

Status parse_comment(Parser *parser, const char **out) {
    if (!parser_accept(parser, "COMMENT")) {
        return OK;
    }
    parser_accept(parser, "=");
    return parse_string(parser, out);
}

Status parse_properties_clause(Parser *parser, AstPropertyList *out) {
    return parser_accept(parser, "PROPERTIES") ? parse_properties(parser, out) : OK;
}

static bool accept_current_timestamp(Parser *parser) {
    return parser_accept(parser, "CURRENT_TIMESTAMP") || parser_accept(parser, "NOW");
}

/* The column's own precision decides, so this one is not kept. */
MUST_CHECK static Status parse_clock_precision(Parser *parser) {
    if (parser_accept(parser, "( )") || !parser_accept(parser, "(")) {
        return OK;
    }
    uint64_t precision;
    TRY(parse_unsigned(parser, &precision));
    return parser_expect(parser, ")");
}

MUST_CHECK static Status parse_default(Parser *parser, AstColumnDef *column) {
    static const MissingFeature missing[] = {{"(", "expressions as defaults"},
                                             {"UUID", "expressions as defaults"}};
    static const struct {
        const char *phrase;
        AstDefaultKind kind;
        const char *text;
    } words[] = {
        {"NULL", AST_DEFAULT_NULL, NULL},
        {"CURRENT_DATE ( )", AST_DEFAULT_CURRENT_DATE, NULL},
        {"CURRENT_DATE", AST_DEFAULT_CURRENT_DATE, NULL},
        {"BITMAP_EMPTY", AST_DEFAULT_EMPTY_BITMAP, NULL},
        {"TRUE", AST_DEFAULT_TEXT, "1"},
        {"FALSE", AST_DEFAULT_TEXT, "0"},
        {"PI", AST_DEFAULT_TEXT, "3.141592653589793"},
        {"E", AST_DEFAULT_TEXT, "2.718281828459045"},
    };
    TRY(parser_refuse(parser, missing, COUNT_OF(missing)));
    for (size_t index = 0; index < COUNT_OF(words); index++) {
        if (parser_accept(parser, words[index].phrase)) {
            column->default_kind = words[index].kind;
            column->default_text = words[index].text;
            return OK;
        }
    }
    if (accept_current_timestamp(parser)) {
        column->default_kind = AST_DEFAULT_CURRENT_TIMESTAMP;
        return parse_clock_precision(parser);
    }
    column->default_kind = AST_DEFAULT_TEXT;
    const char *sign = parser_accept(parser, "-") ? "-" : "";
    if (parser->token.kind != TOKEN_NUMBER) {
        return *sign != '\0' ? parser_expected(parser, "a number")
                             : parse_string(parser, &column->default_text);
    }
    column->default_text = arena_printf(parser->arena, "%s%s", sign, parser_take_text(parser));
    return OK;
}

MUST_CHECK static Status parse_on_update(Parser *parser, AstColumnDef *column) {
    column->is_update_time = true;
    return accept_current_timestamp(parser) ? parse_clock_precision(parser)
                                            : parser_expected(parser, "CURRENT_TIMESTAMP");
}

MUST_CHECK static Status parse_auto_increment(Parser *parser, AstColumnDef *column) {
    column->is_auto_increment = true;
    column->auto_increment_start = 1;
    if (!parser_accept(parser, "(")) {
        return OK;
    }
    Parser before = *parser;
    uint64_t start;
    TRY(parse_unsigned(parser, &start));
    if (start > INT64_MAX) {
        return parser_expected(&before, "a number that fits a BIGINT");
    }
    column->auto_increment_start = (int64_t)start;
    return parser_expect(parser, ")");
}

MUST_CHECK static Status parse_generator(Parser *parser, AstColumnDef *column) {
    TRY(parser_expect(parser, "("));
    const uint8_t *start = parser->token.text.data;
    const AstExpr *expr;
    TRY(parse_expr(parser, &expr));
    Bytes text = bytes_at(start, (size_t)(parser->consumed_end - start));
    column->generator = arena_text(parser->arena, text);
    TRY(parser_expect(parser, ")"));
    parser_accept(parser, "STORED");
    return OK;
}

static bool accept_fold(Parser *parser, AstColumnDef *column) {
    static const char *const rules[] = {
        "SUM",          "MIN",       "MAX",           "REPLACE", "REPLACE_IF_NOT_NULL",
        "BITMAP_UNION", "HLL_UNION", "QUANTILE_UNION"};
    for (size_t index = 0; column->fold == NULL && index < COUNT_OF(rules); index++) {
        if (parser_accept(parser, rules[index])) {
            column->fold = rules[index];
            return true;
        }
    }
    return false;
}

/* The options that are only a phrase. */
static bool accept_flag(Parser *parser, AstColumnDef *column) {
    if (parser_accept(parser, "NOT NULL")) {
        column->nullability = AST_NULLS_REFUSED;
    } else if (parser_accept(parser, "NULL")) {
        column->nullability = AST_NULLS_ALLOWED;
    } else if (parser_accept(parser, "KEY")) {
        column->is_key = true;
    } else {
        return accept_fold(parser, column);
    }
    return true;
}

Status parse_column_def(Parser *parser, AstColumnDef *column) {
    static const MissingFeature missing[] = {{"PRIMARY KEY", "PRIMARY KEY (use UNIQUE KEY)"},
                                             {"GENERIC", "the type AGG_STATE"}};
    *column = (AstColumnDef){0};
    TRY(query_check(parser->query));
    TRY(parse_name(parser, &column->name));
    TRY(parse_column_type(parser, &column->type));
    for (;;) {
        if (parser_accept(parser, "DEFAULT")) {
            TRY(parse_default(parser, column));
        } else if (parser_accept(parser, "ON UPDATE")) {
            TRY(parse_on_update(parser, column));
        } else if (parser_accept(parser, "AUTO_INCREMENT")) {
            TRY(parse_auto_increment(parser, column));
        } else if (parser_accept(parser, "GENERATED ALWAYS AS") || parser_accept(parser, "AS")) {
            TRY(parse_generator(parser, column));
        } else if (parser_sees(parser, "COMMENT")) {
            TRY(parse_comment(parser, &column->comment));
        } else if (!accept_flag(parser, column)) {
            return parser_refuse(parser, missing, COUNT_OF(missing));
        }
    }
}

MUST_CHECK static Status parse_index_kind(Parser *parser, AstIndexDef *index) {
    static const char *const kinds[] = {"INVERTED", "BITMAP", "NGRAM_BF", "BLOOMFILTER", "ANN"};
    for (size_t kind = 0; kind < COUNT_OF(kinds); kind++) {
        if (parser_accept(parser, kinds[kind])) {
            index->kind = kinds[kind];
            return OK;
        }
    }
    return parser_expected(parser, "INVERTED, BITMAP, NGRAM_BF, BLOOMFILTER or ANN");
}

Status parse_index_def(Parser *parser, AstTableName *table, AstIndexDef *index) {
    *index =
        (AstIndexDef){.if_not_exists = parser_accept(parser, "IF NOT EXISTS"), .kind = "INVERTED"};
    TRY(parse_name(parser, &index->name));
    if (table != NULL) {
        TRY(parser_expect(parser, "ON"));
        TRY(parse_table_name(parser, table));
    }
    TRY(parse_name_list(parser, &index->columns));
    if (parser_accept(parser, "USING")) {
        TRY(parse_index_kind(parser, index));
    }
    TRY(parse_properties_clause(parser, &index->properties));
    return parse_comment(parser, &index->comment);
}
