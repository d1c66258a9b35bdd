/* Calls that take a lambda. Each is array_map, and then a function of the array that this gives. */
#include "base/arena.h"
#include "base/query.h"
#include "base/status.h"
#include "expr/expr.h"
#include "plan/bind/binder.h"
#include "plan/plan.h"
#include "sql/ast.h"
#include "types/type.h"
#include "types/value.h"

#include <stdbool.h>
#include <stddef.h>
#include <strings.h>

typedef struct LambdaUse {
    const char *name;
    const char *then;  /* The function of the lambda's values, or NULL. */
    bool passes_array; /* It takes the first array before them. */
    int position;      /* If not zero, the result is this element of what it gives. */
} LambdaUse;

static const LambdaUse uses[] = {
    {.name = "array_map"},
    {.name = "array_exists", .then = "array_exists"},
    {.name = "array_count", .then = "array_count"},
    {.name = "array_first_index", .then = "array_first_index"},
    {.name = "array_last_index", .then = "array_last_index"},
    {.name = "array_match_any", .then = "array_match_any"},
    {.name = "array_match_all", .then = "array_match_all"},
    {.name = "array_filter", .then = "array_filter", .passes_array = true},
    {.name = "array_sortby", .then = "array_sortby", .passes_array = true},
    {.name = "array_split", .then = "array_split", .passes_array = true},
    {.name = "array_reverse_split", .then = "array_reverse_split", .passes_array = true},
    {.name = "array_first", .then = "array_filter", .passes_array = true, .position = 1},
    {.name = "array_last", .then = "array_filter", .passes_array = true, .position = -1},
};

MUST_CHECK static Status bind_array(const Scope *scope, const AstExpr *ast, const Expr **out) {
    Query *query = scope->plan->query;
    TRY(bind_expr(scope, ast, out));
    Type type = (*out)->type;
    if (type.id == TYPE_NULL) {
        *out = expr_null(query, type_array(query->arena, type));
    } else if (type.id != TYPE_ARRAY) {
        return bind_locate(fail(ER_WRONG_ARGUMENTS, "A lambda goes over an ARRAY, not over %s",
                                type_name(type, query->arena)),
                           ast->position);
    }
    return OK;
}

/* Gives the first array, and the array of the lambda's values. */
MUST_CHECK static Status bind_map(const Scope *scope, const AstExpr *ast, const Expr *out[2]) {
    Query *query = scope->plan->query;
    const AstExpr *lambda = ast->operands.items[0];
    size_t count = ast->operands.count - 1;
    if (lambda->kind != AST_LAMBDA || lambda->parameters.count != count || count == 0) {
        return bind_locate(fail(ER_WRONG_ARGUMENTS,
                                "%s() takes a lambda, and then an array for each of its parameters",
                                ast->name),
                           ast->position);
    }
    Scope inside = *scope;
    inside.clause = "a lambda";
    inside.rows = NULL;
    const Expr **arrays = ARENA_ARRAY(query->arena, const Expr *, count);
    ColumnList columns = {0};
    for (size_t index = 0; index < count; index++) {
        TRY(bind_array(scope, ast->operands.items[index + 1], &arrays[index]));
        const char *name = lambda->parameters.items[index];
        Type type = type_element(arrays[index]->type);
        LIST_PUSH(query->arena, &columns, plan_add_column(scope->plan, name, type));
        LambdaParameter parameter = {.name = name,
                                     .value = expr_column(query, columns.items[index], type),
                                     .previous = inside.lambda_parameters};
        inside.lambda_parameters = arena_copy(query->arena, &parameter, sizeof parameter);
    }
    const Expr *body;
    TRY(bind_expr(&inside, lambda->operands.items[0], &body));
    out[0] = arrays[0];
    return expr_map_arrays(query, columns, body, arrays, &out[1]);
}

MUST_CHECK static Status apply_use(Query *query, const LambdaUse *use, const Expr *arrays[2],
                                   const Expr **out) {
    *out = arrays[1];
    if (use->passes_array && arrays[0]->is_volatile) {
        return fail(ER_NOT_SUPPORTED,
                    "%s() cannot go over an array that is random; name it in a subquery first",
                    use->name);
    }
    if (use->then != NULL) {
        TRY(expr_call(query, use->then, arrays + !use->passes_array, 1U + use->passes_array, out));
    }
    const Expr *picked[] = {
        *out, expr_constant(query, type_of(TYPE_BIGINT), (Value){.integer = use->position})};
    return use->position != 0 ? expr_call(query, "element_at", picked, 2, out) : OK;
}

Status bind_lambda_call(const Scope *scope, const AstExpr *ast, const Expr **out) {
    for (size_t index = 0; index < COUNT_OF(uses); index++) {
        if (strcasecmp(uses[index].name, ast->name) == 0) {
            const Expr *arrays[2];
            TRY(bind_map(scope, ast, arrays));
            return bind_locate(apply_use(scope->plan->query, &uses[index], arrays, out),
                               ast->position);
        }
    }
    return bind_locate(fail(ER_WRONG_ARGUMENTS, "%s() does not take a lambda", ast->name),
                       ast->position);
}
