/* SELECT, VALUES, set operations and the clauses around them. */
#include "base/arena.h"
#include "base/bytes.h"
#include "base/query.h"
#include "base/status.h"
#include "sql/ast.h"
#include "sql/grammar.h"
#include "sql/lexer.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

static AstQuery *new_query(Parser *parser, AstQueryKind kind) {
    AstQuery *query = ARENA_NEW(parser->arena, AstQuery);
    query->kind = kind;
    query->position = parser->token.position;
    return query;
}

static void deepen(AstQuery *query, uint32_t part_depth) {
    query->depth = GREATER(query->depth, part_depth + 1);
}

static AstQuery *wrap_query(Parser *parser, AstQueryKind kind, const AstQuery *operand) {
    AstQuery *query = new_query(parser, kind);
    LIST_PUSH(parser->arena, &query->operands, operand);
    deepen(query, operand->depth);
    return query;
}

/* A query from parentheses may take clauses from outside them only if it has none of its own. */
static AstQuery *reopen(Parser *parser, const AstQuery *query) {
    if (query->common_tables.count > 0 || query->order_by.count > 0 || query->has_limit) {
        return wrap_query(parser, AST_QUERY_NESTED, query);
    }
    AstQuery *copy = arena_copy(parser->arena, query, sizeof *query);
    copy->text = (Bytes){0};
    return copy;
}

MUST_CHECK static Status parse_part(Parser *parser, AstQuery *query, const AstExpr **out) {
    TRY(parse_expr(parser, out));
    deepen(query, (*out)->depth);
    return OK;
}

MUST_CHECK static Status parse_star_exceptions(Parser *parser, AstSelectItem *item) {
    if (!parser_sees(parser, "EXCEPT (") || parser_sees(parser, "EXCEPT ( SELECT")) {
        return OK;
    }
    AstExpr *star = arena_copy(parser->arena, item->expr, sizeof *star);
    item->expr = star;
    TRY(parser_expect(parser, "EXCEPT ("));
    TRY(parse_operands(parser, star));
    return parser_expect(parser, ")");
}

MUST_CHECK static Status parse_select_item(Parser *parser, AstQuery *query, AstSelectItem *item) {
    const uint8_t *start = parser->token.text.data;
    if (parser_sees(parser, "*")) {
        item->expr = ast_new(parser, AST_STAR, parser->token.position);
        parser_advance(parser);
    } else {
        TRY(parse_part(parser, query, &item->expr));
    }
    item->text = bytes_at(start, (size_t)(parser->consumed_end - start));
    if (item->expr->kind == AST_STAR) {
        return parse_star_exceptions(parser, item);
    }
    if (parser_accept(parser, "AS") || parser_sees_name(parser) ||
        parser->token.kind == TOKEN_STRING) {
        return parse_name_or_string(parser, &item->alias);
    }
    return OK;
}

MUST_CHECK static Status parse_group_by(Parser *parser, AstQuery *query) {
    static const MissingFeature missing[] = {{"GROUPING SETS", NULL},
                                             {"ROLLUP (", "ROLLUP"},
                                             {"CUBE (", "CUBE"},
                                             {"WITH ROLLUP", "ROLLUP"}};
    do {
        const AstExpr *key;
        TRY(parser_refuse(parser, missing, COUNT_OF(missing)));
        TRY(parse_part(parser, query, &key));
        LIST_PUSH(parser->arena, &query->select.group_by, key);
    } while (parser_accept(parser, ","));
    return parser_refuse(parser, missing, COUNT_OF(missing));
}

MUST_CHECK static Status parse_select(Parser *parser, AstQuery *query) {
    static const MissingFeature missing[] = {{"QUALIFY", NULL}, {"INTO OUTFILE", NULL}};
    AstSelect *select = &query->select;
    select->is_distinct = parser_accept(parser, "DISTINCT");
    if (!select->is_distinct) {
        parser_accept(parser, "ALL");
    }
    do {
        AstSelectItem item = {0};
        TRY(query_check(parser->query));
        TRY(parse_select_item(parser, query, &item));
        LIST_PUSH(parser->arena, &select->items, item);
    } while (parser_accept(parser, ","));
    if (!parser_accept(parser, "FROM DUAL") && parser_accept(parser, "FROM")) {
        TRY(parse_from(parser, &select->from));
        deepen(query, select->from->depth);
    }
    if (parser_accept(parser, "WHERE")) {
        TRY(parse_part(parser, query, &select->where));
    }
    if (parser_accept(parser, "GROUP BY")) {
        TRY(parse_group_by(parser, query));
    }
    if (parser_accept(parser, "HAVING")) {
        TRY(parse_part(parser, query, &select->having));
    }
    return parser_refuse(parser, missing, COUNT_OF(missing));
}

MUST_CHECK static Status parse_values(Parser *parser, AstQuery *query) {
    do {
        parser_accept(parser, "ROW");
        AstExpr *row = ast_new(parser, AST_ROW, parser->token.position);
        TRY(parser_expect(parser, "("));
        TRY(parse_operands(parser, row));
        TRY(parser_expect(parser, ")"));
        LIST_PUSH(parser->arena, &query->rows, row);
        deepen(query, row->depth);
    } while (parser_accept(parser, ","));
    return OK;
}

MUST_CHECK static Status parse_query_primary(Parser *parser, AstQuery **out) {
    if (parser_accept(parser, "(")) {
        const AstQuery *inner;
        TRY(parse_query(parser, &inner));
        *out = reopen(parser, inner);
        return parser_expect(parser, ")");
    }
    *out = new_query(parser, AST_QUERY_SELECT);
    if (parser_accept(parser, "VALUES")) {
        (*out)->kind = AST_QUERY_VALUES;
        return parse_values(parser, *out);
    }
    TRY(parser_expect(parser, "SELECT"));
    return parse_select(parser, *out);
}

/* INTERSECT binds more tightly than the others, so it is a level of its own. */
static bool accept_set_operator(Parser *parser, bool is_tight, AstQueryKind *kind) {
    if (is_tight) {
        *kind = AST_QUERY_INTERSECT;
        return parser_accept(parser, "INTERSECT");
    }
    *kind = parser_sees(parser, "UNION") ? AST_QUERY_UNION : AST_QUERY_EXCEPT;
    return parser_accept(parser, "UNION") || parser_accept(parser, "EXCEPT") ||
           parser_accept(parser, "MINUS");
}

/* Extends `*query` by the operators of one level. */
MUST_CHECK static Status parse_set_operations(Parser *parser, bool is_tight, AstQuery **query) {
    AstQuery *chain = NULL;
    for (AstQueryKind kind; accept_set_operator(parser, is_tight, &kind);) {
        bool keeps_duplicates = !parser_accept(parser, "DISTINCT") && parser_accept(parser, "ALL");
        if (keeps_duplicates && kind != AST_QUERY_UNION) {
            return parser_unsupported(parser, "INTERSECT ALL or EXCEPT ALL");
        }
        if (chain == NULL || chain->kind != kind || chain->keeps_duplicates != keeps_duplicates) {
            chain = wrap_query(parser, kind, *query);
            chain->keeps_duplicates = keeps_duplicates;
            *query = chain;
        }
        AstQuery *operand;
        TRY(parse_query_primary(parser, &operand));
        if (!is_tight) {
            TRY(parse_set_operations(parser, true, &operand));
        }
        LIST_PUSH(parser->arena, &chain->operands, operand);
        deepen(chain, operand->depth);
        TRY(parser_check_depth(parser, chain->depth));
    }
    return OK;
}

MUST_CHECK static Status parse_order_by(Parser *parser, AstQuery *query) {
    do {
        AstOrderKey key = {0};
        TRY(parse_part(parser, query, &key.expr));
        key.is_descending = !parser_accept(parser, "ASC") && parser_accept(parser, "DESC");
        key.nulls_first = parser_accept(parser, "NULLS FIRST") ||
                          (!parser_accept(parser, "NULLS LAST") && !key.is_descending);
        LIST_PUSH(parser->arena, &query->order_by, key);
    } while (parser_accept(parser, ","));
    return OK;
}

MUST_CHECK static Status parse_limit(Parser *parser, AstQuery *query) {
    query->has_limit = true;
    TRY(parse_unsigned(parser, &query->limit));
    if (parser_accept(parser, ",")) {
        query->offset = query->limit;
        return parse_unsigned(parser, &query->limit);
    }
    return parser_accept(parser, "OFFSET") ? parse_unsigned(parser, &query->offset) : OK;
}

MUST_CHECK static Status finish_query(Parser *parser, AstQuery **query) {
    TRY(parse_set_operations(parser, true, query));
    TRY(parse_set_operations(parser, false, query));
    if (parser_accept(parser, "ORDER BY")) {
        TRY(parse_order_by(parser, *query));
    }
    if (parser_accept(parser, "LIMIT")) {
        TRY(parse_limit(parser, *query));
    }
    return parser_check_depth(parser, (*query)->depth);
}

MUST_CHECK static Status parse_common_table(Parser *parser, AstCommonTable *table) {
    table->position = parser->token.position;
    TRY(parse_name(parser, &table->name));
    if (parser_sees(parser, "(")) {
        TRY(parse_name_list(parser, &table->column_aliases));
    }
    TRY(parser_expect(parser, "AS ("));
    TRY(parse_query(parser, &table->query));
    return parser_expect(parser, ")");
}

Status parse_with(Parser *parser, AstQuery *with) {
    static const MissingFeature missing[] = {{"WITH RECURSIVE", NULL}};
    TRY(parser_refuse(parser, missing, COUNT_OF(missing)));
    *with = (AstQuery){.position = parser->token.position};
    for (bool more = parser_accept(parser, "WITH"); more; more = parser_accept(parser, ",")) {
        AstCommonTable table = {0};
        TRY(parse_common_table(parser, &table));
        LIST_PUSH(parser->arena, &with->common_tables, table);
        deepen(with, table.query->depth);
    }
    return OK;
}

AstQuery *ast_query_with(Parser *parser, const AstQuery *with, const AstQuery *body) {
    AstQuery *query = body->common_tables.count > 0 ? wrap_query(parser, AST_QUERY_NESTED, body)
                                                    : arena_copy(parser->arena, body, sizeof *body);
    query->common_tables = with->common_tables;
    query->depth = GREATER(query->depth, with->depth);
    return query;
}

Status parse_query(Parser *parser, const AstQuery **out) {
    TRY(parser_check_depth(parser, ++parser->nesting));
    const uint8_t *start = parser->token.text.data;
    AstQuery with;
    AstQuery *query;
    TRY(parse_with(parser, &with));
    TRY(parse_query_primary(parser, &query));
    TRY(finish_query(parser, &query));
    query = with.common_tables.count > 0 ? ast_query_with(parser, &with, query) : query;
    query->text = bytes_at(start, (size_t)(parser->consumed_end - start));
    *out = query;
    parser->nesting--;
    return OK;
}

Status parse_query_tail(Parser *parser, const AstQuery *first, const AstQuery **out) {
    AstQuery *query = reopen(parser, first);
    TRY(finish_query(parser, &query));
    *out = query;
    return OK;
}

bool parser_sees_query(const Parser *parser) {
    return parser_sees(parser, "SELECT") || parser_sees(parser, "WITH") ||
           parser_sees(parser, "VALUES");
}
