/* LATERAL VIEW. Each generator turns its arguments into ARRAYs or a MAP, which one node explodes.
 */
#include "base/arena.h"
#include "base/query.h"
#include "base/status.h"
#include "expr/expr.h"
#include "plan/bind/binder.h"
#include "plan/plan.h"
#include "plan/tree.h"
#include "sql/ast.h"
#include "types/type.h"
#include "types/value.h"

#include <stdbool.h>
#include <stddef.h>
#include <string.h>
#include <strings.h>

/* Each has a second name that ends in _outer. */
typedef struct Generator {
    const char *name;
    const char *converter; /* The function that makes its collection; NULL if it is given that. */
    size_t argument_count; /* Zero for any number. */
    bool gives_position;
} Generator;

static const Generator generators[] = {
    {.name = "explode"},
    {.name = "posexplode", .gives_position = true},
    {.name = "explode_map", .argument_count = 1},
    {.name = "explode_split", .converter = "split_by_string", .argument_count = 2},
    {.name = "explode_numbers", .converter = "array_range", .argument_count = 1},
    {.name = "explode_bitmap", .converter = "bitmap_to_array", .argument_count = 1},
    {.name = "explode_json_object", .converter = "json_to_map", .argument_count = 1},
    {.name = "explode_json_array_int", .converter = "json_to_array_int", .argument_count = 1},
    {.name = "explode_json_array_double", .converter = "json_to_array_double", .argument_count = 1},
    {.name = "explode_json_array_string", .converter = "json_to_array_string", .argument_count = 1},
    {.name = "explode_json_array_json", .converter = "json_to_array_json", .argument_count = 1},
};

static const Generator *find_generator(const char *name, bool *is_outer) {
    for (const Generator *generator = generators; generator < generators + COUNT_OF(generators);
         generator++) {
        size_t length = strlen(generator->name);
        if (strncasecmp(generator->name, name, length) != 0) {
            continue;
        }
        *is_outer = strcasecmp(name + length, "_outer") == 0;
        if (*is_outer || name[length] == '\0') {
            return generator;
        }
    }
    return NULL;
}

MUST_CHECK static Status make_collections(Query *query, const Generator *generator,
                                          ExprList *arguments) {
    if (arguments->count == 0 ||
        (generator->argument_count != 0 && arguments->count != generator->argument_count)) {
        return fail(ER_WRONG_PARAMETER_COUNT, "%s() cannot take %zu argument(s)", generator->name,
                    arguments->count);
    }
    if (generator->converter != NULL) {
        const Expr *collection;
        TRY(expr_call(query, generator->converter, arguments->items, arguments->count,
                      &collection));
        arguments->items[0] = collection;
        arguments->count = 1;
    }
    bool wants_map = generator->converter == NULL && generator->argument_count == 1;
    LIST_EACH (collection, arguments) {
        Type type = (*collection)->type;
        if (type.id == TYPE_NULL) {
            *collection = expr_null(query, wants_map ? type_map(query->arena, type, type)
                                                     : type_array(query->arena, type));
        } else if (type.id != TYPE_MAP && (wants_map || type.id != TYPE_ARRAY)) {
            return fail(ER_WRONG_ARGUMENTS, "%s() takes %s, not a value of type %s",
                        generator->name, wants_map ? "a MAP" : "an ARRAY",
                        type_name(type, query->arena));
        }
    }
    return OK;
}

static void add_column(Plan *plan, ExplodePlan *explode, ExplodedColumn column, Type type,
                       ExprList *values) {
    column.id =
        plan_add_column(plan, column.field == EXPLODED_POSITION ? "position" : "item", type);
    LIST_PUSH(plan->query->arena, &explode->columns, column);
    LIST_PUSH(plan->query->arena, values, plan_read(plan, column.id));
}

/* Several values under one name are a STRUCT, and a STRUCT under several names is its fields. */
MUST_CHECK static Status fit_to_names(Query *query, size_t name_count, ExprList *values) {
    const Expr *whole = values->items[0];
    if (name_count == 1 && values->count > 1) {
        TRY(expr_call(query, "struct", values->items, values->count, &whole));
        values->items[0] = whole;
        values->count = 1;
    } else if (name_count > 1 && values->count == 1 && whole->type.id == TYPE_STRUCT) {
        *values = (ExprList){0};
        for (size_t field = 1; field <= whole->type.length; field++) {
            const Expr *parts[] = {
                whole, expr_constant(query, type_of(TYPE_INT), (Value){.integer = field})};
            const Expr *value;
            TRY(expr_call(query, "struct_element", parts, 2, &value));
            LIST_PUSH(query->arena, values, value);
        }
    }
    return OK;
}

MUST_CHECK static Status add_explode(Plan *plan, const AstTable *ast, ExprList arguments,
                                     PlanNode **rows, FieldList *fields) {
    const char *name = ast->lateral.generator->name;
    bool is_outer = false;
    const Generator *generator = find_generator(name, &is_outer);
    if (generator == NULL) {
        return fail(ER_UNKNOWN_FUNCTION, "%s() is no function for LATERAL VIEW", name);
    }
    TRY(make_collections(plan->query, generator, &arguments));
    *rows = tree_node(plan, PLAN_EXPLODE, *rows);
    ExplodePlan *explode = &(*rows)->explode;
    *explode =
        (ExplodePlan){.collections = arguments, .keeps_empty = is_outer || ast->lateral.is_outer};
    ExprList values = {0};
    if (generator->gives_position) {
        add_column(plan, explode, (ExplodedColumn){.field = EXPLODED_POSITION}, type_of(TYPE_INT),
                   &values);
    }
    for (size_t index = 0; index < arguments.count; index++) {
        Type type = arguments.items[index]->type;
        for (size_t field = 0; field < type.length; field++) {
            add_column(plan, explode, (ExplodedColumn){.collection = index, .field = field},
                       type.fields[field].type, &values);
        }
    }
    TRY(fit_to_names(plan->query, ast->column_aliases.count, &values));
    AssignmentList computed = {0};
    LIST_EACH (value, &values) {
        LIST_PUSH(plan->query->arena, fields, {.id = plan_compute(plan, &computed, *value)});
    }
    *rows = tree_project(plan, *rows, computed);
    return OK;
}

Status bind_lateral_view(const Scope *scope, const AstTable *ast, Source *out) {
    Plan *plan = scope->plan;
    TRY(bind_from(scope, ast->lateral.input, out));
    Scope inside = *scope;
    inside.clause = "LATERAL VIEW";
    inside.fields = out->fields;
    inside.rows = &out->node;
    ExprList arguments;
    FieldList added = {0};
    TRY(bind_operands(&inside, ast->lateral.generator, &arguments));
    TRY(bind_locate(add_explode(plan, ast, arguments, &out->node, &added), ast->position));
    TRY(bind_rename(scope, ast->alias, ast->column_aliases, ast->position, &added));
    TRY(bind_locate(bind_check_unique_tables(out->fields, added), ast->position));
    LIST_EACH (field, &added) {
        plan_column(plan, field->id)->name = field->name;
        LIST_PUSH(plan->query->arena, &out->fields, *field);
    }
    return tree_check_height(plan, out->node);
}
