/* Parses a text one statement at a time, so each may run, in a query of its own, before the next is
 * read. Positions in messages count from the start of the whole text. */
#pragma once
#include "base/query.h"
#include "base/status.h"
#include "sql/ast_statement.h"
#include "sql/lexer.h"
#include "types/type.h"

/* Start from `lexer_over(text)`, and call again while `has_more` is set. The text must outlive the
 * statement. ER_EMPTY_QUERY if nothing is left, ER_PARSE for bad syntax, and ER_NOT_SUPPORTED for
 * Doris syntax that Dory lacks. After a failure the lexer is of no further use. */
MUST_CHECK Status parse_statement(Query *query, Lexer *lexer, const AstStatement **out);
/* A column's type on its own, as a property may give one. */
MUST_CHECK Status parse_type_text(Query *query, const char *text, Type *out);
