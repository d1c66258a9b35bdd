/* The statements about repositories, backups and restores. */
#pragma once
#include "base/status.h"
#include "sql/ast_statement.h"
#include "sql/grammar.h"

#include <stdbool.h>

bool parser_sees_backup(const Parser *parser);
MUST_CHECK Status parse_backup(Parser *parser, AstStatement *statement);
