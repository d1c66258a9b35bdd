/* The clauses that arrange rows: ORDER BY, GROUP BY with its grouping sets, and windows. */
#include "base/arena.h"
#include "base/query.h"
#include "base/status.h"
#include "sql/ast.h"
#include "sql/grammar.h"
#include "sql/lexer.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum {
    CUBE_TERMS_MAX = 12,
    GROUPING_SETS_MAX = 1 << CUBE_TERMS_MAX,
};

MUST_CHECK static Status parse_part(Parser *parser, uint32_t *depth, const AstExpr **out) {
    TRY(parse_expr(parser, out));
    *depth = GREATER(*depth, (*out)->depth + 1);
    return OK;
}

Status parse_order_keys(Parser *parser, uint32_t *depth, AstOrderList *out) {
    do {
        AstOrderKey key = {0};
        TRY(parse_part(parser, depth, &key.expr));
        key.is_descending = !parser_accept(parser, "ASC") && parser_accept(parser, "DESC");
        key.nulls_first = parser_accept(parser, "NULLS FIRST") ||
                          (!parser_accept(parser, "NULLS LAST") && !key.is_descending);
        LIST_PUSH(parser->arena, out, key);
    } while (parser_accept(parser, ","));
    return OK;
}

/* Windows. */

MUST_CHECK static Status parse_frame_bound(Parser *parser, uint32_t *depth, AstFrameBound *out) {
    if (parser_accept(parser, "UNBOUNDED PRECEDING")) {
        out->kind = AST_UNBOUNDED_PRECEDING;
    } else if (parser_accept(parser, "UNBOUNDED FOLLOWING")) {
        out->kind = AST_UNBOUNDED_FOLLOWING;
    } else if (parser_accept(parser, "CURRENT ROW")) {
        out->kind = AST_CURRENT_ROW;
    } else {
        TRY(parse_part(parser, depth, &out->offset));
        out->kind = parser_sees(parser, "FOLLOWING") ? AST_FOLLOWING : AST_PRECEDING;
        if (!parser_accept(parser, "FOLLOWING") && !parser_accept(parser, "PRECEDING")) {
            return parser_expected(parser, "PRECEDING or FOLLOWING");
        }
    }
    return OK;
}

MUST_CHECK static Status parse_frame(Parser *parser, uint32_t *depth, AstWindow *window) {
    window->counts_rows = parser_accept(parser, "ROWS");
    window->has_frame = window->counts_rows || parser_accept(parser, "RANGE");
    if (!window->has_frame) {
        return parser_sees(parser, "GROUPS") ? parser_unsupported(parser, "GROUPS frames") : OK;
    }
    window->end.kind = AST_CURRENT_ROW;
    bool has_end = parser_accept(parser, "BETWEEN");
    TRY(parse_frame_bound(parser, depth, &window->start));
    if (has_end) {
        TRY(parser_expect(parser, "AND"));
        TRY(parse_frame_bound(parser, depth, &window->end));
    }
    return parser_sees(parser, "EXCLUDE") ? parser_unsupported(parser, "EXCLUDE in a frame") : OK;
}

Status parse_window(Parser *parser, uint32_t *depth, AstWindow *out) {
    out->position = parser->token.position;
    if (!parser_accept(parser, "(")) {
        return parse_name(parser, &out->base);
    }
    if (parser_sees_name(parser) && !parser_sees(parser, "ROWS") && !parser_sees(parser, "RANGE")) {
        TRY(parse_name(parser, &out->base));
    }
    for (bool more = parser_accept(parser, "PARTITION BY"); more;
         more = parser_accept(parser, ",")) {
        const AstExpr *key;
        TRY(parse_part(parser, depth, &key));
        LIST_PUSH(parser->arena, &out->partition_by, key);
    }
    if (parser_accept(parser, "ORDER BY")) {
        TRY(parse_order_keys(parser, depth, &out->order_by));
    }
    TRY(parse_frame(parser, depth, out));
    return parser_expect(parser, ")");
}

/* Grouping sets. */

typedef struct GroupBy {
    Parser *parser;
    uint32_t *depth;
    AstExprList keys;
    bool has_sets;
} GroupBy;

static AstExprList joined(Arena *arena, AstExprList first, AstExprList second) {
    first.capacity = first.count;
    LIST_EACH (key, &second) {
        LIST_PUSH(arena, &first, *key);
    }
    return first;
}

MUST_CHECK static Status add_set(Parser *parser, AstGroupingSets *sets, AstExprList set) {
    if (sets->count == GROUPING_SETS_MAX) {
        return fail(ER_TOO_MANY_FIELDS, "GROUP BY has more than %d grouping sets",
                    GROUPING_SETS_MAX);
    }
    LIST_PUSH(parser->arena, sets, set);
    return query_check(parser->query);
}

/* A key, or any number of them in parentheses. */
MUST_CHECK static Status parse_term(GroupBy *clause, AstExprList *out) {
    Parser *parser = clause->parser;
    *out = (AstExprList){0};
    if (parser_accept(parser, "( )")) {
        clause->has_sets = true;
        return OK;
    }
    const AstExpr *term;
    TRY(parse_part(parser, clause->depth, &term));
    if (term->kind == AST_ROW) {
        *out = term->operands;
    } else {
        LIST_PUSH(parser->arena, out, term);
    }
    LIST_EACH (key, out) {
        LIST_PUSH(parser->arena, &clause->keys, *key);
    }
    return OK;
}

/* Up to and with the closing parenthesis. */
MUST_CHECK static Status parse_terms(GroupBy *clause, AstGroupingSets *out) {
    do {
        AstExprList term;
        TRY(parse_term(clause, &term));
        TRY(add_set(clause->parser, out, term));
    } while (parser_accept(clause->parser, ","));
    return parser_expect(clause->parser, ")");
}

MUST_CHECK static Status add_rollup(Parser *parser, AstGroupingSets terms, AstGroupingSets *sets) {
    AstExprList *prefixes = ARENA_ARRAY(parser->arena, AstExprList, terms.count + 1);
    for (size_t index = 0; index < terms.count; index++) {
        TRY(query_check(parser->query));
        prefixes[index + 1] = joined(parser->arena, prefixes[index], terms.items[index]);
    }
    for (size_t length = terms.count + 1; length-- > 0;) {
        TRY(add_set(parser, sets, prefixes[length]));
    }
    return OK;
}

MUST_CHECK static Status add_cube(Parser *parser, AstGroupingSets terms, AstGroupingSets *sets) {
    if (terms.count > CUBE_TERMS_MAX) {
        return fail(ER_TOO_MANY_FIELDS, "CUBE takes at most %d keys", CUBE_TERMS_MAX);
    }
    for (size_t members = (size_t)1 << terms.count; members-- > 0;) {
        AstExprList set = {0};
        for (size_t index = 0; index < terms.count; index++) {
            if ((members >> (terms.count - 1 - index) & 1) != 0) {
                set = joined(parser->arena, set, terms.items[index]);
            }
        }
        TRY(add_set(parser, sets, set));
    }
    return OK;
}

/* Adds the sets that one element of the clause stands for. */
MUST_CHECK static Status parse_element(GroupBy *clause, AstGroupingSets *sets) {
    Parser *parser = clause->parser;
    bool is_cube = parser_accept(parser, "CUBE (");
    if (is_cube || parser_accept(parser, "ROLLUP (")) {
        AstGroupingSets terms = {0};
        clause->has_sets = true;
        TRY(parse_terms(clause, &terms));
        return is_cube ? add_cube(parser, terms, sets) : add_rollup(parser, terms, sets);
    }
    if (!parser_accept(parser, "GROUPING SETS (")) {
        AstExprList term;
        TRY(parse_term(clause, &term));
        return add_set(parser, sets, term);
    }
    clause->has_sets = true;
    TRY(parser_check_depth(parser, ++parser->nesting));
    do {
        TRY(parse_element(clause, sets));
    } while (parser_accept(parser, ","));
    parser->nesting--;
    return parser_expect(parser, ")");
}

/* Each set of the whole takes one set from each element. */
MUST_CHECK static Status multiply(Parser *parser, AstGroupingSets factor, AstGroupingSets *sets) {
    AstGroupingSets product = {0};
    LIST_EACH (first, sets) {
        LIST_EACH (second, &factor) {
            TRY(add_set(parser, &product, joined(parser->arena, *first, *second)));
        }
    }
    *sets = product;
    return OK;
}

Status parse_group_by(Parser *parser, uint32_t *depth, AstSelect *select) {
    GroupBy clause = {.parser = parser, .depth = depth};
    LIST(AstGroupingSets) elements = {0};
    do {
        AstGroupingSets element = {0};
        TRY(parse_element(&clause, &element));
        LIST_PUSH(parser->arena, &elements, element);
    } while (parser_accept(parser, ","));
    select->group_by = clause.keys;
    if (clause.has_sets) {
        TRY(add_set(parser, &select->grouping_sets, (AstExprList){0}));
        LIST_EACH (element, &elements) {
            TRY(multiply(parser, *element, &select->grouping_sets));
        }
    } else if (parser_accept(parser, "WITH ROLLUP")) {
        AstGroupingSets terms = {0};
        LIST_EACH (element, &elements) {
            TRY(add_set(parser, &terms, element->items[0]));
        }
        TRY(add_rollup(parser, terms, &select->grouping_sets));
    }
    return OK;
}
