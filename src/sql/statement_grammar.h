/* What the files that parse whole statements share. */
#pragma once
#include "base/status.h"
#include "sql/ast.h"
#include "sql/ast_statement.h"
#include "sql/grammar.h"

#include <stdbool.h>

/* Whether a query starts here, perhaps in parentheses. */
bool parser_sees_query_start(const Parser *parser);

/* INSERT, UPDATE or DELETE, from its keyword. `with` is NULL unless a WITH clause came before, and
 * lasts only as long as the call. */
MUST_CHECK Status parse_write(Parser *parser, const AstQuery *with, AstStatement *statement);
