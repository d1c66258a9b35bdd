/* A table as SQL sees it: without deleted keys, and folded. */
#include "base/arena.h"
#include "base/query.h"
#include "base/settings.h"
#include "base/status.h"
#include "catalog/schema.h"
#include "connector/connector.h"
#include "connector/table/relation.h"
#include "expr/expr.h"
#include "plan/bind/binder.h"
#include "plan/columns.h"
#include "plan/plan.h"
#include "plan/tree.h"
#include "plan/write/fold.h"
#include "sql/ast.h"
#include "table/snapshot/slice.h"
#include "table/store.h"

#include <stdbool.h>
#include <stddef.h>

static FieldList name_fields(const Plan *plan, const Relation *relation, AstTableName name,
                             ColumnList columns) {
    FieldList fields = {0};
    bool shows_hidden = plan->query->settings->show_hidden_columns;
    for (size_t position = 0; position < columns.count; position++) {
        const ColumnDef *column = &relation->columns[position];
        bool is_address = position == relation->schema->column_count;
        bool is_private = column->is_hidden && schema_is_materialized(relation->schema);
        Field field = {.name = is_address || is_private ? ADDRESS_COLUMN : column->name,
                       .table = name,
                       .id = columns.items[position],
                       .is_hidden =
                           is_address || is_private || (column->is_hidden && !shows_hidden)};
        LIST_PUSH(plan->query->arena, &fields, field);
    }
    return fields;
}

/* Only the row groups whose keys overlap with others are folded. */
MUST_CHECK static Status bind_aggregate_table(Plan *plan, const Relation *relation,
                                              AstTableName name, Source *out) {
    const Relation *alone = NULL;
    const Relation *overlapping = relation;
    if (!plan->is_never_run) {
        TRY(relation_split_by_overlap(plan->query, relation, &alone, &overlapping));
    }
    Source parts[2];
    size_t count = 0;
    ColumnList columns;
    if (alone != NULL) {
        TRY(scan_stored_rows(plan, alone, true, &parts[count].node, &columns));
        columns.count--;
        parts[count++].fields = name_fields(plan, relation, name, columns);
    }
    if (overlapping != NULL) {
        TRY(scan_folded_rows(plan, overlapping, &parts[count].node, &columns));
        parts[count++].fields = name_fields(plan, relation, name, columns);
    }
    if (count == 1) {
        *out = parts[0];
        return OK;
    }
    columns = (ColumnList){0};
    LIST_EACH (field, &parts[0].fields) {
        LIST_PUSH(plan->query->arena, &columns, plan_twin_column(plan, field->id));
    }
    out->fields = name_fields(plan, relation, name, columns);
    return bind_union_all(plan, parts, count, columns, &out->node);
}

/* Ends in a projection of its own, so that its columns can be told from those that it folds. */
MUST_CHECK static Status bind_folded(Plan *plan, const Relation *relation, AstTableName name,
                                     Source *out) {
    TRY(bind_aggregate_table(plan, relation, name, out));
    AssignmentList renames = {0};
    LIST_EACH (field, &out->fields) {
        const Expr *folded = plan_read(plan, field->id);
        field->id = plan_add_column(plan, field->name, folded->type);
        LIST_PUSH(plan->query->arena, &renames, {field->id, folded});
    }
    out->node = tree_project(plan, out->node, renames);
    return OK;
}

ColumnList stored_columns(const Plan *plan, PlanNode *node) {
    ColumnList columns = tree_columns(plan, node);
    if (node->kind == PLAN_PROJECT) {
        columns.items += columns.count - node->project.count;
        columns.count = node->project.count;
        columns.capacity = 0;
    }
    return columns;
}

Status bind_stored(Plan *plan, const Relation *relation, AstTableName name, Source *out) {
    const TableSlice *slice = relation_slice(relation);
    if (slice == NULL) {
        *out = bind_relation(plan, relation, name);
        return OK;
    }
    bool shows_hidden = plan->query->settings->show_hidden_columns;
    if (relation->schema->model == MODEL_AGGREGATE) {
        TRY(bind_folded(plan, relation, name, out));
    } else {
        ColumnList columns;
        TRY(scan_stored_rows(plan, relation, shows_hidden, &out->node, &columns));
        out->fields = name_fields(plan, relation, name, columns);
    }
    StoredTable stored = {.relation = relation,
                          .id = snapshot_table_id(slice->snapshot),
                          .is_whole = slice->partitions == NULL && !shows_hidden};
    out->node->stored = arena_copy(plan->query->arena, &stored, sizeof stored);
    return OK;
}
