/* One ALTER TABLE, while its clauses change a draft in turn. */
#pragma once
#include "base/status.h"
#include "engine/define/partition/editor.h"
#include "engine/define/schema/builder.h"
#include "engine/statement/statement.h"
#include "sql/ast_definition.h"

typedef struct Alteration {
    Statement *statement;
    SchemaBuilder builder;
    PartitionEditor partitions;
} Alteration;

typedef Status AlterClause(Alteration *alteration, const AstAlterClause *clause);

/* columns.c */
MUST_CHECK AlterClause alter_add_column, alter_modify_column, alter_drop_column,
    alter_rename_column, alter_comment_column, alter_order_columns;
/* partitions.c */
MUST_CHECK AlterClause alter_add_partition, alter_drop_partition, alter_rename_partition,
    alter_modify_partition, alter_replace_partition;
