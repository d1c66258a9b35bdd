/* A load that is written as SQL: `INSERT INTO db.t SELECT ... FROM http_stream(...)`. Its body is
 * read as local() reads a file, once all of it has come. */
#pragma once
#include "base/query.h"
#include "base/status.h"
#include "format/columnar/input.h"
#include "load/options.h"
#include "plan/plan.h"
#include "plan/write/planner.h"
#include "sql/ast_write.h"

/* `sql` may be NULL. The table of `*out` has a database. */
MUST_CHECK Status load_statement_parse(Query *query, const char *sql, const AstWrite **out);
/* Puts what the statement says into `options`, and fails for headers that it takes the place of. */
MUST_CHECK Status load_statement_apply(const AstWrite *statement, LoadOptions *options);
MUST_CHECK Status load_statement_plan(Query *query, const AstWrite *statement, RandomInput body,
                                      const WriteTarget *target, Plan **out);
