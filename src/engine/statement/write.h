/* Statements that write rows. */
#pragma once
#include "base/status.h"
#include "catalog/schema.h"
#include "engine/statement/statement.h"
#include "exec/execute.h"
#include "plan/plan.h"
#include "sql/ast.h"
#include "sql/ast_write.h"
#include "table/store.h"

/* INSERT, UPDATE and DELETE. */
MUST_CHECK Status run_write_statement(Statement *statement);
/* Plans one and, unless `options` is NULL, runs and commits it. */
MUST_CHECK Status statement_write(Statement *statement, const AstWrite *ast,
                                  const ExecuteOptions *options, Plan **out);
/* ADMIN COMPACT TABLE. */
MUST_CHECK Status run_compact(Statement *statement);

/* As store_alter_table(), but it rewrites the rows if the new schema needs that: a column that
 * keeps its id is cast, a new one gets its default, and an AGGREGATE table is folded again. */
MUST_CHECK Status statement_alter_table(Statement *statement, TableName name, TableEdit edit);
/* The table appears together with its rows, or not at all. The columns of `rows` go, in order, to
 * the table's visible ones. ER_TABLE_EXISTS if the name is taken. */
MUST_CHECK Status statement_create_filled(Statement *statement, TableName name,
                                          const TableDraft *draft, const AstQuery *rows);
/* Fails unless the defaults and generated columns of a new schema can be computed. Sets `original`
 * in each column whose id is zero. */
MUST_CHECK Status statement_settle_columns(Statement *statement, TableSchema *schema);
