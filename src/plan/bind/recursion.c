/* WITH RECURSIVE. The operands of the union that read the table are its step, and the others, the
 * first among them, are its start. */
#include "base/arena.h"
#include "base/query.h"
#include "base/status.h"
#include "expr/expr.h"
#include "plan/bind/binder.h"
#include "plan/plan.h"
#include "plan/tree.h"
#include "sql/ast.h"
#include "types/type.h"

#include <stdbool.h>
#include <stddef.h>

typedef LIST(Source) SourceList;

typedef struct Recursion {
    const Scope *scope;
    const AstQuery *ast;
    WorkingTable *table;
    FieldList fields;
    ColumnList columns;  /* Those of the fields. */
    SourceList parts[2]; /* The start and the step. */
} Recursion;

Source bind_working_table(Plan *plan, WorkingTable *table, FieldList fields) {
    Source source = {.node = tree_node(plan, PLAN_WORKING_TABLE, NULL)};
    source.node->working.table = table;
    table->reader_count++;
    LIST_EACH (field, &fields) {
        Field own = *field;
        own.id = plan_twin_column(plan, field->id);
        LIST_PUSH(plan->query->arena, &source.fields, own);
        LIST_PUSH(plan->query->arena, &source.node->working.columns, own.id);
    }
    return source;
}

/* The start is mostly a literal, whose own type is too small for what later rounds make of it. */
static Type roomy_type(Type type) {
    if (type_is_integer(type)) {
        return type_of(GREATER(type.id, TYPE_BIGINT));
    }
    if (type.id == TYPE_DECIMAL) {
        return type_decimal(DECIMAL_DIGITS_MAX, type.scale);
    }
    return type_is_text(type) ? type_of(TYPE_STRING) : type;
}

/* Binds all operands but the first, and says whether they need wider columns than they read. */
MUST_CHECK static Status bind_others(Recursion *recursion, bool *is_widened) {
    Plan *plan = recursion->scope->plan;
    Arena *arena = plan->query->arena;
    CommonTable *self = ARENA_NEW(arena, CommonTable);
    *self = (CommonTable){.name = recursion->table->name,
                          .fields = recursion->fields,
                          .working = recursion->table,
                          .previous = recursion->scope->common_tables};
    Scope scope = *recursion->scope;
    scope.common_tables = self;
    recursion->parts[0].count = 1;
    recursion->parts[1].count = 0;
    ColumnList wider = {0};
    LIST_EACH (column, &recursion->columns) {
        LIST_PUSH(arena, &wider, plan_twin_column(plan, *column));
    }
    for (size_t index = 1; index < recursion->ast->operands.count; index++) {
        const AstQuery *operand = recursion->ast->operands.items[index];
        size_t count_before = recursion->table->reader_count;
        Source source;
        TRY(bind_query(&scope, operand, &source));
        TRY(bind_widen(plan, wider, source.fields, operand->position));
        LIST_PUSH(arena, &recursion->parts[recursion->table->reader_count > count_before], source);
    }
    bool may_widen = is_widened != NULL;
    for (size_t index = 0; may_widen && index < wider.count; index++) {
        Type *own = &plan_column(plan, recursion->columns.items[index])->type;
        Type needed = roomy_type(plan_column(plan, wider.items[index])->type);
        *is_widened |= !type_equal(*own, needed);
        *own = needed;
    }
    return OK;
}

/* Under UNION, each round gives only rows that no round has given. */
MUST_CHECK static Status drop_known_rows(const Recursion *recursion, PlanNode **step,
                                         ColumnList columns) {
    Plan *plan = recursion->scope->plan;
    Source known = bind_working_table(plan, recursion->table, recursion->fields);
    known.node->working.reads_all_rounds = true;
    ExprList conditions = {0};
    TRY(conjuncts_match_columns(plan, &conditions, columns, known.node->working.columns));
    *step = tree_join(plan, JOIN_ANTI, *step, known.node, conditions);
    recursion->table->keeps_all_rounds = true;
    return OK;
}

MUST_CHECK static Status add_part(const Recursion *recursion, size_t part, PlanNode *node) {
    Plan *plan = recursion->scope->plan;
    SourceList branches = recursion->parts[part];
    ColumnList *sources = &node->recursion.sources[part];
    PlanNode *child;
    if (branches.count == 1) {
        TRY(bind_conform(plan, branches.items[0], recursion->columns, &child, sources));
    } else {
        ColumnList outputs = {0};
        LIST_EACH (column, &recursion->columns) {
            ColumnId twin = plan_twin_column(plan, *column);
            LIST_PUSH(plan->query->arena, &outputs, twin);
            LIST_PUSH(plan->query->arena, sources, twin);
        }
        TRY(bind_union_all(plan, branches.items, branches.count, outputs, &child));
    }
    if (!recursion->ast->keeps_duplicates) {
        TRY(bind_distinct(plan, "UNION", sources, &child));
        TRY(part == 1 ? drop_known_rows(recursion, &child, *sources) : OK);
    }
    tree_add_child(plan, node, child);
    return OK;
}

Status bind_recursion(const Scope *scope, const AstQuery *ast, const AstCommonTable *self,
                      Source *out) {
    Plan *plan = scope->plan;
    Arena *arena = plan->query->arena;
    Recursion recursion = {.scope = scope, .ast = ast, .table = ARENA_NEW(arena, WorkingTable)};
    recursion.table->name = self->name;
    Source first;
    TRY(bind_query(scope, ast->operands.items[0], &first));
    LIST_PUSH(arena, &recursion.parts[0], first);
    LIST_EACH (field, &first.fields) {
        Type type = roomy_type(plan_column(plan, field->id)->type);
        LIST_PUSH(arena, &recursion.fields,
                  {.name = field->name, .id = plan_add_column(plan, field->name, type)});
    }
    TRY(bind_rename(scope, self->name, self->column_aliases, self->position, &recursion.fields));
    recursion.columns = bind_field_columns(plan, recursion.fields);
    bool is_widened = false;
    TRY(bind_others(&recursion, &is_widened));
    if (recursion.parts[1].count == 0) {
        return OK;
    }
    TRY(is_widened ? bind_others(&recursion, NULL) : OK);
    PlanNode *node = tree_node(plan, PLAN_RECURSION, NULL);
    node->recursion = (RecursionPlan){.table = recursion.table, .columns = recursion.columns};
    TRY(add_part(&recursion, 0, node));
    TRY(add_part(&recursion, 1, node));
    *out = (Source){node, recursion.fields};
    return OK;
}
