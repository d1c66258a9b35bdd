/* A nested query that aggregates, and is written more than once, is computed once. */
#include "base/arena.h"
#include "base/bytes.h"
#include "base/query.h"
#include "base/status.h"
#include "base/text.h"
#include "connector/connector.h"
#include "expr/expr.h"
#include "plan/bind/binder.h"
#include "plan/columns.h"
#include "plan/plan.h"
#include "plan/tree.h"
#include "sql/ast.h"
#include "sql/lexer.h"
#include "types/type.h"

#include <stdbool.h>
#include <stddef.h>

enum {
    COMPARED_BYTES_MAX = 16384,
    REMEMBERED_QUERIES_MAX = 256,
};

/* Other queries give too many rows to keep, and gain more from their readers' filters.
 * Sharing would also lose the order of a sort. */
static bool gives_groups(const PlanNode *node) {
    while (node->kind == PLAN_PROJECT || node->kind == PLAN_FILTER || node->kind == PLAN_JOIN) {
        node = node->children.items[0];
    }
    return node->kind == PLAN_AGGREGATE;
}

/* The tokens without the spaces and comments between them. */
static Bytes spell(Arena *arena, Bytes sql) {
    Text text = {.arena = arena};
    Lexer lexer = lexer_over(sql);
    for (Token token; (token = lexer_next(&lexer)).kind != TOKEN_END;) {
        text_append_bytes(&text, token.text);
        text_append(&text, " ");
    }
    return bytes_at(text_string(&text), text.length);
}

static bool is_same_query(const Plan *plan, const NestedQuery *left, const NestedQuery *right) {
    bool is_same = left->view == right->view && left->common_tables == right->common_tables &&
                   bytes_equal(left->spelling, right->spelling);
    for (size_t index = 0; is_same && index < left->columns.count; index++) {
        is_same = type_equal(plan_column(plan, left->columns.items[index])->type,
                             plan_column(plan, right->columns.items[index])->type);
    }
    return is_same;
}

/* The earlier query's node has its parent already, so it turns into a reader where it stands. */
MUST_CHECK static Status read_earlier(Plan *plan, const NestedQuery *earlier, Source *source) {
    PlanNode *reader = earlier->node;
    TRY(tree_share(plan, &reader));
    *earlier->node = *reader;
    ColumnList columns = earlier->columns;
    TRY(tree_copy(plan, reader, &columns, &source->node));
    for (size_t index = 0; index < columns.count; index++) {
        source->fields.items[index].id = columns.items[index];
    }
    return OK;
}

Status bind_nested_query(const Scope *scope, const AstQuery *ast, Source *out) {
    Plan *plan = scope->plan;
    NestedQueryList *known = scope->nested_queries;
    TRY(bind_query(scope, ast, out));
    if (known == NULL || ast->text.length == 0 || ast->text.length > COMPARED_BYTES_MAX ||
        !gives_groups(out->node) || tree_is_volatile(plan, out->node) ||
        tree_free_columns(plan, out->node).count > 0) {
        return OK;
    }
    NestedQuery query = {.spelling = spell(plan->query->arena, ast->text),
                         .view = scope->view != NULL ? scope->view->schema : NULL,
                         .common_tables = scope->common_tables,
                         .node = out->node,
                         .columns = bind_field_columns(plan, out->fields)};
    LIST_EACH (earlier, known) {
        if (is_same_query(plan, earlier, &query)) {
            return read_earlier(plan, earlier, out);
        }
    }
    if (known->count < REMEMBERED_QUERIES_MAX) {
        LIST_PUSH(plan->query->arena, known, query);
    }
    return OK;
}
