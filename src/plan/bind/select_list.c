/* Spells out the stars of a select list, and names its items. */
#include "base/arena.h"
#include "base/query.h"
#include "base/status.h"
#include "plan/bind/binder.h"
#include "plan/plan.h"
#include "sql/ast.h"
#include "sql/secrets.h"

#include <stdbool.h>
#include <stddef.h>
#include <strings.h>

MUST_CHECK static Status find_exceptions(const Scope *scope, const AstExpr *star, FieldList *out) {
    LIST_EACH (operand, &star->operands) {
        const AstExpr *name = *operand;
        if (name->kind != AST_COLUMN) {
            return bind_locate(fail(ER_PARSE, "EXCEPT takes names of columns"), name->position);
        }
        size_t count_before = out->count;
        LIST_EACH (field, &scope->fields) {
            if (strcasecmp(field->name, name->name) == 0 &&
                (name->qualifier.name == NULL || bind_field_is_under(field, name->qualifier))) {
                LIST_PUSH(scope->plan->query->arena, out, *field);
            }
        }
        if (out->count == count_before) {
            return bind_locate(fail(ER_BAD_FIELD, "Unknown column '%s' in EXCEPT", name->name),
                               name->position);
        }
    }
    return OK;
}

static bool has_field(FieldList fields, const Field *wanted) {
    LIST_EACH (field, &fields) {
        if (field->id == wanted->id && strcasecmp(field->name, wanted->name) == 0) {
            return true;
        }
    }
    return false;
}

/* Applies `* REPLACE` to the items from `first` on. */
MUST_CHECK static Status replace_items(const AstSelectItem *star, size_t first, ItemList items) {
    LIST_EACH (replacement, &star->replacements) {
        size_t match_count = 0;
        for (Item *item = items.items + first; item < items.items + items.count; item++) {
            if (item->syntax == NULL && strcasecmp(item->name, replacement->alias) == 0) {
                *item = (Item){.name = item->name,
                               .syntax = replacement->expr,
                               .has_alias = true,
                               .position = replacement->expr->position};
                match_count++;
            }
        }
        if (match_count != 1) {
            return bind_locate(
                match_count == 0
                    ? fail(ER_BAD_FIELD, "Unknown column '%s' in REPLACE", replacement->alias)
                    : fail(ER_AMBIGUOUS_FIELD, "Column '%s' in REPLACE is ambiguous",
                           replacement->alias),
                replacement->expr->position);
        }
    }
    return OK;
}

MUST_CHECK static Status expand_star(const Scope *scope, const AstExpr *star, ItemList *items) {
    FieldList exceptions = {0};
    TRY(find_exceptions(scope, star, &exceptions));
    size_t count_before = items->count;
    LIST_EACH (field, &scope->fields) {
        if (bind_field_is_under(field, star->qualifier) && !field->is_hidden &&
            !has_field(exceptions, field)) {
            LIST_PUSH(scope->plan->query->arena, items,
                      {.name = field->name, .field = *field, .position = star->position});
        }
    }
    if (items->count > count_before) {
        return OK;
    }
    bool is_unknown = star->qualifier.name != NULL && exceptions.count == 0;
    return bind_locate(is_unknown ? fail(ER_BAD_TABLE, "Unknown table '%s'", star->qualifier.name)
                                  : fail(ER_BAD_FIELD, "* stands for no column"),
                       star->position);
}

static void remember_star(Plan *plan, const AstSelectItem *star, size_t first, ItemList items) {
    StarExpansion expansion = {.text = star->text};
    for (const Item *item = items.items + first; item < items.items + items.count; item++) {
        StarColumn column = {item->field.table.database, item->field.table.name, item->name, {0}};
        LIST_EACH (replacement, &star->replacements) {
            column.replacement =
                replacement->expr == item->syntax ? replacement->text : column.replacement;
        }
        LIST_PUSH(plan->query->arena, &expansion.columns, column);
    }
    LIST_PUSH(plan->query->arena, &plan->stars, expansion);
}

Status bind_list_items(Scope *scope, const AstSelect *select, ItemList *items) {
    Arena *arena = scope->plan->query->arena;
    LIST_EACH (item, &select->items) {
        const AstExpr *ast = item->expr;
        if (ast->kind == AST_STAR) {
            size_t first = items->count;
            TRY(expand_star(scope, ast, items));
            TRY(replace_items(item, first, *items));
            remember_star(scope->plan, item, first, *items);
            continue;
        }
        const char *name = ast->kind == AST_COLUMN
                               ? ast->name
                               : query_without_secrets(arena, arena_text(arena, item->text));
        name = item->alias != NULL ? item->alias : name;
        size_t match_count;
        Field field = ast->kind == AST_COLUMN
                          ? bind_find_field(scope->plan, scope->fields, ast->qualifier, ast->name,
                                            &match_count)
                          : (Field){0};
        LIST_PUSH(arena, items,
                  {.name = name,
                   .syntax = ast,
                   .field = field,
                   .has_alias = item->alias != NULL,
                   .position = ast->position});
    }
    LIST_EACH (item, items) {
        LIST_PUSH(arena, &scope->aliases, {item->name, item->syntax, item->field.id});
    }
    return OK;
}
