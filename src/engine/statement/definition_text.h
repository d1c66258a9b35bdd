/* Definitions as the SQL that would create them. */
#pragma once
#include "base/arena.h"
#include "catalog/schema.h"

const char *database_definition(Arena *arena, const char *name);
const char *table_definition(Arena *arena, const char *name, const TableSchema *schema);
/* Unquoted. NULL if it is NULL, or if there is none. */
const char *column_default_text(const ColumnDef *column);
