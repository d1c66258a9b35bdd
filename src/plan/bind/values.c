/* VALUES. A run of constant rows is one relation in memory, and any other row a query of its own.
 */
#include "base/arena.h"
#include "base/query.h"
#include "base/status.h"
#include "catalog/schema.h"
#include "expr/expr.h"
#include "plan/bind/binder.h"
#include "plan/plan.h"
#include "plan/tree.h"
#include "sql/ast.h"
#include "types/type.h"
#include "types/value.h"

#include <stdbool.h>
#include <stddef.h>

typedef struct Row {
    const Expr **cells;
    PlanNode *subqueries; /* What the cells read, if they read anything. */
} Row;

MUST_CHECK static Status bind_cells(Scope scope, const AstExpr *ast,
                                    const ColumnDef *const *targets, Row *row) {
    Plan *plan = scope.plan;
    row->cells = ARENA_ARRAY(plan->query->arena, const Expr *, ast->operands.count);
    row->subqueries = bind_has_subquery(ast) ? tree_one_row(plan) : NULL;
    scope.clause = "VALUES";
    scope.rows = &row->subqueries;
    for (size_t index = 0; index < ast->operands.count; index++) {
        const AstExpr *cell = ast->operands.items[index];
        if (cell->kind == AST_DEFAULT && targets != NULL) {
            TRY(bind_locate(bind_default(plan, targets[index], &row->cells[index]),
                            cell->position));
        } else {
            TRY(bind_expr(&scope, cell, &row->cells[index]));
        }
    }
    return OK;
}

/* Chooses a type for one place in the rows, and casts the cells there to it. */
MUST_CHECK static Status settle_type(Query *query, const AstQuery *ast, const Row *rows,
                                     size_t place, const ColumnDef *target, Type *out) {
    *out = target != NULL ? target->type : type_of(TYPE_NULL);
    for (size_t row = 0; target == NULL && row < ast->rows.count; row++) {
        TRY(bind_locate(expr_common_type(query, *out, rows[row].cells[place]->type, out),
                        ast->rows.items[row]->position));
    }
    for (size_t row = 0; row < ast->rows.count; row++) {
        const Expr **cell = &rows[row].cells[place];
        TRY(query_check(query));
        Status status = (target != NULL ? expr_cast : expr_cast_strictly)(query, *cell, *out, cell);
        TRY(bind_locate(status, ast->rows.items[row]->position));
    }
    return OK;
}

static bool is_constant(const Row *row, size_t width) {
    for (size_t place = 0; place < width; place++) {
        if (row->cells[place]->kind != EXPR_CONSTANT) {
            return false;
        }
    }
    return true;
}

static FieldList twin_fields(Plan *plan, FieldList fields) {
    FieldList twins = {0};
    LIST_EACH (field, &fields) {
        LIST_PUSH(plan->query->arena, &twins,
                  {.name = field->name, .id = plan_twin_column(plan, field->id)});
    }
    return twins;
}

static PlanNode *constant_rows(const Plan *plan, FieldList fields, const Row *rows, size_t count) {
    Value *values = ARENA_ARRAY(plan->query->arena, Value, count * fields.count);
    for (size_t row = 0; row < count; row++) {
        for (size_t place = 0; place < fields.count; place++) {
            values[(row * fields.count) + place] = rows[row].cells[place]->value;
        }
    }
    return tree_values(plan, bind_field_columns(plan, fields), values, count);
}

static PlanNode *computed_row(const Plan *plan, FieldList fields, const Row *row) {
    AssignmentList cells = {0};
    for (size_t place = 0; place < fields.count; place++) {
        LIST_PUSH(plan->query->arena, &cells, {fields.items[place].id, row->cells[place]});
    }
    return tree_project(plan, row->subqueries != NULL ? row->subqueries : tree_one_row(plan),
                        cells);
}

MUST_CHECK static Status gather_rows(Plan *plan, const Row *rows, size_t row_count, Source *out) {
    LIST(Source) branches = {0};
    for (size_t first = 0, end = 0; first < row_count; first = end) {
        TRY(query_check(plan->query));
        while (end < row_count && is_constant(&rows[end], out->fields.count)) {
            end++;
        }
        Source branch = {.fields = twin_fields(plan, out->fields)};
        branch.node = end > first ? constant_rows(plan, branch.fields, rows + first, end - first)
                                  : computed_row(plan, branch.fields, &rows[end++]);
        LIST_PUSH(plan->query->arena, &branches, branch);
    }
    if (branches.count == 1) {
        *out = branches.items[0];
        return OK;
    }
    return bind_union_all(plan, branches.items, branches.count,
                          bind_field_columns(plan, out->fields), &out->node);
}

Status bind_values(const Scope *scope, const AstQuery *ast, const ColumnDef *const *targets,
                   Source *out) {
    Plan *plan = scope->plan;
    Arena *arena = plan->query->arena;
    size_t width = ast->rows.items[0]->operands.count;
    Row *rows = ARENA_ARRAY(arena, Row, ast->rows.count);
    for (size_t row = 0; row < ast->rows.count; row++) {
        const AstExpr *written = ast->rows.items[row];
        if (written->operands.count != width) {
            return bind_locate(fail(ER_WRONG_VALUE_COUNT,
                                    "Column count doesn't match value count at row %zu", row + 1),
                               written->position);
        }
        TRY(bind_cells(*scope, written, targets, &rows[row]));
    }
    *out = (Source){0};
    for (size_t place = 0; place < width; place++) {
        const ColumnDef *target = targets != NULL ? targets[place] : NULL;
        const char *name = target != NULL ? target->name : arena_printf(arena, "column_%zu", place);
        Type type;
        TRY(settle_type(plan->query, ast, rows, place, target, &type));
        LIST_PUSH(arena, &out->fields, {.name = name, .id = plan_add_column(plan, name, type)});
    }
    return gather_rows(plan, rows, ast->rows.count, out);
}
