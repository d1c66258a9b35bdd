/* What the files that parse whole statements share. */
#pragma once
#include "base/status.h"
#include "sql/ast.h"
#include "sql/ast_definition.h"
#include "sql/ast_show.h"
#include "sql/ast_statement.h"
#include "sql/grammar.h"

#include <stdbool.h>

/* Whether a query starts here, perhaps in parentheses. */
bool parser_sees_query_start(const Parser *parser);

/* INSERT, UPDATE or DELETE, from its keyword. `with` is NULL unless a WITH clause came before, and
 * lasts only as long as the call. */
MUST_CHECK Status parse_write(Parser *parser, const AstQuery *with, AstStatement *statement);

/* Reads the rest of a statement, after the phrase that parser.c knows it by. */
typedef Status StatementParser(Parser *parser, AstStatement *statement);

/* table.c, alter.c and objects.c. */
MUST_CHECK StatementParser parse_create_table, parse_alter_table, parse_create_index,
    parse_drop_index, parse_build_index, parse_create_database, parse_alter_database,
    parse_drop_database, parse_drop_table, parse_drop_view, parse_truncate, parse_create_view,
    parse_replace_view, parse_alter_view, parse_recover, parse_purge, parse_analyze;
/* routine_load.c. */
MUST_CHECK StatementParser parse_create_routine_load, parse_alter_routine_load, parse_pause,
    parse_resume, parse_stop;
MUST_CHECK Status parse_shown_job(Parser *parser, AstShow *show);
/* materialized.c */
MUST_CHECK StatementParser parse_create_materialized, parse_alter_materialized,
    parse_drop_materialized, parse_refresh, parse_explain_refresh, parse_pause_view,
    parse_resume_view, parse_cancel_task, parse_cancel_build;
/* show.c and session.c. */
MUST_CHECK StatementParser parse_show_statement, parse_describe, parse_set_statement, parse_unset;

/* Parts of definitions: column.c, partition.c and table.c. */

MUST_CHECK Status parse_column_def(Parser *parser, AstColumnDef *column);
/* After INDEX. `table` is NULL unless the name is followed by `ON table`. */
MUST_CHECK Status parse_index_def(Parser *parser, AstTableName *table, AstIndexDef *index);
/* `[COMMENT "text"]` */
MUST_CHECK Status parse_comment(Parser *parser, const char **out);
/* `[PROPERTIES (...)]` */
MUST_CHECK Status parse_properties_clause(Parser *parser, AstPropertyList *out);
/* After DISTRIBUTED BY. */
MUST_CHECK Status parse_distribution(Parser *parser, AstDistribution *out);
/* From its name. */
MUST_CHECK Status parse_rollup(Parser *parser, AstRollup *out);
/* After their opening parenthesis. */
MUST_CHECK Status parse_view_columns(Parser *parser, AstView *view);
/* After PARTITION BY. */
MUST_CHECK Status parse_partition_by(Parser *parser, AstPartitionBy *out);
/* After PARTITION. */
MUST_CHECK Status parse_partition_def(Parser *parser, AstPartitionDef *out);
/* After FROM. */
MUST_CHECK Status parse_partition_series(Parser *parser, AstPartitionDef *out);

/* config.c */
MUST_CHECK StatementParser parse_show_config, parse_set_config;

/* catalog.c */
MUST_CHECK StatementParser parse_create_catalog, parse_alter_catalog, parse_drop_catalog,
    parse_refresh_catalog, parse_refresh_database, parse_refresh_table, parse_switch;
