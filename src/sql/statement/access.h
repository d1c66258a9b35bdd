/* The statements about users, roles and privileges, and those about prepared statements. */
#pragma once
#include "base/status.h"
#include "sql/ast_statement.h"
#include "sql/grammar.h"

#include <stdbool.h>

bool parser_sees_access(const Parser *parser);
/* From its first keyword. */
MUST_CHECK Status parse_access(Parser *parser, AstStatement *statement);

/* Each after its keywords. */
MUST_CHECK Status parse_prepare(Parser *parser, AstStatement *statement);
MUST_CHECK Status parse_execute(Parser *parser, AstStatement *statement);
MUST_CHECK Status parse_deallocate(Parser *parser, AstStatement *statement);
