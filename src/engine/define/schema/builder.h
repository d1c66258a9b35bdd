/* A schema while CREATE or ALTER puts it together. Each step may leave it in any state, and
 * builder_finish() checks the whole by Doris's rules. */
#pragma once
#include "base/arena.h"
#include "base/status.h"
#include "catalog/schema.h"
#include "engine/statement/statement.h"
#include "sql/ast_definition.h"

#include <stdbool.h>
#include <stddef.h>

typedef struct SchemaBuilder {
    Statement *statement;
    Arena *arena;
    TableSchema *schema;
    LIST(ColumnDef) columns; /* The schema's, which may be changed in place. */
} SchemaBuilder;

/* Gives `schema` columns of its own. */
SchemaBuilder builder_over(Statement *statement, TableSchema *schema);
/* Finds a visible column. */
MUST_CHECK Status builder_find_column(const SchemaBuilder *builder, const char *name,
                                      size_t *position);
/* Neither of these changes `key_count`. */
void builder_insert_column(SchemaBuilder *builder, size_t position, ColumnDef column);
void builder_remove_column(SchemaBuilder *builder, size_t position);

MUST_CHECK Status builder_add_index(SchemaBuilder *builder, const AstIndexDef *ast);
void builder_remove_index(SchemaBuilder *builder, const IndexDef *index);
MUST_CHECK Status builder_distribute(SchemaBuilder *builder, const AstDistribution *ast);
/* Gives a UNIQUE table the sequence column that its properties ask for, if they do. */
MUST_CHECK Status builder_add_sequence(SchemaBuilder *builder);

/* rules.c */

MUST_CHECK Status builder_finish(SchemaBuilder *builder);
/* Or NULL. */
const IndexDef *schema_find_index(const TableSchema *schema, const char *name);
/* Whether DISTRIBUTED BY RANDOM may be said of it. */
bool schema_allows_random_buckets(const TableSchema *schema);
/* Whether some column keeps the latest of its values. */
bool schema_has_replace_rule(const TableSchema *schema);
