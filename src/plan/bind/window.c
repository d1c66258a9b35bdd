/* Window functions. Calls with the same PARTITION BY and ORDER BY share a node, and so a sort. */
#include "base/arena.h"
#include "base/query.h"
#include "base/status.h"
#include "expr/expr.h"
#include "function/aggregate.h"
#include "plan/bind/binder.h"
#include "plan/columns.h"
#include "plan/plan.h"
#include "plan/tree.h"
#include "sql/ast.h"
#include "types/type.h"
#include "types/value.h"

#include <stdbool.h>
#include <stddef.h>
#include <strings.h>

typedef struct WindowDef {
    const char *name;
    WindowFunction function;
    TypeId result; /* Unless it picks a value. */
    size_t least_arguments;
    size_t most_arguments;
    bool takes_frame;
} WindowDef;

static const WindowDef definitions[] = {
    {"row_number", WINDOW_ROW_NUMBER, .result = TYPE_BIGINT},
    {"rank", WINDOW_RANK, .result = TYPE_BIGINT},
    {"dense_rank", WINDOW_DENSE_RANK, .result = TYPE_BIGINT},
    {"percent_rank", WINDOW_PERCENT_RANK, .result = TYPE_DOUBLE},
    {"cume_dist", WINDOW_CUME_DIST, .result = TYPE_DOUBLE},
    {"ntile", WINDOW_NTILE, .result = TYPE_BIGINT, .least_arguments = 1, .most_arguments = 1},
    {"lag", WINDOW_LAG, .least_arguments = 1, .most_arguments = 3},
    {"lead", WINDOW_LEAD, .least_arguments = 1, .most_arguments = 3},
    {"first_value", WINDOW_NTH_VALUE, .least_arguments = 1, .most_arguments = 2,
     .takes_frame = true},
    {"last_value", WINDOW_LAST_VALUE, .least_arguments = 1, .most_arguments = 2,
     .takes_frame = true},
    {"nth_value", WINDOW_NTH_VALUE, .least_arguments = 2, .most_arguments = 2, .takes_frame = true},
};

static const WindowDef *find_definition(const char *name) {
    for (size_t index = 0; index < COUNT_OF(definitions); index++) {
        if (strcasecmp(definitions[index].name, name) == 0) {
            return &definitions[index];
        }
    }
    return NULL;
}

bool bind_needs_window(const char *function) {
    return find_definition(function) != NULL;
}

static bool is_window_call(const AstExpr *ast) {
    return ast->kind == AST_WINDOW_CALL;
}

bool bind_has_window(const AstExpr *ast) {
    return bind_contains(ast, is_window_call);
}

/* Named windows. */

/* Its place, or the count if there is none. */
static size_t find_named(AstWindowList named, const char *name) {
    size_t index = 0;
    while (index < named.count && strcasecmp(named.items[index].name, name) != 0) {
        index++;
    }
    return index;
}

/* Fills in what a window takes from those that it extends. */
MUST_CHECK static Status inherit(AstWindowList named, AstWindow *window) {
    while (window->base != NULL) {
        size_t index = find_named(named, window->base);
        if (index == named.count) {
            return bind_locate(fail(ER_BAD_FIELD, "Unknown window '%s'", window->base),
                               window->position);
        }
        AstWindow base = named.items[index];
        bool has_order = window->order_by.count > 0;
        if (window->partition_by.count > 0 || (has_order && base.order_by.count > 0) ||
            (base.has_frame && (has_order || window->has_frame))) {
            return bind_locate(
                fail(ER_PARSE,
                     "A window may only add ORDER BY or a frame to '%s', where it has none",
                     base.name),
                window->position);
        }
        AstWindow merged = window->has_frame ? *window : base;
        merged.base = base.base;
        merged.partition_by = base.partition_by;
        merged.order_by = has_order ? window->order_by : base.order_by;
        *window = merged;
        named.count = index;
    }
    return OK;
}

Status bind_check_windows(AstWindowList named) {
    for (AstWindowList earlier = {.items = named.items}; earlier.count < named.count;
         earlier.count++) {
        AstWindow window = named.items[earlier.count];
        if (find_named(earlier, window.name) < earlier.count) {
            return bind_locate(fail(ER_PARSE, "Window '%s' is defined twice", window.name),
                               window.position);
        }
        TRY(inherit(earlier, &window));
    }
    return OK;
}

/* Sharing nodes. */

static bool same_optional(const Expr *left, const Expr *right) {
    return left == NULL || right == NULL ? left == right : expr_equal(left, right);
}

static bool same_keys(const WindowPlan *left, const WindowPlan *right) {
    bool is_same =
        left->partition.count == right->partition.count && left->order.count == right->order.count;
    LIST_EACH (key, &left->partition) {
        is_same = is_same && conjuncts_have(right->partition, *key);
    }
    for (size_t index = 0; is_same && index < left->order.count; index++) {
        const OrderTerm *own = &left->order.items[index];
        const OrderTerm *other = &right->order.items[index];
        is_same = expr_equal(own->expr, other->expr) &&
                  own->is_descending == other->is_descending &&
                  own->nulls_first == other->nulls_first;
    }
    return is_same;
}

static bool same_edge(const FrameEdge *left, const FrameEdge *right) {
    return left->kind == right->kind && left->distance == right->distance &&
           same_optional(left->bound, right->bound);
}

/* Whether `reads` need nothing that was joined or computed after the node. */
static bool can_compute_at(const Scope *scope, PlanNode *node, ExprList reads) {
    bool reads_only_inputs = true;
    LIST_EACH (read, &reads) {
        reads_only_inputs &= *read == NULL || column_set_covers(scope->windows->inputs, *read);
    }
    if (reads_only_inputs) {
        return true;
    }
    ColumnSet there = tree_column_set(scope->plan, node->children.items[0]);
    ColumnList here = tree_columns(scope->plan, *scope->rows);
    ColumnSet later = {0};
    LIST_EACH (column, &here) {
        if (!column_set_has(there, *column)) {
            column_set_add(scope->plan, &later, *column);
        }
    }
    LIST_EACH (read, &reads) {
        if (*read != NULL && column_set_touches(later, *read)) {
            return false;
        }
    }
    return true;
}

/* The frame like `wanted` in a node with these keys. Either is added if need be. */
static WindowFrame *find_frame(const Scope *scope, const WindowPlan *keys, WindowFrame wanted,
                               ExprList reads) {
    Arena *arena = scope->plan->query->arena;
    PlanNode *node = NULL;
    LIST_EACH (known, &scope->windows->nodes) {
        if (node == NULL && same_keys(&(*known)->window, keys) &&
            can_compute_at(scope, *known, reads)) {
            node = *known;
        }
    }
    if (scope->windows->nodes.count == 0) {
        scope->windows->inputs = tree_column_set(scope->plan, *scope->rows);
    }
    if (node == NULL) {
        node = tree_node(scope->plan, PLAN_WINDOW, *scope->rows);
        node->window = *keys;
        *scope->rows = node;
        LIST_PUSH(arena, &scope->windows->nodes, node);
    }
    LIST_EACH (frame, &node->window.frames) {
        if (same_edge(&frame->start, &wanted.start) && same_edge(&frame->end, &wanted.end)) {
            return frame;
        }
    }
    LIST_PUSH(arena, &node->window.frames, wanted);
    return &node->window.frames.items[node->window.frames.count - 1];
}

static const Expr *add_call(const Scope *scope, const WindowPlan *keys, WindowFrame wanted,
                            const WindowDef *definition, WindowCall call) {
    Plan *plan = scope->plan;
    const Expr *reads[] = {call.value, call.fallback};
    WindowFrame *frame = find_frame(scope, keys, wanted, (ExprList){.items = reads, .count = 2});
    LIST_EACH (known, &frame->calls) {
        if (known->function == call.function && known->number == call.number &&
            known->ignores_nulls == call.ignores_nulls && same_optional(known->value, call.value) &&
            same_optional(known->fallback, call.fallback)) {
            return plan_read(plan, known->id);
        }
    }
    call.id = plan_add_column(plan, arena_printf(plan->query->arena, "%s()", definition->name),
                              call.value != NULL ? call.value->type : type_of(definition->result));
    LIST_PUSH(plan->query->arena, &frame->calls, call);
    return plan_read(plan, call.id);
}

/* Calls. `inside` is the scope of a call's arguments and keys. */

MUST_CHECK static Status bind_keys(const Scope *inside, const AstWindow *ast, WindowPlan *out) {
    Arena *arena = inside->plan->query->arena;
    LIST_EACH (written, &ast->partition_by) {
        const Expr *key;
        TRY(bind_expr(inside, *written, &key));
        TRY(bind_locate(bind_check_comparable(inside->plan, key->type, "PARTITION BY"),
                        (*written)->position));
        if (!conjuncts_have(out->partition, key)) {
            LIST_PUSH(arena, &out->partition, key);
        }
    }
    LIST_EACH (written, &ast->order_by) {
        OrderTerm key = {NULL, written->is_descending, written->nulls_first};
        TRY(bind_expr(inside, written->expr, &key.expr));
        TRY(bind_locate(expr_sort_key(inside->plan->query, key.expr, &key.expr),
                        written->expr->position));
        LIST_PUSH(arena, &out->order, key);
    }
    return OK;
}

MUST_CHECK static Status bind_fallback(const Scope *inside, const AstExpr *ast, WindowCall *call) {
    Query *query = inside->plan->query;
    Type type = call->value->type;
    TRY(bind_expr(inside, ast, &call->fallback));
    /* Text is read as the value's type, as in lag(day, 1, '2024-01-01'). */
    if (call->fallback->kind != EXPR_CONSTANT || !type_is_text(call->fallback->type) ||
        type_is_text(type) || type.id == TYPE_NULL) {
        TRY(expr_common_type(query, type, call->fallback->type, &type));
    }
    TRY(expr_cast_strictly(query, call->value, type, &call->value));
    return expr_cast_strictly(query, call->fallback, type, &call->fallback);
}

MUST_CHECK static Status bind_arguments(const Scope *inside, const AstExpr *ast,
                                        const WindowDef *definition, WindowCall *call) {
    const AstExpr *const *operands = ast->operands.items;
    if (call->function == WINDOW_NTILE) {
        return bind_count(inside, operands[0], "The number of tiles", 1, &call->number);
    }
    TRY(ast->operands.count > 0 ? bind_expr(inside, operands[0], &call->value) : OK);
    if (ast->operands.count < 2) {
        return OK;
    }
    if (!definition->takes_frame) {
        TRY(bind_count(inside, operands[1], "The offset of lag() or lead()", 0, &call->number));
        return ast->operands.count > 2 ? bind_fallback(inside, operands[2], call) : OK;
    }
    if (definition->least_arguments == 2) {
        return bind_count(inside, operands[1], "The row of nth_value()", 1, &call->number);
    }
    const Expr *flag;
    TRY(bind_expr(inside, operands[1], &flag));
    if (flag->kind != EXPR_CONSTANT || flag->value.is_null ||
        (flag->type.id != TYPE_BOOLEAN && !type_is_integer(flag->type))) {
        return bind_locate(fail(ER_WRONG_ARGUMENTS,
                                "The second argument of %s() is TRUE, to ignore NULLs, or FALSE",
                                ast->name),
                           ast->position);
    }
    call->ignores_nulls |= flag->value.integer != 0;
    return OK;
}

/* Leaves of the first argument only its first row for each value, in each partition. */
MUST_CHECK static Status keep_first_copies(const Scope *scope, const WindowPlan *keys,
                                           ExprList arguments) {
    Query *query = scope->plan->query;
    WindowPlan finer = *keys;
    finer.partition.capacity = finer.partition.count;
    LIST_EACH (argument, &arguments) {
        if (!conjuncts_have(finer.partition, *argument)) {
            LIST_PUSH(query->arena, &finer.partition, *argument);
        }
    }
    const Expr *number = add_call(scope, &finer, (WindowFrame){0}, find_definition("row_number"),
                                  (WindowCall){.function = WINDOW_ROW_NUMBER, .number = 1});
    const Expr *one;
    const Expr *parts[] = {NULL, arguments.items[0], expr_null(query, arguments.items[0]->type)};
    TRY(expr_number(query, "1", &one));
    TRY(expr_compare(query, COMPARE_EQUAL, number, one, &parts[0]));
    return expr_case(query, parts, COUNT_OF(parts), &arguments.items[0]);
}

MUST_CHECK static Status bind_aggregate_over(const Scope *scope, const Scope *inside,
                                             const AstExpr *ast, const WindowPlan *keys,
                                             WindowFrame wanted, const Expr **out) {
    ExprList arguments;
    TRY(bind_operands(inside, ast, &arguments));
    if (ast->is_distinct && type_is_groupable(arguments.items[0]->type)) {
        if (wanted.start.kind != EDGE_PARTITION || wanted.end.kind == EDGE_ROWS) {
            return fail(
                ER_NOT_SUPPORTED,
                "DISTINCT needs the whole partition, or a RANGE frame from UNBOUNDED PRECEDING");
        }
        TRY(keep_first_copies(scope, keys, arguments));
    }
    WindowFrame *frame = find_frame(scope, keys, wanted, arguments);
    return bind_aggregate_call(inside, ast, arguments, false, &frame->aggregates, out);
}

MUST_CHECK static Status check_call(const Scope *scope, const AstExpr *ast,
                                    const WindowDef *definition) {
    if (scope->windows == NULL || scope->rows == NULL) {
        return fail(ER_INVALID_GROUP_FUNC_USE, "The window function %s() cannot stand in %s",
                    ast->name, scope->clause);
    }
    if (definition == NULL && !aggregate_exists(ast->name)) {
        return fail(ER_UNKNOWN_FUNCTION, "%s() is no window function and no aggregate", ast->name);
    }
    if (ast->ignores_nulls && (definition == NULL || definition->result != TYPE_NULL)) {
        return fail(ER_WRONG_ARGUMENTS, "%s() cannot take IGNORE NULLS", ast->name);
    }
    if (ast->order_by.count > 0) {
        return fail(ER_NOT_SUPPORTED, "The ORDER BY of %s() must stand in its OVER clause",
                    ast->name);
    }
    if (definition != NULL && ast->is_distinct) {
        return fail(ER_WRONG_ARGUMENTS, "%s() cannot take DISTINCT", ast->name);
    }
    size_t count = ast->operands.count;
    if (definition != NULL &&
        (count < definition->least_arguments || count > definition->most_arguments)) {
        return fail(ER_WRONG_PARAMETER_COUNT, "%s() cannot take %zu argument(s)", ast->name, count);
    }
    return OK;
}

Status bind_window_call(const Scope *scope, const AstExpr *ast, const Expr **out) {
    const WindowDef *definition = find_definition(ast->name);
    TRY(bind_locate(check_call(scope, ast, definition), ast->position));
    Scope inside = *scope;
    inside.windows = NULL;
    inside.clause = "a window function";
    inside.alias_use = scope->alias_use == ALIASES_FIRST ? ALIASES_LAST : scope->alias_use;
    AstWindow window = *ast->window;
    WindowPlan keys = {0};
    WindowFrame frame = {0};
    TRY(inherit(scope->windows->named, &window));
    TRY(bind_keys(&inside, &window, &keys));
    TRY(bind_frame(&inside, &window, keys.order.count == 1 ? keys.order.items : NULL, &frame));
    if (definition == NULL) {
        TRY(bind_aggregate_over(scope, &inside, ast, &keys, frame, out));
    } else {
        WindowCall call = {
            .function = definition->function, .number = 1, .ignores_nulls = ast->ignores_nulls};
        TRY(bind_arguments(&inside, ast, definition, &call));
        *out = add_call(scope, &keys, definition->takes_frame ? frame : (WindowFrame){0},
                        definition, call);
    }
    return tree_check_height(scope->plan, *scope->rows);
}
