/* One SELECT, clause by clause: FROM, WHERE, GROUP BY, the select list, HAVING, windows, QUALIFY,
 * DISTINCT, ORDER BY.
 */
#include "base/arena.h"
#include "base/list_search.h"
#include "base/query.h"
#include "base/status.h"
#include "expr/expr.h"
#include "plan/bind/binder.h"
#include "plan/columns.h"
#include "plan/plan.h"
#include "plan/tree.h"
#include "sql/ast.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

/* Sets `*out` to the select item that a bare number stands for, or to NULL. */
MUST_CHECK static Status find_ordinal(const Scope *scope, const AstExpr *ast, const Alias **out) {
    *out = NULL;
    if (ast->kind != AST_NUMBER || ast->name[strspn(ast->name, "0123456789")] != '\0') {
        return OK;
    }
    long long ordinal = strtoll(ast->name, NULL, 10);
    if (ordinal < 1 || (size_t)ordinal > scope->aliases.count) {
        return bind_locate(fail(ER_BAD_FIELD, "Unknown column '%s' in %s: the select list has %zu",
                                ast->name, scope->clause, scope->aliases.count),
                           ast->position);
    }
    *out = &scope->aliases.items[ordinal - 1];
    return OK;
}

/* The select item that a key of GROUP BY names as a whole, or NULL. */
MUST_CHECK static Status find_grouped_item(const Scope *scope, const AstExpr *ast,
                                           const Alias **out) {
    TRY(find_ordinal(scope, ast, out));
    if (ast->kind != AST_COLUMN || ast->qualifier.name != NULL) {
        return OK;
    }
    size_t column_count;
    size_t alias_count = 0;
    bind_find_field(scope->plan, scope->fields, ast->qualifier, ast->name, &column_count);
    ListSearch search = bind_search_aliases(scope, ast->name);
    SEARCH_EACH (Alias, alias, &search) {
        if (strcasecmp(alias->name, ast->name) == 0) {
            *out = alias;
            alias_count++;
        }
    }
    *out = column_count == 0 && alias_count == 1 ? *out : NULL;
    return OK;
}

MUST_CHECK static Status bind_keys(const AstSelect *select, Grouping *grouping) {
    Plan *plan = grouping->input->plan;
    LIST_EACH (written, &select->group_by) {
        Scope scope = *grouping->input;
        scope.clause = "GROUP BY";
        const Alias *item;
        TRY(find_grouped_item(&scope, *written, &item));
        scope.alias_use = item == NULL ? ALIASES_EXPANDED : ALIASES_UNSEEN;
        const AstExpr *syntax = item == NULL ? *written : item->syntax;
        const Expr *key;
        if (syntax == NULL) {
            key = plan_read(plan, item->id);
        } else {
            TRY(bind_expr(&scope, syntax, &key));
        }
        TRY(bind_locate(bind_check_comparable(plan, key->type, "GROUP BY"), (*written)->position));
        ColumnId column = plan_assign(plan, &grouping->aggregate->keys, key);
        if (item != NULL) {
            plan_column(plan, column)->name = item->name;
        }
        grouping->has_computed_key |= key->kind != EXPR_COLUMN;
        LIST_PUSH(plan->query->arena, &grouping->key_syntax, syntax);
        LIST_PUSH(plan->query->arena, &grouping->key_columns, column);
    }
    return OK;
}

static bool is_aggregated(const AstQuery *ast, ItemList items) {
    const AstSelect *select = &ast->select;
    bool result = select->group_by.count + select->grouping_sets.count > 0;
    result |= select->having != NULL && bind_has_aggregate(select->having);
    result |= select->qualify != NULL && bind_has_aggregate(select->qualify);
    LIST_EACH (item, &items) {
        result |= item->syntax != NULL && bind_has_aggregate(item->syntax);
    }
    LIST_EACH (window, &select->windows) {
        result |= bind_window_contains(window, bind_is_aggregate);
    }
    LIST_EACH (key, &ast->order_by) {
        result |= bind_has_aggregate(key->expr);
    }
    return result;
}

/* Computes an item into a column of this query's own, even if it repeats an outer column. */
static ColumnId place_item(Plan *plan, const Item *item, const Expr *value, ColumnSet own,
                           AssignmentList *computed) {
    bool is_own = value->kind == EXPR_COLUMN && column_set_has(own, value->column);
    ColumnId column = is_own ? value->column : plan_assign(plan, computed, value);
    if (item->has_alias && (!is_own || bind_has_aggregate(item->syntax))) {
        plan_column(plan, column)->name = item->name;
    }
    return column;
}

/* Binds the items that have window functions if the scope allows those, and otherwise the rest.
 * Fills in their places in `fields`, and adds to the scope's aliases. */
MUST_CHECK static Status bind_items(Scope *scope, ItemList items, AssignmentList *computed,
                                    FieldList fields) {
    Plan *plan = scope->plan;
    scope->clause = "the select list";
    scope->alias_use = ALIASES_UNSEEN;
    const Expr **values = ARENA_ARRAY(plan->query->arena, const Expr *, items.count);
    for (size_t index = 0; index < items.count; index++) {
        const Item *item = &items.items[index];
        if (item->syntax == NULL && scope->windows == NULL) {
            values[index] = bind_field(scope, &item->field, item->position);
        } else if (item->syntax != NULL &&
                   bind_has_window(item->syntax) == (scope->windows != NULL)) {
            TRY(bind_expr(scope, item->syntax, &values[index]));
        }
    }
    ColumnSet own = tree_column_set(plan, *scope->rows);
    AssignmentList added = {0};
    AliasList aliases = {0};
    for (size_t index = 0; index < items.count; index++) {
        const Item *item = &items.items[index];
        Field *field = &fields.items[index];
        if (values[index] != NULL) {
            *field = (Field){.name = item->name,
                             .id = place_item(plan, item, values[index], own, &added),
                             .origin = item->field.origin};
        }
        if (field->name != NULL) {
            LIST_PUSH(plan->query->arena, &aliases, {item->name, item->syntax, field->id});
        }
    }
    scope->aliases = aliases;
    *scope->rows = tree_project(plan, *scope->rows, added);
    LIST_EACH (assignment, &added) {
        LIST_PUSH(plan->query->arena, computed, *assignment);
    }
    return OK;
}

MUST_CHECK static Status bind_order_values(Scope scope, const AstQuery *ast, ExprList *values) {
    scope.clause = "ORDER BY";
    scope.alias_use = ALIASES_FIRST;
    LIST_EACH (key, &ast->order_by) {
        const Alias *item;
        const Expr *value;
        TRY(find_ordinal(&scope, key->expr, &item));
        if (item != NULL) {
            value = plan_read(scope.plan, item->id);
        } else {
            TRY(bind_expr(&scope, key->expr, &value));
        }
        TRY(bind_locate(expr_sort_key(scope.plan->query, value, &value), key->expr->position));
        LIST_PUSH(scope.plan->query->arena, values, value);
    }
    return OK;
}

static PlanNode *add_sort(Plan *plan, PlanNode *input, const AstQuery *ast, ExprList values) {
    ColumnSet own = tree_column_set(plan, input);
    AssignmentList computed = {0};
    SortPlan sort = {.limit = NO_LIMIT};
    for (size_t index = 0; index < values.count; index++) {
        const AstOrderKey *key = &ast->order_by.items[index];
        const Expr *value = values.items[index];
        if (value->is_volatile || column_set_touches(own, value)) {
            LIST_PUSH(plan->query->arena, &sort.keys,
                      {plan_compute(plan, &computed, value), key->is_descending, key->nulls_first});
        }
    }
    if (sort.keys.count == 0) {
        return input;
    }
    PlanNode *node = tree_node(plan, PLAN_SORT, tree_project(plan, input, computed));
    node->sort = sort;
    return node;
}

/* Puts the columns that hold select items in the place of the items' expressions. */
MUST_CHECK static Status prefer_items(const Plan *plan, AssignmentList items, const Expr **expr) {
    const Expr *original = *expr;
    const Assignment *item = plan_find_assignment(plan, items, original);
    if (original->reads_columns && item != NULL) {
        *expr = plan_read(plan, item->id);
        return OK;
    }
    const Expr **operands = ARENA_ARRAY(plan->query->arena, const Expr *, original->operand_count);
    for (size_t index = 0; index < original->operand_count; index++) {
        operands[index] = original->operands[index];
        TRY(prefer_items(plan, items, &operands[index]));
    }
    return expr_with_operands(plan->query, original, operands, expr);
}

/* Also rewrites `order`, which may then read nothing but the items. */
MUST_CHECK static Status add_distinct(Plan *plan, const AstQuery *ast, AssignmentList computed,
                                      ExprList order, Source *source) {
    ColumnList items = bind_field_columns(plan, source->fields);
    ColumnList keys = items;
    ColumnSet before = tree_column_set(plan, source->node);
    TRY(bind_locate(bind_distinct(plan, "DISTINCT", &keys, &source->node), ast->position));
    for (size_t index = 0; index < keys.count; index++) {
        source->fields.items[index].id = keys.items[index];
    }
    for (size_t index = 0; index < order.count; index++) {
        TRY(prefer_items(plan, computed, &order.items[index]));
        TRY(substitute(plan, substitution_between(plan, items, keys), &order.items[index]));
        if (column_set_touches(before, order.items[index])) {
            return bind_locate(
                fail(ER_BAD_FIELD, "With DISTINCT, ORDER BY may use only what is selected"),
                ast->order_by.items[index].expr->position);
        }
    }
    return OK;
}

/* The clauses that see groups, if there are any. */
MUST_CHECK static Status bind_output(Scope scope, const AstQuery *ast, ItemList items,
                                     Source *out) {
    AssignmentList computed = {0};
    ExprList order = {0};
    out->fields = (FieldList){ARENA_ARRAY(scope.plan->query->arena, Field, items.count),
                              items.count, items.count};
    TRY(bind_items(&scope, items, &computed, out->fields));
    if (ast->select.having != NULL) {
        scope.clause = "HAVING";
        scope.alias_use = ALIASES_LAST;
        TRY(bind_filter(&scope, ast->select.having));
    }
    Windows windows = {.named = ast->select.windows};
    scope.windows = &windows;
    TRY(bind_check_windows(windows.named));
    TRY(bind_items(&scope, items, &computed, out->fields));
    ExprList qualifiers = {0};
    if (ast->select.qualify != NULL) {
        scope.clause = "QUALIFY";
        scope.alias_use = ALIASES_LAST;
        TRY(bind_conjuncts(&scope, ast->select.qualify, &qualifiers));
    }
    /* The windows of ORDER BY see the rows that QUALIFY drops. */
    TRY(bind_order_values(scope, ast, &order));
    out->node = tree_filter(scope.plan, out->node, qualifiers);
    TRY(bind_check_grouped(&scope, order));
    if (ast->select.is_distinct) {
        TRY(add_distinct(scope.plan, ast, computed, order, out));
    }
    out->node = order.count == 0 ? out->node : add_sort(scope.plan, out->node, ast, order);
    return OK;
}

Status bind_select(const Scope *scope, const AstQuery *ast, Source *out) {
    Plan *plan = scope->plan;
    const AstSelect *select = &ast->select;
    Source from = {0};
    if (select->from == NULL) {
        from.node = tree_one_row(plan);
    } else {
        TRY(bind_from(scope, select->from, &from));
    }
    Scope input = *scope;
    input.clause = "WHERE";
    input.fields = from.fields;
    input.rows = &from.node;
    if (select->where != NULL) {
        TRY(bind_filter(&input, select->where));
    }
    ItemList items = {0};
    TRY(bind_list_items(&input, select, &items));

    *out = (Source){.node = from.node};
    Scope output = input;
    output.rows = &out->node;
    if (!is_aggregated(ast, items)) {
        return bind_output(output, ast, items, out);
    }
    /* Subqueries in keys and in aggregates' arguments go on being joined below this node. */
    PlanNode *aggregate = tree_node(plan, PLAN_AGGREGATE, from.node);
    size_t height_before = aggregate->height;
    Grouping grouping = {
        .input = &input, .written_keys = select->group_by, .aggregate = &aggregate->aggregate};
    input.rows = &aggregate->children.items[0];
    output.grouping = &grouping;
    out->node = aggregate;
    TRY(bind_keys(select, &grouping));
    TRY(bind_output(output, ast, items, out));
    aggregate->height = (*input.rows)->height + 1;
    if (select->grouping_sets.count > 0 || grouping.markers.count > 0) {
        TRY(bind_grouping_sets(&grouping, select->grouping_sets, aggregate));
    }
    out->node->height += out->node != aggregate ? aggregate->height - height_before : 0;
    return OK;
}

Status bind_order(const Scope *scope, const AstQuery *ast, Source *source) {
    if (ast->order_by.count == 0) {
        return OK;
    }
    Scope result = *scope;
    result.rows = &source->node;
    LIST_EACH (field, &source->fields) {
        LIST_PUSH(scope->plan->query->arena, &result.aliases, {field->name, NULL, field->id});
    }
    ExprList order = {0};
    TRY(bind_order_values(result, ast, &order));
    source->node = add_sort(scope->plan, source->node, ast, order);
    return OK;
}
