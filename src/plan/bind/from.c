/* The FROM clause: tables, table functions, derived tables and joins. */
#include "base/arena.h"
#include "base/bytes.h"
#include "base/database_name.h"
#include "base/query.h"
#include "base/status.h"
#include "catalog/schema.h"
#include "connector/builtin.h"
#include "connector/connector.h"
#include "expr/expr.h"
#include "plan/bind/binder.h"
#include "plan/columns.h"
#include "plan/plan.h"
#include "plan/planner.h"
#include "plan/tree.h"
#include "sql/ast.h"
#include "sql/lexer.h"
#include "types/text_input.h"
#include "types/type.h"
#include "types/value.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>
#include <strings.h>

Source bind_relation(Plan *plan, const Relation *relation, AstTableName name) {
    Source source = {.node = tree_scan(plan, relation)};
    LIST_EACH (column, &source.node->scan.columns) {
        LIST_PUSH(
            plan->query->arena, &source.fields,
            {.name = relation->columns[column->position].name, .table = name, .id = column->id});
    }
    return source;
}

Status bind_rename(const Scope *scope, const char *table, AstNameList aliases,
                   SourcePosition position, FieldList *fields) {
    size_t visible_count = 0;
    LIST_EACH (field, fields) {
        visible_count += !field->is_hidden;
    }
    if (aliases.count > 0 && aliases.count != visible_count) {
        return bind_locate(fail(ER_WRONG_NUMBER_OF_COLUMNS,
                                "'%s' has %zu columns, but %zu names are given for them", table,
                                visible_count, aliases.count),
                           position);
    }
    FieldList renamed = {0};
    for (size_t index = 0; index < fields->count; index++) {
        Field field = fields->items[index];
        field.table = (AstTableName){.name = table};
        field.origin.table_alias = field.origin.column != NULL ? table : NULL;
        field.name = index < aliases.count ? aliases.items[index] : field.name;
        LIST_PUSH(scope->plan->query->arena, &renamed, field);
    }
    *fields = renamed;
    return OK;
}

MUST_CHECK static Status read_common_table(Plan *plan, const CommonTable *table, Source *out) {
    if (table->subplan == NULL) {
        *out = bind_working_table(plan, table->working, table->fields);
        return OK;
    }
    ColumnList outputs = bind_field_columns(plan, table->fields);
    TRY(tree_read(plan, table->subplan, &outputs, &out->node));
    for (size_t index = 0; index < outputs.count; index++) {
        Field field = table->fields.items[index];
        field.id = outputs.items[index];
        LIST_PUSH(plan->query->arena, &out->fields, field);
    }
    return OK;
}

/* Also fills in the name's database. */
MUST_CHECK static Status find_relation(const Scope *scope, AstTableName *name,
                                       const Relation **out) {
    const Resolver *resolver = scope->resolver;
    if (name->database == NULL) {
        name->database = scope->view != NULL ? scope->view->schema->query_database
                                             : scope->plan->query->database;
    }
    if (scope->view != NULL && resolver->relation_in_view != NULL) {
        return resolver->relation_in_view(resolver->context, scope->view, name, out);
    }
    return resolver->relation(resolver->context, name, out);
}

MUST_CHECK static Status bind_named(const Scope *scope, AstTableName name, Source *out) {
    for (const CommonTable *table = scope->common_tables; table != NULL; table = table->previous) {
        if (name.database == NULL && strcmp(table->name, name.name) == 0) {
            if (name.partitions.names.count > 0 || name.travel.kind != TRAVEL_NONE) {
                return fail(ER_WRONG_ARGUMENTS,
                            "'%s' is a query, and has no partitions or versions", name.name);
            }
            return read_common_table(scope->plan, table, out);
        }
    }
    const Relation *relation;
    TRY(find_relation(scope, &name, &relation));
    if (name.travel.kind != TRAVEL_NONE && !database_is_external(name.database)) {
        return fail(ER_NOT_SUPPORTED, "Dory keeps no earlier versions of its own table '%s'",
                    name.name);
    }
    bool is_view = relation->schema != NULL && relation->schema->model == MODEL_VIEW;
    TRY(is_view ? bind_view(scope, relation, name, out)
                : bind_stored(scope->plan, relation, name, out));
    const char *database = name.database != NULL ? database_own_name(name.database) : NULL;
    LIST_EACH (field, &out->fields) {
        field->origin = (ColumnOrigin){database, name.name, name.name, field->name};
    }
    return OK;
}

MUST_CHECK static Status bind_numbers(Plan *plan, const AstTable *ast, Source *out) {
    Value count = {.is_null = true};
    LIST_EACH (argument, &ast->arguments) {
        if (strcasecmp(argument->name, "number") != 0) {
            return fail(ER_WRONG_ARGUMENTS, "numbers() has no property '%s'", argument->name);
        }
        if (!parse_value(bytes_of(argument->value), type_of(TYPE_BIGINT), true, NULL, &count) ||
            count.integer < 0) {
            return fail(ER_WRONG_ARGUMENTS, "numbers() needs a count of rows, not '%s'",
                        argument->value);
        }
        count.is_null = false;
    }
    if (count.is_null) {
        return fail(ER_WRONG_ARGUMENTS, "numbers() needs the property \"number\"");
    }
    *out = bind_relation(plan, relation_of_numbers(plan->query, (int64_t)count.integer), ast->name);
    return OK;
}

MUST_CHECK static Status bind_table_function(const Scope *scope, const AstTable *ast, Source *out) {
    const Resolver *resolver = scope->resolver;
    if (strcasecmp(ast->name.name, "numbers") == 0) {
        return bind_numbers(scope->plan, ast, out);
    }
    if (resolver->table_function == NULL) {
        return fail(ER_UNKNOWN_FUNCTION, "Unknown table function '%s'", ast->name.name);
    }
    const Relation *relation;
    TRY(resolver->table_function(resolver->context, ast, scope->view != NULL, &relation));
    *out = bind_relation(scope->plan, relation, ast->name);
    return OK;
}

static bool is_same_table(AstTableName left, AstTableName right) {
    return left.name != NULL && right.name != NULL && strcmp(left.name, right.name) == 0 &&
           (left.database == NULL || right.database == NULL ||
            strcmp(left.database, right.database) == 0);
}

Status bind_check_unique_tables(FieldList left, FieldList right) {
    const char *checked = NULL;
    LIST_EACH (field, &right) {
        if (field->table.name == checked) {
            continue;
        }
        checked = field->table.name;
        LIST_EACH (other, &left) {
            if (is_same_table(field->table, other->table)) {
                return fail(ER_NONUNIQ_TABLE, "Not unique table/alias: '%s'", checked);
            }
        }
    }
    return OK;
}

/* A join while it is bound. */
typedef struct Pairing {
    JoinKind kind;
    size_t driver;    /* The side that becomes the left child, since no RIGHT kind is used. */
    Source sides[2];  /* As written. */
    FieldList merged; /* The columns of USING. */
    AssignmentList merged_values;
    ExprList conditions;
} Pairing;

static FieldList concatenate(const Plan *plan, FieldList first, FieldList second) {
    LIST_EACH (field, &second) {
        LIST_PUSH(plan->query->arena, &first, *field);
    }
    return first;
}

static FieldList fields_of_both(const Plan *plan, FieldList lead, const Pairing *pairing) {
    lead = concatenate(plan, lead, pairing->sides[0].fields);
    return concatenate(plan, lead, pairing->sides[1].fields);
}

MUST_CHECK static Status merge_column(Plan *plan, Pairing *pairing, const char *name) {
    const Expr *values[2];
    Field fields[2];
    for (size_t side = 0; side < 2; side++) {
        size_t match_count;
        FieldList candidates = pairing->sides[side].fields;
        fields[side] = bind_find_field(plan, candidates, (AstTableName){0}, name, &match_count);
        if (match_count != 1) {
            return match_count == 0
                       ? fail(ER_BAD_FIELD, "Unknown column '%s' in USING", name)
                       : fail(ER_AMBIGUOUS_FIELD, "Column '%s' in USING is ambiguous", name);
        }
        values[side] = plan_read(plan, fields[side].id);
        LIST_EACH (field, &candidates) {
            field->needs_qualifier |= strcasecmp(field->name, name) == 0;
        }
    }
    const Expr *value = values[pairing->driver];
    if (pairing->kind == JOIN_FULL) {
        TRY(expr_call(plan->query, "coalesce", values, 2, &value));
    }
    LIST_PUSH(plan->query->arena, &pairing->merged,
              {.name = fields[0].name, .id = plan_compute(plan, &pairing->merged_values, value)});
    return conjuncts_add_comparison(plan, &pairing->conditions, COMPARE_EQUAL, values[0],
                                    values[1]);
}

MUST_CHECK static Status merge_columns(Plan *plan, const AstJoin *ast, Pairing *pairing) {
    LIST_EACH (name, &ast->using_columns) {
        TRY(merge_column(plan, pairing, *name));
    }
    FieldList candidates = ast->is_natural ? pairing->sides[0].fields : (FieldList){0};
    LIST_EACH (field, &candidates) {
        size_t match_count;
        bind_find_field(plan, pairing->sides[1].fields, (AstTableName){0}, field->name,
                        &match_count);
        if (match_count > 0 && !field->needs_qualifier && !field->is_hidden) {
            TRY(merge_column(plan, pairing, field->name));
        }
    }
    return OK;
}

/* The subqueries of an outer join's ON must be joined to one of its sides first. They are bound
 * over a stand-in, since which side they need is known only afterwards. */
MUST_CHECK static Status bind_outer_condition(Scope scope, const AstExpr *ast, Pairing *pairing) {
    Plan *plan = scope.plan;
    PlanNode *stand_in = tree_one_row(plan);
    PlanNode *subqueries = stand_in;
    scope.rows = &subqueries;
    TRY(bind_conjuncts(&scope, ast, &pairing->conditions));
    if (subqueries == stand_in) {
        return OK;
    }
    ColumnList free = tree_free_columns(plan, subqueries);
    bool reads[2];
    for (size_t side = 0; side < 2; side++) {
        ColumnSet columns = tree_column_set(plan, pairing->sides[side].node);
        reads[side] = column_set_select(plan, columns, free).count > 0;
    }
    if (reads[0] && reads[1] && pairing->kind == JOIN_FULL) {
        return bind_locate(
            fail(ER_NOT_SUPPORTED, "Subqueries in the ON of a FULL JOIN may read only one side"),
            ast->position);
    }
    size_t other = 1 - pairing->driver;
    Source *host = &pairing->sides[reads[other] ? other : pairing->driver];
    *stand_in = *host->node;
    subqueries->height += stand_in->height;
    host->node = subqueries;
    return OK;
}

MUST_CHECK static Status bind_join(const Scope *scope, const AstTable *ast, Source *out) {
    static const Pairing kinds[] = {
        [AST_JOIN_INNER] = {.kind = JOIN_INNER},
        [AST_JOIN_LEFT] = {.kind = JOIN_LEFT},
        [AST_JOIN_RIGHT] = {.kind = JOIN_LEFT, .driver = 1},
        [AST_JOIN_FULL] = {.kind = JOIN_FULL},
        [AST_JOIN_LEFT_SEMI] = {.kind = JOIN_SEMI},
        [AST_JOIN_LEFT_ANTI] = {.kind = JOIN_ANTI},
        [AST_JOIN_RIGHT_SEMI] = {.kind = JOIN_SEMI, .driver = 1},
        [AST_JOIN_RIGHT_ANTI] = {.kind = JOIN_ANTI, .driver = 1},
    };
    Plan *plan = scope->plan;
    const AstJoin *join = &ast->join;
    Pairing pairing = kinds[join->kind];
    Source *sides = pairing.sides;
    TRY(bind_from(scope, join->left, &sides[0]));
    TRY(bind_from(scope, join->right, &sides[1]));
    TRY(bind_locate(bind_check_unique_tables(sides[0].fields, sides[1].fields), ast->position));
    TRY(bind_locate(merge_columns(plan, join, &pairing), ast->position));

    Scope on = *scope;
    on.clause = "ON";
    on.fields = fields_of_both(plan, pairing.merged, &pairing);
    on.rows = &out->node;
    if (join->condition != NULL && pairing.kind != JOIN_INNER) {
        TRY(bind_outer_condition(on, join->condition, &pairing));
    }
    out->node = tree_join(plan, pairing.kind, sides[pairing.driver].node,
                          sides[1 - pairing.driver].node, pairing.conditions);
    if (join->condition != NULL && pairing.kind == JOIN_INNER) {
        TRY(bind_filter(&on, join->condition));
    }
    out->node = tree_project(plan, out->node, pairing.merged_values);
    out->fields = on.fields;
    if (pairing.kind == JOIN_SEMI || pairing.kind == JOIN_ANTI) {
        out->fields = concatenate(plan, pairing.merged, sides[pairing.driver].fields);
    }
    return tree_check_height(scope->plan, out->node);
}

Status bind_from(const Scope *scope, const AstTable *ast, Source *out) {
    TRY(query_check(scope->plan->query));
    *out = (Source){0};
    switch (ast->kind) {
    case AST_TABLE_NAMED:
        TRY(bind_locate(bind_named(scope, ast->name, out), ast->position));
        break;
    case AST_TABLE_FUNCTION:
        TRY(bind_locate(bind_table_function(scope, ast, out), ast->position));
        break;
    case AST_TABLE_QUERY:
        TRY(bind_nested_query(scope, ast->query, out));
        break;
    case AST_TABLE_JOIN:
        return bind_join(scope, ast, out);
    case AST_TABLE_LATERAL:
        return bind_lateral_view(scope, ast, out);
    }
    if (ast->alias == NULL) {
        return OK;
    }
    TRY(bind_rename(scope, ast->alias, ast->column_aliases, ast->position, &out->fields));
    if (ast->kind != AST_TABLE_QUERY) {
        /* So that a printed plan tells a table's several uses apart. */
        LIST_EACH (field, &out->fields) {
            plan_column(scope->plan, field->id)->name =
                arena_printf(scope->plan->query->arena, "%s.%s", ast->alias, field->name);
        }
    }
    return OK;
}
