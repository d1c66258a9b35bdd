/* Finds what a column's name refers to. */
#include "base/arena.h"
#include "base/bytes.h"
#include "base/database_name.h"
#include "base/hash.h"
#include "base/list_search.h"
#include "base/query.h"
#include "base/status.h"
#include "base/text.h"
#include "expr/expr.h"
#include "plan/bind/binder.h"
#include "plan/columns.h"
#include "plan/plan.h"
#include "plan/tree.h"
#include "sql/ast.h"
#include "sql/lexer.h"
#include "types/type.h"
#include "types/value.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>
#include <strings.h>

Status bind_locate(Status status, SourcePosition position) {
    if (status == OK) {
        return OK;
    }
    return fail(status, "%s (line %u, column %u)", status_message(), position.line,
                position.column);
}

Status bind_check_comparable(const Plan *plan, Type type, const char *clause) {
    if (type_is_groupable(type)) {
        return OK;
    }
    return fail(ER_WRONG_ARGUMENTS, "%s cannot compare values of type %s", clause,
                type_name(type, plan->query->arena));
}

Status bind_distinct(Plan *plan, const char *clause, ColumnList *columns, PlanNode **node) {
    LIST_EACH (column, columns) {
        TRY(bind_check_comparable(plan, plan_column(plan, *column)->type, clause));
    }
    *node = tree_distinct(plan, *node, columns);
    return OK;
}

ColumnList bind_field_columns(const Plan *plan, FieldList fields) {
    ColumnList columns = {0};
    LIST_EACH (field, &fields) {
        LIST_PUSH(plan->query->arena, &columns, field->id);
    }
    return columns;
}

static bool part_matches(const char *wanted, const char *actual) {
    return wanted == NULL || (actual != NULL && strcmp(wanted, actual) == 0);
}

/* A column's qualifier may leave out the catalog. */
static bool database_matches(const char *written, const char *actual) {
    return written == NULL ||
           (actual != NULL && strcmp(database_own_name(written), database_own_name(actual)) == 0 &&
            (database_own_name(written) == written || database_shares_catalog(written, actual)));
}

bool bind_field_is_under(const Field *field, AstTableName qualifier) {
    if (qualifier.name == NULL) {
        return !field->needs_qualifier;
    }
    return part_matches(qualifier.name, field->table.name) &&
           database_matches(qualifier.database, field->table.database);
}

/* Of a Field or an Alias, both of which begin with their name. */
static uint64_t hash_name(const void *item) {
    uint64_t hash = 0;
    for (const char *letter = *(const char *const *)item; *letter != '\0'; letter++) {
        hash = (hash * 131) + (uint8_t)(*letter | ('a' - 'A'));
    }
    return hash_u64(hash);
}

ListSearch bind_search_aliases(const Scope *scope, const char *name) {
    return LIST_SEARCH(scope->plan->indexes, &scope->aliases, hash_name, hash_name(&name));
}

Field bind_find_field(const Plan *plan, FieldList fields, AstTableName qualifier, const char *name,
                      size_t *match_count) {
    Field found = {0};
    *match_count = 0;
    ListSearch search = LIST_SEARCH(plan->indexes, &fields, hash_name, hash_name(&name));
    SEARCH_EACH (Field, field, &search) {
        bool is_repeat = *match_count > 0 && field->id == found.id;
        if (!is_repeat && strcasecmp(field->name, name) == 0 &&
            bind_field_is_under(field, qualifier)) {
            found = *field;
            ++*match_count;
        }
    }
    return found;
}

/* NULL if rows are groups and the field is no key. */
static const Expr *read_field(const Scope *scope, const Field *field) {
    const Expr *value = plan_read(scope->plan, field->id);
    if (scope->grouping == NULL) {
        return value;
    }
    const Assignment *key =
        plan_find_assignment(scope->plan, scope->grouping->aggregate->keys, value);
    return key != NULL ? plan_read(scope->plan, key->id) : NULL;
}

const Expr *bind_field(const Scope *scope, const Field *field, SourcePosition position) {
    const Expr *value = read_field(scope, field);
    if (value != NULL) {
        return value;
    }
    Plan *plan = scope->plan;
    ColumnId stand_in = plan_twin_column(plan, field->id);
    LIST_PUSH(plan->query->arena, &scope->grouping->ungrouped,
              {stand_in, field->name, scope->clause, position});
    return plan_read(plan, stand_in);
}

Status bind_check_grouped(const Scope *scope, ExprList others) {
    if (scope->grouping == NULL || scope->grouping->ungrouped.count == 0) {
        return OK;
    }
    ColumnSet read = column_set_of(scope->plan, tree_free_columns(scope->plan, *scope->rows));
    LIST_EACH (other, &others) {
        column_set_add_read(scope->plan, &read, *other);
    }
    LIST_EACH (column, &scope->grouping->ungrouped) {
        if (column_set_has(read, column->stand_in)) {
            return bind_locate(fail(ER_WRONG_FIELD_WITH_GROUP,
                                    "Column '%s' in %s must be in GROUP BY or inside an aggregate",
                                    column->name, column->clause),
                               column->position);
        }
    }
    return OK;
}

static const char *written_name(const Scope *scope, const AstExpr *ast) {
    Text text = {.arena = scope->plan->query->arena};
    if (ast->qualifier.database != NULL) {
        text_printf(&text, "%s.", ast->qualifier.database);
    }
    if (ast->qualifier.name != NULL) {
        text_printf(&text, "%s.", ast->qualifier.name);
    }
    text_append(&text, ast->name);
    return text_string(&text);
}

MUST_CHECK static Status ambiguous(const Scope *scope, const AstExpr *ast) {
    return bind_locate(fail(ER_AMBIGUOUS_FIELD, "Column '%s' in %s is ambiguous",
                            written_name(scope, ast), scope->clause),
                       ast->position);
}

/* Leaves `*out` NULL if no select item has the name. */
MUST_CHECK static Status find_alias(const Scope *scope, const AstExpr *ast, const Expr **out) {
    if (scope->alias_use == ALIASES_UNSEEN || ast->qualifier.name != NULL) {
        return OK;
    }
    Scope plain = *scope;
    plain.alias_use = ALIASES_UNSEEN;
    ListSearch search = bind_search_aliases(scope, ast->name);
    SEARCH_EACH (Alias, alias, &search) {
        if (strcasecmp(alias->name, ast->name) != 0) {
            continue;
        }
        const Expr *value;
        if (scope->alias_use == ALIASES_EXPANDED && alias->syntax != NULL) {
            TRY(bind_expr(&plain, alias->syntax, &value));
        } else {
            value = plan_read(scope->plan, alias->id);
        }
        if (*out != NULL && !expr_equal(*out, value)) {
            return ambiguous(scope, ast);
        }
        *out = value;
    }
    return OK;
}

/* Looks at one level, and leaves `*out` NULL if the name is not there. */
MUST_CHECK static Status find_column(const Scope *scope, const AstExpr *ast, const Expr **out) {
    size_t match_count;
    Field field =
        bind_find_field(scope->plan, scope->fields, ast->qualifier, ast->name, &match_count);
    bool is_readable = match_count == 1 && read_field(scope, &field) != NULL;
    if (!is_readable || scope->alias_use == ALIASES_FIRST) {
        TRY(find_alias(scope, ast, out));
    }
    if (*out != NULL || match_count == 0) {
        return OK;
    }
    if (match_count > 1) {
        return ambiguous(scope, ast);
    }
    *out = bind_field(scope, &field, ast->position);
    return OK;
}

static const Expr *find_lambda_parameter(const Scope *scope, const char *name) {
    const LambdaParameter *parameter = scope->lambda_parameters;
    while (parameter != NULL && strcasecmp(parameter->name, name) != 0) {
        parameter = parameter->previous;
    }
    return parameter != NULL ? parameter->value : NULL;
}

static AstTableName without_last_part(Arena *arena, AstTableName qualifier) {
    const char *rest = qualifier.database;
    const char *dot = rest != NULL ? strchr(rest, '.') : NULL;
    return dot != NULL
               ? (AstTableName){.database = arena_text(arena, bytes_at(rest, (size_t)(dot - rest))),
                                .name = dot + 1}
               : (AstTableName){.name = rest};
}

/* Leaves `*out` NULL if the name means nothing. Failing a column, `s.f` is a field of `s`. */
MUST_CHECK static Status resolve(const Scope *scope, const AstExpr *ast, const Expr **out) {
    *out = ast->qualifier.name == NULL ? find_lambda_parameter(scope, ast->name) : NULL;
    for (const Scope *level = scope; level != NULL && *out == NULL; level = level->outer) {
        TRY(find_column(level, ast, out));
    }
    if (*out != NULL || ast->qualifier.name == NULL) {
        return OK;
    }
    AstExpr whole = *ast;
    whole.name = ast->qualifier.name;
    Query *query = scope->plan->query;
    whole.qualifier = without_last_part(query->arena, ast->qualifier);
    const Expr *arguments[] = {
        NULL, expr_constant(query, type_of(TYPE_STRING), (Value){.text = bytes_of(ast->name)})};
    TRY(resolve(scope, &whole, &arguments[0]));
    if (arguments[0] == NULL || arguments[0]->type.id != TYPE_STRUCT) {
        return OK;
    }
    return bind_locate(expr_call(query, "struct_element", arguments, 2, out), ast->position);
}

/* The alias in scope that is spelled so in any case, or else `written`. */
static const char *find_alias_spelling(const Scope *scope, const char *written) {
    for (const Scope *level = scope; level != NULL; level = level->outer) {
        LIST_EACH (field, &level->fields) {
            AstTableName table = field->table;
            if (table.database == NULL && table.name != NULL &&
                strcasecmp(table.name, written) == 0) {
                return table.name;
            }
        }
    }
    return written;
}

Status bind_column(const Scope *scope, const AstExpr *ast, const Expr **out) {
    TRY(resolve(scope, ast, out));
    if (*out == NULL && ast->qualifier.name != NULL) {
        AstExpr respelled = *ast;
        respelled.qualifier.name = find_alias_spelling(scope, ast->qualifier.name);
        TRY(resolve(scope, &respelled, out));
    }
    if (*out != NULL) {
        return OK;
    }
    return bind_locate(
        fail(ER_BAD_FIELD, "Unknown column '%s' in %s", written_name(scope, ast), scope->clause),
        ast->position);
}
